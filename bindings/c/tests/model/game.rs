//! One game, defined through the C interface and through the typed API.

use crate::play::ok;
use crate::types::*;
use slotworld::{Entity, EntityPool, Overflow, PoolId, Prefab, Relation, Schema, World};
use slotworld_c::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

/// A handle that is freed when it is dropped.
pub struct Own<T>(pub *mut T, unsafe extern "C" fn(*mut T) -> sw_status);

impl<T> Own<T> {
    pub fn new(
        free: unsafe extern "C" fn(*mut T) -> sw_status,
        new: impl FnOnce(*mut *mut T) -> sw_status,
    ) -> Self {
        let mut own = Self(null_mut(), free);
        ok(new(&mut own.0));
        own
    }
}

impl<T> Drop for Own<T> {
    fn drop(&mut self) {
        let status = unsafe { (self.1)(self.0) };
        assert!(status == SW_OK || std::thread::panicking(), "a handle was not freed");
    }
}

pub const POOLS: [(&CStr, u32, Overflow); 5] = [
    (c"refuse", SW_REFUSE, Overflow::Refuse),
    (c"grow", SW_GROW, Overflow::Grow),
    (c"oldest", SW_EVICT_OLDEST, Overflow::EvictOldest),
    (c"by_rank", SW_EVICT_LEAST_IMPORTANT, Overflow::EvictLeastImportant),
    (c"squads", SW_EVICT_LEAST_IMPORTANT, Overflow::EvictLeastImportant),
];

pub fn pool_id(name: &CStr) -> PoolId {
    PoolId::new(name.to_str().unwrap())
}

pub struct Game {
    pub schema: Own<sw_schema>,
    pub ids: Vec<sw_type>,
    pub prefab: Own<sw_prefab>,
    pub model: Schema,
    pub model_prefab: Prefab,
}

fn typed_schema() -> Schema {
    let schema = Schema::new().component::<Pos>("pos").component::<Unit>("unit").component::<Wide>("wide");
    let schema = schema.component::<Log>("log").component::<Rank>("rank").component::<Tag>("tag");
    let schema = schema.sparse::<Burn>("burn").resource::<Score>("score").event::<Hit>("hit");
    schema.relation::<Likes>("likes").relation::<Aims>("aims").relation::<Owned>("owned").set_up(|world| {
        world.track::<Pos>();
        world.track::<Unit>();
        world.insert_resource(Score::read(&[0; 24]));
        world.add_relation(Relation::<Aims>::new().exclusive())?;
        world.add_relation(Relation::<Owned>::new().despawn_sources())
    })
}

/// A scene of a root and a child, which refer to each other.
fn squad(schema: &Schema) -> Vec<u8> {
    let mut world = World::new();
    let root = world.spawn((Pos { x: 1.0, y: 2.0 }, Unit::read(&[0; 32])));
    let child = world.spawn((Unit { foe: root, ..Unit::read(&[1; 32]) }, Tag));
    world.get_mut::<Unit>(root).unwrap().foe = child;
    world.set_parent(child, root).unwrap();
    world.relate(child, Likes { much: 3 }, root).unwrap();
    world.sparse_mut().insert(child, Burn { by: Entity::DANGLING, is_hot: true }).unwrap();
    schema.save_entities(&world, [root, child]).unwrap()
}

fn define(schema: *mut sw_schema, definition: &Definition, nested: sw_type) -> sw_type {
    let (fields, mut id) = ((definition.fields)(nested), 0);
    let desc = sw_type_desc {
        struct_size: size_of::<sw_type_desc>(),
        name: definition.name.as_ptr(),
        size: definition.size,
        fields: fields.as_ptr(),
        field_count: fields.len(),
        initial: if definition.kind == SW_RESOURCE { const { &[0u8; 24] }.as_ptr().cast() } else { null() },
        kind: definition.kind,
        flags: definition.flags,
        version: 0,
        align: if definition.align > 8 { definition.align as u32 } else { 0 },
        defaults: null(),
    };
    ok(unsafe { sw_define(schema, &desc, &mut id) });
    id
}

pub fn value(type_id: sw_type, size: usize, data: *const u8) -> sw_value {
    sw_value { struct_size: size_of::<sw_value>(), size, type_id, data: data.cast() }
}

impl Game {
    pub fn define() -> Self {
        let schema = Own::new(sw_schema_free, |out| unsafe { sw_schema_new(SW_ABI_VERSION, out) });
        let (mut ids, mut model) = (Vec::new(), typed_schema());
        for definition in &DEFINITIONS {
            ids.push(define(schema.0, definition, ids.first().copied().unwrap_or(0)));
        }
        let scene = squad(&model);
        let prefab = Own::new(sw_prefab_free, |out| unsafe {
            sw_prefab_new(schema.0, scene.as_ptr().cast(), scene.len(), out)
        });
        let model_prefab = model.prefab(&scene).unwrap();
        for (name, overflow, policy) in POOLS {
            let (rank, has_prefab) = (0i32.to_ne_bytes(), name == c"squads");
            let lifetime = if overflow == SW_GROW { 3 } else { 0 };
            let is_rated = overflow == SW_EVICT_LEAST_IMPORTANT;
            let rated = if has_prefab { Of::Unit } else { Of::Rank };
            let desc = sw_pool_desc {
                struct_size: size_of::<sw_pool_desc>(),
                name: name.as_ptr(),
                limit: 2,
                values: &value(ids[Of::Rank as usize], 4, rank.as_ptr()),
                value_count: 1,
                prefab: if has_prefab { prefab.0 } else { null() },
                overflow,
                lifetime,
                importance_type: if is_rated { ids[rated as usize] } else { 0 },
                importance_field: if has_prefab { c"hp".as_ptr() } else { null() },
            };
            ok(unsafe { sw_define_pool(schema.0, &desc) });
            let prefab = model_prefab.clone();
            model = model.set_up(move |world| {
                let pool = EntityPool::new(name.to_str().unwrap(), 2).overflow(policy).with(Rank(0));
                let pool = match (has_prefab, is_rated) {
                    (true, _) => pool.prefab(&prefab).importance(|unit: &Unit| unit.hp),
                    (_, true) => pool.importance(|rank: &Rank| rank.0),
                    _ => pool,
                };
                world.add_pool(if lifetime > 0 { pool.lifetime(lifetime) } else { pool }).map(drop)
            });
        }
        Self { schema, ids, prefab, model, model_prefab }
    }

    pub fn new_world(&self) -> Own<sw_world> {
        Own::new(sw_world_free, |out| unsafe { sw_world_new(self.schema.0, out) })
    }
}
