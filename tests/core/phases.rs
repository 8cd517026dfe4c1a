//! Named phases: their order, their conditions, their plan, and mistakes in them.

use crate::support::*;
use slotworld::{Error, System, prelude::*};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A system that sends `Hit(n)`, and is called by that number.
fn hit(n: i32) -> System {
    (move |mut hits: EventWriter<Hit>| hits.send(Hit(n))).named(n.to_string())
}

fn hits_of_a_run(schedule: &mut Schedule) -> Vec<i32> {
    let mut world = World::new();
    schedule.run(&mut world).unwrap();
    world.events::<Hit>().pending().iter().map(|hit| hit.0).collect()
}

fn spawn(mut commands: Commands) {
    commands.spawn((Pos(0),));
}

#[test]
fn plug_ins_give_one_order_whichever_comes_first() {
    let plug_ins: [fn(&mut Schedule); 4] = [
        |schedule| _ = schedule.add_phase("a").add_phase("d").add_to("d", hit(5)),
        |schedule| _ = schedule.add_to("c", hit(3)).add_phase_after("c", "a").add_to("a", hit(1)),
        |schedule| _ = schedule.add_phase_before("b", "c").add_phase_after("c", "a").add_to("b", hit(2)),
        |schedule| _ = schedule.add_phase_before("e", "d").add_to("e", hit(4)),
    ];
    for choice in 0..24 {
        let (mut left, mut schedule) = (plug_ins.to_vec(), Schedule::new());
        [choice / 6, choice / 2 % 3, choice % 2, 0].into_iter().for_each(|at| left.remove(at)(&mut schedule));
        assert_eq!(hits_of_a_run(&mut schedule), [1, 2, 3, 4, 5]);
        assert_eq!(format!("{schedule:?}"), r#"["1", "2", "3", "4", "5"]"#);
    }
}

#[test]
fn phases_beside_the_same_one_keep_the_order_of_their_declarations() {
    let mut schedule = Schedule::new();
    schedule.add_phase_after("3", "2").add_phase_before("0", "2").add_phase("2");
    schedule.add_phase_after("4", "2").add_phase_before("1", "2");
    (0..5).rev().for_each(|n| _ = schedule.add_to(&n.to_string(), hit(n)));
    assert_eq!(hits_of_a_run(&mut schedule), [0, 1, 2, 3, 4]);
}

#[test]
fn plain_systems_keep_their_place_between_phases_and_all_can_be_added_after_a_run() {
    let mut schedule = Schedule::new();
    schedule.add(hit(1)).add_to("a", hit(4)).add(hit(2)).add_phase("a").flush().add(hit(6));
    assert_eq!(hits_of_a_run(&mut schedule), [1, 2, 4, 6]);
    schedule.add_phase("z").add(hit(8)).add_to("z", hit(7)).add_to("a", hit(5));
    schedule.add_phase_before("early", "a").add_to("early", hit(3));
    assert_eq!(hits_of_a_run(&mut schedule), [1, 2, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn commands_apply_around_a_phase_and_not_inside_it() {
    let expect = |count: usize| move |all: Query<&Pos>| assert_eq!(all.count(), count);
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(spawn).add(expect(0)).add_phase("a").add_phase("b").add(expect(3));
    schedule.add_to("a", spawn).flush().add_to("a", expect(1)).add_to("b", spawn).add_to("b", expect(2));
    for phase in ["a", "b"] {
        schedule.add_to(phase, |mut commands: Commands| commands.despawn(Entity::DANGLING));
    }
    schedule.run(&mut world).unwrap();
    assert_eq!((world.len(), schedule.skipped_commands()), (3, 2));
}

#[test]
fn a_condition_is_asked_once_in_the_place_of_its_phase() {
    let (mut world, mut schedule, asked) = (World::new(), Schedule::new(), Arc::new(AtomicUsize::new(0)));
    let count = asked.clone();
    schedule.run_phase_if("b", move |all: Query<&Pos>| (count.fetch_add(1, Relaxed), all.count() == 1).1);
    schedule.add_phase("a").add_phase("b").add_phase_after("c", "b").set_timing(true);
    schedule.add_to("b", (|world: &mut World| _ = world.spawn((Pos(1),))).named("grow"));
    schedule.add_to("b", hit(1)).add_to("a", spawn).add_to("c", hit(2));
    for ran in [&["spawn", "grow", "1", "2"][..], &["spawn", "2"]] {
        schedule.run(&mut world).unwrap();
        assert_eq!(schedule.timings().map(|(name, _)| name).collect::<Vec<_>>(), ran);
    }
    assert_eq!(world.events::<Hit>().pending(), [Hit(1), Hit(2), Hit(2)]);
    assert_eq!(asked.load(Relaxed), 2);
}

#[test]
fn all_the_conditions_of_a_phase_and_of_its_system_must_hold() {
    for bits in 0..8 {
        let holds = |bit: u8| move || bits >> bit & 1 == 1;
        let mut schedule = Schedule::new();
        schedule.add_phase("a").run_phase_if("a", holds(0)).run_phase_if("a", holds(1));
        schedule.add_to("a", hit(1).run_if(holds(2)));
        assert_eq!(hits_of_a_run(&mut schedule).len(), usize::from(bits == 7));
    }
}

#[test]
fn a_condition_that_lacks_a_resource_skips_its_phase_and_fails_the_run() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add_to("late", || Err("later")).add_to("late", hit(2)).add_to("early", hit(1));
    schedule.add_phase("early").add_phase("late").run_phase_if("early", |_: Res<Score>| true);
    let error = schedule.run(&mut world).unwrap_err();
    assert!(matches!(error, Error::MissingResource { .. }));
    assert_mentions(error, &["phase early", "Score"]);
    assert_eq!(world.events::<Hit>().pending(), [Hit(2)]);
}

#[test]
fn a_mistake_is_named_before_anything_runs() {
    let mistakes: [(fn(&mut Schedule) -> &mut Schedule, &[&str]); 9] = [
        (|it| it.add_to("updat", hit(1)), &["`updat`", "never declared", "[update]"]),
        (|it| it.run_phase_if("updat", || true), &["`updat`", "never declared"]),
        (|it| it.add_phase_after("new", "updat"), &["`updat`", "never declared"]),
        (|it| it.add_phase("a").add_phase_before("a", "update"), &["`a`", "both", "before `update`"]),
        (|it| it.add_phase_after("a", "update").add_phase_before("a", "update"), &["after", "before"]),
        (|it| it.add_phase_after("a", "a"), &["`a` is declared after `a`"]),
        (
            |it| it.add_to("tail", hit(1)).add_phase_after("tail", "a").add_phase_after("a", "a"),
            &["`a` is declared after `a`", "circle"],
        ),
        (|it| it.run_phase_if("update", |_: ResMut<Score>| true), &["phase update", "writes", "Score"]),
        (|it| it.add_to("update", (|_: Commands, _: Commands| ()).named("twice")), &["`twice`", "Commands"]),
    ];
    for (mistake, words) in mistakes {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        mistake(schedule.add(spawn).add_phase("update"));
        assert_mentions(schedule.prepare(&mut world).unwrap_err(), words);
        assert_mentions(schedule.run(&mut world).unwrap_err(), words);
        assert!(world.is_empty());
    }
}

#[test]
fn a_missing_phase_can_still_be_declared_after_its_error() {
    let mut schedule = Schedule::new();
    let error = schedule.add_to("a", hit(1)).run(&mut World::new()).unwrap_err();
    assert!(matches!(error, Error::InvalidPhase { phase, .. } if phase == "a"));
    assert_eq!(hits_of_a_run(schedule.add_phase("a")), [1]);
}

#[test]
fn the_plan_shows_phases_and_their_conditions() {
    fn is_playing() -> bool {
        true
    }
    let mut schedule = Schedule::new();
    schedule.add_to("updat", hit(4)).add_to("update", hit(1)).add_to("update", hit(2));
    schedule.add(spawn).add_phase("update").add_phase("empty").add(hit(3)).add_to("update", spawn);
    schedule.run_phase_if("update", is_playing);
    let expected = "\
stage 1
  spawn
flush
phase update (if is_playing)
  stage 2
    1
    spawn#2
  stage 3
    2 (after 1: Hit)
  flush
phase empty
stage 4
  3
flush
phase updat  <- has no place in the order
  stage 5
    4
  flush
";
    assert_eq!(schedule.plan(), expected);
}

#[test]
fn a_panic_in_a_phase_drops_its_commands_and_keeps_those_of_earlier_phases() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add_phase("a").add_phase("b").add_to("a", spawn).add_to("b", spawn);
    schedule.add_to("b", |all: Query<&Pos>| assert!(all.count() != 1, "jammed"));
    assert_eq!((panic_message(|| schedule.run(&mut world)), world.len()), ("jammed".into(), 1));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.len(), 3);
}

#[test]
fn a_long_chain_of_phases_needs_no_stack() {
    let run = || {
        let mut schedule = Schedule::new();
        for n in 0..10_000 {
            schedule.add_phase_before(&n.to_string(), &(n + 1).to_string()).add_to(&n.to_string(), hit(n));
        }
        assert!(hits_of_a_run(schedule.add_phase("10000")).into_iter().eq(0..10_000));
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn systems_are_listed_by_stage_with_their_phases_and_the_times_of_those_that_ran() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add_to("late", hit(4)).run_phase_if("late", || false);
    schedule.add(hit(1)).add(hit(2).run_if(|| false)).add(spawn).add_phase("late");
    schedule.run(&mut world).unwrap();
    assert!(schedule.systems().all(|it| it.time.is_none()));

    schedule.set_timing(true).run(&mut world).unwrap();
    let listed = schedule.systems().map(|it| (it.stage, it.phase, it.name, it.time.is_some()));
    assert_eq!(
        listed.collect::<Vec<_>>(),
        [
            (1, None, "1", true),
            (1, None, "spawn", true),
            (2, None, "2", false),
            (3, Some("late"), "4", false)
        ]
    );
}
