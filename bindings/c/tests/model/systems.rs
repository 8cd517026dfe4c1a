//! The step that runs a schedule.
//!
//! Two systems that can run side by side play steps and queue commands. After a flush, one that has the whole world
//! gives the model the same commands through a typed schedule, and plays more steps.

#![allow(clippy::unit_arg, reason = "one of the bundles is `()`")]

use crate::game::{Own, pool_id};
use crate::play::{Declared, Dice, Given, Play, bundled, digest, expect, ok, values};
use crate::types::*;
use slotworld::{Commands, Entity, Parallelism, PoolId, Prefab, Schedule, Target};
use slotworld_c::*;
use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

const DECLARED: [Declared; 2] = [
    Declared { reads: &[Of::Tag, Of::Log], writes: &[Of::Pos, Of::Unit, Of::Rank, Of::Burn, Of::Likes] },
    Declared { reads: &[Of::Tag, Of::Log], writes: &[Of::Wide, Of::Score, Of::Hit, Of::Aims, Of::Owned] },
];

/// An entity, or the position of a spawn among those of its system.
#[derive(Clone, Copy)]
enum Who {
    Entity(Entity),
    Queued(usize),
}

enum Command {
    Spawn(Vec<Given>),
    SpawnFrom(PoolId, Vec<Given>),
    SpawnPrefab(Prefab, Vec<Given>),
    Insert(Who, Vec<Given>),
    Set(Who, Given),
    Remove(Who, Of),
    Despawn(Who),
    Disable(Who),
    Enable(Who),
    SetParent(Who, Who),
    RemoveParent(Who),
    SetLifetime(Who, u32),
    RemoveLifetime(Who),
    Relate(Who, Given, Who),
    Unrelate(Who, Of, Who),
    Send(Given),
}

fn queue_typed(list: &[Command], commands: &mut Commands<'_>) {
    let mut spawned = Vec::new();
    for command in list {
        let at = |who: &Who| match *who {
            Who::Entity(entity) => Target::from(entity),
            Who::Queued(position) => spawned[position],
        };
        match command {
            Command::Spawn(given) => spawned.push(bundled!(given, row => commands.spawn(row(0)))),
            Command::SpawnFrom(pool, given) => {
                spawned.push(bundled!(given, row => commands.spawn_from(*pool, row(0))))
            }
            Command::SpawnPrefab(prefab, given) => {
                spawned.push(bundled!(given, row => commands.spawn_prefab(prefab, row(0))));
            }
            Command::Insert(who, given) => bundled!(given, row => commands.insert(at(who), row(0))),
            Command::Set(who, it) if it.of == Of::Burn => {
                commands.insert_sparse(at(who), Burn::read(&it.bytes))
            }
            Command::Set(who, it) => {
                typed!(component it.of, T => commands.insert(at(who), (T::read(&it.bytes),)))
            }
            Command::Remove(who, Of::Burn) => commands.remove_sparse::<Burn>(at(who)),
            Command::Remove(who, of) => typed!(component *of, T => commands.remove::<T>(at(who))),
            Command::Despawn(who) => commands.despawn(at(who)),
            Command::Disable(who) => commands.disable(at(who)),
            Command::Enable(who) => commands.enable(at(who)),
            Command::SetParent(child, parent) => commands.set_parent(at(child), at(parent)),
            Command::RemoveParent(who) => commands.remove_parent(at(who)),
            Command::SetLifetime(who, ticks) => commands.set_lifetime(at(who), *ticks),
            Command::RemoveLifetime(who) => commands.remove_lifetime(at(who)),
            Command::Relate(from, it, to) => {
                typed!(relation it.of, T => commands.relate(at(from), T::read(&it.bytes), at(to)));
            }
            Command::Unrelate(from, of, to) => {
                typed!(relation *of, T => commands.unrelate::<T>(at(from), at(to)))
            }
            Command::Send(it) => commands.send(Hit::read(&it.bytes)),
        }
    }
}

