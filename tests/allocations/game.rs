//! A game that uses every feature, and whose population rises and falls.
//!
//! Guns fire pooled bullets from a parallel loop, in volleys. Some bullets get a child spark, catch
//! fire or are disabled. They go by lifetime or by command, and events and changes feed the score.

use serde::{Deserialize, Serialize};
use slotworld::{Parallelism, prelude::*};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pos(pub u32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Vel(pub u32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gun(pub u32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spark;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Burning(pub u8);

#[derive(Serialize, Deserialize)]
pub struct Hits(pub Vec<u32>);

impl Hits {
    fn new() -> Self {
        Self(Vec::with_capacity(4))
    }
}

impl Clone for Hits {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Hit(pub u32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Frame(pub u32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Score(pub u32);

pub const BULLETS: PoolId = PoolId::new("bullets");

pub fn schema() -> Schema {
    schema_without_sounds().pool_resource::<u32>("sounds")
}

pub fn schema_without_sounds() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Gun>("gun")
        .component::<Spark>("spark")
        .component::<Burning>("burning")
        .component::<Hits>("hits")
        .event::<Hit>("hit")
        .resource::<Frame>("frame")
        .resource::<Score>("score")
}

/// The set-up alone. Both pools start small and grow.
pub fn new_world(bullets_own_buffers: bool) -> World {
    let mut world = World::new();
    world.track::<Pos>();
    let mut bullets = EntityPool::new("bullets", 4).overflow(Overflow::Grow).with(Pos(0)).with(Vel(0));
    if bullets_own_buffers {
        bullets = bullets.with_recycled(Hits::new, |hits| hits.0.clear());
    }
    world.add_pool(bullets.lifetime(8)).unwrap();
    let sounds = Pool::builder(1, || 0_u32, |frames| *frames = 0).overflow(Overflow::GrowTo(24));
    world.insert_resource(sounds.build().unwrap());
    world.insert_resource(Frame(0));
    world.insert_resource(Score(0));
    world
}

pub fn add_guns(world: &mut World, guns: u32) {
    world.spawn_batch((0..guns).map(|gun| (Gun(gun),)));
}

fn fire(mut guns: Query<&Gun>, frame: Res<Frame>, mut commands: Commands) {
    guns.par_for_each_with(&mut commands, |commands, gun| {
        if gun.0 % 4 < frame.0 % 20 / 4 {
            let bullet = commands.spawn_from(BULLETS, (Vel((gun.0 + frame.0) % 20),));
            if gun.0 % 3 == 0 {
                let spark = commands.spawn((Spark,));
                commands.set_parent(spark, bullet);
                commands.set_lifetime(spark, 3 + gun.0 % 9);
            }
        }
    });
}

fn fly(mut bullets: Query<(&mut Pos, &Vel)>) {
    bullets.par_for_each(|(pos, vel)| pos.0 += vel.0);
}

fn collide(mut bullets: Query<(Entity, &Pos, Option<&mut Hits>)>, mut commands: Commands) {
    bullets.par_for_each_with(&mut commands, |commands, (bullet, pos, hits)| match pos.0 % 16 {
        1 => commands.despawn(bullet),
        2 => commands.insert(bullet, (Burning(1),)),
        4 => commands.remove::<Burning>(bullet),
        5 => commands.disable(bullet),
        6 | 7 => {
            hits.into_iter().filter(|hits| hits.0.len() < 4).for_each(|hits| hits.0.push(pos.0));
            commands.send(Hit(pos.0));
        }
        _ => {}
    });
}

fn keep_score(hits: EventReader<Hit>, moves: Changes<Pos>, tree: &Hierarchy, mut score: ResMut<Score>) {
    score.0 = score.0.wrapping_add((hits.len() + moves.changed().len() + tree.links().count()) as u32);
}

fn play_sounds(hits: EventReader<Hit>, mut sounds: ResMut<Pool<u32>>) {
    sounds.values_mut().for_each(|frames| *frames -= 1);
    sounds.retain(|_, frames| *frames > 0);
    hits.iter().for_each(|hit| drop(sounds.acquire_with(|frames| *frames = 1 + hit.0 % 3)));
}

pub fn new_schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.set_parallelism(Parallelism::Always).add(fire).add(fly).add(keep_score).add(play_sounds).flush();
    schedule.add(collide).add(|mut frame: ResMut<Frame>| frame.0 += 1);
    schedule
}

pub fn step(world: &mut World, schedule: &mut Schedule) {
    schedule.run(world).unwrap();
    world.tick();
}
