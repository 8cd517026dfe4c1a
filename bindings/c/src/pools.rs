//! Lifetimes, and pools of entities.

use crate::entities::{entity_of, spawn, sw_entity};
use crate::pointers::{Descriptor, Out, OutList, descriptor, handle, text};
use crate::scenes::sw_prefab;
use crate::schema::{Game, sw_schema};
use crate::status::{Outcome, SW_ABSENT, Stop, fail, guard, sw_status};
use crate::types::{self, Components, sw_type, sw_value};
use crate::values::removed;
use crate::world::sw_world;
use slotworld::{
    Entity, EntityPool, Error, Origin, Overflow, PoolId, Prefab, RunTimeRef, RunTimeType, RunTimeValue, World,
};
use smallvec::{SmallVec, smallvec};
use std::ffi::c_char;

/// Despawns an entity after this many ticks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_set_lifetime(world: *mut sw_world, entity: sw_entity, ticks: u32) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?
            .write_whole(|world| Ok(world.set_lifetime(entity_of(entity)?, ticks)?))
    })
}

/// Lets an entity live on. If it has no lifetime, this gives `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_remove_lifetime(world: *mut sw_world, entity: sw_entity) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let world = unsafe { handle(world, "world") }?;
        let entity = world.live(entity)?;
        world.write_whole(|world| removed(world.remove_lifetime(entity).is_some()))
    })
}

/// The ticks that an entity has left. If it has no lifetime, this gives 0 and `SW_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_lifetime(
    world: *const sw_world,
    entity: sw_entity,
    ticks: *mut u32,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the result can be written.
        let (world, out) = unsafe { (handle(world, "world")?, Out::new(ticks, "ticks")?) };
        let entity = world.live(entity)?;
        let ticks = world.read(|world| Ok(world.lifetime(entity)))?;
        out.set(ticks.unwrap_or(0));
        ticks.map(drop).ok_or(Stop(SW_ABSENT))
    })
}

/// Makes room for every entity to have a lifetime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_reserve_lifetimes(world: *mut sw_world) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(world, "world") }?.change(|world| {
            world.reserve_lifetimes();
            Ok(())
        })
    })
}

/// A full pool refuses, with `SW_ERROR_POOL_FULL`.
pub const SW_REFUSE: u32 = 0;
/// A full pool doubles its limit.
pub const SW_GROW: u32 = 1;
/// A full pool despawns its oldest member.
pub const SW_EVICT_OLDEST: u32 = 2;
/// A full pool despawns its least important member, and refuses a newcomer that matters less than that one.
pub const SW_EVICT_LEAST_IMPORTANT: u32 = 3;

/// A pool to define. Set `struct_size`, `name` and `limit`, and leave zero what you do not need.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sw_pool_desc {
    /// `sizeof(sw_pool_desc)`.
    pub struct_size: usize,
    /// Its name, in saves and in calls.
    pub name: *const c_char,
    /// The most members that it has at a time. Room for them is reserved.
    pub limit: usize,
    /// The components that a member starts with.
    pub values: *const sw_value,
    /// Their number.
    pub value_count: usize,
    /// A prefab that each member is the root of.
    pub prefab: *const sw_prefab,
    /// One of `SW_REFUSE` to `SW_EVICT_LEAST_IMPORTANT`.
    pub overflow: u32,
    /// The ticks that a member lives.
    pub lifetime: u32,
    /// For `SW_EVICT_LEAST_IMPORTANT`, the component that has a member's importance.
    pub importance_type: sw_type,
    /// The name of the number in that component, or null if it is a bare number.
    pub importance_field: *const c_char,
}

// SAFETY: it starts with its size, and has only numbers and raw pointers.
unsafe impl Descriptor for sw_pool_desc {
    const NAME: &str = "sw_pool_desc";
}

/// Where the importance of a member is, in a component of this size.
#[derive(Clone, Copy)]
struct Number {
    size: usize,
    offset: usize,
    read: fn(&[u8]) -> f64,
}

impl Number {
    fn find(game: &Game, type_id: sw_type, field: &str) -> Outcome<Self> {
        macro_rules! reader {
            ($number:ty) => {
                |bytes| bytes.first_chunk().map_or(f64::NAN, |bytes| <$number>::from_ne_bytes(*bytes) as f64)
            };
        }
        let (defined, name) = (game.types.defined(type_id)?, game.types.get(type_id)?.name());
        let found = defined.scalars.iter().find(|(names, ..)| names.split('/').any(|own| own == field));
        let (offset, kind) = found.map_or((0, 0), |&(_, offset, kind)| (offset, kind));
        let read: fn(&[u8]) -> f64 = match kind {
            types::SW_U8 => reader!(u8),
            types::SW_U16 => reader!(u16),
            types::SW_U32 => reader!(u32),
            types::SW_U64 => reader!(u64),
            types::SW_I8 => reader!(i8),
            types::SW_I16 => reader!(i16),
            types::SW_I32 => reader!(i32),
            types::SW_I64 => reader!(i64),
            types::SW_F32 => reader!(f32),
            types::SW_F64 => reader!(f64),
            _ => {
                return Err(fail!(
                    SW_ERROR_ARGUMENT,
                    "`{name}` has no number called `{field}` to take the importance from; name one of its fields"
                ));
            }
        };
        Ok(Self { size: defined.size, offset, read })
    }

