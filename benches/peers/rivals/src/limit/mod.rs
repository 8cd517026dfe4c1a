//! The limit: what hand-written code achieves with every type fixed at compile time.

mod columns;
mod handle;
mod pool;

use crate::codec;
use columns::Columns;
use harness::data::*;
use harness::drive::pool::recycle;
use harness::drive::snapshot::{self, Ring};
use harness::drive::world::{self, Ecs, TOGGLED, movers};
use harness::drive::{FRAMES, SYSTEM_ROWS};
use harness::{Contender, Job, Role, Trial};
use rayon::prelude::*;
use std::hint::black_box;
use xxhash_rust::xxh3::xxh3_64;

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "limit", role: Role::Reference, enter },
    Contender { name: "limit-serial", role: Role::Reference, enter: serial },
];

fn enter(job: Job, size: u32) -> Option<Trial> {
    let copies =
        || Ring::new(|world: &mut Columns, copy: &mut Columns| copy.copy_from(world), Columns::copy_from);
    Some(match job {
        Job::SpawnColumns => world::spawn(size, Columns::spawn_bodies),
        Job::ForLoop => world::iterate(size, |world: &mut Columns| {
            for (pos, vel) in world.pos.iter_mut().zip(&world.vel) {
                advance(pos, vel);
            }
        }),
        Job::Slices => world::iterate(size, |world: &mut Columns| advance_flat(&mut world.pos, &world.vel)),
        Job::Fragmented => fragmented(size),
        Job::WorldGet | Job::QueryGet => world::look_up(movers::<Columns>(size), |world, handles| {
            handles.iter().filter_map(|&handle| world.get(handle)).map(read).sum()
        }),
        Job::Toggle | Job::ToggleBatch => world::toggle(
            movers::<Columns>(size),
            |world, handles| {
                handles.iter().for_each(|&handle| world.set_toggled(handle, Some(Life(TOGGLED))))
            },
            |world, handles| handles.iter().for_each(|&handle| world.set_toggled(handle, None)),
        ),
        Job::Heavy => world::iterate(size, |world: &mut Columns| {
            world.pos.par_iter_mut().zip(&world.vel).for_each(|(pos, vel)| steer(pos, vel));
        }),
        Job::Systems => systems(size),
        Job::Pool => recycle(size, pool::Pool::new(size)),
        Job::Capture => snapshot::write(size, copies()),
        Job::Restore => snapshot::read(size, copies()),
        Job::Save => snapshot::write(size, Ring::new(save, |world, bytes| load(world, bytes))),
        Job::Load => snapshot::read(size, Ring::new(save, |world, bytes| load(world, bytes))),
        Job::Checksum => snapshot::hash(size, Columns::hash),
        Job::Rollback => snapshot::rollback(snapshot::bullets(size), copies(), Columns::hash),
        _ => return world::common::<Columns>(job, size),
    })
}

fn serial(job: Job, size: u32) -> Option<Trial> {
    (job == Job::Heavy).then(|| {
        world::iterate(size, |world: &mut Columns| {
            world.pos.iter_mut().zip(&world.vel).for_each(|(pos, vel)| steer(pos, vel));
        })
    })
}

fn count_up(columns: &mut [Vec<u32>]) {
    for column in columns {
        column.iter_mut().for_each(|count| *count += 1);
    }
}

fn fragmented(size: u32) -> Trial {
    Trial::new(
        vec![(0..size / 26).collect::<Vec<_>>(); 26],
        |tables| count_up(tables),
        |tables| {
            let mut digest = Digest::default();
            for (&life, id) in tables.iter().flat_map(|table| table.iter().zip(0..)) {
                digest.row(&pos(id), &vel(id), None, Some(&Life(life)));
            }
            digest.0
        },
    )
}

fn systems(size: u32) -> Trial {
    Trial::new(
        vec![(0..SYSTEM_ROWS).collect::<Vec<_>>(); size as usize],
        |columns| (0..FRAMES).for_each(|_| count_up(black_box(columns))),
        |columns| {
            let mut digest = Digest::default();
            for (column, system) in columns.iter().zip(0..) {
                column.iter().for_each(|&count| digest.words([system, count]));
            }
            digest.0
        },
    )
}

/// serde on the `Vec`s, then an integrity check.
fn save(world: &mut Columns, bytes: &mut Vec<u8>) {
    codec::encode(world, bytes, size_of::<u64>());
    let (body, hash) = bytes.split_last_chunk_mut().expect("there is room for a hash");
    *hash = xxh3_64(body).to_le_bytes();
}

fn load(world: &mut Columns, bytes: &[u8]) {
    let (body, hash) = bytes.split_last_chunk().expect("the file ends in a hash");
    assert_eq!(xxh3_64(body), u64::from_le_bytes(*hash));
    *world = codec::decode(body);
}
