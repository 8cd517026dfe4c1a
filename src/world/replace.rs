//! Replacing a world's whole state, for loads and restores.

use super::state::World;
use crate::support::unwind::Finally;

impl World {
    /// Runs `replace`. If a user's code panics in it, the world is left sound, with no entities.
    pub(crate) fn replace_state(&mut self, replace: impl FnOnce(&mut Self)) {
        let mut world = Finally::new(self, |world| {
            world.attached.clear();
            world.storage.abandon();
            world.globals.clear_sets();
        });
        replace(&mut world);
        world.cancel();
    }
}
