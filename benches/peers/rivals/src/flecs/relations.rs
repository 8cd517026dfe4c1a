//! Pairs of an `Exclusive` relationship. flecs removes a pair when its target is deleted.

use super::common::all;
use super::world::{Entity, Flecs, cached, entities};
use flecs_ecs_sys::*;
use harness::data::Pos;
use harness::drive::relations::{self, Calls, Edge, Visit};
use harness::drive::world::Ecs;
use harness::{Job, Trial};
use std::ffi::CStr;

const NAME: &CStr = c"Aims";

/// Each target's sources have a table of their own, unless `SPARSE`, with which a source stays in its table.
pub fn enter<const SPARSE: bool>(job: Job, size: u32) -> Option<Trial> {
    relations::enter(
        job,
        size,
        Calls { set_up: set_up::<SPARSE>, relate, despawn: Flecs::despawn_all, visit },
    )
}

fn set_up<const SPARSE: bool>(flecs: &mut Flecs) {
    let desc = ecs_entity_desc_t { name: NAME.as_ptr(), use_low_id: true, ..Default::default() };
    // SAFETY: the relationship gets its traits before any pair uses it.
    unsafe {
        let aims = ecs_entity_init(flecs.raw(), &desc);
        ecs_add_id(flecs.raw(), aims, EcsExclusive);
        if SPARSE {
            ecs_add_id(flecs.raw(), aims, EcsDontFragment);
        }
    }
}

fn aims(flecs: &Flecs) -> Entity {
    // SAFETY: the name is a C string.
    unsafe { ecs_lookup(flecs.raw(), NAME.as_ptr()) }
}

/// The `ecs_pair` macro, which the bindings offer only as a function call.
fn pair(relationship: Entity, target: Entity) -> ecs_id_t {
    1 << 63 | relationship << 32 | u64::from(target as u32)
}

fn relate(flecs: &mut Flecs, edges: &[Edge<Flecs>]) {
    let aims = aims(flecs);
    for &(source, target) in edges {
        // SAFETY: the harness passes only live entities.
        unsafe { ecs_add_id(flecs.raw(), source, pair(aims, target)) }
    }
}

fn visit(flecs: &mut Flecs, visit: Visit<'_>) {
    let (world, aims) = (flecs.raw(), aims(flecs));
    for (entity, pos) in all::<Pos>(flecs) {
        let mut desc = cached(pair(aims, entity), None);
        // A cache cannot hold a `DontFragment` pair, and this query runs only once.
        desc.cache_kind = ecs_query_cache_kind_t_EcsQueryCacheNone;
        // SAFETY: the entity was just found in a table, and an edge vanishes with either end.
        unsafe {
            let target = ecs_get_target(world, entity, aims, 0);
            if target != 0 {
                visit(&pos, flecs.get(target).expect("a target has one"));
            }
            let sources = ecs_query_init(world, &desc);
            let mut it = ecs_query_iter(world, sources);
            while ecs_query_next(&mut it) {
                for &source in entities(&it) {
                    visit(flecs.get(source).expect("a source has one"), &pos);
                }
            }
            ecs_query_fini(sources);
        }
    }
}
