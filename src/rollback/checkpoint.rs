//! Checkpoints: copies of a world's state in memory.

use crate::error::Error;
use crate::schema::Schema;
use crate::storage::Storage;
use crate::support::reserve::expect_room;
use crate::world::World;
use core::fmt;

/// A copy of a world's state, for rolling back or for saving from another thread.
///
/// A capture sizes it to the world's capacity. From then on, captures and restores allocate only
/// what the game's own `Clone`s do. A derived `clone_from` throws a `Vec`'s buffer away, so write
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
    world: World,
    pub(crate) filled: bool,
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
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Checkpoint").field(&self.world().ok()).finish()
    }
}

/// Gives a checkpoint every table of the world, spares too, and at least the same capacities.
fn mirror_capacity(from: &World, to: &mut World) {
    for (position, table) in from.storage.tables.all().iter().enumerate() {
        let position = to.storage.counterpart(&from.storage, position);
        if to.storage.tables.list[position].entities.capacity() < table.entities.capacity() {
            expect_room(to.storage.fit(position, table.entities.capacity()));
        }
    }
    let slots = from.storage.slots.index_capacity();
    expect_room(to.storage.slots.reserve_slots(slots - 1));
    to.timeline.kept = from.timeline.kept;
    let wanted = |in_use: bool| if in_use { slots } else { 0 };
    expect_room(to.timeline.reserve(slots));
    expect_room(to.hierarchy.reserve(wanted(from.hierarchy.in_use())));
    expect_room(to.lifetimes.reserve(wanted(from.lifetimes.in_use())));
    expect_room(to.pools.reserve(wanted(!from.pools.list.is_empty())));
}

impl Schema {
    /// Copies the world's state into a checkpoint, reusing its buffers.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`]. The checkpoint is then unchanged.
    ///
    /// # Panics
    ///
    /// If a user's `Clone` or `Drop` does. The checkpoint is then empty.
    pub fn capture(&self, world: &World, checkpoint: &mut Checkpoint) -> Result<(), Error> {
        self.check(world)?;
        checkpoint.filled = false;
        let copy = &mut checkpoint.world;
        mirror_capacity(world, copy);
        copy.pools.keep_only(&world.pools);
        copy.timeline.copy_from(&world.timeline);
        copy.replace_state(|copy| self.copy(world, copy));
        checkpoint.filled = true;
        Ok(())
    }

    /// Takes the world back to a checkpoint exactly: handles and those to come, row and table order,
    /// resources, events, changes, pools, hierarchy and lifetimes. Local resources stay.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyCheckpoint`], [`Error::NotInSchema`], or [`Error::UnknownPool`] if the
    /// checkpoint is of another world. The world is then unchanged.
    ///
    /// # Panics
    ///
    /// If a user's `Clone` or `Drop` does. The world is then sound, with no entities, and can be
    /// restored again.
    pub fn restore(&self, world: &mut World, checkpoint: &Checkpoint) -> Result<(), Error> {
        let past = checkpoint.world()?;
        self.check(past)?;
        self.check_globals(world)?;
        if let Some(pool) = past.pools.list.iter().find(|pool| world.pools.find(pool.id).is_none()) {
            return Err(Error::UnknownPool { pool: pool.name.clone() });
        }
        world.timeline.branch(&past.timeline, past.storage.entities());
        world.replace_state(|world| self.copy(past, world));
        Ok(())
    }

    fn copy(&self, from: &World, to: &mut World) {
        self.copy_storage(&from.storage, &mut to.storage);
        to.ticks = from.ticks;
        to.hierarchy.copy_from(&from.hierarchy);
        to.lifetimes.copy_from(&from.lifetimes);
        to.pools.copy_from(&from.pools);
        let ops = |key| self.by_key(key).and_then(|entry| entry.global.as_ref());
        for (key, global) in to.globals.iter_mut() {
            if self.locals.get(key).is_none() && from.globals.by_key(key).is_none() {
                global.clear();
            }
        }
        for (key, global) in from.globals.iter() {
            if let Some(ops) = ops(key) {
                ops.copy(global, &mut to.globals);
            }
        }
    }

    /// Tables get the same ranks, so the slots copy as they are.
    fn copy_storage(&self, from: &Storage, to: &mut Storage) {
        to.tables.unrank();
        to.slots.clone_from(&from.slots);
        for (rank, table) in from.tables.ranked().iter().enumerate() {
            let position = to.counterpart(from, rank);
            to.rank(position);
            for &id in &table.stores {
                let key = from.stores.types.list[id].key;
                let copy =
                    self.by_key(key).and_then(|entry| entry.copy.as_ref()).expect("the schema was checked");
                let to_id = to.stores.types.ids.get(key).expect("the table has the type");
                copy(&*from.stores.list[id], rank, &mut *to.stores.list[to_id], rank);
            }
            let copy = &mut to.tables.list[rank];
            copy.growths += u64::from(copy.entities.capacity() < table.entities.len());
            copy.entities.clone_from(&table.entities);
            (copy.enabled, copy.peak) = (table.enabled, copy.peak.max(table.entities.len()));
        }
        to.empty_tables(from.tables.ranked().len());
    }
}
