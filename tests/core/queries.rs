//! What queries match, and the ways to read them.

use crate::support::*;
use crate::threads::{Crowd, same_on_any_threads};
use slotworld::{Error, QueryFilter, prelude::*};

/// `Pos` 0 alone, 1 with `Vel`, 2 with `Frozen`, 3 with both; then an entity with only `Vel`.
fn mixed() -> (World, [Entity; 5]) {
    let mut world = World::new();
    let entities = [
        world.spawn((Pos(0),)),
        world.spawn((Pos(1), Vel(10))),
        world.spawn((Pos(2), Frozen)),
        world.spawn((Pos(3), Vel(30), Frozen)),
        world.spawn((Vel(40),)),
    ];
    (world, entities)
}

/// The positions that pass a filter, after checking that lookups and counts agree with them.
fn passing<F: QueryFilter>(world: &World) -> Vec<i32> {
    let query = world.query::<(Entity, &Pos)>().filtered::<F>();
    let found: Vec<(Entity, &Pos)> = query.iter().collect();
    for entity in world.query::<Entity>().filtered::<IncludeDisabled>() {
        let expected = found.iter().copied().find(|(other, _)| *other == entity);
        assert_eq!((query.get(entity), query.contains(entity)), (expected, expected.is_some()));
    }
    assert_eq!((query.count(), query.is_empty()), (found.len(), found.is_empty()));
    found.iter().map(|(_, pos)| pos.0).collect()
}

#[test]
fn filters_combine() {
    let (mut world, entities) = mixed();
    assert_eq!(passing::<With<Vel>>(&world), [1, 3]);
    assert_eq!(passing::<Without<Vel>>(&world), [0, 2]);
    assert_eq!(passing::<(With<Vel>, Without<Frozen>)>(&world), [1]);
    assert_eq!(passing::<Or<(With<Vel>, With<Frozen>)>>(&world), [1, 2, 3]);
    assert_eq!(passing::<Or<((With<Vel>, With<Frozen>), Without<Vel>)>>(&world), [0, 2, 3]);
    world.disable(entities[3]).unwrap();
    assert_eq!(passing::<With<Vel>>(&world), [1]);
    assert_eq!(passing::<(With<Vel>, IncludeDisabled)>(&world), [1, 3]);
    assert_eq!(passing::<(OnlyDisabled, IncludeDisabled)>(&world), [3]);
}

#[test]
fn a_type_that_the_world_has_never_seen_is_simply_absent() {
    let (mut world, _) = mixed();
    assert_eq!(passing::<With<String>>(&world), [0; 0]);
    assert_eq!(passing::<Without<String>>(&world), [0, 1, 2, 3]);
    assert_eq!(world.query_mut::<(&mut String, &Pos)>().into_iter().next(), None);
    assert_eq!(world.query_mut::<(Option<&mut String>, &Pos)>().into_iter().flat_map(|it| it.0).count(), 0);
    assert_eq!(World::new().query::<(Entity, Option<&Pos>)>().iter().next(), None);
}

#[test]
fn optional_data_is_there_where_the_entity_has_it() {
    let (mut world, entities) = mixed();
    for (pos, vel) in world.query_mut::<(&Pos, Option<&mut Vel>)>() {
        vel.into_iter().for_each(|vel| vel.0 += pos.0);
    }
    let speeds: Vec<_> = world.query::<Option<&Vel>>().iter().map(|vel| vel.map(|vel| vel.0)).collect();
    assert_eq!(speeds, [None, Some(11), None, Some(33), Some(40)]);
    let pairs = world.query::<Option<(&Pos, &Vel)>>();
    assert_eq!(pairs.iter().flatten().map(|(pos, _)| pos.0).collect::<Vec<_>>(), [1, 3]);
    assert_eq!((pairs.get(entities[0]), pairs.get(entities[4])), (Some(None), Some(None)));
}

