//! Reserving, freeing and reporting a world's memory. Nothing here changes game state.

use super::definition::{DeltaBuffers, World};
use super::timeline::Timeline;
use crate::paged::Stamps;
use crate::state::MemoryKind;
use crate::support::reserve::{BufferUsage, expect_room};
use crate::tables::Bundle;
use alloc::string::{String, ToString};
use alloc::{collections::TryReserveError, format, vec::Vec};
use core::fmt;

impl World {
    /// Makes room for `additional` more entities that have exactly the components of `B`.
    ///
    /// Call it for each mix that the game uses, including those that inserts and removes lead to.
    /// Their slots add up. A `Budget` from a play-test does all this for you.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve<B: Bundle>(&mut self, additional: usize) {
        let table = self.storage.table_for::<B>();
        let rows = self.storage.rows_with(table, additional);
        expect_room(self.storage.reserve_rows(table, rows).and_then(|()| self.fit()));
    }

    /// Sizes everything that follows the tables to the rows that they have been promised: the entity
    /// table, the observers' timeline, the inboxes and the states. It takes time per table.
    pub(crate) fn fit(&mut self) -> Result<(), TryReserveError> {
        self.storage.fit_slots()?;

        self.timeline.reserve(self.storage.slots())?;
        #[cfg(feature = "serde")]
        self.inboxes.fit(&self.states)?;
        self.states.fit(&self.storage)
    }

    /// Frees spare capacity, except what pools need for their limits. Each slot ever used keeps 12
    /// bytes, so that stale handles stay dead. The peaks that a budget is made from stay.
    pub fn shrink_to_fit(&mut self) {
        self.storage.shrink_to_fit();

        self.timeline.shrink_to_fit();
        #[cfg(feature = "serde")]
        self.inboxes.shrink_to_fit();
        self.queues.shrink_to_fit();
        self.delta_buffers = DeltaBuffers::default();
        self.states.shrink_to_fit(self.storage.slots());
        self.each_stamps(&mut Stamps::restart);
        if !self.states.pools.list.is_empty() {
            // If this fails, the pools allocate when they need to.
            let _ = self.fit();
        }
    }
}

/// One line of a [`MemoryReport`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryEntry {
    /// What it describes.
    pub kind: MemoryKind,
    /// The name of the types, the system or the pool.
    pub name: String,
    /// How many items it holds.
    pub len: usize,
    /// The most that it has held.
    pub peak: usize,
    /// How many fit without allocating.
    pub capacity: usize,
    /// The size of its buffers, without what its items own.
    pub bytes: usize,
    /// How often it had to grow because too little was reserved. Slots and pools' members grow with
    /// the tables, so their growths show only if no table has grown.
    pub growths: u64,
    /// Whether these are commands that a budget reserved for a system that no schedule has prepared or
    /// run. After [`Schedule::prepare`](crate::Schedule::prepare), that means a renamed or removed system.
    pub is_unclaimed: bool,
}

impl MemoryEntry {
    fn new(kind: MemoryKind, name: impl ToString, usage: BufferUsage) -> Self {
        let BufferUsage { len, peak, capacity, bytes, growths } = usage;
        Self { kind, name: name.to_string(), len, peak, capacity, bytes, growths, is_unclaimed: false }
    }
}

/// Where a world's memory is, and what had to grow. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryReport(Vec<MemoryEntry>);

impl MemoryReport {
    /// All the lines.
    #[must_use]
    pub fn entries(&self) -> &[MemoryEntry] {
        &self.0
    }

    /// The lines of what had to grow.
    pub fn grown(&self) -> impl Iterator<Item = &MemoryEntry> {
        self.0.iter().filter(|entry| entry.growths > 0)
    }
}

