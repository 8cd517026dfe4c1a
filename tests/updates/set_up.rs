//! Set-up in one place, and worlds that lack it.

use crate::support::*;

fn types() -> Schema {
    Schema::new().component::<Health>("health").relation::<InBag>("in_bag").event::<Died>("died")
}

fn rules(world: &mut World) -> Result<(), Error> {
    world.keep_events::<Died>(10);
    world.add_relation(Relation::<InBag>::new().exclusive().despawn_sources())
}

fn tracking(world: &mut World) -> Result<(), Error> {
    world.track::<Health>();
    Ok(())
}

/// Whether a torch goes with its bag, how many bags it can be in, and how many events a late reader sees.
fn play(world: &mut World) -> (bool, usize, usize) {
    let [torch, first, second] = [(); 3].map(|()| world.spawn(()));
    [first, second].into_iter().for_each(|bag| world.relate(torch, InBag, bag).unwrap());
    let bags = world.relations::<InBag>().len();
    world.despawn(second);
    world.send(Died(1));
    (0..3).for_each(|_| world.tick());
    (!world.contains(torch), bags, world.events::<Died>().since(&mut EventCursor::default()).count())
}

const WITH_RULES: (bool, usize, usize) = (true, 1, 1);
const WITHOUT_RULES: (bool, usize, usize) = (false, 2, 0);

type Way = fn(&Schema, &mut World, &mut World) -> Result<(), Error>;

/// The ways to give an empty world the state of another.
const WAYS: [Way; 5] = [
    |schema, from, to| schema.load(to, &schema.save(from)?),
    |schema, from, to| schema.load(to, &from_json(schema, &to_json(schema, &schema.save(from)?)).unwrap()),
    |schema, from, to| schema.load(to, &schema.save(captured(schema, from).world()?)?),
    |schema, from, to| {
        let mut delta = Vec::new();
        schema.delta_into(&mut captured(schema, &World::new()), from, &mut delta)?;
        schema.apply_delta(to, &delta)
    },
    |schema, from, to| schema.restore(to, &captured(schema, from)),
];

fn captured(schema: &Schema, world: &World) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    schema.capture(world, &mut checkpoint).map(|()| checkpoint).unwrap()
}

#[test]
fn a_world_that_has_said_nothing_takes_the_rules_until_it_is_given_others() {
    for (number, way) in WAYS.into_iter().enumerate() {
        let (mut game, mut bare) = (types().set_up(rules).new_world().unwrap(), World::new());
        way(&types(), &mut game, &mut bare).unwrap();
        assert_eq!(types().diff(&game, &bare).unwrap(), [], "way {number}");
        assert_eq!(play(&mut bare), WITH_RULES, "way {number}");

        let mut bare = World::new();
        way(&types(), &mut game, &mut bare).unwrap();
        way(&types(), &mut World::new(), &mut bare).unwrap();
        assert_eq!(play(&mut bare), WITHOUT_RULES, "way {number}");

        let mut bare = World::new();
        way(&types(), &mut game, &mut bare).unwrap();
        bare.add_relation(Relation::<InBag>::new()).unwrap();
    }
}

#[test]
fn a_world_that_has_its_own_set_up_keeps_it() {
    for way in WAYS {
        let mut game = types().set_up(rules).new_world().unwrap();
        let (mut patched, mut by_hand) = (types().new_world().unwrap(), World::new());
        by_hand.add_relation(Relation::<InBag>::new()).unwrap();
        by_hand.keep_events::<Died>(1);
        for world in [&mut patched, &mut by_hand] {
            way(&types(), &mut game, world).unwrap();
            let set_ups = ["died", "in_bag"].map(|name| Difference::SetUp(name.into()));
            assert_eq!(types().diff(&game, world).unwrap(), set_ups);
            assert_eq!(play(world), WITHOUT_RULES);
        }
    }
}

