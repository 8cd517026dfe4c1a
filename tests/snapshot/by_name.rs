//! `Schema::migration_by_name`, alone and in chains.

use crate::adopt::two_of;
use crate::game::{assert_says, entity};
use crate::odd::{Value, save, schema_of};
use crate::text_formats::{FORMATS, Format};
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{Error, prelude::*};
use std::collections::BTreeMap;

fn read<New: Value>(schema: &Schema, save: &[u8]) -> Result<New, Error> {
    let mut world = World::new();
    schema.load(&mut world, save).map(|()| world.remove_resource().unwrap())
}

fn by_name<New: Value>() -> Schema {
    let schema = schema_of::<New>().version("it", 2).migration_by_name("it", 1);
    ["morale", "jobs.ore", "speed", "hp"].iter().fold(schema, |schema, path| schema.dropped_field("it", path))
}

fn migrated<New: Value>(old: impl Value) -> Result<New, Error> {
    read(&by_name::<New>(), &save(old))
}

mod old {
    use super::*;

    #[derive(Clone, Serialize, Deserialize)]
    pub enum Job {
        Idle,
        Mine {
            ore: u8,
            depth: i8,
        },
        #[serde(alias = "Amble")]
        Walk(u16, u16),
        Sing,
    }

    #[derive(Clone, Serialize, Deserialize)]
    pub struct Unit {
        pub hp: u8,
        pub morale: Vec<f32>,
        pub jobs: BTreeMap<u8, Job>,
        pub boss: Option<Entity>,
        pub id: uuid::Uuid,
    }

