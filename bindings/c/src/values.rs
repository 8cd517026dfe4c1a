//! Single values: components, resources and events. They are copied in and out, so no pointer can outlive its row.

use crate::copy_out::{get, get_any_size, give};
use crate::entities::{entity_of, sw_entity};
use crate::pointers::{Out, OutList, handle};
use crate::status::{Outcome, SW_ABSENT, SW_DONE, Stop, fail, guard, sw_status};
use crate::types::{Components, sw_type, sw_value};
use crate::world::sw_world;
use slotworld::{Change, RunTimeRef, SavedKind};
use std::ffi::c_void;

/// For `sw_changes`: the entities that have gained the component.
pub const SW_ADDED: u32 = 1;
/// For `sw_changes`: the entities whose value differs.
pub const SW_CHANGED: u32 = 2;
/// For `sw_changes`: the entities that have lost it, or were despawned.
pub const SW_REMOVED: u32 = 3;

/// The arguments of a call that gives the world a value. It asks for the crate's contract.
#[inline]
unsafe fn world_and_value<'a>(
    world: *const sw_world,
    type_id: sw_type,
    data: *const c_void,
    size: usize,
) -> Outcome<(&'a sw_world, RunTimeRef<'a>)> {
    // SAFETY: the caller passes the contract on.
    unsafe { handle(world, "world").and_then(|it| Ok((it, it.game.types.value(type_id, data, size)?))) }
}

/// Copies out an entity's component or sparse component. If it has none, this gives zeros and `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_get(
    world: *const sw_world,
    entity: sw_entity,
    type_id: sw_type,
    data: *mut c_void,
    size: usize,
) -> sw_status {
    // For most values, a constant size makes the copy a move or two. Two tests are quicker than a jump table.
    // SAFETY: the contract is that of `get`.
    unsafe {
        match size > 8 {
            false if size == 4 => get(world, entity, type_id, data, 4),
            false if size == 8 => get(world, entity, type_id, data, 8),
            true if size == 12 => get(world, entity, type_id, data, 12),
            true if size == 16 => get(world, entity, type_id, data, 16),
            _ => get_any_size(world, entity, type_id, data, size),
        }
    }
}

/// Whether an entity has a component or a sparse component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_has(
    world: *const sw_world,
    entity: sw_entity,
    type_id: sw_type,
    has: *mut bool,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (world, out) = unsafe { (handle(world, "world")?, Out::new(has, "has")?) };
        let (entity, of) = (world.live(entity)?, world.game.types.get(type_id)?);
        world.read(|world| Ok(world.get(entity, of)?.is_some())).map(|has| out.set(has))
    })
}

/// Gives an entity a component or a sparse component, or replaces the one that it has. Inside a loop or a system it
/// cannot add a component, since that moves the entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_set(
    world: *mut sw_world,
    entity: sw_entity,
    type_id: sw_type,
    data: *const c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (world, value) = unsafe { world_and_value(world, type_id, data, size) }?;
        let (entity, of) = (entity_of(entity)?, world.game.types.get(type_id)?);
        if world.can_move_entities() || of.kind() != SavedKind::Component {
            return world.write(|world| Ok(world.set(entity, value)?));
        } else if world.read(|world| Ok(world.contains(entity) && world.get(entity, of)?.is_none()))? {
            return world.change(|_| unreachable!("no entity can move"));
        }
        // The host's bytes can be in the column that is about to be borrowed.
        let copy = &mut world.queries.borrow_mut().value;
        copy.clear();
        copy.extend_from_slice(value.as_bytes().unwrap_or_default());
        world.write(|world| Ok(world.set(entity, of.bytes(copy)?)?))
    })
}

/// Gives an entity several components in one move, and replaces those that it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_insert(
    world: *mut sw_world,
    entity: sw_entity,
    values: *const sw_value,
    value_count: usize,
) -> sw_status {
    guard(|| {
        let mut components = Components::new();
        // SAFETY: by the contract, the handle is live and the array has that many values.
        let world = unsafe {
            handle(world, "world")
                .and_then(|it| it.game.types.read_values(values, value_count, &mut components).map(|()| it))
        }?;
        world.change(|world| Ok(world.run_time().insert(entity_of(entity)?, &components)?))
    })
}

/// `SW_OK` if something was there to remove, and else `SW_ABSENT`.
pub(crate) fn removed(was_there: bool) -> Outcome {
    if was_there { Ok(()) } else { Err(Stop(SW_ABSENT)) }
}

