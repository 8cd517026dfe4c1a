//! The changes that a system queues.

use crate::entities::{entity_of, sw_entity};
use crate::pointers::{Out, handle, text};
use crate::scenes::sw_prefab;
use crate::schema::Game;
use crate::status::{Outcome, fail, guard, sw_status};
use crate::types::{Components, sw_type, sw_value};
use slotworld::{Commands, Origin, RunTimeType, SavedKind, Target};
use std::ffi::{c_char, c_void};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// What a command is for: an entity, or one that an earlier command of this run will spawn. It is no `sw_entity`, since
/// the latter has no handle yet. `sw_target_of` makes one of an entity.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct sw_target {
    /// The entity, unless it is still to be spawned.
    pub entity: sw_entity,
    /// 0, or the token of a queued spawn.
    pub queued: u64,
}

struct Queue {
    /// It is valid while it is here, which is while the system runs.
    commands: Option<NonNull<Commands<'static>>>,
    /// The spawns of this run. The token of each is its position, plus `first_token`.
    spawned: Vec<Target<'static>>,
    first_token: u64,
}

// SAFETY: commands can move between threads, and the lock around the queue lets one thread at a time reach them.
unsafe impl Send for Queue {}

/// A running system's queue. Its commands apply in order, at the next flush or the end of the run.
pub struct sw_commands {
    game: Arc<Game>,
    queue: Mutex<Queue>,
}

/// A queue whose system is running.
struct Open<'a>(MutexGuard<'a, Queue>);

impl Open<'_> {
    fn commands(&mut self) -> &mut Commands<'static> {
        // SAFETY: the system is running, and the lock is held. The lifetime is only that of the tokens, which `call_on`
        // forgets when the run ends.
        unsafe { self.0.commands.expect("it was checked").as_mut() }
    }

    fn target(&self, sw_target { entity, queued }: sw_target) -> Outcome<Target<'static>> {
        if queued == 0 {
            return entity_of(entity).map(Target::from);
        }
        let position = queued.checked_sub(self.0.first_token).and_then(|at| usize::try_from(at).ok());
        let found = position.and_then(|at| self.0.spawned.get(at)).copied();
        found.ok_or_else(|| {
            fail!(SW_ERROR_STALE, "the target is not a spawn that this run of this system has queued; give a handle, or a target from this run")
        })
    }
}

impl sw_commands {
    pub(crate) fn new(game: Arc<Game>, room: u32) -> Self {
        // Tokens start at a number of their own, so that another system's is unlikely to pass.
        let first_token = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()) >> 1 | 1;
        let spawned = Vec::with_capacity(room.min(1 << 20) as usize / 2);
        Self { game, queue: Mutex::new(Queue { commands: None, spawned, first_token }) }
    }

    /// Gives a callback this handle, with a system's commands behind it.
    pub(crate) fn call_on(
        &self,
        commands: &mut Commands<'_>,
        callback: impl FnOnce(*mut Self) -> sw_status,
    ) -> sw_status {
        let queue = || self.queue.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        queue().commands = Some(NonNull::from(commands).cast());
        let status = callback(std::ptr::from_ref(self).cast_mut());
        let queue = &mut *queue();
        (queue.commands, queue.first_token) = (None, queue.first_token + queue.spawned.len() as u64);
        queue.spawned.clear();
        status
    }

    fn open(&self) -> Outcome<Open<'_>> {
        match self.queue.try_lock().or_else(|error| {
            if let TryLockError::Poisoned(it) = error { Ok(it.into_inner()) } else { Err(()) }
        }) {
            Ok(queue) if queue.commands.is_some() => Ok(Open(queue)),
            _ => Err(fail!(
                SW_ERROR_LOCKED,
                "commands can be queued only while their system runs, and by one thread"
            )),
        }
    }

    /// A type of one of these kinds.
    fn of_kind(&self, type_id: sw_type, kinds: &[SavedKind]) -> Outcome<&RunTimeType> {
        let of = self.game.types.get(type_id)?;
        match kinds.contains(&of.kind()) {
            true => Ok(of),
            false => Err(fail!(
                SW_ERROR_ARGUMENT,
                "`{}` is of the kind {:?}, but this command takes {kinds:?}",
                of.name(),
                of.kind()
            )),
        }
    }

    /// Queues a command for one target.
    fn push_for(
        &self,
        target: sw_target,
        push: impl FnOnce(&mut Commands<'static>, Target<'static>),
    ) -> Outcome {
        let mut queue = self.open()?;
        let target = queue.target(target)?;
        push(queue.commands(), target);
        Ok(())
    }

    /// The same for two.
    fn push_for_pair(
        &self,
        [first, second]: [sw_target; 2],
        push: impl FnOnce(&mut Commands<'static>, [Target<'static>; 2]),
    ) -> Outcome {
        let mut queue = self.open()?;
        let pair = [queue.target(first)?, queue.target(second)?];
        push(queue.commands(), pair);
        Ok(())
    }
}

