//! Doubly linked lists of keys, for the order of children and the ages of pooled objects.

use super::by_slot::BySlot;
use super::key::Key;

/// The two ends of one list.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct List {
    pub(crate) first: Option<Key>,
    pub(crate) last: Option<Key>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node {
    previous: Option<Key>,
    next: Option<Key>,
}

/// The links of any number of lists. A key is in one of them at most.
pub(crate) type Links = BySlot<Node>;

impl Links {
    #[inline]
    pub(crate) fn push_back(&mut self, list: &mut List, key: Key) {
        *self.entry(key) = Node { previous: list.last, next: None };
        match list.last {
            Some(last) => self.entry(last).next = Some(key),
            None => list.first = Some(key),
        }
        list.last = Some(key);
    }

    /// `key` must be in `list`.
    #[inline]
    pub(crate) fn unlink(&mut self, list: &mut List, key: Key) {
        let Node { previous, next } = core::mem::take(self.entry(key));
        match previous {
            Some(previous) => self.entry(previous).next = next,
            None => list.first = next,
        }
        match next {
            Some(next) => self.entry(next).previous = previous,
            None => list.last = previous,
        }
    }

    #[inline]
    pub(crate) fn next(&self, key: Key) -> Option<Key> {
        self.get(key).next
    }

    pub(crate) fn keys(&self, list: List) -> impl Iterator<Item = Key> + Clone {
        core::iter::successors(list.first, |&key| self.next(key))
    }

    /// The list's length, if its links agree in both directions and every key is `expected`.
    pub(crate) fn checked_len(&self, list: List, expected: impl Fn(Key) -> bool) -> Option<usize> {
        let (mut previous, mut len) = (None, 0);
        for key in self.keys(list) {
            if self.get(key).previous != previous || !expected(key) {
                return None;
            }
            (previous, len) = (Some(key), len + 1);
        }
        (previous == list.last).then_some(len)
    }
}
