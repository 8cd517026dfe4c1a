//! Getting and setting a number by name, through flecs's reflection.

use super::world::{Entity, Flecs};
use flecs_ecs_sys::*;
use harness::drive::world::{Ecs, look_up};
use harness::{Job, Trial};
use serde_json::Value;
use std::ffi::{CStr, CString};
use std::hint::black_box;

/// The types in the schema besides `hp`. flecs hashes a name, so only their number matters.
const OTHER_TYPES: u32 = 31;

const HP: u32 = 100;

pub fn enter(job: Job, size: u32) -> Trial {
    let mut flecs = Flecs::new();
    // SAFETY: the name is that of the module.
    unsafe { ecs_import_c(flecs.raw(), Some(FlecsMetaImport), c"FlecsMeta".as_ptr()) };
    for number in 0..OTHER_TYPES {
        let name = CString::new(format!("type{number}")).expect("it has no zero byte");
        define(&mut flecs, &name, ecs_primitive_kind_t_EcsU8);
    }
    let hp = define(&mut flecs, c"hp", ecs_primitive_kind_t_EcsU32);
    let entities: Vec<_> = (0..size).map(|_| flecs.spawn_empty()).collect();
    for &entity in &entities {
        // SAFETY: the entity is new.
        unsafe {
            ecs_add_id(flecs.raw(), entity, hp);
            set(&mut flecs, entity);
        }
    }
    // SAFETY: the harness passes back these entities, which stay alive and keep their `hp`.
    look_up((flecs, entities), move |flecs, entities| unsafe {
        match job {
            Job::GetByName => entities.iter().map(|&entity| get(flecs, entity)).sum(),
            _ => entities.iter().map(|&entity| set(flecs, entity)).sum(),
        }
    })
}

fn define(flecs: &mut Flecs, name: &CStr, kind: ecs_primitive_kind_t) -> Entity {
    let desc = ecs_entity_desc_t { name: name.as_ptr(), use_low_id: true, ..Default::default() };
    // SAFETY: the addon has been imported, and flecs copies the name.
    unsafe {
        let entity = ecs_entity_init(flecs.raw(), &desc);
        ecs_primitive_init(flecs.raw(), &ecs_primitive_desc_t { entity, kind })
    }
}

/// A cursor at the `hp` of an entity, which must be alive. To look among the root's children saves parsing a path.
#[inline]
unsafe fn cursor(flecs: &mut Flecs, entity: Entity) -> ecs_meta_cursor_t {
    // SAFETY: the entity is alive, and the cursor gets a value of the type that it is told.
    unsafe {
        let id = ecs_lookup_child(flecs.raw(), 0, black_box(c"hp").as_ptr());
        assert!(id != 0, "the name is known");
        let value = ecs_get_mut_id(flecs.raw(), entity, id);
        assert!(!value.is_null(), "it has one");
        ecs_meta_cursor(flecs.raw(), id, value)
    }
}

/// The entity must be alive.
unsafe fn get(flecs: &mut Flecs, entity: Entity) -> u64 {
    // SAFETY: the entity is alive.
    let hp = unsafe { ecs_meta_get_uint(&cursor(flecs, entity)) };
    Value::from(hp).as_u64().expect("it is a number")
}

/// The entity must be alive.
unsafe fn set(flecs: &mut Flecs, entity: Entity) -> u64 {
    let hp = black_box(Value::from(HP)).as_u64().expect("it is a number");
    // SAFETY: the entity is alive.
    let status = unsafe { ecs_meta_set_uint(&mut cursor(flecs, entity), hp) };
    assert!(status == 0, "the value fits");
    hp
}
