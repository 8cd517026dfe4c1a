//! Relations.

use crate::support::*;
use slotworld::{Error, RelationsMut, prelude::*};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct InBag;

struct Leashed;

fn sources<T: Send + Sync + 'static>(world: &World, target: Entity) -> Vec<Entity> {
    world.relations::<T>().sources(target).collect()
}

fn with_bags() -> World {
    let mut world = World::new();
    world.add_relation(Relation::<InBag>::new().despawn_sources()).unwrap();
    world
}

#[test]
fn both_lookups_give_the_oldest_edge_first() {
    let mut world = World::new();
    let [a, b, c] = spawn_row(&mut world);
    assert!(world.relations::<Hit>().is_empty() && world.unrelate::<Hit>(a, b).is_none());
    for (source, value, target) in [(c, 1, a), (b, 2, c), (b, 3, a), (a, 4, a), (c, 5, a)] {
        world.relate(source, Hit(value), target).unwrap();
    }
    let hits = world.relations::<Hit>();
    assert!(hits.incoming(a).eq([(c, &Hit(5)), (b, &Hit(3)), (a, &Hit(4))]) && hits.targets(b).eq([c, a]));
    assert_eq!((hits.len(), hits.get(b, c), hits.get(c, b)), (4, Some(&Hit(2)), None));

    assert_eq!((world.unrelate(c, a), world.unrelate::<Hit>(c, a)), (Some(Hit(5)), None));
    world.relate(c, Hit(6), a).unwrap();
    assert_eq!(sources::<Hit>(&world, a), [b, a, c]);
}

#[test]
fn edges_vanish_with_either_end_and_stale_handles_find_none() {
    let mut world = World::new();
    let [a, old, c] = spawn_row(&mut world);
    [(a, old), (old, c), (old, old), (a, c)]
        .into_iter()
        .for_each(|it| world.relate(it.0, Hit(0), it.1).unwrap());
    world.despawn(old);
    assert!(world.relations().iter().eq([(a, &Hit(0), c)]));

    let [new] = spawn_row(&mut world);
    [(a, new), (new, c)].into_iter().for_each(|it| world.relate(it.0, Hit(1), it.1).unwrap());
    for dead in [old, Entity::DANGLING] {
        for (source, target) in [(a, dead), (dead, c)] {
            assert!(
                matches!(world.relate(source, Hit(2), target), Err(Error::NoSuchEntity(it)) if it == dead)
            );
            assert_eq!(world.unrelate::<Hit>(source, target), None);
        }
        assert!(
            sources::<Hit>(&world, dead).is_empty() && world.relations::<Hit>().targets(dead).count() == 0
        );
    }
    assert_eq!(world.relations::<Hit>().len(), 3);
}

#[test]
fn an_exclusive_source_moves_to_its_new_target_unless_that_is_dead() {
    let mut world = World::new();
    world.add_relation(Relation::<Hit>::new().exclusive()).unwrap();
    let [a, b, x, y] = spawn_row(&mut world);
    for (source, value, target) in [(a, 1, x), (b, 2, y), (a, 3, y), (b, 4, y)] {
        world.relate(source, Hit(value), target).unwrap();
    }
    assert!(world.relate(a, Hit(5), Entity::DANGLING).is_err());
    assert!(world.relations().incoming(y).eq([(b, &Hit(4)), (a, &Hit(3))]));
    assert!(sources::<Hit>(&world, x).is_empty());
}

#[test]
fn rules_that_contradict_earlier_ones_or_the_edges_are_refused() {
    let mut world = with_bags();
    world.add_relation(Relation::<InBag>::new().despawn_sources()).unwrap();
    assert_mentions(world.add_relation(Relation::<InBag>::new()).unwrap_err(), &["InBag", "other rules"]);

    let [a, b] = spawn_row(&mut world);
    [a, b].into_iter().for_each(|target| world.relate(a, Hit(0), target).unwrap());
    let refused = world.add_relation(Relation::<Hit>::new().exclusive()).unwrap_err();
    assert_mentions(refused, &["Hit", "exclusive", "1v1"]);
    world.unrelate::<Hit>(a, a);
    world.add_relation(Relation::<Hit>::new().exclusive()).unwrap();
    world.check_invariants().unwrap();
}

