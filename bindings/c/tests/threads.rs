//! Calls that take a world as `const`, from several threads at once, between calls that change it.
//!
//! It is small enough for Miri, which checks the borrows that runs of calls keep.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each call keeps the header's one contract")]

use slotworld_c::*;
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// More than the lookups that a world keeps, so that some have to share a place.
const TYPES: usize = 34;

struct Shared(*mut sw_world);

unsafe impl Sync for Shared {}

impl Shared {
    fn get(&self, entity: sw_entity, type_id: sw_type) -> Option<u32> {
        let mut value = 0_u32;
        let status = unsafe { sw_get(self.0, entity, type_id, (&raw mut value).cast(), 4) };
        assert!(status >= 0);
        (status == SW_OK).then_some(value)
    }

    fn spawn(&self, type_id: sw_type, value: u32) -> sw_entity {
        let (mut entity, data) = (0, (&raw const value).cast());
        let value = sw_value { struct_size: size_of::<sw_value>(), size: 4, type_id, data };
        assert_eq!(unsafe { sw_spawn(self.0, &value, 1, &mut entity) }, SW_OK);
        entity
    }
}

fn define(schema: *mut sw_schema, number: usize) -> sw_type {
    let (name, mut id) = (CString::new(format!("type{number}")).unwrap(), 0);
    let struct_size = size_of::<sw_field>();
    let field = sw_field { struct_size, name: null(), offset: 0, size: 4, kind: SW_U32, count: 0, nested: 0 };
    let desc = sw_type_desc {
        struct_size: size_of::<sw_type_desc>(),
        name: name.as_ptr(),
        size: 4,
        fields: &field,
        field_count: 1,
        initial: null(),
        kind: SW_COMPONENT,
        flags: 0,
        version: 1,
        align: 0,
        defaults: null(),
    };
    assert_eq!(unsafe { sw_define(schema, &desc, &mut id) }, SW_OK);
    id
}

#[test]
fn threads_read_what_the_last_spawns_left() {
    let (mut schema, mut world) = (null_mut(), Shared(null_mut()));
    assert_eq!(unsafe { sw_schema_new(SW_ABI_VERSION, &mut schema) }, SW_OK);
    let ids = Vec::from_iter((0..TYPES).map(|number| define(schema, number)));
    assert_eq!(unsafe { sw_world_new(schema, &mut world.0) }, SW_OK);

    let (used, mut spawned) = ([ids[0], ids[32], ids[33]], Vec::new());
    for round in 0..4 {
        // The last run of one round goes on in the next, after the threads have read.
        for at in [round % 3, (round + 1) % 3] {
            for _ in 0..5 {
                let value = spawned.len() as u32;
                spawned.push((world.spawn(used[at], value), used[at], value));
            }
        }
        let read = || {
            for (&(entity, own, value), asked) in spawned.iter().flat_map(|it| used.map(|asked| (it, asked)))
            {
                assert_eq!(world.get(entity, asked), (asked == own).then_some(value));
            }
        };
        std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(read)));
    }
    assert_eq!(unsafe { [sw_world_free(world.0), sw_schema_free(schema)] }, [SW_OK; 2]);
}
