//! Old saves in later versions of a game.

use crate::game::*;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use slotworld::{Error, PoolState};

mod v2 {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    pub struct Place {
        pub x: f32,
        pub y: f32,
    }

    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    pub struct Health {
        pub now: u32,
        pub max: u32,
    }
}

fn version_1() -> (Vec<u8>, [Entity; 4]) {
    let mut world = World::new();
    let [a, asleep] = [1, 2].map(|n| world.spawn((pos(n as f32), Health(n))));
    let [b, asleep_too] = [3, 4].map(|n| world.spawn((pos(n as f32), Health(n), Burning)));
    world.disable(asleep).unwrap();
    world.disable(asleep_too).unwrap();
    world.spawn((Links { leader: b, target: None, squad: vec![a] },));
    let schema = Schema::new().component::<Pos>("pos").component::<Health>("health");
    let schema = schema.component::<Burning>("burning").component::<Links>("links");
    (schema.save(&world).unwrap(), [a, b, asleep, asleep_too])
}

fn version_2() -> Schema {
    let schema = Schema::new().component::<v2::Place>("place").renamed("pos", "place").dropped("burning");
    schema
        .component::<Links>("links")
        .component::<v2::Health>("health")
        .version("health", 2)
        .component::<u8>("new")
}

fn widen(old: Health) -> v2::Health {
    v2::Health { now: old.0, max: 100 }
}

#[test]
fn a_moved_a_widened_and_a_dropped_type_load_with_handles_intact() {
    let ((save, [a, b, asleep, asleep_too]), mut world) = (version_1(), World::new());
    version_2().migration("health", 1, widen).load(&mut world, &save).unwrap();
    world.check_invariants().unwrap();
    assert_eq!(world.get(b), Some(&v2::Place { x: 3.0, y: -3.0 }));
    assert_eq!(world.get(asleep_too), Some(&v2::Health { now: 4, max: 100 }));
    assert_eq!(world.query::<&Links>().single().unwrap().leader, b);
    assert!(world.query::<Entity>().filtered::<With<v2::Place>>().iter().eq([a, b]));
    assert!(world.query::<Entity>().filtered::<OnlyDisabled>().iter().eq([asleep, asleep_too]));
    assert_eq!(world.query::<&v2::Place>().slices().count(), 1);
}

#[test]
fn without_a_migration_the_error_names_the_type_and_both_versions() {
    let error = version_2().load(&mut World::new(), &version_1().0).unwrap_err();
    assert!(matches!(error, Error::Version { saved: 1, current: 2, .. }));
    assert_says(error, &["`health`", "version 1", "version 2", "no migration"]);
}

#[test]
fn a_newer_version_is_refused() {
    let mut world = World::new();
    world.spawn((Health(1),));
    let schema = version_2().migration("health", 1, widen);
    let error = schema.load(&mut World::new(), &crate::game::schema().save(&world).unwrap()).unwrap_err();
    assert_says(error, &["`health`", "version 3", "newer", "version 2"]);
}

#[test]
fn migrations_chain_and_a_gap_is_an_error() {
    let base = || {
        Schema::new()
            .dropped("pos")
            .dropped("burning")
            .dropped("links")
            .component::<u64>("health")
            .version("health", 3)
    };
    let last = |health: v2::Health| u64::from(health.now + health.max);
    let ((save, [a, ..]), mut world) = (version_1(), World::new());
    base().migration("health", 2, last).migration("health", 1, widen).load(&mut world, &save).unwrap();
    assert_eq!(world.get(a), Some(&101_u64));
    for gap in [base().migration("health", 2, last), base().migration("health", 1, widen)] {
        assert!(matches!(gap.load(&mut world, &save), Err(Error::Version { saved: 1, current: 3, .. })));
    }
}

#[test]
fn an_unknown_name_is_an_error_that_lists_the_known_ones() {
    let schema =
        Schema::new().component::<Pos>("pos").component::<Health>("health").resource::<Burning>("burning");
    assert_says(schema.load(&mut World::new(), &version_1().0).unwrap_err(), &["`burning`", "[health, pos]"]);
}

#[test]
fn renamed_or_retyped_fields_are_an_error_at_any_depth() {
    macro_rules! refused {
        ($($fields:tt)*) => {{
            #[derive(Clone, Serialize, Deserialize)]
            struct Changed { $($fields)* }
            #[derive(Clone, Serialize, Deserialize)]
            enum Order { Idle, Say(String), Go { to: Changed, within: f64 } }
            let mut world = World::new();
            world.spawn((crate::game::Order::Idle,));
            let result = Schema::new().component::<Order>("order").load(&mut World::new(), &schema().save(&world).unwrap());
            matches!(result, Err(Error::ShapeChanged { ref name, .. }) if name == "order")
        }};
    }
    assert!(!refused!(y: f32, x: f32));
    assert!(refused!(x: f32, z: f32));
    assert!(refused!(x: f32, y: u32));
    assert!(!refused!(x: f32, y: f32));
}

