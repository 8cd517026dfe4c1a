//! Random schedules on several threads against their systems run one by one.

use super::calls::{Call, Op};
use super::game::*;
use slotworld::{Parallelism, QueryFilter, System, prelude::*};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// A system, with what surrounds it in a schedule.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    system: u8,
    condition: u8,
    flush: bool,
    /// What it queues, if it has commands. Its value also seeds the system's sums.
    op: Op,
}

/// Not commutative, so that any change of order shows.
fn stir(state: u8, value: u8) -> u8 {
    state.wrapping_mul(5).rotate_left(1).wrapping_add(value)
}

/// Makes a row slow enough for its loop to go to other threads.
fn linger() {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(1) {
        std::hint::spin_loop();
    }
}

fn write_health<F: QueryFilter>(seed: u8) -> System {
    let system =
        move |mut all: Query<&mut Health, F>| all.par_for_each(|health| health.0 = stir(health.0, seed));
    system.named("write_health")
}

fn health_to_trail<F: QueryFilter>() -> System {
    let system = |mut all: Query<(Option<&mut Trail>, &Health), F>| {
        all.for_each(|(trail, health)| trail.into_iter().for_each(|trail| trail.0.push(health.0)));
    };
    system.named("health_to_trail")
}

fn health_to_score<F: QueryFilter>(mut all: Query<&Health, F>, mut score: ResMut<Score>) {
    score.0 = stir(score.0, all.par_fold(|| 1, |sum, health| stir(sum, health.0), stir));
}

fn follow_links(
    mut linked: Query<(&mut Health, &Link)>,
    others: Query<&Health, Without<Link>>,
    tree: &Hierarchy,
) {
    for (health, link) in &mut linked {
        let target = tree.parent(link.0).unwrap_or(link.0);
        health.0 = stir(health.0, others.get(target).map_or(0, |other| other.0));
    }
}

fn trail_to_pings(all: Query<&Trail>, changes: Changes<Health>, mut pings: EventWriter<Ping>) {
    pings
        .send(Ping(all.iter().flat_map(|trail| &trail.0).copied().fold(changes.changed().len() as u8, stir)));
}

fn pings_to_health(
    pings: EventReader<Ping>,
    score: Option<Res<Score>>,
    mut all: Query<&mut Health, With<Tag>>,
) {
    let sum = pings.iter().chain(pings.pending()).map(|ping| ping.0).fold(score.map_or(0, |it| it.0), stir);
    all.for_each(|health| health.0 = stir(health.0, sum));
}

fn fail_on_odd_score(score: Res<Score>) -> Result<(), String> {
    if score.0 % 2 == 1 { Err(format!("the score is {}", score.0)) } else { Ok(()) }
}

impl Entry {
    pub fn decode([a, b, c, d]: [u8; 4]) -> Self {
        Self { system: a % 16, condition: a / 16, flush: b >= 208, op: Op::decode([b % 50, c, d, c ^ d]) }
    }

    fn build(self) -> System {
        let op @ Op { action, value, .. } = self.op;
        let system = match self.system {
            0 => write_health::<With<Tag>>(value),
            1 => write_health::<Without<Tag>>(value),
            2 => write_health::<(Or<(With<Link>, Without<Trail>)>, IncludeDisabled)>(value),
            3 => write_health::<(With<Trail>, Without<Link>)>(value),
            4 => health_to_trail::<With<Tag>>(),
            5 => health_to_trail::<(Without<Tag>, OnlyDisabled)>(),
            6 => health_to_score::<()>.named("health_to_score"),
            7 => health_to_score::<Without<Tag>>.named("health_to_score"),
            8 => follow_links.named("follow_links"),
            9 => trail_to_pings.named("trail_to_pings"),
            10 => pings_to_health.named("pings_to_health"),
            11 => fail_on_odd_score.named("fail_on_odd_score"),
            12 => (move |world: &mut World| drop(op.play(world))).named("exclusive"),
            13 => (move |world: &World, mut commands: Commands| {
                op.calls(world).into_iter().for_each(|call| call.queue(&mut commands));
            })
            .named("queue"),
            _ => (move |mut all: Query<(Entity, &Health)>, mut commands: Commands| {
                let sparse = all.count() > 100;
                all.par_for_each_with(&mut commands, |commands, (entity, &Health(value))| {
                    linger();
                    if !sparse || value % 16 == 0 {
                        Call { action, entity, other: Link::near(value).0, value }.queue(commands);
                    }
                });
            })
            .named("queue_per_row"),
        };
        match self.condition {
            14 => system.run_if(|score: Res<Score>| !score.0.is_multiple_of(3)),
            15 => system.run_if(|all: Query<&Health>| all.iter().next().is_some_and(|health| health.0 < 160)),
            _ => system,
        }
    }
}

pub fn check(setup: &[Op], entries: &[Entry]) {
    static POOLS: LazyLock<[rayon::ThreadPool; 3]> = LazyLock::new(|| {
        [1, 2, 8].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
    });
    let play = |threads: &rayon::ThreadPool, one_by_one: bool| {
        let (mut world, mut schedule) = (new_world(), Schedule::new());
        world.insert_resource(Score(0));
        setup.iter().for_each(|op| drop(op.play(&mut world)));
        schedule.set_parallelism(Parallelism::Always);
        for entry in entries {
            schedule.add(entry.build());
            if entry.flush {
                schedule.flush();
            }
            if one_by_one {
                // Nothing runs beside a system that takes the whole world, or passes it.
                schedule.add(|_: &mut World| ());
            }
        }
        let frames = [(); 3].map(|()| {
            let result = threads.install(|| schedule.run(&mut world));
            world.tick();
            (result.map_err(|error| error.to_string()), schedule.skipped_commands())
        });
        (world, frames)
    };
    let (schema, (serial, expected)) = (schema(), play(&POOLS[0], true));
    for threads in &*POOLS {
        let (world, frames) = play(threads, false);
        assert_eq!(frames, expected);
        assert_same(&schema, &world, &serial);
    }
}
