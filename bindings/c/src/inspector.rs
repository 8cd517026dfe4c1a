//! The inspector, which shows a running game in the browser. A build without it has the same functions, and refuses.

use crate::buffer::{guard_filling, sw_buffer};
use crate::pointers::{Out, free, handle, lock};
use crate::rollback::sw_ring;
use crate::schedule::sw_schedule;
use crate::status::{Outcome, fail, guard, sw_status};
use crate::world::sw_world;
use slotworld::{CheckpointRing, Schedule, Schema, World};
use std::sync::Mutex;

/// A flag of the inspector: its page can change values.
pub const SW_EDITING: u32 = 1;
/// A flag of the inspector: its page can pause the game, and step it.
pub const SW_PAUSING: u32 = 2;

/// What a poll shows beside the world.
type Beside<'a> = (Option<&'a Schedule>, Option<&'a CheckpointRing>);

#[cfg(feature = "inspector")]
struct Server(slotworld_inspector::Inspector);

#[cfg(feature = "inspector")]
impl Server {
    fn start(flags: u32, port: u16) -> Outcome<Self> {
        let options = slotworld_inspector::Options::new()
            .editing(flags & SW_EDITING != 0)
            .pausing(flags & SW_PAUSING != 0);
        let started = slotworld_inspector::Inspector::start_with(options.port(port));
        started.map(Self).map_err(|error| fail!(SW_ERROR_IO, "the inspector could not be started: {error}"))
    }

    fn url(&self) -> &str {
        self.0.url()
    }

    fn poll(&mut self, schema: &Schema, world: &mut World, (schedule, ring): Beside<'_>) -> bool {
        let extras =
            schedule.into_iter().fold(slotworld_inspector::Extras::new(), |extras, it| extras.schedule(it));
        self.0.poll_with(schema, world, ring.into_iter().fold(extras, |extras, it| extras.ring(it)))
    }
}

/// cbindgen:ignore
#[cfg(not(feature = "inspector"))]
enum Server {}

#[cfg(not(feature = "inspector"))]
impl Server {
    fn start(_: u32, _: u16) -> Outcome<Self> {
        Err(fail!(
            SW_ERROR_UNSUPPORTED,
            "this build has no inspector; configure slotworld with -DSLOTWORLD_INSPECTOR=ON"
        ))
    }

    fn url(&self) -> &str {
        match *self {}
    }

    fn poll(&mut self, _: &Schema, _: &mut World, _: Beside<'_>) -> bool {
        match *self {}
    }
}

/// A web server on this machine, whose page shows a world.
pub struct sw_inspector(Mutex<Server>);

/// Starts an inspector on a thread of its own, and prints its address on standard error. `flags` has any of
/// `SW_EDITING` and `SW_PAUSING`. A `port` of 0 takes a free one.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_inspector_new(
    flags: u32,
    port: u16,
    inspector: *mut *mut sw_inspector,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written.
        let out = unsafe { Out::for_handle(inspector, "inspector") }?;
        if flags & !(SW_EDITING | SW_PAUSING) != 0 {
            return Err(fail!(
                SW_ERROR_ARGUMENT,
                "the inspector has the unknown flags {flags}; use SW_EDITING and SW_PAUSING"
            ));
        }
        Server::start(flags, port).map(|server| out.give(sw_inspector(Mutex::new(server))))
    })
}

/// Stops an inspector, and frees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_inspector_free(inspector: *mut sw_inspector) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(inspector, |own| lock(&own.0, "inspector").map(drop)) })
}

/// The address of an inspector's page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_inspector_url(inspector: *mut sw_inspector, buffer: *mut sw_buffer) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live.
        let (inspector, buffer) = unsafe { (handle(inspector, "inspector")?, handle(buffer, "buffer")?) };
        buffer.replace(lock(&inspector.0, "inspector").map(|server| server.url().into()))
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Answers the page's requests. Call it once a frame. `schedule` and `ring` can be null. `may_step` is null, or is told
/// whether the game should take its step, which it should not while it is paused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_inspector_poll(
    inspector: *mut sw_inspector,
    world: *mut sw_world,
    schedule: *mut sw_schedule,
    ring: *mut sw_ring,
    may_step: *mut bool,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live or null, and the result can be written.
        let (inspector, own, schedule, ring, out) = unsafe {
            (
                handle(inspector, "inspector")?,
                handle(world, "world")?,
                schedule.as_ref(),
                ring.as_ref(),
                Out::optional(may_step),
            )
        };
        let mut systems = schedule.map(|schedule| lock(&schedule.0, "schedule")).transpose()?;
        let (ring, mut server) =
            (ring.map(|ring| lock(&ring.0, "ring")).transpose()?, lock(&inspector.0, "inspector")?);
        let schedule = systems.as_mut().map(|systems| &*systems.schedule.set_timing(true));
        own.change(|world| Ok(server.poll(&own.game.schema, world, (schedule, ring.as_deref()))))
            .map(|may_step| out.set(may_step))
    })
}
