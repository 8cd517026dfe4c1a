//! Checkpoints: copies of a world's state in memory.

use super::audit::Witnesses;
use crate::error::Error;
use crate::paged::Copier;
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, Saved, SavedKind, State, StateId, States};
use crate::tables::{CopyColumn, Storage};
use crate::world::{DeltaBuffers, World};
use alloc::boxed::Box;
use alloc::sync::{Arc, Weak};
use core::fmt;

/// A copy of a world's state, for rolling back or for saving from another thread.
///
/// A capture sizes it to the world's capacity. From then on, captures and restores allocate only
/// what the game's own `Clone`s and `Serialize`s do. A derived `clone_from` throws a `Vec`'s buffer away, so write
/// `clone_from` by hand for types that own one. Even so, a row that the other side lacks is made by
/// `clone`, so components that should roll back without allocating keep their data inline.
///
/// ```
/// use slotworld::prelude::*;
///
/// let schema = Schema::new().component::<u32>("health");
/// let mut world = World::new();
/// let enemy = world.spawn((10_u32,));
///
/// let mut checkpoint = Checkpoint::new();
/// schema.capture(&world, &mut checkpoint)?;
/// world.despawn(enemy);
/// schema.restore(&mut world, &checkpoint)?;
/// assert_eq!(world.get::<u32>(enemy), Some(&10));
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Default)]
pub struct Checkpoint {
    pub(super) world: World,
    witnesses: Witnesses,
    /// It is not while a capture is under way, and so not after one has panicked.
    pub(super) filled: bool,
    loan: Option<Loan>,
}

/// Marks a ring's own checkpoint while the game has it. All the ring's frames depend on what that holds.
struct Loan {
    ring: Weak<()>,
    /// The ring's checkpoint, if the game has captured into its place.
    set_aside: Option<Box<Checkpoint>>,
}

/// Finds how to copy the component or the state that has a key.
pub(super) trait Routines {
    fn column(&self, key: u64) -> Option<&CopyColumn>;
    fn state(&self, key: u64) -> Option<&dyn Saved>;
}

impl Routines for Schema {
    fn column(&self, key: u64) -> Option<&CopyColumn> {
        self.by_key(key)?.copy.as_deref()
    }

    fn state(&self, key: u64) -> Option<&dyn Saved> {
        self.saved(key)
    }
}

impl Checkpoint {
    /// An empty checkpoint.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// The captured state, to save, checksum, diff or draw. It has no local resources.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyCheckpoint`] before the first capture.
    pub fn world(&self) -> Result<&World, Error> {
        if self.filled { Ok(&self.world) } else { Err(Error::EmptyCheckpoint) }
    }

    /// The same, for reaching its caches. The caller must not change its state.
    pub(crate) fn world_mut(&mut self) -> Result<&mut World, Error> {
        if self.filled { Ok(&mut self.world) } else { Err(Error::EmptyCheckpoint) }
    }

    /// Fails if it is found to share a value that has changed since the capture.
    pub(crate) fn audit(&self, schema: &Schema) -> Result<(), Error> {
        self.witnesses.check(schema, self.world()?)
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Checkpoint").field(&self.world().ok()).finish()
    }
}

/// Gives every part of a checkpoint's world to a copier.
fn capture_world(copy: &mut World, world: Option<&World>, routines: &dyn Routines, copier: &mut Copier<'_>) {
    copier.number(&mut copy.ticks, world.map(|world| world.ticks));
    copy.timeline.capture(world.map(|world| (&world.timeline, world.storage.slots())), copier);
    copy.storage.capture(world.map(|world| &world.storage), &|key| routines.column(key), copier);
    let (from, to) = (world.map(|world| &world.states), &mut copy.states);
    BUILT_IN.iter().for_each(|kind| kind.saved.capture(from, to, copier));

    let (typed, mut keys) =
        (copier.collection(), from.into_iter().flat_map(States::typed).map(|(key, _)| key));
    while let Some(key) = keys.next().or_else(|| copier.next_member(typed)) {
        let Some(saved) = routines.state(key) else { continue };
        copier.member(typed, key, |copier| {
            let mut exists = u8::from(to.by_key(key).is_some());
            copier.number(&mut exists, from.map(|_| 1));
            to.set_hidden(key, false);
            saved.capture(from, to, copier);
            to.set_hidden(key, exists == 0);
        });
    }
}

