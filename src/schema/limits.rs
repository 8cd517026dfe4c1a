//! The limits on what a save may claim.

use crate::error::Error;

/// How much a load or a merge accepts. Set them with [`Schema::limits`](crate::Schema::limits).
///
/// The defaults are far above real games. Lower them for files from strangers. `save` reads its
/// bytes back under the same limits, so it never writes a file that its own schema refuses.
///
/// ```
/// use slotworld::{Limits, Schema};
///
/// let mut limits = Limits::default();
/// limits.bytes = 1 << 20;
/// let schema = Schema::new().limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a save. The default is 8 GiB.
    pub bytes: u64,
    /// Its slots: live, free and retired. The default is 2²⁷.
    pub entities: u64,
    /// Its mixes of components. Each costs 24 bytes per component type. The default is 16,384.
    pub tables: u64,
    /// The elements of all sequences and maps in its values. The default is 2³².
    pub elements: u64,
    /// The memory for elements that take no bytes in the save, such as `()`, each counted as at
    /// least one byte. The save earns 16 more for each byte of its own. The default is 256 KiB.
    pub empty_elements: u64,
    /// How deep options, sequences, maps and enums nest in a value. The default is 128.
    pub depth: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            bytes: 1 << 33,
            entities: 1 << 27,
            tables: 1 << 14,
            elements: 1 << 32,
            empty_elements: 1 << 18,
            depth: 128,
        }
    }
}

/// Fails if `amount` is past the limit of this name.
pub(crate) fn within(amount: u64, max: u64, limit: &'static str) -> Result<(), Error> {
    if amount <= max { Ok(()) } else { Err(Error::LimitExceeded { limit, max }) }
}
