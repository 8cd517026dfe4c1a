//! Three spouts share one growing pool of marbles. A marble goes back to the pool when it rolls
//! off the table, hits the post, or has lain around for too long.

use slotworld::prelude::*;

const MARBLES: PoolId = PoolId::new("marbles");
const TABLE_EDGE: f32 = 20.0;
const POST: [f32; 2] = [0.0, 10.0];
const LIFETIME: u32 = 30;
const FRAMES: usize = 100;

#[derive(Clone, Copy)]
struct Pos([f32; 2]);

#[derive(Clone, Copy)]
struct Vel([f32; 2]);

struct Spout {
    pool: PoolId,
    launch: Vel,
}

#[derive(Default)]
struct Tally {
    fell: usize,
    collided: usize,
}

fn pour(spouts: Query<&Spout>, mut commands: Commands) {
    for spout in spouts {
        commands.spawn_from(spout.pool, (spout.launch,));
    }
}

fn roll(mut marbles: Query<(&mut Pos, &Vel)>) {
    marbles.for_each(|(Pos(pos), Vel(vel))| *pos = [pos[0] + vel[0], pos[1] + vel[1]]);
}

fn remove(marbles: Query<(Entity, &Pos)>, mut tally: ResMut<Tally>, mut commands: Commands) {
    for (marble, &Pos([x, y])) in marbles {
        let (dx, dy) = (x - POST[0], y - POST[1]);
        if x.abs().max(y.abs()) > TABLE_EDGE {
            tally.fell += 1;
            commands.despawn(marble);
        } else if dx * dx + dy * dy < 1.0 {
            tally.collided += 1;
            commands.despawn(marble);
        }
    }
}

fn main() -> Result<(), slotworld::Error> {
    let mut world = World::new();
    let marbles = EntityPool::new("marbles", 4).with(Pos([0.0; 2])).with(Vel([0.0; 2]));
    world.add_pool(marbles.overflow(Overflow::Grow).lifetime(LIFETIME))?;
    world.insert_resource(Tally::default());
    // One spout aims off the table, one at the post, and one is too weak to reach either.
    let launches = [[2.0, 0.0], [0.0, 1.0], [-0.1, 0.0]];
    let spouts = launches.map(|launch| world.spawn((Spout { pool: MARBLES, launch: Vel(launch) },)));

    let mut schedule = Schedule::new();
    schedule.add(pour).add(roll).add(remove);
    let mut expired = 0;
    for frame in 0..FRAMES + LIFETIME as usize {
        if frame == FRAMES {
            world.despawn_batch(spouts);
        }
        schedule.run(&mut world)?;
        let before = world.len();
        world.tick();
        expired += before - world.len();
    }

    let usage = world.pool_usage(MARBLES).expect("the pool was added");
    let Tally { fell, collided } = *world.resource().expect("the tally was inserted");
    println!("{fell} fell, {collided} collided and {expired} expired: {usage}");
    assert_eq!([fell, collided, expired], [FRAMES; 3], "each spout's marbles end in their own way");
    assert_eq!((usage.live, usage.refusals), (0, 0));
    assert!(usage.growths > 0 && usage.limit < 2 * usage.peak, "the pool grew only as far as needed");
    Ok(())
}
