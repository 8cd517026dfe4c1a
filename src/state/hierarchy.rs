//! Parents and their ordered children.

#[cfg(feature = "serde")]
pub(super) mod saved;

use super::kind::{MemoryKind, State};
use super::reservation::Reservation;
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{EachStamps, List, RecordId, Records};
use crate::support::reserve::{BufferUsage, expect_room};
use crate::tables::{EntityTable, Storage};
use alloc::{collections::TryReserveError, vec::Vec};
use core::fmt;

/// The relatives of an entity that has any. Its record is linked in its parent's list of children.
#[derive(Clone, Copy, Default)]
pub(super) struct Family {
    parent: Option<RecordId>,
    children: List,
    /// It rises along a list of children, so that two siblings can be compared without a walk.
    order: u64,
}

/// Who is whose child. It comes from [`World::hierarchy`](crate::World::hierarchy), or is a system's `&Hierarchy`
/// parameter.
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
    pub(super) families: Records<Family>,
    pub(crate) reservation: Reservation,
}

impl Hierarchy {
    pub(super) fn new() -> Self {
        Self { families: Records::default(), reservation: Reservation::Unused }
    }

    #[inline]
    fn find(&self, entity: Entity) -> Option<RecordId> {
        self.families.find(entity.0)
    }

    #[inline]
    fn entity(&self, id: RecordId) -> Entity {
        Entity(self.families.key(id))
    }

    /// The entity's parent.
    #[inline]
    #[must_use]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        Some(self.entity(self.families[self.find(entity)?].parent?))
    }

    /// The entity's children, in the order they were attached.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        let first = self.find(entity).and_then(|id| self.families[id].children.first);
        self.families.starting_at(first).map(|id| self.entity(id))
    }

    /// The entity's parent, that one's parent, and so on.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        self.upwards_from(self.find(entity).and_then(|id| self.families[id].parent)).map(|id| self.entity(id))
    }

    /// Everything below the entity, depth first, each parent before its children. It uses no stack.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        self.below(self.find(entity)).map(|id| self.entity(id))
    }

    /// The entities that have children but no parent, in slot order.
    pub fn roots(&self) -> impl Iterator<Item = Entity> + Clone {
        self.root_records().map(|id| self.entity(id))
    }

    /// Every `(parent, child)` pair. An entity comes as a child before it comes as a parent, which
    /// is the order that transforms need.
    pub fn links(&self) -> impl Iterator<Item = (Entity, Entity)> + Clone {
        self.root_records()
            .flat_map(|root| self.below(Some(root)))
            .filter_map(|child| Some((self.entity(self.families[child].parent?), self.entity(child))))
    }

    fn upwards_from(&self, first: Option<RecordId>) -> impl Iterator<Item = RecordId> + Clone {
        core::iter::successors(first, |&id| self.families[id].parent)
    }

    fn below(&self, top: Option<RecordId>) -> impl Iterator<Item = RecordId> + Clone {
        core::iter::successors(top.and_then(|top| self.families[top].children.first), move |&at| {
            self.families[at].children.first.or_else(|| {
                self.upwards_from(Some(at))
                    .take_while(|&up| Some(up) != top)
                    .find_map(|up| self.families.next(up))
            })
        })
    }

    fn root_records(&self) -> impl Iterator<Item = RecordId> + Clone {
        self.families.in_slot_order().filter(|&id| self.families[id].parent.is_none())
    }

    #[inline]
    pub(crate) fn first_child(&self, entity: Entity) -> Option<Entity> {
        Some(self.entity(self.families[self.find(entity)?].children.first?))
    }

    /// Makes room when the game first links entities. If it has not reserved for that, this is a growth.
    #[inline]
    pub(crate) fn prepare(&mut self, storage: &Storage) {
        if self.reservation.note_use() {
            self.families.note_growth();
            expect_room(self.fit(storage));
        }
    }

    /// Makes a live entity the last child of another, taking it from any parent that it had. The
    /// caller rules out loops.
    pub(crate) fn attach(&mut self, child: Entity, parent: Entity) {
        let families = &mut self.families;
        let [child, parent] = [child, parent]
            .map(|Entity(key)| families.find(key).unwrap_or_else(|| families.insert(key, Family::default())));
        let old_parent = self.unlink(child);
        let siblings = self.families[parent].children;
        let order = siblings.last.map_or(0, |last| self.families[last].order + 1);
        (self.families[child].parent, self.families[child].order) = (Some(parent), order);
        self.families[parent].children = self.families.push_back(siblings, child);
        old_parent.into_iter().for_each(|old_parent| self.remove_if_alone(old_parent));
    }

    /// Takes an entity from its parent, and returns that parent.
    #[inline]
    pub(crate) fn detach(&mut self, child: Entity) -> Option<Entity> {
        self.find(child).and_then(|child| self.detach_record(child))
    }

    fn detach_record(&mut self, child: RecordId) -> Option<Entity> {
        let parent = self.unlink(child)?;
        let entity = self.entity(parent);
        self.remove_if_alone(child);
        self.remove_if_alone(parent);
        Some(entity)
    }

    #[inline]
    fn unlink(&mut self, child: RecordId) -> Option<RecordId> {
        let parent = self.families[child].parent.take()?;
        self.families[parent].children = self.families.take_out(self.families[parent].children, child);
        Some(parent)
    }

    #[inline]
    fn remove_if_alone(&mut self, id: RecordId) {
        if self.families[id].parent.is_none() && self.families[id].children.first.is_none() {
            self.families.remove(id);
        }
    }
}

/// A link takes a record for the parent as well as for the child.
const RECORDS_PER_LINK: usize = 2;

impl State for Hierarchy {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Hierarchy
    }

    fn type_name(&self) -> &'static str {
        "parents and children"
    }

    fn is_empty(&self) -> bool {
        self.families.len() == 0
    }

    fn clear(&mut self) {
        self.families.clear();
    }

    fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.reservation.fit(&mut self.families, RECORDS_PER_LINK, 0, storage)
    }

    fn usage(&self) -> BufferUsage {
        self.families.usage()
    }

    fn reset_usage(&mut self) {
        self.families.reset_usage();
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.families.each_stamps(visit);
    }

    fn shrink_to_fit(&mut self) {
        let links: Vec<_> = self.links().collect();
        self.families.clear();
        links.into_iter().for_each(|(parent, child)| self.attach(child, parent));
        self.families.shrink_to_fit();
    }

    fn check_invariants(&self, slots: &EntityTable) -> Result<(), Error> {
        let families = &self.families;
        let alive = families.is_consistent(|key| slots.get(Entity(key)).is_some());
        Error::unless(alive, "only live entities have relatives")?;
        let (mut children, mut listed) = (0, 0);
        for id in families.in_slot_order() {
            let family = families[id];
            let len = families.checked_list_len(family.children, |child| child.parent == Some(id));
            listed += len.ok_or(Error::Invariant { rule: "children know their parent" })?;
            children += usize::from(family.parent.is_some());
            Error::unless(
                family.parent.is_some() || len > Some(0),
                "an entity with no relatives has no record",
            )?;
            let orders = families.starting_at(family.children.first).map(|child| families[child].order);
            Error::unless(orders.is_sorted_by(|a, b| a < b), "siblings are numbered in order")?;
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
