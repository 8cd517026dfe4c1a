//! A ring of checkpoints by frame number.

use super::checkpoint::Checkpoint;
use crate::error::Error;
use crate::schema::Schema;
use crate::world::World;
use alloc::vec::Vec;

/// The checkpoints of the last frames. Capturing a frame overwrites the one a whole ring before it.
///
/// A frame's place is its number modulo the ring's size. Frames can be skipped, but their places then go unused: a
/// ring of 10 that is given frames 0, 10 and 20 keeps only the last.
///
/// ```
/// use slotworld::prelude::*;
///
/// let (schema, mut world) = (Schema::new(), World::new());
/// let mut ring = CheckpointRing::new(8);
/// for frame in 0..20 {
///     ring.capture(&schema, &world, frame)?;
///     world.spawn(());
/// }
/// ring.restore(&schema, &mut world, 15)?;
/// assert_eq!(world.len(), 15);
/// assert!(ring.get(11).is_none());
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Debug)]
pub struct CheckpointRing(Vec<(u64, Checkpoint)>);

impl CheckpointRing {
    /// A ring that holds this many frames.
    ///
    /// # Panics
    ///
    /// If `frames` is zero.
    #[must_use]
    pub fn new(frames: usize) -> Self {
        assert!(frames > 0, "a ring needs room for at least one frame");
        Self((0..frames).map(|_| (0, Checkpoint::new())).collect())
    }

    /// How many frames it can hold.
    #[must_use]
    pub fn capacity(&self) -> usize {
        self.0.len()
    }

    fn position(&self, frame: u64) -> usize {
        (frame % self.0.len() as u64) as usize
    }

    /// Sizes every checkpoint to the world's capacity, so that the first lap does not allocate.
    /// It forgets the frames that the ring held, and gives back the room that the world no longer has: call
    /// it after [`World::shrink_to_fit`].
    ///
    /// # Errors
    ///
    /// As [`Schema::capture`].
    pub fn reserve(&mut self, schema: &Schema, world: &World) -> Result<(), Error> {
        schema.check(world)?;
        for (_, checkpoint) in &mut self.0 {
            *checkpoint = Checkpoint::new();
            schema.capture(world, checkpoint)?;
            checkpoint.filled = false;
        }
        Ok(())
    }

    /// Captures the world as this frame, and forgets later frames: they belong to an abandoned future.
    ///
    /// # Errors
    ///
    /// As [`Schema::capture`].
    pub fn capture(&mut self, schema: &Schema, world: &World, frame: u64) -> Result<(), Error> {
        let position = self.position(frame);
        let (held, checkpoint) = &mut self.0[position];
        schema.capture(world, checkpoint)?;
        *held = frame;
        self.0.iter_mut().for_each(|(held, checkpoint)| checkpoint.filled &= *held <= frame);
        Ok(())
    }

    /// Takes the world back to this frame. Later frames stay, for a redo, until the next capture.
    ///
    /// # Errors
    ///
    /// [`Error::MissingFrame`], or as [`Schema::restore`].
    pub fn restore(&self, schema: &Schema, world: &mut World, frame: u64) -> Result<(), Error> {
        schema.restore(world, self.get(frame).ok_or(Error::MissingFrame { frame })?)
    }

    /// The numbers of the frames that it holds, in no particular order.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let (schema, world, mut ring) = (Schema::new(), World::new(), CheckpointRing::new(8));
    /// (0..20).try_for_each(|frame| ring.capture(&schema, &world, frame))?;
    /// assert_eq!((ring.frames().min(), ring.frames().max()), (Some(12), Some(19)));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn frames(&self) -> impl Iterator<Item = u64> {
        self.0.iter().filter(|(_, checkpoint)| checkpoint.filled).map(|(frame, _)| *frame)
    }

    /// This frame's checkpoint, if the ring holds it.
    #[must_use]
    pub fn get(&self, frame: u64) -> Option<&Checkpoint> {
        let (held, checkpoint) = &self.0[self.position(frame)];
        (*held == frame && checkpoint.filled).then_some(checkpoint)
    }

    /// The same, mutably: for the base of a [delta](Schema::delta_into).
    #[must_use]
    pub fn get_mut(&mut self, frame: u64) -> Option<&mut Checkpoint> {
        let position = self.position(frame);
        let (held, checkpoint) = &mut self.0[position];
        (*held == frame && checkpoint.filled).then_some(checkpoint)
    }

    /// Forgets every frame and keeps the memory, as after a load.
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(|(_, checkpoint)| checkpoint.filled = false);
    }
}
