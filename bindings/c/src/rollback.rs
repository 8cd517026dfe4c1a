//! The ring of frames, digests, and deltas.

use crate::buffer::{guard_filling, sw_buffer};
use crate::pointers::{Out, OutList, bytes, free, handle, lock};
use crate::status::{fail, guard, sw_status};
use crate::world::sw_world;
use slotworld::CheckpointRing;
use std::ffi::c_void;
use std::sync::Mutex;

/// The last few states of a world, each under a frame number. It holds one copy, and what each frame has changed.
pub struct sw_ring(pub(crate) Mutex<CheckpointRing>);

/// No ring has more frames. At 60 a second, that is three days.
const MAX_FRAMES: usize = 1 << 24;

/// Makes a ring that keeps this many frames. A ring of 1 is a single checkpoint.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_ring_new(frames: usize, ring: *mut *mut sw_ring) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written.
        let out = unsafe { Out::for_handle(ring, "ring") }?;
        if !(1..=MAX_FRAMES).contains(&frames) {
            return Err(fail!(
                SW_ERROR_ARGUMENT,
                "a ring can have 1 to {MAX_FRAMES} frames, and not {frames}"
            ));
        }
        out.give(sw_ring(Mutex::new(CheckpointRing::new(frames))));
        Ok(())
    })
}

/// Frees a ring.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_ring_free(ring: *mut sw_ring) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(ring, |own| lock(&own.0, "ring").map(drop)) })
}

/// Makes the room that captures of this world need, and forgets all frames. Reserve the world first. With 0 `bytes`,
/// that is a whole world for each frame. Otherwise the ring takes about that many, and drops its oldest frames when
/// they run out.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_ring_reserve(
    ring: *mut sw_ring,
    world: *const sw_world,
    bytes: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live.
        let (ring, own) = unsafe { (handle(ring, "ring")?, handle(world, "world")?) };
        let (mut ring, schema) = (lock(&ring.0, "ring")?, &own.game.schema);
        own.snapshot(|world| {
            Ok(if bytes == 0 {
                ring.reserve(schema, world)
            } else {
                ring.reserve_bytes(schema, world, bytes)
            }?)
        })
    })
}

/// Keeps a world's state as this frame. Later frames are forgotten, since they belong to an abandoned future.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_ring_capture(
    ring: *mut sw_ring,
    world: *const sw_world,
    frame: u64,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live.
        let (ring, own) = unsafe { (handle(ring, "ring")?, handle(world, "world")?) };
        own.snapshot(|world| Ok(lock(&ring.0, "ring")?.capture(&own.game.schema, world, frame)?))
    })
}

/// Gives a world the state of a frame, exactly: its handles, its order and its ticks too.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_ring_restore(ring: *mut sw_ring, world: *mut sw_world, frame: u64) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live.
        let (ring, own) = unsafe { (handle(ring, "ring")?, handle(world, "world")?) };
        own.change(|world| Ok(lock(&ring.0, "ring")?.restore(&own.game.schema, world, frame)?))
    })
}

/// Lists the frames that a ring has, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_ring_frames(
    ring: *mut sw_ring,
    frames: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the array and the count can be written.
        let (ring, out) = unsafe { (handle(ring, "ring")?, OutList::new(frames, capacity, count)?) };
        out.fill(lock(&ring.0, "ring")?.frames())
    })
}

/// Forgets all frames, and keeps the room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_ring_clear(ring: *mut sw_ring) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| lock(&unsafe { handle(ring, "ring") }?.0, "ring").map(|mut ring| ring.clear()))
}

/// A hash of a world's state, which is the same on every platform and in every language. Peers compare it to find a
/// desync.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_digest(world: *mut sw_world, digest: *mut u64) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (own, out) = unsafe { (handle(world, "world")?, Out::new(digest, "digest")?) };
        own.change(|world| Ok(own.game.schema.digest(world)?)).map(|digest| out.set(digest))
    })
}

/// Makes a delta: the bytes that lead from a frame of a ring to the world's present state.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_delta(
    ring: *mut sw_ring,
    world: *mut sw_world,
    frame: u64,
    buffer: *mut sw_buffer,
) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live.
        let (ring, own, buffer) =
            unsafe { (handle(ring, "ring")?, handle(world, "world")?, handle(buffer, "buffer")?) };
        buffer.fill(|bytes| {
            let mut ring = lock(&ring.0, "ring")?;
            let missing = || {
                fail!(SW_ERROR_NO_FRAME, "frame {frame} is not in the ring, so no delta can start from it; choose one from sw_ring_frames")
            };
            let base = ring.get_mut(frame).ok_or_else(missing)?;
            own.change(|world| Ok(own.game.schema.delta_into(base, world, bytes)?))
        })
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Applies a delta to a world that has the state which it starts from. After an error the world is as it was.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_apply_delta(world: *mut sw_world, data: *const c_void, size: usize) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (own, delta) = unsafe { (handle(world, "world")?, bytes(data, 1, size, "data")?) };
        own.change(|world| Ok(own.game.schema.apply_delta(world, delta)?))
    })
}