const OF_AN_ENTITY: [SavedKind; 2] = [SavedKind::Component, SavedKind::Sparse];

/// The body of each call that queues a spawn. It asks for the crate's contract.
unsafe fn spawn(
    commands: *mut sw_commands,
    origin: Origin<'_>,
    (values, count): (*const sw_value, usize),
    target: *mut sw_target,
) -> Outcome {
    let mut components = Components::new();
    // SAFETY: the caller passes the contract on.
    let (commands, out) = unsafe {
        let commands = handle(commands, "commands")?;
        commands.game.types.read_values(values, count, &mut components)?;
        (commands, Out::optional(target))
    };
    let mut queue = commands.open()?;
    let spawned = queue.commands().spawn_run_time(origin, &components)?;
    out.set(sw_target { entity: 0, queued: queue.0.first_token + queue.0.spawned.len() as u64 });
    queue.0.spawned.push(spawned);
    Ok(())
}

/// Queues `sw_spawn`. `target` is null, or gets what later commands know the entity by.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_spawn(
    commands: *mut sw_commands,
    values: *const sw_value,
    value_count: usize,
    target: *mut sw_target,
) -> sw_status {
    // SAFETY: the contract is that of `spawn`.
    guard(|| unsafe { spawn(commands, Origin::Nothing, (values, value_count), target) })
}

/// Queues `sw_spawn_from`. If the pool refuses, the spawn and the commands for its target are skipped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_spawn_from(
    commands: *mut sw_commands,
    pool: *const c_char,
    values: *const sw_value,
    value_count: usize,
    target: *mut sw_target,
) -> sw_status {
    // SAFETY: by the contract, the handle is live and the string ends. The rest is the contract of `spawn`.
    guard(|| unsafe {
        let pool = handle(commands, "commands")?.game.pool(text(pool, "pool")?)?;
        spawn(commands, Origin::Pool(pool), (values, value_count), target)
    })
}

/// Queues `sw_spawn_prefab`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_spawn_prefab(
    commands: *mut sw_commands,
    prefab: *const sw_prefab,
    values: *const sw_value,
    value_count: usize,
    target: *mut sw_target,
) -> sw_status {
    // SAFETY: by the contract, the prefab is live. The rest is the contract of `spawn`.
    guard(|| unsafe {
        spawn(commands, Origin::Prefab(&handle(prefab, "prefab")?.0), (values, value_count), target)
    })
}

/// Queues `sw_despawn`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_despawn(commands: *mut sw_commands, target: sw_target) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| unsafe { handle(commands, "commands") }?.push_for(target, Commands::despawn))
}

/// Queues `sw_insert`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_insert(
    commands: *mut sw_commands,
    target: sw_target,
    values: *const sw_value,
    value_count: usize,
) -> sw_status {
    guard(|| {
        let mut components = Components::new();
        // SAFETY: by the contract, the handle is live and the array has that many values.
        let commands = unsafe {
            handle(commands, "commands")
                .and_then(|it| it.game.types.read_values(values, value_count, &mut components).map(|()| it))
        }?;
        let mut queue = commands.open()?;
        let target = queue.target(target)?;
        Ok(queue.commands().insert_run_time(target, &components)?)
    })
}