#[test]
fn a_type_can_become_transient_but_not_come_back() {
    let mut world = World::new();
    world.track::<Health>();
    let ship = world.spawn((Health(5),));
    world.tick();
    let transient = Schema::new().transient_component("health", || Health(77));
    let (save, mut later) = (schema().save(&world).unwrap(), World::new());
    transient.load(&mut later, &save).unwrap();
    assert_eq!(later.get(ship), Some(&Health(77)));
    assert_says(
        schema().load(&mut world, &transient.save(&later).unwrap()).unwrap_err(),
        &["`health`", "transient"],
    );
}

#[test]
fn resources_events_changes_and_pools_migrate_too() {
    let mut old = set_up();
    old.insert_resource(1_u8);
    old.send(2_u8);
    let ship = old.spawn((Health(3),));
    old.tick();
    let voice = old.resource_mut::<Pool<Vec<u8>>>().unwrap().acquire_with(|it| it.push(4)).unwrap().handle;
    let save = schema().resource::<u8>("level").event::<u8>("beep").save(&old).unwrap();

    let mut schema =
        Schema::new().resource::<u16>("level").event::<u16>("beep").pool_resource::<usize>("voices");
    for name in ["level", "beep"] {
        schema = schema.version(name, 2).migration(name, 1, |old: u8| u16::from(old) * 10);
    }
    let schema =
        schema.version("voices", 2).migration("voices", 1, |old: PoolState<Vec<u8>>| old.map(|it| it.len()));
    let schema = schema
        .component::<v2::Health>("health")
        .version("health", 4)
        .migration("health", 3, widen)
        .dropped_pool("bullets");
    let mut world = World::new();
    world.track::<v2::Health>();
    world.insert_resource(Pool::builder(1, || 0_usize, |it| *it = 0).build().unwrap());
    schema.load(&mut world, &save).unwrap();
    assert_eq!((world.resource(), world.events().iter().next()), (Some(&10_u16), Some(&20_u16)));
    assert_eq!(world.resource::<Pool<usize>>().unwrap()[Handle::from_bits(voice.to_bits()).unwrap()], 1);
    assert_eq!(world.changes::<v2::Health>().unwrap().added(), [ship]);
    world.tick();
    assert_eq!(world.changes::<v2::Health>().unwrap().changed(), []);
}

#[test]
fn a_pool_must_exist_or_be_renamed_or_dropped() {
    let save = schema().save(&played()).unwrap();
    let mut world = schema().new_world().unwrap();
    assert_says(schema().load(&mut world, &save).unwrap_err(), &["no pool `bullets`"]);
    assert_says(schema().dropped_pool("bullets").load(&mut world, &save).unwrap_err(), &["no pool `voices`"]);
    assert!(world.is_empty());

    world.insert_resource(Pool::builder(2, Vec::<u8>::new, Vec::clear).build().unwrap());
    let shots = world.add_pool(EntityPool::new("shots", 50)).unwrap();
    schema().renamed_pool("bullets", "shots").load(&mut world, &save).unwrap();
    assert_eq!(world.pool_usage(shots).map(|it| (it.live, it.limit)), Some((2, 3)));
    schema().dropped_pool("bullets").load(&mut world, &save).unwrap();
    assert_eq!((world.len(), world.pool_usage(shots).map(|it| (it.live, it.limit))), (8, Some((0, 50))));
    assert!(world.changes::<Health>().is_none());
}

#[test]
fn a_saved_pool_id_follows_its_pool_to_a_new_name() {
    let base = || Schema::new().component::<Vec<PoolId>>("blood");
    let mut old = World::new();
    let blood = old.add_pool(EntityPool::new("blood", 1)).unwrap();
    old.spawn((vec![blood, BULLETS],));
    let save = base().save(&old).unwrap();

    let (schema, mut world) =
        (base().renamed_pool("blood", "gore").renamed_pool("gore", "ooze"), World::new());
    let ooze = world.add_pool(EntityPool::new("ooze", 1)).unwrap();
    schema.load(&mut world, &save).unwrap();
    schema.merge(&mut world, &save).unwrap();
    assert_eq!(world.query::<&Vec<PoolId>>().iter().collect::<Vec<_>>(), [&[ooze, BULLETS]; 2]);

    world.spawn((vec![blood],));
    schema.save(&world).expect("an old id is still a value that can be saved");
    assert_says(schema.save(&old).unwrap_err(), &["`blood`", "still in use"]);
    assert_says(base().renamed_pool("a", "b").renamed_pool("b", "a").validate().unwrap_err(), &["`a`"]);
}
