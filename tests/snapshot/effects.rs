//! Events that are reported once, whatever rollbacks, loads and deltas do.

use proptest::prelude::*;
use serde_json::json;
use slotworld::{Effect, Effects, MemoryKind, Removed, RunTimeEffects, SavedKind, prelude::*};
use std::collections::BTreeMap;

fn schema() -> Schema {
    Schema::new().event::<char>("sound").event::<(u8, f32)>("bump").component::<u32>("hp")
}

/// Plays a tick for each word, with its letters as the events.
fn play(world: &mut World, words: &[&str]) {
    for word in words {
        word.chars().for_each(|letter| world.send(letter));
        world.tick();
    }
}

/// `+` is for what has happened, `-` for what is cancelled, and `!` for what is confirmed.
fn spell<T: std::fmt::Display>(effect: Effect<T>) -> String {
    match effect {
        Effect::Happened { event, tick, .. } => format!("+{event}{tick}"),
        Effect::Cancelled { event, tick, .. } => format!("-{event}{tick}"),
        Effect::Confirmed { event, tick, .. } => format!("!{event}{tick}"),
    }
}

fn heard(sounds: &mut Effects<char>, world: &World, confirmed: u64) -> String {
    let mut heard = Vec::new();
    sounds.update(world, confirmed, |effect| heard.push(spell(effect)));
    heard.join(" ")
}

fn checkpoint(world: &World) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    schema().capture(world, &mut checkpoint).unwrap();
    checkpoint
}

#[test]
fn one_update_covers_all_the_ticks_of_a_rollback() {
    let mut world = World::new();
    let (mut sounds, start) = (world.effects(), checkpoint(&world));
    play(&mut world, &["ba", "cc", "d"]);
    assert_eq!(heard(&mut sounds, &world, 0), "+b1 +a1 +c2 +c2 +d3");
    assert_eq!(heard(&mut sounds, &world, 0), "");

    schema().restore(&mut world, &start).unwrap();
    play(&mut world, &["ab", "xc", "d", "e"]);
    assert_eq!(heard(&mut sounds, &world, 2), "-c2 +x2 +e4 !a1 !b1 !x2 !c2");
}

#[test]
fn updates_in_the_middle_of_a_replay_neither_repeat_nor_confirm_what_is_still_to_come() {
    let mut world = World::new();
    let (mut sounds, start) = (world.effects(), checkpoint(&world));
    play(&mut world, &["a", "b", "c"]);
    heard(&mut sounds, &world, 0);
    schema().restore(&mut world, &start).unwrap();
    assert_eq!(heard(&mut sounds, &world, 3), "");
    let replay = ["a", "", "c"].map(|word| {
        play(&mut world, &[word]);
        heard(&mut sounds, &world, 3)
    });
    assert_eq!(replay, ["!a1", "-b2", "!c3"]);
}

#[test]
fn a_guess_that_is_undone_before_an_update_is_never_reported() {
    let mut world = World::new();
    let (mut sounds, start) = (world.effects(), checkpoint(&world));
    play(&mut world, &["x", "y", "z"]);
    schema().restore(&mut world, &start).unwrap();
    play(&mut world, &["a"]);
    assert_eq!(heard(&mut sounds, &world, 0), "+a1");
}

#[test]
fn going_back_beyond_the_confirmed_tick_starts_a_new_history() {
    let mut world = World::new();
    let (mut sounds, start) = (world.effects(), checkpoint(&world));
    play(&mut world, &["a", "b"]);
    play(&mut world, &["c"]);
    assert_eq!(heard(&mut sounds, &world, 2), "+a1 +b2 +c3 !a1 !b2");
    schema().restore(&mut world, &start).unwrap();
    play(&mut world, &["a"]);
    assert_eq!(heard(&mut sounds, &world, 0), "!c3 +a1");
}

#[test]
fn a_retry_in_a_game_with_no_rollback_loses_no_event_and_sounds_again() {
    let mut world = World::new();
    let (mut sounds, start) = (world.effects(), checkpoint(&world));
    for _ in 0..2 {
        play(&mut world, &["a", "d"]);
        schema().restore(&mut world, &start).unwrap();
        assert_eq!(heard(&mut sounds, &world, u64::MAX), "+a1 +d2 !a1 !d2");
    }
}

/// ggrs does that with sparse saving. To a reader that has just been made, any rollback is like it.
#[test]
fn confirmed_ticks_can_be_replayed() {
    let mut world = World::new();
    let (mut sounds, start) = (world.effects(), checkpoint(&world));
    play(&mut world, &["a"]);
    let mut late = world.effects();
    play(&mut world, &["b"]);
    assert_eq!([heard(&mut sounds, &world, 1), heard(&mut late, &world, 0)], ["+a1 +b2 !a1", "+b2"]);
    schema().restore(&mut world, &start).unwrap();
    play(&mut world, &["a", "b", "c"]);
    assert_eq!([heard(&mut sounds, &world, 2), heard(&mut late, &world, 0)], ["+c3 !b2", "+c3"]);
}

