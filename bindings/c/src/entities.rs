//! Spawning and despawning entities, and making room for them.

use crate::pointers::{Out, bytes, each_descriptor, handle, lent_bytes, same_version, words};
use crate::runs::SpawnRun;
use crate::status::{Outcome, Stop, fail, guard, sw_status};
use crate::types::{Components, sw_type, sw_value};
use crate::world::sw_world;
use slotworld::{Entity, Error, Origin, RunTimeType};
use smallvec::SmallVec;

/// An entity's handle. It stays dead once its entity is despawned. 0 is never alive, so use it for "none".
pub type sw_entity = u64;

#[cold]
fn no_handle(bits: sw_entity) -> Stop {
    fail!(SW_ERROR_STALE, "{bits:#x} is not the handle of any entity")
}

#[inline]
pub(crate) fn entity_of(bits: sw_entity) -> Outcome<Entity> {
    Entity::from_bits(bits).ok_or_else(|| no_handle(bits))
}

/// For a call to which a number that is no handle is just one more dead entity.
#[inline]
pub(crate) fn or_dead(bits: sw_entity) -> Entity {
    Entity::from_bits(bits).unwrap_or(Entity::DANGLING)
}

#[cold]
pub(crate) fn stale(entity: Entity) -> Stop {
    Error::NoSuchEntity(entity).into()
}

impl sw_world {
    /// An entity that is alive.
    pub(crate) fn live(&self, bits: sw_entity) -> Outcome<Entity> {
        let entity = entity_of(bits)?;
        self.read(|world| if world.contains(entity) { Ok(entity) } else { Err(stale(entity)) })
    }
}

/// The body of the calls that spawn from a pool or a prefab. It asks for the crate's contract.
pub(crate) unsafe fn spawn(
    world: *mut sw_world,
    origin: Origin<'_>,
    (values, count): (*const sw_value, usize),
    entity: *mut sw_entity,
) -> Outcome {
    let mut components = Components::new();
    // SAFETY: the caller passes the contract on.
    let (world, out) = unsafe {
        let world = handle(world, "world")?;
        world.game.types.read_values(values, count, &mut components)?;
        (world, Out::optional(entity))
    };
    let spawned = world.change(|world| Ok(world.run_time().spawn(origin, &components)?));
    out.set(spawned.as_ref().map_or(0, |entity| entity.to_bits()));
    spawned.map(drop)
}

/// The host's arrays of values, each with its type.
type Arrays<'a> = SmallVec<[(&'a RunTimeType, &'a [u8]); 32]>;

/// Reads the arrays of a spawn, and tells `note` the id of each type. It asks for the crate's contract, with `count`
/// values in each array.
#[inline(always)]
unsafe fn read_arrays<'a>(
    world: &'a sw_world,
    (columns, column_count): (*const sw_value, usize),
    count: usize,
    arrays: &mut Arrays<'a>,
    mut note: impl FnMut(sw_type),
) -> Outcome {
    // SAFETY: the caller passes the contract on.
    unsafe {
        each_descriptor(columns, column_count, |it| {
            arrays.push((
                world.game.types.sized(it.type_id, it.size)?,
                bytes(it.data, count, it.size, "data")?,
            ));
            note(it.type_id);
            Ok(())
        })
    }
}

/// Spawns an entity that has the same types as the last one, if no other call has come between and there is room. It
/// asks for the crate's contract.
#[inline(always)]
unsafe fn spawn_in_run(world: &sw_world, (values, count): (*const sw_value, usize)) -> Option<Entity> {
    let spawn = |run: &mut SpawnRun| {
        if count != run.count || values.is_null() {
            return None;
        }
        // SAFETY: the array has `count` structs, and those before each one have had our size. The host lends a value's
        // bytes for the call.
        run.spawner.try_spawn(
            #[inline(always)]
            |at, size| unsafe {
                let value = same_version(values.add(at))?;
                (value.type_id == run.types[at] && value.size == size)
                    .then(|| lent_bytes(value.data, size))?
            },
        )
    };
    // SAFETY: by the contract, no other call runs beside one that spawns, and `spawn` does not reach the handle.
    unsafe { world.runs.with_spawner(spawn) }
}

/// Spawns an entity, and starts a run with it. It asks for the crate's contract.
#[inline(never)]
unsafe fn spawn_anew(own: &sw_world, values: (*const sw_value, usize)) -> Outcome<Entity> {
    let (mut arrays, mut ids) = (Arrays::new(), SmallVec::<[sw_type; 32]>::new());
    // SAFETY: the caller passes the contract on.
    unsafe { read_arrays(own, values, 1, &mut arrays, |id| ids.push(id)) }?;
    own.change(|world| {
        let mut world = world.run_time();
        if let Some(mut spawner) = world.spawner(arrays.iter().map(|(of, _)| *of))
            && let Some(entity) = spawner.try_spawn(|at, _| Some(arrays[at].1))
        {
            // SAFETY: a spawner borrows only the world's lists. No other call runs beside one that spawns.
            unsafe { own.runs.keep_spawner(spawner, &ids) };
            return Ok(entity);
        }
        Ok(world.spawn_columns(1, &arrays)?[0])
    })
}

