//! Playing, saving, loading and rewinding without a window.

mod bot;

use arcade::state::{Boss, Coin, Hull, Input, Loot, Mount, Player, Progress};
use arcade::{Assets, Game, HISTORY, Mistake};
use slotworld::prelude::*;

fn after(steps: usize) -> Game {
    let (mut game, _) = bot::game();
    bot::play(&mut game, steps);
    game
}

fn rewind(game: &mut Game, steps: usize) {
    (0..steps).try_for_each(|_| game.rewind()).unwrap();
}

fn progress(game: &Game) -> &Progress {
    game.world().resource().unwrap()
}

fn play_until(game: &mut Game, step: impl Fn(&mut Game), done: impl Fn(&Game) -> bool) {
    while !done(game) {
        assert!(game.world().ticks() < 20_000, "it never happened");
        step(game);
    }
}

#[test]
fn a_loaded_game_goes_on_as_the_saved_one_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("quick.sav");
    let (mut saved, mut loaded) = (after(300), after(50));
    saved.save(&path).unwrap();
    loaded.load(&path).unwrap();

    bot::play(&mut saved, 600);
    bot::play(&mut loaded, 600);
    assert!(progress(&saved).score > 0);
    assert_eq!(loaded.checksum().unwrap(), saved.checksum().unwrap());
}

#[test]
fn a_failed_load_leaves_the_game_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("quick.sav");
    let mut game = after(200);
    let before = game.checksum().unwrap();

    assert!(game.load(&path).is_err());
    std::fs::write(&path, "not a save").unwrap();
    assert!(game.load(&path).is_err());
    assert_eq!(game.checksum().unwrap(), before);
}

#[test]
fn rewinding_returns_to_an_earlier_state_and_replays_alike() {
    let mut game = after(500);
    let end = game.checksum().unwrap();
    rewind(&mut game, 200);
    assert_eq!(game.checksum().unwrap(), after(300).checksum().unwrap());
    bot::play(&mut game, 200);
    assert_eq!(game.checksum().unwrap(), end);
}

#[test]
fn rewinding_stops_where_the_history_ends() {
    let mut game = after(HISTORY + 100);
    rewind(&mut game, 2 * HISTORY);
    assert_eq!(game.checksum().unwrap(), after(100).checksum().unwrap());
}

#[test]
fn rewinding_undoes_a_load() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("quick.sav");
    after(10).save(&path).unwrap();
    let mut game = after(200);
    game.load(&path).unwrap();
    rewind(&mut game, 1);
    assert_eq!(game.checksum().unwrap(), after(199).checksum().unwrap());
}

#[test]
fn a_dead_boss_takes_its_turrets_along_and_a_rewind_brings_them_back() {
    let (mut game, mut observer) = bot::game();
    bot::play(&mut game, 1);
    play_until(&mut game, |game| bot::play(game, 1), |game| game.world().query::<&Boss>().is_empty());
    assert!(game.world().query::<&Mount>().is_empty());
    observer.update(game.world(), |_| {});

    rewind(&mut game, 1);
    let boss = game.world().query::<Entity>().filtered::<With<Boss>>().single().unwrap();
    let parts: Vec<Entity> = game.world().hierarchy().children(boss).chain([boss]).collect();
    let mut seen = Vec::new();
    observer.update(game.world(), |observed| seen.push(observed));
    assert!(parts.len() > 1 && seen.len() == parts.len(), "{parts:?}, {seen:?}");
    assert!(parts.iter().all(|&part| seen.contains(&Observed::Appeared(part))));
}

#[test]
fn an_idle_player_loses_and_can_start_again() {
    let mut game = after(200);
    let over = |game: &Game| game.world().query::<&Player>().is_empty();
    play_until(&mut game, |game| game.step(Input::default()).unwrap(), over);
    assert!(progress(&game).score > 0);

    game.step(Input { restart: true, ..Input::default() }).unwrap();
    assert!(!over(&game));
    assert_eq!((progress(&game).score, progress(&game).wave), (0, 1));
    bot::play(&mut game, 2);
    assert!(game.world().query::<&Coin>().is_empty(), "the old boss was not beaten");
}

#[test]
fn a_boss_drops_its_own_coins_and_those_of_the_turrets_that_it_takes_along() {
    let coins = |game: &Game| game.world().query::<&Coin>().iter().count() as u32;
    let mut game = after(1);
    play_until(&mut game, |game| bot::play(game, 1), |game| game.world().query::<&Boss>().is_empty());
    rewind(&mut game, 1);
    let held: u32 = game.world().query::<&Loot>().iter().map(|loot| loot.coins).sum();
    assert!(held > 12, "some turrets are left");

    bot::play(&mut game, 1);
    let before = coins(&game);
    bot::play(&mut game, 1);
    assert_eq!(coins(&game), before + held);
}

/// Reloads a copy of the files in which one has been edited.
fn edit(game: &mut Game, file: &str, change: impl Fn(String) -> String) -> Result<(), Mistake> {
    let folder = tempfile::tempdir().unwrap();
    for entry in std::fs::read_dir(Assets::FOLDER).unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let text = if entry.file_name() == file { change(text) } else { text };
        std::fs::write(folder.path().join(entry.file_name()), text).unwrap();
    }
    game.reload(&Assets::read(folder.path())?)
}

#[test]
fn an_edited_prefab_shows_at_once_in_the_wave_that_uses_it() {
    let turrets = |game: &Game| {
        Vec::from_iter(game.world().query::<&Hull>().filtered::<With<Mount>>().iter().map(|hull| hull.full))
    };
    let mut game = after(30);
    let as_on_windows = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    edit(&mut game, "turret.ron", |text| as_on_windows(text.replace("full: 45", "full: 7"))).unwrap();
    bot::play(&mut game, 2);
    assert_eq!((turrets(&game), progress(&game).wave), (vec![7; 4], 1));
    assert!(game.world().query::<&Coin>().is_empty());
    rewind(&mut game, 30);
    bot::play(&mut game, 1);
    assert_eq!(turrets(&game), [7; 4]);
}

#[test]
fn a_mistake_in_a_file_is_named_and_leaves_the_game_as_it_was() {
    let mut game = after(30);
    for (file, old, new, message) in [
        ("wave-2.ron", "\"turret\"", "\"turet\"", "unknown prefab `turet`"),
        ("wave-1.ron", "id: \"left\"", "id: \"lfet\"", "`left`"),
        ("turret.ron", "radius", "radios", "turret.ron: 8:"),
        ("wave-3.ron", "full: 450", "full: 0", "above 0"),
        ("wave-3.ron", "\"mothership\"", "\"turret\"", "needs `boss`"),
    ] {
        let error = edit(&mut game, file, |text| text.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(file) && error.contains(message), "{error}");
    }
    assert_eq!(game.checksum().unwrap(), after(30).checksum().unwrap());
}
