//! rapier's state through saves, rollbacks and deltas, and a whole match.

use physics::game::{Game, scripted_input, step};
use physics::physics::{Body, Bump, Physics};
use physics::speaker::{Sound, Speaker};
use slotworld::{Removed, prelude::*};
use std::process::Command;

fn game_at(tick: u64) -> Game {
    let mut game = Game::new(3).unwrap();
    (0..tick).for_each(|_| game.step_by_script().unwrap());
    game
}

#[test]
fn both_peers_end_with_the_digest_and_the_sounds_of_the_offline_game() {
    let output = Command::new(env!("CARGO_BIN_EXE_physics")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_save_from_any_tick_has_the_same_digest_and_resumes_exactly() {
    let mut game = game_at(0);
    let mut resumed: Vec<Game> = Vec::new();
    for tick in 0..150 {
        if tick % 13 == 0 {
            let mut loaded = Game::new(0).unwrap();
            loaded.schema.load(&mut loaded.world, &game.schema.save(&game.world).unwrap()).unwrap();
            resumed.push(loaded);
        }
        let digest = game.digest().unwrap();
        for other in &mut resumed {
            let differences = || game.schema.diff(&game.world, &other.world).unwrap();
            assert!(
                game.schema.checksum(&other.world).unwrap() == digest,
                "tick {tick}: {:#?}",
                differences()
            );
            other.step_by_script().unwrap();
        }
        game.step_by_script().unwrap();
    }
}

#[test]
fn the_step_check_finds_no_state_outside_the_world() {
    let Game { schema, mut world, mut schedule } = game_at(25);
    for _ in 0..10 {
        let inputs = [0, 1].map(|player| scripted_input(player, world.ticks()));
        let differences = schema.check_step(&mut world, |world| step(world, &mut schedule, inputs)).unwrap();
        assert!(differences.is_empty(), "{differences:#?}");
    }
}

#[test]
fn a_replica_follows_by_deltas() {
    let (mut game, mut replica, mut base, mut delta) =
        (game_at(0), game_at(0), Checkpoint::new(), Vec::new());
    for _ in 0..40 {
        game.schema.capture(&game.world, &mut base).unwrap();
        game.step_by_script().unwrap();
        game.schema.delta_into(&mut base, &mut game.world, &mut delta).unwrap();
        replica.schema.apply_delta(&mut replica.world, &delta).unwrap();
    }
    assert_eq!(replica.digest().unwrap(), game.digest().unwrap());
}

#[test]
fn each_body_is_freed_in_the_tick_after_its_entity_has_gone() {
    let (mut game, mut freed) = (game_at(0), 0);
    for _ in 0..150 {
        game.step_by_script().unwrap();
        let (physics, gone) =
            (game.world.resource::<Physics>().unwrap(), game.world.events::<Removed<Body>>().len());
        let bodies = game.world.query::<&Body>().count() + gone;
        assert_eq!((physics.bodies.len(), physics.colliders.len()), (bodies, bodies));
        freed += gone;
    }
    assert!(freed > 5, "only {freed} have gone");
}

#[test]
fn each_collision_sounds_once_though_every_tick_is_first_played_with_wrong_inputs() {
    let (mut straight, mut wanted) = (game_at(0), Vec::new());
    for tick in 1..=64 {
        straight.step_by_script().unwrap();
        wanted.extend(straight.world.events::<Bump>().iter().map(|bump| Sound { tick, pair: bump.pair }));
    }
    wanted.sort_unstable();

    let (mut game, mut past) = (game_at(0), Checkpoint::new());
    let mut speaker = Speaker::new(&mut game.world);
    for confirmed in (0..64).step_by(8) {
        game.schema.capture(&game.world, &mut past).unwrap();
        (0..8).for_each(|_| game.step([[1, 0], [-1, 0]]).unwrap());
        speaker.update(&game.world, confirmed);
        game.schema.restore(&mut game.world, &past).unwrap();
        (0..8).for_each(|_| game.step_by_script().unwrap());
        speaker.update(&game.world, confirmed + 8);
    }
    assert_eq!(speaker.sounds(64), wanted);
    assert!(wanted.len() > 20 && (1..wanted.len()).contains(&speaker.cancelled), "{}", speaker.cancelled);
}
