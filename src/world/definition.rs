//! [`World`]: the parts of a game's state, in one place.

use super::commands::Queues;
#[cfg(feature = "serde")]
use super::inboxes::Inboxes;
use super::timeline::{Timeline, WorldId};
use crate::error::Error;
#[cfg(feature = "serde")]
use crate::handle::Entity;
#[cfg(feature = "serde")]
use crate::paged::AuditCursors;
use crate::query::{Query, QueryData, ReadOnlyData};
use crate::state::{State, States};
use crate::support::name::Short;
#[cfg(feature = "serde")]
use crate::support::unwind::Finally;
use crate::tables::{Storage, StoreId};
use alloc::string::{String, ToString};
use alloc::{boxed::Box, format, vec::Vec};
use core::{any::Any, fmt};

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
    pub(crate) states: States,

    pub(crate) ticks: u64,
    // What follows is not game state.
    pub(crate) queues: Queues<Self>,
    pub(crate) timeline: Timeline,
    #[cfg(feature = "serde")]
    pub(crate) inboxes: Inboxes,
    pub(crate) delta_buffers: DeltaBuffers,
    /// With an atomic in the world itself, the compiler could not take a `&World` for constant in a loop.
    #[cfg(feature = "serde")]
    pub(crate) audit_cursors: Box<AuditCursors>,
    /// Room for the handles of a large prefab while it is spawned.
    #[cfg(feature = "serde")]
    pub(crate) prefab_handles: Vec<Entity>,
    pub(crate) system_log: Option<Box<SystemLog>>,
    /// Whether set-up is over: the world has ticked, or its usage has been reset.
    pub(crate) is_playing: bool,
}

/// The buffers that making or applying deltas reuses. Their type is known only to that module.
#[derive(Default)]
pub(crate) struct DeltaBuffers {
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) held: [Option<Box<dyn Any + Send + Sync>>; 2],
    /// The size of each.
    pub(crate) bytes: [usize; 2],
    /// The length of the longest delta that each has served.
    #[cfg(feature = "serde")]
    pub(crate) longest: [usize; 2],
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
            states: States::default(),

            ticks: 0,
            queues: Queues::default(),
            timeline: Timeline::new(),
            #[cfg(feature = "serde")]
            inboxes: Inboxes::default(),
            delta_buffers: DeltaBuffers::default(),
            #[cfg(feature = "serde")]
            audit_cursors: Box::default(),
            #[cfg(feature = "serde")]
            prefab_handles: Vec::new(),
            system_log: None,
            is_playing: false,
        }
    }

    /// Tells it from every other world in the process, and stays the same through loads and restores. Code that
    /// [observes](Self::observer) a world which it does not own can thus notice that the game has replaced it.
    #[must_use]
    pub fn id(&self) -> WorldId {
        self.timeline.id
    }

    /// How many saves have been loaded into it. That is no game state. It lets a renderer tell a load, after which all is
    /// new, from a rollback.
    #[must_use]
    pub fn loads(&self) -> u64 {
        self.timeline.loads
    }

    /// A query that only reads. Add a filter with [`Query::filtered`].
    ///
    /// # Panics
    ///
    /// If the query could only miss what it means. That is so if it names a bundle or a reference in place of a
    /// component, a type whose values are [sparse](crate::Sparse) as a plain one, or the reverse. The message gives the
    /// way out.
    ///
    /// ```compile_fail,E0277
    /// slotworld::World::new().query::<&mut u32>();
    /// ```
    #[inline]
    #[track_caller]
    pub fn query<D: ReadOnlyData>(&self) -> Query<'_, D> {
        Query::<D>::expect_no_slip(self.storage.layout(), &self.states);
        Query::new(self.storage.layout(), &self.states, D::shared(&self.storage, &self.states))
    }

    /// A query that may write.
    ///
    /// # Panics
    ///
    /// As [`query`](Self::query), or if `D` has `&mut T` and also a second borrow of `T`. The message names the type.
    #[inline]
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        Query::exclusive(&mut self.storage, &self.states)
    }

    /// Checks the world's internal rules, for tests and fuzzers. It takes time in proportion to
    /// the world's size.
    ///
    /// # Errors
    ///
    /// [`Error::Invariant`], which is a bug in this library.
    pub fn check_invariants(&self) -> Result<(), Error> {
        self.storage.check_invariants()?;
        self.states.check_invariants(self.storage.slots())
    }

    /// Runs `replace`. If a user's code panics in it, the world is left sound, with no entities.
    #[cfg(feature = "serde")]
    pub(crate) fn replace_state(&mut self, replace: impl FnOnce(&mut Self)) {
        let mut world = Finally::new(self, |world| {
            world.storage.abandon();
            world.states.forget_entities();
        });
        replace(&mut world);
        world.cancel();
    }

    /// Whether a step check wants each system's result.
    #[inline]
    pub(crate) fn logs_systems(&self) -> bool {
        self.system_log.is_some()
    }

    /// Adds an entry to that check's log.
    #[cold]
    pub(crate) fn log_system(&mut self, system: Option<&str>, answer: Option<bool>) {
        let checksum = self.system_log.as_ref().and_then(|log| (log.checksum)(self));
        if let Some(log) = &mut self.system_log {
            log.entries.push(LogEntry { system: system.map(String::from), checksum, answer });
        }
    }

    /// The names of a table's types, written as a tuple.
    pub(crate) fn table_name(&self, stores: &[StoreId]) -> String {
        let stores = stores.iter().map(|&id| self.storage.store(id));
        let names = stores.map(|store| shown_name(store.run_time_name(), store.identity().1));
        format!("({})", names.collect::<Vec<_>>().join(", "))
    }

    /// The name of the type in the state that has this key.
    pub(crate) fn state_name(&self, key: u64, state: &dyn State) -> String {
        shown_name(self.states.run_time_name(key), state.type_name())
    }
}

