//! Resources that a game has gained, components that it has split, and copies of entities.

use crate::game::assert_says;
use crate::text_formats::Format;
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

type Stats = (u8, u16);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hp(u8);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Speed(u16);

fn parts() -> Schema {
    Schema::new().component::<Hp>("hp").component::<Speed>("speed")
}

fn split((hp, speed): Stats) -> (Hp, Speed) {
    (Hp(hp), Speed(speed))
}

fn units(world: &World) -> Vec<(Entity, u8, u16)> {
    let units = world.query::<(Entity, &Hp, &Speed)>().filtered::<IncludeDisabled>();
    units.iter().map(|(entity, hp, speed)| (entity, hp.0, speed.0)).collect()
}

#[test]
fn a_resource_gets_its_fallback_only_where_a_load_lacks_it() {
    let (schema, mut world) =
        (Schema::new().resource_or::<u32>("gold", || 100).renamed("coins", "gold"), World::new());
    let (old, mut empty) = (Schema::new().save(&world).unwrap(), Checkpoint::new());
    schema.capture(&world, &mut empty).unwrap();
    schema.merge(&mut world, &old).unwrap();
    assert_eq!(world.resource::<u32>(), None);

    world.insert_resource(7_u32);
    let renamed = Schema::new().resource::<u32>("coins").save(&world).unwrap();
    assert!(schema.load(&mut world, &old[..old.len() - 1]).is_err() && world.resource() == Some(&7_u32));
    for (save, gold) in [(&old, 100_u32), (&renamed, 7), (&old, 100)] {
        schema.load(&mut world, save).unwrap();
        assert_eq!(world.resource(), Some(&gold));
    }
    schema.restore(&mut world, &empty).unwrap();
    assert_eq!(world.resource::<u32>(), None);
}

#[test]
fn a_split_reaches_loads_merges_texts_and_budgets() {
    let (old_schema, mut old) =
        (Schema::new().component::<Stats>("stats").component::<Hp>("hp"), World::new());
    old.track::<Stats>();
    let [a, asleep] = [(1_u8, 10_u16), (2, 20)].map(|stats| old.spawn((stats,)));
    let armoured = old.spawn(((3_u8, 30_u16), Hp(99)));
    old.disable(asleep).unwrap();
    old.tick();
    let (save, schema) = (old_schema.save(&old).unwrap(), || parts().split("stats", 1, split));

    let texts = [&old_schema, &schema()].map(|writer| Format::Json.write(writer, &save).unwrap());
    for save in texts.map(|text| Format::Json.read(schema(), text).unwrap()).iter().chain([&save]) {
        let mut world = World::new();
        world.track::<Hp>();
        schema().load(&mut world, save).unwrap();
        world.check_invariants().unwrap();
        assert_eq!(units(&world), [(a, 1, 10), (armoured, 99, 30), (asleep, 2, 20)]);
        assert!(!world.is_enabled(asleep) && parts().save(&world).unwrap() == schema().save(&world).unwrap());
    }

    let mut world = World::new();
    schema().apply_budget(&mut world, &old_schema.budget(&old, 0.0).unwrap()).unwrap();
    (0..2).for_each(|_| _ = world.spawn(split((0, 0))));
    assert_eq!(world.memory_report().grown().count(), 0);
    let map = schema().merge(&mut world, &save).unwrap();
    assert!(units(&world).contains(&(map.get(a).unwrap(), 1, 10)));
}

#[test]
fn migrations_lead_to_a_split_and_one_part_can_keep_the_name() {
    let save_of = |version, world: &World, schema: Schema| schema.version("hp", version).save(world).unwrap();
    let (mut first, mut second, mut third) = (World::new(), World::new(), World::new());
    let unit = first.spawn((5_u8,));
    second.spawn(((6_u8, 60_u16),));
    third.spawn((Hp(7), Speed(70)));
    let schema = parts().version("hp", 3).migration("hp", 1, |hp: u8| (hp, 1_u16)).split("hp", 2, split);
    for (save, hp, speed) in [
        (save_of(1, &first, Schema::new().component::<u8>("hp")), 5, 1),
        (save_of(2, &second, Schema::new().component::<Stats>("hp")), 6, 60),
        (save_of(3, &third, parts()), 7, 70),
    ] {
        let mut world = World::new();
        schema.load(&mut world, &save).unwrap();
        assert_eq!(units(&world), [(unit, hp, speed)]);
    }

    let retired = Schema::new().component::<Hp>("life").component::<Speed>("pace").dropped("speed");
    let (retired, mut world) =
        (retired.split("hp", 2, split).migration("hp", 1, |hp: u8| (hp, 2_u16)), World::new());
    retired.load(&mut world, &save_of(1, &first, Schema::new().component::<u8>("hp"))).unwrap();
    assert_eq!(units(&world), [(unit, 5, 2)]);
    assert!(matches!(
        retired.load(&mut world, &save_of(3, &third, parts())),
        Err(Error::Version { saved: 3, .. })
    ));
    let mistyped = retired.load(&mut world, &save_of(2, &first, Schema::new().component::<u8>("hp")));
    assert_says(mistyped.unwrap_err(), &["`hp`", "migration from version 2"]);
}

#[test]
fn a_split_that_cannot_work_is_a_mistake_in_the_schema() {
    for (schema, words) in [
        (Schema::new().component::<Hp>("hp").split("stats", 1, split), &["Speed", "not declared"][..]),
        (Schema::new().component::<Hp>("hp").resource::<Speed>("speed").split("stats", 1, split), &["Speed"]),
        (parts().split("stats", 1, |old: u8| (Hp(old), Hp(old))), &["Hp", "twice"]),
        (parts().split("hp", 1, split), &["`hp`", "is at version 1"]),
        (parts().resource::<u8>("gold").split("gold", 1, split), &["`gold`", "cannot be split"]),
        (parts().split("stats", 1, split).component::<u8>("stats"), &["`stats`", "before it is split"]),
        (parts().split("stats", 1, split).version("stats", 2), &["`stats`", "has been split"]),
        (parts().split("stats", 1, split).split("stats", 1, split), &["two migrations"]),
    ] {
        assert_says(schema.validate().unwrap_err(), words);
    }
}

#[test]
fn a_copy_keeps_what_is_outside_and_a_failed_one_changes_nothing() {
    let (schema, mut world) = (Schema::new().component::<Vec<Entity>>("knows"), World::new());
    let [town, house, gone] = [(); 3].map(|()| world.spawn(()));
    let door = world.spawn((vec![house, town, gone, Entity::DANGLING],));
    world.set_parent(house, town).unwrap();
    world.set_parent(door, house).unwrap();
    world.despawn(gone);

    let before = schema.checksum(&world).unwrap();
    assert!(
        matches!(schema.duplicate(&mut world, [house, gone]), Err(Error::NoSuchEntity(it)) if it == gone)
    );
    assert!(matches!(Schema::new().duplicate(&mut world, [door]), Err(Error::NotInSchema { .. })));
    assert!(schema.duplicate(&mut world, []).unwrap().is_empty());
    assert_eq!(schema.checksum(&world).unwrap(), before);

    let copies = schema.duplicate(&mut world, [door, house, door]).unwrap();
    let [new_house, new_door] = [house, door].map(|it| copies.get(it).unwrap());
    assert_eq!(world.get(new_door), Some(&vec![new_house, town, gone, Entity::DANGLING]));
    assert!(world.hierarchy().descendants(town).eq([house, door, new_house, new_door]));
}
