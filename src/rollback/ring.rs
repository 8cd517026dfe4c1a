//! A ring of checkpoints by frame number.

use super::checkpoint::Checkpoint;
use super::past::Past;
use crate::error::Error;
use crate::schema::Schema;
use crate::support::{lock::Lock, unwind::Finally};
use crate::world::{Era, World};
use alloc::{collections::VecDeque, vec::Vec};
use core::fmt;

/// The states of the last captures, by frame number. The numbers can have gaps. When the ring is full, a capture
/// drops the oldest frame.
///
/// It keeps one copy of the world, and for each frame what that has changed. After [`World::track_writes`], that is
/// only the pages which were written. Going to a frame takes time for the changes on the way there.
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
pub struct CheckpointRing {
    frames: Frames,
    capacity: usize,
    /// How many frames it holds at most. A budget of bytes can make that fewer than `capacity`.
    most: usize,
    past: Lock<Past>,
}

/// The frames that it holds, in rising order, with the number that the first one's state has in the [`Past`].
#[derive(Default)]
struct Frames {
    /// Each with the moment of its capture.
    numbers: VecDeque<(u64, Era)>,
    first_state: u64,
}

impl Frames {
    fn position_of(&self, frame: u64) -> Option<usize> {
        self.numbers.binary_search_by_key(&frame, |it| it.0).ok()
    }

    fn state_of(&self, frame: u64) -> Option<u64> {
        Some(self.first_state + self.position_of(frame)? as u64)
    }

