//! A world's handle, and the rules for who may reach the world behind it.
//!
//! A call borrows the world only while it runs. Two things that outlast a call are refused the calls that would harm
//! them: an open query, whose columns the host points into, and a callback, under which a call is still borrowing. What
//! `runs.rs` keeps just ends.

use crate::pointers::{Out, free, handle};
use crate::query::OpenQueries;
use crate::runs::Runs;
use crate::schema::{Game, sw_schema};
use crate::status::{Outcome, Stop, fail, guard, sw_status};
use slotworld::{RunTimeWorld, World};
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::Arc;

#[derive(Clone, Copy)]
enum Target {
    Whole(NonNull<World>),
    /// A call is reading the world, and has called back.
    ReadOnly(NonNull<World>),
    /// What a running system has declared.
    System(NonNull<RunTimeWorld<'static>>),
    /// A callback has the world under another handle, or this is the handle of a callback that has returned.
    Lent,
}

/// Entities, their components, and all the other state of one game.
pub struct sw_world {
    pub(crate) game: Arc<Game>,
    /// Its pointer is valid while it is here. Only calls that take the handle without `const` change it.
    target: Cell<Target>,
    /// The world to free with it. The handle that a callback gets has none.
    owned: Option<NonNull<World>>,
    pub(crate) queries: RefCell<OpenQueries>,
    /// How many of those are open.
    pub(crate) open: Cell<usize>,
    /// Borrows of the target that outlast their calls. Each method that reaches the target first ends those that clash.
    pub(crate) runs: Runs,
}

// SAFETY: a world can move between threads, and the contract lets only one thread at a time make calls that change it.
unsafe impl Send for sw_world {}

impl Drop for sw_world {
    fn drop(&mut self) {
        if let Some(world) = self.owned {
            // SAFETY: it came from a `Box`, and nothing borrows it, or the handle would not have been freed.
            drop(unsafe { Box::from_raw(world.as_ptr()) });
        }
    }
}

/// Gives a handle its old target back, even after a panic.
struct Restore<'a>(&'a sw_world, Target);

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        self.0.runs.end_all();
        self.0.target.set(self.1);
    }
}

impl sw_world {
    /// A handle for callbacks, which reaches nothing until it is lent a world.
    pub(crate) fn view(game: Arc<Game>) -> Self {
        Self {
            game,
            target: Cell::new(Target::Lent),
            owned: None,
            queries: RefCell::default(),
            open: Cell::new(0),
            runs: Runs::new(),
        }
    }

    #[cold]
    fn locked(&self) -> Stop {
        let reason = match self.target.get() {
            Target::Lent => {
                "this handle has no world now; a callback must use the world that it is given, and not keep it"
            }
            Target::ReadOnly(_) => {
                "the callback of an observer, a watcher or a reader of effects can only read the world"
            }
            Target::System(_) => {
                "a system cannot do this while others may run; queue a command if there is one for it, add it as \
                 an SW_WHOLE_WORLD system, or do it after the run"
            }
            Target::Whole(_) => {
                "a query is open, and this would move or miss its rows; end the loop or call sw_query_close first, or \
                 queue a command in a system"
            }
        };
        fail!(SW_ERROR_LOCKED, "{reason}")
    }

    /// Reads values.
    #[inline(always)]
    pub(crate) fn read<T>(&self, read: impl FnOnce(&RunTimeWorld<'_>) -> Outcome<T>) -> Outcome<T> {
        self.runs.end_spawns();
        let own;
        // SAFETY: the target is valid. No mutable borrow of it is under way, since a call that has one and calls back
        // first makes the target `Lent`.
        read(unsafe {
            match self.target.get() {
                Target::Whole(world) | Target::ReadOnly(world) => {
                    own = RunTimeWorld::from(world.as_ref());
                    &own
                }
                Target::System(world) => world.as_ref(),
                Target::Lent => return Err(self.locked()),
            }
        })
    }

    /// Writes values. While a query is open, `write` must not move an entity.
    #[inline(always)]
    pub(crate) fn write<T>(&self, write: impl FnOnce(&mut RunTimeWorld<'_>) -> Outcome<T>) -> Outcome<T> {
        self.runs.end_all();
        let mut own;
        // SAFETY: the target is valid, and no other borrow of it is under way: a call that calls back changes the
        // target first. The cast only shortens a lifetime, and no caller replaces the `RunTimeWorld`.
        write(unsafe {
            match self.target.get() {
                Target::Whole(mut world) => {
                    own = world.as_mut().run_time();
                    &mut own
                }
                Target::System(world) => world.cast().as_mut(),
                Target::ReadOnly(_) | Target::Lent => return Err(self.locked()),
            }
        })
    }

    /// Reads what no system can declare, such as a pool.
    pub(crate) fn read_whole<T>(&self, read: impl FnOnce(&World) -> Outcome<T>) -> Outcome<T> {
        self.runs.end_spawns();
        match self.target.get() {
            // SAFETY: as in `read`.
            Target::Whole(world) | Target::ReadOnly(world) => read(unsafe { world.as_ref() }),
            _ => Err(self.locked()),
        }
    }

    /// Reads all its state. The host may still write to the columns of an open query, which a snapshot would then miss.
    pub(crate) fn snapshot<T>(&self, read: impl FnOnce(&World) -> Outcome<T>) -> Outcome<T> {
        if self.open.get() > 0 { Err(self.locked()) } else { self.read_whole(read) }
    }

    /// Changes what no system can declare, such as a lifetime, and moves no entity.
    #[inline(always)]
    pub(crate) fn write_whole<T>(&self, write: impl FnOnce(&mut World) -> Outcome<T>) -> Outcome<T> {
        self.runs.end_all();
        match self.target.get() {
            // SAFETY: as in `write`.
            Target::Whole(mut world) => write(unsafe { world.as_mut() }),
            _ => Err(self.locked()),
        }
    }

    /// Changes anything.
    #[inline(always)]
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut World) -> Outcome<T>) -> Outcome<T> {
        if self.open.get() > 0 { Err(self.locked()) } else { self.write_whole(change) }
    }