impl Play<'_> {
    /// A dead entity is a right target, since its command is only skipped. A number that is no handle is wrong.
    fn target(&mut self, spawned: &[sw_target]) -> (sw_target, Who) {
        if self.slip(SW_ERROR_STALE) {
            return (sw_target { entity: 0, queued: u64::MAX }, Who::Queued(0));
        } else if !spawned.is_empty() && self.dice.one_in(2) {
            let position = self.dice.below(spawned.len());
            return (spawned[position], Who::Queued(position));
        }
        let entity = self.handle();
        self.fault(Entity::from_bits(entity).is_none(), SW_ERROR_STALE);
        (sw_target { entity, queued: 0 }, Who::Entity(entity_of(entity)))
    }

    fn queue_spawn(&mut self, queue: *mut sw_commands, new: &mut sw_target) -> (sw_status, Command) {
        let given = self.bundle(1);
        let (list, count) = (values(&given), given.len());
        match self.dice.below(4) {
            0 => (unsafe { sw_queue_spawn(queue, list.as_ptr(), count, new) }, Command::Spawn(given)),
            1 => (
                unsafe { sw_queue_spawn_prefab(queue, self.game.prefab.0, list.as_ptr(), count, new) },
                Command::SpawnPrefab(self.game.model_prefab.clone(), given),
            ),
            _ => {
                let pool = self.pool();
                let status = unsafe { sw_queue_spawn_from(queue, pool.as_ptr(), list.as_ptr(), count, new) };
                (status, Command::SpawnFrom(pool_id(if status == SW_OK { pool } else { c"none" }), given))
            }
        }
    }

    fn queue_change(&mut self, queue: *mut sw_commands, spawned: &[sw_target]) -> (sw_status, Command) {
        if self.dice.one_in(12) {
            let mut it = self.one_of(&[Of::Hit]);
            return (unsafe { sw_queue_send(queue, it.id, it.data(), it.size) }, Command::Send(it));
        }
        let (target, who) = self.target(spawned);
        match self.dice.below(15) {
            0 => (unsafe { sw_queue_despawn(queue, target) }, Command::Despawn(who)),
            1 => (unsafe { sw_queue_disable(queue, target) }, Command::Disable(who)),
            2 => (unsafe { sw_queue_enable(queue, target) }, Command::Enable(who)),
            3 => (unsafe { sw_queue_remove_parent(queue, target) }, Command::RemoveParent(who)),
            4 => (unsafe { sw_queue_remove_lifetime(queue, target) }, Command::RemoveLifetime(who)),
            5 => {
                let ticks = self.dice.below(4) as u32;
                (unsafe { sw_queue_set_lifetime(queue, target, ticks) }, Command::SetLifetime(who, ticks))
            }
            6 => {
                let given = self.bundle(1);
                let status = unsafe { sw_queue_insert(queue, target, values(&given).as_ptr(), given.len()) };
                (status, Command::Insert(who, given))
            }
            7 => {
                let of = self.kind(OF_AN_ENTITY);
                (unsafe { sw_queue_remove(queue, target, self.id(of)) }, Command::Remove(who, of))
            }
            8 => {
                let (parent, other) = self.target(spawned);
                (unsafe { sw_queue_set_parent(queue, target, parent) }, Command::SetParent(who, other))
            }
            9 | 10 => {
                let ((to, other), mut it) = (self.target(spawned), self.one_of(RELATIONS));
                let status = unsafe { sw_queue_relate(queue, target, it.id, to, it.data(), it.size) };
                (status, Command::Relate(who, it, other))
            }
            11 => {
                let ((to, other), of) = (self.target(spawned), self.kind(RELATIONS));
                (
                    unsafe { sw_queue_unrelate(queue, target, self.id(of), to) },
                    Command::Unrelate(who, of, other),
                )
            }
            _ => {
                let mut it = self.one_of(OF_AN_ENTITY);
                (unsafe { sw_queue_set(queue, target, it.id, it.data(), it.size) }, Command::Set(who, it))
            }
        }
    }

    fn queue_commands(&mut self, queue: *mut sw_commands) -> Vec<Command> {
        let (mut list, mut spawned) = (Vec::new(), Vec::new());
        for _ in 0..self.dice.below(10) {
            let queue = if self.slip(SW_ERROR_NULL) { null_mut() } else { queue };
            let (is_spawn, mut new) = (self.dice.one_in(4), sw_target::default());
            let (status, command) =
                if is_spawn { self.queue_spawn(queue, &mut new) } else { self.queue_change(queue, &spawned) };
            if self.was_right(status) {
                ok(status);
                list.push(command);
                spawned.extend(is_spawn.then_some(new));
            }
        }
        list
    }
}

/// What the systems of one run share.
struct Run<'a, 'b> {
    play: &'a mut Play<'b>,
    /// Each system has dice of its own, so that its steps do not depend on which thread came first.
    seeds: [u64; 3],
    /// The handle that the schedule was run with.
    outer: *mut sw_world,
    /// The handles of the system that ran last.
    kept: (*mut sw_world, *mut sw_commands),
    lists: [Vec<Command>; 2],
    skipped: Option<usize>,
    fails: bool,
    panic: Option<Box<dyn Any + Send>>,
}