    /// Drops those whose states are gone.
    fn follow(&mut self, past: &Past) {
        let gone = past.first() - core::mem::replace(&mut self.first_state, past.first());
        self.numbers.drain(..self.numbers.len().min(gone as usize));
    }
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
        Self { frames: Frames::default(), capacity: frames, most: frames, past: Lock::default() }
    }

    /// How many frames it can hold.
    #[must_use]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Makes room for the worst case, in which each frame changes everything, so that no capture allocates. That takes
    /// the memory of a whole world for each frame. For a long ring, see [`reserve_bytes`](Self::reserve_bytes).
    ///
    /// It forgets the frames that the ring held, and gives back the room that the world no longer has: call
    /// it after [`World::shrink_to_fit`].
    ///
    /// # Errors
    ///
    /// As [`Schema::capture`], or [`Error::TooLarge`].
    pub fn reserve(&mut self, schema: &Schema, world: &World) -> Result<(), Error> {
        self.make_room(schema, world, None)
    }

    /// Takes this much memory for the frames' changes, beside one copy of the world. From then on the ring drops its
    /// oldest frames rather than allocate, and [`frames`](Self::frames) tells how far back it reaches. It forgets the
    /// frames that the ring held.
    ///
    /// Memory that is taken for one type cannot serve another. If the ring has captured a stretch of play, each type's
    /// share follows what that has written, so the bytes go further. A type that the world first meets later takes its
    /// share from the others. What a value owns on the heap is judged by its saved size now, and a paged resource that
    /// is removed later is kept whole on top of the bytes.
    ///
    /// The type whose share runs out first ends the history. A frame that does not fit at all, such as the first after
    /// a load, starts a new one. So does a frame that has another set of entity pools than the one before, or lacks a
    /// type that that had. Without a budget, such a frame is a whole world.
    ///
    /// # Errors
    ///
    /// As [`reserve`](Self::reserve).
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let (schema, mut world) = (Schema::new().component::<u32>("age"), World::new());
    /// let tree = world.spawn_batch((0..100_000).map(|_| (0_u32,)))[500];
    /// world.track_writes();
    ///
    /// let mut ring = CheckpointRing::new(usize::MAX);
    /// ring.reserve_bytes(&schema, &world, 1 << 20)?;
    /// for frame in 0..1000 {
    ///     ring.capture(&schema, &world, frame)?;
    ///     *world.get_mut::<u32>(tree).unwrap() += 1;
    /// }
    /// let oldest = ring.frames().next().unwrap();
    /// ring.restore(&schema, &mut world, oldest)?;
    /// assert!(oldest < 900 && world.get::<u32>(tree) == Some(&(oldest as u32)));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn reserve_bytes(&mut self, schema: &Schema, world: &World, bytes: usize) -> Result<(), Error> {
        self.make_room(schema, world, Some(bytes))
    }

    fn make_room(&mut self, schema: &Schema, world: &World, bytes: Option<usize>) -> Result<(), Error> {
        schema.check_whole(world)?;
        (self.frames.numbers, self.most) = (VecDeque::new(), self.capacity);
        self.most = self.past.get_mut().reserve(schema, world, self.capacity, bytes)?;
        self.frames
            .numbers
            .try_reserve_exact(self.most)
            .map_err(|_| Error::TooLarge { requested: self.most as u64 })
    }

    /// The memory that it holds, without what the game's values own on the heap.
    #[must_use]
    pub fn bytes(&self) -> usize {
        self.past.with(|past| past.bytes()) + self.frames.numbers.capacity() * size_of::<(u64, Era)>()
    }

    /// Captures the world as this frame, and forgets later frames: they belong to an abandoned future.
    ///
    /// # Errors
    ///
    /// As [`Schema::capture`]. The ring then has the frames that it had.
    ///
    /// # Panics
    ///
    /// If a user's `Clone`, `Drop` or `Serialize` does. The ring keeps the earlier frames that it would have kept.
    pub fn capture(&mut self, schema: &Schema, world: &World, frame: u64) -> Result<(), Error> {
        schema.check_whole(world)?;
        let mut ring =
            Finally::new((&mut self.frames, self.past.get_mut()), |(frames, past)| frames.follow(past));
        let (frames, past) = &mut *ring;
        past.mend();
        frames.follow(past);
        let earlier = frames.numbers.partition_point(|held| held.0 < frame);
        past.audit(schema, world, earlier.checked_sub(1).map(|last| frames.first_state + last as u64))?;
        frames.numbers.truncate(earlier);
        past.capture(schema, world, earlier > 0, self.most);
        frames.follow(past);
        frames.numbers.push_back((frame, Era::now()));
        Ok(())
    }

    /// Takes the world back to this frame. Later frames stay, for a redo, until the next capture.
    ///
    /// # Errors
    ///
    /// [`Error::MissingFrame`], or as [`Schema::restore`].
    pub fn restore(&mut self, schema: &Schema, world: &mut World, frame: u64) -> Result<(), Error> {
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
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = u64> {
        (0..self.frames.numbers.len()).filter_map(|at| Some(self.held(at)?.0))
    }

    /// The frame at a position of its list, unless that frame's state is gone.
    fn held(&self, at: usize) -> Option<(u64, Era)> {
        self.past
            .with(|past| past.holds(self.frames.first_state + at as u64))
            .then(|| self.frames.numbers[at])
    }

    /// A number that tells the capture which a frame holds from every other in the process. A tool that keeps a copy of
    /// a frame can thus notice that a rollback has replaced it.
    #[must_use]
    pub fn capture_id(&self, frame: u64) -> Option<u64> {
        Some(self.held(self.frames.position_of(frame)?)?.1.number())
    }

    /// This frame's checkpoint, if the ring holds it. The ring takes its one copy to that frame, and so needs
    /// `&mut self`.
    #[must_use]
    pub fn get(&mut self, frame: u64) -> Option<&Checkpoint> {
        self.go_to(frame, false).map(|checkpoint| &*checkpoint)
    }

    /// The same, mutably: for the base of a [delta](Schema::delta_into).
    ///
    /// A capture into it replaces this one frame, and takes the memory of a whole world. Moving it out of the ring, or
    /// assigning to it, makes the ring forget every frame.
    #[must_use]
    pub fn get_mut(&mut self, frame: u64) -> Option<&mut Checkpoint> {
        self.go_to(frame, true)
    }

    fn go_to(&mut self, frame: u64, is_lent: bool) -> Option<&mut Checkpoint> {
        let past = self.past.get_mut();
        past.mend();
        self.frames.follow(past);
        past.get(self.frames.state_of(frame)?, is_lent)
    }

    /// Captures a frame into a checkpoint of the caller's, through a shared ring.
    ///
    /// # Errors
    ///
    /// [`Error::MissingFrame`], or as [`Schema::capture`].
    #[cfg(feature = "std")]
    pub fn copy_frame(&self, schema: &Schema, checkpoint: &mut Checkpoint, frame: u64) -> Result<(), Error> {
        self.past.lock(|past| {
            let held = self.frames.state_of(frame).and_then(|state| past.get(state, false));
            schema.capture(held.ok_or(Error::MissingFrame { frame })?.world()?, checkpoint)
        })
    }

    /// Forgets every frame and keeps the memory, as after a load.
    pub fn clear(&mut self) {
        self.frames.numbers.clear();
        self.past.get_mut().clear();
    }
}

impl fmt::Debug for CheckpointRing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CheckpointRing")
            .field("capacity", &self.capacity)
            .field("frames", &Vec::from_iter(self.frames.numbers.iter().map(|it| it.0)))
            .finish()
    }
}
