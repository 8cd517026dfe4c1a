//! `Schema::include`.

use crate::game::*;
use slotworld::{Error, Limits, prelude::*};

fn widen(old: u8) -> u16 {
    old.into()
}

fn health() -> Schema {
    Schema::new().component::<Health>("health").version("health", 3)
}

fn defining(shape: &str) -> Schema {
    let mut schema = Schema::new();
    schema.define("poison", 1, shape).map(|()| schema).unwrap()
}

fn plug_ins() -> [Schema; 4] {
    let shared = || Schema::new().component::<Pos>("pos").transient_component("sprite", Sprite::default);
    [
        health().migration("health", 1, widen).renamed("hp", "health").resource::<u32>("gold"),
        health().migration("health", 1, widen).migration("health", 2, |old: u16| Health(old.into())),
        shared().split("stats", 1, |old: i8| (pos(old.into()), Burning)).local_resource::<Volume>(),
        shared()
            .component::<Burning>("burning")
            .resource_or::<u32>("gold", || 100)
            .limits(Limits::untrusted()),
    ]
}

#[test]
fn every_order_gives_one_result_with_the_migrations_of_all() {
    let mut old = World::new();
    let unit = old.spawn((7_u8, 2_i8));
    let old = Schema::new().component::<u8>("hp").component::<i8>("stats").save(&old).unwrap();
    let orders = (0..256_usize).map(|n| [0, 2, 4, 6].map(|shift| n >> shift & 3));
    let results = orders.filter(|order| (0..4).all(|at| order.contains(&at))).map(|order| {
        let (mut schema, mut world) = (defining("u8"), World::new());
        order.into_iter().for_each(|at| schema.include(plug_ins()[at].clone()).unwrap());
        schema.include(defining("u8")).unwrap();
        world.insert_resource(Volume(3));
        schema.load(&mut world, &old).unwrap();
        assert_eq!(
            (world.get(unit), world.get(unit), world.resource()),
            (Some(&Health(7)), Some(&pos(2.0)), Some(&100_u32))
        );
        (format!("{schema:?}"), schema.save(&world).unwrap())
    });
    let results = Vec::from_iter(results);
    assert!(results.len() == 24 && results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_conflict_is_named_in_both_orders_and_leaves_the_schema_as_it_was() {
    let (new, mut limits) = (Schema::new, Limits::untrusted());
    limits.depth = 9;
    for (a, b, words) in [
        (health(), new().component::<u8>("health").version("health", 3), &["`health`", "Health", "u8"][..]),
        (health(), new().component::<Health>("life"), &["`health`", "`life`"]),
        (health(), new().component::<Health>("health"), &["version 1", "version 3"]),
        (new().event::<u8>("n"), new().resource::<u8>("n"), &["Event", "Resource"]),
        (defining("u8"), defining("u16"), &["`poison`", "u8", "u16"]),
        (defining("u8"), new().component::<u8>("poison"), &["`poison`"]),
        (
            health().migration("health", 1, widen),
            health().migration("health", 1, |old: u8| u16::from(old) * 2),
            &["migrations from version 1"],
        ),
        (
            health().migration("health", 1, widen),
            health().migration_by_name("health", 1),
            &["migrations from version 1"],
        ),
        (new().resource_or("n", || 1_u8), new().resource_or("n", || 2_u8), &["`n`", "lacks it"]),
        (
            new().transient_component("n", || 1_u8),
            new().transient_component("n", || 2_u8),
            &["`n`", "functions"],
        ),
        (new().resource::<u8>("n"), new().local_resource::<u8>(), &["`n`", "local"]),
        (new().renamed("old", "a"), new().dropped("old"), &["`old`"]),
        (health(), new().dropped("health"), &["`health`", "still in use"]),
        (new().limits(limits), new().limits(Limits::untrusted()), &["`limits`"]),
    ] {
        for (own, other) in [(&a, &b), (&b, &a)] {
            let mut schema = own.clone();
            let error = schema.include(other.clone().component::<char>("extra")).unwrap_err();
            assert!(matches!(error, Error::InvalidSchema { .. }));
            assert_says(error, words);
            assert!(schema.validate().is_ok() && schema.types().eq(own.types()));
        }
    }
    assert_says(health().include(new().component::<u8>("a@b")).unwrap_err(), &["`a@b`"]);
}

#[test]
fn a_clone_goes_its_own_way() {
    let (original, world) = (schema(), played());
    let mut copy = original.clone();
    assert_eq!(copy.save(&world).unwrap(), original.save(&world).unwrap());
    copy.define("poison", 1, "u8").unwrap();
    assert_eq!(copy.types().count(), original.types().count() + 1);
    assert!(copy.dropped("pos").validate().is_err() && original.validate().is_ok());
}

/// Each gives a plug-in whose function has one Rust type, whatever the number.
const CAPTURING: [fn(u8) -> Schema; 5] = [
    |n| health().migration("health", 2, move |old: u8| Health((old * n).into())),
    |n| health().migration_via("health", 2, move |old: u8| u32::from(old * n)),
    |n| health().split("stats", 1, move |old: u8| (Health((old * n).into()),)),
    |n| Schema::new().transient_component("sprite", move || Sprite(n.into())),
    |n| Schema::new().transient_resource("cache", move || Cache(n.into())),
];

#[test]
fn closures_that_capture_are_the_same_only_in_clones_of_one_schema() {
    for plug_in in CAPTURING {
        let (first, mut schema) = (plug_in(2), Schema::new());
        schema.include(first.clone()).unwrap();
        schema.include(first).unwrap();
        assert_says(schema.include(plug_in(3)).unwrap_err(), &["declared twice", "captures", "clone"]);
    }
}

#[test]
fn function_pointers_are_the_same_only_if_they_point_to_one_function() {
    let migrating = |convert: fn(u8) -> u16| health().migration("health", 1, convert);
    let making = |make: fn() -> Sprite| Schema::new().transient_component("sprite", make);
    let (convert, make): (fn(u8) -> u16, fn() -> Sprite) = (widen, Sprite::default);
    migrating(convert).include(migrating(convert)).unwrap();
    making(make).include(making(make)).unwrap();
    assert_says(migrating(convert).include(migrating(|_| 9)).unwrap_err(), &["migrations from version 1"]);
    assert_says(making(make).include(making(|| Sprite(9))).unwrap_err(), &["`sprite`", "functions"]);
}

#[test]
fn one_function_as_a_migration_and_as_a_split_is_a_conflict() {
    let convert = |old: u8| (Health(old.into()),);
    let mut schema = health().migration("health", 1, convert);
    assert_says(schema.include(health().split("health", 1, convert)).unwrap_err(), &["from version 1"]);
}
