//! A match between two ggrs peers, over loopback UDP that delays and loses packets.

use crate::game::{Game, Input, scripted_input};
use crate::slow_socket::SlowSocket;
use crate::speaker::Speaker;
use ggrs::{
    DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, P2PSession, PlayerType, PredictRepeatLast,
    SessionBuilder, SessionState,
};
use slotworld::prelude::*;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

/// How many frames ggrs may play ahead of the inputs that it has.
const MAX_PREDICTION: usize = 8;
const FRAME_TIME: Duration = Duration::from_millis(8);
const DELAY: Duration = Duration::from_millis(40);
const ONE_PACKET_LOST_IN: u32 = 5;
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Why a match did not end.
pub type Failure = Box<dyn std::error::Error>;

#[derive(Debug)]
struct Netcode;

impl ggrs::Config for Netcode {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    /// The states stay in a ring. ggrs gets only their digests.
    type State = ();
    type Address = SocketAddr;
}

/// One player's machine.
pub struct Peer {
    player: usize,
    session: P2PSession<Netcode>,
    game: Game,
    /// A frame of ggrs is a tick of the world, so they have the same numbers.
    ring: CheckpointRing,
    /// What this player has heard.
    pub speaker: Speaker,
    /// How often a guess was wrong.
    pub rollbacks: u32,
    /// The digest at the last tick of the match, once no rollback can change it.
    pub digest: Option<u64>,
}

impl Peer {
    fn new(player: usize, mut game: Game, socket: SlowSocket) -> Result<Self, Failure> {
        let session = SessionBuilder::new()
            .with_max_prediction_window(MAX_PREDICTION)
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(TIME_LIMIT)
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(socket.peer()), 1 - player)?
            .start_p2p_session(socket)?;
        let (speaker, ring) = (Speaker::new(&mut game.world), CheckpointRing::new(2 * MAX_PREDICTION));
        Ok(Self { player, session, game, ring, speaker, rollbacks: 0, digest: None })
    }

    /// Exchanges packets, and plays a frame unless this peer is too far ahead.
    fn update(&mut self, last_tick: u64) -> Result<(), Failure> {
        self.session.poll_remote_clients();
        for event in self.session.events() {
            if let GgrsEvent::DesyncDetected { frame, .. } = event {
                return Err(format!("the peers differ at frame {frame}").into());
            }
        }
        if self.session.current_state() != SessionState::Running {
            return Ok(());
        }
        self.session.add_local_input(self.player, scripted_input(self.player, self.game.world.ticks()))?;
        match self.session.advance_frame() {
            Ok(requests) => requests.into_iter().try_for_each(|request| self.handle(request))?,
            Err(GgrsError::PredictionThreshold) => return Ok(()),
            Err(error) => return Err(error.into()),
        }

        // The inputs of a frame lead to the next tick. Ask only now, when the world has been replayed with them.
        let confirmed = (self.session.confirmed_frame() + 1) as u64;
        self.speaker.update(&self.game.world, confirmed);
        if self.digest.is_none() && confirmed >= last_tick && self.game.world.ticks() > last_tick {
            let last = self.ring.get(last_tick).ok_or("the last tick has left the ring")?;
            self.digest = Some(self.game.schema.checksum(last.world()?)?);
        }
        Ok(())
    }

    fn handle(&mut self, request: GgrsRequest<Netcode>) -> Result<(), slotworld::Error> {
        let game = &mut self.game;
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                self.ring.capture(&game.schema, &game.world, frame as u64)?;
                cell.save(frame, Some(()), Some(game.digest()?.into()));
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                self.ring.restore(&game.schema, &mut game.world, frame as u64)?;
                self.rollbacks += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => game.step([inputs[0].0, inputs[1].0])?,
        }
        Ok(())
    }
}

/// Lets two peers play their copies of a new game, until both have the digest of this tick.
pub fn play([first, second]: [Game; 2], last_tick: u64) -> Result<[Peer; 2], Failure> {
    let [near, far] = SlowSocket::pair(DELAY, Some(ONE_PACKET_LOST_IN))?;
    let (mut peers, start) = ([Peer::new(0, first, near)?, Peer::new(1, second, far)?], Instant::now());
    while peers.iter().any(|peer| peer.digest.is_none()) {
        if start.elapsed() > TIME_LIMIT {
            return Err(format!("the match did not end within {TIME_LIMIT:?}").into());
        }
        peers.iter_mut().try_for_each(|peer| peer.update(last_tick))?;
        std::thread::sleep(FRAME_TIME);
    }
    Ok(peers)
}
