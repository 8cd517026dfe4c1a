//! `Schema::digest`. Peers on different releases compare digests, so the values here never change.

use crate::digest_spec::{digest_of, width};
use crate::game::*;
use crate::golden::loaded;
use crate::sets;
use slotworld::{Error, prelude::*};

fn widths(name: &str, bytes: &[u8]) -> usize {
    match name {
        "burning" | "aims" => 0,
        "likes" => 1,
        "health" => 4,
        "pos" | "cursed" => 8,
        "links" => width::<Links>(bytes),
        "order" => width::<Order>(bytes),
        _ => panic!("no width for `{name}`"),
    }
}

/// Requires this digest of the world as it is, once it tracks writes, and by the specification.
#[track_caller]
fn assert_digest(schema: &Schema, mut world: World, golden: u64) {
    let untracked = schema.digest(&mut world).unwrap();
    assert_eq!(untracked, digest_of(&schema.save(&world).unwrap(), widths), "the specification differs");
    assert_eq!(schema.checksum(&world).unwrap(), untracked);
    world.track_writes();
    assert_eq!([(); 2].map(|()| schema.digest(&mut world).unwrap()), [untracked; 2]);
    assert_eq!(schema.checksum(&world).unwrap(), untracked);
    assert_eq!(untracked, golden, "{untracked:#x}");
}

#[test]
fn an_empty_world_has_its_golden_digest() {
    assert_digest(&Schema::new(), World::new(), 0xd19b_67b2_d77d_4003);
}

#[test]
fn a_world_with_every_kind_of_state_in_format_1_has_its_golden_digest() {
    for world in [played(), loaded(include_bytes!("../golden/v1-world.sav"))] {
        assert_digest(&schema(), world, 0xb285_9ad4_4878_5902);
    }
}

#[test]
fn a_world_with_a_retired_slot_has_its_golden_digest() {
    assert_digest(&schema(), loaded(include_bytes!("../golden/v1-retired.sav")), 0xeee3_1d1c_02d3_6ed4);
}

#[test]
fn a_world_with_sets_and_kept_events_has_its_golden_digest() {
    assert_digest(&sets::schema(), sets::played().0, 0x6db5_b3bf_79f1_2908);
}

#[test]
fn a_world_of_many_pages_has_its_golden_digest() {
    let (schema, mut world) = (schema().relation::<u8>("likes").sparse::<u64>("cursed"), set_up());
    let units: Vec<Entity> = world.spawn_batch((0..700).map(|n| (pos(n as f32), Health(n)))).collect();
    for (n, &unit) in units.iter().enumerate().skip(1) {
        world.relate(unit, n as u8, units[n * n % 90]).unwrap();
        world.relate(units[n % 50], 1_u8, unit).unwrap();
        world.sparse_mut().insert(unit, n as u64).unwrap();
        match n % 5 {
            0 => world.insert(unit, (Order::Say("a long speech ".repeat(n % 200)), Sprite(1))).unwrap(),
            1 => world.set_parent(unit, units[n / 100 * 5]).unwrap(),
            2 => world.set_lifetime(unit, n as u32 % 9 + 1).unwrap(),
            3 => world.disable(unit).unwrap(),
            _ => {}
        }
    }
    (0..3).for_each(|_| world.tick());
    world.despawn_batch(units.iter().copied().skip(4).step_by(15));
    assert_digest(&schema, world, 0x5bb4_b03f_7eb0_29f4);
}

#[test]
fn it_follows_the_specification_while_a_tracked_table_grows_and_shrinks_across_pages() {
    let (schema, mut world) = (schema(), set_up());
    world.track_writes();
    for len in [31, 32, 33, 32, 65, 64, 33, 0, 64, 65, 1, 97, 96] {
        world.despawn_batch(order_of(&world).into_iter().skip(len));
        world.spawn_batch((world.len()..len).map(|n| (Health(n as u32),)));
        world.tick();
        assert_eq!(
            schema.digest(&mut world).unwrap(),
            digest_of(&schema.save(&world).unwrap(), widths),
            "{len}"
        );
    }
}

