//! Checks that a game which has reserved its room allocates nothing in its frames.
//!
//! The counts are those of the whole process, so this file has one test.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each block is a call that keeps the header's contract"
)]

use slotworld_c::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The most entities, and the most values of each other kind, that are reserved for.
const ROOM: usize = 256;

/// The frames grow busier up to this many rounds of calls, so the first does not make the room for the others.
const MOST_ROUNDS: u64 = 8;

/// The largest value that is kept without an allocation outside a column.
type Small = [u64; 6];
type Large = [u64; 8];

#[track_caller]
fn ok(status: sw_status) {
    assert_eq!(status, SW_OK, "{:?}", unsafe { CStr::from_ptr(sw_last_error()) });
}

fn new<T>(make: impl FnOnce(*mut *mut T) -> sw_status) -> *mut T {
    let mut handle = null_mut();
    ok(make(&mut handle));
    handle
}

/// Defines a type that is a bare array of `uint64_t`.
fn define<T>(schema: *mut sw_schema, name: &CStr, kind: u32) -> sw_type {
    let (size, mut id) = (size_of::<T>(), 0);
    let field = sw_field {
        struct_size: size_of::<sw_field>(),
        size,
        kind: SW_U64,
        count: size as u32 / 8,
        ..zeroed()
    };
    let desc = sw_type_desc {
        struct_size: size_of::<sw_type_desc>(),
        name: name.as_ptr(),
        size,
        fields: &field,
        field_count: 1,
        kind,
        ..zeroed()
    };
    ok(unsafe { sw_define(schema, &desc, &mut id) });
    id
}

/// A descriptor that sets nothing.
fn zeroed<T>() -> T {
    unsafe { std::mem::zeroed() }
}

fn value<T>(type_id: sw_type, data: &T) -> sw_value {
    sw_value {
        struct_size: size_of::<sw_value>(),
        size: size_of::<T>(),
        type_id,
        data: (&raw const *data).cast(),
    }
}

fn term(access: u32, type_id: sw_type, size: usize) -> sw_term {
    sw_term { struct_size: size_of::<sw_term>(), size, type_id, access, reserved: 0 }
}

struct Game {
    small: sw_type,
    large: sw_type,
    sparse: sw_type,
    resource: sw_type,
    event: sw_type,
    relation: sw_type,
    /// An entity that lives through all frames.
    hub: sw_entity,
}

const SMALL: usize = size_of::<Small>();
const LARGE: usize = size_of::<Large>();

fn rounds(world: *mut sw_world) -> u64 {
    let mut ticks = 0;
    ok(unsafe { sw_ticks(world, &mut ticks) });
    ticks % MOST_ROUNDS + 1
}

impl Game {
    fn spawn_and_despawn(&self, world: *mut sw_world) {
        let (mut entities, rounds) = ([0; MOST_ROUNDS as usize], rounds(world));
        let (small, large): (Small, Large) = ([rounds; _], [rounds; _]);
        for entity in &mut entities[..rounds as usize] {
            let values = [value(self.small, &small), value(self.large, &large)];
            ok(unsafe { sw_spawn(world, values.as_ptr(), 2, entity) });
            ok(unsafe { sw_spawn_many(world, 1, values.as_ptr(), 2, null_mut()) });
            ok(unsafe { sw_remove(world, *entity, self.large) });
            ok(unsafe { sw_set(world, *entity, self.large, large.as_ptr().cast(), LARGE) });
            ok(unsafe { sw_disable(world, *entity) });
            ok(unsafe { sw_set_parent(world, *entity, self.hub) });
        }
        ok(unsafe { sw_despawn(world, entities[0]) });
        ok(unsafe { sw_despawn_many(world, entities.as_ptr(), entities.len(), null_mut()) });
    }

    fn use_pools(&self, world: *mut sw_world) {
        for round in 0..rounds(world) {
            for pool in [c"oldest", c"least"] {
                let small: Small = [round; _];
                ok(unsafe { sw_spawn_from(world, pool.as_ptr(), &value(self.small, &small), 1, null_mut()) });
            }
        }
    }

    fn get_and_set(&self, world: *mut sw_world) {
        let (mut bytes, mut count) = ([rounds(world); 8], 0);
        let data: *mut c_void = bytes.as_mut_ptr().cast();
        for (id, size) in [(self.small, SMALL), (self.large, LARGE), (self.sparse, SMALL)] {
            ok(unsafe { sw_set(world, self.hub, id, data, size) });
            ok(unsafe { sw_get(world, self.hub, id, data, size) });
        }
        ok(unsafe { sw_sparse_entities(world, self.sparse, null_mut(), 0, &mut count) });
        ok(unsafe { sw_remove(world, self.hub, self.sparse) });
        ok(unsafe { sw_set_resource(world, self.resource, data, SMALL) });
        ok(unsafe { sw_get_resource(world, self.resource, data, SMALL) });
        (0..rounds(world)).for_each(|_| ok(unsafe { sw_send(world, self.event, data, SMALL) }));
        count = 0;
        while unsafe { sw_event(world, self.event, count, data, SMALL) } == SW_OK {
            count += 1;
        }
    }

