//! Reading an edit, which is in no text, with the checks and the messages that those in a text get.

use super::progress::Progress;
use super::spelling::Spelling;
use super::value_state::ValueState;
use crate::handle::is_message_pack_or_cbor;
use crate::tables::Codec;
use crate::value::{Fault, Limits, Purpose, Style};
use alloc::string::String;
use core::any::Any;
use serde::Deserializer;

/// How a run-time type's value is got and set in a format with the error type `E`. A binary format may hold no names.
#[inline]
pub(crate) fn style_for<E>(is_readable: bool) -> Style {
    if is_readable || is_message_pack_or_cbor::<E>() { Style::Named } else { Style::Positional }
}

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
    (limits, purpose): (Limits, Purpose),
    deserializer: D,
    take: &mut dyn FnMut(&mut dyn Any),
) -> Result<(), Fault> {
    let (progress, is_readable) = (Progress::new(limits), deserializer.is_human_readable());
    let spelling = if is_readable { Spelling::Edit } else { Spelling::Own };
    // serde would buffer part of such a type, and then read it as human-readable whatever the format is.
    let gives_readable = is_readable || codec.shape().asks_what_comes;
    ValueState::new(&progress, codec, style_for::<D::Error>(is_readable), spelling, gives_readable, purpose)
        .run(deserializer, |source| codec.coder.read(source, take))
        .map_err(located)
}
