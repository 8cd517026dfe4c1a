//! Systems, their parameters, their order and their errors.

use crate::support::*;
use crate::threads::{Crowd, on_threads, same_on_any_threads};
use slotworld::{Error, Parallelism, System, prelude::*};
use std::sync::Arc;
use std::time::Duration;

fn fly(mut bullets: Query<(&mut Pos, &Vel), Without<Frozen>>) {
    bullets.par_for_each(|(pos, vel)| pos.0 += vel.0);
}

fn add_up(all: Query<&Pos>, mut score: ResMut<Score>) {
    score.0 += all.iter().map(|pos| pos.0).sum::<i32>();
}

fn count(mut score: ResMut<Score>) {
    score.0 += 1;
}

fn scored_world() -> World {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.spawn((Pos(0), Vel(2)));
    world.spawn((Pos(100), Vel(2), Frozen));
    world
}

fn score(world: &World) -> i32 {
    world.resource::<Score>().unwrap().0
}

#[test]
fn systems_that_conflict_run_in_the_order_they_were_added() {
    let total = same_on_any_threads(|| {
        let (mut world, mut schedule) = (scored_world(), Schedule::new());
        schedule.set_parallelism(Parallelism::Always).add(add_up).add(fly).add(add_up).add(fly);
        schedule.add(|world: &mut World| world.resource_mut::<Score>().unwrap().0 *= 10).add(add_up);
        schedule.run(&mut world).unwrap();
        score(&world)
    });
    assert_eq!(total, (100 + 102) * 10 + 104);
}

#[test]
fn systems_that_write_one_type_in_different_tables_run_at_the_same_time() {
    for parallelism in [Parallelism::Auto, Parallelism::Always] {
        let after = same_on_any_threads(|| {
            let (mut world, mut schedule) = (scored_world(), Schedule::new());
            let crowd = Arc::new(Crowd::for_systems());
            let same_crowd = crowd.clone();
            schedule.add(move |mut frozen: Query<&mut Pos, With<Frozen>>| {
                crowd.join();
                frozen.for_each(|pos| pos.0 += 1);
            });
            schedule.add(move |mut others: Query<&mut Pos, Without<Frozen>>| {
                same_crowd.join();
                others.for_each(|pos| pos.0 -= 1);
            });
            schedule.set_parallelism(parallelism).run(&mut world).unwrap();
            positions(&world)
        });
        assert_eq!(after, [-1, 101]);
    }
}

#[test]
fn a_serial_schedule_stays_on_the_calling_thread() {
    on_threads(8, || {
        let (caller, mut schedule) = (std::thread::current().id(), Schedule::new());
        for _ in 0..8 {
            schedule.add(move || {
                std::thread::sleep(Duration::from_millis(1));
                assert_eq!(std::thread::current().id(), caller);
            });
        }
        schedule.set_parallelism(Parallelism::Never).run(&mut World::new()).unwrap();
    });
}

#[test]
fn missiles_steer_by_their_targets_positions() {
    struct Homing(Entity);
    fn steer(mut missiles: Query<(&mut Pos, &Homing)>, targets: Query<&Pos, Without<Homing>>) {
        missiles.par_for_each(|(pos, homing)| {
            pos.0 += targets.get(homing.0).map_or(0, |target| (target.0 - pos.0).signum());
        });
    }
    let mut world = World::new();
    let [left, gone, right] = [-9, 9, 9].map(|n| world.spawn((Pos(n),)));
    let first = world.spawn((Pos(0), Homing(left)));
    world.spawn_batch([right, gone, first].map(|target| (Pos(0), Homing(target))));
    world.despawn(gone);
    Schedule::new().add(steer).run(&mut world).unwrap();
    assert_eq!(positions(&world), [-9, 9, -1, 1, 0, 0]);
}

#[test]
fn a_system_sees_tables_that_appear_between_its_runs() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(fly).prepare(&mut world).unwrap();
    schedule.run(&mut world).unwrap();
    world.spawn((Pos(0), Vel(1)));
    schedule.run(&mut world).unwrap();
    world.spawn((Hits::default(), Vel(1), Pos(0)));
    schedule.run(&mut world).unwrap();
    assert_eq!(positions(&world), [2, 1]);

    let mut other = scored_world();
    schedule.run(&mut other).unwrap();
    assert_eq!(positions(&other), [2, 100], "one schedule serves several worlds");
}

