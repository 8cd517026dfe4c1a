//! The fixed parts of a delta: its header, and the integrity check at its end.

use super::wire::invalid;
use crate::error::Error;
use crate::save::{MAGIC as SAVE_MAGIC, integrity_check};
use crate::schema::{Limits, within};
use alloc::vec::Vec;
use core::cmp::Ordering;

const MAGIC: &[u8; 8] = b"SLOTDLTA";
const FORMAT: u32 = 1;

/// The magic number, the format, the length and the fields of a [`Header`].
pub(super) const HEADER_BYTES: usize = 8 + 4 + 4 * 8;

/// Makes the length in a delta's header its real one. Bytes that do not start as a delta does stay as they are.
pub(crate) fn correct_length(delta: &mut [u8]) {
    let len = delta.len() as u64;
    if delta.starts_with(MAGIC)
        && let Some(field) = delta.get_mut(12..20)
    {
        field.copy_from_slice(&len.to_le_bytes());
    }
}

pub(super) struct Header {
    /// The digest of the state that the delta changes.
    pub(super) base: u64,
    /// The digest of the state that it gives.
    pub(super) result: u64,
    /// A hash of the versions of the types that the base has.
    pub(super) versions: u64,
}

impl Header {
    /// Completes a delta that starts with room for its header.
    pub(super) fn seal(&self, delta: &mut Vec<u8>) {
        let fields = [delta.len() as u64 + 8, self.base, self.result, self.versions].map(u64::to_le_bytes);
        delta[..8].copy_from_slice(MAGIC);
        delta[8..12].copy_from_slice(&FORMAT.to_le_bytes());
        delta[12..HEADER_BYTES].copy_from_slice(fields.as_flattened());
        delta.extend(integrity_check(delta));
    }

    /// Checks that a delta is whole, and gives its header and what lies between that and the check.
    pub(super) fn open<'a>(delta: &'a [u8], limits: &Limits) -> Result<(Self, &'a [u8]), Error> {
        let len = delta.len() as u64;
        if delta.starts_with(SAVE_MAGIC) {
            return Err(invalid("it is a save and not a delta; use `load`"));
        }
        if !delta.starts_with(MAGIC) && !MAGIC.starts_with(delta) {
            return Err(invalid("the magic number is missing, so it is damaged or is not a delta"));
        }
        within(len, limits.bytes, "bytes")?;
        let Some((sealed, check)) =
            delta.split_last_chunk().filter(|(sealed, _)| sealed.len() >= HEADER_BYTES)
        else {
            return Err(invalid(format_args!("it is cut short, at {len} bytes")));
        };
        let field = |at: usize| u64::from_le_bytes(core::array::from_fn(|byte| sealed[at + byte]));
        let (format, full) = (field(8) as u32, field(12));
        // Every later format is to keep the check, so that damage is never taken for a later release.
        if integrity_check(sealed) != *check {
            return Err(match len.cmp(&full) {
                Ordering::Less => {
                    invalid(format_args!("it is cut short, at {len} of {full} bytes, or damaged"))
                }
                Ordering::Equal => invalid("it is damaged: its integrity check fails"),
                Ordering::Greater => invalid(format_args!(
                    "it is damaged, or has been added to: it has {len} bytes and not {full}"
                )),
            });
        }
        match format {
            FORMAT if len == full => Ok((
                Self { base: field(20), result: field(28), versions: field(36) },
                &sealed[HEADER_BYTES..],
            )),
            ..=FORMAT => Err(invalid("its header has the wrong format version or length")),
            _ => Err(Error::NewerFormat { version: format }),
        }
    }
}
