//! The world's basic operations, for tracking its speed from one change to the next.
//! `benches/peers` compares it with other libraries.

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::hint::black_box;

const COUNT: usize = 10_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Pos([f32; 3]);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Vel([f32; 3]);

fn body(index: usize) -> (Pos, Vel) {
    (Pos([index as f32, 0.0, 0.0]), Vel([1.0, 2.0, 3.0]))
}

fn populated(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch((0..count).map(body)).collect();
    (world, entities)
}

/// The same items in a fixed order that a prefetcher cannot follow.
fn scattered(mut entities: Vec<Entity>) -> Vec<Entity> {
    entities.sort_by_key(|entity| xxhash_rust::xxh3::xxh3_64(&entity.to_bits().to_le_bytes()));
    entities
}

fn advance((pos, vel): (&mut Pos, &Vel)) {
    for (pos, vel) in pos.0.iter_mut().zip(vel.0) {
        *pos += vel;
    }
}

/// A chain of dependent square roots, so that arithmetic and not memory sets the pace.
fn grind((pos, vel): (&mut Pos, &Vel)) {
    for _ in 0..100 {
        pos.0[0] = (pos.0[0] + vel.0[0]).sqrt();
    }
}

fn spawn(criterion: &mut Criterion) {
    let reserved = || {
        let mut world = World::new();
        world.reserve::<(Pos, Vel)>(COUNT);
        world
    };
    let ways: [(&str, fn(&mut World)); 3] = [
        ("single", |world| (0..COUNT).for_each(|index| _ = world.spawn(body(index)))),
        ("spawner", |world| {
            let mut spawner = world.spawner();
            (0..COUNT).for_each(|index| _ = spawner.spawn(body(index)));
        }),
        ("batch", |world| _ = world.spawn_batch((0..COUNT).map(body))),
    ];
    let mut group = criterion.benchmark_group("spawn");
    group.throughput(Throughput::Elements(COUNT as u64));
    for (name, fill) in ways {
        group.bench_function(name, |bencher| bencher.iter_batched_ref(reserved, fill, BatchSize::LargeInput));
    }
}

fn iterate(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("iterate");
    let threads = rayon::ThreadPoolBuilder::new().build().unwrap();
    for count in [100, 10_000, 1_000_000] {
        group.throughput(Throughput::Elements(count as u64));
        let (mut positions, velocities): (Vec<Pos>, Vec<Vel>) = (0..count).map(body).unzip();
        group.bench_function(BenchmarkId::new("vec", count), |bencher| {
            bencher.iter(|| black_box(&mut positions).iter_mut().zip(&velocities).for_each(advance));
        });
        let (mut world, _) = populated(count);
        group.bench_function(BenchmarkId::new("for_each", count), |bencher| {
            bencher.iter(|| black_box(&mut world).query_mut::<(&mut Pos, &Vel)>().for_each(advance));
        });
        group.bench_function(BenchmarkId::new("par_for_each", count), |bencher| {
            bencher.iter_custom(|runs| time_on(&threads, runs, &mut world, advance));
        });
    }
}

fn iterate_heavy(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("iterate_heavy");
    group.throughput(Throughput::Elements(COUNT as u64));
    let (mut world, _) = populated(COUNT);
    for count in [1, 2] {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        group.bench_function(BenchmarkId::new("threads", count), |bencher| {
            bencher.iter_custom(|runs| time_on(&threads, runs, &mut world, grind));
        });
    }
}

/// Times parallel loops from inside the pool, where a game's loop runs.
fn time_on(
    threads: &rayon::ThreadPool,
    runs: u64,
    world: &mut World,
    visit: impl Fn((&mut Pos, &Vel)) + Copy + Send + Sync,
) -> std::time::Duration {
    threads.install(move || {
        let start = std::time::Instant::now();
        for _ in 0..runs {
            black_box(&mut *world).query_mut::<(&mut Pos, &Vel)>().par_for_each(visit);
        }
        start.elapsed()
    })
}

fn lookup(criterion: &mut Criterion) {
    let (world, entities) = populated(COUNT);
    let entities = scattered(entities);
    let mut group = criterion.benchmark_group("lookup");
    group.throughput(Throughput::Elements(COUNT as u64));
    group.bench_function("world", |bencher| {
        bencher.iter(|| entities.iter().for_each(|&entity| _ = black_box(world.get::<Pos>(entity).copied())));
    });
    group.bench_function("query", |bencher| {
        let positions = world.query::<&Pos>();
        bencher.iter(|| entities.iter().for_each(|&entity| _ = black_box(positions.get(entity).copied())));
    });
}

/// Each run replaces every entity, one at a time.
fn churn(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("churn");
    group.throughput(Throughput::Elements(COUNT as u64));

    let (mut world, entities) = populated(COUNT);
    let mut entities = scattered(entities);
    group.bench_function("despawn_and_spawn", |bencher| {
        bencher.iter(|| {
            for (index, entity) in entities.iter_mut().enumerate() {
                world.despawn(*entity);
                *entity = world.spawn(body(index));
            }
        });
    });

    let (mut world, (pos, vel)) = (World::new(), body(0));
    let ring = EntityPool::new("ring", COUNT).with(pos).with(vel).overflow(Overflow::EvictOldest);
    let ring = world.add_pool(ring).unwrap();
    group.bench_function("entity_pool", |bencher| {
        bencher.iter(|| (0..COUNT).for_each(|index| _ = world.spawn_from(ring, (body(index).0,)).unwrap()));
    });
}

fn save(criterion: &mut Criterion) {
    let schema = Schema::new().component::<Pos>("pos").component::<Vel>("vel");
    let (mut world, _) = populated(COUNT);
    let mut bytes = schema.save(&world).unwrap();
    let mut checkpoint = Checkpoint::new();
    schema.capture(&world, &mut checkpoint).unwrap();

    let mut group = criterion.benchmark_group("save");
    group.throughput(Throughput::Elements(COUNT as u64));
    group.bench_function("save", |bencher| bencher.iter(|| schema.save(&world).unwrap()));
    group.bench_function("save_into", |bencher| {
        bencher.iter(|| schema.save_into(&world, &mut bytes).unwrap())
    });
    group.bench_function("load", |bencher| bencher.iter(|| schema.load(&mut world, &bytes).unwrap()));
    group.bench_function("checksum", |bencher| bencher.iter(|| schema.checksum(&world).unwrap()));
    group.bench_function("capture", |bencher| {
        bencher.iter(|| schema.capture(&world, &mut checkpoint).unwrap())
    });
    group.bench_function("restore", |bencher| {
        bencher.iter(|| schema.restore(&mut world, &checkpoint).unwrap())
    });
}

criterion_group!(benches, spawn, iterate, iterate_heavy, lookup, churn, save);
criterion_main!(benches);
