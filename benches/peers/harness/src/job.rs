//! The kinds of work that a contender may be asked to do.

/// One kind of work. [`WORKLOADS`](crate::workloads::WORKLOADS) describes each and gives its sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Spawn,
    SpawnFresh,
    Spawner,
    SpawnBatch,
    SpawnColumns,
    ForEach,
    ForLoop,
    Slices,
    Fragmented,
    WorldGet,
    QueryGet,
    GetByName,
    SetByName,
    Toggle,
    ToggleBatch,
    Retarget,
    DespawnTargets,
    ChurnBulk,
    ChurnSingly,
    Heavy,
    Systems,
    Capture,
    Restore,
    Save,
    Load,
    Checksum,
    Rollback,
    StillRollback,
    StillSteps,
    StillTick,
    StillObserver,
    Memory,
    MemoryBatch,
    ArenaInsert,
    ArenaGet,
    ArenaIterate,
    Pool,
    TablesSpawn,
    TablesIterate,
    TablesNarrow,
    TablesGet,
    TablesToggle,
    AfterPeak,
    ParallelLight,
    Loop(Loop),
    Uneven(Uneven),
    TinyTables,
    Scene,
    AddSystems,
    ApplyBudget,
    DiffTypes,
    ChecksumTypes,
    ChecksumOneLink,
    Evictions,
    Lifetimes,
    Tracking,
}

/// The body, the types and the form of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loop {
    Scaled,
    Steering,
    OneField,
    Vec2,
    Vec3,
    Normalised,
    Wide,
    InSystem,
}

/// Where the costly rows of a parallel loop are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uneven {
    LastQuarter,
    CheapStart,
    AllRows,
    AllRowsNoCommands,
}
