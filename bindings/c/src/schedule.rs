//! Systems, and the schedule that runs them.

use crate::commands::sw_commands;
use crate::pointers::{Descriptor, Out, descriptor, free, handle, lock, null, text, words};
use crate::schema::{Game, sw_schema};
use crate::status::{Outcome, call_back, fail, guard, sw_status};
use crate::threads::Threads;
use crate::types::sw_type;
use crate::world::sw_world;
use slotworld::{IntoSystem, Parallelism, RunTimeType, Schedule, System, World};
use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex};

/// A system. `world` and `commands` hold until it returns. A negative status fails the run, after the other systems
/// have had their turn.
pub type sw_system_fn = Option<
    unsafe extern "C" fn(world: *mut sw_world, commands: *mut sw_commands, user: *mut c_void) -> sw_status,
>;

/// A flag of a system: it runs alone, can do anything to its world, declares no types, and gets null as `commands`.
pub const SW_WHOLE_WORLD: u32 = 1;

/// A system to add. Set `struct_size`, `name` and `run`, and leave zero what you do not need.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sw_system_desc {
    /// `sizeof(sw_system_desc)`.
    pub struct_size: usize,
    /// Its name in messages, budgets and the inspector.
    pub name: *const c_char,
    /// Its function.
    pub run: sw_system_fn,
    /// What the function is given.
    pub user: *mut c_void,
    /// The types whose values it only reads. A filter by a component needs no declaration.
    pub reads: *const sw_type,
    /// Their number.
    pub read_count: usize,
    /// The types whose values it writes or sends, and may read. A command needs no declaration.
    pub writes: *const sw_type,
    /// Their number.
    pub write_count: usize,
    /// 0 or `SW_WHOLE_WORLD`.
    pub flags: u32,
    /// The commands to reserve room for. A spawn counts as two, and each component that a command has as one more.
    pub commands: u32,
}

// SAFETY: it starts with its size, and has only numbers, raw pointers and a function pointer that can be null.
unsafe impl Descriptor for sw_system_desc {
    const NAME: &str = "sw_system_desc";
}

/// The pointer that a host gives its callbacks.
#[derive(Clone, Copy)]
pub(crate) struct User(*mut c_void);

// SAFETY: it is only handed back to the host, which the header tells on what threads that happens.
unsafe impl Send for User {}

impl User {
    pub(crate) fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub(crate) fn get(self) -> *mut c_void {
        self.0
    }
}

pub(crate) struct Systems {
    game: Arc<Game>,
    pub(crate) schedule: Schedule,
    threads: Option<Threads>,
    /// Whether the room for the systems' commands has been made since the last one was added.
    is_prepared: bool,
}

/// Systems in order. Two that use a type, and of which one writes it, run in the order in which they were added, so the
/// result is the same on any number of threads.
pub struct sw_schedule(pub(crate) Mutex<Systems>);

/// No schedule has more threads.
const MAX_THREADS: u32 = 1024;

/// Makes an empty schedule for the worlds of a schema. With 0 or 1 `threads` it starts none, and every system runs on
/// the thread that calls `sw_schedule_run`. With more, it starts that many, and any system can run on any of them.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schedule_new(
    schema: *const sw_schema,
    threads: u32,
    schedule: *mut *mut sw_schedule,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written and the handle is live.
        let (out, game) =
            unsafe { (Out::for_handle(schedule, "schedule")?, handle(schema, "schema")?.game()) };
        if threads > MAX_THREADS {
            return Err(fail!(
                SW_ERROR_TOO_LARGE,
                "a schedule can have {MAX_THREADS} threads, and not {threads}"
            ));
        }
        let threads = (threads > 1).then(|| Threads::start(threads)).transpose()?;
        let mut schedule = Schedule::new();
        schedule.set_parallelism(if threads.is_some() { Parallelism::Auto } else { Parallelism::Never });
        out.give(sw_schedule(Mutex::new(Systems { game, schedule, threads, is_prepared: false })));
        Ok(())
    })
}

