//! The client follows the server's world by deltas, and acknowledges the latest frame that it has.

use crate::common::cli::Failure;
use crate::control::{Control, Order, Summary, Turn};
use crate::game::Game;
use crate::link::{self, Link};
use crate::options::Spectate;
use crate::pieces::{Ack, Assembler, Delta, Piece};
use slotworld::{Error, prelude::*};

pub fn watch(port: u16, options: &Spectate) -> Result<(), Failure> {
    let mut control = Control::connect(port)?;
    // With the server's own seed, both directions would lose the same sequence of packets.
    let mut link: Link<Ack, Piece> = link::open(&mut control, options, !options.seed)?;
    let mut replica = Replica::new(options.ring)?;
    let mut assembler = Assembler::default();
    loop {
        match control.receive()? {
            Order::Load(save) => replica.load(&save)?,
            Order::Turn { now } => {
                while let Some(piece) = link.receive()? {
                    if let Some(delta) = assembler.add(piece) {
                        replica.apply(&delta)?;
                    }
                }
                let frame = replica.world.ticks();
                assembler.forget_up_to(frame);
                // It is sent even if nothing is new, since the last one may have been lost.
                link.send(Ack { frame }, now)?;
                link.flush(now)?;
                control.send(&Turn::Taken)?;
            }
            Order::Finish => {
                let Replica { mut world, schema, applied, restores, .. } = replica;
                let digest = schema.digest(&mut world)?;
                return control.send(&Summary { digest, applied, restores, traffic: link.traffic });
            }
        }
    }
}

/// A copy of the server's world. Saves and deltas carry the tick, which serves as the frame's number.
struct Replica {
    world: World,
    schema: Schema,
    /// The frames that have arrived, with gaps for the others. A delta's base is less than a ring before
    /// its result, and this ring is as long as the server's, so no frame in between has taken its place.
    ring: CheckpointRing,
    applied: usize,
    restores: usize,
}

impl Replica {
    fn new(ring: usize) -> Result<Self, Error> {
        // A replica needs the server's set-up: its entity pool and its relation's rules. An empty colony
        // has them, and has called `track_writes`, so a delta or a restore takes time only for what changes.
        let Game { world, schema, .. } = Game::new(0)?;
        Ok(Self { world, schema, ring: CheckpointRing::new(ring), applied: 0, restores: 0 })
    }

    fn load(&mut self, save: &[u8]) -> Result<(), Error> {
        self.schema.load(&mut self.world, save)?;
        self.ring.clear();
        self.ring.capture(&self.schema, &self.world, self.world.ticks())
    }

    fn apply(&mut self, delta: &Delta) -> Result<(), Error> {
        // A later delta or a save has overtaken this one, or it is a repeat.
        if delta.frame <= self.world.ticks() {
            return Ok(());
        }
        // The server has not yet heard of the frames since the base. Without going back to it, the delta
        // would be refused with `Error::WrongBase`.
        if delta.base != self.world.ticks() {
            self.ring.restore(&self.schema, &mut self.world, delta.base)?;
            self.restores += 1;
        }
        self.schema.apply_delta(&mut self.world, &delta.bytes)?;
        self.applied += 1;
        self.ring.capture(&self.schema, &self.world, delta.frame)
    }
}
