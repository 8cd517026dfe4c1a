//! rapier as saved state.
//!
//! All that rapier remembers between steps is one resource. A restore or a load thus brings back the bodies together
//! with the entities that hold their handles, and with the cached contacts on which the next step depends.

use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};
use slotworld::{Removed, prelude::*};
use std::sync::mpsc;

/// The state of rapier. Its pipeline and its CCD solver are only scratch space, and so are left out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Physics {
    parameters: IntegrationParameters,
    islands: IslandManager,
    broad_phase: DefaultBroadPhase,
    narrow_phase: NarrowPhase,
    /// The rigid bodies, each of which one entity owns.
    pub bodies: RigidBodySet,
    /// Each has the handle of its entity as its user data.
    pub colliders: ColliderSet,
    impulse_joints: ImpulseJointSet,
    multibody_joints: MultibodyJointSet,
    soft_bodies: SoftBodySet,
}

/// An entity's rigid body. However the entity loses it, [`free_bodies`] takes it out of rapier.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Body(pub RigidBodyHandle);

/// The event that two bodies have begun to touch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bump {
    /// Their entities, in order.
    pub pair: [Entity; 2],
    /// How fast they move against each other after the step.
    pub speed: f32,
}

/// The types of this module, and their set-up.
pub fn schema() -> Schema {
    let schema = Schema::new().resource::<Physics>("physics").component::<Body>("body").event::<Bump>("bump");
    schema.set_up(|world| {
        world.insert_resource(Physics::default());
        world.report_lifecycle::<Body>();
        Ok(())
    })
}

/// Spawns an entity that has a body with one collider.
pub fn spawn_body(world: &mut World, body: RigidBodyBuilder, collider: ColliderBuilder) -> Entity {
    let handle = physics_of(world).bodies.insert(body);
    let entity = world.spawn((Body(handle),));
    let collider = collider.user_data(entity.to_bits().into()).active_events(ActiveEvents::COLLISION_EVENTS);
    let Physics { bodies, colliders, .. } = physics_of(world);
    colliders.insert_with_parent(collider, handle, bodies);
    entity
}

fn physics_of(world: &mut World) -> &mut Physics {
    world.resource_mut().expect("the schema's set-up inserts it")
}

/// Removes the bodies of the entities that went in the last tick, whether by a despawn or at the end of a lifetime.
pub fn free_bodies(gone: EventReader<Removed<Body>>, mut physics: ResMut<Physics>) {
    for Removed { value: Body(handle), .. } in gone {
        let Physics { islands, bodies, colliders, impulse_joints, multibody_joints, soft_bodies, .. } =
            &mut *physics;
        bodies.remove(*handle, islands, colliders, impulse_joints, multibody_joints, soft_bodies, true);
    }
}

/// Moves all bodies on by one tick, with no gravity, and sends a [`Bump`] for each new contact.
pub fn simulate(mut physics: ResMut<Physics>, mut bumps: EventWriter<Bump>) {
    let (sender, collisions) = mpsc::channel();
    let collector = ChannelEventCollector::new(sender, mpsc::channel().0, mpsc::channel().0);
    let physics = &mut *physics;
    // A new pipeline cannot carry anything over from a future that a rollback has undone.
    PhysicsPipeline::new().step(
        Vector::ZERO,
        &physics.parameters,
        &mut physics.islands,
        &mut physics.broad_phase,
        &mut physics.narrow_phase,
        &mut physics.bodies,
        &mut physics.colliders,
        &mut physics.impulse_joints,
        &mut physics.multibody_joints,
        &mut physics.soft_bodies,
        &mut CCDSolver::new(),
        &(),
        &collector,
    );
    for collision in collisions.try_iter().filter(|collision| collision.started()) {
        let [first, second] = [collision.collider1(), collision.collider2()].map(|it| physics.owner(it));
        let pair = [first.0.min(second.0), first.0.max(second.0)];
        bumps.send(Bump { pair, speed: first.1.distance(second.1) });
    }
}

impl Physics {
    /// The entity of a collider, and the velocity of its body.
    fn owner(&self, collider: ColliderHandle) -> (Entity, Vector) {
        let collider = &self.colliders[collider];
        let (entity, body) = Entity::from_bits(collider.user_data as u64)
            .zip(collider.parent())
            .expect("`spawn_body` gives each collider an entity and a body");
        (entity, self.bodies[body].linvel())
    }
}
