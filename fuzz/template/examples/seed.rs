//! Writes a small save for the `load` target to start from: `cargo run --example seed -- corpus/load/NAME`.
//! Add one for each release of the game and keep the old ones, so that the fuzzer reaches every migration.

use game_fuzz::{Game, Input};
use slotworld::Pick;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: seed PATH")?;
    let mut game = Game::start();
    let [first, second, third] = [90, 50, 30].map(|health| Input::Summon { health });
    for input in
        [first, second, third, Input::Hunt { hunter: Pick(0), prey: Pick(1) }, Input::Banish(Pick(2))]
    {
        game.checked_step(input);
    }
    Ok(game.schema.save_file(&game.world, path)?)
}
