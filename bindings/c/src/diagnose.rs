//! Finding desyncs, and sizing a world's memory.

use crate::buffer::{guard_filling, sw_buffer};
use crate::pointers::{Out, bytes, handle, null};
use crate::saves::{bad_json, decode};
use crate::schedule::User;
use crate::status::{call_back, guard, sw_status};
use crate::world::sw_world;
use std::ffi::{c_char, c_void};

/// Lists how two worlds differ, one difference on each line. `count` gets their number.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_diff(
    first: *const sw_world,
    second: *const sw_world,
    buffer: *mut sw_buffer,
    count: *mut usize,
) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live and the result can be written.
        let (own, other, buffer, out) = unsafe {
            (
                handle(first, "first")?,
                handle(second, "second")?,
                handle(buffer, "buffer")?,
                Out::new(count, "count")?,
            )
        };
        let found =
            own.snapshot(|first| other.snapshot(|second| Ok(own.game.schema.diff(first, second)?)))?;
        out.set(found.len());
        buffer.fill_lines(&found)
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// One step of a game, on the world that it is given. A negative status fails the check.
pub type sw_step_fn = Option<unsafe extern "C" fn(world: *mut sw_world, user: *mut c_void) -> sw_status>;

/// Tests that a step depends on the world alone. It runs the step several times from the present state: after a
/// restore, after a load, and on threads that it starts for that, one run at a time. It lists the differences as
/// `sw_diff` does, with lines for the system at fault and for advice, which count too. It leaves the world one step further.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_check_step(
    world: *mut sw_world,
    step: sw_step_fn,
    user: *mut c_void,
    buffer: *mut sw_buffer,
    count: *mut usize,
) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live and the result can be written.
        let (own, buffer, out) =
            unsafe { (handle(world, "world")?, handle(buffer, "buffer")?, Out::new(count, "count")?) };
        let (step, user, view) =
            (step.ok_or_else(|| null("step"))?, User::new(user), sw_world::view(own.game.clone()));
        let run = move |world: &mut _| {
            // SAFETY: the function is the host's, and gets the handle that it was promised.
            call_back(|| view.call_on_whole(world, |world| unsafe { step(world, user.get()) }))
        };
        let found = own.lend(|world| Ok(own.game.schema.check_step(world, run)?))?;
        out.set(found.len());
        buffer.fill_lines(&found)
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Describes a world's memory as a table of text, which marks each list that has had to grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_memory_report(world: *const sw_world, buffer: *mut sw_buffer) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live.
        let (world, buffer) = unsafe { (handle(world, "world")?, handle(buffer, "buffer")?) };
        buffer.replace(world.snapshot(|world| Ok(world.memory_report().to_string().into_bytes())))
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Gives the peaks of all a world's lists as JSON, to ship with the game. A `headroom` of 0.25 adds a quarter to each.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_budget(
    world: *const sw_world,
    headroom: f64,
    buffer: *mut sw_buffer,
) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live.
        let (own, buffer) = unsafe { (handle(world, "world")?, handle(buffer, "buffer")?) };
        buffer.replace(own.snapshot(|world| {
            serde_json::to_vec_pretty(&own.game.schema.budget(world, headroom)?).map_err(bad_json)
        }))
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Reserves all that a budget lists. `size` does not count a NUL.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_apply_budget(
    world: *mut sw_world,
    text: *const c_char,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `text` has `size` bytes.
        let (own, text) = unsafe { (handle(world, "world")?, bytes(text.cast(), 1, size, "text")?) };
        let budget = serde_json::from_str(&decode(text)?).map_err(bad_json)?;
        own.change(|world| Ok(own.game.schema.apply_budget(world, &budget)?))
    })
}
