//! A component that becomes sparse, or the reverse.

use crate::support::*;

fn schema(is_sparse: bool) -> Schema {
    let schema = Schema::new().component::<Health>("health");
    if is_sparse { schema.sparse::<Entity>("hunts") } else { schema.component::<Entity>("hunts") }
}

/// Four entities. The first and the last, which is disabled, hunt the second.
fn hunters(is_sparse: bool) -> (World, [Entity; 4]) {
    let mut world = World::new();
    world.track::<Health>();
    let cast = [world.spawn((Health(0),)), world.spawn((Health(1),)), world.spawn(()), world.spawn(())];
    for hunter in [cast[0], cast[3]] {
        match is_sparse {
            true => world.sparse_mut().insert(hunter, cast[1]).unwrap(),
            false => world.insert(hunter, (cast[1],)).unwrap(),
        }
    }
    if !is_sparse {
        world.track::<Entity>();
    }
    world.disable(cast[3]).unwrap();
    world.tick();
    (world, cast)
}

#[track_caller]
fn assert_hunt(world: &World, is_sparse: bool, cast: [Entity; 4]) {
    world.check_invariants().unwrap();
    assert_eq!(cast.map(|it| world.get::<Entity>(it).copied()), [Some(cast[1]), None, None, Some(cast[1])]);
    assert_eq!((world.get(cast[0]), world.get(cast[1])), (Some(&Health(0)), Some(&Health(1))));
    assert_eq!(cast.map(|it| world.is_enabled(it)), [true, true, true, false]);
    let saved = slotworld::inspect(&schema(is_sparse).save(world).unwrap()).unwrap();
    assert_eq!(saved.types.iter().find(|it| it.name == "hunts").unwrap().count, 2);
}

#[test]
fn it_needs_only_its_new_declaration_in_saves_scenes_and_texts() {
    for is_sparse in [false, true] {
        let ((old, cast), new) = (hunters(!is_sparse), schema(is_sparse));
        let save = schema(!is_sparse).save(&old).unwrap();
        let texts = [schema(!is_sparse), schema(is_sparse)].map(|writer| to_json(&writer, &save));
        for save in texts.iter().map(|text| from_json(&new, text).unwrap()).chain([save.clone()]) {
            let mut world = World::new();
            world.track::<Health>();
            new.load(&mut world, &save).unwrap();
            assert_hunt(&world, is_sparse, cast);
            world.tick();
            let changes = world.changes::<Health>().unwrap();
            assert!(
                changes.added().is_empty() && changes.changed().is_empty() && changes.removed().is_empty()
            );
        }
        let (scene, mut world) =
            (schema(!is_sparse).save_entities(&old, cast).unwrap(), world_of(&[Health(5)]));
        let map = new.merge(&mut world, &scene).unwrap();
        assert_hunt(&world, is_sparse, cast.map(|it| map.get(it).unwrap()));
    }
}

#[test]
fn it_can_be_migrated_at_the_same_time() {
    let schema = Schema::new()
        .sparse::<Health>("unit")
        .version("unit", 2)
        .migration("unit", 1, |old: u8| Health(old.into()));
    assert!(loaded(&schema, &save_of(&[7_u8])).sparse::<Health>().iter().map(|it| it.1).eq(&[Health(7)]));
}

#[test]
fn a_text_cannot_have_one_name_as_both_kinds() {
    let text = r#"{"entities":[{"id":"1v1","components":{"hunts":"1v1"}}],"sparse":[{"id":"1v1","components":{"hunts":"1v1"}}]}"#;
    assert_says(from_json(&schema(true), text).unwrap_err(), &["`hunts`", "both"]);
}

#[test]
fn a_new_world_stops_at_a_sparse_type_in_a_bundle() {
    let ways: [fn(&mut World, Entity); 4] = [
        |world, it| _ = world.spawn((Health(1), it)),
        |world, it| _ = world.insert(it, (it,)),
        |world, it| _ = world.spawn_built(slotworld::EntityBuilder::new().add(it)),
        |world, it| {
            _ = Schedule::new().add(move |mut commands: Commands| commands.insert(it, (it,))).run(world)
        },
    ];
    for way in ways {
        let mut world = schema(true).new_world().unwrap();
        let hunter = world.spawn(());
        world.sparse_mut().insert(hunter, hunter).unwrap();
        let panic =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| way(&mut world, hunter))).unwrap_err();
        assert_says(
            panic.downcast_ref::<String>().unwrap(),
            &["`Entity` is declared as sparse", "`insert_sparse`"],
        );
        assert_eq!(loaded(&schema(true), &schema(true).save(&world).unwrap()).len(), 1);
    }
}

#[test]
fn a_type_that_is_declared_both_ways_or_is_loaded_into_tables_can_be_in_a_bundle() {
    let both = schema(true).component::<Entity>("leads");
    let mut reloaded = schema(true).new_world().unwrap();
    schema(false).load(&mut reloaded, &schema(true).save(&hunters(true).0).unwrap()).unwrap();
    for mut world in [both.new_world().unwrap(), reloaded] {
        let hunter = world.spawn((Entity::DANGLING, Weather(1)));
        assert_eq!(world.get(hunter), Some(&Entity::DANGLING));
    }
}
