//! Plays the same inputs online and offline, and fails unless both peers agree with the offline game.

use physics::game::Game;
use physics::online::{self, Failure};
use physics::speaker::Speaker;
use std::process::ExitCode;

const TICKS: u64 = 180;
const CRATES_PER_SIDE: u16 = 3;

fn play() -> Result<(), Failure> {
    let mut offline = Game::new(CRATES_PER_SIDE)?;
    let mut speaker = Speaker::new(&mut offline.world);
    for _ in 0..TICKS {
        offline.step_by_script()?;
        speaker.update(&offline.world, u64::MAX);
    }
    let (digest, sounds) = (offline.digest()?, speaker.sounds(TICKS));
    println!("offline: digest {digest:016x}, {} sounds", sounds.len());

    let peers = online::play([Game::new(CRATES_PER_SIDE)?, Game::new(CRATES_PER_SIDE)?], TICKS)?;
    for (player, peer) in peers.iter().enumerate() {
        let (own_digest, own_sounds) = (peer.digest.unwrap_or_default(), peer.speaker.sounds(TICKS));
        println!(
            "peer {player}: digest {own_digest:016x}, {} sounds, {} more cut short, {} rollbacks",
            own_sounds.len(),
            peer.speaker.cancelled,
            peer.rollbacks
        );
        if own_digest != digest || own_sounds != sounds {
            return Err(format!("peer {player} differs from the offline game").into());
        }
    }
    match peers.iter().any(|peer| peer.rollbacks > 0) {
        true => Ok(()),
        false => Err("nobody rolled back, so the match proves nothing".into()),
    }
}

fn main() -> ExitCode {
    match play() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("physics: {error}");
            ExitCode::FAILURE
        }
    }
}
