//! The buffers that hold systems' commands until they apply.
//!
//! The world owns them, by system name, so that its memory report and budgets cover them. A system
//! has a main lane, and helper lanes for its parallel loops. Rows can fall to any lane, so every
//! lane has room for all the system's commands.

use super::attached::PoolId;
use super::state::World;
use crate::handle::Entity;
use crate::storage::{BufferUsage, Bundle, IdMap, Store, Stores};
use crate::support::unwind::{Finally, visit_all};
use crate::support::{name, threads};
use alloc::{boxed::Box, collections::TryReserveError, string::String, vec::Vec};

/// Applies a number of like commands, and returns how many of them it skipped.
pub(crate) type Apply = fn(&mut World, &mut Replay<'_>, usize) -> usize;

/// An argument of a command, other than its components.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Arg {
    Entity(Entity),
    /// The entity that a lane's spawn of this number makes.
    Spawn {
        lane: u32,
        number: u32,
    },
    Pool(PoolId),
    Ticks(u32),
}

#[derive(Clone, Copy)]
enum Run {
    Apply(Apply, usize),
    /// In the main lane: this many runs of a helper lane come next.
    Helper {
        lane: usize,
        runs: usize,
    },
}

/// Commands in the order they were issued. The buffers are reversed before they apply, so that
/// reading them is popping.
pub(crate) struct Lane {
    /// 0 for the main lane, and from 1 for the helpers.
    id: usize,
    runs: Vec<Run>,
    /// The runs that the main lane has been told of, which must not grow.
    sealed: usize,
    args: Vec<Arg>,
    /// One column per component type.
    payloads: Stores,
    commands: usize,
    spawns: u32,
}

impl Lane {
    fn new(id: usize) -> Self {
        let mut payloads = Stores::default();
        payloads.widen();
        Self { id, runs: Vec::new(), sealed: 0, args: Vec::new(), payloads, commands: 0, spawns: 0 }
    }

    #[inline]
    pub(crate) fn push<B: Bundle, const N: usize>(&mut self, apply: Apply, args: [Arg; N], payload: B) {
        payload.push(&mut B::columns(&mut self.payloads, 0));
        self.args.extend(args);
        self.commands += 1;
        // Unequal addresses of one function only split a run; equal ones mean equal code.
        match self.runs[self.sealed..].last_mut() {
            Some(Run::Apply(last, count)) if core::ptr::fn_addr_eq(*last, apply) => *count += 1,
            _ => self.runs.push(Run::Apply(apply, 1)),
        }
    }

    /// Numbers the spawn that was just pushed.
    #[inline]
    pub(crate) fn spawned(&mut self) -> Arg {
        self.spawns += 1;
        Arg::Spawn { lane: self.id as u32, number: self.spawns - 1 }
    }

    /// Puts what a helper has gathered next in this lane's order.
    pub(crate) fn include(&mut self, helper: &mut Self) {
        if helper.runs.len() > helper.sealed {
            self.runs.push(Run::Helper { lane: helper.id, runs: helper.runs.len() - helper.sealed });
            helper.sealed = helper.runs.len();
        }
    }

    fn reverse(&mut self) {
        self.runs.reverse();
        self.args.reverse();
        self.payloads.list.iter_mut().for_each(|store| store.reverse(0));
    }

    fn clear(&mut self) {
        self.runs.clear();
        self.args.clear();
        (self.sealed, self.commands, self.spawns) = (0, 0, 0);
        visit_all(self.payloads.list.iter_mut(), |store| store.truncate(0, 0));
    }
}

/// What a run of commands reads while it applies.
pub(crate) struct Replay<'a> {
    pub(crate) payloads: &'a mut Stores,
    pub(crate) args: Args<'a>,
    pub(crate) unknown_pool: &'a mut Option<PoolId>,
}

pub(crate) struct Args<'a> {
    list: &'a mut Vec<Arg>,
    /// By lane, what its spawns gave. A refused spawn gave `Entity::DANGLING`.
    spawned: &'a mut [Vec<Entity>],
    lane: usize,
}

