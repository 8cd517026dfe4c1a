//! Worn slots, disabled entities, pools and the hierarchy through saves and rollbacks.

use crate::support::*;
use serde_json::Value;
use slotworld::prelude::*;

const BULLETS: PoolId = PoolId::new("bullets");

fn pooled_world(overflow: Overflow) -> World {
    let mut world = World::new();
    let pool = EntityPool::new("bullets", 3).with(Pos(0)).with_recycled(Hits::default, |hits| hits.0.clear());
    world.add_pool(pool.overflow(overflow).lifetime(9)).unwrap();
    world
}

fn fire(world: &mut World) -> Entity {
    world.spawn_from(BULLETS, ()).unwrap().handle
}

/// The world itself, a load of it and a restore of it, the last two over other play.
fn three_ways(world: World, overflow: Overflow) -> [World; 3] {
    let (schema, mut checkpoint) = (schema(), Checkpoint::new());
    let [mut loaded, mut restored] = [(); 2].map(|()| {
        let mut other = pooled_world(overflow);
        let bullet = fire(&mut other);
        other.get_mut::<Hits>(bullet).unwrap().0.push(99);
        other
    });
    schema.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
    schema.capture(&world, &mut checkpoint).unwrap();
    schema.restore(&mut restored, &checkpoint).unwrap();
    [world, loaded, restored]
}

/// The world's save, after replacements in its JSON form.
fn edited(world: &World, replacements: &[(&str, &str)]) -> Result<Vec<u8>, serde_json::Error> {
    let (schema, bytes) = (schema(), schema().save(world).unwrap());
    let mut text = serde_json::to_string(&schema.to_text(&bytes).unwrap()).unwrap();
    for (old, new) in replacements {
        assert_mentions(&text, &[old]);
        text = text.replace(old, new);
    }
    schema.from_text(serde_json::from_str::<Value>(&text)?)
}

#[test]
fn a_worn_slot_retires_and_its_pool_keeps_its_full_capacity() {
    let mut world = pooled_world(Overflow::Refuse);
    let first = fire(&mut world);
    world.despawn(first);
    let worn = edited(&world, &[("1v2", "1v2147483646")]).unwrap();
    schema().load(&mut world, &worn).unwrap();

    let mut old = vec![first];
    for round in 0..5 {
        old.push(fire(&mut world));
        assert!(world.despawn(old[round + 1]));
        world = three_ways(world, Overflow::Refuse).into_iter().nth(1 + round % 2).unwrap();
        world.check_invariants().unwrap();
    }
    let printed: Vec<String> = old[1..].iter().map(Entity::to_string).collect();
    assert_eq!(printed, ["1v2147483646", "1v2147483647", "1v2147483648", "2v1", "2v2"]);
    for mut world in three_ways(world, Overflow::Refuse) {
        (0..3).for_each(|_| _ = fire(&mut world));
        assert!(old.iter().all(|&entity| !world.contains(entity) && world.get::<Pos>(entity).is_none()));
    }
}

#[test]
fn disabled_entities_stay_disabled() {
    let mut world = pooled_world(Overflow::Refuse);
    let bullets: Vec<Entity> = world.spawn_batch((0..1000).map(|n| (Pos(n),))).collect();
    bullets.iter().step_by(2).for_each(|&bullet| world.disable(bullet).unwrap());
    let visible = positions(&world);
    for world in three_ways(world, Overflow::Refuse) {
        assert_eq!((positions(&world), world.get(bullets[2])), (visible.clone(), Some(&Pos(2))));
        assert!(bullets.iter().zip(0..).all(|(&bullet, n)| world.is_enabled(bullet) == (n % 2 == 1)));
    }
}

#[test]
fn leftovers_in_dormant_components_reach_neither_play_nor_the_checksum() {
    let mut world = pooled_world(Overflow::Refuse);
    let piercing = fire(&mut world);
    world.get_mut::<Hits>(piercing).unwrap().0.extend([1, 2, 3]);
    world.despawn(piercing);
    let outcomes = three_ways(world, Overflow::Refuse).map(|mut world| {
        let next = [(); 3].map(|()| fire(&mut world));
        assert!(world.query::<&Hits>().iter().all(|hits| hits.0.is_empty()));
        (next, schema().checksum(&world).unwrap())
    });
    assert_eq!(outcomes, [outcomes[0]; 3]);
}

