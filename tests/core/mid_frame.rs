//! Snapshots and panics in the middle of a frame.

use crate::support::*;
use slotworld::{Error, prelude::*};

#[test]
fn snapshots_refuse_a_world_whose_saved_resource_is_in_a_scope() {
    let (schema, mut world, mut past) = (schema(), World::new(), Checkpoint::new());
    world.insert_resource(Score(1));
    let save = schema.save(&world).unwrap();
    schema.capture(&world, &mut past).unwrap();
    world.resource_scope(|world, score: &mut Score| {
        score.0 = 2;
        let errors = [
            schema.save(world).err(),
            schema.checksum(world).err(),
            schema.diff(world, world).err(),
            schema.capture(world, &mut Checkpoint::new()).err(),
            schema.restore(world, &past).err(),
            schema.load(world, &save).err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert!(matches!(error, Error::ResourceInScope { .. }));
            assert_mentions(error, &["Score", "resource_scope"]);
        }
    });
    panic_message(|| world.resource_scope(|_, _: &mut Score| panic!("in the scope")));
    assert!(world.resource() == Some(&Score(2)) && schema.save(&world).is_ok());
}

#[test]
fn a_scope_over_a_resource_that_is_not_state_allows_snapshots() {
    for schema in [schema().local_resource::<Checkpoint>(), schema()] {
        let mut world = World::new();
        world.insert_resource(Checkpoint::new());
        world.resource_scope(|world, past: &mut Checkpoint| {
            schema.capture(world, past).unwrap();
            world.spawn(());
            schema.restore(world, past).unwrap();
        });
        assert!(world.is_empty());
    }
}

#[test]
fn commands_for_an_old_state_never_reach_the_state_that_replaces_it() {
    let replacements: [fn(&mut World, World); 3] = [
        |world, level| schema().load(world, &schema().save(&level).unwrap()).unwrap(),
        |world, level| {
            let mut past = Checkpoint::new();
            schema().capture(&level, &mut past).and_then(|()| schema().restore(world, &past)).unwrap();
        },
        |world, level| *world = level,
    ];
    for replace in replacements {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        let [bullet] = spawn_row(&mut world);
        schedule.add(move |mut commands: Commands| commands.despawn(bullet));
        schedule.add(move |world: &mut World| {
            let mut level = World::new();
            assert_eq!(level.spawn((Pos(7),)), bullet);
            replace(world, level);
        });
        schedule.add(|mut commands: Commands| _ = commands.spawn((Pos(8),)));
        schedule.run(&mut world).unwrap();
        assert_eq!((positions(&world), schedule.skipped_commands()), (vec![7, 8], 1));
    }
}

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("in a drop");
    }
}

#[test]
fn a_tick_is_completed_when_an_expiring_component_panics() {
    let mut world = World::new();
    let doomed = [world.spawn((Bomb,)), world.spawn((Pos(0),))];
    doomed.into_iter().for_each(|entity| world.set_lifetime(entity, 2).unwrap());
    world.send(Hit(1));
    world.tick();
    world.send(Hit(2));
    panic_message(|| world.tick());
    assert_eq!((world.ticks(), world.events().iter().as_slice()), (2, &[Hit(2)][..]));
    world.check_invariants().unwrap();
    assert_eq!(doomed.map(|entity| world.lifetime(entity)), [None, Some(1)]);
    world.tick();
    assert!(world.is_empty());
}

#[test]
fn a_tick_is_completed_when_an_old_event_panics() {
    let mut world = World::new();
    world.send(Some(Bomb));
    world.send(Hit(1));
    world.tick();
    world.send(None::<Bomb>);
    panic_message(|| world.tick());
    let bombs = world.events::<Option<Bomb>>();
    assert!(world.events::<Hit>().is_empty() && bombs.len() == 1 && bombs.pending().is_empty());
}