#[test]
fn a_world_that_does_not_track_a_type_is_refused_unless_that_is_meant() {
    let schema = types().set_up(tracking);
    for way in &WAYS[..4] {
        let (mut game, mut bare) = (schema.new_world().unwrap(), World::new());
        game.spawn((Health(9),));
        let error = way(&schema, &mut game, &mut bare).unwrap_err();
        assert_says(error, &["`health`", "`world.track::<Health>()`", "`Schema::new_world`"]);
        assert!(bare.is_empty());
        for mut world in [schema.new_world().unwrap(), types().new_world().unwrap()] {
            way(&schema, &mut game, &mut world).unwrap();
            assert_eq!(all::<Health>(&world), [Health(9)]);
        }
    }
    // A checkpoint holds the code that tracks.
    let mut bare = World::new();
    WAYS[4](&schema, &mut schema.new_world().unwrap(), &mut bare).unwrap();
    assert!(bare.changes::<Health>().is_some());
}

#[test]
fn a_tool_opens_any_save_and_passes_its_set_up_on() {
    let schema = types().resource::<Weather>("weather").pool_resource::<u8>("voices").game_version(3);
    let mut game = schema.clone().set_up(rules).set_up(tracking).new_world().unwrap();
    game.add_pool(EntityPool::new("sparks", 4)).unwrap();
    game.insert_resource(Pool::builder(2, || 0_u8, |_| ()).build().unwrap());
    game.spawn((Health(9),));
    game.tick();
    let (save, mut tool, mut world) = (schema.save(&game).unwrap(), Schema::new(), World::new());
    tool.adopt(&save).unwrap();
    tool.load(&mut world, &save).unwrap();
    assert!(tool.save(&world).unwrap() == save);
}

#[test]
fn a_diff_names_the_set_up_first() {
    let world = |limit, is_tracked| {
        let mut world = World::new();
        world.add_pool(EntityPool::new("sparks", limit)).unwrap();
        if is_tracked {
            world.track::<Health>();
        }
        world.spawn((Health(limit as u32),));
        world
    };
    let found = types().diff(&world(1, true), &world(2, false)).unwrap();
    assert_eq!(found[..2], ["sparks", "health"].map(|name| Difference::SetUp(name.into())));
    assert_says(&found[1], &["set-up of `health`"]);
}

#[test]
fn plug_ins_bring_their_set_up_and_a_shared_one_runs_once() {
    let limit = 4;
    let base = Schema::new().set_up(move |world| world.add_pool(EntityPool::new("sparks", limit)).map(drop));
    let mut game = types();
    game.include(base.clone().set_up(rules)).unwrap();
    game.include(base.set_up(tracking)).unwrap();
    let mut world = game.new_world().unwrap();
    assert!(world.pool_usage(PoolId::new("sparks")).is_some() && world.changes::<Health>().is_some());
    assert_eq!(play(&mut world), WITH_RULES);
    assert_says(game.set_up(|_| Err("no sound card".into())).new_world().unwrap_err(), &["no sound card"]);
}

#[test]
fn a_rule_that_a_file_breaks_or_that_is_unknown_is_refused() {
    let mut world = World::new();
    let [torch, first, second] = [(); 3].map(|()| world.spawn(()));
    [first, second].into_iter().for_each(|bag| world.relate(torch, InBag, bag).unwrap());
    let text = to_json(&types(), &types().save(&world).unwrap());
    let with = |setting| {
        text.replace(r#""set_up":["#, &format!(r#""set_up":[{{"name":"in_bag","setting":"{setting}"}}"#))
    };
    let save = from_json(&types(), &with("exclusive")).unwrap();
    assert_says(refusal(&types(), &mut World::new(), &save), &["exclusive", "more than one target"]);
    assert_says(from_json(&types(), &with("exclusiv")).unwrap_err(), &["`exclusiv`", "`exclusive`"]);

    let mut later = save.clone();
    later[save.windows(9).position(|bytes| bytes == b"exclusive").unwrap()] = b'E';
    slotworld::reseal(&mut later);
    assert!(matches!(refusal(&types(), &mut World::new(), &later), Error::UnsupportedFeature { .. }));
}