#[test]
fn a_guess_whose_tick_a_delta_skips_is_cancelled() {
    let [mut server, mut client] = [(); 2].map(|()| World::new());
    let (mut sounds, mut start, mut delta) = (client.effects(), checkpoint(&server), Vec::new());
    play(&mut client, &["x", "b"]);
    play(&mut server, &["", "b"]);
    assert_eq!(heard(&mut sounds, &client, 0), "+x1 +b2");
    schema().restore(&mut client, &start).unwrap();
    schema().delta_into(&mut start, &mut server, &mut delta).unwrap();
    schema().apply_delta(&mut client, &delta).unwrap();
    assert_eq!(heard(&mut sounds, &client, 2), "-x1 !b2");
}

#[test]
fn a_step_check_is_one_step_and_no_load() {
    let mut world = World::new();
    let mut sounds = world.effects();
    play(&mut world, &["a"]);
    assert_eq!(schema().check_step(&mut world, |world| play(world, &["b", "c"])).unwrap(), []);
    play(&mut world, &["d"]);
    assert_eq!((heard(&mut sounds, &world, 0), world.loads()), ("+a1 +b2 +c3 +d4".into(), 0));
}

#[test]
fn a_load_confirms_what_was_played_and_does_not_repeat_the_last_tick_of_its_save() {
    let mut world = World::new();
    play(&mut world, &["s"]);
    let (mut sounds, save) = (world.effects(), schema().save(&world).unwrap());
    play(&mut world, &["a"]);
    assert_eq!(heard(&mut sounds, &world, 0), "+a2");
    play(&mut world, &["b"]);
    assert!(schema().load(&mut world, &save[1..]).is_err());
    schema().load(&mut world, &save).unwrap();
    play(&mut world, &["a"]);
    assert_eq!(heard(&mut sounds, &world, 0), "+b3 !a2 !b3 +a2");

    let mut last = Vec::new();
    sounds.finish(|effect| last.push(spell(effect)));
    assert_eq!(last, ["!a2"]);
}

#[test]
fn a_replica_hears_each_delta_and_a_render_world_each_checkpoint() {
    let [mut world, mut replica, mut view] = [(); 3].map(|()| World::new());
    let (mut sent, mut drawn, mut delta) = (replica.effects(), view.effects(), Vec::new());
    for word in ["a", "b", "c"] {
        let mut base = checkpoint(&world);
        play(&mut world, &[word]);
        schema().delta_into(&mut base, &mut world, &mut delta).unwrap();
        schema().apply_delta(&mut replica, &delta).unwrap();
        schema().restore(&mut view, &checkpoint(&world)).unwrap();
        assert_eq!(heard(&mut drawn, &view, 0), format!("+{word}{}", world.ticks()));
    }
    assert_eq!(heard(&mut sent, &replica, 0), "+a1 +b2 +c3");
}

#[test]
fn a_nan_is_the_same_event_again_and_a_key_says_what_else_is() {
    let mut world = World::new();
    let mut readers = [world.effects(), world.effects_by(|bump: &(u8, f32)| bump.0)];
    let (start, mut heard) = (checkpoint(&world), [const { Vec::new() }; 2]);
    for (force, confirmed) in [(1.0, 0), (2.0, 1)] {
        schema().restore(&mut world, &start).unwrap();
        world.send((1_u8, f32::NAN));
        world.send((2_u8, force as f32));
        world.tick();
        for (reader, heard) in readers.iter_mut().zip(&mut heard) {
            reader
                .update(&world, confirmed, |effect| heard.push(spell(effect.map(|it| format!("{}@", it.1)))));
        }
    }
    assert_eq!(heard[0].join(" "), "+NaN@1 +1@1 -1@1 +2@1 !NaN@1 !2@1");
    assert_eq!(heard[1].join(" "), "+NaN@1 +1@1 !NaN@1 !2@1");
}

