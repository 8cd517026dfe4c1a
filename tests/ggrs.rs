//! A game under ggrs's `SyncTestSession`, which rolls back on every frame and compares checksums.
#![cfg(all(feature = "parallel", feature = "serde"))]

#[path = "../examples/duel/mod.rs"]
mod duel;
#[path = "../examples/duel/rollback.rs"]
mod rollback;

use duel::state::{Inputs, Pos, SHOTS, Spark, Tally};
use duel::{Duel, scripted_input};
use ggrs::{GgrsError, SessionBuilder};
use rayon::ThreadPoolBuilder;
use rollback::{MAX_PREDICTION, Netcode, Rollback};
use slotworld::prelude::*;

const CHECK_DISTANCE: u32 = 4;

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn sync_test(duel: Duel, frames: u32) -> Result<Rollback, GgrsError> {
    let mut session = SessionBuilder::<Netcode>::new()
        .with_max_prediction_window(MAX_PREDICTION)
        .with_check_distance(CHECK_DISTANCE as usize)
        .start_synctest_session()?;
    let mut game = Rollback::new(duel);
    for frame in 0..frames {
        for player in 0..2 {
            session.add_local_input(player, scripted_input(player, frame.into()))?;
        }
        game.handle(session.advance_frame()?).unwrap();
    }
    Ok(game)
}

/// Plants a system that keeps a count outside the world, and from tick 50 on lets it leak in.
fn assert_leak_is_caught(leak: fn(&mut World, u32)) {
    const FIRST_BAD_TICK: i32 = 50;
    let mut duel = Duel::new().unwrap();
    let mut runs = 0;
    duel.schedule.flush().add(move |world: &mut World| {
        runs += 1;
        if world.ticks() >= FIRST_BAD_TICK as u64 {
            leak(world, runs);
        }
    });
    match sync_test(duel, 100).err() {
        Some(GgrsError::MismatchedChecksum { mismatched_frames, .. }) => {
            assert_eq!(mismatched_frames.iter().min(), Some(&(FIRST_BAD_TICK + 1)));
        }
        other => panic!("expected a checksum mismatch, got {other:?}"),
    }
}

#[test]
fn a_thousand_frames_of_rollback_equal_the_straight_run() {
    const FRAMES: u32 = 1000;
    let game = on_threads(2, || sync_test(Duel::new().unwrap(), FRAMES)).unwrap();
    let straight = on_threads(1, || Duel::new().unwrap().play_script(FRAMES)).unwrap();
    assert_eq!(game.duel.checksum().unwrap(), straight);
    assert!(game.rollbacks >= FRAMES - CHECK_DISTANCE - 1, "{} rollbacks", game.rollbacks);

    let world = &game.duel.world;
    world.check_invariants().unwrap();
    let tally = world.resource::<Tally>().unwrap();
    assert!(tally.hits > 100 && tally.health_changed > 100, "events and changes were read: {tally:?}");
    assert!(tally.wrecks > 0 && tally.health_removed > tally.wrecks, "ships took turrets along: {tally:?}");
    assert!(world.hierarchy().links().count() > 0);
    assert!(world.pool_usage(SHOTS).unwrap().evictions > 0);
    assert!(world.resource::<Pool<Spark>>().unwrap().usage().evictions > 0);
}

#[test]
fn a_desync_in_a_component_is_caught() {
    assert_leak_is_caught(|world, runs| {
        world.query_mut::<&mut Pos>().iter_mut().next().unwrap().x = runs as f32;
    });
}

#[test]
fn a_desync_in_a_lifetime_is_caught() {
    assert_leak_is_caught(|world, runs| {
        let shot = world.pool_members(SHOTS).next().unwrap();
        world.set_lifetime(shot, runs).unwrap();
    });
}

#[test]
fn a_desync_in_a_pooled_object_is_caught() {
    assert_leak_is_caught(|world, runs| {
        world.resource_mut::<Pool<Spark>>().unwrap().insert(Spark { heat: runs.into() }).unwrap();
    });
}

#[test]
fn a_desync_in_the_handles_of_future_spawns_is_caught() {
    assert_leak_is_caught(|world, runs| {
        for _ in 0..runs {
            let ghost = world.spawn(());
            world.despawn(ghost);
        }
    });
}

#[test]
fn the_step_check_finds_nothing_in_the_duel_and_does_not_change_its_course() {
    let Duel { mut world, schema, mut schedule } = Duel::new().unwrap();
    for frame in 0..120 {
        let found = schema.check_step(&mut world, |world| {
            world.insert_resource(Inputs([0, 1].map(|player| scripted_input(player, frame))));
            schedule.run(world).map(|()| world.tick())
        });
        assert_eq!(found.unwrap(), [], "in frame {frame}");
    }
    assert_eq!(schema.checksum(&world).unwrap(), Duel::new().unwrap().play_script(120).unwrap());
}