// What a capture and a ring do to it. The schema has been checked against the world.
impl Checkpoint {
    /// Fails if the audit finds a write that a capture would skip.
    pub(super) fn audit_capture(&self, schema: &Schema, world: &World) -> Result<(), Error> {
        if self.filled { schema.audit_skipped_pages(world, &self.world, world) } else { Ok(()) }
    }

    /// Becomes a copy of a world, whatever it held. One that is never restored needs no witnesses.
    pub(super) fn fill(&mut self, schema: &Schema, world: &World, has_witnesses: bool) {
        if !core::mem::take(&mut self.filled) {
            // A panic may have left pages that their stamps do not name.
            self.world = World::new();
        }
        // A state that only an earlier world had could carry that world's set-up, such as its tracking.
        self.world.states.retain(|id| world.states.by_key(id.key).is_some(), &self.world.storage);
        let (copy, copier) = (&mut self.world, &mut Copier::plain());
        capture_world(copy, Some(world), schema, copier);
        copy.storage.drop_tables_beyond(&world.storage, |_| false);
        copy.storage.drop_run_time_types(|key| world.storage.types().find(key).is_some());
        schema.allow_both_kinds(copy);
        self.witnesses.capture(has_witnesses.then_some((schema, world, &*copy)), copier);
        self.filled = true;
    }

    /// Whether a patch can lead from it to this world.
    pub(super) fn can_follow(&self, world: &World) -> bool {
        !self.world.states.is_beyond(&world.states) && !self.world.storage.has_types_beyond(&world.storage)
    }

    /// Becomes a copy of a world that it can follow, through this copier.
    pub(super) fn record(
        &mut self,
        schema: &Schema,
        world: &World,
        routines: &dyn Routines,
        copier: &mut Copier<'_>,
    ) {
        self.filled = false;
        capture_world(&mut self.world, Some(world), routines, copier);
        schema.allow_both_kinds(&mut self.world);
        self.witnesses.capture(Some((schema, world, &self.world)), copier);
        self.filled = true;
    }

    /// Crosses one patch of its history.
    pub(super) fn cross(&mut self, routines: &dyn Routines, copier: &mut Copier<'_>) {
        capture_world(&mut self.world, None, routines, copier);
        self.witnesses.cross(copier);
    }

    pub(super) fn lend(&mut self, ring: &Arc<()>) {
        self.loan = Some(Loan { ring: Arc::downgrade(ring), set_aside: None });
    }

    pub(super) fn is_lent_by(&self, ring: &Arc<()>) -> bool {
        self.loan.as_ref().is_some_and(|loan| loan.ring.as_ptr() == Arc::as_ptr(ring))
    }

    /// `None` if it is not what this ring has lent. Otherwise it gives the ring's checkpoint, if that was set aside.
    pub(super) fn end_loan(&mut self, ring: &Arc<()>) -> Option<Option<Self>> {
        let loan = self.is_lent_by(ring).then(|| self.loan.take())??;
        Some(loan.set_aside.map(|own| *own))
    }

    /// Keeps a capture from changing what a ring has lent.
    fn set_loan_aside(&mut self) {
        if let Some(Loan { ring, set_aside }) = self.loan.take().filter(|loan| loan.ring.strong_count() > 0) {
            let set_aside = set_aside.unwrap_or_else(|| Box::new(core::mem::take(self)));
            self.loan = Some(Loan { ring, set_aside: Some(set_aside) });
        }
    }
}

