//! References, bundles and sparse types where one component of tables is meant, and the reverse.
//!
//! These are not among the tests of `core`, since the types of a crate with that name pass for the standard library's.
#![cfg(feature = "serde")]

#[path = "core/support.rs"]
#[expect(dead_code, reason = "the other suite uses the rest")]
mod support;

use serde::{Deserialize, Serialize};
use slotworld::{EntityBuilder, Has, MaybeSparse, ParamSet, prelude::*};
use support::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Burning(u32);

/// Two units. The first, which is returned, is frozen and has a sparse `Burning(3)`.
fn units() -> (World, Entity) {
    let mut world = World::new();
    let unit = world.spawn((Pos(1), Frozen));
    world.spawn((Pos(2),));
    world.sparse_mut().insert(unit, Burning(3)).unwrap();
    (world, unit)
}

type Use = fn(&mut World, Entity);

/// Each use panics with these words, and leaves the world as it was.
#[track_caller]
fn assert_stopped(uses: &[Use], words: &[&str]) {
    let schema = schema().sparse::<Burning>("burning");
    for slip in uses {
        let (mut world, unit) = units();
        let before = schema.checksum(&world).unwrap();
        assert_mentions(panic_message(|| slip(&mut world, unit)), words);
        assert_eq!(schema.checksum(&world).unwrap(), before);
        world.check_invariants().unwrap();
    }
}

/// The ways to name `T` as a component of tables, other than a lookup.
fn queries_of<T: slotworld::Component + Clone + PartialEq>() -> [Use; 12] {
    [
        |world, _| _ = world.query::<&T>(),
        |world, _| _ = world.query_mut::<(&Pos, Option<&mut T>)>(),
        |world, _| _ = world.query::<(&Pos, Has<T>)>(),
        |world, _| _ = world.query::<&Pos>().filtered::<With<T>>(),
        |world, _| _ = world.query_mut::<&mut Pos>().filtered::<(IncludeDisabled, Without<T>)>(),
        |world, _| _ = world.query::<&Pos>().filtered::<Or<(With<Vel>, With<T>)>>(),
        |world, _| world.join::<Burning, Has<T>>(|_, _| {}),
        |world, unit| _ = world.get_disjoint_mut::<T, 1>([unit]),
        |world, unit| _ = world.remove_bundle::<(Pos, T)>(unit),
        |world, _| world.track::<T>(),
        |world, _| Watcher::<T>::new().update(world, |_, _, _| {}),
        |world, _| world.observer::<With<T>>().update(world, |_| {}),
    ]
}

fn lookups_of<T: slotworld::Component>() -> [Use; 5] {
    [
        |world, unit| _ = world.get::<T>(unit),
        |world, unit| _ = world.get_mut::<T>(unit),
        |world, unit| _ = world.remove::<T>(unit),
        |world, unit| _ = world.remove_batch::<T>([unit]),
        |world, unit| {
            _ = Schedule::new().add(move |mut commands: Commands| commands.remove::<T>(unit)).run(world)
        },
    ]
}

#[test]
fn a_reference_to_a_component_is_stopped() {
    let words = ["`&Frozen`", "leave out the `&`"];
    assert_stopped(&queries_of::<&Frozen>(), &words);
    assert_stopped(&lookups_of::<&Frozen>(), &words);
    assert_stopped(&lookups_of::<&mut Pos>(), &["`&mut Pos`"]);
    assert_stopped(&lookups_of::<&Burning>(), &["`&Burning`"]);
    assert_stopped(&lookups_of::<(&Pos, &Frozen)>(), &["`(&Pos, &Frozen)`"]);
}

#[test]
fn a_bundle_in_place_of_a_component_is_stopped() {
    let words = ["`(Pos, Frozen)`", "remove_bundle", "newtype"];
    assert_stopped(&queries_of::<(Pos, Frozen)>(), &words);
    assert_stopped(&lookups_of::<(Pos, Frozen)>(), &words);
    assert_stopped(&lookups_of::<(Frozen,)>(), &["`(Frozen,)`"]);
}

