//! Scenes, which are saves of chosen entities, and the prefabs that are made from them.

use crate::buffer::{guard_filling, sw_buffer};
use crate::entities::{entity_of, spawn, sw_entity};
use crate::pointers::{Out, bytes, free, handle, words};
use crate::schema::sw_schema;
use crate::status::{Outcome, fail, guard, sw_status};
use crate::types::sw_value;
use crate::world::sw_world;
use slotworld::{Origin, Prefab};
use std::ffi::c_void;

/// Saves some entities as a scene, with their components, lifetimes, pools, and the links among them.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_save_entities(
    world: *const sw_world,
    entities: *const sw_entity,
    count: usize,
    buffer: *mut sw_buffer,
) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live and the array has `count` items.
        let (own, entities, buffer) = unsafe {
            (handle(world, "world")?, words(entities, count, "entities")?, handle(buffer, "buffer")?)
        };
        buffer.replace(own.snapshot(|world| {
            Ok(own.game.schema.save_entities(world, entities.map(entity_of).collect::<Outcome<Vec<_>>>()?)?)
        }))
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Is told the handle that an entity had in a scene, and the one that it has now.
pub type sw_merged_fn = Option<unsafe extern "C" fn(saved: sw_entity, entity: sw_entity, user: *mut c_void)>;

/// Adds the entities of a scene or a save to a world, under new handles, which replace the old ones in their values
/// too. `merged` is null, or is called for each once all are there. After an error the world is as it was.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_merge(
    world: *mut sw_world,
    data: *const c_void,
    size: usize,
    merged: sw_merged_fn,
    user: *mut c_void,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (own, scene) = unsafe { (handle(world, "world")?, bytes(data, 1, size, "data")?) };
        let map = own.change(|world| Ok(own.game.schema.merge(world, scene)?))?;
        if let Some(merged) = merged {
            // SAFETY: the function is the host's. Nothing is borrowed any more, so it can make any call.
            map.iter().for_each(|(saved, new)| unsafe { merged(saved.to_bits(), new.to_bits(), user) });
        }
        Ok(())
    })
}

/// A scene that is ready to be spawned any number of times. It can be freed while commands and pools still use it.
pub struct sw_prefab(pub(crate) Prefab);

/// Makes a prefab of a scene whose entities all descend from one root.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_prefab_new(
    schema: *const sw_schema,
    data: *const c_void,
    size: usize,
    prefab: *mut *mut sw_prefab,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written, the handle is live, and `data` has `size` bytes.
        let (out, game, scene) = unsafe {
            (
                Out::for_handle(prefab, "prefab")?,
                handle(schema, "schema")?.game(),
                bytes(data, 1, size, "data")?,
            )
        };
        out.give(sw_prefab(game.schema.prefab(scene)?));
        Ok(())
    })
}

/// Frees a prefab.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_prefab_free(prefab: *mut sw_prefab) -> sw_status {
    // SAFETY: by the contract, the handle is live or null. No call that takes a prefab calls back.
    guard(|| unsafe { free(prefab, |_| Ok(())) })
}

/// Spawns a prefab. The values override or join the components of its root. `root` can be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_spawn_prefab(
    world: *mut sw_world,
    prefab: *const sw_prefab,
    values: *const sw_value,
    value_count: usize,
    root: *mut sw_entity,
) -> sw_status {
    // SAFETY: by the contract, the prefab is live. The rest is the contract of `spawn`.
    guard(|| unsafe {
        spawn(world, Origin::Prefab(&handle(prefab, "prefab")?.0), (values, value_count), root)
    })
}

/// The most spawns that one call reserves for.
const MAX_SPAWNS: usize = 1 << 24;

/// Makes room for this many spawns of a prefab, on top of all that has been reserved. So each call adds room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_reserve_prefab(
    world: *mut sw_world,
    prefab: *const sw_prefab,
    spawns: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handles are live.
        let (world, prefab) = unsafe { (handle(world, "world")?, handle(prefab, "prefab")?) };
        if spawns > MAX_SPAWNS {
            return Err(fail!(SW_ERROR_TOO_LARGE, "cannot reserve room for {spawns} spawns; ask for fewer"));
        }
        world.change(|world| {
            world.reserve_prefab(&prefab.0, spawns);
            Ok(())
        })
    })
}
