//! Calls that take a world as `const`, from several threads at once, between calls that change it.
//!
//! They are small enough for Miri, which checks the borrows that runs of calls keep.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each call keeps the header's one contract")]

use slotworld_c::*;
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// More than the lookups that a world keeps, so that some have to share a place.
const TYPES: usize = 34;

/// More calls than a run has before it notes where its columns start.
const LONG_RUN: usize = 150;

struct Shared(*mut sw_world);

impl Drop for Shared {
    fn drop(&mut self) {
        assert_eq!(unsafe { sw_world_free(self.0) }, SW_OK);
    }
}

unsafe impl Sync for Shared {}

impl Shared {
    fn get(&self, entity: sw_entity, type_id: sw_type) -> Option<u32> {
        let mut value = 0_u32;
        let status = unsafe { sw_get(self.0, entity, type_id, (&raw mut value).cast(), 4) };
        assert!(status >= 0);
        (status == SW_OK).then_some(value)
    }

    fn spawn(&self, types: &[sw_type], value: u32) -> sw_entity {
        let (mut entity, struct_size, data) = (0, size_of::<sw_value>(), (&raw const value).cast());
        let values =
            Vec::from_iter(types.iter().map(|&type_id| sw_value { struct_size, size: 4, type_id, data }));
        assert_eq!(unsafe { sw_spawn(self.0, values.as_ptr(), values.len(), &mut entity) }, SW_OK);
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

fn set_up() -> (Shared, Vec<sw_type>) {
    let (mut schema, mut world) = (null_mut(), Shared(null_mut()));
    assert_eq!(unsafe { sw_schema_new(SW_ABI_VERSION, &mut schema) }, SW_OK);
    let ids = Vec::from_iter((0..TYPES).map(|number| define(schema, number)));
    assert_eq!(unsafe { sw_world_new(schema, &mut world.0) }, SW_OK);
    assert_eq!(unsafe { sw_schema_free(schema) }, SW_OK);
    (world, ids)
}

#[test]
fn threads_read_what_the_last_spawns_left() {
    let (world, ids) = set_up();
    let (used, mut spawned) = ([ids[0], ids[32], ids[33]], Vec::new());
    for round in 0..4 {
        // The last run of one round goes on in the next, after the threads have read.
        for at in [round % 3, (round + 1) % 3] {
            for _ in 0..5 {
                let value = spawned.len() as u32;
                spawned.push((world.spawn(&[used[at]], value), used[at], value));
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
}

#[test]
fn long_runs_find_what_short_ones_do() {
    for tables in if cfg!(miri) { &[3][..] } else { &[3, 127, 128, 129, 250] } {
        let (world, ids) = set_up();
        let mut spawned = Vec::new();
        // Each round makes the columns grow, and so moves them. The bits of a table's number are its types.
        for round in 0..4 {
            for table in (1..=*tables).flat_map(|table| vec![table; 1 << (2 * round)]).take(2_000) {
                let types = Vec::from_iter((0..8).filter(|bit| table >> bit & 1 == 1).map(|bit| ids[bit]));
                let value = spawned.len() as u32;
                spawned.push((world.spawn(&types, value), (table % 2 == 1).then_some(value)));
            }
            let (dead, _) = spawned.remove(0);
            assert_eq!(unsafe { [sw_despawn(world.0, dead), sw_disable(world.0, spawned[1].0)] }, [SW_OK; 2]);
            let read = || {
                for &(entity, value) in spawned.iter().cycle().take(spawned.len() + 2 * LONG_RUN) {
                    assert_eq!(world.get(entity, ids[0]), value);
                }
            };
            std::thread::scope(|scope| (0..2).for_each(|_| _ = scope.spawn(read)));

            let (world, live, out) = (&world, spawned[1].0, &mut [0_u32; 2]);
            let get =
                |entity, data: *mut u32, size| unsafe { sw_get(world.0, entity, ids[0], data.cast(), size) };
            assert_eq!(get(dead, out.as_mut_ptr(), 4), SW_ERROR_STALE);
            assert_eq!(get(live, out.as_mut_ptr(), 8), SW_ERROR_SIZE);
            assert_eq!(get(live, null_mut(), 4), SW_ERROR_NULL);
        }
    }
}
