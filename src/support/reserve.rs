//! Reserving memory, and measuring how much of it is used.

use alloc::{collections::TryReserveError, vec::Vec};

/// The highest pool limit, and the most rows that a budget may ask for in one place.
pub(crate) const MAX_RESERVE: usize = 1 << 27;

/// For a reservation whose size the programmer chose: failure is a panic, as with `Vec`.
#[inline]
#[track_caller]
pub(crate) fn expect_room(reserved: Result<(), TryReserveError>) {
    if let Err(error) = reserved {
        panic!("cannot reserve that much: {error}");
    }
}

/// Makes room for exactly `total` items, counting those that the list holds.
pub(crate) fn reserve_total<T>(list: &mut Vec<T>, total: usize) -> Result<(), TryReserveError> {
    list.try_reserve_exact(total.saturating_sub(list.len()))
}

/// The size of a list's buffer, without what its items own.
#[allow(clippy::ptr_arg, reason = "a slice has no capacity")]
pub(crate) fn heap_bytes<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}

/// How full a buffer is and has been.
#[derive(Clone, Copy, Debug, Default)]
pub struct BufferUsage {
    pub(crate) len: usize,
    pub(crate) peak: usize,
    pub(crate) capacity: usize,
    pub(crate) bytes: usize,
    /// How often it allocated because too little was reserved.
    pub(crate) growths: u64,
}