#[test]
fn lifecycle_and_run_time_events_have_effects_too() {
    let (mut schema, mut world) = (schema(), World::new());
    let shout = schema.define_as(SavedKind::Event, "shout", 1, "str").unwrap();
    let gold = schema.define_as(SavedKind::Resource, "gold", 1, "u8").unwrap();
    assert!(RunTimeEffects::new(&mut world, &gold).unwrap_err().to_string().contains("`gold`"));
    world.report_lifecycle::<u32>();
    let mut deaths = world.effects::<Removed<u32>>();
    let mut shouts = RunTimeEffects::new(&mut world, &shout).unwrap();
    assert!(shouts.reserve(&mut world, usize::MAX).is_err());
    let (unit, mut start, mut heard) = (world.spawn((7_u32,)), Checkpoint::new(), Vec::new());
    schema.capture(&world, &mut start).unwrap();
    for word in ["ow", "ow", "argh"] {
        schema.restore(&mut world, &start).unwrap();
        world.despawn(unit);
        world.run_time().send(shout.read(json!(word)).unwrap().as_ref()).unwrap();
        world.tick();
        deaths.update(&world, 0, |effect| heard.push(spell(effect.map(|it| format!("{}@", it.value)))));
        shouts.update(&world, 0, |effect| heard.push(spell(effect.map(|it| json!(it.value())))));
    }
    assert_eq!(heard.join(" "), r#"+7@1 +"ow"1 -"ow"1 +"argh"1"#);
}

#[test]
fn a_reader_is_no_state_and_its_memory_goes_with_it() {
    let waiting = |world: &World| {
        let report = world.memory_report();
        let inboxes = report
            .entries()
            .iter()
            .filter(|it| it.kind == MemoryKind::Observers && it.name == "effects of char");
        inboxes.map(|it| it.len).collect::<Vec<_>>()
    };
    let [mut world, mut twin] = [(); 2].map(|()| World::new());
    let mut sounds = world.effects::<char>();
    [&mut world, &mut twin].into_iter().for_each(|world| play(world, &["ab", "c", "d"]));
    assert_eq!(schema().save(&world).unwrap(), schema().save(&twin).unwrap());
    assert_eq!(waiting(&world), [3]);
    heard(&mut sounds, &world, 0);
    world.tick();
    assert_eq!(waiting(&world), [1]);
    drop(sounds);
    world.tick();
    assert!(waiting(&world).is_empty());
}

#[test]
#[should_panic(expected = "effects of `char` follow another world")]
fn a_reader_refuses_another_world() {
    heard(&mut World::new().effects(), &World::new(), 0);
}

#[test]
fn a_world_keeps_its_own_id_and_counts_its_loads() {
    let (mut world, other) = (World::new(), World::new());
    let id = world.id();
    schema().restore(&mut world, &checkpoint(&other)).unwrap();
    assert_eq!(world.loads(), 0);
    schema().load(&mut world, &schema().save(&other).unwrap()).unwrap();
    assert!(world.id() == id && id != other.id() && world.loads() == 1);
}

#[derive(Clone, Debug)]
enum Step {
    Tick(String),
    Back(u64),
    /// It confirms all but this many ticks.
    Update(u64),
}

proptest! {
    /// A second reader, which is never told of a confirmed tick, must not disturb the first.
    #[test]
    fn what_is_confirmed_is_the_history_that_stood(steps in prop::collection::vec(prop_oneof![
        4 => "[abc]{0,4}".prop_map(Step::Tick),
        1 => (0..6_u64).prop_map(Step::Back),
        2 => (0..8_u64).prop_map(Step::Update),
    ], 0..60)) {
        let (schema, mut world, mut ring) = (schema(), World::new(), CheckpointRing::new(64));
        let (mut sounds, mut other) = (world.effects::<char>(), world.effects::<char>());
        let (mut history, mut confirmed) = (Vec::<String>::new(), 0);
        let (mut playing, mut settled, mut ids) = (BTreeMap::new(), Vec::new(), 0);
        let events = |history: &[String]| -> Vec<(u64, char)> {
            (1..).zip(history).flat_map(|(tick, word)| word.chars().map(move |letter| (tick, letter))).collect()
        };
        for step in steps {
            ring.capture(&schema, &world, world.ticks()).unwrap();
            match step {
                Step::Tick(word) => {
                    play(&mut world, &[&word]);
                    history.push(word);
                }
                Step::Back(ticks) => {
                    let tick = world.ticks().saturating_sub(ticks).max(confirmed);
                    ring.restore(&schema, &mut world, tick).unwrap();
                    history.truncate(tick as usize);
                    other.update(&world, 0, |_| ());
                }
                Step::Update(unconfirmed) => {
                    confirmed = world.ticks().saturating_sub(unconfirmed).max(confirmed);
                    let mut cancelled = Vec::new();
                    sounds.update(&world, confirmed, |effect| match effect {
                        Effect::Happened { event, id, tick } => {
                            assert!(!cancelled.contains(&(tick, *event)), "it was restarted");
                            assert_eq!((id, playing.insert(id, (tick, *event))), (ids, None));
                            ids += 1;
                        }
                        Effect::Cancelled { event, id, tick } => {
                            assert_eq!(playing.remove(&id), Some((tick, *event)));
                            cancelled.push((tick, *event));
                        }
                        Effect::Confirmed { event, id, tick } => {
                            assert_eq!(playing.remove(&id), Some((tick, *event)));
                            settled.push((tick, *event));
                        }
                    });
                    prop_assert_eq!(&settled, &events(&history[..confirmed as usize]));
                    let mut heard = Vec::from_iter(playing.values().copied().filter(|it| it.0 <= world.ticks()));
                    let mut wanted = events(&history).split_off(settled.len());
                    heard.sort_unstable();
                    wanted.sort_unstable();
                    prop_assert_eq!(heard, wanted);
                }
            }
        }
    }
}
