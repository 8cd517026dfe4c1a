//! The untyped handle.

use core::fmt;
use slotmap::{DefaultKey, Key as _, KeyData};

/// A slot's index and generation, both counted from 1.
///
/// slotmap gives occupied slots the odd versions, so generation `g` is its version `2g - 1`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(KeyData);

impl Key {
    pub(crate) const LAST_GENERATION: u32 = 1 << 31;

    /// No slot table grows to this index.
    pub(crate) const DANGLING: Self = Self::new(u32::MAX, 1);

    /// `generation` must be from 1 to [`Self::LAST_GENERATION`].
    #[inline]
    pub(crate) const fn new(index: u32, generation: u32) -> Self {
        Self(KeyData::from_ffi(((generation - 1) as u64) << 33 | index as u64))
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        self.0.as_ffi() as u32
    }

    #[inline]
    pub(crate) fn generation(self) -> u32 {
        (self.0.as_ffi() >> 33) as u32 + 1
    }

    #[inline]
    pub(crate) fn to_bits(self) -> u64 {
        u64::from(self.generation()) << 32 | u64::from(self.index())
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u64) -> Option<Self> {
        let (index, generation) = (bits as u32, (bits >> 32) as u32);
        if index == 0 || generation == 0 || generation > Self::LAST_GENERATION {
            return None;
        }
        Some(Self::new(index, generation))
    }

    #[inline]
    pub(super) fn from_slotmap(key: DefaultKey) -> Self {
        Self(key.data())
    }

    #[inline]
    pub(super) fn to_slotmap(self) -> DefaultKey {
        self.0.into()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slotmap_lays_out_its_keys_as_assumed() {
        let mut map = slotmap::SlotMap::new();
        let first = map.insert(());
        let second = map.insert(());
        map.remove(second);
        let third = map.insert(());
        assert_eq!(first.data().as_ffi(), 1 << 32 | 1);
        assert_eq!(third.data().as_ffi(), 3 << 32 | 2);
        assert_eq!(Key::from_slotmap(third), Key::new(2, 2));
        assert_eq!(Key::new(2, Key::LAST_GENERATION).0.as_ffi() >> 32, u64::from(u32::MAX));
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