    /// Writes both columns, and gives each new entity a sparse value, an edge and a short life.
    fn query(&self, world: *mut sw_world) {
        let terms = [
            term(SW_WRITE, self.small, SMALL),
            term(SW_WRITE, self.large, LARGE),
            term(SW_ENTITIES, 0, 0),
            term(SW_WITHOUT, self.sparse, 0),
        ];
        let (mut query, mut columns, mut rows) = (0, [null_mut(); 4], 0);
        ok(unsafe { sw_query_open(world, terms.as_ptr(), 4, &mut query) });
        while unsafe { sw_query_next(world, query, columns.as_mut_ptr(), 4, &mut rows) } == SW_OK {
            for row in 0..rows {
                unsafe {
                    let (small, large) =
                        (columns[0].cast::<Small>().add(row), columns[1].cast::<Large>().add(row));
                    let entity = *columns[2].cast::<sw_entity>().add(row);
                    (*small)[0] += 1;
                    ok(sw_set(world, entity, self.large, large.cast(), LARGE));
                    if entity != self.hub {
                        ok(sw_set(world, entity, self.sparse, small.cast(), SMALL));
                        ok(sw_relate(world, entity, self.relation, self.hub, small.cast(), SMALL));
                        ok(sw_edge(world, entity, self.relation, self.hub, small.cast(), SMALL));
                        ok(sw_set_lifetime(world, entity, 2));
                    }
                }
            }
        }
    }
}

/// It queues each kind of command that takes a value, and some others.
unsafe extern "C" fn system(
    world: *mut sw_world,
    commands: *mut sw_commands,
    user: *mut c_void,
) -> sw_status {
    let game = unsafe { &*user.cast::<Game>() };
    let (mut small, mut new): (Small, _) = ([0; _], sw_target::default());
    let hub = sw_target { entity: game.hub, queued: 0 };
    ok(unsafe { sw_get(world, game.hub, game.small, small.as_mut_ptr().cast(), SMALL) });
    let (value, data) = (value(game.small, &small), small.as_ptr().cast());
    for _ in 0..rounds(world) {
        unsafe {
            ok(sw_queue_spawn_from(commands, c"oldest".as_ptr(), &value, 1, null_mut()));
            ok(sw_queue_spawn(commands, &value, 1, &mut new));
            ok(sw_queue_insert(commands, new, &value, 1));
            ok(sw_queue_set(commands, new, game.sparse, data, SMALL));
            ok(sw_queue_remove(commands, new, game.sparse));
            ok(sw_queue_relate(commands, new, game.relation, hub, data, SMALL));
            ok(sw_queue_unrelate(commands, new, game.relation, hub));
            ok(sw_queue_set_parent(commands, new, hub));
            ok(sw_queue_set_lifetime(commands, new, 1));
            ok(sw_queue_send(commands, game.event, data, SMALL));
            ok(sw_queue_despawn(commands, new));
        }
    }
    SW_OK
}

extern "C" fn ignore(_: u32, _: *const c_void, _: u64, _: u64, _: *mut c_void) {}

fn define_game(schema: *mut sw_schema) -> Game {
    let game = Game {
        small: define::<Small>(schema, c"small", SW_COMPONENT),
        large: define::<Large>(schema, c"large", SW_COMPONENT),
        sparse: define::<Small>(schema, c"sparse", SW_SPARSE),
        resource: define::<Small>(schema, c"resource", SW_RESOURCE),
        event: define::<Small>(schema, c"event", SW_EVENT),
        relation: define::<Small>(schema, c"relation", SW_RELATION),
        hub: 0,
    };
    let field = sw_field { struct_size: size_of::<sw_field>(), size: 8, kind: SW_U64, ..zeroed() };
    let (name, mut rank) = (c"rank".as_ptr(), 0);
    let (struct_size, kind) = (size_of::<sw_type_desc>(), SW_COMPONENT);
    let desc = sw_type_desc { struct_size, name, size: 8, fields: &field, field_count: 1, kind, ..zeroed() };
    ok(unsafe { sw_define(schema, &desc, &mut rank) });
    let values = [value(game.small, &[0u64; 6]), value(rank, &0u64)];
    for (name, overflow) in [(c"oldest", SW_EVICT_OLDEST), (c"least", SW_EVICT_LEAST_IMPORTANT)] {
        let desc = sw_pool_desc {
            struct_size: size_of::<sw_pool_desc>(),
            name: name.as_ptr(),
            limit: 12,
            values: values.as_ptr(),
            value_count: 2,
            overflow,
            importance_type: if overflow == SW_EVICT_OLDEST { 0 } else { rank },
            ..zeroed()
        };
        ok(unsafe { sw_define_pool(schema, &desc) });
    }
    game
}

