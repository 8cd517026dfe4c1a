//! Sparse components.

use crate::support::*;
use slotworld::{Error, MaybeSparse, MemoryKind, Parallelism, prelude::*};

fn held(world: &World) -> Vec<(Entity, i32)> {
    world.sparse::<Hit>().iter().map(|(entity, hit)| (entity, hit.0)).collect()
}

#[test]
fn values_come_and_go_in_a_stated_order_and_leave_the_tables_alone() {
    let mut world = World::new();
    let [a, b, c, d] = spawn_row(&mut world);
    assert!(world.sparse::<Hit>().is_empty() && world.sparse::<Hit>().get(a).is_none());
    let mut hits = world.sparse_mut::<Hit>();
    for (entity, value) in [(c, 1), (a, 2), (d, 3), (b, 4), (a, 5)] {
        hits.insert(entity, Hit(value)).unwrap();
    }
    assert_eq!((hits.remove(c), hits.remove(c), hits.len()), (Some(Hit(1)), None, 3));
    hits.get_mut(d).unwrap().0 *= 2;
    assert_eq!(held(&world), [(b, 4), (a, 5), (d, 6)]);
    assert_eq!((positions(&world), world.get::<Hit>(a)), (vec![0, 1, 2, 3], Some(&Hit(5))));
    assert_eq!(world.memory_report().entries().iter().filter(|it| it.kind == MemoryKind::Table).count(), 1);
}

#[test]
fn a_stale_handle_neither_finds_nor_removes_the_value_of_its_successor() {
    let mut world = World::new();
    let [old] = spawn_row(&mut world);
    world.sparse_mut().insert(old, Hit(1)).unwrap();
    world.despawn(old);
    let [new] = spawn_row(&mut world);
    assert!(held(&world).is_empty());
    let mut hits = world.sparse_mut();
    hits.insert(new, Hit(2)).unwrap();
    for dead in [old, Entity::DANGLING] {
        assert!(matches!(hits.insert(dead, Hit(3)), Err(Error::NoSuchEntity(it)) if it == dead));
        assert!(hits.get(dead).is_none() && hits.get_mut(dead).is_none() && hits.remove(dead).is_none());
    }
    assert_eq!(held(&world), [(new, 2)]);
}

#[test]
fn retain_visits_each_value_once() {
    let mut world = World::new();
    let row: [Entity; 6] = spawn_row(&mut world);
    (0..6).for_each(|at| world.sparse_mut().insert(row[at], Hit(at as i32)).unwrap());
    world.sparse_mut::<Hit>().retain(|_, hit| {
        hit.0 += 10;
        hit.0 % 2 == 1
    });
    assert_eq!(held(&world), [(row[3], 13), (row[1], 11), (row[5], 15)]);
}

struct Mark<const N: usize>;

#[test]
fn a_despawn_clears_more_sets_than_a_mask_has_bits() {
    macro_rules! check {
        ($($n:literal)*) => {{
            let mut world = World::new();
            let [goes, stays, late] = spawn_row(&mut world);
            $([goes, stays].into_iter().for_each(|it| world.sparse_mut().insert(it, Mark::<$n>).unwrap());)*
            world.sparse_mut().insert(late, Mark::<34>).unwrap();
            assert_eq!(world.despawn_batch([goes, late]), 2);
            $(assert!(world.sparse::<Mark<$n>>().iter().map(|it| it.0).eq([stays]), "{}", $n);)*
            world.check_invariants().unwrap();
        }};
    }
    check!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35);
}

#[test]
fn a_join_visits_the_values_whose_entities_match() {
    let mut world = World::new();
    let [a, b, asleep, frozen, _] = spawn_row(&mut world);
    let bare = world.spawn(());
    world.disable(asleep).unwrap();
    world.insert(frozen, (Frozen,)).unwrap();
    [b, asleep, frozen, bare, a].into_iter().for_each(|it| world.sparse_mut().insert(it, Hit(10)).unwrap());

    fn strike(mut hits: SparseMut<Hit>, mut units: Query<&mut Pos, Without<Frozen>>) {
        let mut turn = 0;
        hits.join(&mut units, |hit, pos| {
            turn += 1;
            (pos.0, hit.0) = (pos.0 + hit.0, turn);
        });
    }
    Schedule::new().add(strike).run(&mut world).unwrap();
    assert_eq!(held(&world), [(b, 1), (asleep, 10), (frozen, 10), (bare, 10), (a, 2)]);
    assert_eq!([a, b, asleep, frozen].map(|it| world.get::<Pos>(it).unwrap().0), [10, 11, 2, 3]);

    let mut seen = Vec::new();
    world.sparse_mut().insert(a, Score(7)).unwrap();
    world.join::<Hit, (Entity, &mut Pos, MaybeSparse<Score>)>(|_, it| seen.push((it.0, it.2.copied())));
    assert_eq!(seen, [(b, None), (frozen, None), (a, Some(Score(7)))]);
    world.join::<Vel, Entity>(|_, _| panic!("the type has never been used"));
}