#[test]
fn conflicting_parameters_name_the_system_and_the_type_before_anything_runs() {
    let cases: [(System, &str); 8] = [
        ((|_: Query<&mut Pos>, _: Query<&Pos, With<Vel>>| ()).named("bad"), "Pos"),
        ((|_: Query<(&mut Pos, Option<&Pos>)>| ()).named("bad"), "Pos"),
        ((|_: Query<(&mut Pos, Option<&Vel>)>, _: Query<&Pos, Without<Vel>>| ()).named("bad"), "Pos"),
        (
            (|_: Query<&mut Pos, Or<(With<Vel>, With<Hits>)>>, _: Query<&Pos, Without<Vel>>| ()).named("bad"),
            "Pos",
        ),
        ((|_: Res<Score>, _: ResMut<Score>| ()).named("bad"), "Score"),
        ((|_: EventReader<Hit>, _: EventWriter<Hit>| ()).named("bad"), "Hit"),
        ((|_: &World, _: Query<&mut Vel>| ()).named("bad"), "Vel"),
        ((|_: Commands, _: Commands| ()).named("bad"), "Commands"),
    ];
    for (system, type_name) in cases {
        let (mut world, mut schedule) = (scored_world(), Schedule::new());
        assert!(matches!(schedule.add(count).add(system).prepare(&mut world), Err(Error::Conflict { .. })));
        assert_mentions(schedule.run(&mut world).unwrap_err(), &["`bad`", type_name]);
        assert_eq!(score(&world), 0);
    }
}

#[test]
fn one_type_can_be_a_component_a_resource_and_an_event_in_one_system() {
    fn copy(mut all: Query<&mut Score>, total: ResMut<Score>, mut events: EventWriter<Score>) {
        all.for_each(|score| events.send(std::mem::replace(score, *total)));
    }
    let mut world = scored_world();
    let entity = world.spawn((Score(4),));
    Schedule::new().add(copy).run(&mut world).unwrap();
    assert_eq!((world.get(entity), world.events().pending()), (Some(&Score(0)), &[Score(4)][..]));
}

#[test]
fn a_missing_resource_names_the_system_and_the_type_and_the_others_still_run() {
    let (mut world, mut schedule) = (scored_world(), Schedule::new());
    world.remove_resource::<Score>();
    schedule.add(|a: Option<Res<Score>>, b: Option<ResMut<Hits>>| assert!(a.is_none() && b.is_none()));
    let error = schedule.add(add_up).add(fly).run(&mut world).unwrap_err();
    assert!(matches!(error, Error::MissingResource { .. }));
    assert_mentions(error, &["add_up", "Score"]);
    assert_eq!(positions(&world), [2, 100]);
}

#[test]
fn a_resource_inserted_by_an_earlier_system_is_there_for_a_later_one() {
    let mut world = World::new();
    Schedule::new()
        .add(|world: &mut World| _ = world.insert_resource(Score(4)))
        .add(count)
        .run(&mut world)
        .unwrap();
    assert_eq!(score(&world), 5);
}

#[test]
fn the_first_system_to_fail_in_order_of_adding_is_reported_and_commands_still_apply() {
    fn parse(_: Res<Score>, mut commands: Commands) -> Result<(), std::num::ParseIntError> {
        commands.spawn((Pos(7),));
        "seven".parse::<i32>().map(|_| ())
    }
    let outcome = same_on_any_threads(|| {
        let (mut world, mut schedule) = (scored_world(), Schedule::new());
        schedule
            .set_parallelism(Parallelism::Always)
            .add(count)
            .add(parse)
            .add(|| Err("runs a stage earlier"));
        (schedule.run(&mut world).unwrap_err().to_string(), world.len())
    });
    assert_eq!(outcome, ("system `parse` failed: invalid digit found in string".into(), 3));
}

#[test]
fn conditions_are_asked_in_their_systems_place_and_must_all_hold() {
    let (mut world, mut schedule) = (scored_world(), Schedule::new());
    let even = |score: Res<Score>| score.0 % 2 == 0;
    schedule.add(count).add(fly.run_if(even).run_if(|world: &World| score(world) > 2));
    let flown = [0; 6].map(|_| schedule.run(&mut world).map(|()| positions(&world)[0]).unwrap());
    assert_eq!(flown, [0, 0, 0, 2, 2, 4]);
}

#[test]
fn a_condition_may_read_what_its_system_writes_but_may_not_write() {
    let (mut world, mut schedule) = (scored_world(), Schedule::new());
    schedule.add(count.run_if(|score: Res<Score>| score.0 < 2));
    (0..5).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(score(&world), 2);
    let error = schedule.add(fly.run_if(|_: ResMut<Score>| true)).run(&mut world).unwrap_err();
    assert!(matches!(error, Error::ConditionWrites { .. }));
    assert_mentions(error, &["fly", "Score"]);
}

#[test]
fn each_system_keeps_its_own_scratch_from_run_to_run() {
    fn remember(mut runs: Scratch<Vec<()>>, mut score: ResMut<Score>) {
        runs.push(());
        score.0 = score.0 * 10 + runs.len() as i32;
    }
    let (mut world, mut schedule) = (scored_world(), Schedule::new());
    schedule.add(remember).add(remember);
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(score(&world), 112_233);
}

#[test]
fn the_plan_shows_what_runs_together_and_which_type_keeps_two_apart() {
    let mut schedule = Schedule::new();
    schedule.flush().add(fly).add(count).add((|_: Query<&Pos>| ()).named("draw")).flush().flush().add(count);
    let plan =
        "stage 1\n  fly\n  count\nstage 2\n  draw (after fly: Pos)\nflush\nstage 3\n  count#2\nflush\n";
    assert_eq!(schedule.plan(), plan);
}

