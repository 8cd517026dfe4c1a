//! Links between entities: parents with their children, and relations.

use crate::copy_out::give;
use crate::entities::{entity_of, sw_entity};
use crate::pointers::{Out, OutList, handle};
use crate::status::{SW_ABSENT, Stop, guard, sw_status};
use crate::types::sw_type;
use crate::values::removed;
use crate::world::sw_world;
use slotworld::Entity;
use std::ffi::c_void;

/// Makes an entity the last child of another. A despawn takes an entity's descendants along.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_set_parent(
    world: *mut sw_world,
    child: sw_entity,
    parent: sw_entity,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?
            .write_whole(|world| Ok(world.set_parent(entity_of(child)?, entity_of(parent)?)?))
    })
}

/// Takes an entity from its parent. If it has none, this gives `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_remove_parent(world: *mut sw_world, child: sw_entity) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let world = unsafe { handle(world, "world") }?;
        let child = world.live(child)?;
        world.write_whole(|world| removed(world.remove_parent(child).is_some()))
    })
}

/// An entity's parent. If it has none, this gives 0 and `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_parent(
    world: *const sw_world,
    child: sw_entity,
    parent: *mut sw_entity,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (world, out) = unsafe { (handle(world, "world")?, Out::new(parent, "parent")?) };
        let child = world.live(child)?;
        let parent = world.read(|world| Ok(world.hierarchy().parent(child)))?;
        out.set(parent.map_or(0, Entity::to_bits));
        parent.map(drop).ok_or(Stop(SW_ABSENT))
    })
}

/// Lists an entity's children, in the order in which they came.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_children(
    world: *const sw_world,
    parent: sw_entity,
    entities: *mut sw_entity,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the array and the count can be written.
        let (world, out) = unsafe { (handle(world, "world")?, OutList::new(entities, capacity, count)?) };
        let parent = world.live(parent)?;
        world.read(|world| out.fill(world.hierarchy().children(parent).map(Entity::to_bits)))
    })
}

/// Lists what the despawn of an entity would take along, without that entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_dependents(
    world: *const sw_world,
    entity: sw_entity,
    entities: *mut sw_entity,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the array and the count can be written.
        let (world, out) = unsafe { (handle(world, "world")?, OutList::new(entities, capacity, count)?) };
        let entity = world.live(entity)?;
        world.read_whole(|world| out.fill(world.dependents(entity).map(Entity::to_bits)))
    })
}

/// Makes room for every entity to have a parent and children.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_reserve_hierarchy(world: *mut sw_world) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?.change(|world| {
            world.reserve_hierarchy();
            Ok(())
        })
    })
}

/// Adds an edge of a relation, or replaces the value of the one that exists. It goes when either end is despawned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_relate(
    world: *mut sw_world,
    source: sw_entity,
    type_id: sw_type,
    target: sw_entity,
    data: *const c_void,
    size: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (world, value) = unsafe {
            handle(world, "world").and_then(|it| Ok((it, it.game.types.value(type_id, data, size)?)))
        }?;
        world.write(|world| Ok(world.relate(entity_of(source)?, value, entity_of(target)?)?))
    })
}

/// Removes an edge. If there is none, this gives `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_unrelate(
    world: *mut sw_world,
    source: sw_entity,
    type_id: sw_type,
    target: sw_entity,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let world = unsafe { handle(world, "world") }?;
        let (source, of, target) = (world.live(source)?, world.game.types.get(type_id)?, world.live(target)?);
        world.write(|world| removed(world.unrelate(source, of, target)?))
    })
}

/// Copies out the value of an edge. If there is none, this gives zeros and `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_edge(
    world: *const sw_world,
    source: sw_entity,
    type_id: sw_type,
    target: sw_entity,
    data: *mut c_void,
    size: usize,
) -> sw_status {
    // SAFETY: by the contract, the handle is live and `data` has room for `size` bytes.
    guard(|| unsafe {
        let world = handle(world, "world")?;
        let (source, of, target) =
            (world.live(source)?, world.game.types.sized(type_id, size)?, world.live(target)?);
        world.read(|world| give(world.edge(source, of, target)?, (data, size), SW_ABSENT))
    })
}

/// Lists the entities that one has an edge to, oldest edge first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_targets(
    world: *const sw_world,
    source: sw_entity,
    type_id: sw_type,
    entities: *mut sw_entity,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the array and the count can be written.
        let (world, out) = unsafe { (handle(world, "world")?, OutList::new(entities, capacity, count)?) };
        let (source, of) = (world.live(source)?, world.game.types.get(type_id)?);
        world.read(|world| out.fill(world.targets(source, of)?.map(Entity::to_bits)))
    })
}

/// Lists the entities that have an edge to one, oldest edge first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_sources(
    world: *const sw_world,
    target: sw_entity,
    type_id: sw_type,
    entities: *mut sw_entity,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the array and the count can be written.
        let (world, out) = unsafe { (handle(world, "world")?, OutList::new(entities, capacity, count)?) };
        let (target, of) = (world.live(target)?, world.game.types.get(type_id)?);
        world.read(|world| out.fill(world.sources(target, of)?.map(Entity::to_bits)))
    })
}
