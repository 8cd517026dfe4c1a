//! The rules. Each player steers a puck. Crates keep coming, and go when they are pushed off the table or grow old.

use crate::physics::{self, Body, Physics, free_bodies, simulate, spawn_body};
use rapier2d::prelude::{ColliderBuilder, RigidBodyBuilder, Vector};
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

/// The direction in which a player pushes, as -1, 0 or 1 on each axis.
pub type Input = [i8; 2];

/// The ticks between two new crates, and those that each of them lasts.
const CRATE_INTERVAL: u64 = 10;
const CRATE_LIFETIME: u32 = 90;

/// The distance between the middles of two crates at the start.
const SPACING: f32 = 1.1;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Player(usize);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Inputs([Input; 2]);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Table {
    radius: f32,
}

/// A world with all that it takes to play and to save it.
pub struct Game {
    /// Its types.
    pub schema: Schema,
    /// Its state.
    pub world: World,
    /// Its systems.
    pub schedule: Schedule,
}

impl Game {
    /// A game whose players start on either side of a square of crates, with this many on each side.
    pub fn new(side: u16) -> Result<Self, Error> {
        let mut schema = physics::schema();
        schema.include(
            Schema::new()
                .component::<Player>("player")
                .resource::<Inputs>("inputs")
                .resource::<Table>("table"),
        )?;
        let mut world = schema.new_world()?;
        world.track_writes();

        let half = SPACING * f32::from(side) / 2.0;
        world.insert_resource(Table { radius: 1.5 * half + 1.0 });
        for (x, y) in (0..side).flat_map(|x| (0..side).map(move |y| (x, y))) {
            spawn_crate(&mut world, SPACING * Vector::new(f32::from(x) + 0.5, f32::from(y) + 0.5) - half);
        }
        for (player, x) in [-half - 1.0, half + 1.0].into_iter().enumerate() {
            let body = RigidBodyBuilder::dynamic().translation(Vector::new(x, 0.2)).linear_damping(1.0);
            let puck = spawn_body(&mut world, body, ColliderBuilder::ball(0.7).density(4.0).restitution(0.5));
            world.insert(puck, (Player(player),))?;
        }

        let mut schedule = Schedule::new();
        schedule.add(free_bodies).add(steer).add(simulate).add(drop_off_the_table).add(add_crate);
        Ok(Self { schema, world, schedule })
    }

    /// Plays one tick.
    pub fn step(&mut self, inputs: [Input; 2]) -> Result<(), Error> {
        step(&mut self.world, &mut self.schedule, inputs)
    }

    /// Plays one tick as [`scripted_input`] says.
    pub fn step_by_script(&mut self) -> Result<(), Error> {
        self.step([0, 1].map(|player| scripted_input(player, self.world.ticks())))
    }

    /// The hash of its whole state.
    pub fn digest(&mut self) -> Result<u64, Error> {
        self.schema.digest(&mut self.world)
    }
}

/// Plays one tick of a game's world.
pub fn step(world: &mut World, schedule: &mut Schedule, inputs: [Input; 2]) -> Result<(), Error> {
    world.insert_resource(Inputs(inputs));
    schedule.run(world)?;
    world.tick();
    Ok(())
}

/// What a player would press. Each crosses the table and comes back, and swerves too often for a guess to hold.
pub fn scripted_input(player: usize, tick: u64) -> Input {
    let across = if (tick / 60 + player as u64).is_multiple_of(2) { 1 } else { -1 };
    [across, [1, 0, -1, -1, 0, 1][(tick / (5 + 2 * player as u64) % 6) as usize]]
}

fn spawn_crate(world: &mut World, place: Vector) -> Entity {
    let body = RigidBodyBuilder::dynamic().translation(place).linear_damping(0.5).angular_damping(0.5);
    spawn_body(world, body, ColliderBuilder::cuboid(0.45, 0.45).restitution(0.3))
}

fn steer(inputs: Res<Inputs>, mut pucks: Query<(&Player, &Body)>, mut physics: ResMut<Physics>) {
    pucks.for_each(|(player, body)| {
        let push = Vector::from_array(inputs.0[player.0].map(f32::from));
        physics.bodies[body.0].apply_impulse(2.0 * push, true);
    });
}

fn drop_off_the_table(
    mut crates: Query<(Entity, &Body), Without<Player>>,
    (table, physics): (Res<Table>, Res<Physics>),
    mut commands: Commands,
) {
    crates.for_each(|(entity, body)| {
        if physics.bodies[body.0].translation().length() > table.radius {
            commands.despawn(entity);
        }
    });
}

fn add_crate(world: &mut World) -> Result<(), Error> {
    if !world.ticks().is_multiple_of(CRATE_INTERVAL) {
        return Ok(());
    }
    let lane = (world.ticks() / CRATE_INTERVAL % 5) as f32 - 2.0;
    let new = spawn_crate(world, Vector::new(lane, 0.3 * lane));
    world.set_lifetime(new, CRATE_LIFETIME)
}
