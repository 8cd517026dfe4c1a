//! Upgrades of the whole world.

use crate::support::*;

fn types() -> Schema {
    unit::<Health>().relation::<InBag>("in_bag")
}

/// Version 2 doubles all health, and version 3 adds one and gives each unit a bag.
fn game(version: u32) -> Schema {
    let second = |world: &mut World| {
        world.query_mut::<&mut Health>().for_each(|health| health.0 *= 2);
        Ok(())
    };
    let third = |world: &mut World| {
        world.query_mut::<&mut Health>().for_each(|health| health.0 += 1);
        let units: Vec<Entity> = world.query::<Entity>().iter().collect();
        units.into_iter().try_for_each(|unit| {
            let bag = world.spawn(());
            world.relate(bag, InBag, unit)
        })
    };
    match version {
        1 => types(),
        2 => types().game_version(2).upgrade(1, second),
        _ => types().upgrade(2, third).upgrade(1, second).game_version(3),
    }
}

fn saved_at(version: u32) -> Vec<u8> {
    game(version).save(&world_of(&[Health(10)])).unwrap()
}

#[test]
fn they_chain_and_run_once() {
    for (version, health, len) in [(1, 21, 2), (2, 11, 2), (3, 10, 1)] {
        let save = saved_at(version);
        let texts =
            [game(version), game(3)].map(|writer| from_json(&game(3), &to_json(&writer, &save)).unwrap());
        for save in texts.iter().chain([&save]) {
            let world = loaded(&game(3), save);
            let again = loaded(&game(3), &game(3).save(&world).unwrap());
            assert_eq!((all::<Health>(&again), again.len()), (vec![Health(health)], len));
        }
    }
}

#[test]
fn a_scene_is_upgraded_by_itself() {
    let old = world_of(&[Health(1), Health(10)]);
    let chosen = old.query::<Entity>().iter().last().unwrap();
    let schema = game(3).set_up(|world| Ok(_ = world.spawn((Health(50),))));
    for (file, added) in
        [(game(1).save_entities(&old, [chosen]).unwrap(), 1), (game(1).save(&old).unwrap(), 2)]
    {
        let mut world = schema.new_world().unwrap();
        let map = schema.merge(&mut world, &file).unwrap();
        let unit = map.get(chosen).unwrap();
        assert_eq!((map.len(), world.len(), all::<Health>(&world)[0].0), (added, 1 + 2 * added, 50));
        assert_eq!(
            (world.get(unit), world.relations::<InBag>().sources(unit).count()),
            (Some(&Health(21)), 1)
        );
        let copy = schema.duplicate(&mut world, [unit]).unwrap().get(unit).unwrap();
        assert_eq!(world.get(copy), Some(&Health(21)));
    }
}

#[test]
fn a_typed_text_must_say_its_game_version() {
    let text = |start| format!(r#"{{{start}"entities":[{{"components":{{"unit":10}}}}]}}"#);
    assert_says(from_json(&game(2), &text("")).unwrap_err(), &["`game_version`", "with 2"]);
    for (start, health) in
        [(r#""game_version":1,"#, 20), (r#""game_version":2,"#, 10), (r#""format":1,"#, 20)]
    {
        let mut world = World::new();
        game(2).merge(&mut world, &from_json(&game(2), &text(start)).unwrap()).unwrap();
        assert_eq!(all::<Health>(&world), [Health(health)]);
    }
}

#[test]
fn a_failure_leaves_the_running_world_as_it_was() {
    let failing = |fail: fn(&mut World) -> Result<(), Error>| {
        game(2).game_version(3).upgrade(2, move |world| {
            world.spawn((Health(0),));
            fail(world)
        })
    };
    let (mut world, save) = (world_of(&[Health(77)]), saved_at(1));
    let schema = failing(|_| Err("the quest log is torn".into()));
    assert_says(refusal(&schema, &mut world, &save), &["game version 2", "the quest log is torn"]);
    assert!(matches!(schema.merge(&mut world, &save), Err(Error::Upgrade { from: 2, .. })));
    assert_says(
        refusal(&failing(|world| Ok(_ = world.spawn((1_i8,)))), &mut world, &save),
        &["version 2", "i8"],
    );
    let load = std::panic::AssertUnwindSafe(|| failing(|_| panic!("a bug")).load(&mut world, &save));
    assert!(std::panic::catch_unwind(load).is_err());
    assert_eq!((world.len(), all::<Health>(&world)), (1, vec![Health(77)]));
}

#[test]
fn a_gap_a_later_save_and_a_stray_upgrade_are_errors() {
    let world = &mut World::new();
    assert_says(refusal(&game(2).game_version(3), world, &saved_at(1)), &["version 1", "`.upgrade(2, "]);
    assert_says(refusal(&game(2), world, &saved_at(3)), &["version 3", "only at version 2"]);
    assert_says(
        game(2).upgrade(2, |_| Ok(())).validate().unwrap_err(),
        &["from game version 2", "`game_version`"],
    );
    assert_says(game(2).upgrade(1, |_| Ok(())).validate().unwrap_err(), &["two upgrades"]);
    assert_says(game(2).include(game(3)).unwrap_err(), &["both 2 and 3"]);

    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    game(1).capture(world, &mut base).unwrap();
    game(1).delta_into(&mut base, &mut world_of(&[Health(10)]), &mut delta).unwrap();
    assert!(matches!(game(2).apply_delta(world, &delta), Err(Error::DeltaVersion { .. })));
}

#[test]
fn an_upgrade_sees_a_new_games_resources_and_the_running_world_keeps_the_rest() {
    let schema = types().resource::<Weather>("weather").resource::<u32>("gold").local_resource::<String>();
    let schema =
        schema.set_up(|world| Ok(_ = (world.insert_resource(Weather(0)), world.insert_resource(100_u32))));
    let schema = schema
        .game_version(2)
        .upgrade(1, |world| world.resource_mut::<u32>().map(|gold| *gold += 5).ok_or("no gold".into()));
    let mut world = schema.new_world().unwrap();
    world.insert_resource(Weather(3));
    world.insert_resource(999_u32);
    world.insert_resource(String::from("speakers"));
    schema.load(&mut world, &saved_at(1)).unwrap();
    assert_eq!((world.resource(), world.resource()), (Some(&Weather(3)), Some(&105_u32)));
    assert_eq!(world.resource::<String>().unwrap(), "speakers");

    // A write counts even if it gives the value that a new game has.
    let schema = schema.game_version(3).upgrade(2, |world| Ok(_ = world.insert_resource(Weather(0))));
    schema.load(&mut world, &saved_at(1)).unwrap();
    assert_eq!(world.resource(), Some(&Weather(0)));
}

#[test]
fn set_up_that_the_schema_lacks_is_named() {
    let mut world = World::new();
    world.add_pool(EntityPool::new("sparks", 1)).unwrap();
    let save = game(1).save(&world).unwrap();
    assert_says(refusal(&game(2), &mut world, &save), &["`sparks`", "`Schema::set_up`"]);
}
