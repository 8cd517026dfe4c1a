//! Replacing a world's whole state, for loads and restores.

use super::attached::{Hierarchy, Lifetimes};
use super::state::World;
use crate::support::unwind::Finally;

impl World {
    /// Forgets pools' members, the hierarchy and lifetimes, and keeps their memory.
    pub(crate) fn unlink_all(&mut self) {
        self.pools.clear();
        self.hierarchy.copy_from(&Hierarchy::new());
        self.lifetimes.copy_from(&Lifetimes::default());
    }

    /// Runs `replace`. If a user's code panics in it, the world is left sound, with no entities.
    pub(crate) fn replace_state(&mut self, replace: impl FnOnce(&mut Self)) {
        let mut world = Finally::new(self, |world| {
            world.unlink_all();
            world.storage.abandon();
        });
        replace(&mut world);
        world.cancel();
    }
}
