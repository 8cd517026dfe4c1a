//! Random schedules on several threads against their systems run one by one, and against a schedule that
//! does the same without phases.

use super::calls::{Call, Op};
use super::game::*;
use slotworld::{Parallelism, QueryFilter, System, prelude::*};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// A system, with what surrounds it in a schedule.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    system: u8,
    condition: u8,
    flush: bool,
    /// An index into [`PHASES`], or beyond them for none. It counts only if the schedule has phases.
    phase: usize,
    style: Style,
    /// What it queues, if it has commands. Its value also seeds the system's sums.
    op: Op,
}

/// In their order. The one in the middle has a condition.
const PHASES: [&str; 3] = ["early", "middle", "late"];

/// How a system queues its calls.
#[derive(Clone, Copy, Debug)]
enum Style {
    Commands,
    /// Every other call is made by a closure.
    Closures,
    /// Before each call, its entity gets a child that links to it.
    Children,
}

impl Style {
    /// With `is_model`, it gets the same result by other commands.
    fn queue(self, call: Call, commands: &mut Commands, is_model: bool) {
        let Call { entity, value, .. } = call;
        match self {
            Self::Closures if value % 2 == 0 && !(is_model && call.can_be_queued()) => {
                return commands.queue(move |world| _ = call.apply(world));
            }
            Self::Children if is_model => commands.queue(move |world| {
                if world.contains(entity) {
                    let child = world.spawn((Trail(vec![value]),));
                    world.set_parent(child, entity).unwrap();
                    world.insert(child, (Link(entity),)).unwrap();
                }
            }),
            Self::Children => {
                let child = commands.spawn_child(entity, (Trail(vec![value]),));
                commands.queue_with([child, entity.into()], |world, [child, parent]| {
                    world.insert(child, (Link(parent),)).unwrap();
                });
            }
            _ => {}
        }
        call.queue(commands);
    }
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
        Self {
            system: a % 16,
            condition: a / 16,
            flush: b >= 208,
            phase: usize::from(c.wrapping_add(d) % 5),
            style: [Style::Commands, Style::Closures, Style::Children][usize::from(b / 50 % 3)],
            op: Op::decode([b % 50, c, d, c ^ d]),
        }
    }

    fn build(self, is_model: bool) -> System {
        let style = self.style;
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
                op.calls(world).into_iter().for_each(|call| style.queue(call, &mut commands, is_model));
            })
            .named("queue"),
            _ => (move |mut all: Query<(Entity, &Health)>, mut commands: Commands| {
                let sparse = all.count() > 100;
                all.par_for_each_with(&mut commands, |commands, (entity, &Health(value))| {
                    linger();
                    if !sparse || value % 16 == 0 {
                        let call = Call { action, entity, other: Link::near(value).0, value };
                        style.queue(call, commands, is_model);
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

/// After how many entries the phases are declared. Half of all schedules have none.
fn declaration_point(entries: &[Entry]) -> Option<usize> {
    let first = entries.first().filter(|first| first.condition % 2 == 1)?;
    Some(usize::from(first.op.value) % entries.len())
}

fn middle_is_due(world: &World) -> bool {
    !world.len().is_multiple_of(3)
}

fn schedule_of(entries: &[Entry], one_by_one: bool) -> Schedule {
    let (mut schedule, point) = (Schedule::new(), declaration_point(entries));
    for (at, entry) in entries.iter().enumerate() {
        if point == Some(at) {
            schedule
                .add_phase_after("late", "middle")
                .add_phase("middle")
                .add_phase_before("early", "middle");
            schedule.run_phase_if("middle", middle_is_due);
        }
        let phase = point.and(PHASES.get(entry.phase));
        // Nothing runs beside a system that takes the whole world, or passes it.
        let barrier = one_by_one.then(|| (|_: &mut World| ()).named("barrier"));
        for system in [entry.build(false)].into_iter().chain(barrier) {
            match phase {
                Some(phase) => schedule.add_to(phase, system),
                None => schedule.add(system),
            };
        }
        if entry.flush && phase.is_none() {
            schedule.flush();
        }
    }
    schedule
}

/// The same schedule, made with `add`, `flush` and `run_if` alone.
fn model_of(entries: &[Entry]) -> Schedule {
    let (mut schedule, point) = (Schedule::new(), declaration_point(entries));
    let add_plain = |schedule: &mut Schedule, some: &[Entry]| {
        for entry in some.iter().filter(|entry| point.is_none() || entry.phase >= PHASES.len()) {
            schedule.add(entry.build(true));
            if entry.flush {
                schedule.flush();
            }
        }
    };
    let (before, after) = entries.split_at(point.unwrap_or(0));
    add_plain(&mut schedule, before);
    for (phase, name) in PHASES.into_iter().enumerate().filter(|_| point.is_some()) {
        let is_due = Arc::new(AtomicBool::new(false));
        let answer = is_due.clone();
        let ask = move |world: &mut World| answer.store(name != "middle" || middle_is_due(world), Relaxed);
        schedule.flush().add(ask);
        for entry in entries.iter().filter(|entry| entry.phase == phase) {
            let is_due = is_due.clone();
            schedule.add(entry.build(true).run_if(move || is_due.load(Relaxed)));
        }
    }
    add_plain(schedule.flush(), after);
    schedule
}

pub fn check(setup: &[Op], entries: &[Entry]) {
    static POOLS: LazyLock<[rayon::ThreadPool; 3]> = LazyLock::new(|| {
        [1, 2, 8].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
    });
    let play = |threads: &rayon::ThreadPool, mut schedule: Schedule| {
        let mut world = new_world();
        world.insert_resource(Score(0));
        setup.iter().for_each(|op| drop(op.play(&mut world)));
        schedule.set_parallelism(Parallelism::Always);
        let frames = [(); 3].map(|()| {
            let result = threads.install(|| schedule.run(&mut world));
            world.tick();
            (result.map_err(|error| error.to_string()), schedule.skipped_commands())
        });
        (world, frames)
    };
    let (schema, (serial, expected)) = (schema(), play(&POOLS[0], schedule_of(entries, true)));
    assert_same(&schema, &serial, &play(&POOLS[0], model_of(entries)).0);
    for threads in &*POOLS {
        let (world, frames) = play(threads, schedule_of(entries, false));
        assert_eq!(frames, expected);
        assert_same(&schema, &world, &serial);
    }
}