impl Schema {
    /// Copies the world's state into a checkpoint, reusing its buffers. After [`World::track_writes`], it copies only
    /// the pages in which the two differ, and so does a restore.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`], [`Error::ResourceInScope`] or [`Error::QueuedCommands`], and the checkpoint is then
    /// unchanged. [`Error::UntrackedWrite`] if its [audit](World::set_write_checks) finds a write, and it is then
    /// empty.
    ///
    /// # Panics
    ///
    /// If a user's `Clone`, `Drop` or `Serialize` does. The checkpoint is then empty.
    pub fn capture(&self, world: &World, checkpoint: &mut Checkpoint) -> Result<(), Error> {
        self.capture_as(world, checkpoint, true)
    }

    /// The same, for a checkpoint that is never restored, and so needs no witnesses.
    #[cfg(feature = "std")]
    pub(crate) fn capture_to_read(&self, world: &World, checkpoint: &mut Checkpoint) -> Result<(), Error> {
        self.capture_as(world, checkpoint, false)
    }

    fn capture_as(
        &self,
        world: &World,
        checkpoint: &mut Checkpoint,
        has_witnesses: bool,
    ) -> Result<(), Error> {
        self.check_whole(world)?;
        checkpoint.set_loan_aside();
        // After a find, the next capture starts afresh, and so does not skip the same page.
        checkpoint.audit_capture(self, world).inspect_err(|_| checkpoint.filled = false)?;
        checkpoint.fill(self, world, has_witnesses);
        Ok(())
    }

    /// Takes the world back to a checkpoint exactly: handles and those to come, row and table order,
    /// resources, events, changes, pools, hierarchy, lifetimes, sparse components and edges. Local resources stay, and
    /// set-up is taken as in a [`load`](Self::load), except that tracking and a `Pool` resource's hooks are copied.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyCheckpoint`], [`Error::NotInSchema`], [`Error::ResourceInScope`], or
    /// [`Error::UnknownPool`] or [`Error::InvalidRelation`] if the checkpoint is of another world.
    /// [`Error::UntrackedWrite`] if its [audit](World::set_write_checks) finds a write. The world is then unchanged.
    ///
    /// # Panics
    ///
    /// If a user's `Clone` or `Drop` does. The world is then sound, with no entities, and can be
    /// restored again.
    pub fn restore(&self, world: &mut World, checkpoint: &Checkpoint) -> Result<(), Error> {
        let past = checkpoint.world()?;
        self.check(past)?;
        self.check_states(world)?;
        self.each_saved(&past.states)
            .try_for_each(|saved| saved.check_restore(&past.states, &world.states))?;
        checkpoint.audit(self)?;
        if let Err(error) = self.audit_skipped_pages(past, world, world) {
            // The next restore must not skip the same page.
            world.each_stamps(&mut |stamps, _, _| stamps.mark_all());
            return Err(error);
        }
        world.inboxes.note_tick(&world.states, world.ticks);
        world.timeline.branch(&world.storage, &past.timeline, &past.storage);
        world.replace_state(|world| {
            world
                .states
                .pools
                .exchange_recycled(&mut world.storage, Some((&past.storage, &past.states.pools)));
            self.copy_back(past, world);
        });
        self.drop_unknown_types(world);
        for n in 0.. {
            let Some(key) = world.states.nth_key(n) else { break };
            if let Some(entry @ Entry { state: Some(declared), .. }) = self.by_key(key) {
                entry.offer_set_up(declared.saved.set_up(&past.states), &mut world.states);
            }
        }
        // If this fails, a despawn takes its room when it needs to.
        let _ = world.states.fit_doomed();
        Ok(())
    }

