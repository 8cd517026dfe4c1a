//! Keeping the sender's and the receiver's buffers in a world, from one delta to the next.

use crate::world::World;
use alloc::boxed::Box;
use core::any::Any;

pub(super) trait Buffers: Any + Default + Send + Sync {
    /// Which of a world's two places is theirs.
    const PLACE: usize;

    /// Empties them, and returns the size of the memory that they keep.
    fn reset(&mut self) -> usize;

    /// Takes them out of a world. If they are not given back, as after a panic, the next delta makes new ones.
    fn take_from(world: &mut World) -> Box<Self> {
        world.delta_buffers.bytes[Self::PLACE] = 0;
        world.delta_buffers.held[Self::PLACE].take().and_then(|held| held.downcast().ok()).unwrap_or_default()
    }

    fn give_back(mut self: Box<Self>, world: &mut World) {
        world.delta_buffers.bytes[Self::PLACE] = size_of::<Self>() + self.reset();
        world.delta_buffers.held[Self::PLACE] = Some(self);
    }
}
