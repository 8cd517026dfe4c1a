//! The limits on what a save may claim, and the quota that counts against them while it is read.

use crate::error::Error;
use crate::support::fault::Fault;
use alloc::vec::Vec;
use core::any::type_name;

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
    ///
    /// At that depth, a debug build can need the 2 MiB of stack that Rust gives a new thread. The main thread on Windows
    /// has half of that.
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
    ///
    /// The bound also leaves out the growth of tables that a world had before a merge or a delta, a delta's record of
    /// what it removes, and whatever an `untagged`, `tag` or `flatten` type builds from serde's own buffers. For a
    /// delta, `entities` and `tables` bound the result, and `memory` what it adds.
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

#[derive(Clone, Copy)]
pub(crate) struct Quota {
    pub(crate) limits: Limits,
    elements: u64,
    empty_elements: u64,
    empty_events: u64,
    memory: u64,
}

/// Takes an amount from what is left of a limit, whose name and value are for the error.
#[inline]
fn spend(left: &mut u64, amount: u64, name: &'static str, max: u64) -> Result<(), Fault> {
    *left = left.checked_sub(amount).ok_or_else(|| Fault::limit(name, max))?;
    Ok(())
}

/// The most room that a collection takes, in elements: so many for each that it has, and so many more.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub(super) each: u64,
    pub(super) spare: u64,
}

impl Room {
    /// For any collection of the standard library. A hash table that grows holds its old room beside twice as
    /// much new room, and the smallest B-tree has room for eleven elements.
    pub(crate) const ANY: Self = Self { each: 3, spare: 8 };
    /// For a `Vec` that grows. It starts with room for four.
    pub(super) const DOUBLING: Self = Self { each: 2, spare: 2 };

    /// The room for a collection of this length, which is at most that of a slice.
    #[inline]
    pub(super) fn elements(self, len: u64) -> u64 {
        len * self.each + self.spare
    }

    /// The memory for `len` elements of this size.
    #[inline]
    pub(crate) fn bytes(self, len: u64, size: usize) -> u64 {
        len.saturating_mul(self.each).saturating_add(self.spare).saturating_mul(size as u64)
    }
}

/// Whether a collection is a `Vec`, the commonest and the most compact.
#[inline]
pub(super) fn is_a_vec<C>() -> bool {
    type_name::<Vec<()>>().strip_suffix("()>").is_some_and(|start| type_name::<C>().starts_with(start))
}

impl Quota {
    pub(crate) fn new(limits: Limits, input_len: usize) -> Self {
        let earned = |per_byte: u64| (input_len as u64).saturating_mul(per_byte);
        Self {
            limits,
            elements: limits.elements,
            empty_elements: limits.empty_elements.saturating_add(earned(16)),
            empty_events: limits.empty_events.saturating_add(earned(16)),
            memory: limits.memory.saturating_add(earned(MEMORY_PER_BYTE)),
        }
    }

    /// For bytes that the library has just written.
    pub(crate) fn unlimited() -> Self {
        Self::new(Limits { empty_elements: u64::MAX, ..Limits::OWN_VALUES }, 0)
    }

    /// Lets only this many bytes of the input earn memory: for a save that was made from a shorter text.
    pub(crate) fn earning_memory_for(self, input_len: usize) -> Self {
        Self { memory: self.memory.min(Self::new(self.limits, input_len).memory), ..self }
    }

    #[inline]
    pub(crate) fn spend_elements(&mut self, count: u64) -> Result<(), Fault> {
        spend(&mut self.elements, count, "elements", self.limits.elements)
    }

    /// Counts an element that took no bytes of the input, and takes this many in memory.
    pub(crate) fn spend_empty_element(&mut self, size: usize) -> Result<(), Fault> {
        spend(&mut self.empty_elements, size.max(1) as u64, "empty_elements", self.limits.empty_elements)
    }

    /// The same for some events.
    pub(crate) fn spend_empty_events(&mut self, count: usize, size: usize) -> Result<(), Fault> {
        let bytes = (count as u64).saturating_mul(size.max(1) as u64);
        spend(&mut self.empty_events, bytes, "empty_events", self.limits.empty_events)
    }

    /// Counts memory. Call it before the memory is taken.
    #[inline]
    pub(crate) fn spend_memory(&mut self, bytes: u64) -> Result<(), Fault> {
        spend(&mut self.memory, bytes, "memory", self.limits.memory)
    }

    /// Whether this much memory is left.
    #[inline]
    pub(super) fn affords(&self, bytes: u64) -> bool {
        bytes <= self.memory
    }
}

#[cfg(test)]
mod tests {
    use super::is_a_vec;
    use alloc::{collections::VecDeque, vec::Vec};

    #[test]
    fn a_vec_is_known_by_its_name() {
        assert!(is_a_vec::<Vec<u8>>() && !is_a_vec::<VecDeque<Vec<u8>>>());
    }
}
