//! A stand-in for a sound engine, which keeps a list of what it was told to play.

use crate::physics::Bump;
use slotworld::{Effect, Effects, prelude::*};

/// The sound of one collision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sound {
    /// The tick of the collision.
    pub tick: u64,
    /// The entities that collided.
    pub pair: [Entity; 2],
}

/// Plays a sound for each collision.
pub struct Speaker {
    bumps: Effects<Bump>,
    /// Each sound that it has started, with its id, apart from those that it has cut short.
    played: Vec<(u64, Sound)>,
    /// How many it has cut short, since a rollback took their collisions back.
    pub cancelled: usize,
}

impl Speaker {
    /// A speaker for this world.
    pub fn new(world: &mut World) -> Self {
        // A corrected input often changes only how hard two bodies meet. That is no reason for a second sound.
        Self { bumps: world.effects_by(|bump: &Bump| bump.pair), played: Vec::new(), cancelled: 0 }
    }

    /// Starts and stops sounds. No rollback will go back beyond the tick `confirmed`.
    pub fn update(&mut self, world: &World, confirmed: u64) {
        self.bumps.update(world, confirmed, |effect| match effect {
            Effect::Happened { event, id, tick } => self.played.push((id, Sound { tick, pair: event.pair })),
            Effect::Cancelled { id, .. } => {
                self.played.retain(|&(own, _)| own != id);
                self.cancelled += 1;
            }
            Effect::Confirmed { .. } => {}
        });
    }

    /// The sounds that it has played to their end, up to a tick and in order.
    pub fn sounds(&self, last_tick: u64) -> Vec<Sound> {
        let mut sounds = Vec::from_iter(self.played.iter().map(|it| it.1).filter(|it| it.tick <= last_tick));
        sounds.sort_unstable();
        sounds
    }
}
