//! What is left of the limits while one save is read.

use super::fault::Fault;
use crate::schema::limits::{Limits, MEMORY_PER_BYTE};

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
    #[inline(always)]
    pub(super) fn elements(self, len: u64) -> u64 {
        len * self.each + self.spare
    }

    /// The memory for `len` elements of this size.
    #[inline]
    pub(crate) fn bytes(self, len: u64, size: usize) -> u64 {
        len.saturating_mul(self.each).saturating_add(self.spare).saturating_mul(size as u64)
    }
}

/// Whether a collection is a `Vec`, the commonest and the most compact. If its name ever changes, it is only counted
/// for more than it takes.
#[inline(always)]
pub(super) fn is_a_vec<C>() -> bool {
    core::any::type_name::<C>().starts_with("alloc::vec::Vec<")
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
    #[inline(always)]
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
