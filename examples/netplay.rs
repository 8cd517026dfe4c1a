//! Two ggrs peers play a duel over loopback UDP, one on a single thread and one on four.
//!
//! Packets are delayed, so each peer has to guess the other's input, and to roll back when it
//! guessed wrong. They compare digests as they play, since a digest costs only what has changed. Both
//! must end with the checksum that the same inputs give with no network at all.

mod duel;
#[path = "duel/rollback.rs"]
mod rollback;
#[path = "duel/slow_socket.rs"]
mod slow_socket;

use duel::{Duel, scripted_input};
use ggrs::{DesyncDetection, GgrsError, GgrsEvent, P2PSession, PlayerType, SessionBuilder, SessionState};
use rayon::{ThreadPool, ThreadPoolBuilder};
use rollback::{MAX_PREDICTION, Netcode, Rollback};
use slow_socket::SlowSocket;
use std::process::ExitCode;
use std::time::{Duration, Instant};

const FRAMES: i32 = 300;
const FRAME_TIME: Duration = Duration::from_millis(4);
const DELAY: Duration = Duration::from_millis(20);
const TIME_LIMIT: Duration = Duration::from_secs(90);

type Failure = Box<dyn std::error::Error>;

struct Peer {
    player: usize,
    session: P2PSession<Netcode>,
    game: Rollback,
    threads: ThreadPool,
    /// The checksum at the start of frame [`FRAMES`], once no rollback can change it.
    result: Option<u64>,
}

impl Peer {
    fn new(player: usize, threads: usize, socket: SlowSocket) -> Result<Self, Failure> {
        let session = SessionBuilder::new()
            .with_max_prediction_window(MAX_PREDICTION)
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(TIME_LIMIT)
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(socket.peer()), 1 - player)?
            .start_p2p_session(socket)?;
        let threads = ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(Self { player, session, game: Rollback::new(Duel::new()?), threads, result: None })
    }

    /// Exchanges packets, and plays a frame unless this peer is too far ahead.
    fn update(&mut self) -> Result<(), Failure> {
        self.session.poll_remote_clients();
        for event in self.session.events() {
            if let GgrsEvent::DesyncDetected { frame, .. } = event {
                return Err(format!("the peers differ at frame {frame}").into());
            }
        }
        if self.session.current_state() != SessionState::Running {
            return Ok(());
        }
        let input = scripted_input(self.player, self.session.current_frame() as u64);
        self.session.add_local_input(self.player, input)?;
        match self.session.advance_frame() {
            Ok(requests) => self.threads.install(|| self.game.handle(requests))?,
            Err(GgrsError::PredictionThreshold) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
        let settled = self.session.confirmed_frame() >= FRAMES && self.session.current_frame() > FRAMES;
        if settled && self.result.is_none() {
            let last = self.game.ring.get(FRAMES as u64).ok_or("the last frame has left the ring")?;
            self.result = Some(self.game.duel.schema.checksum(last.world()?)?);
        }
        Ok(())
    }
}

fn play() -> Result<(), Failure> {
    let [first, second] = SlowSocket::pair(DELAY, None)?;
    let mut peers = [Peer::new(0, 1, first)?, Peer::new(1, 4, second)?];
    let start = Instant::now();
    let checksums = loop {
        if let [Some(first), Some(second)] = peers.each_ref().map(|peer| peer.result) {
            break [first, second];
        }
        if start.elapsed() > TIME_LIMIT {
            return Err(format!("the match did not end within {TIME_LIMIT:?}").into());
        }
        peers.iter_mut().try_for_each(Peer::update)?;
        std::thread::sleep(FRAME_TIME);
    };

    let offline = Duel::new()?.play_script(FRAMES as u32)?;
    println!("frames: {FRAMES}");
    for (peer, checksum) in peers.iter().zip(checksums) {
        println!("peer {} threads: {}", peer.player, peer.threads.current_num_threads());
        println!("peer {} rollbacks: {}", peer.player, peer.game.rollbacks);
        println!("peer {} checksum: {checksum:016x}", peer.player);
    }
    println!("offline checksum: {offline:016x}");

    if checksums != [offline; 2] {
        Err("the checksums differ".into())
    } else if peers.iter().all(|peer| peer.game.rollbacks == 0) {
        Err("nobody rolled back, so the match proves nothing".into())
    } else {
        Ok(())
    }
}

fn main() -> ExitCode {
    match play() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("netplay: {error}");
            ExitCode::FAILURE
        }
    }
}
