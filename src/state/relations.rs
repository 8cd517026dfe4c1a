//! Relations: edges from one entity to another, each with a value.
//!
//! This file has what a game sees, `edges.rs` the data, `section.rs` its form in a save, and `saved.rs` what snapshots
//! do with it.

pub(super) mod edges;
mod pair_index;
#[cfg(feature = "serde")]
pub(super) mod saved;
#[cfg(feature = "serde")]
pub(super) mod section;

use super::kind::End;
use super::masks::Marker;
use super::reports::Sinks;
use crate::error::Error;
use crate::handle::Entity;
use crate::tables::Component;
use alloc::format;
use core::{any::type_name, fmt, marker::PhantomData};
use edges::{EdgeSet, Rules};

/// The rules of the relation whose edges hold a `T`, for [`World::add_relation`](crate::World::add_relation).
///
/// ```
/// use slotworld::prelude::*;
/// struct InBag;
///
/// let mut world = World::new();
/// world.add_relation(Relation::<InBag>::new().exclusive().despawn_sources())?;
/// let [coin, purse, chest] = [(); 3].map(|()| world.spawn(()));
///
/// world.relate(coin, InBag, purse)?;
/// world.relate(coin, InBag, chest)?; // and so no longer in the purse
/// world.despawn(purse);
/// assert!(world.contains(coin));
/// world.despawn(chest);
/// assert!(!world.contains(coin));
/// # Ok::<(), slotworld::Error>(())
/// ```
#[must_use = "give it to `World::add_relation`"]
pub struct Relation<T>(Rules, PhantomData<fn() -> T>);

impl<T> Relation<T> {
    /// No rules: a source can have many targets, and outlives them.
    pub fn new() -> Self {
        Self(Rules::default(), PhantomData)
    }

    /// A source has one target at most. Relating it to another replaces its edge.
    pub fn exclusive(self) -> Self {
        Self(Rules { is_exclusive: true, ..self.0 }, PhantomData)
    }

    /// When a target is despawned in any way, so are its sources, their sources, and so on. Loops and
    /// long chains are safe.
    ///
    /// The target goes first, after its descendants. The sources of each entity that goes then join the
    /// end of a queue, in slot order, and each is despawned with its descendants in its turn.
    pub fn despawn_sources(self) -> Self {
        Self(Rules { despawns_sources: true, ..self.0 }, PhantomData)
    }

    /// The same rules, for edges of another type.
    #[cfg(feature = "serde")]
    pub(crate) fn cast<U>(self) -> Relation<U> {
        Relation(self.0, PhantomData)
    }

    /// Gives a world's edges these rules, unless they break them, or the game has given others before.
    pub(crate) fn apply_to(self, set: &mut EdgeSet<T>, is_again: bool) -> Result<(), Error> {
        if is_again && set.rules != self.0 {
            let reason = "it has been added already, with other rules".into();
            return Err(Error::InvalidRelation { type_name: type_name::<T>(), reason });
        }
        if let Some(source) = self.0.is_exclusive.then(|| set.source_of_several()).flatten() {
            return Err(not_exclusive::<T>(source, "the world"));
        }
        set.rules = self.0;
        Ok(())
    }
}

impl<T> Default for Relation<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Relation<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Relation").field(&type_name::<T>()).field(&self.0).finish()
    }
}

/// Reads the edges of one relation: a system's parameter, or from [`World::relations`](crate::World::relations).
///
/// An edge leads from a source to a target, and holds a `T`. Two entities have one edge of a type in each
/// direction at most, and an entity can be its own target. An edge goes when either end is despawned. Edges
/// move no row and make no table, and those of disabled entities count like any other.
///
/// ```
/// use slotworld::prelude::*;
/// struct Likes(u8);
///
/// let mut world = World::new();
/// let [ada, bo, cy] = [(); 3].map(|()| world.spawn(()));
/// world.relate(bo, Likes(9), ada)?;
/// world.relate(cy, Likes(2), ada)?;
///
/// let likes = world.relations::<Likes>();
/// assert!(likes.sources(ada).eq([bo, cy]) && likes.targets(bo).eq([ada]));
/// assert_eq!(likes.get(cy, ada).unwrap().0, 2);
///
/// world.despawn(ada);
/// assert!(world.relations::<Likes>().is_empty());
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct Relations<'a, T>(pub(crate) &'a EdgeSet<T>);

impl<T> Clone for Relations<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Relations<'_, T> {}

