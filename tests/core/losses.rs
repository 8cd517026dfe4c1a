//! What could get lost with no word: events, frames, resources, old components and queued commands.

use crate::support::*;
use crate::threads::on_threads;
use slotworld::{Error, prelude::*};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

#[test]
fn missed_stops_where_events_were_dropped_uncounted() {
    let (mut world, mut cursor) = (World::new(), EventCursor::default());
    let play = |world: &mut World| {
        (0..2).for_each(|_| world.send(Hit(1)));
        world.tick();
    };
    for _ in 0..3 {
        play(&mut world);
        assert_eq!(world.events::<Hit>().missed(&cursor), 0);
        assert_eq!(world.events::<Hit>().since(&mut cursor).count(), 2);
    }
    let words = ["`Hit`", "keep_events"];
    let late = cursor.clone();
    play(&mut world);
    world.events::<Hit>().since(&mut cursor).next();
    play(&mut world);
    assert_mentions(panic_message(|| world.events::<Hit>().missed(&late)), &words);
    assert_mentions(panic_message(|| world.events::<Hit>().missed(&cursor)), &words);
}

#[test]
fn a_ring_keeps_its_last_captures_whatever_their_numbers() {
    let (schema, mut world, mut ring) = (schema(), World::new(), CheckpointRing::new(4));
    let mut capture = |frames: &[u64]| {
        for &frame in frames {
            world.insert_resource(Score(frame as i32));
            ring.capture(&schema, &world, frame).unwrap();
        }
        let score = |frame| Some(ring.get(frame)?.world().unwrap().resource::<Score>().unwrap().0 as u64);
        let scores = Vec::from_iter((0..100).filter_map(score));
        assert_eq!(Vec::from_iter(ring.frames()), scores);
        scores
    };
    assert_eq!(capture(&[0, 4, 8, 12]), [0, 4, 8, 12]);
    assert_eq!(capture(&[13, 40]), [8, 12, 13, 40]);
    assert_eq!(capture(&[40]), [8, 12, 13, 40]);
    assert_eq!(capture(&[10, 11]), [8, 10, 11]);
    assert_eq!(capture(&[50, 60]), [10, 11, 50, 60]);
    assert_eq!(capture(&[3]), [3]);
}

#[test]
fn what_a_scope_does_to_its_own_resource_stands() {
    let after = |work: fn(&mut World)| {
        let mut world = World::new();
        world.remove_resource::<Score>();
        world.insert_resource(Score(1));
        world.resource_scope(|world, _: &mut Score| work(world));
        world.resource::<Score>().map(|score| score.0)
    };
    assert_eq!(after(|_| {}), Some(1));
    assert_eq!(after(|world| _ = world.insert_resource(Score(2))), Some(2));
    assert_eq!(after(|world| _ = world.remove_resource::<Score>()), None);
    let nested = |world: &mut World| {
        world.remove_resource::<Score>();
        world.insert_resource(Score(2));
        world.resource_scope(|_, score: &mut Score| score.0 += 1);
    };
    assert_eq!(after(nested), Some(3));
}

/// What the next tick reports, after one position has been written and one has been spawned.
fn assert_only_news_is_reported(world: &mut World, old: Entity) {
    world.get_mut::<Pos>(old).unwrap().0 += 1;
    let newcomer = world.spawn((Pos(9),));
    world.tick();
    let changes = world.changes::<Pos>().unwrap();
    assert_eq!([changes.added(), changes.changed()], [[newcomer], [old]]);
}

#[test]
fn a_newly_tracked_type_does_not_report_old_components_as_added() {
    let (schema, mut untracked, mut checkpoint) = (schema(), World::new(), Checkpoint::new());
    let [old, _, _] = spawn_row(&mut untracked);
    untracked.tick();
    let save = schema.save(&untracked).unwrap();
    schema.capture(&untracked, &mut checkpoint).unwrap();

    let mut world = World::new();
    world.track::<Pos>();
    schema.load(&mut world, &save).unwrap();
    assert_only_news_is_reported(&mut world, old);
    schema.restore(&mut world, &checkpoint).unwrap();
    assert_only_news_is_reported(&mut world, old);
    untracked.track::<Pos>();
    assert_only_news_is_reported(&mut untracked, old);
}

