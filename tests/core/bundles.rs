//! Joined bundles, struct bundles, `remove_bundle` and `EntityBuilder`, each against flat tuples.

use crate::support::*;
use slotworld::{Bundle, EntityBuilder, Error, Joined, bundle_struct, prelude::*};

bundle_struct! {
    /// Attributes, comments and visibilities pass through.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Unit {
        /// The order of the fields is not that of the tuple.
        pub hits: Hits,
        #[allow(dead_code)]
        pub(crate) pos: Pos,
        vel: Vel,
    }

    struct Pair<A, B> { first: A, second: B }

    struct Nothing {}
}

fn flat(n: i32) -> (Pos, Vel, Hits) {
    (Pos(n), Vel(-n), Hits(vec![n as u32]))
}

fn unit(n: i32) -> Unit {
    let (pos, vel, hits) = flat(n);
    Unit { hits, pos, vel }
}

fn checksum(world: &World) -> u64 {
    world.check_invariants().unwrap();
    schema().checksum(world).unwrap()
}

/// Passes bundles to everything that takes them, and returns the checksum after each step.
fn play<B: Bundle>(make: fn(i32) -> B) -> Vec<u64> {
    let (mut world, mut sums) = (World::new(), Vec::new());
    // The stores' ids thus differ from the order of every bundle.
    world.spawn((Vel(0), Frozen, Pos(0)));
    world.reserve::<B>(4);
    let first = world.spawn(make(1));
    world.disable(first).unwrap();
    world.spawn_batch((2..5).map(make));
    world.spawner::<B>().spawn(make(5));
    sums.push(checksum(&world));

    let [a, b, c] = spawn_row(&mut world);
    world.insert(a, make(6)).unwrap();
    world.insert(first, make(7)).unwrap();
    let bare: Vec<Entity> = world.spawn_batch([(); 3]).collect();
    world.enable(first).unwrap();
    assert_eq!(world.insert_batch(bare.iter().chain([&b]).copied().zip((8..).map(make))), 4);
    sums.push(checksum(&world));

    let pool = EntityPool::new("units", 1).with(Vel(0)).with(Frozen).overflow(Overflow::EvictLeastImportant);
    let pool = world.add_pool(pool.importance(|vel: &Vel| vel.0)).unwrap();
    world.spawn_from(pool, make(20)).unwrap();
    assert!(world.spawn_from(pool, make(21)).is_err() && world.spawn_from(pool, make(19)).is_ok());
    sums.push(checksum(&world));

    let issue = move |mut rows: Query<&Vel>, mut commands: Commands| {
        rows.par_for_each_with(&mut commands, |commands, vel| _ = commands.spawn(make(vel.0.abs())));
        commands.insert(c, make(30));
        commands.spawn_from(pool, make(0));
        commands.remove_bundle::<B>(a);
    };
    Schedule::new().add(issue.reserve_commands::<B>(32)).run(&mut world).unwrap();
    sums.push(checksum(&world));

    let taken = world.remove_bundle::<B>(b).unwrap();
    world.insert(a, taken).unwrap();
    sums.push(checksum(&world));
    sums
}

