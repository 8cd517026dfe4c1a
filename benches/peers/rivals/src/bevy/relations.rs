//! Bevy's relationships, which are always exclusive.

use super::world::Bevy;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use harness::data::Pos;
use harness::drive::relations::{Calls, Edge, Visit, enter};
use harness::drive::world::Ecs;
use harness::{Job, Trial};
use smallvec::SmallVec;

#[derive(Component)]
#[relationship(relationship_target = AimedAtBy)]
struct Aims(Entity);

#[derive(Component)]
#[relationship_target(relationship = Aims)]
struct AimedAtBy(Vec<Entity>);

/// In sparse storage, a source that loses its target stays in its table.
#[derive(Component)]
#[component(storage = "SparseSet")]
#[relationship(relationship_target = SparseAimedAtBy)]
struct SparseAims(Entity);

/// Nearly every target's sources fit inline, which saves a pointer and an allocation.
#[derive(Component)]
#[component(storage = "SparseSet")]
#[relationship_target(relationship = SparseAims)]
struct SparseAimedAtBy(SmallVec<[Entity; 16]>);

/// A relationship as Bevy's documentation declares and uses it.
pub fn plain(job: Job, size: u32) -> Option<Trial> {
    let relate = |bevy: &mut Bevy, edges: &[Edge<Bevy>]| {
        edges.iter().for_each(|&(source, target)| _ = bevy.world.entity_mut(source).insert(Aims(target)));
    };
    enter(job, size, Calls { set_up: |_| (), relate, despawn: Bevy::despawn_all, visit: visit::<Aims> })
}

/// The sparse relationship, changed in place, which runs the same hooks as an insert and less else.
pub fn sparse(job: Job, size: u32) -> Option<Trial> {
    let relate = |Bevy { world, .. }: &mut Bevy, edges: &[Edge<Bevy>]| {
        for &(source, target) in edges {
            let changed = world.modify_component(source, |aims: &mut SparseAims| aims.0 = target);
            if changed.expect("the source is alive").is_none() {
                world.entity_mut(source).insert(SparseAims(target));
            }
        }
    };
    enter(job, size, Calls { set_up: |_| (), relate, despawn: Bevy::despawn_all, visit: visit::<SparseAims> })
}

/// The sparse relationship, with Bevy's bulk calls.
pub fn batch(job: Job, size: u32) -> Option<Trial> {
    let relate = |Bevy { world, .. }: &mut Bevy, edges: &[Edge<Bevy>]| {
        world.insert_batch(edges.iter().map(|&(source, target)| (source, SparseAims(target))));
        // The hooks update the targets through commands, which a batch leaves queued.
        world.flush();
    };
    let despawn = |Bevy { world, .. }: &mut Bevy, targets: &[Entity]| {
        world.despawn_all::<With<SparseAimedAtBy>>();
        // The filter misses the rare target that no source chose.
        for &target in targets {
            if let Ok(target) = world.get_entity_mut(target) {
                target.despawn();
            }
        }
    };
    enter(job, size, Calls { set_up: |_| (), relate, despawn, visit: visit::<SparseAims> })
}

fn visit<R: Relationship>(Bevy { world, .. }: &mut Bevy, visit: Visit<'_>) {
    let mut ends = world.query::<(&Pos, Option<&R>, Option<&R::RelationshipTarget>)>();
    let pos_of = |entity| world.get::<Pos>(entity).expect("an edge vanishes with either end");
    for (pos, target, sources) in ends.iter(world) {
        target.into_iter().for_each(|target| visit(pos, pos_of(target.get())));
        sources.into_iter().flat_map(RelationshipTarget::iter).for_each(|source| visit(pos_of(source), pos));
    }
}
