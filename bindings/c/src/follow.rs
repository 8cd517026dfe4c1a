//! Following a world from outside its state, as a renderer or a sound engine does.

use crate::entities::sw_entity;
use crate::pointers::{Out, free, handle, lock, null};
use crate::query::{read_terms, sw_term};
use crate::status::{Outcome, fail, guard, sw_status};
use crate::types::sw_type;
use crate::world::sw_world;
use slotworld::{
    Effect, Observed, RunTimeEffects, RunTimeObserver, RunTimeQuery, RunTimeRef, RunTimeWatcher, World,
    WorldId,
};
use std::ffi::c_void;
use std::sync::Mutex;

/// The entity matches now, and did not at the last update.
pub const SW_APPEARED: u32 = 1;
/// The entity matched at the last update, and does not now.
pub const SW_VANISHED: u32 = 2;
/// The handle matched both times, but a restore or a load may have given it to another entity. Drop and make anew.
pub const SW_REISSUED: u32 = 3;

/// Is told `SW_APPEARED`, `SW_VANISHED` or `SW_REISSUED`. It can read the world, and cannot change or query it.
pub type sw_observed_fn = Option<unsafe extern "C" fn(entity: sw_entity, what: u32, user: *mut c_void)>;

/// Tells which entities of one world have come and gone, through spawns, despawns, restores and loads.
pub struct sw_observer {
    observer: Mutex<RunTimeObserver>,
    world: WorldId,
}

/// Fails unless a follower has been made for this world.
fn check_world(world: &World, own: WorldId, follower: &str) -> Outcome {
    match world.id() == own {
        true => Ok(()),
        false => {
            Err(fail!(SW_ERROR_ARGUMENT, "`{follower}` was made for another world; make one for each world"))
        }
    }
}

/// Makes an observer of the entities that match some terms.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_observer_new(
    world: *mut sw_world,
    terms: *const sw_term,
    term_count: usize,
    observer: *mut *mut sw_observer,
) -> sw_status {
    guard(|| {
        let mut query = RunTimeQuery::new();
        // SAFETY: by the contract, the result can be written, the handle is live, and the array has that many terms.
        let (out, own) = unsafe {
            let (out, own) = (Out::for_handle(observer, "observer")?, handle(world, "world")?);
            read_terms(&own.game.types, (terms, term_count), &mut query, drop)?;
            (out, own)
        };
        own.change(|world| {
            out.give(sw_observer {
                world: world.id(),
                observer: Mutex::new(RunTimeObserver::new(world, query)),
            });
            Ok(())
        })
    })
}

/// Frees an observer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_observer_free(observer: *mut sw_observer) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(observer, |own| lock(&own.observer, "observer").map(drop)) })
}

/// Reports how the world differs from the last update: first what has vanished, and then the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_observer_update(
    observer: *mut sw_observer,
    world: *mut sw_world,
    report: sw_observed_fn,
    user: *mut c_void,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live.
        let (own, world) = unsafe { (handle(observer, "observer")?, handle(world, "world")?) };
        let (report, mut observer) =
            (report.ok_or_else(|| null("report"))?, lock(&own.observer, "observer")?);
        world.show(|world| {
            check_world(world, own.world, "observer")?;
            observer.update(world, |observed| {
                let (entity, what) = match observed {
                    Observed::Appeared(entity) => (entity, SW_APPEARED),
                    Observed::Vanished(entity) => (entity, SW_VANISHED),
                    Observed::Reissued(entity) => (entity, SW_REISSUED),
                };
                // SAFETY: the function is the host's. The world's handle only reads meanwhile, and the observer is
                // locked.
                unsafe { report(entity.to_bits(), what, user) };
            });
            Ok(())
        })
    })
}

/// Is told an entity's old and new value, either of which is null if it had none. They hold until it returns. It can
/// read the world, and cannot change or query it.
pub type sw_watched_fn = Option<
    unsafe extern "C" fn(entity: sw_entity, before: *const c_void, after: *const c_void, user: *mut c_void),
>;

/// The most that a type can ask to be aligned to.
const ALIGN: usize = 64;

/// Room for one value, at an aligned address.
struct Place(Vec<u8>);

impl Place {
    fn new(size: usize) -> Self {
        Self(vec![0; size + ALIGN])
    }

    fn hold(&mut self, value: Option<RunTimeRef<'_>>) -> *const c_void {
        let (start, size) = (self.0.as_ptr().align_offset(ALIGN), self.0.len() - ALIGN);
        let bytes = &mut self.0[start..][..size];
        value.map_or(std::ptr::null(), |value| {
            value.copy_to(bytes).expect("it has the size of the type");
            bytes.as_ptr().cast()
        })
    }
}

/// Tells which values of one component have changed, also through restores and loads.
pub struct sw_watcher {
    watcher: Mutex<(RunTimeWatcher, [Place; 2])>,
    type_id: sw_type,
}

/// Makes a watcher of a component. It keeps a copy of the values.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_watcher_new(
    world: *const sw_world,
    type_id: sw_type,
    watcher: *mut *mut sw_watcher,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written and the handle is live.
        let (out, types) =
            unsafe { (Out::for_handle(watcher, "watcher")?, &handle(world, "world")?.game.types) };
        let (watcher, size) = (RunTimeWatcher::new(types.get(type_id)?)?, types.defined(type_id)?.size);
        out.give(sw_watcher { watcher: Mutex::new((watcher, [size; 2].map(Place::new))), type_id });
        Ok(())
    })
}

