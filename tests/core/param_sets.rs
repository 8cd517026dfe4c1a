//! `ParamSet`.

use crate::support::*;
use slotworld::{Error, Has, Parallelism, ParamSet, prelude::*};

type Units<'a> = Query<'a, &'static mut Pos, With<Vel>>;
type Everyone<'a> = Query<'a, &'static Pos>;

fn three() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let entities = [world.spawn((Pos(1),)), world.spawn((Pos(2), Vel(10))), world.spawn((Pos(3), Frozen))];
    (world, entities)
}

#[test]
fn each_query_sees_what_the_others_wrote() {
    let (mut world, [plain, unit, _]) = three();
    let system = move |mut set: ParamSet<(
        Query<(&mut Pos, &Vel)>,
        Query<&Pos>,
        Query<(Option<&mut Pos>, Option<&mut Hits>, Has<Vel>), Without<Frozen>>,
    )>| {
        assert!(set.p1().iter().eq(&[Pos(1), Pos(2), Pos(3)]));
        set.p0().par_for_each(|(pos, vel)| pos.0 += vel.0);
        assert!(set.p0().get_mut(plain).is_none());
        set.p2().for_each(|(pos, _, is_unit)| pos.unwrap().0 *= if is_unit { 2 } else { -1 });
        assert_eq!(set.p1().get(unit), Some(&Pos(24)));
    };
    Schedule::new().add(system).run(&mut world).unwrap();
    assert_eq!(positions(&world), [-1, 24, 3]);
    world.check_invariants().unwrap();
}

#[test]
fn a_set_follows_new_types_many_tables_disabled_rows_and_other_worlds() {
    fn add_up(mut set: ParamSet<(Units, Everyone)>) {
        let sum: i32 = set.p1().filtered::<IncludeDisabled>().iter().map(|pos| pos.0).sum();
        set.p0().for_each(|pos| pos.0 = sum);
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(add_up).run(&mut world).unwrap();
    let marks: [fn(&mut World, Entity) -> Result<(), Error>; 7] = [
        |world, it| world.insert(it, (0_u8,)),
        |world, it| world.insert(it, (0_u16,)),
        |world, it| world.insert(it, (0_u32,)),
        |world, it| world.insert(it, (0_u64,)),
        |world, it| world.insert(it, (0_i8,)),
        |world, it| world.insert(it, (0_i16,)),
        |world, it| world.insert(it, (0_i32,)),
    ];
    for mix in 0..128 {
        let entity = world.spawn((Pos(1),));
        (0..7).filter(|bit| mix >> bit & 1 == 1).for_each(|bit| marks[bit](&mut world, entity).unwrap());
        world.disable(entity).unwrap();
    }
    let unit = world.spawn((Pos(0), Vel(0)));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.get(unit), Some(&Pos(128)));

    let (mut small, _) = three();
    schedule.run(&mut World::new()).unwrap();
    schedule.run(&mut small).unwrap();
    assert_eq!(positions(&small), [1, 6, 3]);
    world.check_invariants().unwrap();
}

#[test]
fn a_set_runs_beside_the_systems_that_it_does_not_touch() {
    fn set(mut set: ParamSet<(Query<(&mut Pos, &Vel), Without<Frozen>>, Query<&Pos, Without<Frozen>>)>) {
        let sum: i32 = set.p1().iter().map(|pos| pos.0).sum();
        set.p0().for_each(|(pos, vel)| pos.0 = sum + vel.0);
    }
    fn frozen(mut query: Query<&mut Pos, With<Frozen>>) {
        query.for_each(|pos| pos.0 += 100);
    }
    fn speeds(query: Query<&Vel>) {
        assert!(query.iter().eq(&[Vel(10)]));
    }
    fn others(query: Query<&Pos, (Without<Vel>, Without<Frozen>)>) {
        assert!(query.iter().eq(&[Pos(1)]));
    }
    fn brake(_: Query<&mut Vel>) {}

    let (mut world, mut schedule) = (three().0, Schedule::new());
    schedule.set_parallelism(Parallelism::Always).add(set).add(frozen).add(speeds).add(others).add(brake);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    threads.install(|| schedule.run(&mut world)).unwrap();
    assert_eq!(positions(&world), [1, 13, 103]);
    let stages = "stage 1\n  set\n  frozen\n  speeds\nstage 2\n  others (after set: Pos)\n  brake (after ";
    assert_mentions(schedule.plan(), &[stages]);
}

#[test]
fn conflicts_within_a_query_and_with_other_parameters_are_found() {
    fn fault<M>(system: impl IntoSystem<M>) -> Error {
        Schedule::new().add(system).run(&mut three().0).unwrap_err()
    }
    type Set<'a> = ParamSet<'a, (Units<'static>, Everyone<'static>)>;
    assert_mentions(fault(|_: Set, _: Query<&Pos, Without<Vel>>| {}), &["Pos", "one `ParamSet`"]);
    assert_mentions(fault(|_: Everyone, _: Set| {}), &["Pos", "one `ParamSet`"]);
    assert_mentions(fault(|_: Set, _: Set| {}), &["Pos"]);
    assert_mentions(fault(|_: Set, _: &World| {}), &["Pos", "&World"]);
    assert_mentions(fault(|_: ParamSet<(Units, Query<(&mut Vel, &Vel)>)>| {}), &["Vel", "once"]);
    assert!(matches!(fault((|| {}).run_if(|_: Set| true)), Error::ConditionWrites { .. }));

    let reads = |mut set: ParamSet<(Everyone, Query<&Vel>)>, _: &World| set.p0().iter().count() == 3;
    let mut world = three().0;
    Schedule::new()
        .add((|_: Set, mut vel: Query<&mut Vel>| vel.for_each(|vel| vel.0 = 0)).run_if(reads))
        .run(&mut world)
        .unwrap();
    assert_eq!(world.query::<&Vel>().single().unwrap(), &Vel(0));
}

#[test]
fn a_panic_gives_the_columns_back() {
    fn fail(mut set: ParamSet<(Units, Units, Units, Units, Units, Units, Everyone, Units)>) {
        set.p7().for_each(|pos| pos.0 = 7);
        panic!("on purpose");
    }
    let (mut world, _) = three();
    assert_mentions(panic_message(|| Schedule::new().add(fail).run(&mut world)), &["on purpose"]);
    assert_eq!(positions(&world), [1, 7, 3]);
    world.check_invariants().unwrap();
}
