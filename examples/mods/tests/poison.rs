//! The poison mod in play, in a rollback and in saves, and the program that shows it.

use mods::Game;
use mods::village::{Field, Health, Snake};
use slotworld::Data;
use std::process::Command;

fn modded() -> Game {
    Game::with_mod("poison.lua", include_str!("../poison.lua")).unwrap()
}

#[test]
fn a_bite_drains_the_victim_and_feeds_the_snake() {
    let mut game = modded();
    game.world.clear();
    let snake = game.world.spawn((Field(11), Health { now: 1, max: 9 }, Snake { venom: 4 }));
    let victim = game.world.spawn((Field(11), Health { now: 40, max: 40 }));
    game.play(3).unwrap();

    let poison =
        [("damage", Data::Integer(4)), ("steps_left", Data::Integer(7)), ("by", Data::Entity(snake))];
    let poison = Data::Map(poison.map(|(name, value)| (Data::Text(name.into()), value)).into());
    assert_eq!(game.mod_values().unwrap(), [(victim, "poison".into(), poison)]);
    assert_eq!(game.world.get(victim), Some(&Health { now: 32, max: 40 }));
    assert_eq!(game.world.get(snake), Some(&Health { now: 3, max: 9 }));

    // The poison outlives its snake, and then wears off.
    game.world.despawn(snake);
    game.play(7).unwrap();
    assert!(game.world.contains(victim));
    assert_eq!(game.mod_values().unwrap(), []);
}

#[test]
fn a_game_that_was_rolled_back_equals_one_that_was_not() {
    let (mut rolled_back, mut straight) = (modded(), modded());
    for _ in 0..10 {
        straight.play(7).unwrap();
        assert_eq!(rolled_back.play_twice(7).unwrap(), straight.digest().unwrap());
    }
    assert_eq!(rolled_back.save().unwrap(), straight.save().unwrap());
}

#[test]
fn the_mods_values_survive_a_game_without_it() {
    let mut first = modded();
    first.play(50).unwrap();
    let (values, save) = (first.mod_values().unwrap(), first.save().unwrap());
    assert!(!values.is_empty());

    let mut plain = Game::new();
    assert!(plain.schema.load(&mut plain.world, &save).is_err(), "the save must need adopting");
    plain.load(&save).unwrap();
    plain.play(25).unwrap();

    let mut again = modded();
    again.load(&plain.save().unwrap()).unwrap();
    assert_eq!(again.world.ticks(), 75);
    assert_eq!(again.mod_values().unwrap(), values);
    again.play(1).unwrap();
    assert_ne!(again.mod_values().unwrap(), values, "the mod must take up its values again");
}

/// Runs the program away from its package, and gives its success with all that it printed.
fn program(arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mods"));
    let output = command.args(arguments).current_dir(env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_program_passes_and_prints_the_same_in_every_run() {
    let (passed, printed) = program(&[]);
    assert!(passed && printed.contains("values are intact"), "{printed}");
    assert_eq!(program(&[]).1, printed);
}

#[test]
fn the_program_fails_for_a_script_that_keeps_its_own_state() {
    let (passed, printed) = program(&[concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stateful.lua")]);
    assert!(!passed && printed.contains("the replay differs after step 1"), "{printed}");
}