/// Notes when it is dropped.
struct Witness(usize, Arc<Mutex<Vec<usize>>>);

impl Drop for Witness {
    fn drop(&mut self) {
        self.1.lock().unwrap().push(self.0);
    }
}

#[test]
fn sources_go_in_the_stated_order_whichever_relation_was_added_first() {
    for bags_first in [true, false] {
        let (mut world, log) = (if bags_first { with_bags() } else { World::new() }, Arc::default());
        world.add_relation(Relation::<Leashed>::new().despawn_sources()).unwrap();
        world.add_relation(Relation::<InBag>::new().despawn_sources()).unwrap();
        let all: Vec<Entity> = (0..8).map(|at| world.spawn((Witness(at, Arc::clone(&log)),))).collect();
        [(5, 3), (1, 3), (0, 1), (3, 0), (7, 6)]
            .into_iter()
            .for_each(|it| world.relate(all[it.0], InBag, all[it.1]).unwrap());
        [(2, 3), (5, 3), (3, 4)]
            .into_iter()
            .for_each(|it| world.relate(all[it.0], Leashed, all[it.1]).unwrap());
        world.set_parent(all[6], all[2]).unwrap();

        assert!(world.despawn(all[3]));
        assert_eq!(*log.lock().unwrap(), [3, 1, 6, 2, 5, 0, 7]);
        assert!(world.contains(all[4]) && world.relations::<InBag>().is_empty());
        world.check_invariants().unwrap();
    }
}

#[test]
fn sources_follow_a_target_that_expires_or_is_evicted_and_not_one_that_lets_them_go() {
    let mut world = with_bags();
    let pool = world.add_pool(EntityPool::new("bags", 1).overflow(Overflow::EvictOldest)).unwrap();
    let (pooled, [timed, a, b, free]) = (world.spawn_from(pool, ()).unwrap().handle, spawn_row(&mut world));
    [(a, pooled), (b, timed), (free, timed)]
        .into_iter()
        .for_each(|it| world.relate(it.0, InBag, it.1).unwrap());
    world.unrelate::<InBag>(free, timed);
    world.set_lifetime(timed, 1).unwrap();
    world.tick();
    world.spawn_from(pool, ()).unwrap();
    assert_eq!([a, b, free].map(|it| world.contains(it)), [false, false, true]);
}