    /// Whether `change` would be allowed.
    #[inline]
    pub(crate) fn can_move_entities(&self) -> bool {
        self.open.get() == 0 && matches!(self.target.get(), Target::Whole(_))
    }

    fn retargeted<T>(&self, target: Target, work: impl FnOnce() -> T) -> T {
        self.runs.end_all();
        let _restore = Restore(self, self.target.replace(target));
        work()
    }

    /// Does what `change` does, for work that calls back. Meanwhile this handle reaches nothing.
    pub(crate) fn lend<T>(&self, work: impl FnOnce(&mut World) -> Outcome<T>) -> Outcome<T> {
        self.change(|world| self.retargeted(Target::Lent, || work(world)))
    }

    /// Does what `snapshot` does, for work that calls back. Meanwhile this handle can only read.
    pub(crate) fn show<T>(&self, work: impl FnOnce(&World) -> Outcome<T>) -> Outcome<T> {
        self.snapshot(|world| self.retargeted(Target::ReadOnly(NonNull::from(world)), || work(world)))
    }

    /// Gives a callback this handle, with a world behind it. The queries that it leaves open are closed.
    fn call_on(&self, target: Target, callback: impl FnOnce(*mut Self) -> sw_status) -> sw_status {
        let status = self.retargeted(target, || callback(std::ptr::from_ref(self).cast_mut()));
        self.close_queries();
        status
    }

    pub(crate) fn call_on_whole(
        &self,
        world: &mut World,
        callback: impl FnOnce(*mut Self) -> sw_status,
    ) -> sw_status {
        self.call_on(Target::Whole(NonNull::from(world)), callback)
    }

    pub(crate) fn call_on_system(
        &self,
        world: &mut RunTimeWorld<'_>,
        callback: impl FnOnce(*mut Self) -> sw_status,
    ) -> sw_status {
        self.call_on(Target::System(NonNull::from(world).cast()), callback)
    }
}

/// Makes a world that has the schema's pools, rules and initial resources, for a new game or for a load.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_world_new(schema: *const sw_schema, world: *mut *mut sw_world) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written and the handle is live.
        let (out, game) = unsafe { (Out::for_handle(world, "world")?, handle(schema, "schema")?.game()) };
        let (world, mut own) =
            (NonNull::from(Box::leak(Box::new(game.schema.new_world()?))), sw_world::view(game));
        own.owned = Some(world);
        own.target.set(Target::Whole(world));
        out.give(own);
        Ok(())
    })
}

/// Frees a world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_world_free(world: *mut sw_world) -> sw_status {
    let check = |own: &sw_world| match own.owned {
        Some(_) => own.write_whole(|_| Ok(())),
        None => Err(fail!(SW_ERROR_ARGUMENT, "the world that a callback is given cannot be freed")),
    };
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(world, check) })
}

/// Ends a step of the game: lifetimes count down, the events that were sent become readable, and changes are found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_tick(world: *mut sw_world) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?.change(|world| {
            world.tick();
            Ok(())
        })
    })
}

/// How many ticks the world has had.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_ticks(world: *const sw_world, ticks: *mut u64) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (world, out) = unsafe { (handle(world, "world")?, Out::new(ticks, "ticks")?) };
        world.read(|world| Ok(world.ticks())).map(|ticks| out.set(ticks))
    })
}

/// Makes captures, restores, digests and deltas cost what was written, and not the whole world. It changes no result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_track_writes(world: *mut sw_world) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?.change(|world| {
            world.track_writes();
            Ok(())
        })
    })
}

/// Drops the tables that have no entities. That changes the order of queries, so do it at the same tick on every peer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_compact(world: *mut sw_world) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?.change(|world| {
            world.compact();
            Ok(())
        })
    })
}
