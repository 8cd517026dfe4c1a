//! Changing and despawning the targets of an exclusive relation.

use super::entities::Slotworld;
use harness::data::Pos;
use harness::drive::relations::{self, Calls, Visit};
use harness::drive::world::Ecs;
use harness::{Job, Trial};
use slotworld::prelude::*;

struct Aims;

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    relations::enter(job, size, Calls { set_up, relate, despawn: Slotworld::despawn_all, visit })
}

fn set_up(Slotworld(world): &mut Slotworld) {
    world.add_relation(Relation::<Aims>::new().exclusive()).expect("the relation is new");
}

fn relate(Slotworld(world): &mut Slotworld, edges: &[(Entity, Entity)]) {
    let mut aims = world.relations_mut();
    edges.iter().for_each(|&(source, target)| aims.relate(source, Aims, target).expect("both are alive"));
}

fn visit(Slotworld(world): &mut Slotworld, visit: Visit<'_>) {
    let aims = world.relations::<Aims>();
    let pos_of = |entity| world.get::<Pos>(entity).expect("an edge vanishes with either end");
    for (entity, pos) in world.query::<(Entity, &Pos)>() {
        aims.targets(entity).for_each(|target| visit(pos, pos_of(target)));
        aims.sources(entity).for_each(|source| visit(pos_of(source), pos));
    }
}
