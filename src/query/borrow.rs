//! The borrows that queries and filters declare, by which clashes are found.

use crate::tables::type_key;
use core::any::type_name;

/// One borrow of one type.
#[derive(Clone, Copy, Debug)]
pub struct Borrow {
    pub(crate) key: u64,
    pub(crate) name: &'static str,
    pub(crate) writes: bool,
}

impl Borrow {
    #[inline]
    pub(crate) fn of<T: 'static>(writes: bool) -> Self {
        Self { key: type_key::<T>(), name: type_name::<T>(), writes }
    }

    #[inline]
    pub(crate) fn clashes_with(self, other: Self) -> bool {
        self.key == other.key && (self.writes || other.writes)
    }
}
