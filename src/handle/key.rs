//! The untyped handle.

use core::{cmp::Ordering, fmt, num::NonZeroU64};
use slotmap::{DefaultKey, Key as _, KeyData};

/// A slot's index and generation, both counted from 1.
///
/// slotmap gives occupied slots the odd versions, so generation `g` is its version `2g - 1`. This
/// holds slotmap's bits, version above index, as one word that moves in one instruction.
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
        Self::from_ffi(((generation - 1) as u64) << 33 | index as u64)
    }

    #[inline(always)]
    const fn from_ffi(ffi: u64) -> Self {
        Self(NonZeroU64::new(ffi | 1 << 32).expect("a bit is set"))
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
        let (index, generation) = (bits as u32, (bits >> 32) as u32);
        if index == 0 || generation == 0 || generation > Self::LAST_GENERATION {
            return None;
        }
        Some(Self::new(index, generation))
    }

    #[inline]
    pub(super) fn from_slotmap(key: DefaultKey) -> Self {
        Self::from_ffi(key.data().as_ffi())
    }

    #[inline]
    pub(super) fn to_slotmap(self) -> DefaultKey {
        KeyData::from_ffi(self.0.get()).into()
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
        assert_eq!(Key::new(2, Key::LAST_GENERATION).to_slotmap().data().as_ffi() >> 32, u64::from(u32::MAX));
    }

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