fn shown_name(run_time: Option<&str>, rust: &str) -> String {
    run_time.map_or_else(|| Short(rust).to_string(), String::from)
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
        let tables = self.storage.tables().ranked().iter().filter(|table| table.len() > 0);
        let tables = tables.map(|table| {
            let (name, enabled) = (self.table_name(table.stores()), table.enabled());
            Plain(format!("{name}: {enabled} enabled, {} disabled", table.len() - enabled))
        });
        let states = self.states.typed().filter(|(_, state)| !state.is_empty());
        let pools = self
            .states
            .pools
            .list
            .iter()
            .map(|pool| Plain(format!("{}: {}", pool.name(), pool.limiter.usage)));
        f.debug_struct("World")
            .field("entities", &self.len())
            .field("ticks", &self.ticks)
            .field("tables", &tables.collect::<Vec<_>>())
            .field(
                "values",
                &states.map(|(key, state)| Plain(self.state_name(key, state))).collect::<Vec<_>>(),
            )
            .field("pools", &pools.collect::<Vec<_>>())
            .finish()
    }
}

/// The log from which `Schema::check_step` tells which system was the first to give another result.
///
/// While a world has one, schedules run their systems one by one, and note the world's checksum after each.
pub(crate) struct SystemLog {
    /// It gives `None` at a moment when the state is not whole, as inside a `resource_scope`.
    pub(crate) checksum: Box<dyn Fn(&World) -> Option<u64> + Send + Sync>,
    pub(crate) entries: Vec<LogEntry>,
}

#[derive(PartialEq, Eq)]
pub(crate) struct LogEntry {
    /// What has just run, or `None` for the code outside any schedule.
    pub(crate) system: Option<String>,
    checksum: Option<u64>,
    /// What a phase's conditions have answered. That is their whole result, since they write nothing.
    answer: Option<bool>,
}
