//! What history and prefabs cost, as a ratio to the plainer way of doing the same job. It prints the table of docs/performance.md.
//!
//! An argument picks the rows whose names contain it.

use serde::{Deserialize, Serialize};
use slotworld::{EntityBuilder, PagedVec, prelude::*};
use std::hint::black_box;
use std::time::Instant;

#[derive(Clone, Serialize, Deserialize)]
struct Pos(f32, f32);
#[derive(Clone, Serialize, Deserialize)]
struct Vel(f32, f32);
#[derive(Clone, Serialize, Deserialize)]
struct Hp(u32);

/// Does a job once, and gives the seconds that count.
type Job = Box<dyn FnMut() -> f64>;

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn job(mut work: impl FnMut() + 'static) -> Job {
    Box::new(move || timed(&mut work))
}

/// Prints the best of each job's rounds. The rounds are taken in turns, a few at a time.
fn row(name: &str, against: &str, rounds: usize, jobs: impl FnOnce() -> [Job; 2]) {
    if std::env::args().skip(1).find(|it| !it.starts_with('-')).is_none_or(|wanted| name.contains(&wanted)) {
        let (mut jobs, mut best) = (jobs(), [f64::MAX; 2]);
        for round in 0..2 * rounds {
            let at = round / rounds.div_ceil(10) % 2;
            best[at] = best[at].min(jobs[at]());
        }
        println!("| {name} | {:.1} µs | {against} | {:.2}× |", best[0] * 1e6, best[0] / best[1]);
    }
}

fn schema() -> Schema {
    let schema = Schema::new().component::<Pos>("pos").component::<Vel>("vel").component::<Hp>("hp");
    schema.paged_resource::<u8>("map").relation::<u32>("likes").event::<[u32; 2]>("hit")
}

/// A step moves every unit. It also writes 50 of the still entities, and replaces 20.
struct Game {
    world: World,
    still: Vec<Entity>,
}

impl Game {
    fn new(still: usize, units: usize, tracks_writes: bool) -> Self {
        let mut world = World::new();
        world.reserve::<(Pos, Hp)>(still + 100);
        let still = world.spawn_batch((0..still).map(|_| (Pos(0.0, 0.0), Hp(9)))).collect();
        world.spawn_batch((0..units).map(|_| (Pos(0.0, 0.0), Vel(1.0, 2.0))));
        if tracks_writes {
            world.track_writes();
        }
        Self { world, still }
    }

    fn step(&mut self) {
        let Self { world, still } = self;
        world.query_mut::<(&mut Pos, &Vel)>().for_each(|(pos, vel)| *pos = Pos(pos.0 + vel.0, pos.1 + vel.1));
        let mut random = world.ticks() + 1;
        for turn in 0..if still.is_empty() { 0 } else { 70 } {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let slot = Entity::to_bits(still[(random >> 33) as usize % still.len()]) as u32;
            // The slot's entity may have been replaced a few times.
            let live = (0..64_u64)
                .filter_map(|n| Entity::from_bits((n + 1) << 32 | u64::from(slot)))
                .find(|&it| world.contains(it));
            match live {
                Some(entity) if turn < 50 => world.get_mut::<Hp>(entity).unwrap().0 += 1,
                Some(entity) => _ = (world.despawn(entity), world.spawn((Pos(0.0, 0.0), Hp(9)))),
                None => {}
            }
        }
        world.tick();
    }
}

/// One restore, and then eight steps with their captures.
fn ring_frame(mut game: Game, frames: usize, bytes: Option<usize>) -> Job {
    let (schema, mut ring) = (schema(), CheckpointRing::new(frames));
    match bytes {
        Some(bytes) => ring.reserve_bytes(&schema, &game.world, bytes).unwrap(),
        None => ring.reserve(&schema, &game.world).unwrap(),
    }
    let mut play = move |back: u64, steps| {
        let from = game.world.ticks() - back;
        (back > 0).then(|| ring.restore(&schema, &mut game.world, from).unwrap());
        for _ in 0..steps {
            game.step();
            ring.capture(&schema, &game.world, game.world.ticks()).unwrap();
        }
    };
    play(0, frames + 8);
    job(move || play(7, 8))
}

