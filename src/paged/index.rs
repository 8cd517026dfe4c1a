//! An array by slot whose memory follows the slots that are in use.

#[cfg(feature = "serde")]
use super::copier::Copier;
use super::stamped_vec::StampedVec;
use super::stamps::EachStamps;
use crate::handle::Key;
use alloc::collections::TryReserveError;

pub(crate) const PAGE_SLOTS: usize = 256;

/// It starts beyond any real page, and its entries still have positions that fit 32 bits.
const NO_PAGE: u32 = u32::MAX - (PAGE_SLOTS as u32 - 1);

/// Holds an optional `T` for every slot. It is cut into pages, and a page is made when one of its
/// slots is first written. It ignores generations, so its owner resets an entry when the key dies.
#[derive(Debug)]
pub(crate) struct PagedIndex<T> {
    /// For each range of slots, where its page starts in `entries`, or `NO_PAGE`.
    directory: StampedVec<u32>,
    entries: StampedVec<Option<T>>,
}

impl<T> Default for PagedIndex<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> PagedIndex<T> {
    pub(crate) const fn new() -> Self {
        Self { directory: StampedVec::new(), entries: StampedVec::new() }
    }
}

impl<T: Copy> PagedIndex<T> {
    /// Where a slot's entry is. That is beyond the entries if it has no page.
    #[inline(always)]
    fn position(&self, key: Key) -> Option<usize> {
        let slot = key.index() as usize;
        Some(*self.directory.get(slot / PAGE_SLOTS)? as usize + slot % PAGE_SLOTS)
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: Key) -> Option<T> {
        *self.entries.get(self.position(key)?)?
    }

    /// A slot's entry, if it has a page.
    #[inline]
    pub(crate) fn existing_entry(&mut self, key: Key) -> Option<&mut Option<T>> {
        self.entries.get_mut(self.position(key)?)
    }

    /// A slot's entry, and whether making its page had to allocate.
    #[inline]
    pub(crate) fn entry(&mut self, key: Key) -> (&mut Option<T>, bool) {
        match self.position(key) {
            Some(at) if at < self.entries.len() => (self.entries.at_mut(at), false),
            _ => self.entry_in_new_page(key.index() as usize),
        }
    }

    #[cold]
    fn entry_in_new_page(&mut self, slot: usize) -> (&mut Option<T>, bool) {
        let (range, start, bytes) = (slot / PAGE_SLOTS, self.entries.len(), self.bytes());
        self.directory.extend_to(range + 1, NO_PAGE);
        *self.directory.at_mut(range) = start as u32;
        self.entries.extend_to(start + PAGE_SLOTS, None);
        let grew = self.bytes() != bytes;
        (self.entries.at_mut(start + slot % PAGE_SLOTS), grew)
    }

    /// Returns whether it had to allocate.
    #[inline]
    pub(crate) fn set(&mut self, key: Key, value: Option<T>) -> bool {
        let (entry, grew) = self.entry(key);
        *entry = value;
        grew
    }

    /// The values in slot order.
    pub(crate) fn values(&self) -> impl Iterator<Item = T> + Clone {
        let pages =
            self.directory.iter().filter_map(|&start| self.entries.get(start as usize..)?.get(..PAGE_SLOTS));
        pages.flatten().flatten().copied()
    }

    /// Makes room for a value in each of this many slots.
    pub(crate) fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        // Slots are numbered from 1, so the first page holds one fewer.
        let pages = if slots == 0 { 0 } else { slots / PAGE_SLOTS + 1 };
        self.directory.reserve_total(pages)?;
        self.entries.reserve_total(pages.saturating_mul(PAGE_SLOTS))
    }

    /// Makes at least the room that `other` has.
    pub(crate) fn reserve_like(&mut self, other: &Self) -> Result<(), TryReserveError> {
        self.directory.reserve_like(&other.directory)?;
        self.entries.reserve_like(&other.entries)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.directory.bytes() + self.entries.bytes()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.directory.shrink_to(0);
        self.entries.shrink_to(0);
    }

    pub(crate) fn clear(&mut self) {
        self.directory.clear();
        self.entries.clear();
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.directory.copy_from(&source.directory);
        self.entries.copy_from(&source.entries);
    }

    #[cfg(feature = "serde")]
    pub(crate) fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>)
    where
        T: Send + Sync + 'static,
    {
        self.directory.capture(source.map(|it| &it.directory), copier);
        self.entries.capture(source.map(|it| &it.entries), copier);
    }

    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.directory.each_stamps(visit);
        self.entries.each_stamps(visit);
    }
}
