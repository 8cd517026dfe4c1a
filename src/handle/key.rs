//! The untyped handle.

use core::{cmp::Ordering, fmt, num::NonZeroU64};

/// A slot's index and generation, both counted from 1.
///
/// It is one word: the slot's version above its index, as in slotmap's keys. A slot's version is odd
/// while it is occupied, so generation `g` is version `2g - 1`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub(crate) struct Key(NonZeroU64);

impl Key {
    pub(crate) const LAST_GENERATION: u32 = 1 << 31;

    /// No slot table grows to this index.
    pub(crate) const DANGLING: Self = Self::new(u32::MAX, 1);

    /// `generation` must be from 1 to [`Self::LAST_GENERATION`].
    #[inline]
    pub(crate) const fn new(index: u32, generation: u32) -> Self {
        Self::from_word(((generation - 1) as u64) << 33 | index as u64)
    }

    /// The key of a slot that has this version, or that gets the next one when it is occupied.
    #[inline(always)]
    pub(crate) const fn from_version(index: u32, version: u32) -> Self {
        Self::from_word((version as u64) << 32 | index as u64)
    }

    #[inline(always)]
    pub(crate) const fn from_word(word: u64) -> Self {
        Self(NonZeroU64::new(word | 1 << 32).expect("a bit is set"))
    }

    #[inline(always)]
    pub(crate) fn to_word(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub(crate) fn version(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        self.0.get() as u32
    }

    #[inline]
    pub(crate) fn generation(self) -> u32 {
        (self.0.get() >> 33) as u32 + 1
    }

    #[inline]
    pub(crate) fn to_bits(self) -> u64 {
        u64::from(self.generation()) << 32 | u64::from(self.index())
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u64) -> Option<Self> {
        let (index, version) = Self::split_bits(bits);
        if index == 0 || version > u32::MAX as u64 {
            return None;
        }
        Some(Self::from_version(index, version as u32))
    }

    /// The index and the version in any bits. Only the generations from 1 to the last give a version that fits in 32.
    #[inline(always)]
    pub(crate) const fn split_bits(bits: u64) -> (u32, u64) {
        (bits as u32, (bits >> 32 << 1).wrapping_sub(1))
    }
}

/// By index, then by generation.
impl Ord for Key {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.get().rotate_left(32).cmp(&other.0.get().rotate_left(32))
    }
}

impl PartialOrd for Key {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What a slot holds, with the version that tells its occupants apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot<T> {
    /// The version of the occupant's key, which is odd. A vacant slot's is even, and one less than
    /// its next occupant's.
    pub(crate) version: u32,
    pub(crate) value: T,
}

/// The most slots that an arena, a pool or a world can have.
pub(crate) const MAX_SLOTS: usize = (1 << 31) - 1;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_by_index_first_and_add_no_padding() {
        assert!(Key::new(1, 9) < Key::new(2, 1) && Key::new(2, 1) < Key::new(2, 2));
        assert_eq!(size_of::<(Option<Key>, u32)>(), 12);
    }

    #[test]
    fn bits_round_trip_or_are_refused() {
        for bits in [1 << 32 | 1, 2 << 32 | 7, 1 << 63 | 0xffff_ffff] {
            assert_eq!(Key::from_bits(bits).unwrap().to_bits(), bits);
        }
        for bits in [0, 1, 1 << 32, (1 << 63) + (1 << 32) + 1, u64::MAX] {
            assert_eq!(Key::from_bits(bits), None);
        }
    }
}
