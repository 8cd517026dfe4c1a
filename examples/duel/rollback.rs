//! The glue between ggrs and a world.

use crate::duel::{Duel, state::Input};
use ggrs::{GgrsRequest, PredictRepeatLast};
use slotworld::{Error, prelude::*};
use std::net::SocketAddr;

/// How many frames ggrs may play ahead of the inputs that it has.
pub const MAX_PREDICTION: usize = 8;

#[derive(Debug)]
pub struct Netcode;

impl ggrs::Config for Netcode {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    /// The states stay in a [`CheckpointRing`], which reuses its buffers. ggrs gets only digests.
    type State = ();
    type Address = SocketAddr;
}

/// A duel that does what a ggrs session asks.
pub struct Rollback {
    pub duel: Duel,
    pub ring: CheckpointRing,
    pub rollbacks: u32,
}

impl Rollback {
    pub fn new(mut duel: Duel) -> Self {
        // This lets captures, restores and digests skip what was not written. It changes no result.
        duel.world.track_writes();
        Self { duel, ring: CheckpointRing::new(MAX_PREDICTION + 2), rollbacks: 0 }
    }

    pub fn handle(&mut self, requests: Vec<GgrsRequest<Netcode>>) -> Result<(), Error> {
        let duel = &mut self.duel;
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    self.ring.capture(&duel.schema, &duel.world, frame as u64)?;
                    let digest = duel.schema.digest(&mut duel.world)?;
                    cell.save(frame, Some(()), Some(digest.into()));
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    self.ring.restore(&duel.schema, &mut duel.world, frame as u64)?;
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => duel.step([inputs[0].0, inputs[1].0])?,
            }
        }
        Ok(())
    }
}
