//! The limits on what a save may claim.

use crate::error::Error;

/// How much of [`Limits::memory`] each byte of the input earns.
pub(crate) const MEMORY_PER_BYTE: u64 = 32;

/// How much a load, a merge, a text or a delta accepts. Set them with [`Schema::limits`](crate::Schema::limits).
///
/// The defaults are far above real games, and bound memory to about 1 GiB plus a multiple of the input. Use
/// [`untrusted`](Self::untrusted) for files from other players.
///
/// Saving never fails on a limit, since that would lose the game: a save that is past one loads once the limit is
/// raised. [`Schema::check_step`](crate::Schema::check_step) reports such a world in your tests.
///
/// ```
/// use slotworld::{Limits, Schema};
///
/// let mut limits = Limits::untrusted();
/// limits.bytes = 1 << 20;
/// let schema = Schema::new().limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a save or a delta. The default is 8 GiB.
    pub bytes: u64,
    /// Its slots: live, free and retired. The default is 2²⁷.
    pub entities: u64,
    /// Its mixes of components. Each costs 24 bytes per component type. The default is 2²⁷.
    pub tables: u64,
    /// The elements of all sequences and maps in its values. The default is 2³².
    pub elements: u64,
    /// The memory for elements that take no bytes in the save, such as `()`, each counted as at
    /// least one byte. The save earns 16 more for each byte of its own. The default is 256 KiB.
    pub empty_elements: u64,
    /// How deep options, sequences, maps and enums nest in a value. The default is 128.
    pub depth: u32,
    /// As `empty_elements`, for events that take no bytes in the save. The default is 256 MiB.
    pub empty_events: u64,
    /// The memory for its decoded values and its tables, beyond the 32 bytes that each byte of the input
    /// earns. The default is 1 GiB.
    pub memory: u64,
    /// How high it can raise the limit of an entity pool or a `Pool` resource. A limit that the world's
    /// pool has already is always accepted. The default is 2²⁷.
    pub pool_limit: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            bytes: 1 << 33,
            entities: 1 << 27,
            tables: 1 << 27,
            elements: 1 << 32,
            empty_elements: 1 << 18,
            depth: 128,
            empty_events: 1 << 28,
            memory: 1 << 30,
            pool_limit: 1 << 27,
        }
    }
}

impl Limits {
    /// For bytes that were written from a world just now, and so hold no more than that world does. A type that
    /// misreads its own bytes can still claim endless elements that take none, which is why those keep a limit.
    pub(crate) const OWN_VALUES: Self = Self {
        bytes: u64::MAX,
        entities: u64::MAX,
        tables: u64::MAX,
        elements: u64::MAX,
        empty_elements: 1 << 32,
        depth: u32::MAX,
        empty_events: u64::MAX,
        memory: u64::MAX,
        pool_limit: u64::MAX,
    };

    /// Limits for files from other players. Under them a load, a merge or a text holds at most 128 times
    /// the size of its input plus 48 MiB, and is refused before it takes more. What a game's own
    /// conversions, migrations and hooks allocate comes on top.
    ///
    /// They allow 256 MiB of `bytes`, 2²² `entities`, 2¹⁶ `tables`, 1 MiB of `empty_events`, 16 MiB of
    /// `memory` and a `pool_limit` of 2¹⁶. The others are the defaults.
    #[must_use]
    pub fn untrusted() -> Self {
        Self {
            bytes: 1 << 28,
            entities: 1 << 22,
            tables: 1 << 16,
            empty_events: 1 << 20,
            memory: 1 << 24,
            pool_limit: 1 << 16,
            ..Self::default()
        }
    }

    /// For reading a new save back. Reading takes more stack than writing, and an overflow would lose the game, so
    /// the depth stays one that a load is trusted with.
    pub(crate) fn for_saving(&self) -> Self {
        Self { depth: self.depth.max(Self::default().depth), ..Self::OWN_VALUES }
    }

    /// Fails if a save raises a pool's limit too far from the `current` one.
    pub(crate) fn check_pool(&self, saved: usize, current: usize) -> Result<(), Error> {
        if saved <= current { Ok(()) } else { within(saved as u64, self.pool_limit, "pool_limit") }
    }
}

/// Fails if `amount` is past the limit of this name.
pub(crate) fn within(amount: u64, max: u64, limit: &'static str) -> Result<(), Error> {
    if amount <= max { Ok(()) } else { Err(Error::LimitExceeded { limit, max }) }
}
