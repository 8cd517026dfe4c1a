//! Writes a small save for the `load` target to start from: `cargo run --example seed -- corpus/load/version-3`.
//! Add one for each release of the game and keep the old ones, so that the fuzzer reaches every migration.

use game_fuzz::{Game, SAMPLE_GAME};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: seed PATH")?;
    let mut game = Game::start();
    SAMPLE_GAME.iter().for_each(|&input| game.checked_step(input));
    Ok(game.schema.save_file(&game.world, path)?)
}