impl<'a, T> Relations<'a, T> {
    /// How many edges there are.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no edges.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value of the edge between two entities. It takes time for the edges of whichever has fewer.
    #[inline]
    #[must_use]
    pub fn get(&self, source: Entity, target: Entity) -> Option<&'a T> {
        self.0.get(source, target)
    }

    /// The entities that this one has an edge to, oldest edge first.
    #[inline]
    pub fn targets(&self, source: Entity) -> impl Iterator<Item = Entity> + Clone + use<'a, T> {
        self.outgoing(source).map(|(target, _)| target)
    }

    /// The entities that have an edge to this one, oldest edge first.
    #[inline]
    pub fn sources(&self, target: Entity) -> impl Iterator<Item = Entity> + Clone + use<'a, T> {
        self.incoming(target).map(|(source, _)| source)
    }

    /// The [`targets`](Self::targets), each with the value of its edge.
    #[inline]
    pub fn outgoing(&self, source: Entity) -> impl Iterator<Item = (Entity, &'a T)> + Clone + use<'a, T> {
        self.0.neighbours(source, End::Source)
    }

    /// The [`sources`](Self::sources), each with the value of its edge.
    #[inline]
    pub fn incoming(&self, target: Entity) -> impl Iterator<Item = (Entity, &'a T)> + Clone + use<'a, T> {
        self.0.neighbours(target, End::Target)
    }

    /// Every edge as its source, its value and its target. The sources come in slot order, and the edges of
    /// each oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &'a T, Entity)> + Clone + use<'a, T> {
        self.0.iter(End::Source).map(|(source, target, value)| (source, value, target))
    }
}

impl<T: fmt::Debug> fmt::Debug for Relations<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// Changes the edges of one [relation](Relations) directly, without commands: a system's parameter, or from
/// [`World::relations_mut`](crate::World::relations_mut).
///
/// ```
/// use slotworld::{RelationsMut, prelude::*};
/// struct Grudge(u32);
/// struct Hit { by: Entity, victim: Entity }
///
/// fn resent(hits: EventReader<Hit>, mut grudges: RelationsMut<Grudge>) {
///     for &Hit { by, victim } in hits {
///         match grudges.get_mut(victim, by) {
///             Some(grudge) => grudge.0 += 1,
///             None => _ = grudges.relate(victim, Grudge(1), by),
///         }
///     }
/// }
///
/// let mut world = World::new();
/// let [by, victim] = [(); 2].map(|()| world.spawn(()));
/// (0..2).for_each(|_| world.send(Hit { by, victim }));
/// world.tick();
/// Schedule::new().add(resent).run(&mut world)?;
/// assert_eq!(world.relations::<Grudge>().get(victim, by).unwrap().0, 2);
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct RelationsMut<'a, T> {
    pub(crate) set: &'a mut EdgeSet<T>,
    pub(crate) marker: Marker<'a>,
    pub(crate) sinks: Option<Sinks<'a>>,
}

impl<T> RelationsMut<'_, T> {
    /// A view that has the lookups.
    #[inline]
    #[must_use]
    pub fn as_read_only(&self) -> Relations<'_, T> {
        Relations(self.set)
    }

    /// As [`Relations::get`], mutably.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut T> {
        self.set.get_mut(source, target)
    }
}

impl<T: Component> RelationsMut<'_, T> {
    /// As [`World::relate`](crate::World::relate).
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    #[inline]
    pub fn relate(&mut self, source: Entity, value: T, target: Entity) -> Result<(), Error> {
        self.marker.admit(source)?;
        self.marker.admit(target)?;
        if self.sinks.is_some() && self.set.get(source, target).is_none() {
            self.report_new_edge(source, target);
        }
        self.set.insert(source, target, value);
        Ok(())
    }

    /// As [`World::unrelate`](crate::World::unrelate).
    #[inline]
    pub fn unrelate(&mut self, source: Entity, target: Entity) -> Option<T> {
        if let Some(sinks) = &mut self.sinks {
            self.set
                .get(source, target)
                .into_iter()
                .for_each(|value| sinks.removed((source, Some(target)), value));
        }
        self.set.remove(source, target)
    }

    /// The edge that it replaces in an exclusive relation goes first.
    #[inline(never)]
    fn report_new_edge(&mut self, source: Entity, target: Entity) {
        let Some(sinks) = &mut self.sinks else { return };
        if let Some((old, value)) = self.set.neighbours(source, End::Source).next()
            && self.set.rules.is_exclusive
        {
            sinks.removed((source, Some(old)), value);
        }
        sinks.added((source, Some(target)));
    }
}

impl<T: fmt::Debug> fmt::Debug for RelationsMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_read_only().fmt(f)
    }
}

/// The error for a source with several targets, in edges that are to be exclusive. `place` says where they are.
#[cold]
pub(super) fn not_exclusive<T>(source: Entity, place: &str) -> Error {
    let reason = format!("it is exclusive, but {source} has more than one target in {place}");
    Error::InvalidRelation { type_name: type_name::<T>(), reason }
}
