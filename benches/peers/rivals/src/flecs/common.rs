//! The calls that every ECS has.

use super::types::Component;
use super::world::{Entity, Flecs};
use harness::data::*;
use harness::drive::still::StillEcs;
use harness::drive::world::Ecs;
use std::ops::Range;

impl Ecs for Flecs {
    type Entity = Entity;

    fn new() -> Self {
        Self::mini()
    }

    fn clear(&mut self) {
        self.clear_tables();
    }

    #[inline]
    fn spawn_body(&mut self, body: Body) {
        self.spawn(body);
    }

    #[inline]
    fn spawn_mover(&mut self, mover: Mover) -> Entity {
        self.spawn(mover)
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.spawn_batch(ids, body);
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.spawn_batch(ids, bullet);
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Entity>) {
        handles.extend_from_slice(self.spawn_columns(ids, mover));
    }

    #[inline]
    fn despawn(&mut self, entity: Entity) {
        self.delete(entity);
    }

    fn step(&mut self) {
        self.with_slices(|pos, vel| pos.iter_mut().zip(vel).for_each(|(pos, vel)| advance(pos, vel)));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        for (entity, vel) in all::<Vel>(self) {
            // SAFETY: the entity was just found in a table.
            let (pos, rot, life) =
                unsafe { (self.get(entity).copied(), self.get(entity).copied(), self.get(entity).copied()) };
            digest.row(&pos.expect("a mover has one"), &vel, rot.as_ref(), life.as_ref());
        }
        digest.0
    }
}

impl StillEcs for Flecs {
    #[inline]
    fn spawn_still(&mut self, still: Still) -> Entity {
        self.spawn(still)
    }

    fn wound_all(&mut self, entities: &[Entity]) {
        // SAFETY: the harness passes only live entities.
        entities.iter().for_each(|&entity| wound(unsafe { self.get(entity) }.expect("it has one")));
    }

    fn digest_still(&mut self) -> u64 {
        let mut digest = Digest::default();
        for (entity, hp) in all::<Hp>(self) {
            // SAFETY: the entity was just found in a table.
            digest.still(unsafe { self.get(entity) }.expect("a still entity has one"), &hp);
        }
        digest.0
    }
}

/// Every entity that has a `T` in a table, with a copy of it, for a checksum.
pub fn all<T: Component>(flecs: &mut Flecs) -> Vec<(Entity, T)> {
    let mut all = Vec::new();
    flecs.each(|entities, values| all.extend(entities.iter().copied().zip(values.iter().copied())));
    all
}