impl Args<'_> {
    #[inline]
    pub(crate) fn next(&mut self) -> Arg {
        self.list.pop().expect("a command has its arguments")
    }

    #[inline]
    fn resolve(&self, arg: Arg) -> Entity {
        match arg {
            Arg::Entity(entity) => entity,
            Arg::Spawn { lane, number } => {
                let spawned = self.spawned.get(lane as usize).and_then(|lane| lane.get(number as usize));
                spawned.copied().unwrap_or(Entity::DANGLING)
            }
            Arg::Pool(_) | Arg::Ticks(_) => unreachable!("arguments are read as they were written"),
        }
    }

    #[inline]
    pub(crate) fn entity(&mut self) -> Entity {
        let arg = self.next();
        self.resolve(arg)
    }

    /// The next `count` entities, in any order, without taking them.
    pub(crate) fn peek_entities(&self, count: usize) -> impl Iterator<Item = Entity> {
        self.list.iter().rev().take(count).map(|&arg| self.resolve(arg))
    }

    pub(crate) fn record(&mut self, spawned: &[Entity]) {
        self.spawned[self.lane].extend_from_slice(spawned);
    }
}

/// The room for one kind of item in each lane, and the most that was needed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Room {
    pub(crate) peak: usize,
    capacity: usize,
}

impl Room {
    /// Notes a need, and says whether it was beyond the capacity.
    fn need(&mut self, items: usize) -> bool {
        self.peak = self.peak.max(items);
        let grew = items > self.capacity;
        if grew {
            self.capacity = items.max(self.capacity * 2);
        }
        grew
    }
}

/// One system's commands.
pub(crate) struct Queue {
    pub(crate) name: String,
    /// The main lane, then the helpers.
    pub(crate) lanes: Vec<Lane>,
    spawned: Vec<Vec<Entity>>,
    pub(crate) commands: Room,
    /// By the main lane's store ids.
    payloads: Vec<Room>,
    /// Whether the system has, or may have, a parallel loop.
    pub(crate) parallel: bool,
    /// The first pool that the last commands named and the world lacked.
    pub(crate) unknown_pool: Option<PoolId>,
    growths: u64,
}

impl Queue {
    fn new(name: &str) -> Self {
        let (lanes, spawned) = (alloc::vec![Lane::new(0)], alloc::vec![Vec::new()]);
        let commands = Room::default();
        Self {
            name: name.into(),
            lanes,
            spawned,
            commands,
            payloads: Vec::new(),
            parallel: false,
            unknown_pool: None,
            growths: 0,
        }
    }

    /// Makes helper lanes for the threads of the current pool: two each, so that rayon can even
    /// out the load.
    pub(crate) fn add_helpers(&mut self) {
        self.parallel = true;
        let helpers = if threads::count() > 1 { (threads::count() * 2).min(64) } else { 0 };
        while self.lanes.len() <= helpers {
            self.lanes.push(Lane::new(self.lanes.len()));
            self.spawned.push(Vec::new());
        }
    }

    pub(crate) fn reserve_commands(&mut self, commands: usize) {
        self.commands.capacity = self.commands.capacity.max(commands);
    }

    pub(crate) fn reserve_payloads(&mut self, model: &dyn Store, values: usize) {
        let room = self.payload_room(model);
        room.capacity = room.capacity.max(values);
    }

    fn payload_room(&mut self, model: &dyn Store) -> &mut Room {
        let id = self.lanes[0].payloads.register_like(model);
        self.payloads.resize(self.lanes[0].payloads.list.len(), Room::default());
        &mut self.payloads[id]
    }

    /// Each payload type's store in the main lane, with its room.
    pub(crate) fn payloads(&self) -> impl Iterator<Item = (&dyn Store, Room)> {
        self.lanes[0].payloads.list.iter().map(|store| &**store).zip(self.payloads.iter().copied())
    }

    /// Gives every lane the capacities that have been asked for or needed. The lanes must be empty.
    pub(crate) fn fit(&mut self) -> Result<(), TryReserveError> {
        let commands = self.commands.capacity;
        for (lane, spawned) in self.lanes.iter_mut().zip(&mut self.spawned) {
            lane.runs.try_reserve_exact(commands)?;
            lane.args.try_reserve_exact(commands.saturating_mul(2))?;
            spawned.try_reserve_exact(commands)?;
        }
        let (main, helpers) = self.lanes.split_first_mut().expect("a main lane");
        for (store, room) in main.payloads.list.iter_mut().zip(&self.payloads) {
            store.reserve(0, room.capacity)?;
            for helper in &mut *helpers {
                let id = helper.payloads.register_like(&**store);
                helper.payloads.list[id].reserve(0, room.capacity)?;
            }
        }
        Ok(())
    }