#[test]
fn twelve_components_can_be_spawned_and_queried_at_once() {
    let mut world = World::new();
    let entity = world.spawn((1_u8, 2_u16, 3_u32, 4_u64, 5_i8, 6_i16, 7_i32, 8_i64, 9_f32, 'a', true, "b"));
    type All<'a> = (
        &'a &'a str,
        &'a bool,
        &'a char,
        &'a f32,
        &'a mut i64,
        &'a i32,
        &'a i16,
        &'a i8,
        &'a u64,
        &'a u32,
        &'a u16,
        &'a mut u8,
    );
    world.query_mut::<All<'static>>().for_each(|all| (*all.4, *all.11) = (i64::from(*all.5), *all.10 as u8));
    assert_eq!((world.get::<i64>(entity), world.get::<u8>(entity)), (Some(&7), Some(&2)));
}

#[test]
fn an_iterator_knows_its_length_and_can_be_finished_by_a_fold() {
    let (mut world, _) = mixed();
    world.spawn((Pos(9),));
    let mut items = world.query::<&Pos>().iter();
    assert_eq!((items.len(), items.next(), items.len()), (5, Some(&Pos(0)), 4));
    assert_eq!(items.fold(0, |digits, pos| digits * 10 + pos.0), 9123);
}

#[test]
fn single_wants_exactly_one_match() {
    let (mut world, _) = mixed();
    world.query_mut::<(&mut Pos, &Vel, &Frozen)>().single_mut().unwrap().0.0 = 8;
    assert_eq!(world.query::<(&Pos, &Vel, &Frozen)>().single().unwrap().0, &Pos(8));
    assert!(matches!(world.query::<&Pos>().single(), Err(Error::NotSingle { matches: 4, .. })));
    assert!(matches!(world.query::<&Hits>().single(), Err(Error::NotSingle { matches: 0, .. })));
}

#[test]
fn slices_cover_the_enabled_rows_of_each_table() {
    let mut world = World::new();
    let [a, hidden, c] = spawn_row(&mut world);
    let d = world.spawn((Pos(3), Vel(1)));
    world.disable(hidden).unwrap();
    world.query_mut::<&mut Pos>().slices_mut().flatten().for_each(|pos| pos.0 += 10);
    let slices: Vec<_> = world.query::<(Entity, &Pos)>().slices().collect();
    assert_eq!(slices, [(&[a, c][..], &[Pos(10), Pos(12)][..]), (&[d][..], &[Pos(13)][..])]);
    assert_eq!(world.get(hidden), Some(&Pos(1)));
}

#[test]
fn a_query_that_aliases_is_refused_by_name() {
    let (mut world, _) = mixed();
    assert_mentions(panic_message(|| world.query_mut::<(&mut Pos, &Pos)>().count()), &["Pos", "twice"]);
    assert_mentions(panic_message(|| world.query_mut::<(&mut Vel, (Option<&mut Vel>,))>().count()), &["Vel"]);
    let read_twice = world.query_mut::<(&Pos, &mut Vel, &Pos)>().into_iter().map(|(a, _, b)| a.0 + b.0);
    assert_eq!(read_twice.collect::<Vec<_>>(), [2, 6]);
}

#[test]
fn several_entities_are_borrowed_at_once_in_the_order_asked() {
    let (mut world, [a, b, c, d, no_pos]) = mixed();
    let e = world.spawn((Pos(5),));
    let mut query = world.query_mut::<(Entity, &mut Pos, Option<&Vel>)>();
    let items = query.get_disjoint_mut([d, e, b, a, c]).unwrap();
    let items = items.map(|(entity, pos, vel)| (entity, pos.0, vel.is_some()));
    assert_eq!(items, [(d, 3, true), (e, 5, false), (b, 1, true), (a, 0, false), (c, 2, false)]);
    assert!(matches!(query.get_disjoint_mut([a, b, a]), Err(Error::SameHandle)));
    assert!(matches!(query.get_disjoint_mut([a, no_pos]), Err(Error::NoMatch(_))));
    assert!(matches!(query.get_disjoint_mut([Entity::DANGLING]), Err(Error::NoSuchEntity(_))));
    assert_eq!(query.as_read_only().get(e).unwrap().1, &Pos(5));
}

