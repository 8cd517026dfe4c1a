//! Mistakes in a schema, and state that it does not declare.

use crate::game::*;
use slotworld::Error;
use slotworld::prelude::*;

#[track_caller]
fn assert_refused(world: &World, name: &str) {
    let schema = schema();
    let results = [
        schema.save(world).map(drop),
        schema.save_into(world, &mut Vec::new()),
        schema.checksum(world).map(drop),
        schema.capture(world, &mut Checkpoint::new()),
        schema.diff(world, &set_up()).map(drop),
        schema.diff(&set_up(), world).map(drop),
    ];
    for result in results {
        assert!(
            matches!(result, Err(Error::NotInSchema { type_name, .. }) if type_name.ends_with(name)),
            "{result:?}"
        );
    }
}

#[derive(Clone, PartialEq)]
struct Secret;

#[test]
fn an_undeclared_type_is_named_in_every_role() {
    let mut world = set_up();
    world.reserve::<(Secret,)>(5);
    assert_same(&world, &set_up());
    let entity = world.spawn((Secret,));
    assert_refused(&world, "Secret");
    assert_says(schema().save_entities(&world, [entity]).unwrap_err(), &["Secret"]);
    world.despawn(entity);
    assert_refused(&world, "Secret");

    let mut world = set_up();
    world.insert_resource(Secret);
    assert_refused(&world, "Secret");
    world.remove_resource::<Secret>();
    assert_same(&world, &set_up());
    world.send(Secret);
    assert_refused(&world, "Secret");

    let mut world = set_up();
    world.insert_resource(Health(1));
    assert_refused(&world, "Health");
}

#[test]
fn a_load_or_restore_does_not_destroy_an_undeclared_resource() {
    let (mut world, mut checkpoint) = (played(), Checkpoint::new());
    schema().capture(&set_up(), &mut checkpoint).unwrap();
    world.insert_resource(Secret);
    assert_says(
        schema().load(&mut world, &schema().save(&set_up()).unwrap()).unwrap_err(),
        &["Secret", "local_resource"],
    );
    assert_says(schema().restore(&mut world, &checkpoint).unwrap_err(), &["Secret"]);
    assert!(world.remove_resource::<Secret>().is_some());
    assert_same(&world, &played());
}

#[test]
fn mistakes_in_declarations_are_named() {
    let base = || Schema::new().component::<Pos>("pos");
    let mistakes: [(Schema, &[&str]); 13] = [
        (base().component::<Health>("pos"), &["`pos` is used twice", "Pos", "Health"]),
        (base().resource::<Player>("pos"), &["`pos` is used twice"]),
        (base().component::<Pos>("place"), &["Pos", "declared twice"]),
        (base().resource::<u8>("a").local_resource::<u8>(), &["u8", "declared twice"]),
        (base().local_resource::<u8>().resource::<u8>("a"), &["u8", "declared twice"]),
        (base().component::<u8>("a@2"), &["a@2"]),
        (base().version("poss", 2), &["`poss` must be declared"]),
        (base().version("pos", 0), &["version 0"]),
        (base().migration("pos", 1, pos), &["from version 1, but is at version 1"]),
        (base().version("pos", 2).migration("pos", 1, |x: f32| x), &["gives `f32`", "Pos"]),
        (base().version("pos", 2).migration("pos", 1, pos).migration("pos", 1, pos), &["two migrations"]),
        (base().dropped("pos"), &["`pos`", "still in use"]),
        (base().renamed("a", "b").renamed("b", "a"), &["`a`"]),
    ];
    for (schema, parts) in mistakes {
        assert_says(schema.validate().unwrap_err(), parts);
        assert!(matches!(schema.checksum(&World::new()), Err(Error::InvalidSchema { .. })));
    }
    base().resource::<Pos>("camera").event::<Pos>("moved").validate().unwrap();
}

#[test]
fn transient_values_do_not_count_but_their_presence_does() {
    let with = |sprite: Option<u32>| {
        let mut world = set_up();
        let entity = world.spawn((Sprite(0),));
        world.insert_resource(Cache(sprite.unwrap_or(0)));
        world.insert_resource(Volume(sprite.unwrap_or(0)));
        match sprite {
            Some(id) => world.insert(entity, (Sprite(id),)).unwrap(),
            None => _ = world.remove::<Sprite>(entity),
        }
        schema().checksum(&world).unwrap()
    };
    assert_eq!(with(Some(1)), with(Some(2)));
    assert_ne!(with(Some(1)), with(None));
}

#[test]
fn an_undeclared_tuple_may_be_a_nested_bundle() {
    let mut world = World::new();
    world.spawn(((pos(1.0), 1_u8), Burning));
    assert_says(schema().save(&world).unwrap_err(), &["Pos, ", "join the bundles with `and`"]);
}