/// Queues `sw_set`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_set(
    commands: *mut sw_commands,
    target: sw_target,
    type_id: sw_type,
    data: *const c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (commands, value) = unsafe {
            handle(commands, "commands")
                .and_then(|it| Ok((it, it.game.types.value(type_id, data, size)?.to_owned())))
        }?;
        commands.of_kind(type_id, &OF_AN_ENTITY)?;
        commands.push_for(target, |commands, target| {
            commands
                .queue_with([target], move |world, [live]| drop(world.run_time().set(live, value.as_ref())));
        })
    })
}

/// Queues `sw_remove`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_remove(
    commands: *mut sw_commands,
    target: sw_target,
    type_id: sw_type,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let commands = unsafe { handle(commands, "commands") }?;
        let of = commands.of_kind(type_id, &OF_AN_ENTITY)?.clone();
        commands.push_for(target, |commands, target| {
            commands.queue_with([target], move |world, [live]| drop(world.run_time().remove(live, &of)));
        })
    })
}

/// Queues `sw_disable`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_disable(commands: *mut sw_commands, target: sw_target) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| unsafe { handle(commands, "commands") }?.push_for(target, Commands::disable))
}

/// Queues `sw_enable`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_enable(commands: *mut sw_commands, target: sw_target) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| unsafe { handle(commands, "commands") }?.push_for(target, Commands::enable))
}

/// Queues `sw_set_parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_set_parent(
    commands: *mut sw_commands,
    child: sw_target,
    parent: sw_target,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(commands, "commands") }?
            .push_for_pair([child, parent], |commands, [child, parent]| commands.set_parent(child, parent))
    })
}

/// Queues `sw_remove_parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_remove_parent(commands: *mut sw_commands, child: sw_target) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| unsafe { handle(commands, "commands") }?.push_for(child, Commands::remove_parent))
}

/// Queues `sw_set_lifetime`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_set_lifetime(
    commands: *mut sw_commands,
    target: sw_target,
    ticks: u32,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(commands, "commands") }?
            .push_for(target, |commands, target| commands.set_lifetime(target, ticks))
    })
}

/// Queues `sw_remove_lifetime`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_remove_lifetime(
    commands: *mut sw_commands,
    target: sw_target,
) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| unsafe { handle(commands, "commands") }?.push_for(target, Commands::remove_lifetime))
}

/// Queues `sw_relate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_relate(
    commands: *mut sw_commands,
    source: sw_target,
    type_id: sw_type,
    target: sw_target,
    data: *const c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (commands, value) = unsafe {
            handle(commands, "commands")
                .and_then(|it| Ok((it, it.game.types.value(type_id, data, size)?.to_owned())))
        }?;
        commands.of_kind(type_id, &[SavedKind::Relation])?;
        commands.push_for_pair([source, target], |commands, ends| {
            commands.queue_with(ends, move |world, [source, target]| {
                drop(world.run_time().relate(source, value.as_ref(), target))
            });
        })
    })
}

/// Queues `sw_unrelate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_unrelate(
    commands: *mut sw_commands,
    source: sw_target,
    type_id: sw_type,
    target: sw_target,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let commands = unsafe { handle(commands, "commands") }?;
        let of = commands.of_kind(type_id, &[SavedKind::Relation])?.clone();
        commands.push_for_pair([source, target], |commands, ends| {
            commands.queue_with(ends, move |world, [source, target]| {
                drop(world.run_time().unrelate(source, &of, target))
            });
        })
    })
}

/// Queues `sw_send`. A system can thus send the events that it reads, and several can send one type side by side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_queue_send(
    commands: *mut sw_commands,
    type_id: sw_type,
    data: *const c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (commands, value) = unsafe {
            handle(commands, "commands")
                .and_then(|it| Ok((it, it.game.types.value(type_id, data, size)?.to_owned())))
        }?;
        commands.of_kind(type_id, &[SavedKind::Event])?;
        commands.open()?.commands().queue(move |world| drop(world.run_time().send(value.as_ref())));
        Ok(())
    })
}