    pub fn unit(job: Job) -> Unit {
        let jobs = [(1, Job::Idle), (2, Job::Mine { ore: 3, depth: -4 }), (3, job)].into();
        Unit { hp: 7, morale: vec![0.5], jobs, boss: Some(entity(1, 1)), id: uuid::Uuid::max() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Job {
    Walk(i32, f32),
    Mine {
        depth: i64,
    },
    Fight,
    Idle {
        #[serde(default)]
        since: u32,
    },
}

fn ten() -> u16 {
    10
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Unit {
    #[serde(default = "ten")]
    armour: u16,
    id: uuid::Uuid,
    boss: Option<Entity>,
    jobs: BTreeMap<u32, Job>,
    #[serde(alias = "hp")]
    health: u64,
    pet: Option<String>,
}

#[test]
fn fields_and_variants_are_matched_added_dropped_and_widened() {
    let jobs = [(1, Job::Idle { since: 0 }), (2, Job::Mine { depth: -4 }), (3, Job::Walk(5, 6.0))].into();
    let expected =
        Unit { armour: 10, id: uuid::Uuid::max(), boss: Some(entity(1, 1)), jobs, health: 7, pet: None };
    assert_eq!(migrated::<Unit>(old::unit(old::Job::Walk(5, 6))).unwrap(), expected);
}

#[test]
fn a_number_converts_only_if_it_fits() {
    assert_eq!(
        migrated::<(u8, i8, f32, u16, f64, f32)>((255_i64, -3.0_f32, 1_u32 << 24, 9_u128, 0.1_f32, 0.1_f64))
            .unwrap(),
        (255, -3, 16_777_216.0, 9, 0.1_f32.into(), 0.1)
    );
    assert_eq!(migrated::<(u128, i128)>((u128::MAX, i128::MIN)).unwrap(), (u128::MAX, i128::MIN));
    for (error, words) in [
        (migrated::<u8>(256_u16).unwrap_err(), "256 does not fit `u8`"),
        (migrated::<u64>(-1_i8).unwrap_err(), "-1 does not fit `u64`"),
        (migrated::<i32>(2.5_f32).unwrap_err(), "2.5 does not fit"),
        (migrated::<u128>(f64::INFINITY).unwrap_err(), "inf does not fit"),
        (migrated::<i64>(f64::NAN).unwrap_err(), "NaN does not fit"),
        (migrated::<f32>((1_u32 << 24) + 1).unwrap_err(), "16777217 does not fit"),
        (migrated::<f64>(u64::MAX).unwrap_err(), "does not fit `f64`"),
        (migrated::<f32>(1e300_f64).unwrap_err(), "1e300 does not fit"),
    ] {
        assert_says(error, &["`it`", words]);
    }
}

#[test]
fn anything_else_is_an_error_that_names_the_field() {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Has<T> {
        hp: T,
    }
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Needs {
        mana: u8,
    }
    let has = |hp| Has::<u64> { hp };
    for (error, words) in [
        (
            migrated::<Unit>(old::unit(old::Job::Sing)).unwrap_err(),
            &["at `jobs", "unknown variant `Sing`"][..],
        ),
        (migrated::<Needs>(has(1)).unwrap_err(), &["missing field `mana`"]),
        (migrated::<Has<u8>>(has(300)).unwrap_err(), &["at `hp`", "300"]),
        (migrated::<Has<String>>(has(1)).unwrap_err(), &["at `hp`", "string"]),
        (migrated::<Has<bool>>(has(1)).unwrap_err(), &["at `hp`", "bool"]),
        (migrated::<Has<u64>>(Has { hp: Some(1_u64) }).unwrap_err(), &["at `hp`", "option"]),
        (migrated::<Has<Entity>>(has(1 << 32 | 1)).unwrap_err(), &["at `hp`", "`entity`"]),
        (migrated::<Has<u64>>(Has { hp: entity(1, 1) }).unwrap_err(), &["at `hp`", "an entity"]),
        (migrated::<Has<[u8; 2]>>(Has { hp: [1_u8; 3] }).unwrap_err(), &["at `hp`", "tuple of 3"]),
        (migrated::<Has<Vec<u8>>>(Has { hp: vec![1, -1] }).unwrap_err(), &["at `hp[1]`"]),
        (migrated::<Has<Has<u8>>>(Has { hp: (1_u8,) }).unwrap_err(), &["at `hp`", "struct"]),
    ] {
        assert_says(error, words);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct First {
    hp: u8,
    speed: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Second {
    hp: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Third {
    hp: u32,
    #[serde(default)]
    mana: u8,
}

fn tenfold(old: Second) -> Second {
    Second { hp: 10 * old.hp }
}

#[test]
fn it_chains_with_hand_written_migrations_from_every_version() {
    let saved_at = |version, hp| {
        let mut world = World::new();
        world.insert_resource(First { hp, speed: 1 });
        let schema = schema_of::<First>().version("it", version);
        let second = schema_of::<Second>().version("it", version);
        if version == 3 {
            second.save(&crate::odd::holding(Second { hp: hp.into() }))
        } else {
            schema.save(&world)
        }
        .unwrap()
    };
    let start = || {
        schema_of::<Third>()
            .version("it", 5)
            .migration_by_name("it", 1)
            .migration_by_name("it", 2)
            .dropped_field("it", "speed")
    };
    let via = start().migration_via("it", 3, tenfold).migration_by_name("it", 4);
    let direct = start().migration("it", 3, |old: Second| Third { hp: 10 * u32::from(old.hp), mana: 0 });
    for schema in [via, direct.migration_by_name("it", 4)] {
        let read = [1, 2, 3, 4].map(|version| read::<Third>(&schema, &saved_at(version, 7)).unwrap().hp);
        assert_eq!(read, [70, 70, 70, 7]);
    }
    let plain = start().migration("it", 3, tenfold).migration_by_name("it", 4);
    assert_says(plain.validate().unwrap_err(), &["`it`", "version 3", "`migration_via`"]);
    assert!(matches!(
        read::<Third>(&start(), &saved_at(1, 7)),
        Err(Error::Version { saved: 1, current: 5, .. })
    ));
    assert_says(start().migration("it", 2, tenfold).validate().unwrap_err(), &["two migrations"]);
    assert_says(start().migration_by_name("it", 5).validate().unwrap_err(), &["from version 5"]);
}

#[test]
fn tracked_copies_sets_and_merged_entities_are_migrated_too() {
    let mut world = World::new();
    world.track::<(Entity, First)>();
    let unit = world.spawn(());
    world.insert(unit, ((unit, First { hp: 1, speed: 1 }),)).unwrap();
    world.sparse_mut().insert(unit, First { hp: 2, speed: 1 }).unwrap();
    world.tick();
    let old = Schema::new().component::<(Entity, First)>("a").sparse::<First>("b").save(&world).unwrap();
    let schema = Schema::new().component::<(Entity, Second)>("a").sparse::<Second>("b");
    let schema = ["a", "b"].iter().fold(schema, |it, name| it.version(name, 2).migration_by_name(name, 1));

    let mut world = World::new();
    world.track::<(Entity, Second)>();
    schema.load(&mut world, &old).unwrap();
    world.tick();
    let changes = world.changes::<(Entity, Second)>().unwrap();
    assert!(changes.added().is_empty() && changes.changed().is_empty());
    let copy = schema.merge(&mut world, &old).unwrap().get(unit).unwrap();
    assert_eq!(
        (world.get(copy), world.sparse().get(copy)),
        (Some(&(copy, Second { hp: 1 })), Some(&Second { hp: 2 }))
    );
}

#[test]
fn an_old_text_is_migrated_by_name_in_every_format() {
    let old = save(First { hp: 7, speed: 1 });
    // Compact MessagePack has no names to go by, and named RON checks the name of the struct.
    for format in FORMATS.into_iter().filter(|it| !matches!(it, Format::MessagePack | Format::NamedRon)) {
        let text = format.write(&schema_of::<First>(), &old).unwrap();
        let new = format.read(by_name::<Third>(), text).unwrap();
        assert_eq!(read::<Third>(&by_name::<Third>(), &new).unwrap(), Third { hp: 7, mana: 0 }, "{format:?}");
    }
    let positional = Format::MessagePack.write(&schema_of::<First>(), &old).unwrap();
    assert_says(Format::MessagePack.read(by_name::<Third>(), positional).unwrap_err(), &["`it`", "no names"]);
    assert_says(
        String::from_utf8(Format::Json.write(&by_name::<Third>(), &old).unwrap()).unwrap(),
        &[r#""it@2":{"hp":7,"mana":0}"#],
    );
    let hex = r#"{"entities":[],"resources":{"it@hex":"0701"},"slots":{}}"#;
    assert_says(Format::Json.read(by_name::<Third>(), hex).unwrap_err(), &["`it@hex`", "no names"]);
}

#[test]
fn a_run_time_type_is_migrated_and_its_new_fields_are_zero() {
    let defined = |shape| {
        let mut schema = Schema::new();
        schema.define("it", 2, shape).map(|()| schema).unwrap()
    };
    let shown = |schema: Schema| {
        let mut world = World::new();
        schema.load(&mut world, &two_of("{hp:u8,speed:u8}", [7_u8, 1, 8, 2])).unwrap();
        json!(schema.get(&world, entity(2, 1), "it").unwrap())
    };
    let wide = defined("{name:str,hp:f32,by:entity,job:<Go:(u8,bool)|Idle:()>,bag:[u8]}")
        .migration_by_name("it", 1)
        .dropped_field("it", "speed");
    assert_eq!(
        shown(wide),
        json!({ "name": "", "hp": 8.0, "by": Entity::DANGLING, "job": { "Go": [0, false] }, "bag": [] })
    );
    let convert = |old: First| Second { hp: u16::from(old.hp * old.speed) };
    assert_eq!(shown(defined("{hp:u64}").migration_via("it", 1, convert)), json!({ "hp": 16 }));
    assert_says(
        defined("{hp:u16}").migration("it", 1, convert).validate().unwrap_err(),
        &["`migration_via`"],
    );
}

#[test]
fn variants_that_may_be_aliases_in_format_1_are_refused() {
    #[derive(Clone, Serialize, Deserialize)]
    enum Stance {
        #[serde(alias = "Asleep")]
        Idle,
        Run,
    }
    let schema = Schema::new().component::<Stance>("it").version("it", 2).migration_by_name("it", 1);
    let error =
        schema.load(&mut World::new(), &two_of("<Asleep:()|Idle:()|Run:()>", [0_u32, 1])).unwrap_err();
    assert_says(error, &["`it`", "`Asleep` and `Idle`"]);
    schema.load(&mut World::new(), &two_of("<Asleep:()|Run:()>", [0_u32, 1])).unwrap();
}
