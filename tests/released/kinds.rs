//! Saves, scenes, texts and deltas that hold every kind of state.

use crate::formats::*;
use crate::game::*;
use crate::pinned::*;
use crate::states::*;
use slotworld::prelude::*;

/// Each save, with the number of steps before it.
const SAVES: [(Golden, usize); 4] = [
    (golden!("kinds-0.sav"), 0),
    (golden!("kinds-2.sav"), 2),
    (golden!("kinds-4.sav"), 4),
    (golden!("kinds-5.sav"), 5),
];
const TEXTS: [Golden; 6] = texts!("kinds-2");
const SCENE: Golden = golden!("kinds-scene.sav");
const SCENE_TEXTS: [Golden; 6] = texts!("kinds-scene");
const MARKERS: [&str; 5] = ["cache", "in_bag", "mod.mark", "sprite", "stun"];

/// Each delta, with the number of steps in its result. The fifth to seventh go back in time, and the last leaps ahead.
const CHAIN: [(Golden, usize); 8] = [
    (golden!("kinds-0-to-1.delta"), 1),
    (golden!("kinds-1-to-2.delta"), 2),
    (golden!("kinds-2-to-3.delta"), 3),
    (golden!("kinds-3-to-4.delta"), 4),
    (golden!("kinds-4-to-3.delta"), 3),
    (golden!("kinds-3-to-1.delta"), 1),
    (golden!("kinds-1-to-0.delta"), 0),
    (golden!("kinds-0-to-5.delta"), 5),
];

#[track_caller]
fn assert_state(world: &mut World, (digest, lines): (u64, &str)) {
    assert_lines(&state(world), lines);
    assert_digest(&schema(), world, digest);
    assert_eq!(world.resource(), Some(&Window(7)));
}

fn opened(mut world: World, file: &Golden) -> World {
    schema().load(&mut world, &save_in(&schema(), file)).unwrap();
    world
}

#[test]
fn the_steps_give_the_released_states() {
    for (steps, released) in STATES.into_iter().enumerate() {
        assert_state(&mut played(steps), released);
    }
}

#[test]
fn saves_and_texts_hold_what_the_released_ones_do() {
    for (file, steps) in SAVES {
        file.assert_upgrades_to(&schema().save(&played(steps)).unwrap());
    }
    let save = schema().save(&played(2)).unwrap();
    assert_spell(&schema(), &save, &TEXTS);
    assert_json(&schema(), &save, &TEXTS[0], &MARKERS);
}

#[test]
fn each_save_opens_over_any_state_and_the_game_goes_on() {
    for (file, steps) in SAVES {
        for before in [0, 1, 3] {
            let mut world = opened(played(before), &file);
            if steps == 5 {
                // A pool is set-up, so a load empties one that the save lacks, where it would remove another resource.
                assert!(world.remove_resource::<Pool<u16>>().unwrap().is_empty());
            }
            assert_state(&mut world, STATES[steps]);
            file.assert_upgrades_to(&schema().save(&world).unwrap());
            for (step, &released) in STEPS.iter().zip(&STATES[1..]).skip(steps) {
                step(&mut world);
                assert_state(&mut world, released);
            }
        }
    }
    assert_eq!(opened(set_up(), &SAVES[1].0).resource(), Some(&Cache(0)));
}

#[test]
fn each_text_opens_as_its_save() {
    for file in TEXTS {
        let mut world = opened(set_up(), &file);
        assert_state(&mut world, STATES[2]);
        SAVES[1].0.assert_upgrades_to(&schema().save(&world).unwrap());
    }
}

#[test]
fn a_schema_with_no_rust_types_adopts_each_save() {
    for (file, steps) in SAVES {
        let (mut schema, mut world) = (Schema::new(), World::new());
        schema.adopt(file.bytes).unwrap();
        schema.load(&mut world, file.bytes).unwrap();
        assert_digest(&schema, &mut world, STATES[steps].0);
    }
}

#[test]
fn the_scene_holds_what_the_released_one_does() {
    // The fourth of the cast is left out, so that some values and edges lead out of the scene.
    let (world, [a, b, c, _, e, f, g, h]) = (played(2), cast());
    let members = POOLS.map(|(name, _)| world.pool_members(PoolId::new(name)).last().unwrap());
    let scene = schema().save_entities(&world, [h, g, f, e, c, b, a].into_iter().chain(members)).unwrap();
    SCENE.assert_upgrades_to(&scene);
    assert_spell(&schema(), &scene, &SCENE_TEXTS);
    assert_json(&schema(), &scene, &SCENE_TEXTS[0], &MARKERS);
}

#[test]
fn the_scene_and_its_texts_merge() {
    for file in SCENE_TEXTS.iter().chain([&SCENE]) {
        let mut world = set_up();
        world.spawn((Pos(0, 0),));
        schema().merge(&mut world, &save_in(&schema(), file)).unwrap();
        assert_state(&mut world, MERGED);
    }
}

#[test]
fn the_chain_holds_what_the_released_one_does() {
    for tracks_writes in [false, true] {
        let (schema, mut world) = (schema(), set_up());
        if tracks_writes {
            world.track_writes();
        }
        let (mut past, mut now) = (vec![captured(&schema, &world)], 0);
        for (file, steps) in CHAIN {
            let mut base = captured(&schema, &world);
            if steps < now {
                schema.restore(&mut world, &past[steps]).unwrap();
            } else {
                STEPS[now..steps].iter().for_each(|step| step(&mut world));
                past.push(captured(&schema, &world));
            }
            file.assert_upgrades_to(&delta(&schema, &mut base, &mut world));
            now = steps;
        }
    }
}