    fn copy_back(&self, from: &World, to: &mut World) {
        // Transient values are made anew, so they differ from the checkpoint's both before and after.
        let note_transients = |storage: &Storage| {
            let transient = self.entries.iter().filter(|entry| entry.kind == SavedKind::TransientComponent);
            transient.for_each(|entry| storage.note_all_written(entry.key));
        };
        note_transients(&to.storage);
        to.storage.restore(&from.storage, &|key| self.column(key));
        note_transients(&to.storage);
        self.allow_both_kinds(to);
        to.ticks = from.ticks;
        let lacks = |key, state: &dyn State| {
            from.states.by_key(key).is_none() && self.locals.get(key).is_none() && !state.is_in_scope()
        };
        to.states.typed_mut().filter(|(key, state)| lacks(*key, *state)).for_each(|(_, state)| state.clear());
        to.states.start_late(lacks, &to.storage, from.ticks);
        self.each_saved(&from.states)
            .for_each(|saved| saved.restore(&from.states, &mut to.states, &to.storage));
    }

    /// Lets a world use a type both in tables and as a sparse component, if it is declared as both.
    pub(crate) fn allow_both_kinds(&self, world: &mut World) {
        self.both_kinds.iter().for_each(|model| world.storage.allow_as_sparse(&**model));
    }

    /// Frees what is left of the run-time types that it lacks, in a world whose state it has just replaced.
    pub(crate) fn drop_unknown_types(&self, world: &mut World) {
        let known = |key| self.entries.position_of_key(key).is_some();
        let is_wanted = |id: &StateId| id.run_time_name.is_none() || known(id.key);
        if world.storage.drop_run_time_types(known) | world.states.retain(is_wanted, &world.storage) {
            world.delta_buffers = DeltaBuffers::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paged::Stamps;
    use crate::world::Watcher;
    use alloc::vec::Vec;

    fn worn_clocks(world: &mut World) -> usize {
        let mut worn = 0;
        world.each_stamps(&mut |stamps: &mut Stamps, _, _| worn += usize::from(stamps.is_worn()));
        worn
    }

    /// Plays with rollbacks until the clocks have been replaced, and gives all that the game could see.
    fn play(stamps_left: Option<u32>) -> Vec<[u64; 4]> {
        let (schema, mut world) = (Schema::new().component::<u32>("health"), World::new());
        let (mut ring, mut watcher) = (<[Checkpoint; 3]>::default(), Watcher::<u32>::new());
        world.track::<u32>();
        let units: Vec<_> = world.spawn_batch((0..70).map(|_| (0_u32,))).collect();
        if let Some(left) = stamps_left {
            world.track_writes();
            world.each_stamps(&mut |stamps, _, _| stamps.wind_clock_on(left));
            assert_ne!(worn_clocks(&mut world), 0);
        }
        let mut seen = Vec::new();
        for frame in 0_usize.. {
            schema.capture(&world, &mut ring[frame % 3]).unwrap();
            *world.get_mut::<u32>(units[frame * 29 % 70]).unwrap() += 1;
            world.disable(units[frame * 11 % 70]).unwrap();
            world.enable(units[frame * 13 % 70]).unwrap();
            world.tick();
            if frame % 7 == 6 {
                schema.restore(&mut world, &ring[(frame - 1) % 3]).unwrap();
            }
            let mut watched = 0;
            watcher.update(&world, |entity, _, _| watched += entity.to_bits());
            let copy = schema.checksum(ring[frame % 3].world().unwrap()).unwrap();
            seen.push([schema.checksum(&world).unwrap(), schema.digest(&mut world).unwrap(), copy, watched]);
            if world.ticks() == 1040 {
                break;
            }
        }
        assert_eq!(worn_clocks(&mut world), 0);
        seen
    }

    #[test]
    fn clocks_that_run_out_change_no_result_and_are_replaced() {
        let untracked = play(None);
        for left in [0, 1, 10, 100_000] {
            assert!(play(Some(left)) == untracked, "with {left} stamps left");
        }
    }
}