/// Spawns an entity with these components. `entity` can be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_spawn(
    world: *mut sw_world,
    values: *const sw_value,
    value_count: usize,
    entity: *mut sw_entity,
) -> sw_status {
    guard(|| {
        let values = (values, value_count);
        // SAFETY: by the contract, the handle is live, the array has that many values, and the result can be written.
        let (out, spawned) = unsafe {
            let spawn = |own| spawn_in_run(own, values).map_or_else(|| spawn_anew(own, values), Ok);
            (Out::optional(entity), handle(world, "world").and_then(spawn))
        };
        out.set(spawned.as_ref().map_or(0, |entity| entity.to_bits()));
        spawned.map(drop)
    })
}

/// Spawns `count` entities. The `data` of each value is an array of that many. `entities` is null, or gets their
/// handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_spawn_many(
    world: *mut sw_world,
    count: usize,
    columns: *const sw_value,
    column_count: usize,
    entities: *mut sw_entity,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let (world, mut arrays) = (unsafe { handle(world, "world") }?, Arrays::new());
        // SAFETY: by the contract, there are that many columns, each with `count` values.
        unsafe { read_arrays(world, (columns, column_count), count, &mut arrays, drop) }?;
        world.change(|world| {
            let mut world = world.run_time();
            let spawned = world.spawn_columns(count, &arrays)?;
            for (at, entity) in spawned.enumerate().take_while(|_| !entities.is_null()) {
                // SAFETY: the array has room for `count` handles, and that many were spawned.
                unsafe { entities.add(at).write_unaligned(entity.to_bits()) };
            }
            Ok(())
        })
    })
}

/// Despawns an entity, with its descendants and the sources that follow it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_despawn(world: *mut sw_world, entity: sw_entity) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let (world, entity) = (unsafe { handle(world, "world") }?, entity_of(entity)?);
        world.change(|world| if world.despawn(entity) { Ok(()) } else { Err(stale(entity)) })
    })
}

/// Despawns those of some entities that are alive when their turn comes. `despawned` is null, or gets their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_despawn_many(
    world: *mut sw_world,
    entities: *const sw_entity,
    count: usize,
    despawned: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, the array has `count` items, and the result can be written.
        let (world, entities, out) = unsafe {
            (handle(world, "world")?, words(entities, count, "entities")?, Out::optional(despawned))
        };
        world.change(|world| Ok(world.despawn_batch(entities.map(or_dead)))).map(|count| out.set(count))
    })
}

/// Despawns every entity. Resources and events stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_clear(world: *mut sw_world) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?.change(|world| {
            world.clear();
            Ok(())
        })
    })
}

/// Whether an entity is alive. Any number can be asked about.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_contains(
    world: *const sw_world,
    entity: sw_entity,
    is_alive: *mut bool,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (world, out) = unsafe { (handle(world, "world")?, Out::new(is_alive, "is_alive")?) };
        world.read(|world| Ok(world.contains(or_dead(entity)))).map(|is_alive| out.set(is_alive))
    })
}

/// How many entities are alive, enabled or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_count(world: *const sw_world, count: *mut usize) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (world, out) = unsafe { (handle(world, "world")?, Out::new(count, "count")?) };
        world.read_whole(|world| Ok(world.len())).map(|count| out.set(count))
    })
}

/// Hides an entity from queries. It keeps its handle and its components.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_disable(world: *mut sw_world, entity: sw_entity) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| unsafe { handle(world, "world") }?.change(|world| Ok(world.disable(entity_of(entity)?)?)))
}

/// Undoes `sw_disable`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_enable(world: *mut sw_world, entity: sw_entity) -> sw_status {
    // SAFETY: by the contract, the handle is live.
    guard(|| unsafe { handle(world, "world") }?.change(|world| Ok(world.enable(entity_of(entity)?)?)))
}

/// Whether an entity is enabled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_is_enabled(
    world: *const sw_world,
    entity: sw_entity,
    is_enabled: *mut bool,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (world, out) = unsafe { (handle(world, "world")?, Out::new(is_enabled, "is_enabled")?) };
        let entity = world.live(entity)?;
        world.read(|world| Ok(world.is_enabled(entity))).map(|is_enabled| out.set(is_enabled))
    })
}

/// Makes room for this many more entities that have just these components. Given one type of another kind, it makes
/// room for this many more of its values, or for this many events in each tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_reserve(
    world: *mut sw_world,
    types: *const sw_type,
    type_count: usize,
    additional: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the array has that many items.
        let (world, types) = unsafe { (handle(world, "world")?, words(types, type_count, "types")?) };
        let types = types.map(|id| world.game.types.get(id)).collect::<Outcome<Vec<_>>>()?;
        world.change(|world| Ok(world.run_time().reserve(&types, additional)?))
    })
}