/// Spreads `Pos(0)` to `Pos(count - 1)` over 256 tables, by the low bits of the number.
fn many_tables(count: i32) -> World {
    struct Bit<const N: u8>;
    fn mark<const N: u8>(world: &mut World, entity: Entity, n: i32) {
        if n >> N & 1 == 1 {
            world.insert(entity, (Bit::<N>,)).unwrap();
        }
    }
    let mut world = World::new();
    for n in 0..count {
        let entity = world.spawn((Pos(n), 1.0 / (n + 1) as f32));
        if n & 1 == 1 {
            world.insert(entity, (Frozen,)).unwrap();
        }
        let marks = [mark::<1>, mark::<2>, mark::<3>, mark::<4>, mark::<5>, mark::<6>, mark::<7>];
        marks.iter().for_each(|mark| mark(&mut world, entity, n));
    }
    world
}

#[test]
fn filters_work_across_hundreds_of_tables() {
    let world = many_tables(256);
    world.check_invariants().unwrap();
    assert!(passing::<With<Frozen>>(&world).into_iter().eq((1..256).step_by(2)));
    assert!(passing::<Without<Frozen>>(&world).into_iter().eq((0..256).step_by(2)));
}

#[test]
fn a_parallel_loop_visits_each_matching_row_once() {
    let mut after = same_on_any_threads(|| {
        let (mut world, crowd) = (many_tables(2000), Crowd::for_rows(1000));
        world.query_mut::<&mut Pos>().filtered::<With<Frozen>>().par_for_each(|pos| {
            crowd.join();
            pos.0 -= 1;
        });
        positions(&world)
    });
    after.sort_unstable();
    assert!(after.into_iter().eq((0..2000).map(|n| n & !1)));
}

#[test]
fn a_parallel_float_sum_is_bit_equal_on_any_thread_count() {
    let world = many_tables(3000);
    let bits = same_on_any_threads(|| {
        let crowd = Crowd::for_rows(3000);
        let add = |sum: f32, value: &f32| {
            crowd.join();
            sum + value
        };
        world.query::<&f32>().par_fold(|| 0.0, add, |a, b| a + b).to_bits()
    });
    assert!((f32::from_bits(bits) - world.query::<&f32>().iter().sum::<f32>()).abs() < 1e-3);
}

#[test]
fn a_parallel_fold_joins_its_parts_in_row_order_at_any_size() {
    for count in [0, 1, 2, 99, 100, 101, 777] {
        let world = many_tables(count);
        let push = |list: Vec<i32>, pos: &Pos| [list, vec![pos.0]].concat();
        let folded =
            same_on_any_threads(|| world.query::<&Pos>().par_fold(Vec::new, push, |a, b| [a, b].concat()));
        assert_eq!(folded, positions(&world));
    }
}

#[test]
fn a_short_loop_that_turns_heavy_reaches_the_threads_within_16_runs() {
    crate::threads::on_threads(2, || {
        let mut world = World::new();
        world.spawn_batch((0..200_u32).map(|n| (n,)));
        let run = |work: &(dyn Fn() + Sync)| world.query::<&u32>().par_for_each(|_| work());
        (0..40).for_each(|_| run(&|| ()));
        let threads = std::sync::Mutex::new(std::collections::BTreeSet::new());
        for _ in 0..16 {
            run(&|| {
                threads.lock().unwrap().insert(rayon::current_thread_index());
                std::thread::sleep(std::time::Duration::from_micros(100));
            });
        }
        assert_eq!(threads.into_inner().unwrap().len(), 2);
    });
}
