//! Keeping the sender's and the receiver's buffers in a world, from one delta to the next.

use crate::world::World;
use alloc::boxed::Box;
use core::any::Any;

/// Buffers of this size are kept after any delta.
const ALWAYS_KEPT_BYTES: usize = 4 << 20;

/// A delta that is this many times as long as each before it is not taken for a sign of those to come.
const OUTLIER_FACTOR: usize = 8;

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

    /// Lets a world keep them after a delta of this length, unless that was a huge one, and the first of its kind.
    fn give_back(mut self: Box<Self>, world: &mut World, delta_len: usize) {
        let (bytes, kept) = (size_of::<Self>() + self.reset(), &mut world.delta_buffers);
        let longest = &mut kept.longest[Self::PLACE];
        let is_outlier = delta_len / OUTLIER_FACTOR > *longest;
        *longest = delta_len.max(*longest);
        if bytes <= ALWAYS_KEPT_BYTES || !is_outlier {
            kept.bytes[Self::PLACE] = bytes;
            kept.held[Self::PLACE] = Some(self);
        }
    }
}
