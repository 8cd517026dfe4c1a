//! The declared types in order of name, and the ways to find one.

use super::entry::Entry;
use crate::support::name;
use crate::tables::IdMap;
use alloc::vec::Vec;
use core::ops::Index;

/// An entry's *position* is its place in order of name, which is the order of every file and hash.
///
/// The entries themselves stay in the order of their declaration. A new one thus moves only the two lists of numbers.
#[derive(Clone, Default)]
pub(crate) struct Entries {
    list: Vec<Entry>,
    /// By position, the index in `list`.
    sorted: Vec<u32>,
    /// By index in `list`, the position.
    positions: Vec<u32>,
    /// An entry's index by its component's key, and by its state's key.
    keyed: IdMap,
    /// An entry's index by the hash of its name. Of names with one hash, it has only one.
    named: IdMap,
    run_time: usize,
    fingerprint: u64,
}

impl Entries {
    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// How many are run-time types.
    pub(super) fn run_time(&self) -> usize {
        self.run_time
    }

    /// It is the same for two lists that have the same names, types and kinds. It is for caches, and differs between
    /// runs.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// In order of name.
    #[inline]
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> + ExactSizeIterator + Clone {
        self.sorted.iter().map(|&index| &self.list[index as usize])
    }

    #[inline]
    pub(crate) fn by_key(&self, key: u64) -> Option<&Entry> {
        Some(&self.list[self.keyed.get(key)?])
    }

    #[inline]
    pub(crate) fn position_of_key(&self, key: u64) -> Option<usize> {
        Some(self.positions[self.keyed.get(key)?] as usize)
    }

    #[inline]
    fn index_of(&self, name: &str) -> Option<usize> {
        match self.named.get(name::hash(name))? {
            index if self.list[index].name == name => Some(index),
            _ => self.search(name).ok().map(|at| self.sorted[at] as usize),
        }
    }

    #[cold]
    fn search(&self, name: &str) -> Result<usize, usize> {
        self.sorted.binary_search_by(|&index| (*self.list[index as usize].name).cmp(name))
    }

    #[inline]
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        Some(self.positions[self.index_of(name)?] as usize)
    }

    #[inline]
    pub(crate) fn named(&self, name: &str) -> Option<&Entry> {
        Some(&self.list[self.index_of(name)?])
    }

    /// The caller must leave its name, its keys and its kind as they are.
    pub(super) fn named_mut(&mut self, name: &str) -> Option<&mut Entry> {
        self.index_of(name).map(|index| &mut self.list[index])
    }

    /// Adds an entry whose name and keys are new.
    pub(super) fn insert(&mut self, entry: Entry) {
        let (index, hash) = (self.list.len(), name::hash(&entry.name));
        let at = self.search(&entry.name).unwrap_or_else(|at| at);
        self.positions.iter_mut().for_each(|position| *position += u32::from(*position >= at as u32));
        self.positions.push(at as u32);
        self.sorted.insert(at, index as u32);
        entry.keys().for_each(|key| self.keyed.set(key, index));
        self.named.set(hash, index);
        self.run_time += usize::from(entry.is_run_time());
        let keys = entry.keys().fold(entry.kind as u64, u64::wrapping_add);
        self.fingerprint = self.fingerprint.wrapping_add(keys.wrapping_mul(hash | 1).rotate_left(32) ^ hash);
        self.list.push(entry);
    }

    pub(super) fn retain(&mut self, keep: impl FnMut(&Entry) -> bool) {
        core::mem::take(self).list.into_iter().filter(keep).for_each(|entry| self.insert(entry));
    }

    pub(super) fn into_sorted(mut self) -> Vec<Entry> {
        self.list.sort_by(|a, b| a.name.cmp(&b.name));
        self.list
    }
}

impl Index<usize> for Entries {
    type Output = Entry;

    #[inline]
    fn index(&self, position: usize) -> &Entry {
        &self.list[self.sorted[position] as usize]
    }
}
