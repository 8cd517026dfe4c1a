//! The list of workloads, with their sizes, units and targets.

use crate::drive::{FRAMES, SPREAD_ENTITIES};
use crate::job::{Job, Loop, Uneven};
use crate::target::Aim;
use crate::target::Target::{self, AtMost, Times, TimesFastest, Within};

/// Which figure a workload reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The fastest sample.
    Minimum,
    /// The median sample, with the 99th percentile beside it.
    Median,
    /// Heap bytes held.
    Heap,
}

/// How the nanoseconds or bytes of one call become the printed figure.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub label: &'static str,
    /// Whether the figure is divided by the workload's size.
    pub per_item: bool,
    /// The frames in one call.
    pub frames: u32,
    scale: f64,
}

impl Unit {
    pub(crate) fn divisor(&self, size: u32) -> f64 {
        self.scale * f64::from(self.frames) * if self.per_item { size.into() } else { 1.0 }
    }
}

const PER_ENTITY: Unit = Unit { label: "ns per entity", per_item: true, frames: 1, scale: 1.0 };
const PER_VALUE: Unit = Unit { label: "ns per value", ..PER_ENTITY };
const PER_EDGE: Unit = Unit { label: "ns per edge", ..PER_ENTITY };
const PER_SYSTEM: Unit = Unit { label: "ns per system", frames: FRAMES, ..PER_ENTITY };
const BYTES: Unit = Unit { label: "bytes per entity", ..PER_ENTITY };
const PER_SPREAD_ENTITY: Unit = Unit { per_item: false, scale: SPREAD_ENTITIES as f64, ..PER_ENTITY };
const PER_QUERY: Unit = Unit { label: "ns per query", per_item: false, frames: FRAMES, scale: 1.0 };
const PER_FRAME: Unit = Unit { label: "µs per frame", per_item: false, frames: 1, scale: 1e3 };
const PER_SHORT_FRAME: Unit = Unit { frames: FRAMES, ..PER_FRAME };
const MILLIS: Unit = Unit { label: "ms", scale: 1e6, ..PER_FRAME };

const PER_ITEM: Unit = Unit { label: "ns each", ..PER_ENTITY };

const IN_CACHE: &[u32] = &[10_000];
const USUAL: &[u32] = &[10_000, 1_000_000];
const LARGE: &[u32] = &[100_000, 1_000_000];
const GROWING: &[u32] = &[10_000, 100_000, 1_000_000, 10_000_000];
const STILL: &[u32] = &[20_000, 200_000, 2_000_000];
const TABLES: &[u32] = &[10, 100, 1_000];

#[derive(Debug)]
pub struct Workload {
    pub name: &'static str,
    pub about: &'static str,
    pub job: Job,
    pub sizes: &'static [u32],
    pub unit: Unit,
    pub metric: Metric,
    pub target: Option<Target>,
    /// The targets that are for one size only, or for a variant of slotworld.
    pub aims: &'static [Aim],
}

impl Workload {
    /// Whether this measures slotworld alone, against itself at other sizes.
    pub fn is_growth(&self) -> bool {
        self.name.starts_with("grow_")
    }

    /// The larger the world, the less a second sample gains from the caches, unless most of it stands still.
    pub(crate) fn samples_per_turn(&self, size: u32) -> u32 {
        use Job::*;
        let least = if matches!(self.job, StillRollback | StillSteps | StillTick | StillObserver | StillSend)
        {
            4
        } else {
            1
        };
        (400_000 / size).clamp(least, 8)
    }

    /// Short calls that need no preparation are timed in groups, to hide the cost of the clock.
    pub(crate) fn calls_per_sample(&self, size: u32) -> u32 {
        use Job::*;
        match self.job {
            ForEach | ForLoop | Slices | Fragmented | ArenaIterate | ParallelLight | Loop(_) | TinyTables => {
                100_000_u32.div_ceil(size)
            }
            _ => 1,
        }
    }