/// Frees a watcher.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_watcher_free(watcher: *mut sw_watcher) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(watcher, |own| lock(&own.watcher, "watcher").map(drop)) })
}

/// Reports each entity whose value differs from the last update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_watcher_update(
    watcher: *mut sw_watcher,
    world: *mut sw_world,
    report: sw_watched_fn,
    user: *mut c_void,
) -> sw_status {
    guard(|| -> Outcome {
        // SAFETY: by the contract, the handles are live.
        let (own, world) = unsafe { (handle(watcher, "watcher")?, handle(world, "world")?) };
        let (report, (watcher, [old, new])) =
            (report.ok_or_else(|| null("report"))?, &mut *lock(&own.watcher, "watcher")?);
        world.game.types.get(own.type_id)?;
        world.show(|world| {
            // SAFETY: the function is the host's. The world's handle only reads meanwhile, and the watcher is locked.
            watcher.update(world, |entity, before, after| unsafe {
                report(entity.to_bits(), old.hold(before), new.hold(after), user)
            });
            Ok(())
        })
    })
}

/// An event has been sent, perhaps on a wrong guess. Start its sound or its particles now.
pub const SW_HAPPENED: u32 = 1;
/// The tick of an event that was reported has been replayed without it. Stop what it started.
pub const SW_CANCELLED: u32 = 2;
/// No rollback can cancel an event any more. Do what cannot be undone, such as granting an achievement.
pub const SW_CONFIRMED: u32 = 3;

/// Is told `SW_HAPPENED` for each event, and later either `SW_CANCELLED` or `SW_CONFIRMED`, with the same `id`. Each
/// reader counts those from 0. `tick` is 1 for an event that was sent before the first `sw_tick`. The event holds until it returns. It can read the world, and cannot change or query it.
pub type sw_effect_fn =
    Option<unsafe extern "C" fn(what: u32, event: *const c_void, id: u64, tick: u64, user: *mut c_void)>;

/// Reports each event of one type once, however often rollbacks replay its tick.
pub struct sw_effects {
    effects: Mutex<(RunTimeEffects, Place)>,
    world: WorldId,
}

/// Makes a reader of an event's effects, from the next tick on. An event of a replayed tick is the same as before if
/// all its fields are. Events wait in the world until an update, so free a reader that you no longer update.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_effects_new(
    world: *mut sw_world,
    type_id: sw_type,
    effects: *mut *mut sw_effects,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written and the handle is live.
        let (out, own) = unsafe { (Out::for_handle(effects, "effects")?, handle(world, "world")?) };
        let (of, size) = (own.game.types.get(type_id)?, own.game.types.defined(type_id)?.size);
        own.change(|world| {
            let effects = Mutex::new((RunTimeEffects::new(world, of)?, Place::new(size)));
            out.give(sw_effects { effects, world: world.id() });
            Ok(())
        })
    })
}

/// Frees a reader of effects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_effects_free(effects: *mut sw_effects) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(effects, |own| lock(&own.effects, "effects").map(drop)) })
}

/// Makes room for this many ticks, both to be unconfirmed and to be played between two updates. Each can have as many
/// events as `sw_reserve` or a budget has made room for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_effects_reserve(
    effects: *mut sw_effects,
    world: *mut sw_world,
    ticks: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live.
        let (own, world) = unsafe { (handle(effects, "effects")?, handle(world, "world")?) };
        let (effects, _) = &mut *lock(&own.effects, "effects")?;
        world.change(|world| {
            check_world(world, own.world, "effects")?;
            Ok(effects.reserve(world, ticks)?)
        })
    })
}

/// Reports what has become of the events since the last update. Call it once in each frame, or more often.
///
/// `confirmed` is the count of `sw_ticks` up to which no guess can prove wrong. It is not a ring's frame, unless you
/// number those by `sw_ticks`. A game with no rollback gives `UINT64_MAX`. A load, or a restore that leaves the world
/// before that tick, confirms what has been played, and the ticks after it are new ones. After any other restore, an
/// event is cancelled once its tick has been played again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_effects_update(
    effects: *mut sw_effects,
    world: *mut sw_world,
    confirmed: u64,
    report: sw_effect_fn,
    user: *mut c_void,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live.
        let (own, world) = unsafe { (handle(effects, "effects")?, handle(world, "world")?) };
        let (report, (effects, place)) =
            (report.ok_or_else(|| null("report"))?, &mut *lock(&own.effects, "effects")?);
        world.show(|world| {
            check_world(world, own.world, "effects")?;
            effects.update(world, confirmed, |effect| {
                let (what, event, id, tick) = match effect {
                    Effect::Happened { event, id, tick } => (SW_HAPPENED, event, id, tick),
                    Effect::Cancelled { event, id, tick } => (SW_CANCELLED, event, id, tick),
                    Effect::Confirmed { event, id, tick } => (SW_CONFIRMED, event, id, tick),
                };
                // SAFETY: the function is the host's. The world's handle only reads meanwhile, and the reader is locked.
                unsafe { report(what, place.hold(Some(event)), id, tick, user) };
            });
            Ok(())
        })
    })
}