impl Run<'_, '_> {
    fn system(&mut self, index: usize, world: *mut sw_world, queue: *mut sw_commands) {
        let play = &mut *self.play;
        (play.world, play.system, play.dice) = (world, DECLARED.get(index).copied(), Dice(self.seeds[index]));
        expect(unsafe { sw_ticks(self.outer, &mut 0) }, SW_ERROR_LOCKED);
        expect(unsafe { sw_world_free(self.outer) }, SW_ERROR_LOCKED);
        expect(unsafe { sw_world_free(world) }, SW_ERROR_ARGUMENT);
        if let Some(list) = self.lists.get_mut(index) {
            play.inner_steps(6);
            play.query();
            (*list, self.kept) = (play.queue_commands(queue), (world, queue));
        } else {
            assert!(queue.is_null());
            let mut schedule = Schedule::new();
            for list in std::mem::take(&mut self.lists) {
                schedule.add(move |mut commands: Commands<'_>| queue_typed(&list, &mut commands));
            }
            schedule.set_parallelism(Parallelism::Never).run(&mut play.model).unwrap();
            self.skipped = Some(schedule.skipped_commands());
            assert_eq!(digest(world), play.game.model.digest(&mut play.model).unwrap(), "after the commands");
            play.inner_steps(3);
        }
        // A query that a system leaves open is closed for it.
        ok(unsafe { sw_query_open(world, null(), 0, &mut 0) });
    }
}

/// A panic cannot leave a callback, so it is kept until the run has ended.
unsafe extern "C" fn system<const INDEX: usize>(
    world: *mut sw_world,
    queue: *mut sw_commands,
    user: *mut c_void,
) -> sw_status {
    let run = &mut *unsafe { &*user.cast::<Mutex<Run<'_, '_>>>() }.lock().unwrap();
    if run.panic.is_none() {
        run.panic = catch_unwind(AssertUnwindSafe(|| run.system(INDEX, world, queue))).err();
    }
    if run.fails && INDEX == 0 { SW_ERROR_CALLBACK } else { SW_OK }
}

impl Play<'_> {
    pub fn run_systems(&mut self) {
        if self.is_in_schedule {
            return;
        }
        let (game, threads, room) = (self.game, 1 + self.dice.below(2) as u32, self.dice.pick(&[0, 8]));
        let schedule =
            Own::new(sw_schedule_free, |out| unsafe { sw_schedule_new(game.schema.0, threads, out) });
        if self.loops > 0 {
            return expect(unsafe { sw_schedule_run(schedule.0, self.world, null_mut()) }, SW_ERROR_LOCKED);
        }
        let (outer, mut dice) = (self.world, Dice(self.dice.roll()));
        self.is_in_schedule = true;
        let shared = Mutex::new(Run {
            play: self,
            seeds: [0; 3],
            outer,
            kept: (null_mut(), null_mut()),
            lists: Default::default(),
            skipped: None,
            fails: false,
            panic: None,
        });
        let systems: [sw_system_fn; 3] = [Some(system::<0>), Some(system::<1>), Some(system::<2>)];
        for (index, run) in systems.into_iter().enumerate() {
            let declared = DECLARED.get(index).map_or([&[][..]; 2], |it| [it.reads, it.writes]);
            let [reads, writes] =
                declared.map(|list| list.iter().map(|&of| game.ids[of as usize]).collect::<Vec<_>>());
            if index == 2 {
                ok(unsafe { sw_schedule_flush(schedule.0) });
            }
            let desc = sw_system_desc {
                struct_size: size_of::<sw_system_desc>(),
                name: [c"first", c"second", c"whole"][index].as_ptr(),
                run,
                user: std::ptr::from_ref(&shared).cast_mut().cast(),
                reads: reads.as_ptr(),
                read_count: reads.len(),
                writes: writes.as_ptr(),
                write_count: writes.len(),
                flags: if index == 2 { SW_WHOLE_WORLD } else { 0 },
                commands: room,
            };
            ok(unsafe { sw_schedule_add(schedule.0, &desc) });
        }
        for _ in 0..1 + dice.below(2) {
            let (mut run, mut skipped) = (shared.lock().unwrap(), usize::MAX);
            (run.seeds, run.fails) = ([(); 3].map(|()| dice.roll()), dice.one_in(8));
            drop(run);
            let status = unsafe { sw_schedule_run(schedule.0, outer, &mut skipped) };
            let mut run = shared.lock().unwrap();
            if let Some(panic) = run.panic.take() {
                resume_unwind(panic);
            }
            expect(status, if run.fails { SW_ERROR_CALLBACK } else { SW_OK });
            assert_eq!(Some(skipped), run.skipped.take(), "the skipped commands");
            expect(unsafe { sw_ticks(run.kept.0, &mut 0) }, SW_ERROR_LOCKED);
            expect(unsafe { sw_queue_spawn(run.kept.1, null(), 0, null_mut()) }, SW_ERROR_LOCKED);
        }
        drop(shared);
        (self.world, self.system, self.is_in_schedule, self.dice) = (outer, None, false, dice);
    }
}