    const fn new(name: &'static str, job: Job, about: &'static str) -> Self {
        Self {
            name,
            about,
            job,
            sizes: USUAL,
            unit: PER_ENTITY,
            metric: Metric::Minimum,
            target: None,
            aims: &[],
        }
    }

    const fn at(self, sizes: &'static [u32], unit: Unit) -> Self {
        Self { sizes, unit, ..self }
    }

    const fn by(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    const fn aim(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    const fn aims(self, aims: &'static [Aim]) -> Self {
        Self { aims, ..self }
    }
}

pub static WORKLOADS: &[Workload] = &[
    Workload::new("spawn", Job::Spawn, "Spawn 4 components, one by one, into a cleared world")
        .aim(TimesFastest(1.2)),
    Workload::new("spawn_fresh", Job::SpawnFresh, "Spawn one by one into a new world, with nothing reserved"),
    Workload::new("spawner", Job::Spawner, "Spawn one by one through a typed spawner").aim(TimesFastest(2.5)),
    Workload::new("spawn_batch", Job::SpawnBatch, "Spawn a batch of tuples").aim(TimesFastest(2.0)),
    Workload::new("spawn_columns", Job::SpawnColumns, "Fill whole columns and spawn from them")
        .aim(Times(1.0, "hecs")),
    Workload::new("despawn", Job::Despawn, "Despawn one by one, in a random order"),
    Workload::new("for_each", Job::ForEach, "Iterate pos += vel with for_each").aim(TimesFastest(2.0)),
    Workload::new("for_loop", Job::ForLoop, "Iterate pos += vel with a plain for").aim(Times(1.0, "hecs")),
    Workload::new("slices", Job::Slices, "Iterate pos += vel over slices, as flat f32")
        .aim(Within(5.0, "limit")),
    Workload::new("loop_scaled", Job::Loop(Loop::Scaled), "pos += vel * dt")
        .at(IN_CACHE, PER_ENTITY)
        .aim(Times(2.5, "hecs")),
    Workload::new("loop_steering", Job::Loop(Loop::Steering), "Steer towards a point, with a square root")
        .at(IN_CACHE, PER_ENTITY)
        .aim(Within(5.0, "slotworld-iterator")),
    Workload::new("loop_one_field", Job::Loop(Loop::OneField), "Add one field of three")
        .at(IN_CACHE, PER_ENTITY)
        .aim(Within(5.0, "slotworld-iterator")),
    Workload::new("loop_vec2", Job::Loop(Loop::Vec2), "pos += vel * dt with glam's Vec2")
        .at(IN_CACHE, PER_ENTITY)
        .aim(Within(5.0, "slotworld-iterator")),
    Workload::new("loop_vec3", Job::Loop(Loop::Vec3), "pos += vel * dt with glam's Vec3")
        .at(IN_CACHE, PER_ENTITY)
        .aim(Within(5.0, "slotworld-iterator")),
    Workload::new(
        "loop_normalised",
        Job::Loop(Loop::Normalised),
        "Move, then glam's normalize_or_zero, which branches",
    )
    .at(IN_CACHE, PER_ENTITY)
    .aim(Within(5.0, "slotworld-iterator")),
    Workload::new("loop_two_writes", Job::Loop(Loop::TwoWrites), "Change vel, and then pos += vel * dt")
        .at(IN_CACHE, PER_ENTITY)
        .aim(Within(5.0, "slotworld-iterator")),
    Workload::new(
        "loop_two_normalised",
        Job::Loop(Loop::TwoWritesNormalised),
        "The same, where the change is normalize_or_zero",
    )
    .at(IN_CACHE, PER_ENTITY)
    .aim(Within(5.0, "slotworld-iterator")),
    Workload::new("loop_wide", Job::Loop(Loop::Wide), "Entity, nested and optional terms, and a filter")
        .at(IN_CACHE, PER_ENTITY)
        .aim(Within(5.0, "slotworld-iterator")),
    Workload::new(
        "loop_in_system",
        Job::Loop(Loop::InSystem),
        "pos += vel * dt with par_for_each in a system",
    )
    .at(IN_CACHE, PER_ENTITY)
    .aim(Within(5.0, "slotworld-iterator")),
    Workload::new("fragmented", Job::Fragmented, "Iterate one component over 26 tables of 20 rows")
        .at(&[520], PER_ENTITY)
        .aim(Times(1.0, "hecs")),
    Workload::new("world_get", Job::WorldGet, "Random get on the world").aim(Times(1.1, "bevy_ecs")),
    Workload::new("query_get", Job::QueryGet, "Random get through a query").aim(Times(1.0, "hecs")),
    Workload::new("by_name_get", Job::GetByName, "Random get of a number by name, among 32 types")
        .at(&[10_000], PER_ENTITY)
        .aim(Within(500.0, "slotworld-typed")),
    Workload::new("by_name_set", Job::SetByName, "Random set of a number by name, against a typed get")
        .at(&[10_000], PER_ENTITY)
        .aim(Within(500.0, "slotworld-typed")),
    Workload::new("insert_remove", Job::Toggle, "Insert a component on each entity, then remove it")
        .aim(Times(2.0, "hecs"))
        .aims(&[
            Aim::of("slotworld-sparse", Times(1.0, "sparsey")),
            Aim::of("slotworld-sparse-mut", Times(1.25, "sparsey")),
        ]),
    Workload::new("insert_remove_batch", Job::ToggleBatch, "Insert and remove a component as batches")
        .aim(Times(5.0, "hecs")),
    Workload::new("relation_retarget", Job::Retarget, "Give each source another target, of a tenth as many")
        .at(IN_CACHE, PER_EDGE)
        .aim(Times(4.0, "bevy_ecs")),
    Workload::new("relation_despawn", Job::DespawnTargets, "Despawn those targets; the sources stay")
        .at(IN_CACHE, PER_EDGE)
        .aim(Times(4.0, "bevy_ecs")),
    Workload::new("churn_bulk", Job::ChurnBulk, "Despawn a random 2%, spawn 2% and move, with bulk calls")
        .at(LARGE, PER_FRAME)
        .aim(Times(1.2, "hecs")),
    Workload::new("churn_singly", Job::ChurnSingly, "Despawn a random 2%, spawn 2% and move, one by one")
        .at(LARGE, PER_FRAME)
        .aim(Times(1.15, "hecs")),
    Workload::new("heavy", Job::Heavy, "A heavy parallel loop on 2 threads")
        .aim(Times(1.85, "slotworld-serial")),
    Workload::new(
        "uneven_last_quarter",
        Job::Uneven(Uneven::LastQuarter),
        "A parallel loop with commands, whose last quarter is costly",
    )
    .at(IN_CACHE, PER_FRAME)
    .aim(Within(15.0, "rayon")),
    Workload::new(
        "uneven_cheap_start",
        Job::Uneven(Uneven::CheapStart),
        "A parallel loop with commands, whose first 2% are cheap",
    )
    .at(IN_CACHE, PER_FRAME)
    .aim(Within(15.0, "rayon")),
    Workload::new(
        "uneven_two_rows",
        Job::Uneven(Uneven::AllRowsNoCommands),
        "A parallel loop of two heavy rows",
    )
    .at(&[2], PER_FRAME)
    .aim(Within(15.0, "rayon")),
    Workload::new("uneven_two_rows_commands", Job::Uneven(Uneven::AllRows), "The same with commands")
        .at(&[2], PER_FRAME)
        .aim(Within(15.0, "rayon")),
    Workload::new("systems", Job::Systems, "Run 20 systems of 10 rows each")
        .at(&[20], PER_SHORT_FRAME)
        .aim(TimesFastest(1.0)),
    Workload::new("capture", Job::Capture, "Copy a world of Pos, Vel and Life to a checkpoint")
        .at(LARGE, MILLIS)
        .aim(Times(4.0, "shipyard")),
    Workload::new("restore", Job::Restore, "Copy a checkpoint back to the world")
        .at(LARGE, MILLIS)
        .aim(Times(4.0, "shipyard")),
    Workload::new("save", Job::Save, "Save into a reused buffer; hecs has no integrity check")
        .at(LARGE, MILLIS)
        .aim(Times(1.0, "hecs")),
    Workload::new("load", Job::Load, "Load from bytes").at(LARGE, MILLIS).aim(Times(1.0, "hecs")),
    Workload::new("checksum", Job::Checksum, "Checksum a world")
        .at(LARGE, MILLIS)
        .aim(Times(1.0, "slotworld-save")),
    Workload::new("rollback", Job::Rollback, "Restore, then 8 steps with a capture and a checksum each")
        .at(&[20_000], PER_FRAME)
        .by(Metric::Median)
        .aims(&[Aim::of("slotworld-tracked", Within(15.0, "slotworld"))]),
    Workload::new("still_rollback", Job::StillRollback, "A rollback frame with this many still entities")
        .at(STILL, PER_FRAME)
        .aims(&[
            Aim::at(20_000, Times(2.5, "slotworld-untracked")),
            Aim::at(200_000, Times(10.0, "slotworld-untracked")),
            Aim::at(2_000_000, Times(40.0, "slotworld-untracked")),
        ]),
    Workload::new("still_steps", Job::StillSteps, "The 8 steps of that frame alone").at(STILL, PER_FRAME),
    Workload::new("still_tick", Job::StillTick, "One such step and a tick, with Hp tracked")
        .at(&[200_000], PER_FRAME)
        .aim(Times(10.0, "slotworld-untracked")),
    Workload::new(
        "still_observer",
        Job::StillObserver,
        "One such step and an observer's or a watcher's update",
    )
    .at(&[200_000], PER_FRAME)
    .aim(Times(10.0, "slotworld-untracked"))
    .aims(&[
        Aim::of("slotworld-watch-hp", Within(0.0, "slotworld")),
        Aim::of("slotworld-watch-pos", Within(0.0, "slotworld")),
    ]),
    Workload::new("still_send", Job::StillSend, "One such step, sent to a replica as a delta")
        .at(&[200_000], PER_FRAME)
        .aim(Times(15.0, "slotworld-save")),
    Workload::new("memory", Job::Memory, "Heap held for Pos and Vel, spawned one by one")
        .at(&[1_000_000], BYTES)
        .by(Metric::Heap)
        .aim(AtMost(42.0)),
    Workload::new("memory_batch", Job::MemoryBatch, "Heap held for Pos and Vel, spawned as a batch")
        .at(USUAL, BYTES)
        .by(Metric::Heap)
        .aim(AtMost(42.0)),
    Workload::new("arena_insert", Job::ArenaInsert, "Insert 24-byte values into a cleared arena")
        .at(USUAL, PER_VALUE)
        .aim(Times(1.0, "DenseSlotMap")),
    Workload::new("arena_get", Job::ArenaGet, "Random get in an arena")
        .at(USUAL, PER_VALUE)
        .aim(Times(0.8, "DenseSlotMap")),
    Workload::new("arena_iterate", Job::ArenaIterate, "Iterate an arena that is 10% full")
        .at(&[1_000, 100_000], PER_VALUE)
        .aim(Times(1.0, "DenseSlotMap")),
    Workload::new("pool", Job::Pool, "Release the oldest object that owns a buffer, and acquire one")
        .at(USUAL, PER_VALUE),
    Workload::new("grow_spawn", Job::Spawn, "Spawn 4 components, one by one").at(GROWING, PER_ENTITY),
    Workload::new("grow_iterate", Job::ForEach, "Iterate pos += vel").at(GROWING, PER_ENTITY),
    Workload::new("grow_save", Job::Save, "Save; the heap includes the file").at(GROWING, PER_ENTITY),
    Workload::new("grow_load", Job::Load, "Load; the heap includes the file").at(GROWING, PER_ENTITY),
    Workload::new("grow_tables_spawn", Job::TablesSpawn, "Spawn 100,000 entities into this many tables")
        .at(TABLES, PER_SPREAD_ENTITY),
    Workload::new("grow_tables_iterate", Job::TablesIterate, "Iterate 100,000 entities in this many tables")
        .at(TABLES, PER_SPREAD_ENTITY),
    Workload::new("grow_tables_narrow", Job::TablesNarrow, "Query 10 entities beside this many other tables")
        .at(TABLES, PER_QUERY),
    Workload::new("grow_tables_get", Job::TablesGet, "Random get among 100,000 entities in this many tables")
        .at(TABLES, PER_SPREAD_ENTITY),
    Workload::new(
        "grow_tables_insert_remove",
        Job::TablesToggle,
        "Insert and remove across this many tables",
    )
    .at(TABLES, PER_SPREAD_ENTITY),
    Workload::new("grow_systems", Job::Systems, "Run this many systems, over 20 component types")
        .at(&[20, 200], PER_SYSTEM),
    Workload::new("grow_after_peak", Job::AfterPeak, "Run systems on 10 entities that are left of this many")
        .at(&[1_000_000], PER_SHORT_FRAME)
        .aim(Within(25.0, "slotworld-fresh")),
    Workload::new("grow_pool", Job::Pool, "Release and acquire in a pool of this many slots")
        .at(&[1_000, 1_000_000], PER_VALUE),
    Workload::new("grow_parallel", Job::ParallelLight, "pos += vel with par_for_each, against for_each")
        .at(&[100, 10_000, 1_000_000], PER_ENTITY)
        .aim(Within(25.0, "slotworld-serial")),
    Workload::new("grow_parallel_tables", Job::TinyTables, "The same over tables of two rows")
        .at(&[20_000], PER_ENTITY)
        .aim(Within(25.0, "slotworld-serial")),
    Workload::new("grow_scene", Job::Scene, "Save 10 entities beside a pool and a family of this many")
        .at(USUAL, PER_FRAME),
    Workload::new("grow_add_systems", Job::AddSystems, "Add this many systems to a schedule")
        .at(&[100, 1_000, 10_000], PER_ITEM),
    Workload::new("grow_budget", Job::ApplyBudget, "Apply a budget of this many tables")
        .at(&[1_500, 15_000], PER_ITEM),
    Workload::new("grow_diff_types", Job::DiffTypes, "Diff 100,000 entities under this many declared types")
        .at(&[1, 101], MILLIS),
    Workload::new(
        "grow_checksum_types",
        Job::ChecksumTypes,
        "Save and checksum 4,096 small tables beside this many unused types",
    )
    .at(&[1, 101], MILLIS),
    Workload::new("grow_one_link", Job::ChecksumOneLink, "Checksum a world with one link and one lifetime")
        .at(&[700_000], MILLIS)
        .aim(Within(5.0, "slotworld-fresh")),
    Workload::new(
        "grow_evictions",
        Job::Evictions,
        "This many commands spawn into a full least-important pool of 100,000",
    )
    .at(&[1, 1_000], MILLIS),
    Workload::new(
        "grow_lifetimes",
        Job::Lifetimes,
        "Tick and replace 100 expired entities, beside this many long lifetimes",
    )
    .at(USUAL, PER_FRAME),
    Workload::new("grow_tracking", Job::Tracking, "Change one value in 50, then tick with the type tracked")
        .at(USUAL, PER_ENTITY),
];
