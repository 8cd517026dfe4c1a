//! What happens when memory cannot be reserved.

use crate::Error;
use alloc::collections::TryReserveError;

/// The highest pool limit, and the most rows that a budget may ask for in one place.
pub(crate) const MAX_RESERVE: usize = 1 << 27;

/// Runs a reservation whose size comes from settings or a file, and so may be absurd.
pub(crate) fn checked_reserve(
    requested: u64,
    reserve: impl FnOnce(usize) -> Result<(), TryReserveError>,
) -> Result<(), Error> {
    if requested <= MAX_RESERVE as u64 && reserve(requested as usize).is_ok() {
        Ok(())
    } else {
        Err(Error::TooLarge { requested })
    }
}

/// For a reservation whose size the programmer chose: failure is a panic, as with `Vec`.
#[track_caller]
pub(crate) fn expect_room(reserved: Result<(), TryReserveError>) {
    if let Err(error) = reserved {
        panic!("cannot reserve that much: {error}");
    }
}
