//! An array by slot whose memory follows the slots that are in use.

use super::key::Key;
use crate::support::reserve::{heap_bytes, reserve_total};
use alloc::{collections::TryReserveError, vec::Vec};

pub(crate) const PAGE_SLOTS: usize = 256;
const NO_PAGE: u32 = u32::MAX;

/// Holds an optional `T` for every slot. It is cut into pages, and a page is made when one of its
/// slots is first written. It ignores generations, so its owner resets an entry when the key dies.
#[derive(Debug)]
pub(crate) struct PagedIndex<T> {
    /// For each range of slots, the position of its page in `pages`, or `NO_PAGE`.
    directory: Vec<u32>,
    pages: Vec<[Option<T>; PAGE_SLOTS]>,
}

impl<T> Default for PagedIndex<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> PagedIndex<T> {
    pub(crate) const fn new() -> Self {
        Self { directory: Vec::new(), pages: Vec::new() }
    }
}

impl<T: Copy> PagedIndex<T> {
    #[inline(always)]
    pub(crate) fn get(&self, key: Key) -> Option<T> {
        let slot = key.index() as usize;
        self.pages.get(*self.directory.get(slot / PAGE_SLOTS)? as usize)?[slot % PAGE_SLOTS]
    }

    #[inline]
    pub(crate) fn has(&self, key: Key) -> bool {
        self.get(key).is_some()
    }

    /// A slot's entry, and whether making its page had to allocate.
    #[inline(always)]
    pub(crate) fn entry(&mut self, key: Key) -> (&mut Option<T>, bool) {
        let slot = key.index() as usize;
        match self.directory.get(slot / PAGE_SLOTS).map(|&page| page as usize) {
            Some(page) if page < self.pages.len() => (&mut self.pages[page][slot % PAGE_SLOTS], false),
            _ => self.entry_in_new_page(slot),
        }
    }

    #[cold]
    fn entry_in_new_page(&mut self, slot: usize) -> (&mut Option<T>, bool) {
        let (range, page, bytes) = (slot / PAGE_SLOTS, self.pages.len(), self.bytes());
        self.directory.resize(self.directory.len().max(range + 1), NO_PAGE);
        self.directory[range] = page as u32;
        self.pages.push([None; PAGE_SLOTS]);
        let grew = self.bytes() != bytes;
        (&mut self.pages[page][slot % PAGE_SLOTS], grew)
    }

    /// Returns whether it had to allocate.
    #[inline(always)]
    pub(crate) fn set(&mut self, key: Key, value: Option<T>) -> bool {
        let (entry, grew) = self.entry(key);
        *entry = value;
        grew
    }

    /// Takes a slot's value out if `accept` agrees.
    #[inline(always)]
    pub(crate) fn take_if(&mut self, key: Key, accept: impl FnOnce(T) -> bool) -> Option<T> {
        let slot = key.index() as usize;
        let page = self.pages.get_mut(*self.directory.get(slot / PAGE_SLOTS)? as usize)?;
        page[slot % PAGE_SLOTS].take_if(|value| accept(*value))
    }

    /// The values in slot order.
    pub(crate) fn values(&self) -> impl Iterator<Item = T> + Clone {
        self.directory.iter().filter_map(|&page| self.pages.get(page as usize)).flatten().flatten().copied()
    }

    /// Makes room for a value in each of this many slots.
    pub(crate) fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        // Slots are numbered from 1, so the first page holds one fewer.
        let pages = if slots == 0 { 0 } else { slots / PAGE_SLOTS + 1 };
        reserve_total(&mut self.directory, pages)?;
        reserve_total(&mut self.pages, pages)
    }

    /// Makes at least the room that `other` has.
    pub(crate) fn reserve_like(&mut self, other: &Self) -> Result<(), TryReserveError> {
        reserve_total(&mut self.directory, other.directory.capacity())?;
        reserve_total(&mut self.pages, other.pages.capacity())
    }

    pub(crate) fn bytes(&self) -> usize {
        heap_bytes(&self.directory) + heap_bytes(&self.pages)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.directory.shrink_to_fit();
        self.pages.shrink_to_fit();
    }

    pub(crate) fn clear(&mut self) {
        self.directory.clear();
        self.pages.clear();
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.directory.clone_from(&source.directory);
        self.pages.clone_from(&source.pages);
    }
}