#[test]
fn every_peer_has_the_same_limit_lifetimes_and_victim() {
    let mut world = pooled_world(Overflow::EvictOldest);
    let [a, b, c] = [(); 3].map(|()| fire(&mut world));
    world.despawn(a);
    world.tick();
    world.set_pool_limit(BULLETS, 4).unwrap();
    let [d, _] = [(); 2].map(|()| fire(&mut world));
    for mut world in three_ways(world, Overflow::EvictOldest) {
        assert_eq!([b, d].map(|bullet| world.lifetime(bullet)), [Some(8), Some(9)]);
        assert_eq!([(); 3].map(|()| world.spawn_from(BULLETS, ()).unwrap().evicted), [b, c, d].map(Some));
    }
}

#[test]
fn the_checksum_covers_every_feature_and_no_counter() {
    let checksum_after = |change: fn(&mut World, [Entity; 3])| {
        let mut world = pooled_world(Overflow::Refuse);
        let bullets @ [a, b, c] = [(); 3].map(|()| fire(&mut world));
        [b, c].into_iter().for_each(|child| world.set_parent(child, a).unwrap());
        change(&mut world, bullets);
        schema().checksum(&world).unwrap()
    };
    let changes: [fn(&mut World, [Entity; 3]); 9] = [
        |_, _| (),
        |world, _| world.set_pool_limit(BULLETS, 4).unwrap(),
        |world, [a, ..]| world.set_lifetime(a, 8).unwrap(),
        |world, [.., c]| world.disable(c).unwrap(),
        |world, [a, b, _]| world.set_parent(b, a).unwrap(),
        |world, [.., c]| _ = world.remove_parent(c),
        |world, _| world.send(Hit(0)),
        |world, _| _ = world.insert_resource(Score(0)),
        |world, _| world.tick(),
    ];
    let sums = changes.map(checksum_after);
    assert_eq!(std::collections::HashSet::from(sums).len(), sums.len());
    let counters_only = checksum_after(|world, _| {
        assert!(world.spawn_from(BULLETS, ()).is_err());
        world.reserve::<(Vel, Frozen)>(100);
        world.reserve_events::<Hit>(100);
    });
    assert_eq!(counters_only, sums[0]);
}

#[test]
fn a_loop_of_parents_in_a_file_is_refused_with_nothing_changed() {
    let mut world = pooled_world(Overflow::Refuse);
    let [a, b, c] = spawn_row(&mut world);
    let outside = world.spawn(());
    for (child, parent) in [(b, a), (c, b), (outside, c)] {
        world.set_parent(child, parent).unwrap();
    }
    let before = schema().checksum(&world).unwrap();
    for child in ["1v1", "3v1"] {
        let refusal =
            match edited(&world, &[("\"children\":[\"4v1\"]", &format!("\"children\":[\"{child}\"]"))]) {
                Ok(bytes) => schema().load(&mut world, &bytes).unwrap_err().to_string(),
                Err(error) => error.to_string(),
            };
        assert_mentions(refusal, &["damaged"]);
        assert_eq!(schema().checksum(&world).unwrap(), before);
    }
}

#[test]
fn pools_that_a_save_does_not_have_come_out_the_same_whatever_was_played_before() {
    let schema = schema().pool_resource::<Hits>("sounds");
    let from_before_the_pools = schema.save(&World::new()).unwrap();
    let [fresh, played] = [0, 9].map(|spawns| {
        let mut world = pooled_world(Overflow::Grow);
        let mut sounds = Pool::builder(2, Hits::default, |_| ()).overflow(Overflow::Grow).build().unwrap();
        (0..spawns).for_each(|_| _ = (fire(&mut world), sounds.acquire()));
        world.insert_resource(sounds);
        schema.load(&mut world, &from_before_the_pools).unwrap();
        world
    });
    assert_eq!(schema.diff(&fresh, &played).unwrap(), []);
}