    fn of(self, value: RunTimeRef<'_>) -> f64 {
        if let Some(bytes) = value.as_bytes() {
            return (self.read)(&bytes[self.offset..]);
        }
        let mut bytes: SmallVec<[u8; 256]> = smallvec![0; self.size];
        value.copy_to(&mut bytes).map_or(f64::NAN, |()| (self.read)(&bytes[self.offset..]))
    }
}

/// What each new world makes a pool from.
struct PoolSettings {
    name: String,
    limit: usize,
    overflow: Overflow,
    lifetime: u32,
    values: Vec<RunTimeValue>,
    prefab: Option<Prefab>,
    importance: Option<(RunTimeType, Number)>,
}

impl PoolSettings {
    fn add_to(&self, world: &mut World, limit: usize) -> Result<(), Error> {
        let mut pool = EntityPool::new(&self.name, limit).overflow(self.overflow);
        for value in &self.values {
            pool = pool.with_run_time(value.as_ref())?;
        }
        if self.lifetime > 0 {
            pool = pool.lifetime(self.lifetime);
        }
        if let Some(prefab) = &self.prefab {
            pool = pool.prefab(prefab);
        }
        if let Some((of, number)) = self.importance.clone() {
            pool = pool.run_time_importance(&of, move |value| number.of(value));
        }
        world.add_pool(pool).map(drop)
    }
}

/// Defines a pool of entities, which each world of the schema has.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_define_pool(schema: *mut sw_schema, desc: *const sw_pool_desc) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, and the descriptor's pointers are null or valid.
        let (schema, desc, name, field, prefab) = unsafe {
            let desc = descriptor(desc)?;
            let field = if desc.importance_field.is_null() {
                ""
            } else {
                text(desc.importance_field, "importance_field")?
            };
            (handle(schema, "schema")?, desc, text(desc.name, "name")?, field, desc.prefab.as_ref())
        };
        let policies =
            [Overflow::Refuse, Overflow::Grow, Overflow::EvictOldest, Overflow::EvictLeastImportant];
        let unknown = || {
            fail!(
                SW_ERROR_ARGUMENT,
                "the pool `{name}` has the unknown overflow {}; use SW_REFUSE, SW_GROW or an SW_EVICT_*",
                desc.overflow
            )
        };
        let overflow = *policies.get(desc.overflow as usize).ok_or_else(unknown)?;
        schema.change(|game| {
            let mut values = Components::new();
            // SAFETY: by the contract, the array has that many values.
            unsafe { game.types.read_values(desc.values, desc.value_count, &mut values) }?;
            let importance = match desc.importance_type {
                0 => None,
                id => Some((game.types.get(id)?.clone(), Number::find(game, id, field)?)),
            };
            let (values, prefab) =
                (values.into_iter().map(RunTimeRef::to_owned).collect(), prefab.map(|it| it.0.clone()));
            let pool = PoolSettings {
                name: name.into(),
                limit: desc.limit,
                overflow,
                lifetime: desc.lifetime,
                values,
                prefab,
                importance,
            };
            // A small pool in a scratch world shows the mistakes that every `sw_world_new` would otherwise meet.
            pool.add_to(&mut World::new(), desc.limit.min(1))?;
            if !game.pools.insert(name.into()) {
                return Err(fail!(
                    SW_ERROR_SCHEMA,
                    "the pool `{name}` is defined twice; give each pool its own name"
                ));
            }
            game.set_up(move |world| pool.add_to(world, pool.limit));
            Ok(())
        })
    })
}

/// Spawns a member of a pool. The values override or join those that its members start with. `entity` can be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_spawn_from(
    world: *mut sw_world,
    pool: *const c_char,
    values: *const sw_value,
    value_count: usize,
    entity: *mut sw_entity,
) -> sw_status {
    // SAFETY: by the contract, the handle is live and the string ends. The rest is the contract of `spawn`.
    guard(|| unsafe {
        spawn(
            world,
            Origin::Pool(handle(world, "world")?.game.pool(text(pool, "pool")?)?),
            (values, value_count),
            entity,
        )
    })
}

impl Game {
    /// The id of a pool that has been defined.
    pub(crate) fn pool(&self, name: &str) -> Outcome<PoolId> {
        match self.pools.contains(name) {
            true => Ok(PoolId::new(name)),
            false => Err(fail!(
                SW_ERROR_ARGUMENT,
                "there is no pool called `{name}`; the schema has {:?}",
                self.pools
            )),
        }
    }
}

/// Lists a pool's members, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_pool_members(
    world: *const sw_world,
    pool: *const c_char,
    entities: *mut sw_entity,
    capacity: usize,
    count: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live, the string ends, and the array and the count can be written.
        let (world, pool, out) = unsafe {
            (handle(world, "world")?, text(pool, "pool")?, OutList::new(entities, capacity, count)?)
        };
        let pool = world.game.pool(pool)?;
        world.read_whole(|world| out.fill(world.pool_members(pool).map(Entity::to_bits)))
    })
}

/// Changes a pool's limit, which is part of the game's state. Members beyond it stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_set_pool_limit(
    world: *mut sw_world,
    pool: *const c_char,
    limit: usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the string ends.
        let (world, pool) = unsafe { (handle(world, "world")?, text(pool, "pool")?) };
        let pool = world.game.pool(pool)?;
        world.change(|world| Ok(world.set_pool_limit(pool, limit)?))
    })
}
