//! The crate's error type and its messages.

use crate::handle::Entity;
#[cfg(feature = "serde")]
use crate::support::name::RUN_TIME_TYPE;
use crate::support::name::Short;
use crate::support::reserve::MAX_RESERVE;
use alloc::{boxed::Box, collections::TryReserveError, string::String, vec::Vec};
use core::fmt;

/// Why an operation failed. Unless its documentation says otherwise, it changed nothing.
///
/// The errors that a frame meets in normal play, such as a stale handle or a full pool, do not
/// allocate.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The entity was despawned, or never existed in this world.
    NoSuchEntity(Entity),
    /// The entity lives, but lacks a component or fails the query's filter.
    NoMatch(Entity),
    /// A handle's value is no longer in its arena or pool.
    StaleHandle,
    /// One handle was given twice where the borrows must be distinct.
    SameHandle,
    /// A query was to match exactly one entity.
    #[non_exhaustive]
    NotSingle {
        /// The Rust type of the query's data and filter.
        query: &'static str,
        /// How many it matched.
        matches: usize,
    },
    /// The link would make an entity its own ancestor.
    #[non_exhaustive]
    HierarchyLoop {
        /// The entity that was to get a parent.
        child: Entity,
        /// The parent: the child itself or one of its descendants.
        parent: Entity,
    },
    /// The columns given to [`World::spawn_columns`](crate::World::spawn_columns) differ in length.
    UnevenColumns,
    /// A pool is at its limit, and its policy made no room.
    #[non_exhaustive]
    PoolFull {
        /// The pool's limit.
        limit: usize,
        /// The name of the entity pool, if it refused a merge or a duplicate, where the call does not show which.
        pool: Option<String>,
    },
    /// The world has no such pool.
    #[non_exhaustive]
    UnknownPool {
        /// The pool's name, or its id where the name is not known.
        pool: String,
        /// The names of the entity pools that the world has.
        known: Vec<String>,
    },
    /// A pool's settings contradict each other.
    #[non_exhaustive]
    InvalidPool {
        /// What is wrong.
        reason: String,
    },
    /// A relation's rules contradict those that it has already, or its edges.
    #[non_exhaustive]
    InvalidRelation {
        /// The Rust type of its edges' values.
        type_name: &'static str,
        /// What is wrong.
        reason: String,
    },
    /// A pool limit, a budget or a save asks for more than can be reserved.
    #[non_exhaustive]
    TooLarge {
        /// The number of items asked for.
        requested: u64,
    },
    /// A system borrows a type mutably and also borrows it a second time.
    #[non_exhaustive]
    Conflict {
        /// The system's name.
        system: String,
        /// The Rust type.
        type_name: &'static str,
        #[doc(hidden)]
        advice: &'static str,
    },
    /// A run condition has a parameter that writes.
    #[non_exhaustive]
    ConditionWrites {
        /// The name of the system that the condition guards.
        system: String,
        /// The Rust type.
        type_name: &'static str,
    },
    /// A schedule's phase has no place in the order: it was never declared, it was declared in two ways, or
    /// its place depends on itself.
    #[non_exhaustive]
    InvalidPhase {
        /// The phase's name.
        phase: String,
        /// What is wrong.
        reason: String,
    },
    /// A system needs a resource that the world lacks.
    #[non_exhaustive]
    MissingResource {
        /// The system's name.
        system: String,
        /// The Rust type.
        type_name: &'static str,
    },
    /// A system reads the changes of a type that the world does not track.
    #[non_exhaustive]
    NotTracked {
        /// The system's name.
        system: String,
        /// The Rust type.
        type_name: &'static str,
    },
    /// A system returned an error, or was not run because a parameter asks for a type in a way that could find nothing.
    #[non_exhaustive]
    System {
        /// The system's name.
        system: String,
        /// What it returned.
        source: Box<dyn core::error::Error + Send + Sync>,
    },
    /// The world holds a type that the schema does not declare.
    #[non_exhaustive]
    NotInSchema {
        /// The Rust type.
        type_name: &'static str,
        /// The name of a run-time type, which has no Rust type.
        run_time_name: Option<String>,
        #[doc(hidden)]
        advice: &'static str,
    },
    /// A snapshot was asked for while [`World::resource_scope`](crate::World::resource_scope) held a
    /// resource that is part of the game's state.
    #[non_exhaustive]
    ResourceInScope {
        /// The Rust type.
        type_name: &'static str,
    },
    /// A save or a capture was asked for inside a schedule, while earlier systems' commands had not applied.
    QueuedCommands,
    /// An [audit](crate::World::set_write_checks) found a value that was changed through a lock, an atomic or a shared
    /// `Arc`, so that a checkpoint, a digest or a delta would have been wrong.
    #[non_exhaustive]
    UntrackedWrite {
        /// The type's name in the schema.
        name: String,
        /// The Rust type.
        type_name: &'static str,
    },
    /// The schema's declarations contradict each other.
    #[non_exhaustive]
    InvalidSchema {
        /// What is wrong, with the name concerned.
        reason: String,
    },
    /// The shape of a run-time type is malformed, or a save's shape cannot be used to read its values.
    #[non_exhaustive]
    InvalidShape {
        /// The type's name.
        name: String,
        /// What is wrong.
        reason: String,
    },
    /// A run-time type was used as its kind, its layout or the running system does not allow.
    #[non_exhaustive]
    WrongUse {
        /// What is wrong, and the way out.
        reason: String,
    },
    /// The bytes do not start as a save does.
    NotASave,
    /// A later release of this library wrote the save or the delta.
    #[non_exhaustive]
    NewerFormat {
        /// Its format version.
        version: u32,
    },
    /// The save holds a kind of state that only a later release of this library can read.
    #[non_exhaustive]
    UnsupportedFeature {
        /// Its name in the save or the delta.
        feature: String,
    },
    /// The save is damaged, or describes an impossible state.
    #[non_exhaustive]
    Corrupt {
        /// What is wrong.
        reason: String,
    },
    /// A save, a budget or a call names a type that the schema does not have in that role.
    #[non_exhaustive]
    UnknownName {
        /// The name.
        name: String,
        /// The names that the schema has in that role.
        known: Vec<String>,
        #[doc(hidden)]
        advice: &'static str,
    },
    /// A type was saved at a version that no chain of migrations brings to the current one.
    #[non_exhaustive]
    Version {
        /// The type's name in the schema.
        name: String,
        /// Its version in the save.
        saved: u32,
        /// Its version in the schema.
        current: u32,
    },
    /// A save has a game version that no chain of upgrades brings to the current one.
    #[non_exhaustive]
    GameVersion {
        /// The version in the save.
        saved: u32,
        /// The version in the schema.
        current: u32,
        #[doc(hidden)]
        unread: u32,
    },
    /// An upgrade of a save failed.
    #[non_exhaustive]
    Upgrade {
        /// The game version that it reads.
        from: u32,
        /// Why it failed.
        source: Box<Error>,
    },
    /// A set-up or an upgrade has a reason of its own to fail. Make this error from a string, with `into`.
    #[non_exhaustive]
    Custom {
        /// That string.
        message: String,
    },
    /// A save or a delta was made with set-up that the world lacks, and that only code can give it.
    #[non_exhaustive]
    MissingSetUp {
        /// The name of the type concerned, in the schema.
        name: String,
        /// The Rust type.
        type_name: &'static str,
        /// The method of `World` that was called for it.
        call: &'static str,
    },
    /// The save of an earlier release, which `Schema::check_releases` has kept, no longer loads as it did.
    #[cfg(feature = "std")]
    #[non_exhaustive]
    ReleaseCheck {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong.
        reason: String,
    },
    /// A type has changed in a way that could lose or misread a saved value, and the schema does not say what to do.
    #[non_exhaustive]
    ShapeChanged {
        /// The type's name in the schema.
        name: String,
        /// Its shape in the save.
        saved: String,
        /// Its shape in this program.
        current: String,
        #[doc(hidden)]
        explanation: Box<str>,
    },
    /// A value could not be written, could not be read, or did not read back as it was written.
    #[non_exhaustive]
    Value {
        /// The type's name in the schema.
        name: String,
        /// The Rust type, or the words `run-time type` for a type that has none.
        type_name: &'static str,
        /// What went wrong.
        reason: String,
    },
    /// A save, a delta or a value goes past one of the schema's limits.
    #[non_exhaustive]
    LimitExceeded {
        /// The name of the field of `Limits`.
        limit: &'static str,
        /// Its value.
        max: u64,
    },
    /// A delta is damaged or cut short, describes an impossible state, or is no delta at all.
    #[non_exhaustive]
    InvalidDelta {
        /// What is wrong.
        reason: String,
    },
    /// A delta was made for another state than the world has.
    #[non_exhaustive]
    WrongBase {
        /// The digest of the state that it changes.
        base: u64,
        /// The digest of the state that it gives.
        result: u64,
        /// The digest of the world.
        found: u64,
        #[doc(hidden)]
        advice: &'static str,
    },
    /// A delta was made with another version of a type than the schema has. Deltas are not migrated.
    #[non_exhaustive]
    DeltaVersion {
        /// Which versions differ, as far as the delta tells.
        reason: String,
    },
    /// A scene cannot be a prefab.
    #[non_exhaustive]
    InvalidPrefab {
        /// Why not, and the way out.
        reason: String,
    },
    /// A scene, which is a save of chosen entities, was loaded as if it were a whole world.
    NotAWorld,
    /// The checkpoint holds no state.
    EmptyCheckpoint,
    /// The ring of checkpoints does not hold this frame.
    #[non_exhaustive]
    MissingFrame {
        /// The frame asked for.
        frame: u64,
    },
    /// Reading or writing failed.
    #[cfg(feature = "std")]
    #[non_exhaustive]
    Io {
        /// The file, if there was one.
        path: Option<std::path::PathBuf>,
        /// The system's error.
        source: std::io::Error,
    },
    /// A user's code, such as a `Serialize`, panicked on an autosave's thread. The previous save stands.
    #[non_exhaustive]
    AutosavePanicked {
        /// The panic's message.
        message: String,
    },
    /// An invariant check failed, which is a bug in this library.
    #[non_exhaustive]
    Invariant {
        /// The rule that does not hold.
        rule: &'static str,
    },
}

