//! The time of a headless frame with one fixed step, as the numbers of still and of moving entities grow. It prints a
//! table for the manual.

use bevy_app::App;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use slotworld::prelude::*;
use slotworld_bevy::{ShowPlugin, Simulation, StepPlugin};
use std::time::{Duration, Instant};

const ROUNDS: usize = 300;
const STEP: Duration = Duration::from_millis(20);

#[derive(Clone, PartialEq)]
struct Pos(f32);
struct Vel(f32);
#[derive(Clone, PartialEq)]
struct Look;

fn app(still: u32, moving: u32) -> App {
    let (mut world, mut schedule, mut app) = (World::new(), Schedule::new(), App::new());
    world.spawn_batch((0..still).map(|_| (Pos(0.0), Look)));
    world.spawn_batch((0..moving).map(|_| (Pos(0.0), Vel(1.0), Look)));
    schedule.add(|mut all: Query<(&mut Pos, &Vel)>| all.for_each(|(pos, vel)| pos.0 += vel.0));
    let show = ShowPlugin::<Pos, Look>::new(|pos| Transform::from_xyz(pos.0, 0.0, 0.0));
    app.add_plugins((TimePlugin, StepPlugin, show))
        .insert_resource(Time::<Fixed>::from_duration(STEP))
        .insert_resource(Simulation::new(world, schedule));
    // From here on, each frame ends halfway between two steps.
    for time in [STEP, STEP / 2, STEP] {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(time)).update();
    }
    app
}

fn main() {
    let sizes = [(1000, 1000), (100_000, 1000), (1_000_000, 1000), (1000, 10_000)];
    let mut apps = sizes.map(|(still, moving)| (app(still, moving), Duration::MAX));
    for _ in 0..ROUNDS {
        for (app, best) in &mut apps {
            let start = Instant::now();
            app.update();
            *best = start.elapsed().min(*best);
        }
    }
    println!("| Still | Moving | Frame | Against the first row |");
    println!("|---|---|---|---|");
    for ((still, moving), (_, best)) in sizes.into_iter().zip(&apps) {
        let (micros, ratio) = (best.as_secs_f64() * 1e6, best.div_duration_f64(apps[0].1));
        println!("| {still} | {moving} | {micros:.0} µs | {ratio:.2}× |");
    }
}
