//! Parents and their ordered children, as links in arrays indexed by slot.

use crate::error::Error;
use crate::handle::{BySlot, Entity, Links, List, Slots};
use alloc::collections::TryReserveError;
use core::fmt;

#[derive(Clone, Copy, Default)]
struct Family {
    /// Whose entry this is. A stale handle to the same slot finds no family.
    owner: Option<Entity>,
    parent: Option<Entity>,
    children: List,
}

/// Who is whose child. It comes from [`World::hierarchy`](crate::World::hierarchy), or is a system's `&Hierarchy` parameter.
///
/// ```
/// use slotworld::prelude::*;
/// struct Offset(f32);
/// struct Global(f32);
///
/// fn place(tree: &Hierarchy, mut parts: Query<(&Offset, &mut Global)>) {
///     for (parent, child) in tree.links() {
///         if let Ok([(_, base), (offset, global)]) = parts.get_disjoint_mut([parent, child]) {
///             global.0 = base.0 + offset.0;
///         }
///     }
/// }
///
/// let mut world = World::new();
/// let ship = world.spawn((Offset(0.0), Global(10.0)));
/// let turret = world.spawn((Offset(2.0), Global(0.0)));
/// world.set_parent(turret, ship)?;
/// Schedule::new().add(place).run(&mut world)?;
/// assert_eq!(world.get::<Global>(turret).unwrap().0, 12.0);
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct Hierarchy {
    families: BySlot<Family>,
    siblings: Links,
}

impl Hierarchy {
    pub(crate) fn new() -> Self {
        Self { families: BySlot::default(), siblings: Links::default() }
    }

    #[inline]
    fn family(&self, entity: Entity) -> Family {
        Some(self.families.get(entity.0)).filter(|family| family.owner == Some(entity)).unwrap_or_default()
    }

    /// The entity's parent.
    #[inline]
    #[must_use]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.family(entity).parent
    }

    /// The entity's children, in the order they were attached.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        self.siblings.keys(self.family(entity).children).map(Entity)
    }

    /// The entity's parent, that one's parent, and so on.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        core::iter::successors(self.parent(entity), |&entity| self.parent(entity))
    }

    /// Everything below the entity, depth first, each parent before its children. It uses no stack.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        core::iter::successors(self.first_child(entity), move |&at| {
            self.first_child(at).or_else(|| {
                let mut up = core::iter::once(at).chain(self.ancestors(at)).take_while(|&up| up != entity);
                up.find_map(|up| self.siblings.next(up.0).map(Entity))
            })
        })
    }

    /// The entities that have children but no parent, in slot order.
    pub fn roots(&self) -> impl Iterator<Item = Entity> + Clone {
        let roots = self.families.iter().filter(|it| it.parent.is_none() && it.children.first.is_some());
        roots.filter_map(|family| family.owner)
    }

    /// Every `(parent, child)` pair. An entity comes as a child before it comes as a parent, which
    /// is the order that transforms need.
    pub fn links(&self) -> impl Iterator<Item = (Entity, Entity)> + Clone {
        self.roots()
            .flat_map(|root| self.descendants(root))
            .filter_map(|child| Some((self.parent(child)?, child)))
    }

    #[inline]
    pub(crate) fn first_child(&self, entity: Entity) -> Option<Entity> {
        self.family(entity).children.first.map(Entity)
    }

    #[inline]
    pub(crate) fn has_children(&self, entity: Entity) -> bool {
        self.first_child(entity).is_some()
    }

    /// Makes a live entity with no parent the last child of another. The caller rules out loops.
    pub(crate) fn attach(&mut self, child: Entity, parent: Entity) {
        let family = self.families.entry(child.0);
        (family.owner, family.parent) = (Some(child), Some(parent));
        let family = self.families.entry(parent.0);
        family.owner = Some(parent);
        self.siblings.push_back(&mut family.children, child.0);
    }

    #[inline(always)]
    pub(crate) fn detach(&mut self, child: Entity) -> Option<Entity> {
        self.parent(child).inspect(|&parent| self.unlink(child, parent))
    }

    fn unlink(&mut self, child: Entity, parent: Entity) {
        self.families.entry(child.0).parent = None;
        self.siblings.unlink(&mut self.families.entry(parent.0).children, child.0);
    }

    pub(crate) fn in_use(&self) -> bool {
        self.families.capacity() > 0
    }

    pub(crate) fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        self.families.reserve(slots)?;
        self.siblings.reserve(slots)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.families.shrink_to_fit();
        self.siblings.shrink_to_fit();
    }

    #[cfg(feature = "serde")]
    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.families.copy_from(&source.families);
        self.siblings.copy_from(&source.siblings);
    }

    pub(crate) fn check_invariants(&self, slots: &Slots) -> Result<(), Error> {
        let (mut children, mut listed) = (0, 0);
        for family in self.families.iter().filter(|it| it.parent.is_some() || it.children.first.is_some()) {
            let alive = family.owner.is_some_and(|owner| slots.get(owner.0).is_some());
            Error::unless(alive, "only live entities have relatives")?;
            let len =
                self.siblings.checked_len(family.children, |key| self.parent(Entity(key)) == family.owner);
            listed += len.ok_or(Error::Invariant { rule: "children know their parent" })?;
            children += usize::from(family.parent.is_some());
        }
        Error::unless(children == listed, "parents know their children")?;
        Error::unless(self.links().count() == children, "the hierarchy has no loop")
    }
}

impl fmt::Debug for Hierarchy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.links()).finish()
    }
}
