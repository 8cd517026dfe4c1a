//! A Bevy world, and the calls that every ECS has.

use bevy_ecs::prelude::*;
use harness::data::*;
use harness::drive::world::Ecs;
use std::ops::Range;

/// `Life` in sparse storage, which Bevy advises for components that come and go.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub struct SparseLife(Life);

impl From<Life> for SparseLife {
    fn from(life: Life) -> Self {
        Self(life)
    }
}

pub struct Bevy {
    pub world: World,
    pub movers: QueryState<(&'static mut Pos, &'static Vel)>,
}

impl Bevy {
    #[inline]
    pub fn with_slices(&mut self, visit: impl Fn(&mut [Pos], &[Vel])) {
        for (mut pos, vel) in self.movers.contiguous_iter_mut(&mut self.world).expect("both are in tables") {
            visit(pos.bypass_change_detection(), vel);
        }
    }
}

impl Ecs for Bevy {
    type Entity = Entity;

    fn new() -> Self {
        let mut world = World::new();
        Self { movers: world.query(), world }
    }

    fn clear(&mut self) {
        self.world.clear_entities();
    }

    #[inline]
    fn spawn_body(&mut self, body: Body) {
        self.world.spawn(body);
    }

    #[inline]
    fn spawn_mover(&mut self, mover: Mover) -> Entity {
        self.world.spawn(mover).id()
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.world.spawn_batch(ids.map(body));
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.world.spawn_batch(ids.map(bullet));
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Entity>) {
        handles.extend(self.world.spawn_batch(ids.map(mover)));
    }

    #[inline]
    fn despawn(&mut self, entity: Entity) {
        self.world.despawn(entity);
    }

    fn step(&mut self) {
        self.with_slices(|pos, vel| pos.iter_mut().zip(vel).for_each(|(pos, vel)| advance(pos, vel)));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        let mut rows = self.world.query::<(&Pos, &Vel, Option<&Rot>, Option<&Life>, Option<&SparseLife>)>();
        for (pos, vel, rot, life, sparse) in rows.iter(&self.world) {
            digest.row(pos, vel, rot, life.or(sparse.map(|sparse| &sparse.0)));
        }
        digest.0
    }
}