/// Frees a schedule, and waits for its threads to end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_schedule_free(schedule: *mut sw_schedule) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(schedule, |own| lock(&own.0, "schedule").map(drop)) })
}

/// The library's system for a descriptor, whose function must stay callable for as long as that lives.
unsafe fn system_of(
    game: &Arc<Game>,
    desc: &sw_system_desc,
    [reads, writes]: [Vec<&RunTimeType>; 2],
) -> Outcome<System> {
    let (run, user) = (desc.run.ok_or_else(|| null("run"))?, User::new(desc.user));
    // These are boxed so that a handle which the host keeps by mistake stays where it is, and gives errors.
    let (view, queue) =
        (Box::new(sw_world::view(game.clone())), Box::new(sw_commands::new(game.clone(), desc.commands)));
    // SAFETY: the function is the host's, and gets the handles that it was promised.
    let run = move |world, commands| unsafe { run(world, commands, user.get()) };
    match desc.flags {
        0 => Ok(System::run_time(&reads, &writes, move |world, commands| {
            call_back(|| {
                queue.call_on(commands, |commands| view.call_on_system(world, |world| run(world, commands)))
            })
        })
        .reserve_commands::<()>(desc.commands as usize)),
        SW_WHOLE_WORLD => {
            let system = move |world: &mut World| {
                call_back(|| view.call_on_whole(world, |world| run(world, std::ptr::null_mut())))
            };
            Ok(system.named(""))
        }
        flags => {
            Err(fail!(SW_ERROR_ARGUMENT, "a system has the unknown flags {flags}; give 0 or SW_WHOLE_WORLD"))
        }
    }
}

/// Adds a system. A call in it that reaches a type which it has not declared gives an error.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schedule_add(
    schedule: *mut sw_schedule,
    desc: *const sw_system_desc,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the descriptor's pointers are valid for what it says.
        let (schedule, desc, name, lists) = unsafe {
            let desc = descriptor(desc)?;
            let lists = [
                words(desc.reads, desc.read_count, "reads")?,
                words(desc.writes, desc.write_count, "writes")?,
            ];
            (handle(schedule, "schedule")?, desc, text(desc.name, "name")?, lists)
        };
        let Systems { game, schedule, is_prepared, .. } = &mut *lock(&schedule.0, "schedule")?;
        let [reads, writes] = lists.map(|ids| ids.map(|id| game.types.get(id)).collect::<Outcome<Vec<_>>>());
        // SAFETY: by the contract, a callback stays callable until its handle is freed.
        schedule.add(unsafe { system_of(game, &desc, [reads?, writes?]) }?.named(name));
        *is_prepared = false;
        Ok(())
    })
}

/// Makes the commands of the systems so far apply before the next system runs. Otherwise they apply at the end of the
/// run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_schedule_flush(schedule: *mut sw_schedule) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        lock(&unsafe { handle(schedule, "schedule") }?.0, "schedule")?.schedule.flush();
        Ok(())
    })
}

/// Runs each system once, and applies their commands. Call `sw_tick` after it. `skipped` is null, or gets the number of
/// commands that could not apply, such as those for an entity that had gone.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schedule_run(
    schedule: *mut sw_schedule,
    world: *mut sw_world,
    skipped: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live and the result can be written.
        let (schedule, world, out) =
            unsafe { (handle(schedule, "schedule")?, handle(world, "world")?, Out::optional(skipped)) };
        let Systems { game, schedule, threads, is_prepared } = &mut *lock(&schedule.0, "schedule")?;
        if !Arc::ptr_eq(game, &world.game) {
            return Err(fail!(
                SW_ERROR_ARGUMENT,
                "the schedule and the world are from two schemas, or the schema changed in between; make both after the \
                 last definition"
            ));
        }
        world.lend(|world| {
            let mut run = || {
                if !std::mem::replace(is_prepared, true) {
                    schedule.prepare(world)?;
                }
                schedule.run(world)
            };
            let outcome = if let Some(threads) = threads { threads.run(run) } else { run() };
            out.set(schedule.skipped_commands());
            Ok(outcome?)
        })
    })
}