impl Error {
    #[cfg(feature = "serde")]
    #[cold]
    pub(crate) fn corrupt(reason: impl fmt::Display) -> Self {
        Self::Corrupt { reason: alloc::format!("{reason}") }
    }

    /// One step of an invariant check.
    pub(crate) fn unless(holds: bool, rule: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Invariant { rule }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEntity(entity) => write!(f, "entity {entity} is not alive"),
            Self::NoMatch(entity) => {
                write!(f, "entity {entity} lacks a component or fails the query's filter")
            }
            Self::StaleHandle => f.write_str("the handle's value has been removed"),
            Self::SameHandle => {
                f.write_str("the same handle was given twice; mutable borrows must be distinct")
            }
            Self::NotSingle { query, matches } => {
                write!(f, "expected one entity for `{}`, found {matches}; if that can be right, iterate", Short(query))
            }
            Self::HierarchyLoop { child, parent } => {
                write!(f, "making {parent} the parent of {child} would make {child} its own ancestor; remove the link that leads back first")
            }
            Self::UnevenColumns => {
                f.write_str("the columns differ in length; give each one value per entity")
            }
            Self::PoolFull { limit, pool: None } => write!(f, "the pool is full at its limit of {limit}"),
            Self::PoolFull { limit, pool: Some(pool) } => write!(
                f,
                "the new entities would take the pool `{pool}` past its limit of {limit}; \
                 despawn some of its members, or raise the limit with `World::set_pool_limit`"
            ),
            Self::UnknownPool { pool, known } => {
                write!(f, "the world has no pool `{pool}`; add it before it is used or loaded, as `Schema::new_world` does \
                for the pools of its `set_up`")?;
                if known.is_empty() { Ok(()) } else { write!(f, " (it has `{}`)", known.join("`, `")) }
            }
            Self::InvalidPool { reason } => write!(f, "invalid pool: {reason}"),
            Self::InvalidRelation { type_name, reason } => write!(f, "relation `{type_name}`: {reason}"),
            Self::TooLarge { requested } => {
                write!(f, "cannot reserve room for {requested} items; ask for fewer")
            }
            Self::Conflict { system, type_name, advice } => {
                write!(f, "system `{system}` borrows `{type_name}` twice, at least once mutably; {advice}")
            }
            Self::ConditionWrites { system, type_name } => {
                write!(
                    f,
                    "a run condition of system `{system}` writes `{type_name}`; conditions may only read"
                )
            }
            Self::InvalidPhase { phase, reason } => write!(f, "phase `{phase}` {reason}"),
            Self::MissingResource { system, type_name } => write!(
                f,
                "system `{system}` needs the resource `{type_name}`; \
                 insert it, or make the parameter an `Option`. If an old save has removed it, declare it with `resource_or`"
            ),
            Self::NotTracked { system, type_name } => {
                write!(f, "system `{system}` reads the changes of `{type_name}`; call `World::track` for it")
            }
            Self::System { system, source } => write!(f, "system `{system}` failed: {source}"),
            Self::NotInSchema { type_name, run_time_name, advice } => {
                write!(
                    f,
                    "`{}` is not in the schema; {advice}",
                    run_time_name.as_deref().unwrap_or(type_name)
                )
            }
            Self::ResourceInScope { type_name } => write!(
                f,
                "`resource_scope` has taken `{type_name}` out of the world, so its state is not whole; \
                 save, load, capture or restore after the scope has ended"
            ),
            Self::QueuedCommands => f.write_str(
                "systems have queued commands that have not applied, so the world's state is not whole; call \
                 `Schedule::flush` before adding the system that saves or captures, or do that after the run",
            ),
            Self::UntrackedWrite { name, type_name } => write!(
                f,
                "`{name}` (`{type_name}`) was changed through a shared reference, such as a lock, an atomic or an \
                 `Arc`, which snapshots cannot follow; change it through `&mut` and `Arc::make_mut`, or make it \
                 transient or local. If it has none of those, its `Clone` loses some of what it saves"
            ),
            Self::InvalidSchema { reason } => write!(f, "invalid schema: {reason}"),
            Self::InvalidShape { name, reason } => {
                write!(f, "the shape of `{name}` cannot be used: {reason}")
            }
            Self::WrongUse { reason } => f.write_str(reason),
            Self::NotASave => f.write_str(
                "not a slotworld save: the bytes are empty, or do not start with its magic number. A text must be \
                 converted with `from_text` first, and a delta is for `apply_delta`",
            ),
            Self::NewerFormat { version } => {
                write!(f, "the save or delta has format version {version}, which needs a later slotworld")
            }
            Self::UnsupportedFeature { feature } => {
                write!(f, "the file uses the feature `{feature}`, which needs a later slotworld")
            }
            Self::Corrupt { reason } => write!(f, "damaged save: {reason}"),
            Self::UnknownName { name, known, advice } => {
                write!(f, "unknown name `{name}`, expected one of [{}]{advice}", known.join(", "))
            }
            Self::Version { name, saved, current } if saved > current => {
                write!(
                    f,
                    "`{name}` was saved at version {saved}, newer than this program's version {current}; open it with \
                     the later release of the game"
                )
            }
            Self::Version { name, saved, current } => {
                write!(
                    f,
                    "`{name}` was saved at version {saved}, and no migration leads to version {current}; \
                     a migration or a split takes the version that it reads, as in `.migration_by_name({name:?}, {saved})`, \
                     and each later version needs one too"
                )
            }
            Self::GameVersion { saved, current, .. } if saved > current => {
                write!(f, "the save is of game version {saved}, and this game is only at version {current}; open \
                it with the later release")
            }
            Self::GameVersion { saved, current, unread } => write!(
                f,
                "the save is of game version {saved}, and no upgrade leads to version {current}; add \
                 `.upgrade({unread}, |world| Ok(()))`, with whatever that version needs"
            ),
            Self::Upgrade { from, source } => {
                write!(f, "the upgrade from game version {from} failed: {source}")
            }
            Self::Custom { message } => f.write_str(message),
            Self::MissingSetUp { name, type_name, call } => write!(
                f,
                "`{name}` was set up with `{call}`, and this world would play differently without that; call \
                 `world.{call}::<{}>()` first. To do without it, or only to look, make the world with `Schema::new_world`",
                Short(type_name)
            ),
            #[cfg(feature = "std")]
            Self::ReleaseCheck { path, reason } => write!(f, "{}: {reason}", path.display()),
            Self::ShapeChanged { name, saved, explanation, .. } => {
                write!(f, "`{name}` was saved as {saved} but {explanation}")
            }
            #[cfg(feature = "serde")]
            Self::Value { name, type_name: RUN_TIME_TYPE, reason } => write!(f, "`{name}`: {reason}"),
            Self::Value { name, type_name, reason } => write!(f, "`{name}` (`{type_name}`): {reason}"),
            Self::LimitExceeded { limit, max } => {
                write!(
                    f,
                    "the data goes past `Limits::{limit}`, which is {max}; if the data is sound, \
                     raise that field in a `Limits` and give it to `Schema::limits`"
                )
            }
            Self::InvalidDelta { reason } => write!(f, "invalid delta: {reason}"),
            Self::WrongBase { base, found, advice, .. } => write!(
                f,
                "the delta was made for another base: the state with digest {base:016x}, not {found:016x}{advice}"
            ),
            Self::DeltaVersion { reason } => write!(
                f,
                "the delta was made with other type versions: {reason}; only a whole save can be migrated"
            ),
            Self::InvalidPrefab { reason } => write!(f, "the scene cannot be a prefab: {reason}"),
            Self::NotAWorld => f.write_str(
                "the save is a scene, not a whole world; use `merge`, or give its text form a `slots` key",
            ),
            Self::EmptyCheckpoint => f.write_str("the checkpoint is empty; capture a world into it first"),
            Self::MissingFrame { frame } => {
                write!(f, "frame {frame} is not in the ring: it was never captured, or has been overwritten; \
                choose one that the ring holds, or make the ring longer")
            }
            #[cfg(feature = "std")]
            Self::Io { path: Some(path), source } => write!(f, "{}: {source}", path.display()),
            #[cfg(feature = "std")]
            Self::Io { path: None, source } => source.fmt(f),
            Self::AutosavePanicked { message } => write!(f, "the autosave panicked: {message}; the previous save stands"),
            Self::Invariant { rule } => write!(f, "broken invariant: {rule}; this is a bug in slotworld, so please report it"),
        }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Custom { message }
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        String::from(message).into()
    }
}

// Messages include their cause, so there is no `source` to print a second time.
impl core::error::Error for Error {}

/// Runs a reservation whose size comes from settings or a file, and so may be absurd.
pub(crate) fn checked_reserve(
    requested: u64,
    reserve: impl FnOnce(usize) -> Result<(), TryReserveError>,
) -> Result<(), Error> {
    if requested <= MAX_RESERVE as u64 && reserve(requested as usize).is_ok() {
        Ok(())
    } else {
        Err(Error::TooLarge { requested })
    }
}
