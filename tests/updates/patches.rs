//! An old save does not undo a patch.

use crate::support::*;

/// The save itself, and the one that its text gives.
fn both(schema: &Schema, world: &World) -> [Vec<u8>; 2] {
    let save = schema.save(world).unwrap();
    [from_json(schema, &to_json(schema, &save)).unwrap(), save]
}

#[test]
fn a_resource_that_the_saves_game_did_not_know_stays_and_one_that_it_removed_does_not() {
    let schema = Schema::new().resource::<Weather>("weather").transient_resource("cache", || 0_u8);
    let knowing = Schema::new().resource::<Weather>("sky").transient_resource("cache", || 0_u8);
    for (writer, stays) in [(Schema::new(), true), (knowing, false)] {
        for save in both(&writer, &World::new()) {
            let mut world = World::new();
            world.insert_resource(Weather(3));
            world.insert_resource(7_u8);
            schema.clone().renamed("sky", "weather").load(&mut world, &save).unwrap();
            assert_eq!(
                (world.resource(), world.resource()),
                (stays.then_some(&Weather(3)), stays.then_some(&0_u8))
            );
        }
    }
}

#[test]
fn resource_or_does_not_revive_a_resource_that_the_game_removed() {
    let schema = Schema::new().resource_or("weather", || Weather(0));
    for (writer, expected) in [(schema.clone(), None), (Schema::new(), Some(&Weather(0)))] {
        for save in both(&writer, &World::new()) {
            assert_eq!(loaded(&schema, &save).resource(), expected);
        }
    }
}

#[test]
fn a_text_of_format_1_does_not_say_what_its_game_knew() {
    let schema = Schema::new().resource::<Weather>("weather").resource_or("gold", || 5_u32);
    let mut world = World::new();
    world.insert_resource(Weather(3));
    schema
        .load(&mut world, &from_json(&schema, r#"{"format":1,"entities":[],"slots":{}}"#).unwrap())
        .unwrap();
    assert_eq!((world.resource::<Weather>(), world.resource()), (None, Some(&5_u32)));
}

#[test]
fn a_pools_limit_follows_the_set_up_unless_play_has_changed_it() {
    const BULLETS: PoolId = PoolId::new("bullets");
    let release = |limit| {
        Schema::new().pool_resource::<u8>("voices").set_up(move |world| {
            world.insert_resource(Pool::builder(limit, || 0_u8, |_| ()).build()?);
            world.add_pool(EntityPool::new("bullets", limit)).map(drop)
        })
    };
    let limits = |world: &World| {
        [world.pool_usage(BULLETS).unwrap(), world.resource::<Pool<u8>>().unwrap().usage()].map(|it| it.limit)
    };
    let (old, mut world, mut checkpoint) = (release(2), release(2).new_world().unwrap(), Checkpoint::new());
    world.spawn_from(BULLETS, ()).unwrap();
    // An autosave is written from a checkpoint.
    old.capture(&world, &mut checkpoint).unwrap();
    for save in both(&old, checkpoint.world().unwrap()) {
        assert_eq!([1, 8].map(|limit| limits(&loaded(&release(limit), &save))), [[1; 2], [8; 2]]);
        let again = release(8).save(&loaded(&release(8), &save)).unwrap();
        assert_eq!(limits(&loaded(&release(16), &again)), [16; 2]);
    }
    world.set_pool_limit(BULLETS, 5).unwrap();
    world.resource_mut::<Pool<u8>>().unwrap().set_limit(6).unwrap();
    for save in both(&old, &world) {
        assert_eq!([2, 8].map(|limit| limits(&loaded(&release(limit), &save))), [[5, 6]; 2]);
    }
}

#[test]
fn a_resource_that_stays_does_not_point_at_the_saves_entities() {
    saved! { struct Party { gold: u32, members: Vec<Entity> } }
    let patch =
        unit::<Health>().resource::<Party>("party").paged_resource::<Entity>("seen").set_up(|world| {
            let hero = world.spawn((Health(9),));
            world.insert_resource(Party { gold: 5, members: vec![hero] });
            world.insert_resource(slotworld::PagedVec::from_iter([hero]));
            Ok(())
        });
    let upgraded = patch.clone().game_version(2).upgrade(1, |world| {
        assert_eq!(world.resource::<Party>().unwrap().members, [Entity::DANGLING]);
        Ok(())
    });
    for schema in [patch, upgraded] {
        for save in both(&unit::<Health>(), &world_of(&[Health(1)])) {
            let world = loaded(&schema, &save);
            assert_eq!(world.resource(), Some(&Party { gold: 5, members: vec![Entity::DANGLING] }));
            assert_eq!(world.resource::<slotworld::PagedVec<Entity>>().unwrap()[0], Entity::DANGLING);
        }
    }
}

#[test]
fn a_resource_that_stays_and_holds_no_entity_keeps_what_serde_skips() {
    saved! { struct Camera { follows: Option<Entity>, #[serde(skip)] zoom: u8 } }
    let mut world = World::new();
    world.insert_resource(Camera { follows: None, zoom: 3 });
    let save = Schema::new().save(&World::new()).unwrap();
    Schema::new().resource::<Camera>("camera").load(&mut world, &save).unwrap();
    assert_eq!(world.resource::<Camera>().unwrap().zoom, 3);
}

#[test]
fn a_transient_resource_that_stays_is_made_anew_as_in_any_load() {
    struct Nearest(Option<Entity>);
    let patch = unit::<Health>().transient_resource("nearest", || Nearest(None));
    for save in both(&unit::<Health>(), &world_of(&[Health(1)])) {
        let mut world = World::new();
        patch.load(&mut world, &save).unwrap();
        assert!(world.resource::<Nearest>().is_none());

        let rat = world.spawn((Health(2),));
        world.insert_resource(Nearest(Some(rat)));
        patch.load(&mut world, &save).unwrap();
        assert_eq!(world.resource::<Nearest>().unwrap().0, None);
    }
}