#[test]
fn joined_and_struct_bundles_give_the_state_of_the_flat_tuple() {
    let expected = play(flat);
    assert_eq!(play(|n| (Pos(n), Vel(-n)).and((flat(n).2,))), expected);
    assert_eq!(play(|n| ().and((flat(n).2,)).and((Pos(n),).and((Vel(-n),)))), expected);
    assert_eq!(play(unit), expected);
    assert_eq!(play(|n| Pair { first: flat(n).2, second: Vel(-n) }.and((Pos(n),)).and(Nothing {})), expected);
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct N<const I: usize>(usize);

bundle_struct! {
    #[derive(Clone, Debug, Default, PartialEq)]
    struct Wide {
        a: N<0>, b: N<1>, c: N<2>, d: N<3>, e: N<4>, f: N<5>, g: N<6>, h: N<7>, i: N<8>, j: N<9>, k: N<10>,
        l: N<11>, m: N<12>, n: N<13>
    }
}

#[test]
fn bundles_pass_twelve_components() {
    let (mut world, wide) = (World::new(), Wide { a: N(1), l: N(2), n: N(3), ..Wide::default() });
    let entity = world.spawn_batch([wide.clone().and((Pos(4),))])[0];
    assert_eq!(world.query::<(&N<0>, &N<11>, &N<13>)>().get(entity), Some((&N(1), &N(2), &N(3))));
    assert_eq!(world.remove_bundle::<Joined<(Pos,), Wide>>(entity), Some(Joined((Pos(4),), wide)));
    assert!(world.contains(entity) && world.get::<N<12>>(entity).is_none());
}

#[test]
fn a_nested_tuple_stays_one_component() {
    let mut world = World::new();
    let entity = world.spawn(((Pos(1), Vel(2)),).and((Pos(3),)));
    assert_eq!((world.get(entity), world.get::<Vel>(entity)), (Some(&(Pos(1), Vel(2))), None));
}

#[test]
fn a_type_twice_panics_with_its_name_and_changes_nothing() {
    let twice = || (Pos(1), Vel(1)).and((Pos(2),));
    let mistakes: [&dyn Fn(&mut World, Entity); 9] = [
        &|world, _| _ = world.spawn(twice()),
        &|world, _| _ = world.spawn(Pair { first: Pos(1), second: Pos(2) }),
        &|world, _| _ = world.spawn_batch([twice()]),
        &|world, entity| _ = world.insert(entity, twice()),
        &|world, entity| _ = world.insert_batch([(entity, twice())]),
        &|world, entity| _ = world.remove_bundle::<(Pos, Pos)>(entity),
        &|_, _| _ = EntityBuilder::new().add_bundle(twice()),
        &|world, _| {
            _ = Schedule::new().add(move |mut commands: Commands| _ = commands.spawn(twice())).run(world)
        },
        &|world, entity| {
            let remove = move |mut commands: Commands| commands.remove_bundle::<(Pos, Pos)>(entity);
            _ = Schedule::new().add(remove).run(world);
        },
    ];
    for mistake in mistakes {
        let mut world = World::new();
        let (entity, before) = (world.spawn(flat(0)), checksum(&world));
        assert_mentions(panic_message(|| mistake(&mut world, entity)), &["Pos", "twice"]);
        assert_eq!(checksum(&world), before);
    }
}

#[test]
fn the_prelude_leaves_other_methods_called_and_alone() {
    trait Rule: Sized {
        fn and(&self, _: u8) -> u8 {
            7
        }
    }
    impl Rule for Pos {}
    assert_eq!((Some(1).and(Some(2)), Pos(0).and(1)), (Some(2), 7));
}

#[test]
fn remove_bundle_is_all_or_nothing_and_makes_no_table_on_the_way() {
    let mut world = World::new();
    let [a, b, c] = [1, 2, 3].map(|n| world.spawn(flat(n)));
    let before = checksum(&world);
    assert_eq!(world.remove_bundle::<(Pos, Frozen)>(a), None);
    assert_eq!(world.remove_bundle::<(Frozen, Pos)>(a), None);
    assert_eq!(world.remove_bundle::<()>(Entity::DANGLING), None);
    assert_eq!(world.remove_bundle::<()>(a), Some(()));
    assert_eq!(checksum(&world), before);

    world.disable(b).unwrap();
    assert_eq!(world.remove_bundle(a), Some((flat(1).2, Vel(-1))));
    assert_eq!(world.remove_bundle(b), Some((Vel(-2), flat(2).2)));
    assert_eq!((world.get(b), world.is_enabled(b), world.get(c)), (Some(&Pos(2)), false, Some(&Vel(-3))));
    // Empty tables are part of the checksum, so compacting would change it if there were any.
    let after = checksum(&world);
    world.compact();
    assert_eq!(checksum(&world), after);
}

#[test]
fn the_command_to_remove_a_bundle_skips_only_the_dead() {
    let mut world = World::new();
    let (whole, partial) = (world.spawn(flat(1)), world.spawn((Pos(2),)));
    let mut schedule = Schedule::new();
    schedule.add(move |mut commands: Commands| {
        let fresh = commands.spawn(flat(3));
        commands.remove_bundle::<(Pos, Vel)>(fresh);
        [whole, partial, Entity::DANGLING]
            .into_iter()
            .for_each(|it| commands.remove_bundle::<(Pos, Vel)>(it));
    });
    schedule.run(&mut world).unwrap();
    assert_eq!((positions(&world), world.len(), schedule.skipped_commands()), (vec![2], 3, 1));
}

#[test]
fn an_eviction_sees_that_a_command_removed_a_members_importance() {
    let mut world = World::new();
    let pool = EntityPool::new("units", 3).with(Pos(0)).with(Frozen).overflow(Overflow::EvictLeastImportant);
    let pool = world.add_pool(pool.importance(|pos: &Pos| pos.0)).unwrap();
    let [_, middle, best] = [1, 2, 3].map(|n| world.spawn_from(pool, (Pos(n),)).unwrap().handle);
    let issue = move |mut commands: Commands| {
        commands.spawn_from(pool, (Pos(10),));
        commands.remove_bundle::<(Pos, Frozen)>(best);
        commands.spawn_from(pool, (Pos(11),));
    };
    Schedule::new().add(issue).run(&mut world).unwrap();
    assert!(world.contains(middle) && !world.contains(best));
}

#[test]
fn a_builder_gives_the_state_of_the_flat_tuple_in_any_world() {
    let mut builder = EntityBuilder::new();
    for known in [false, true] {
        let (mut built, mut plain) = (World::new(), World::new());
        if known {
            built.reserve::<(Frozen, Hits, Vel, Pos)>(1);
        }
        built.reserve_built(builder.add_bundle(unit(1)), 10);
        let first = built.spawn_built(&mut builder);
        assert_eq!(first, plain.spawn(flat(1)));
        let bare = built.spawn_built(&mut builder);
        assert_eq!(bare, plain.spawn(()));
        [&mut built, &mut plain].into_iter().for_each(|world| world.disable(first).unwrap());
        assert_eq!(built.spawn_built(builder.add(Pos(9)).add_bundle(flat(2))), plain.spawn(flat(2)));
        assert_eq!(checksum(&built), checksum(&plain));

        // The first round moves the entities, and the second only replaces values.
        for (entity, n) in [(first, 3), (bare, 4), (first, 5), (bare, 6)] {
            built.insert_built(entity, builder.add(Frozen).add(Vel(n))).unwrap();
            plain.insert(entity, (Vel(n), Frozen)).unwrap();
            assert!(builder.is_empty() && builder.get::<Vel>().is_none());
            assert_eq!(checksum(&built), checksum(&plain));
        }
    }
}

#[test]
fn a_builder_shows_what_it_holds_and_is_emptied_by_a_failed_insert() {
    let (mut world, mut builder) = (World::new(), EntityBuilder::default());
    builder.add(Pos(1)).add(Pos(2)).get_mut::<Pos>().unwrap().0 += 1;
    assert_eq!((builder.get(), builder.get::<Vel>(), builder.is_empty()), (Some(&Pos(3)), None, false));
    assert_mentions(format!("{builder:?}"), &["Pos"]);
    assert!(matches!(world.insert_built(Entity::DANGLING, &mut builder), Err(Error::NoSuchEntity(_))));
    assert!(builder.is_empty() && builder.get_mut::<Pos>().is_none());
}