#[test]
fn a_bundle_inside_a_bundle_is_stopped() {
    const ICE: (Vel, Frozen) = (Vel(0), Frozen);
    let uses: [Use; 9] = [
        |_, _| _ = EntityPool::new("ice", 1).with(ICE),
        |world, _| _ = world.spawn((ICE, 5_u8)),
        |world, _| _ = world.spawn(((ICE, Pos(0)),)),
        |world, _| _ = world.spawn((ICE.and((1_u8,)), 5_u16)),
        |world, _| _ = world.spawn_batch([(ICE,)]),
        |world, unit| _ = world.insert(unit, (ICE,)),
        |world, _| world.reserve::<((Vel, Frozen),)>(1),
        |world, _| _ = world.spawn_built(EntityBuilder::new().add(ICE)),
        |world, _| _ = Schedule::new().add(|mut commands: Commands| _ = commands.spawn((ICE,))).run(world),
    ];
    assert_stopped(&uses, &["(Vel, Frozen)", "`and`", "newtype"]);
}

#[test]
fn tuples_and_references_that_are_values_stay_components() {
    fn assert_legal<T: slotworld::Component + Copy + PartialEq + std::fmt::Debug>(value: T) {
        let (mut world, unit) = units();
        world.insert(unit, (1_u32, 2.0_f32)).unwrap();
        queries_of::<T>().into_iter().chain(lookups_of::<T>()).for_each(|legal| legal(&mut world, unit));
        world.insert(unit, (value,)).unwrap();
        assert_eq!(world.query::<&T>().single().unwrap(), &value);
        assert_eq!(world.remove::<T>(unit), Some(value));
    }
    assert_legal("a name");
    assert_legal::<&Score>(&Score(7));
    assert_legal(());
    assert_legal((1.0_f32, 2.0_f32));
    assert_legal((Entity::DANGLING, 1_u32));
    assert_legal((Entity::DANGLING, Pos(1)));
    assert_legal((Some(Vel(1)), Pos(1)));
    assert_legal((glam::Vec2::X, glam::Vec2::Y));
}

#[test]
fn a_tuple_of_the_games_types_can_be_an_event_a_resource_or_sparse() {
    let (mut world, unit) = units();
    let pair = (Pos(1), Vel(2));
    world.insert_resource(pair);
    let queue = move |mut commands: Commands| {
        commands.send(pair);
        commands.insert_sparse(unit, pair);
    };
    Schedule::new().add(queue).run(&mut world).unwrap();
    assert_eq!([world.resource(), world.events().pending().first(), world.get(unit)], [Some(&pair); 3]);
}

#[test]
fn a_save_that_holds_such_a_tuple_opens_into_a_newtype() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Wrapped((Pos, Vel));
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Motion(Pos, Vel);

    // Release 0.1.1 wrote this for one entity with the component `(Pos(1), Vel(2))`.
    let (save, mut world) = (include_bytes!("golden/v1-tuple.sav"), World::new());
    Schema::new().component::<Wrapped>("motion").load(&mut world, save).unwrap();
    assert_eq!(world.query::<&Wrapped>().single().unwrap(), &Wrapped((Pos(1), Vel(2))));
    Schema::new().component::<Motion>("motion").load(&mut world, save).unwrap();
    assert_eq!(world.query::<&Motion>().single().unwrap(), &Motion(Pos(1), Vel(2)));
}

#[test]
fn lookups_find_a_sparse_component() {
    let (mut world, unit) = units();
    world.get_mut::<Burning>(unit).unwrap().0 += 1;
    assert_eq!(world.get(unit), Some(&Burning(4)));
    assert_eq!([world.remove(unit), world.remove(unit)], [Some(Burning(4)), None]);
    for remove in &lookups_of::<Burning>()[2..] {
        let (mut world, unit) = units();
        remove(&mut world, unit);
        assert!(world.sparse::<Burning>().is_empty());
    }
}

#[test]
fn a_sparse_type_in_a_query_a_filter_or_a_watcher_is_stopped() {
    assert_stopped(&queries_of::<Burning>(), &["`Burning` is a sparse component", "MaybeSparse<Burning>"]);

    let mut world = World::new();
    world.track::<Burning>();
    let unit = world.spawn(());
    world.sparse_mut().insert(unit, Burning(1)).unwrap();
    assert_mentions(panic_message(|| world.changes::<Burning>().is_some()), &["`Burning`"]);
}

