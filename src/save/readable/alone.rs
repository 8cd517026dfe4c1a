//! Reading values that are in no text, with the checks and the messages that those in a text get.

use super::dialect::Dialect;
use super::progress::Progress;
use super::spelling::Spelling;
use super::strict::ValueState;
use crate::tables::Codec;
use crate::value::{Fault, Limits, OldValue, Purpose, Quota, Rows, Shape, View};
use alloc::{string::String, vec::Vec};
use core::any::Any;
use serde::Deserializer;

#[cold]
fn located((path, fault): (String, Fault)) -> Fault {
    match path.trim_start_matches('.') {
        "" => fault,
        path => Fault::new(format_args!("at `{path}`: {fault}")),
    }
}

/// Reads one value for an edit, and lends it to `take` in an `Option`.
#[inline]
pub(crate) fn read_edit<'de, D: Deserializer<'de>>(
    codec: &Codec,
    limits: Limits,
    deserializer: D,
    take: &mut dyn FnMut(&mut dyn Any),
) -> Result<(), Fault> {
    let (progress, dialect) = (Progress::new(limits), Dialect::of::<D::Error>());
    let spelling = if dialect == Dialect::Json { Spelling::Edit } else { Spelling::Own };
    ValueState::new(&progress, codec, dialect, spelling, deserializer.is_human_readable(), Purpose::Edit)
        .run(deserializer, |source| codec.coder.read(source, take))
        .map_err(located)
}

/// Reads rows of an old shape by name, and gives their bytes in the form of `codec`. They have been checked, and are
/// from a save of `save_len` bytes.
pub(crate) fn read_by_name(
    (old, rows): (&Shape, Rows<'_>),
    codec: &Codec,
    quota: &mut Quota,
    save_len: usize,
) -> Result<Vec<u8>, Fault> {
    let (progress, mut bytes) = (Progress::new(quota.limits), Vec::new());
    progress.note_text(save_len);
    for row in old.split(rows) {
        let (value, before) =
            (OldValue { view: View::new(old, row), target: &codec.shape.known }, bytes.len());
        ValueState::new(&progress, codec, Dialect::Other, Spelling::Own, false, Purpose::OldSave)
            .run(value, |source| codec.coder.transcode(source, &mut bytes))
            .map_err(located)?;
        // Defaults can make a value many times longer, and the list may be half empty.
        quota.spend_memory(2 * (bytes.len() - before) as u64)?;
    }
    Ok(bytes)
}