#[test]
fn timings_list_the_systems_that_ran_once_asked_for() {
    let (mut world, mut schedule) = (scored_world(), Schedule::new());
    schedule.add(fly).add(count.run_if(|| false)).add(add_up).run(&mut world).unwrap();
    assert_eq!(schedule.timings().count(), 0);
    schedule.set_timing(true).run(&mut world).unwrap();
    assert_eq!(schedule.timings().map(|(name, _)| name).collect::<Vec<_>>(), ["fly", "add_up"]);
}

#[test]
fn after_a_system_panics_the_world_has_all_its_data_and_no_command_applies() {
    fn crash(
        mut all: Query<&mut Pos>,
        mut score: ResMut<Score>,
        _: EventWriter<Hit>,
        mut commands: Commands,
    ) {
        score.0 += 1;
        all.par_for_each_with(&mut commands, |commands, _| _ = commands.spawn((Hits::default(),)));
        assert!(score.0 > 1, "first run");
    }
    same_on_any_threads(|| {
        let (mut world, mut schedule) = (scored_world(), Schedule::new());
        world.send(Hit(1));
        schedule.add(|_: Query<&mut Vel>, mut commands: Commands| _ = commands.spawn(())).add(crash);
        assert_eq!(
            panic_message(|| schedule.set_parallelism(Parallelism::Always).run(&mut world)),
            "first run"
        );
        world.check_invariants().unwrap();
        assert_eq!((positions(&world), score(&world), world.len()), (vec![0, 100], 1, 2));
        assert_eq!(world.events::<Hit>().pending(), [Hit(1)]);
        schedule.run(&mut world).unwrap();
        assert_eq!(world.len(), 5);
    });
}

#[test]
fn a_schedule_can_run_inside_a_system_of_another_with_the_same_system_in_both() {
    fn emit(mut commands: Commands, score: Res<Score>) {
        commands.spawn((Pos(score.0),));
    }
    let (mut world, mut outer, mut inner) = (World::new(), Schedule::new(), Schedule::new());
    world.insert_resource(Score(0));
    inner.add(count).add(emit);
    outer.add(emit).add(move |world: &mut World| inner.run(world));
    (0..2).for_each(|_| outer.run(&mut world).unwrap());
    assert_eq!(positions(&world), [1, 0, 2, 1]);
}

#[test]
fn a_numbered_name_is_never_given_twice() {
    let mut schedule = Schedule::new();
    schedule.add((|| ()).named("wave#2")).add((|| ()).named("wave")).add((|| ()).named("wave"));
    assert_eq!(format!("{schedule:?}"), r#"["wave#2", "wave", "wave#3"]"#);
}

#[test]
fn each_kind_of_conflict_has_its_own_way_out() {
    fn advice<Marker>(system: impl IntoSystem<Marker>, advice: &str) {
        let error = Schedule::new().add(system).run(&mut World::new()).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
    advice(|_: Query<&mut u8>, _: Query<&u8>| (), "`With` and `Without`");
    advice(|_: Query<(&mut u8, &u8)>| (), "name it once");
    advice(|_: Res<u8>, _: ResMut<u8>| (), "one `ResMut`");
    advice(|_: EventReader<u8>, _: EventWriter<u8>| (), "`Commands::send`");
    advice(|_: &World, _: ResMut<u8>| (), "`&World` reads everything");
    advice(|_: Commands, _: Commands| (), "one `Commands`");
}

/// Bevy asks that of its resources.
#[test]
fn a_schedule_is_sync_though_its_systems_need_not_be() {
    let (runs, mut schedule) = (std::cell::Cell::new(0), Schedule::new());
    schedule.add(move || runs.set(runs.get() + 1));
    let plan = std::thread::scope(|scope| scope.spawn(|| format!("{schedule:?}")).join().unwrap());
    assert_eq!(plan, format!("{schedule:?}"));
}

#[test]
fn a_schedule_goes_between_worlds_that_have_met_their_types_in_other_orders() {
    fn fly(mut movers: Query<(&mut Pos, Option<&mut Vel>)>) {
        movers.for_each(|(pos, vel)| pos.0 += vel.map_or(100, |vel| core::mem::replace(&mut vel.0, 1)));
    }
    let mut schedule = Schedule::new();
    schedule.add(fly);
    let mut worlds = [(); 3].map(|()| World::new());
    let units = [
        worlds[0].spawn((Score(0), Pos(0))),
        worlds[1].spawn((Pos(0), Vel(10))),
        worlds[2].spawn((Vel(20), Pos(0))),
    ];
    for _ in 0..2 {
        worlds.iter_mut().for_each(|world| schedule.run(world).unwrap());
    }
    assert_eq!([0, 1, 2].map(|at| worlds[at].get::<Pos>(units[at]).unwrap().0), [200, 11, 21]);
    worlds.iter().for_each(|world| world.check_invariants().unwrap());
}
