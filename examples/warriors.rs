//! Two bases share a ring of ten warriors. Each recruit past the tenth replaces the oldest, of
//! either team, and takes over its trophy bag: empty, but with its memory.

use slotworld::prelude::*;

const RING: usize = 10;
const RECRUITS: usize = 25;
const FULL_HEALTH: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Team {
    Red,
    Blue,
}

#[derive(Clone)]
struct Health(u32);

struct Trophies(Vec<Entity>);

struct Base {
    team: Team,
    barracks: PoolId,
}

fn main() -> Result<(), slotworld::Error> {
    let mut world = World::new();
    let barracks = world.add_pool(
        EntityPool::new("warriors", RING)
            .with(Team::Red)
            .with(Health(FULL_HEALTH))
            .with_recycled(|| Trophies(Vec::new()), |trophies| trophies.0.clear())
            .overflow(Overflow::EvictOldest),
    )?;
    let bases = [Team::Red, Team::Blue].map(|team| Base { team, barracks });

    let mut roll: Vec<Entity> = Vec::new();
    for (number, base) in bases.iter().cycle().take(RECRUITS).enumerate() {
        let recruit = world.spawn_from(base.barracks, (base.team,))?;
        assert_eq!(recruit.evicted, number.checked_sub(RING).map(|oldest| roll[oldest]));

        let mut warriors = world.query_mut::<(&mut Health, &mut Trophies)>();
        let (health, trophies) = warriors.get_mut(recruit.handle).expect("the recruit is alive");
        assert!(health.0 == FULL_HEALTH && trophies.0.is_empty(), "nothing of the last life is left");
        assert!(number <= RING || trophies.0.capacity() > 0, "the bag is an old one");

        // The recruit fights the newest warrior of the other team.
        health.0 -= 30;
        trophies.0.push(roll.last().copied().unwrap_or(Entity::DANGLING));
        roll.push(recruit.handle);
    }

    let (retired, serving) = roll.split_at(RECRUITS - RING);
    assert!(retired.iter().all(|&warrior| !world.contains(warrior)), "old handles stay dead");
    assert!(world.pool_members(barracks).eq(serving.iter().copied()));
    for base in &bases {
        let strength = world.query::<&Team>().iter().filter(|team| **team == base.team).count();
        println!("{:?} has {strength} warriors", base.team);
        assert_eq!(strength, RING / 2);
    }
    println!("{}", world.pool_usage(barracks).expect("the pool was added"));
    Ok(())
}
