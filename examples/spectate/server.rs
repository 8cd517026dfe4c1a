//! The server plays the game, and sends each frame as a delta from the last one that the client has
//! acknowledged. A delta that is lost is therefore not missed: the next one covers its changes too.

use crate::common::cli::Failure;
use crate::common::progress::Progress;
use crate::control::{Control, Order, Summary, Turn};
use crate::game::Game;
use crate::link::{self, Link};
use crate::options::Spectate;
use crate::pieces::{self, Ack, Piece};
use crate::process::ClientProcess;
use crate::report::{Report, Sent};
use slotworld::prelude::*;

pub fn serve(frames: usize, options: &Spectate) -> Result<Report, Failure> {
    let join = options.join.unwrap_or(frames / 4);
    // `Game::new` calls `track_writes`, so a capture or a delta takes time only for what was written.
    let mut game = Game::new(options.tiles)?;
    let mut progress = Progress::new(frames);
    for frame in 1..=join {
        game.step()?;
        progress.show(frame, game.world.len(), "entities");
    }

    let mut spectator = Spectator::admit(&game, options)?;
    for frame in join + 1..=frames {
        game.step()?;
        spectator.ring.capture(&game.schema, &game.world, game.world.ticks())?;
        spectator.update(&mut game)?;
        progress.show(frame, game.world.len(), "entities");
    }
    // No later delta can make up for the last one, so it is repeated. The client keeps the pieces from
    // each try, and so gets there even if no single try arrives whole.
    while spectator.acknowledged < game.world.ticks() {
        spectator.update(&mut game)?;
    }

    let Spectator { process, mut control, link, sent, .. } = spectator;
    control.send(&Order::Finish)?;
    let client: Summary = control.receive()?;
    process.wait()?;
    let server_digest = game.schema.digest(&mut game.world)?;
    Ok(Report { frames, join, server_digest, sent, traffic: link.traffic, client })
}

/// What the server keeps for its client.
struct Spectator {
    /// It is dropped first, so a failing server ends the client before that complains of a closed socket.
    process: ClientProcess,
    control: Control,
    link: Link<Piece, Ack>,
    ring: CheckpointRing,
    /// The latest frame that the client is known to have.
    acknowledged: u64,
    /// The network's time, in frames. It goes on after the game has ended.
    now: u64,
    delta: Vec<u8>,
    sent: Sent,
}

impl Spectator {
    /// Starts the client, and gives it the present frame.
    fn admit(game: &Game, options: &Spectate) -> Result<Self, Failure> {
        let (process, mut control) = ClientProcess::start(options)?;
        let link = link::open(&mut control, options, options.seed)?;
        let mut ring = CheckpointRing::new(options.ring);
        ring.reserve(&game.schema, &game.world)?;
        ring.capture(&game.schema, &game.world, game.world.ticks())?;
        let (delta, sent) = (Vec::new(), Sent::default());
        let mut spectator = Self { process, control, link, ring, acknowledged: 0, now: 0, delta, sent };
        spectator.sent.joining_save_bytes = spectator.send_save(game)?;
        Ok(spectator)
    }

    /// Sends the present frame, which must be in the ring, and takes in acknowledgements.
    fn update(&mut self, game: &mut Game) -> Result<(), Failure> {
        self.now += 1;
        if let Some(base) = self.ring.get_mut(self.acknowledged) {
            game.schema.delta_into(base, &mut game.world, &mut self.delta)?;
            for piece in pieces::cut(game.world.ticks(), self.acknowledged, &self.delta) {
                self.link.send(piece, self.now)?;
            }
            self.sent.deltas += 1;
            self.sent.delta_bytes += self.delta.len();
        } else {
            self.sent.new_save_bytes += self.send_save(game)?;
            self.sent.new_saves += 1;
        }

        loop {
            let more = self.link.flush(self.now)?;
            self.control.send(&Order::Turn { now: self.now })?;
            let Turn::Taken = self.control.receive()?;
            while let Some(Ack { frame }) = self.link.receive()? {
                // An old acknowledgement can arrive after a newer one.
                self.acknowledged = self.acknowledged.max(frame);
            }
            if !more {
                return Ok(());
            }
        }
    }

    /// Returns the save's size. TCP delivers it before any later order, so it needs no acknowledgement.
    fn send_save(&mut self, game: &Game) -> Result<usize, Failure> {
        let save = game.schema.save(&game.world)?;
        let size = save.len();
        self.control.send(&Order::Load(save))?;
        self.acknowledged = game.world.ticks();
        Ok(size)
    }
}