#[test]
fn the_chain_replays() {
    for tracks_writes in [false, true] {
        let mut replica = opened(set_up(), &SAVES[0].0);
        if tracks_writes {
            replica.track_writes();
        }
        for (file, steps) in CHAIN {
            schema().apply_delta(&mut replica, file.bytes).unwrap();
            assert_state(&mut replica, STATES[steps]);
        }
    }
}

#[test]
fn a_slot_retires_in_a_delta_and_comes_back_in_a_backward_one() {
    let text = r#"{"slots": {}, "entities": [{"id": "1v2147483648"}, {"id": "2v1"}]}"#;
    let (schema, last) = (Schema::new(), entity(1, 1 << 31));
    let save = schema.from_text(&mut serde_json::Deserializer::from_str(text)).unwrap();
    let (mut world, mut replica) = (World::new(), World::new());
    schema.load(&mut world, &save).unwrap();
    schema.load(&mut replica, &save).unwrap();
    let (forward, backward) = (golden!("retire.delta"), golden!("retire-back.delta"));

    let mut alive = captured(&schema, &world);
    world.despawn(last);
    assert_eq!(world.spawn(()), entity(3, 1));
    forward.assert_upgrades_to(&delta(&schema, &mut alive, &mut world));
    let mut retired = captured(&schema, &world);
    schema.restore(&mut world, &alive).unwrap();
    backward.assert_upgrades_to(&delta(&schema, &mut retired, &mut world));

    schema.apply_delta(&mut replica, forward.bytes).unwrap();
    assert_eq!([last, entity(3, 1)].map(|it| replica.contains(it)), [false, true]);
    assert_digest(&schema, &mut replica, 0xea41_9658_d835_6732);
    schema.apply_delta(&mut replica, backward.bytes).unwrap();
    assert_eq!([last, entity(3, 1)].map(|it| replica.contains(it)), [true, false]);
    assert_digest(&schema, &mut replica, 0x1726_4cae_3eb8_2074);
}

/// It was saved between a tracked type's first component and the next tick, and the delta is that tick.
const FIRST_TRACKED: [Golden; 2] = [golden!("first-tracked.sav"), golden!("first-tracked.delta")];

#[track_caller]
fn assert_first_tick_replays(mut world: World) {
    schema().apply_delta(&mut world, FIRST_TRACKED[1].bytes).unwrap();
    assert_eq!(world.changes::<Hp>().unwrap().added(), [entity(1, 1)]);
    assert_digest(&schema(), &mut world, 0xfa31_12c6_8012_5a52);
}

/// The save of this state has gained an empty change record since the release, so its bytes are not compared.
#[test]
fn the_state_before_a_tracked_types_first_tick_has_the_released_digest() {
    let mut world = set_up();
    world.tick();
    world.spawn((Hp(5),));
    assert_digest(&schema(), &mut world, 0x6ee1_84c1_45a9_17c5);
    assert_first_tick_replays(world);
}

/// The changelog has this as an upgrade step. The release loaded the state of the test above, in which the component is
/// new, so this digest alone is not one of the release's.
#[test]
fn a_released_save_from_before_a_tracked_types_first_tick_has_old_components() {
    let mut world = opened(set_up(), &FIRST_TRACKED[0]);
    assert_eq!((world.ticks(), world.get(entity(1, 1))), (1, Some(&Hp(5))));
    assert_digest(&schema(), &mut world, 0x3701_8ae9_6160_24de);
    world.tick();
    assert_eq!(world.changes::<Hp>().unwrap().added(), []);
}

#[test]
fn a_released_replay_that_starts_before_a_tracked_types_first_tick_plays() {
    assert_first_tick_replays(opened(set_up(), &FIRST_TRACKED[0]));
}

#[test]
fn a_refused_delta_leaves_the_components_of_such_a_save_old() {
    let mut world = opened(set_up(), &FIRST_TRACKED[0]);
    let (mut other, mut base, mut delta) = (set_up(), Checkpoint::new(), Vec::new());
    schema().capture(&other, &mut base).unwrap();
    other.tick();
    schema().delta_into(&mut base, &mut other, &mut delta).unwrap();
    let refusal = schema().apply_delta(&mut world, &delta);
    assert!(matches!(refusal, Err(slotworld::Error::WrongBase { found: 0x3701_8ae9_6160_24de, .. })));
    assert_digest(&schema(), &mut world, 0x3701_8ae9_6160_24de);
    assert_first_tick_replays(world);
}

#[test]
fn the_other_golden_saves_have_the_released_digests() {
    // `v1-shapes.sav` is missing because its shapes do not describe its bytes. It loads as `v2-shapes.sav` does.
    let saves: [(&[u8], u64); 6] = [
        (include_bytes!("../golden/v1-world.sav"), 0xb285_9ad4_4878_5902),
        (include_bytes!("../golden/v1-retired.sav"), 0xeee3_1d1c_02d3_6ed4),
        (include_bytes!("../golden/v1-pool-id.sav"), 0x5045_acd6_6fb0_1f77),
        (include_bytes!("../golden/v1-tuple.sav"), 0xa8c4_07ea_fa07_4331),
        (include_bytes!("../golden/v2-shapes.sav"), 0x6182_0742_f995_0dd2),
        (include_bytes!("../golden/v2-sets.sav"), 0x6db5_b3bf_79f1_2908),
    ];
    for (save, digest) in saves {
        let (mut schema, mut world) = (Schema::new(), World::new());
        schema.adopt(save).unwrap();
        schema.load(&mut world, save).unwrap();
        assert_digest(&schema, &mut world, digest);
    }
}
