//! A ring of checkpoints by frame number.

use super::checkpoint::Checkpoint;
use crate::error::Error;
use crate::schema::Schema;
use crate::world::World;
use alloc::collections::VecDeque;

/// The checkpoints of the last captures, by frame number. The numbers can have gaps. When the ring is full, a capture
/// overwrites the oldest frame.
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
pub struct CheckpointRing {
    /// The frames that it holds, in rising order, and then the checkpoints that are free.
    places: VecDeque<(u64, Checkpoint)>,
    held: usize,
}

impl CheckpointRing {
    /// A ring that holds this many frames.
    ///
    /// # Panics
    ///
    /// If `frames` is zero.
    #[must_use]
    pub fn new(frames: usize) -> Self {
        assert!(frames > 0, "a ring needs room for at least one frame");
        Self { places: (0..frames).map(|_| (0, Checkpoint::new())).collect(), held: 0 }
    }

    /// How many frames it can hold.
    #[must_use]
    pub fn capacity(&self) -> usize {
        self.places.len()
    }

    /// How many of the frames that it holds come before this one.
    fn earlier(&self, frame: u64) -> usize {
        self.places.range(..self.held).rposition(|&(held, _)| held < frame).map_or(0, |last| last + 1)
    }

    fn position(&self, frame: u64) -> Option<usize> {
        let at = self.earlier(frame);
        (at < self.held && self.places[at].0 == frame && self.places[at].1.filled).then_some(at)
    }

    /// Sizes every checkpoint to the world's capacity, so that the first lap does not allocate.
    /// It forgets the frames that the ring held, and gives back the room that the world no longer has: call
    /// it after [`World::shrink_to_fit`].
    ///
    /// # Errors
    ///
    /// As [`Schema::capture`].
    pub fn reserve(&mut self, schema: &Schema, world: &World) -> Result<(), Error> {
        schema.check_whole(world)?;
        self.clear();
        for (_, checkpoint) in &mut self.places {
            *checkpoint = Checkpoint::new();
            schema.capture(world, checkpoint)?;
        }
        Ok(())
    }

    /// Captures the world as this frame, and forgets later frames: they belong to an abandoned future.
    ///
    /// # Errors
    ///
    /// As [`Schema::capture`].
    pub fn capture(&mut self, schema: &Schema, world: &World, frame: u64) -> Result<(), Error> {
        let earlier = self.earlier(frame);
        let is_full = earlier == self.capacity();
        let (held, checkpoint) = &mut self.places[if is_full { 0 } else { earlier }];
        schema.capture(world, checkpoint)?;
        *held = frame;
        self.places.rotate_left(usize::from(is_full));
        self.held = self.capacity().min(earlier + 1);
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

    /// The numbers of the frames that it holds, in rising order.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let (schema, world, mut ring) = (Schema::new(), World::new(), CheckpointRing::new(8));
    /// (0..20).try_for_each(|frame| ring.capture(&schema, &world, frame))?;
    /// assert_eq!((ring.frames().min(), ring.frames().max()), (Some(12), Some(19)));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn frames(&self) -> impl Iterator<Item = u64> {
        self.places.range(..self.held).filter(|(_, checkpoint)| checkpoint.filled).map(|(frame, _)| *frame)
    }

    /// This frame's checkpoint, if the ring holds it.
    #[must_use]
    pub fn get(&self, frame: u64) -> Option<&Checkpoint> {
        self.position(frame).map(|at| &self.places[at].1)
    }

    /// The same, mutably: for the base of a [delta](Schema::delta_into).
    #[must_use]
    pub fn get_mut(&mut self, frame: u64) -> Option<&mut Checkpoint> {
        self.position(frame).map(|at| &mut self.places[at].1)
    }

    /// Forgets every frame and keeps the memory, as after a load.
    pub fn clear(&mut self) {
        self.held = 0;
    }
}
