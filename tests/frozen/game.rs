//! The types, set-up and systems of the frozen game.

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

/// Tracked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u32);

/// Tracked, and sometimes NaN, which has changed at every tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heat(pub f32);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mass(pub f32);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Burning;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aims(pub Entity, pub PoolId);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail(pub Vec<u32>);

#[derive(Debug, Default)]
pub struct Sprite;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hit(pub Entity);

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Score(pub u64);

pub const POOLS: [PoolId; 4] =
    [PoolId::new("refusing"), PoolId::new("growing"), PoolId::new("oldest"), PoolId::new("least")];

pub fn schema() -> Schema {
    Schema::new()
        .component::<Health>("health")
        .component::<Heat>("heat")
        .component::<Mass>("mass")
        .component::<Burning>("burning")
        .component::<Aims>("aims")
        .component::<Trail>("trail")
        .transient_component("sprite", Sprite::default)
        .event::<Hit>("hit")
        .resource::<Score>("score")
        .resource::<Arena<u32>>("arena")
        .pool_resource::<u32>("voices")
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.track::<Health>();
    world.track::<Heat>();
    let pools = [
        EntityPool::new("refusing", 6).with(Mass(1.0)).lifetime(7),
        EntityPool::new("growing", 2)
            .with_recycled(Trail::default, |trail| trail.0.clear())
            .overflow(Overflow::GrowTo(30)),
        EntityPool::new("oldest", 9)
            .with(Health(5))
            .with(Mass(0.5))
            .overflow(Overflow::EvictOldest)
            .lifetime(40),
        EntityPool::new("least", 24)
            .with(Heat(3.0))
            .overflow(Overflow::EvictLeastImportant)
            .importance(|heat: &Heat| heat.0),
    ];
    for pool in pools {
        world.add_pool(pool).unwrap();
    }
    let voices = Pool::builder(5, || 0_u32, |voice| *voice = 0).overflow(Overflow::EvictLeastImportant);
    world.insert_resource(voices.importance(|voice| *voice % 7).build().unwrap());
    world.insert_resource(Arena::<u32>::new());
    world.insert_resource(Score(0));
    world
}

/// Few distinct values, so that a pool has ties to break.
pub fn heat(seed: u32) -> Heat {
    Heat(if seed.is_multiple_of(23) { f32::from_bits(0x7fc0_0000) } else { (seed % 6) as f32 })
}

fn fight(mut units: Query<(Entity, &mut Health, Option<&Aims>)>, mut commands: Commands) {
    units.par_for_each_with(&mut commands, |commands, (unit, health, aims)| {
        if health.0.is_multiple_of(3) {
            return;
        }
        health.0 = health.0.wrapping_mul(31).wrapping_add(7) % 1009;
        let other = aims.map_or(unit, |aims| aims.0);
        match health.0 % 29 {
            0 | 1 => commands.despawn(other),
            2 => commands.insert(unit, (Burning, heat(health.0))),
            3 => commands.remove::<Heat>(other),
            4 => commands.send(Hit(other)),
            5 => commands.disable(other),
            6 => commands.set_parent(other, unit),
            7 => commands.set_lifetime(other, health.0 % 50),
            8 => {
                let child = commands.spawn((Mass(0.25), Sprite));
                commands.set_parent(child, unit);
            }
            9..=13 => _ = commands.spawn_from(POOLS[3], (heat(health.0),)),
            14 => {
                let member = commands.spawn_from(POOLS[health.0 as usize % 4], ());
                commands.set_parent(other, member);
            }
            _ => {}
        }
    });
}

fn settle(mut bodies: Query<(&mut Mass, Option<&Burning>), Or<(With<Health>, Without<Sprite>)>>) {
    bodies
        .par_for_each(|(mass, burning)| mass.0 = mass.0 * if burning.is_some() { 0.7 } else { 0.99 } + 0.013);
}

fn keep_score(
    mut bodies: Query<&Mass, IncludeDisabled>,
    (hits, hurt, tree): (EventReader<Hit>, Changes<Health>, &Hierarchy),
    mut score: ResMut<Score>,
) {
    let mass = bodies.par_fold(|| 0.0_f32, |sum, mass| sum + mass.0, |a, b| a + b);
    let entities = hits.iter().map(|hit| hit.0).chain(hurt.changed().iter().copied()).chain(tree.roots());
    let numbers = entities.map(Entity::to_bits).chain([mass.to_bits().into()]);
    score.0 = numbers.fold(score.0, |score, number| score.rotate_left(5) ^ number);
}

fn wake(sleepers: Query<Entity, OnlyDisabled>, mut commands: Commands) {
    sleepers.iter().step_by(5).for_each(|sleeper| commands.enable(sleeper));
}

pub fn new_schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(fight).add(settle).flush().add(keep_score);
    schedule.add(wake.run_if(|score: Res<Score>| score.0.is_multiple_of(4)));
    schedule
}