#[test]
fn a_join_that_panics_gives_the_set_back() {
    let mut world = World::new();
    let [a] = spawn_row(&mut world);
    world.sparse_mut().insert(a, Hit(1)).unwrap();
    assert_mentions(panic_message(|| world.join::<Hit, MaybeSparse<Hit>>(|_, _| ())), &["Hit", "twice"]);
    assert_mentions(panic_message(|| world.join::<Hit, Entity>(|_, _| panic!("oops"))), &["oops"]);
    assert_eq!(held(&world), [(a, 1)]);
    world.check_invariants().unwrap();
}

#[test]
fn the_optional_term_works_in_every_kind_of_loop() {
    let mut world = World::new();
    let all: Vec<Entity> = world.spawn_batch((0..5000).map(|_| (Pos(0),))).collect();
    all.iter().step_by(7).for_each(|&it| world.insert(it, (Frozen,)).unwrap());
    all.iter().zip(0..).step_by(3).for_each(|(&it, at)| world.sparse_mut().insert(it, Hit(at)).unwrap());
    let add = |(pos, hit): (&mut Pos, Option<&Hit>)| pos.0 += hit.map_or(-1, |hit| hit.0);

    let mut query = world.query_mut::<(&mut Pos, MaybeSparse<Hit>)>();
    query.for_each(add);
    query.par_for_each(add);
    query.iter_mut().for_each(add);
    query.slices_mut().for_each(|(positions, hits)| positions.iter_mut().zip(hits).for_each(add));
    all.iter().for_each(|&it| add(query.get_mut(it).unwrap()));
    all.as_chunks::<2>().0.iter().for_each(|&pair| _ = query.get_disjoint_mut(pair).unwrap().map(add));
    Schedule::new()
        .add(move |mut it: Query<(&mut Pos, MaybeSparse<Hit>)>| it.for_each(add))
        .run(&mut world)
        .unwrap();
    for (&entity, at) in all.iter().zip(0..) {
        assert_eq!(world.get(entity), Some(&Pos(if at % 3 == 0 { 7 * at } else { -7 })));
    }
}

#[test]
fn systems_conflict_on_a_set_and_not_on_the_table_components_of_its_type() {
    fn write(_: SparseMut<Pos>) {}
    fn read(_: Sparse<Pos>) {}
    fn look(_: Query<MaybeSparse<Pos>>) {}
    fn tables(_: Query<&mut Pos>) {}
    let plan = Schedule::new().add(write).add(read).add(look).add(tables).plan();
    assert_eq!(
        plan,
        "stage 1\n  write\n  tables\nstage 2\n  read (after write: Pos)\n  look (after write: Pos)\nflush\n"
    );

    let both = Schedule::new().add(|_: SparseMut<Pos>, _: Query<MaybeSparse<Pos>>| ()).run(&mut World::new());
    assert!(matches!(both, Err(Error::Conflict { .. })));
    let both = Schedule::new().add(|_: SparseMut<Pos>, _: Sparse<Pos>| ()).run(&mut World::new());
    assert_mentions(both.unwrap_err(), &["Pos", "one `SparseMut`"]);
}

#[test]
fn what_systems_add_side_by_side_goes_with_its_entity() {
    fn mark<const N: usize>(all: Query<Entity>, mut marks: SparseMut<Mark<N>>) {
        all.iter().for_each(|entity| marks.insert(entity, Mark).unwrap());
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.set_parallelism(Parallelism::Always).add(mark::<0>).add(mark::<1>).add(mark::<2>);
    for _ in 0..3 {
        world.spawn_batch((0..3000 + 3 * world.len()).map(|_| ()));
        schedule.run(&mut world).unwrap();
        world.check_invariants().unwrap();
        assert_eq!(world.sparse::<Mark<1>>().len(), world.len());
    }
    world.clear();
    assert!(world.sparse::<Mark<0>>().is_empty() && world.sparse::<Mark<2>>().is_empty());
}