#[test]
fn a_type_of_tables_that_is_read_as_sparse_is_stopped() {
    let uses: [Use; 7] = [
        |world, _| _ = world.sparse::<Frozen>(),
        |world, _| _ = world.query::<MaybeSparse<Frozen>>(),
        |world, _| world.join::<Frozen, &Pos>(|_, _| {}),
        |world, unit| _ = world.sparse_mut::<Frozen>().remove(unit),
        |world, unit| _ = world.sparse_mut::<Frozen>().get_mut(unit),
        |world, _| world.sparse_mut::<Frozen>().retain(|_, _| false),
        |world, unit| {
            _ = Schedule::new()
                .add(move |mut commands: Commands| commands.remove_sparse::<Frozen>(unit))
                .run(world)
        },
    ];
    assert_stopped(&uses, &["`Frozen` is a component of tables", "`&Frozen`"]);
}

#[test]
fn a_system_with_a_slip_is_not_run_and_the_error_names_it() {
    fn heal(_: Query<&mut Pos, Without<&'static Frozen>>) {
        unreachable!()
    }
    fn douse(_: SparseMut<Burning>, _: Query<&Pos, With<Burning>>) {
        unreachable!()
    }
    fn flee(_: ParamSet<(Query<&Pos>, Query<&mut Burning>)>) {
        unreachable!()
    }
    fn glow(_: Changes<Burning>) {
        unreachable!()
    }
    fn thaw(_: Sparse<Frozen>) {
        unreachable!()
    }
    let error = |schedule: &mut Schedule| schedule.run(&mut units().0).unwrap_err();
    assert_mentions(error(Schedule::new().add(heal)), &["`heal`", "`&Frozen`"]);
    assert_mentions(error(Schedule::new().add(douse)), &["`douse`", "`Burning` is a sparse"]);
    assert_mentions(error(Schedule::new().add(flee)), &["`flee`", "`Burning` is a sparse"]);
    assert_mentions(error(Schedule::new().add(glow)), &["`glow`", "`Burning` is a sparse"]);
    assert_mentions(error(Schedule::new().add(thaw)), &["`thaw`", "`Frozen` is a component of tables"]);
}

#[test]
fn room_that_is_only_reserved_stops_nothing() {
    let mut world = World::new();
    world.reserve_sparse::<Burning>(10);
    world.reserve::<(Frozen,)>(10);
    let unit = world.spawn((Pos(0),));
    queries_of::<Burning>().into_iter().for_each(|legal| legal(&mut world, unit));
    assert!(world.sparse::<Frozen>().is_empty());
}

#[test]
fn a_type_that_is_declared_as_both_kinds_can_be_moved_after_any_load() {
    let schema = schema().component::<Burning>("burning").sparse::<Burning>("on_fire");
    let (sparse, unit) = units();
    let mut plain = World::new();
    plain.spawn((Burning(3),));
    for (save, counts) in
        [(&sparse, (0, 1)), (&plain, (1, 0))].map(|(it, counts)| (schema.save(it).unwrap(), counts))
    {
        let mut world = World::new();
        schema.load(&mut world, &save).unwrap();
        assert_eq!((world.query::<&Burning>().count(), world.sparse::<Burning>().len()), counts);
        assert_eq!(world.get(unit), Some(&Burning(3)));

        let mut merged = World::new();
        schema.merge(&mut merged, &save).unwrap();
        assert_eq!((merged.query::<&Burning>().count(), merged.sparse::<Burning>().len()), counts);
    }
}

#[test]
fn a_type_whose_tables_have_been_compacted_away_is_plain_no_longer() {
    let (mut world, unit) = units();
    let ash = world.spawn((Burning(0),));
    world.despawn(ash);
    assert!(!world.query::<&Burning>().contains(unit));
    world.compact();
    assert_mentions(panic_message(|| world.query::<&Burning>().count()), &["`Burning` is a sparse"]);
}
