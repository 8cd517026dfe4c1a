//! [`World`]: the parts of a game's state, in one place.

use super::attached::{Hierarchy, Lifetimes, Pools};
use super::queue::Queues;
use super::timeline::Timeline;
use crate::error::Error;
use crate::query::{Query, QueryData, ReadOnlyData};
use crate::storage::{Globals, Storage};
use crate::support::name::Short;
use core::fmt;

/// Entities with their components, and the resources, events and pools beside them.
///
/// Its state depends only on the operations done to it. The same operations give the same handles
/// and the same iteration order on every machine, whatever was reserved.
///
/// ```
/// use slotworld::prelude::*;
/// struct Pos(f32);
/// struct Burning;
///
/// let mut world = World::new();
/// let ship = world.spawn((Pos(1.0),));
/// world.insert(ship, (Burning,))?;
/// world.get_mut::<Pos>(ship).unwrap().0 += 1.0;
/// assert_eq!(world.query::<(&Pos, &Burning)>().count(), 1);
/// assert!(world.despawn(ship) && !world.contains(ship));
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct World {
    pub(crate) storage: Storage,
    pub(crate) globals: Globals,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) lifetimes: Lifetimes,
    pub(crate) pools: Pools,
    pub(crate) ticks: u64,
    // What follows is not game state.
    pub(crate) queues: Queues,
    pub(crate) timeline: Timeline,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    /// An empty world.
    #[must_use]
    pub fn new() -> Self {
        Self {
            storage: Storage::default(),
            globals: Globals::default(),
            hierarchy: Hierarchy::new(),
            lifetimes: Lifetimes::default(),
            pools: Pools::default(),
            ticks: 0,
            queues: Queues::default(),
            timeline: Timeline::default(),
        }
    }

    /// A query that only reads. Add a filter with [`Query::filtered`].
    ///
    /// ```compile_fail,E0277
    /// slotworld::World::new().query::<&mut u32>();
    /// ```
    #[inline(always)]
    pub fn query<D: ReadOnlyData>(&self) -> Query<'_, D> {
        Query::new(&self.storage, D::shared(&self.storage))
    }

    /// A query that may write.
    ///
    /// # Panics
    ///
    /// If `D` has `&mut T` and also a second borrow of `T`. The message names the type.
    #[inline(always)]
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        Query::exclusive(&mut self.storage)
    }

    /// Checks the world's internal rules, for tests and fuzzers. It takes time in proportion to
    /// the world's size.
    ///
    /// # Errors
    ///
    /// [`Error::Invariant`], which is a bug in this library.
    pub fn check_invariants(&self) -> Result<(), Error> {
        self.storage.check_invariants()?;
        Error::unless(self.globals.none_is_lent(), "systems gave back what they held")?;
        self.hierarchy.check_invariants(&self.storage.slots)?;
        self.lifetimes.check_invariants(&self.storage.slots)?;
        self.pools.check_invariants(&self.storage.slots)
    }
}

/// Prints as its `Display` does, also under `Debug`.
struct Plain<T>(T);

impl<T: fmt::Display> fmt::Debug for Plain<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use alloc::{format, vec::Vec};
        let tables = self.storage.tables.ranked().iter().filter(|table| !table.entities.is_empty());
        let tables = tables.map(|table| {
            let (name, enabled) = (self.table_name(table), table.enabled);
            Plain(format!("{name}: {enabled} enabled, {} disabled", table.entities.len() - enabled))
        });
        let globals = self.globals.iter().filter(|(_, global)| !global.is_empty());
        let pools =
            self.pools.list.iter().map(|pool| Plain(format!("{}: {}", pool.name, pool.limiter.usage)));
        f.debug_struct("World")
            .field("entities", &self.len())
            .field("ticks", &self.ticks)
            .field("tables", &tables.collect::<Vec<_>>())
            .field("values", &globals.map(|(_, global)| Plain(Short(global.type_name()))).collect::<Vec<_>>())
            .field("pools", &pools.collect::<Vec<_>>())
            .finish()
    }
}