    /// Notes the sizes of what is queued, and says whether they were beyond the capacities.
    fn measure(&mut self) -> bool {
        let mut grew = self.commands.need(self.lanes.iter().map(|lane| lane.commands).sum());
        let (main, helpers) = self.lanes.split_first_mut().expect("a main lane");
        for store in helpers.iter().filter(|lane| lane.commands > 0).flat_map(|lane| &lane.payloads.list) {
            main.payloads.register_like(&**store);
        }
        self.payloads.resize(main.payloads.list.len(), Room::default());
        for (info, room) in self.lanes[0].payloads.types.list.iter().zip(&mut self.payloads) {
            let stores = self.lanes.iter().filter(|lane| lane.commands > 0).map(|lane| &lane.payloads);
            grew |=
                room.need(stores.filter_map(|it| Some(it.list[it.types.ids.get(info.key)?].len(0))).sum());
        }
        grew
    }

    /// Applies the commands in order, and returns how many were skipped. After a panic the rest
    /// are dropped.
    pub(crate) fn apply(&mut self, world: &mut World) -> usize {
        self.unknown_pool = None;
        if self.lanes[0].runs.is_empty() {
            return 0;
        }
        let grew = self.measure();
        let mut queue = Finally::new(&mut *self, |queue| queue.discard());
        queue.lanes.iter_mut().filter(|lane| lane.commands > 0 || lane.id == 0).for_each(Lane::reverse);
        let skipped = queue.replay(world, 0, usize::MAX);
        drop(queue);
        if grew {
            self.growths += 1;
            // If this fails, the lanes grow as they go.
            let _ = self.fit();
        }
        skipped
    }

    fn replay(&mut self, world: &mut World, lane: usize, runs: usize) -> usize {
        let mut skipped = 0;
        for _ in 0..runs {
            let Lane { runs, args, payloads, .. } = &mut self.lanes[lane];
            skipped += match runs.pop() {
                None => break,
                Some(Run::Helper { lane, runs }) => self.replay(world, lane, runs),
                Some(Run::Apply(apply, count)) => {
                    let args = Args { list: args, spawned: &mut self.spawned, lane };
                    apply(world, &mut Replay { payloads, args, unknown_pool: &mut self.unknown_pool }, count)
                }
            };
        }
        skipped
    }

    /// Drops the commands that have not applied.
    pub(crate) fn discard(&mut self) {
        self.spawned.iter_mut().for_each(Vec::clear);
        visit_all(
            self.lanes.iter_mut().filter(|lane| lane.commands > 0 || !lane.runs.is_empty()),
            Lane::clear,
        );
    }

    pub(crate) fn usage(&self) -> BufferUsage {
        let Room { peak, capacity } = self.commands;
        let payloads: usize = self.payloads().map(|(store, room)| store.item_size() * room.capacity).sum();
        let lane = payloads + capacity * (size_of::<Run>() + 2 * size_of::<Arg>() + size_of::<Entity>());
        BufferUsage { len: 0, peak, capacity, bytes: lane * self.lanes.len(), growths: self.growths }
    }

    pub(crate) fn reset_usage(&mut self) {
        self.payloads.iter_mut().chain([&mut self.commands]).for_each(|room| room.peak = 0);
        self.growths = 0;
    }
}

/// The queues by the hash of their names. An entry is `None` while a running schedule holds it.
#[derive(Default)]
pub(crate) struct Queues {
    ids: IdMap,
    pub(crate) list: Vec<Option<Box<Queue>>>,
}

impl Queues {
    /// `key` is the hash of `name`.
    #[inline]
    pub(crate) fn take(&mut self, key: u64, name: &str) -> Box<Queue> {
        self.entry(key).take().unwrap_or_else(|| Box::new(Queue::new(name)))
    }

    #[inline]
    pub(crate) fn entry(&mut self, key: u64) -> &mut Option<Box<Queue>> {
        let at = self.ids.get(key).unwrap_or_else(|| {
            self.ids.set(key, self.list.len());
            self.list.push(None);
            self.list.len() - 1
        });
        &mut self.list[at]
    }

    pub(crate) fn named(&mut self, name: &str) -> &mut Queue {
        self.entry(name::hash(name)).get_or_insert_with(|| Box::new(Queue::new(name)))
    }
}