#[test]
fn a_chain_a_loop_and_a_star_of_a_million_are_safe_on_a_small_stack() {
    const COUNT: usize = 1_000_000;
    let shapes: [fn(usize) -> usize; 3] = [|at| at.saturating_sub(1), |at| (at + 1) % COUNT, |_| 0];
    let play = move || {
        for target_of in shapes {
            let mut world = with_bags();
            let all: Vec<Entity> = world.spawn_batch((0..COUNT).map(|_| ())).collect();
            (0..COUNT).for_each(|at| world.relate(all[at], InBag, all[target_of(at)]).unwrap());
            assert!(world.despawn(all[0]) && world.is_empty() && world.relations::<InBag>().is_empty());
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(play).unwrap().join().unwrap();
}

#[test]
fn systems_and_commands_relate_and_unrelate() {
    fn aim(all: Query<Entity, With<Pos>>, mut hits: RelationsMut<Hit>, mut commands: Commands) {
        let [a, b] = [0, 1].map(|at| all.iter().nth(at).unwrap());
        hits.relate(a, Hit(1), b).unwrap();
        hits.relate(b, Hit(2), a).unwrap();
        assert_eq!(hits.unrelate(b, a), Some(Hit(2)));
        let [bag, coin] = [(); 2].map(|()| commands.spawn(()));
        commands.relate(coin, InBag, bag);
        commands.relate(bag, InBag, a);
        commands.relate(b, InBag, a);
        commands.unrelate::<InBag>(b, a);
        commands.relate(b, InBag, Entity::DANGLING);
    }
    fn count(hits: Relations<Hit>, bags: Relations<InBag>, mut score: ResMut<Score>) {
        score.0 = 10 * hits.len() as i32 + bags.len() as i32;
    }
    let (mut world, mut schedule) = (with_bags(), Schedule::new());
    let [a, b] = spawn_row(&mut world);
    world.insert_resource(Score(0));
    schedule.add(aim).add(count).run(&mut world).unwrap();
    assert!(schedule.plan().contains("count (after aim: Hit)"));
    assert_eq!((world.resource(), schedule.skipped_commands()), (Some(&Score(10)), 1));
    world.despawn(a);
    assert!(world.query::<Entity>().iter().eq([b]) && world.relations::<Hit>().is_empty());
}

#[test]
fn rules_stay_through_a_restore_and_a_checkpoint_that_breaks_them_is_refused() {
    let (schema, mut world, mut early) =
        (schema().relation::<InBag>("in_bag"), World::new(), Checkpoint::new());
    let [a, b, c] = spawn_row(&mut world);
    [b, c].into_iter().for_each(|bag| world.relate(a, InBag, bag).unwrap());
    schema.capture(&world, &mut early).unwrap();

    let mut other = with_bags();
    schema.restore(&mut other, &early).unwrap();
    other.despawn(b);
    assert!(other.query::<Entity>().iter().eq([c]));

    world.despawn(c);
    world.add_relation(Relation::<InBag>::new().exclusive()).unwrap();
    assert_mentions(schema.restore(&mut world, &early).unwrap_err(), &["InBag", "exclusive", "checkpoint"]);
    assert!(!world.contains(c));
}

#[test]
fn edges_between_entities_that_have_many_are_found_through_any_churn() {
    let (schema, mut world, mut model) =
        (Schema::new().relation::<u32>("likes"), World::new(), std::collections::BTreeMap::new());
    let (mut replica, mut base, mut delta) = (World::new(), Checkpoint::new(), Vec::new());
    let (mut all, mut random) = (Vec::from_iter((0..30).map(|_| world.spawn(()))), 1_u64);
    schema.load(&mut replica, &schema.save(&world).unwrap()).unwrap();
    for round in 0..60 {
        schema.capture(&world, &mut base).unwrap();
        for value in 0..200_u32 {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (a, b) = (all[(random >> 33) as usize % 30], all[(random >> 45) as usize % 30]);
            if value % 3 == 0 {
                assert_eq!(world.unrelate::<u32>(a, b), model.remove(&(a, b)));
            } else {
                world.relate(a, value, b).unwrap();
                model.insert((a, b), value);
            }
        }
        let gone = std::mem::replace(&mut all[round % 30], world.spawn(()));
        world.despawn(gone);
        model.retain(|&(a, b), _| a != gone && b != gone);
        match round % 10 {
            3 => world.shrink_to_fit(),
            7 => world.reserve_relations::<u32>(1000),
            _ => {}
        }
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        let mut wrong = delta.clone();
        wrong[28] ^= 1;
        slotworld::reseal(&mut wrong);
        assert!(schema.apply_delta(&mut replica, &wrong).is_err());
        replica.check_invariants().unwrap();
        schema.apply_delta(&mut replica, &delta).unwrap();

        // The way back moves edges to the fronts of their lists.
        let (mut past, mut now, mut back) = (World::new(), Checkpoint::new(), Vec::new());
        schema.restore(&mut past, &base).unwrap();
        schema.capture(&world, &mut now).unwrap();
        schema.delta_into(&mut now, &mut past, &mut back).unwrap();
        [&back, &delta].iter().for_each(|delta| schema.apply_delta(&mut replica, delta).unwrap());
        for world in [&world, &replica] {
            world.check_invariants().unwrap();
            for (&a, &b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
                assert_eq!(world.relations::<u32>().get(a, b), model.get(&(a, b)));
            }
        }
    }
}
