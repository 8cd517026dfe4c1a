//! The memory report.

use crate::pool::PoolUsage;
use crate::storage::{BufferUsage, Table};
use crate::support::name::Short;
use crate::world::state::World;
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt;

/// What a [`MemoryEntry`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The slot table.
    Slots,
    /// The rows of one mix of components.
    Table,
    /// The events of one type.
    Events,
    /// One system's commands.
    Commands,
    /// An entity pool. Its capacity is its limit, and its rows are counted under tables.
    Pool,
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
    /// How often it had to grow because too little was reserved. Slots grow with the tables, and
    /// always show 0.
    pub growths: u64,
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
        writeln!(f, "{:<8} {:>9} {:>9} {:>9} {:>11}  name", "kind", "len", "peak", "capacity", "bytes")?;
        for MemoryEntry { kind, name, len, peak, capacity, bytes, growths } in &self.0 {
            let kind = format!("{kind:?}").to_lowercase();
            write!(f, "{kind:<8} {len:>9} {peak:>9} {capacity:>9} {bytes:>11}  {name}")?;
            match growths {
                0 => writeln!(f)?,
                1 => writeln!(f, "  <- grew once")?,
                _ => writeln!(f, "  <- grew {growths} times")?,
            }
        }
        Ok(())
    }
}

impl World {
    /// Lists each table, event channel, command queue and pool, and marks those that had to grow.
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
        let mut entries = Vec::new();
        let mut add = |kind, name, BufferUsage { len, peak, capacity, bytes, growths }| {
            entries.push(MemoryEntry { kind, name, len, peak, capacity, bytes, growths });
        };
        let slots = &self.storage.slots;
        let (len, peak, capacity) = (slots.len(), slots.count(), slots.capacity());
        add(
            MemoryKind::Slots,
            "entities".into(),
            BufferUsage { len, peak, capacity, bytes: capacity * 12, growths: 0 },
        );
        for table in self.storage.tables.all() {
            let row: usize = table.stores.iter().map(|&id| self.storage.stores.list[id].item_size()).sum();
            let (len, capacity) = (table.entities.len(), table.entities.capacity());
            let (peak, bytes, growths) = (table.peak, capacity * (row + 8), table.growths);
            add(
                MemoryKind::Table,
                self.table_name(table),
                BufferUsage { len, peak, capacity, bytes, growths },
            );
        }
        for (_, global) in self.globals.iter() {
            if let Some(usage) = global.usage() {
                add(MemoryKind::Events, Short(global.type_name()).to_string(), usage);
            }
        }
        for queue in self.queues.list.iter().flatten() {
            add(MemoryKind::Commands, queue.name.clone(), queue.usage());
        }
        for pool in &self.pools.list {
            let PoolUsage { live: len, peak, limit: capacity, growths, .. } = pool.limiter.usage;
            add(MemoryKind::Pool, pool.name.clone(), BufferUsage { len, peak, capacity, bytes: 0, growths });
        }
        MemoryReport(entries)
    }

    /// Starts all peaks and counters afresh, to measure one level on its own.
    pub fn reset_usage(&mut self) {
        for table in &mut self.storage.tables.list {
            (table.peak, table.growths) = (table.entities.len(), 0);
        }
        self.globals.iter_mut().for_each(|(_, global)| global.reset_usage());
        self.queues.list.iter_mut().flatten().for_each(|queue| queue.reset_usage());
        self.pools.list.iter_mut().for_each(|pool| pool.limiter.reset_usage());
    }

    pub(crate) fn table_name(&self, table: &Table) -> String {
        let names = table.stores.iter().map(|&id| Short(self.storage.stores.types.list[id].name).to_string());
        format!("({})", names.collect::<Vec<_>>().join(", "))
    }
}