/// The same with a checkpoint for each of nine frames.
fn whole_frame(mut game: Game) -> Job {
    let (schema, mut ring) = (schema(), <[Checkpoint; 9]>::default());
    let mut play = move |back: u64, steps| {
        let from = (game.world.ticks() - back) as usize;
        (back > 0).then(|| schema.restore(&mut game.world, &ring[from % 9]).unwrap());
        for _ in 0..steps {
            game.step();
            schema.capture(&game.world, &mut ring[game.world.ticks() as usize % 9]).unwrap();
        }
    };
    play(0, 17);
    job(move || play(7, 8))
}

/// A write, and then a digest, a delta and a capture.
fn send(schema: Schema, mut world: World, write: impl Fn(&mut World, usize) + 'static) -> Job {
    let (mut base, mut delta, mut round) = (Checkpoint::new(), Vec::new(), 0);
    world.track_writes();
    schema.capture(&world, &mut base).unwrap();
    job(move || {
        round += 1;
        write(&mut world, round);
        black_box(schema.digest(&mut world).unwrap());
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        schema.capture(&world, &mut base).unwrap();
    })
}

/// 10,000 tables of one entity, with seven columns on average.
fn small_tables(tracks_writes: bool) -> (Schema, World) {
    let (mut schema, mut world, mut builder) = (Schema::new(), World::new(), EntityBuilder::new());
    (0..14).for_each(|bit| schema.define(&format!("part{bit}"), 1, "u32").unwrap());
    for mix in 6000..16_000 {
        for bit in (0..14).filter(|bit| mix >> bit & 1 == 1) {
            schema.add_to(&mut builder, &format!("part{bit}"), serde_json::json!(1)).unwrap();
        }
        world.spawn_built(&mut builder);
    }
    if tracks_writes {
        world.track_writes();
    }
    (schema, world)
}

fn related(entities: usize) -> World {
    let mut world = World::new();
    let all: Vec<Entity> = (0..entities).map(|_| world.spawn(())).collect();
    all.iter().for_each(|&a| all.iter().for_each(|&b| world.relate(a, 1_u32, b).unwrap()));
    world
}

fn define(types: usize) -> Job {
    job(move || {
        let mut schema = Schema::new();
        (0..types).for_each(|n| schema.define(&format!("mod.{n}"), 1, "u32").unwrap());
    })
}

/// A body with four parts. With `has_handles`, each part also holds the handle of the body, and one has an edge to it.
fn by_hand(world: &mut World, has_handles: bool) -> Entity {
    let body = world.spawn((Pos(1.0, 2.0), Vel(0.0, 0.0), Hp(9)));
    for n in 0..4 {
        let part = match has_handles {
            true => world.spawn((Pos(0.0, 1.0), Hp(n), body)),
            false => world.spawn((Pos(0.0, 1.0), Hp(n))),
        };
        world.set_parent(part, body).unwrap();
        if has_handles && n == 0 {
            world.relate(part, 7_u32, body).unwrap();
        }
    }
    body
}

fn spawns(has_handles: bool, as_prefab: bool) -> Job {
    let (schema, mut world) = (schema().component::<Entity>("owner"), World::new());
    let body = by_hand(&mut world, has_handles);
    let scene = schema.save_entities(&world, [body].into_iter().chain(world.dependents(body))).unwrap();
    let prefab = schema.prefab(&scene).unwrap();
    world.reserve_prefab(&prefab, 1000);
    Box::new(move || {
        world.clear();
        timed(|| match as_prefab {
            true => (0..1000).for_each(|_| _ = black_box(world.spawn_prefab(&prefab, (Pos(1.0, 2.0),)))),
            false => (0..1000).for_each(|_| _ = black_box(by_hand(&mut world, has_handles))),
        })
    })
}

