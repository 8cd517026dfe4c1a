//! The memory report.

use crate::storage::GlobalKind;
use crate::support::reserve::BufferUsage;
use crate::world::state::World;
use crate::world::timeline::Timeline;
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt;

/// What a [`MemoryEntry`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The entity table, which has a slot for each entity.
    Slots,
    /// The rows of one mix of components.
    Table,
    /// The events of one type.
    Events,
    /// One system's commands.
    Commands,
    /// An entity pool. Its capacity is its limit, and its rows are counted under tables.
    Pool,
    /// The records of the entities that have a parent or a child.
    Hierarchy,
    /// The records of the entities that have a lifetime.
    Lifetimes,
    /// The records of the entities that are in a pool.
    Members,
    /// The change record of one tracked type, with its copy of the values.
    Changes,
    /// What the world keeps for its observers. Each [`Observer`](crate::Observer) also has memory of its own.
    Observers,
    /// One resource.
    Resource,
    /// The world's lists of its tables, types, pools and systems, and of the sets that each entity is in.
    Index,
    /// The sparse components of one type.
    Sparse,
    /// The edges of one relation.
    Relation,
    /// The buffers that making and applying deltas reuse. A world that has done neither has no such line.
    Deltas,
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
        // What grows along with a table is not a cause of its own.
        let a_table_grew = entries.iter().any(|table| table.growths > 0);
        let follower = |usage: BufferUsage| BufferUsage {
            growths: if a_table_grew { 0 } else { usage.growths },
            ..usage
        };
        entries.insert(
            0,
            MemoryEntry::new(MemoryKind::Slots, "entities", follower(self.storage.slots().usage())),
        );

        entries.extend(self.global_entries(GlobalKind::Events, MemoryKind::Events));
        for (sizes, usage) in self.queues.usage() {
            let entry = MemoryEntry::new(MemoryKind::Commands, &sizes.name, usage);
            entries.push(MemoryEntry { is_unclaimed: !sizes.is_claimed, ..entry });
        }
        let pools = &self.attached.pools;
        entries.extend(
            pools.list.iter().map(|pool| MemoryEntry::new(MemoryKind::Pool, pool.name(), pool.usage())),
        );

        let [hierarchy, lifetimes, members] = self.attached.usage();
        entries.extend([
            MemoryEntry::new(MemoryKind::Hierarchy, "parents and children", hierarchy),
            MemoryEntry::new(MemoryKind::Lifetimes, "deadlines", lifetimes),
            MemoryEntry::new(MemoryKind::Members, "pools' members", follower(members)),
            MemoryEntry::new(MemoryKind::Observers, "births", self.timeline.usage()),
        ]);
        entries.extend(self.global_entries(GlobalKind::Sparse, MemoryKind::Sparse));
        entries.extend(self.global_entries(GlobalKind::Relation, MemoryKind::Relation));
        entries.extend(self.global_entries(GlobalKind::Changes, MemoryKind::Changes));
        entries.extend(self.global_entries(GlobalKind::Resource, MemoryKind::Resource));
        if let bytes @ 1.. = self.delta_buffers.bytes.iter().sum() {
            entries.push(MemoryEntry::new(
                MemoryKind::Deltas,
                "buffers",
                BufferUsage { bytes, ..BufferUsage::default() },
            ));
        }

        let bytes = Timeline::OWN_BYTES
            + self.storage.own_bytes()
            + self.globals.own_bytes()
            + self.queues.own_bytes()
            + pools.own_bytes();
        #[cfg(feature = "serde")]
        let bytes = bytes + size_of_val(&*self.audit_cursors);
        let index = BufferUsage { bytes, ..BufferUsage::default() };
        entries.push(MemoryEntry::new(MemoryKind::Index, "tables and types", index));
        MemoryReport(entries)
    }

    fn global_entries(&self, of: GlobalKind, kind: MemoryKind) -> impl Iterator<Item = MemoryEntry> {
        self.globals.iter().filter(move |(_, global)| global.kind() == of).map(move |(key, global)| {
            let mut entry = MemoryEntry::new(kind, self.global_name(key, global), global.usage());
            entry.bytes += size_of_val(global);
            entry
        })
    }

    /// Starts all peaks and counters afresh, to measure one level on its own.
    pub fn reset_usage(&mut self) {
        self.is_playing = true;
        self.storage.reset_usage();
        self.attached.reset_usage();
        self.timeline.reset_usage();
        self.queues.reset_usage();
        self.globals.iter_mut().for_each(|(_, global)| global.reset_usage());
    }
}