#[test]
fn the_first_components_of_a_tracked_type_are_still_new_after_a_load_or_a_text() {
    for ticks in [0, 2] {
        let [mut world, mut loaded] = [(); 2].map(|()| World::new());
        [&mut world, &mut loaded].into_iter().for_each(World::track::<Pos>);
        (0..ticks).for_each(|_| world.tick());
        let (schema, first) = (schema(), spawn_row::<2>(&mut world));
        let save = schema.save(&world).unwrap();
        let text = serde_json::to_string(&schema.to_text(&save).unwrap()).unwrap();
        assert_eq!(schema.from_text(&mut serde_json::Deserializer::from_str(&text)).unwrap(), save);

        schema.load(&mut loaded, &save).unwrap();
        assert_eq!(schema.checksum(&loaded).unwrap(), schema.checksum(&world).unwrap());
        loaded.tick();
        assert_eq!(loaded.changes::<Pos>().unwrap().added(), first);
    }
}

/// Whether each attempt to save and to capture has been refused for queued commands.
#[derive(Clone, Default)]
struct Refusals(Arc<Mutex<Vec<bool>>>);

impl Refusals {
    fn attempt(&self, world: &World) {
        let results = [schema().save(world).err(), schema().capture(world, &mut Checkpoint::new()).err()];
        let refused = results.map(|error| error.inspect(|it| assert_mentions(it, &["commands", "flush"])));
        assert!(matches!(refused, [None, None] | [Some(Error::QueuedCommands), Some(Error::QueuedCommands)]));
        self.0.lock().unwrap().push(refused[0].is_some());
    }

    /// Runs the schedule that `build` makes, and then tries once more outside it, which must work.
    fn of(build: impl FnOnce(&mut Schedule, Self)) -> Vec<bool> {
        let (refusals, mut schedule, mut world) = (Self::default(), Schedule::new(), World::new());
        build(&mut schedule, refusals.clone());
        schedule.run(&mut world).unwrap();
        refusals.attempt(&world);
        let mut all = refusals.0.lock().unwrap().clone();
        assert_eq!(all.pop(), Some(false));
        all
    }
}

fn spawn(mut commands: Commands) {
    commands.spawn((Pos(9),));
}

#[test]
fn a_save_or_a_capture_is_refused_while_commands_are_queued() {
    let exclusive = |it: Refusals| move |world: &mut World| it.attempt(world);
    let shared = |it: Refusals| move |world: &World| it.attempt(world);
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(spawn).add(exclusive(it))), [true]);
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(spawn).add(shared(it))), [true]);
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(spawn).flush().add(exclusive(it))), [false]);
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(shared(it)).add(spawn)), [false]);
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(|_: Commands| {}).add(exclusive(it))), [false]);
}

#[test]
fn the_commands_of_systems_that_are_added_later_refuse_no_save() {
    let refusals = Refusals::of(|schedule, it| {
        schedule.add(|_: Query<&mut Pos>| {}).add(move |world: &World| it.attempt(world));
        schedule.add(spawn).add(spawn.run_if(|_: &World| true)).add(|_: &World| {});
    });
    assert_eq!(refusals, [false]);
}

#[test]
fn a_resource_that_is_removed_by_name_in_its_own_scope_stays_removed() {
    let mut world = World::new();
    world.insert_resource(Score(1));
    world.resource_scope(|world, _: &mut Score| schema().remove_resource(world, "score").unwrap());
    assert_eq!(world.resource::<Score>(), None);
}

#[test]
fn a_queued_closure_can_save_only_as_the_last_command() {
    let queue_two = |it: Refusals| {
        move |mut commands: Commands| {
            for it in [it.clone(), it.clone()] {
                commands.queue(move |world| it.attempt(world));
            }
        }
    };
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(spawn).add(queue_two(it))), [true, false]);
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(queue_two(it)).add(spawn)), [true, true]);
}

#[test]
fn commands_that_will_never_apply_refuse_no_save() {
    let empty = schema().save(&World::new()).unwrap();
    let load_and_save =
        |it: Refusals| move |world: &mut World| schema().load(world, &empty).map(|()| it.attempt(world));
    assert_eq!(Refusals::of(|schedule, it| _ = schedule.add(spawn).add(load_and_save(it))), [false]);

    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(spawn).add(|_: &mut World| -> () { panic!("a fault of the game") });
    panic_message(|| schedule.run(&mut world));
    schema().save(&world).unwrap();
}

#[test]
fn prepare_runs_none_of_the_games_tasks() {
    static PREPARING: AtomicBool = AtomicBool::new(false);
    let (report, reports) = mpsc::channel();
    on_threads(1, || {
        rayon::spawn(move || _ = report.send(PREPARING.load(SeqCst)));
        PREPARING.store(true, SeqCst);
        Schedule::new().add(|| {}).prepare(&mut World::new()).unwrap();
        PREPARING.store(false, SeqCst);
    });
    assert_eq!(reports.recv(), Ok(false));
}