fn main() {
    println!("| Job | Time | Against | Ratio |\n|---|---|---|---|");
    let whole = "a checkpoint for each frame";
    for (name, still) in [("20,000", 20_000), ("200,000", 200_000), ("2,000,000", 2_000_000)] {
        let game = || Game::new(still, 2000, true);
        row(&format!("A frame among {name} still entities"), whole, 300, || {
            [ring_frame(game(), 9, None), whole_frame(game())]
        });
    }
    row("The same among 200,000, in a ring of 600", "a ring of 9", 300, || {
        [600, 9].map(|frames| ring_frame(Game::new(200_000, 2000, true), frames, Some(256 << 20)))
    });
    for (name, units) in [("1,000", 1000), ("20,000", 20_000), ("100,000", 100_000)] {
        for (tracking, tracks_writes) in [("", false), (", tracked", true)] {
            let game = || Game::new(0, units, tracks_writes);
            row(&format!("A frame in which all {name} move{tracking}"), whole, 300, || {
                [ring_frame(game(), 9, None), whole_frame(game())]
            });
        }
    }
    row("Sending one cell of a 4096×4096 map", "one component", 300, || {
        let (mut paged, Game { world, still }) = (World::new(), Game::new(500_000, 0, true));
        paged.insert_resource(PagedVec::from(vec![0_u8; 1 << 24]));
        [
            send(schema(), paged, |world, round| {
                world.resource_mut::<PagedVec<u8>>().unwrap()[round * 40_009] += 1
            }),
            send(schema(), world, move |world, round| {
                world.get_mut::<Hp>(still[round * 1009]).unwrap().0 += 1
            }),
        ]
    });
    row("A capture of 10,000 still tables", "one with no tracking", 50, || {
        [true, false].map(small_tables).map(|(schema, world)| {
            let mut copy = Checkpoint::new();
            job(move || schema.capture(&world, &mut copy).unwrap())
        })
    });
    row("Their digest", "one with no tracking", 50, || {
        [true, false]
            .map(small_tables)
            .map(|(schema, mut world)| job(move || _ = black_box(schema.digest(&mut world))))
    });
    row("A tick, a capture and a digest with 60,000 kept events", "no tracking", 300, || {
        [true, false].map(|tracks_writes| {
            let (schema, mut world, mut copy) = (schema(), World::new(), Checkpoint::new());
            world.keep_events::<[u32; 2]>(600);
            tracks_writes.then(|| world.track_writes());
            let mut frame = job(move || {
                (0..100).for_each(|n: u32| world.send([n; 2]));
                world.tick();
                schema.capture(&world, &mut copy).unwrap();
                black_box(schema.digest(&mut world).unwrap());
            });
            (0..600).for_each(|_| _ = frame());
            frame
        })
    });
    row("Relating each of 700 entities to each", "a tenth of the edges", 10, || {
        [700, 221].map(|n| job(move || drop(related(n))))
    });
    row("Applying those edges as a delta", "loading them", 5, || {
        let (mut world, mut empty, mut delta) = (related(700), Checkpoint::new(), Vec::new());
        schema().capture(&World::new(), &mut empty).unwrap();
        schema().delta_into(&mut empty, &mut world, &mut delta).unwrap();
        let save = schema().save(&world).unwrap();
        [
            job(move || schema().apply_delta(&mut World::new(), &delta).unwrap()),
            job(move || schema().load(&mut World::new(), &save).unwrap()),
        ]
    });
    row("Defining 4,000 types", "400 types", 20, || [4000, 400].map(define));
    for (name, has_handles) in [("", false), (", with four inner handles and an edge", true)] {
        row(&format!("Spawning 1,000 prefabs of five entities{name}"), "spawning them by hand", 500, || {
            [true, false].map(|as_prefab| spawns(has_handles, as_prefab))
        });
    }
}
