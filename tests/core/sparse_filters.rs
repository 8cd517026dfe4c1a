//! `WithSparse` and `WithoutSparse`.

use crate::support::panic_message;
use slotworld::{Parallelism, ParamSet, QueryFilter, WithSparse, WithoutSparse, prelude::*};

struct Burning;
struct Wet;
struct Boss;

/// Entity number `n` has `n` as its `u32`. Every third burns, every fourth is wet, every fifth is a boss, and every
/// seventh is disabled.
fn world(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let all = Vec::from_iter(
        (0..count).map(|n| if n % 5 == 0 { world.spawn((n, Boss)) } else { world.spawn((n,)) }),
    );
    all.iter().step_by(3).for_each(|&it| world.sparse_mut().insert(it, Burning).unwrap());
    all.iter().step_by(4).for_each(|&it| world.sparse_mut().insert(it, Wet).unwrap());
    all.iter().step_by(7).for_each(|&it| world.disable(it).unwrap());
    (world, all)
}

#[track_caller]
fn assert_keeps<F: QueryFilter>(passes: impl Fn(u32) -> bool) {
    let (mut world, all) = world(3000);
    let everyone = world.query::<&u32>().filtered::<IncludeDisabled>();
    let expected = Vec::from_iter(everyone.iter().copied().filter(|&n| passes(n)));

    let query = world.query::<&u32>().filtered::<F>();
    assert_eq!(Vec::from_iter(query.iter().copied()), expected);
    assert_eq!(query.iter().fold(Vec::new(), |list, &n| [list, vec![n]].concat()), expected);
    assert_eq!(query.slices().collect::<Vec<_>>().concat(), expected);
    assert!(query.slices().all(|slice| !slice.is_empty()));
    assert_eq!((query.count(), query.is_empty()), (expected.len(), expected.is_empty()));
    let mut rest = query.iter();
    assert_eq!(rest.nth(9).map(|_| rest.len()), expected.len().checked_sub(10));
    for (n, &entity) in (0..).zip(&all) {
        assert_eq!((query.get(entity), query.contains(entity)), (passes(n).then_some(&n), passes(n)));
    }

    let mut query = world.query_mut::<&mut u32>().filtered::<F>();
    let listed = query.par_fold(Vec::new, |list, n| [list, vec![*n]].concat(), |a, b| [a, b].concat());
    assert_eq!(listed, expected);
    query.for_each(|n| *n += 10_000);
    query.par_for_each(|n| *n += 10_000);
    query.slices_mut().flatten().for_each(|n| *n += 10_000);
    for (n, &entity) in (0..).zip(&all) {
        assert_eq!(query.get_disjoint_mut([entity]).is_ok(), passes(n));
    }
    assert!((0..).zip(all).all(|(n, it)| world.get(it) == Some(&(n + 30_000 * u32::from(passes(n))))));
}

#[test]
fn every_way_through_a_query_heeds_them() {
    assert_keeps::<WithSparse<Burning>>(|n| n % 3 == 0 && n % 7 != 0);
    assert_keeps::<(WithSparse<Burning>, WithoutSparse<Wet>)>(|n| n % 3 == 0 && n % 4 != 0 && n % 7 != 0);
    assert_keeps::<(WithoutSparse<Wet>, OnlyDisabled)>(|n| n % 4 != 0 && n % 7 == 0);
    assert_keeps::<(Or<(With<Boss>, WithSparse<Wet>)>, IncludeDisabled)>(|n| n % 5 == 0 || n % 4 == 0);
    assert_keeps::<Or<((With<Boss>, WithSparse<Wet>), WithSparse<Burning>)>>(|n| {
        (n % 20 == 0 || n % 3 == 0) && n % 7 != 0
    });
}

#[test]
fn a_type_that_no_entity_has_is_on_none() {
    assert_keeps::<WithSparse<char>>(|_| false);
    assert_keeps::<WithoutSparse<char>>(|n| n % 7 != 0);
}

#[test]
fn a_parallel_loop_issues_its_commands_in_row_order() {
    let (mut world, _) = world(100_000);
    let expected = Vec::from_iter(world.query::<&u32>().iter().copied().filter(|n| n % 3 == 0));
    let mut schedule = Schedule::new();
    schedule.add(|mut burning: Query<&u32, WithSparse<Burning>>, mut commands: Commands| {
        burning.par_for_each_with(&mut commands, |commands, &n| commands.send(n));
    });
    for _ in 0..5 {
        schedule.run(&mut world).unwrap();
        world.tick();
        assert!(world.events::<u32>().iter().eq(&expected));
    }
}

#[test]
fn a_system_with_one_waits_for_the_writer_of_the_set() {
    let (mut world, all) = world(100);
    let mut schedule = Schedule::new();
    schedule.set_parallelism(Parallelism::Always);
    schedule.add(move |mut burning: SparseMut<Burning>| burning.retain(|entity, _| entity == all[3]));
    schedule.add(
        |mut both: ParamSet<(
            Query<&mut u32, WithSparse<Burning>>,
            Query<&mut u32, WithoutSparse<Burning>>,
        )>| {
            both.p0().for_each(|n| *n = 1000);
            both.p1().for_each(|n| *n = 0);
        },
    );
    schedule.run(&mut world).unwrap();
    assert_eq!(world.query::<&u32>().iter().sum::<u32>(), 1000);
}

#[test]
fn each_slip_names_the_way_out() {
    let (mut world, _) = world(10);
    assert!(
        panic_message(|| _ = world.query::<Entity>().filtered::<With<Burning>>())
            .contains("`WithSparse<Burning>`")
    );
    assert!(
        panic_message(|| _ = world.query::<Entity>().filtered::<WithSparse<Boss>>()).contains("`With<Boss>`")
    );

    let undeclared = |query: Query<&u32>| _ = query.filtered::<WithSparse<Burning>>();
    assert!(
        panic_message(|| _ = Schedule::new().add(undeclared).run(&mut world))
            .contains("name it in the parameter")
    );
    let both = |_: SparseMut<Wet>, _: Query<&u32, WithoutSparse<Wet>>| {};
    let error = Schedule::new().add(both).run(&mut world).unwrap_err();
    assert!(error.to_string().contains("`SparseMut::contains`"), "{error}");
}

#[test]
fn an_observer_sees_a_sparse_component_come_and_go_in_a_world_that_tracks_writes() {
    let mut world = World::new();
    world.track_writes();
    let (unit, mut observer, mut seen) = (world.spawn(()), world.observer::<WithSparse<Wet>>(), Vec::new());
    for is_wet in [false, true, false] {
        match is_wet {
            true => world.sparse_mut().insert(unit, Wet).unwrap(),
            false => _ = world.remove::<Wet>(unit),
        }
        world.tick();
        observer.update(&world, |observed| seen.push(observed));
    }
    assert_eq!(seen, [Observed::Appeared(unit), Observed::Vanished(unit)]);
}
