//! A small bullet-hell with quick-save and rewind. This file is its window, keys and clock.
//!
//! `cargo run --release [-- SAVE_FILE]`; the keys are listed on the screen. Edit the files of `assets` while it runs.

mod meter;
mod view;

use arcade::{Assets, Game, Mistake, STEPS_PER_SECOND, state::Input};
use macroquad::prelude::*;
use meter::Meter;
use slotworld::{Error, FixedStep};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;
use view::View;

/// Steps undone per step of real time.
const REWIND_SPEED: u32 = 2;
/// The time between two looks at the files of the waves.
const LOOK_SECONDS: f64 = 0.5;

fn window() -> Conf {
    Conf {
        window_title: "slotworld arcade".to_owned(),
        window_width: view::SIZE.x as i32,
        window_height: view::SIZE.y as i32,
        window_resizable: false,
        ..Conf::default()
    }
}

#[macroquad::main(window)]
async fn main() {
    let save_file = std::env::args_os().nth(1).map_or_else(|| "arcade.sav".into(), PathBuf::from);
    if let Err(error) = play(&save_file).await {
        eprintln!("arcade: {error}");
        std::process::exit(1);
    }
}

async fn play(save_file: &Path) -> Result<(), Mistake> {
    let mut assets = Assets::read(Assets::FOLDER.as_ref())?;
    let (mut game, observer) = Game::new(&assets)?;
    let mut next_look = 0.0;
    let mut view = View::new(observer);
    let mut clock = FixedStep::new(Duration::from_secs(1) / STEPS_PER_SECOND);
    let mut meter = Meter::default();

    while !is_key_pressed(KeyCode::Escape) {
        if is_key_pressed(KeyCode::F5) {
            view.announce(outcome("save", game.save(save_file), &game));
        }
        if is_key_pressed(KeyCode::F9) {
            view.announce(outcome("load", game.load(save_file), &game));
        }
        if get_time() >= next_look {
            next_look = get_time() + LOOK_SECONDS;
            // An editor may be in the middle of replacing a file. The next look then finds it.
            if let Some(edited) = Assets::read(Assets::FOLDER.as_ref()).ok().filter(|now| *now != assets) {
                assets = edited;
                view.announce(
                    game.reload(&assets)
                        .map_or_else(|error| failure("reload", &error), |()| "reloaded".into()),
                );
            }
        }

        let (input, rewinding) = (read_keys(), is_key_down(KeyCode::R));
        let elapsed = Duration::from_secs_f32(get_frame_time().max(0.0));
        meter.note_frame(elapsed);
        for _ in 0..clock.advance(elapsed) {
            meter.measure_step(|| {
                if rewinding { (0..REWIND_SPEED).try_for_each(|_| game.rewind()) } else { game.step(input) }
            })?;
        }

        view.draw(&game, &meter, rewinding);
        next_frame().await;
    }
    Ok(())
}

fn read_keys() -> Input {
    use KeyCode::*;
    let held = |keys: [KeyCode; 2]| keys.into_iter().any(is_key_down);
    let axis = |less, more| f32::from(held(more)) - f32::from(held(less));
    Input {
        direction: vec2(axis([Left, A], [Right, D]), axis([Up, W], [Down, S])),
        fire: held([Space, Z]),
        slow: held([LeftShift, RightShift]),
        restart: held([Enter, KpEnter]),
    }
}

/// Prints how a save or load went, and returns a short form for the screen.
fn outcome(action: &str, result: Result<(), Error>, game: &Game) -> String {
    match result.and_then(|()| game.checksum()) {
        Ok(checksum) => {
            let tick = game.world().ticks();
            println!("{action}: tick {tick}, checksum {checksum:016x}");
            format!("quick-{action} at tick {tick}")
        }
        Err(error) => failure(action, &error),
    }
}

fn failure(action: &str, error: &dyn Display) -> String {
    eprintln!("cannot {action}: {error}");
    format!("cannot {action}; the terminal says why")
}
