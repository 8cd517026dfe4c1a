//! `Schema::adopt`.

use crate::game::*;
use crate::raw::{Raw, handle, upgraded, without_set_up};
use crate::text_formats::{FORMATS, Format};
use serde_json::json;
use slotworld::{Error, prelude::*};

fn adopted(mut schema: Schema, save: &[u8]) -> (Schema, World) {
    let mut world = World::new();
    schema.adopt(save).unwrap();
    schema.load(&mut world, save).unwrap();
    world.check_invariants().unwrap();
    (schema, world)
}

#[test]
fn golden_saves_open_with_no_game_code_and_keep_their_bytes() {
    let saves: [&[u8]; 5] = [
        include_bytes!("../golden/v1-world.sav"),
        include_bytes!("../golden/v1-retired.sav"),
        include_bytes!("../golden/v1-pool-id.sav"),
        include_bytes!("../golden/v2-sets.sav"),
        include_bytes!("../golden/v2-shapes.sav"),
    ];
    for save in saves {
        let (schema, world) = adopted(Schema::new(), save);
        assert_eq!(without_set_up(&schema.save(&world).unwrap()), upgraded(save));
        for format in FORMATS {
            assert_eq!(
                format.read(schema.clone(), format.write(&schema, save).unwrap()),
                Ok(upgraded(save)),
                "{format:?}"
            );
        }
    }
    let (bare, _) = adopted(Schema::new(), saves[0]);
    assert_eq!(Format::Json.write(&bare, saves[0]), Format::Json.write(&schema(), saves[0]));
}

#[test]
fn a_player_removes_a_mod_plays_on_and_adds_it_again() {
    let modded = || schema().sparse::<u8>("heat").relation::<u16>("likes");
    let (mut world, [ship, turret, sleeper]) = (played(), [1, 3, 4].map(|index| entity(index, 1)));
    [ship, sleeper].into_iter().for_each(|it| world.sparse_mut().insert(it, 5_u8).unwrap());
    [turret, sleeper].into_iter().for_each(|it| world.relate(ship, 6_u16, it).unwrap());
    let play = |world: &mut World| {
        world.despawn(sleeper);
        world.insert(ship, (Burning,)).unwrap();
        world.get_mut::<Pos>(turret).unwrap().x = 77.0;
        world.spawn((pos(8.0),));
    };

    let base = Schema::new().component::<Pos>("pos").component::<Burning>("burning");
    let (base, mut without) = adopted(base, &modded().save(&world).unwrap());
    assert_eq!(json!(base.get(&without, ship, "heat").unwrap()), json!(5));
    assert_eq!(json!(base.get_resource(&without, "player").unwrap()), json!(ship));
    play(&mut without);
    play(&mut world);
    assert_eq!(base.save(&without).unwrap(), modded().save(&world).unwrap());

    // The mod then learns of all that has happened to its tracked type while it was away.
    (0..3).for_each(|_| without.tick());
    let mut again = set_up();
    modded().load(&mut again, &base.save(&without).unwrap()).unwrap();
    again.tick();
    let changes = again.changes::<Health>().unwrap();
    assert_eq!(
        (changes.added(), changes.changed(), changes.removed()),
        (&[][..], &[turret][..], &[sleeper][..])
    );
    assert_eq!(again.pool_members(BULLETS).count(), 2);
}

#[test]
fn an_adopted_scene_is_remapped_and_brings_its_pool() {
    let (scene, mut bare, mut world) =
        (include_bytes!("../golden/v1-scene.sav"), Schema::new(), World::new());
    world.spawn_batch((0..20).map(|_| ()));
    bare.adopt(scene).unwrap();
    let map = bare.merge(&mut world, scene).unwrap();
    let [ship, turret, scout, bullet] = [1, 3, 6, 10].map(|index| map.get(entity(index, 1)).unwrap());
    assert_eq!(json!(bare.get(&world, scout, "links").unwrap())["squad"], json!([turret, ship]));
    assert_eq!(world.pool_of(bullet), Some(BULLETS));
    world.check_invariants().unwrap();
}