impl fmt::Display for MemoryReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<9} {:>9} {:>9} {:>9} {:>11}  name", "kind", "len", "peak", "capacity", "bytes")?;
        for MemoryEntry { kind, name, len, peak, capacity, bytes, growths, is_unclaimed } in &self.0 {
            let kind = format!("{kind:?}").to_lowercase();
            write!(f, "{kind:<9} {len:>9} {peak:>9} {capacity:>9} {bytes:>11}  {name}")?;
            match growths {
                0 if *is_unclaimed => writeln!(f, "  <- no schedule has this system")?,
                0 => writeln!(f)?,
                1 => writeln!(f, "  <- grew once")?,
                _ => writeln!(f, "  <- grew {growths} times")?,
            }
        }
        Ok(())
    }
}

impl World {
    /// Lists all the memory that the world holds, and marks what had to grow. The lines add up to the
    /// world's heap, apart from what the game's own values own.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let mut world = World::new();
    /// world.reserve::<(u8,)>(1);
    /// world.spawn((1_u8,));
    /// world.spawn((1.0_f32,));
    /// let report = world.memory_report();
    /// assert_eq!(report.grown().map(|entry| &*entry.name).collect::<Vec<_>>(), ["(f32)"]);
    /// ```
    #[must_use]
    pub fn memory_report(&self) -> MemoryReport {
        let tables = self.storage.table_usage();
        let tables =
            tables.map(|it| MemoryEntry::new(MemoryKind::Table, self.table_name(it.stores), it.rows));
        let mut entries: Vec<MemoryEntry> = tables.collect();
        let a_table_grew = entries.iter().any(|table| table.growths > 0);
        entries.push(MemoryEntry::new(MemoryKind::Slots, "entities", self.storage.slots().usage()));
        entries.push(MemoryEntry::new(MemoryKind::Observers, "births", self.timeline.usage()));
        #[cfg(feature = "serde")]
        for (key, usage) in self.inboxes.usage() {
            let name = self.states.by_key(key).map_or("events".into(), |state| self.state_name(key, state));
            entries.push(MemoryEntry::new(MemoryKind::Observers, alloc::format!("effects of {name}"), usage));
        }
        for (sizes, usage) in self.queues.usage() {
            let entry = MemoryEntry::new(MemoryKind::Commands, &sizes.name, usage);
            entries.push(MemoryEntry { is_unclaimed: !sizes.is_claimed, ..entry });
        }
        let pools = self.states.pools.list.iter();
        entries.extend(pools.map(|pool| MemoryEntry::new(MemoryKind::Pool, pool.name(), pool.usage())));
        entries.extend(
            self.states.built_in().map(|it| MemoryEntry::new(it.memory_kind(), it.type_name(), it.usage())),
        );
        for (key, state) in self.states.typed() {
            let entry = MemoryEntry::new(state.memory_kind(), self.state_name(key, state), state.usage());
            entries.push(MemoryEntry { bytes: entry.bytes + size_of_val(state), ..entry });
        }

        let only_bytes = |bytes| BufferUsage { bytes, ..BufferUsage::default() };
        if let bytes @ 1.. = self.delta_buffers.bytes.iter().sum() {
            entries.push(MemoryEntry::new(MemoryKind::Deltas, "buffers", only_bytes(bytes)));
        }
        let bytes = Timeline::OWN_BYTES
            + self.storage.own_bytes()
            + self.states.own_bytes()
            + self.queues.own_bytes();
        #[cfg(feature = "serde")]
        let bytes = bytes + size_of_val(&*self.audit_cursors);
        entries.push(MemoryEntry::new(MemoryKind::Index, "tables and types", only_bytes(bytes)));

        // What grows along with a table is not a cause of its own.
        let follows_tables =
            |it: &&mut MemoryEntry| matches!(it.kind, MemoryKind::Slots | MemoryKind::Members);
        if a_table_grew {
            entries.iter_mut().filter(follows_tables).for_each(|entry| entry.growths = 0);
        }
        entries.sort_by_key(|entry| entry.kind as u8);
        MemoryReport(entries)
    }

    /// Starts all peaks and counters afresh, to measure one level on its own.
    pub fn reset_usage(&mut self) {
        self.is_playing = true;
        self.storage.reset_usage();

        self.timeline.reset_usage();
        #[cfg(feature = "serde")]
        self.inboxes.reset_usage();
        self.queues.reset_usage();
        self.states.each_mut(|state| state.reset_usage());
    }
}