/// Takes a component or a sparse component off an entity. If it has none, this gives `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_remove(world: *mut sw_world, entity: sw_entity, type_id: sw_type) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let world = unsafe { handle(world, "world") }?;
        let (entity, of) = (world.live(entity)?, world.game.types.get(type_id)?);
        removed(match of.kind() {
            SavedKind::Component => world.change(|world| Ok(world.run_time().remove(entity, of)?))?,
            _ => world.write(|world| Ok(world.remove(entity, of)?))?,
        })
    })
}

/// Lists the entities that have a sparse component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_sparse_entities(
    world: *const sw_world,
    type_id: sw_type,
    entities: *mut sw_entity,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the array and the count can be written.
        let (world, out) = unsafe { (handle(world, "world")?, OutList::new(entities, capacity, count)?) };
        let of = world.game.types.get(type_id)?;
        world.read(|world| out.fill(world.sparse_entities(of)?.iter().map(|entity| entity.to_bits())))
    })
}

/// Lists what the last tick found for a component that has `SW_TRACK`. `which` is `SW_ADDED`, `SW_CHANGED` or
/// `SW_REMOVED`. A system need not declare the type for this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_changes(
    world: *const sw_world,
    type_id: sw_type,
    which: u32,
    entities: *mut sw_entity,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the array and the count can be written.
        let (world, out) = unsafe { (handle(world, "world")?, OutList::new(entities, capacity, count)?) };
        let of = world.game.types.get(type_id)?;
        if !(SW_ADDED..=SW_REMOVED).contains(&which) {
            return Err(fail!(SW_ERROR_ARGUMENT, "{which} is not SW_ADDED, SW_CHANGED or SW_REMOVED"));
        }
        let wanted = |change| match (change, which) {
            (Change::Added(it), SW_ADDED)
            | (Change::Changed(it), SW_CHANGED)
            | (Change::Removed(it), SW_REMOVED) => Some(it.to_bits()),
            _ => None,
        };
        let untracked = |_| {
            fail!(SW_ERROR_ARGUMENT, "`{}` is not tracked; define it as a component with SW_TRACK", of.name())
        };
        world.read(|world| out.fill(world.changes(of).map_err(untracked)?.filter_map(wanted)))
    })
}

/// Copies out a resource. If the world has none, this gives zeros and `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_get_resource(
    world: *const sw_world,
    type_id: sw_type,
    data: *mut c_void,
    size: usize,
) -> sw_status {
    // SAFETY: by the contract, the handle is live and `data` has room for `size` bytes.
    guard(|| unsafe {
        let world = handle(world, "world")?;
        let of = world.game.types.sized(type_id, size)?;
        world.read(|world| give(world.resource(of)?, (data, size), SW_ABSENT))
    })
}

/// Gives the world a resource, or replaces the one that it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_set_resource(
    world: *mut sw_world,
    type_id: sw_type,
    data: *const c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (world, value) = unsafe { world_and_value(world, type_id, data, size) }?;
        world.write(|world| Ok(world.set_resource(value)?))
    })
}

/// Removes a resource. If the world has none, this gives `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_remove_resource(world: *mut sw_world, type_id: sw_type) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let world = unsafe { handle(world, "world") }?;
        let of = world.game.types.get(type_id)?;
        world.write(|world| removed(world.remove_resource(of)?))
    })
}

/// Sends an event. It can be read between the next `sw_tick` and the one after that. A system must list its type
/// among those that it writes, or else use `sw_queue_send`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_send(
    world: *mut sw_world,
    type_id: sw_type,
    data: *const c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (world, value) = unsafe { world_and_value(world, type_id, data, size) }?;
        world.write(|world| Ok(world.send(value)?))
    })
}

/// Copies out one of the events that can be read now, counting from 0. Past the last, this gives zeros and `SW_DONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_event(
    world: *const sw_world,
    type_id: sw_type,
    index: usize,
    data: *mut c_void,
    size: usize,
) -> sw_status {
    // SAFETY: by the contract, the handle is live and `data` has room for `size` bytes.
    guard(|| unsafe {
        let world = handle(world, "world")?;
        let of = world.game.types.sized(type_id, size)?;
        world.read(|world| give(world.events(of)?.nth(index), (data, size), SW_DONE))
    })
}
