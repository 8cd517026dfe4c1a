//! Copying a single value out to the host, and the quick way of `sw_get` to do so.

use crate::entities::{entity_of, stale, sw_entity};
use crate::pointers::{handle, zeroed};
use crate::status::{Outcome, SW_ABSENT, SW_OK, Stop, guard, sw_status};
use crate::types::sw_type;
use crate::world::sw_world;
use slotworld::RunTimeRef;
use std::ffi::c_void;
use std::ptr::NonNull;

/// Gives the host a value of this size, or else zeros and this status. It asks for the crate's contract.
pub(crate) unsafe fn give(
    value: Option<RunTimeRef<'_>>,
    (out, size): (*mut c_void, usize),
    absent: sw_status,
) -> Outcome {
    // SAFETY: the caller passes the contract on. Only a value in a column has bytes in its layout, so the host's bytes
    // are not those of any other.
    unsafe {
        if value.and_then(|value| copy_out(value.as_bytes()?, out)).is_some() {
            return Ok(());
        }
        let out = zeroed(out, size, "data")?;
        Ok(value.ok_or(Stop(absent))?.copy_to(out)?)
    }
}

/// Copies a value to `out`, unless that is null. It must have the room.
#[inline(always)]
unsafe fn copy_out(value: &[u8], out: *mut c_void) -> Option<()> {
    // SAFETY: there is room for the value. The host's bytes can be in a column too, even in this very row, so no
    // reference to them is made, and the two may overlap.
    NonNull::new(out).map(|out| unsafe { value.as_ptr().copy_to(out.cast().as_ptr(), value.len()) })
}

/// The body of `sw_get`, which first tries the lookup that the last call has kept. It asks for the crate's contract.
#[inline(always)]
pub(crate) unsafe fn get(
    world: *const sw_world,
    entity: sw_entity,
    type_id: sw_type,
    data: *mut c_void,
    size: usize,
) -> sw_status {
    // SAFETY: the caller passes the contract on. A lookup cannot panic, and so needs no `guard`.
    unsafe {
        if let Some(own) = world.as_ref()
            && let Some(()) = own.runs.lookups.with_value((entity, type_id, size), |it| copy_out(it, data))
        {
            return SW_OK;
        }
        get_anew(world, entity, type_id, data, size)
    }
}

/// The same with a copy of any length. That is a call, for which the other sizes should not have to save registers.
#[inline(never)]
pub(crate) unsafe extern "C" fn get_any_size(
    world: *const sw_world,
    entity: sw_entity,
    type_id: sw_type,
    data: *mut c_void,
    size: usize,
) -> sw_status {
    // SAFETY: the caller passes the contract on.
    unsafe { get(world, entity, type_id, data, size) }
}

/// All of `sw_get` that a kept lookup does not answer. It asks for the crate's contract. Having the same calling
/// convention, it is reached by a jump.
#[inline(never)]
unsafe extern "C" fn get_anew(
    world: *const sw_world,
    entity: sw_entity,
    type_id: sw_type,
    data: *mut c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let own = unsafe { handle(world, "world") }?;
        let of = own.game.types.sized(type_id, size)?;
        own.read(|world| {
            // SAFETY: a lookup borrows only the world's lists. By the contract, `data` has room for `size` bytes.
            let copied = world.lookup(of).and_then(|lookup| unsafe {
                own.runs.lookups.keep(type_id, lookup);
                copy_out(lookup.get(entity, size)?, data)
            });
            if copied.is_some() {
                return Ok(());
            }
            let entity = entity_of(entity)?;
            match world.get(entity, of)? {
                None if !world.contains(entity) => Err(stale(entity)),
                // SAFETY: by the contract, `data` has room for `size` bytes.
                value => unsafe { give(value, (data, size), SW_ABSENT) },
            }
        })
    })
}