#[test]
fn many_kept_events_follow_the_specification_through_laps_rollbacks_and_deltas() {
    let (schema, mut ring, mut delta) =
        (Schema::new().event::<u8>("likes"), CheckpointRing::new(4), Vec::new());
    let [mut world, mut replica] = [(); 2].map(|()| {
        let mut world = World::new();
        world.keep_events::<u8>(6);
        world.track_writes();
        world
    });
    let mut base = Checkpoint::new();
    for step in 0..300_u32 {
        schema.capture(&replica, &mut base).unwrap();
        ring.capture(&schema, &world, world.ticks()).unwrap();
        // The number of kept events rises and falls across the one at which pages begin.
        let events = if step / 40 % 2 == 0 { 1024 } else { step * step * 37 % 1900 };
        (0..events).for_each(|n| world.send((n * 7 + step) as u8));
        world.tick();
        if step % 7 == 6 {
            let frame = world.ticks() - 3;
            ring.restore(&schema, &mut world, frame).unwrap();
        }
        let expected = digest_of(&schema.save(&world).unwrap(), widths);
        assert_eq!(
            [schema.digest(&mut world).unwrap(), schema.checksum(&world).unwrap()],
            [expected; 2],
            "{step}"
        );
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        schema.apply_delta(&mut replica, &delta).unwrap();
        assert_eq!(schema.digest(&mut replica).unwrap(), expected, "{step}");
    }
}

#[test]
fn a_delta_of_format_1_applies_though_it_hashed_many_kept_events_in_one_piece() {
    let (schema, mut world) = (Schema::new().event::<u8>("likes"), World::new());
    world.keep_events::<u8>(5);
    schema.load(&mut world, include_bytes!("../golden/0.1.1-many-events.sav")).unwrap();
    schema.apply_delta(&mut world, include_bytes!("../golden/0.1.1-many-events.delta")).unwrap();
    assert!(world.events::<u8>().iter().copied().eq((0..1100_u32).map(|n| (n * 7 + 6) as u8)));
    assert_digest(&schema, world, 0x3da6_f2bc_ee10_e5da);
}

#[test]
fn many_kept_removals_have_one_digest_with_and_without_the_cache() {
    let (schema, mut world) = (Schema::new().component::<u32>("health"), World::new());
    world.report_lifecycle::<u32>();
    world.keep_events::<slotworld::Removed<u32>>(8);
    world.track_writes();
    let mut digests = std::collections::BTreeSet::new();
    for step in 0..30 {
        let units: Vec<Entity> = world.spawn_batch((0..700 + step).map(|n: u32| (n,))).collect();
        world.despawn_batch(units);
        world.tick();
        let mut loaded = World::new();
        loaded.report_lifecycle::<u32>();
        schema.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
        let digest = schema.digest(&mut world).unwrap();
        assert!(digest == schema.checksum(&loaded).unwrap() && digests.insert(digest), "{step}");
    }
}

#[test]
fn the_hashes_that_one_schema_has_left_in_a_world_do_not_mislead_another() {
    let schemas = || {
        let names = [["a", "b", "c"], ["b", "a", "d"]];
        let named = names
            .map(|[a, b, c]| Schema::new().component::<Pos>(a).component::<Health>(b).resource::<Player>(c));
        let transient = Schema::new().transient_component("a", || pos(0.0)).component::<Health>("b");
        named.into_iter().chain([transient.transient_resource("c", || Player(Entity::DANGLING))])
    };
    let new_world = || {
        let mut world = World::new();
        let player = world.spawn((pos(1.0), Health(2)));
        world.insert_resource(Player(player));
        world
    };
    let mut tracked = new_world();
    tracked.track_writes();
    let expected: Vec<u64> = schemas().map(|schema| schema.digest(&mut new_world()).unwrap()).collect();
    assert!(expected[0] != expected[1] && expected[0] != expected[2]);
    for _ in 0..2 {
        assert_eq!(Vec::from_iter(schemas().map(|schema| schema.digest(&mut tracked).unwrap())), expected);
    }
}

#[test]
fn it_fails_as_a_checksum_does_and_is_right_again_afterwards() {
    let (mut world, mut twin) = (played(), played());
    world.track_writes();
    let expected = schema().digest(&mut twin).unwrap();
    assert!(matches!(Schema::new().digest(&mut world), Err(Error::NotInSchema { .. })));
    let in_scope = world.resource_scope(|world, _: &mut Player| schema().digest(world)).unwrap();
    assert!(matches!(in_scope, Err(Error::ResourceInScope { .. })));
    assert_eq!(schema().digest(&mut world).unwrap(), expected);
}