/// Plays a game, and lists the parts of its frames that allocated, each with its frame and its count.
fn play(tracks_writes: bool, threads: u32) -> Vec<(&'static str, u64, usize)> {
    let schema = new(|out| unsafe { sw_schema_new(SW_ABI_VERSION, out) });
    let mut game = define_game(schema);
    let world = new(|out| unsafe { sw_world_new(schema, out) });
    let schedule = new(|out| unsafe { sw_schedule_new(schema, threads, out) });
    let ring = new(|out| unsafe { sw_ring_new(4, out) });
    if tracks_writes {
        ok(unsafe { sw_track_writes(world) });
    }
    for types in
        [&[game.small, game.large][..], &[game.small], &[game.sparse], &[game.event], &[game.relation]]
    {
        ok(unsafe { sw_reserve(world, types.as_ptr(), types.len(), ROOM) });
    }
    ok(unsafe { sw_reserve_hierarchy(world) });
    ok(unsafe { sw_reserve_lifetimes(world) });
    let values = [value(game.small, &[0u64; 6]), value(game.large, &[0u64; 8])];
    ok(unsafe { sw_spawn(world, values.as_ptr(), 2, &mut game.hub) });
    ok(unsafe { sw_set_resource(world, game.resource, values[0].data, SMALL) });
    for name in [c"first", c"second"] {
        let desc = sw_system_desc {
            struct_size: size_of::<sw_system_desc>(),
            name: name.as_ptr(),
            run: Some(system),
            user: (&raw const game).cast_mut().cast(),
            reads: &game.small,
            read_count: 1,
            writes: null(),
            write_count: 0,
            flags: 0,
            commands: 16 * MOST_ROUNDS as u32,
        };
        ok(unsafe { sw_schedule_add(schedule, &desc) });
    }
    ok(unsafe { sw_ring_reserve(ring, world, 0) });
    let effects = new(|out| unsafe { sw_effects_new(world, game.event, out) });
    ok(unsafe { sw_effects_reserve(effects, world, 4) });
    let parts: [(_, &dyn Fn(u64)); 10] = [
        ("a capture", &|frame| ok(unsafe { sw_ring_capture(ring, world, frame) })),
        ("spawns", &|_| game.spawn_and_despawn(world)),
        ("pools", &|_| game.use_pools(world)),
        ("values", &|_| game.get_and_set(world)),
        ("a query", &|_| game.query(world)),
        ("systems", &|_| ok(unsafe { sw_schedule_run(schedule, world, null_mut()) })),
        ("a tick", &|_| ok(unsafe { sw_tick(world) })),
        ("a digest", &|_| ok(unsafe { sw_digest(world, &mut 0) })),
        ("effects", &|frame| {
            ok(unsafe {
                sw_effects_update(effects, world, frame.saturating_sub(3), Some(ignore), null_mut())
            })
        }),
        ("a restore", &|frame| {
            if frame.is_multiple_of(5) {
                ok(unsafe { sw_ring_restore(ring, world, frame.saturating_sub(2)) });
            }
        }),
    ];
    let mut found = Vec::new();
    for frame in 0..100 {
        for (name, part) in parts {
            let region = Region::new(ALLOCATOR);
            part(frame);
            let count = region.change().allocations + region.change().reallocations;
            found.extend((frame > 0 && count > 0).then_some((name, frame, count)));
        }
    }
    ok(unsafe { sw_effects_free(effects) });
    ok(unsafe { sw_ring_free(ring) });
    ok(unsafe { sw_schedule_free(schedule) });
    ok(unsafe { sw_world_free(world) });
    ok(unsafe { sw_schema_free(schema) });
    found
}

#[test]
fn frames_after_the_first_allocate_nothing() {
    // The main thread of the harness allocates just after it has started this one, so let it finish.
    std::thread::sleep(std::time::Duration::from_millis(300));
    let found =
        [(false, 1), (true, 1), (true, 2)].map(|(tracks_writes, threads)| play(tracks_writes, threads));
    assert_eq!(found, [[]; 3]);
}