#[test]
fn it_follows_renames_and_leaves_dropped_types_out() {
    let base = Schema::new().dropped("order").renamed("links", "bonds").dropped_pool("bullets");
    let (base, world) = adopted(base, &schema().save(&played()).unwrap());
    let has = |name: &str| base.types().any(|it| it.name == name);
    assert_eq!(
        [has("order"), has("links"), has("bonds"), world.pool_usage(BULLETS).is_some()],
        [false, false, true, false]
    );
}

/// A save in format 1 of two entities, whose component `it` has this shape and these bytes.
pub fn two_of(shape: &str, values: impl serde::Serialize) -> Vec<u8> {
    let start = Raw::new(&[("fine", 0, 1, "u8"), ("it", 0, 1, shape)]).world(&[], &[]);
    start.table(&[handle(1, 1), handle(2, 1)]).section("COLM", ("it", values)).end()
}

#[test]
fn a_shape_that_is_not_whole_or_does_not_use_up_its_bytes_is_refused_by_name_for_every_use() {
    let mut newer = Schema::new();
    newer.define("it", 2, "{hp:u32}").unwrap();
    let newer = newer.migration_by_name("it", 1);
    for (save, words) in [
        (two_of("{health:u32,hp:u32}", [1_u32, 2]), "alias"),
        (two_of("{start:^1}", [1_u32, 2]), "without end"),
        (two_of("map<u16,?>", (1_u64, 1999_u16, 7_u8, 0_u64)), "not known"),
        (two_of("{hp:u32}", [1_u32, 2, 3]), "left over"),
        (two_of("{hp:bool}", [1_u8, 2]), "bool"),
        (two_of("<A:()|B:()>", [1_u32, 2]), "variant"),
        (two_of("str", (1_u64, 0xff_u8, 0_u64)), "str"),
        (two_of("entity", [0_u64, 0]), "entity"),
        (two_of("{hp:u32", [1_u32, 2]), "expected"),
    ] {
        let mut schema = Schema::new();
        for error in [schema.adopt(&save).unwrap_err(), newer.load(&mut World::new(), &save).unwrap_err()] {
            assert!(matches!(&error, Error::InvalidShape { name, .. } if name == "it"), "{error}");
            assert_says(error, &[words]);
        }
        assert_eq!(schema.types().count(), 0);
    }
    assert!(matches!(
        Schema::new().adopt(include_bytes!("../golden/v1-shapes.sav")),
        Err(Error::InvalidShape { .. })
    ));
    assert!(matches!(Schema::new().adopt(b"a letter"), Err(Error::NotASave)));
}

#[test]
fn an_unseen_part_that_no_value_reaches_is_adopted() {
    let (schema, world) = adopted(Schema::new(), &two_of("map<u16,?>", [0_u64, 0]));
    assert_eq!(schema.types().find(|it| it.name == "it").unwrap().shape, "map<u16,any>");
    assert_eq!(json!(schema.get(&world, entity(1, 1), "it").unwrap()), json!({}));
    adopted(Schema::new(), &schema.save(&world).unwrap());
}

#[test]
fn claims_past_a_limit_are_refused_at_once() {
    let endless = two_of("[()]", [1_u64 << 31, 0]);
    assert!(matches!(
        Schema::new().adopt(&endless),
        Err(Error::LimitExceeded { limit: "empty_elements", .. })
    ));
    let names: Vec<String> = (0..8193).map(|number| format!("{number:04}")).collect();
    let types: Vec<_> = names.iter().map(|name| (&**name, 0, 1, "u8")).collect();
    Schema::new().adopt(&Raw::new(&types[1..]).world(&[], &[]).end()).unwrap();
    assert_says(
        Schema::new().adopt(&Raw::new(&types).world(&[], &[]).end()).unwrap_err(),
        &["8192 run-time types"],
    );
}
