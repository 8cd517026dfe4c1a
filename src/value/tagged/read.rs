//! Tagged bytes to values, within limits. It finds the fields that a type would lose.

use super::hash::{hash, hash_encoded};
use super::lost::check_fields;
use super::reader::Reader;
use super::sink::Options;
use super::token::check_front;
use super::write::write;
use crate::support::fault::Fault;
use crate::value::fields::FieldRules;
use crate::value::limits::Quota;
use crate::value::plain::Decoder;
use alloc::vec::Vec;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The [`Position::unsure_keys`] of some values that have lost nothing. Most values of a list have the keys of an
/// earlier one, and so need no check of their own.
#[derive(Default)]
pub(crate) struct Checked([u64; 32]);

/// Reads one value, and fails if its type would lose a field against the decoder's rules.
#[inline]
pub(crate) fn read<T: Serialize + DeserializeOwned>(
    decoder: &mut Decoder<'_, '_>,
    Checked(checked): &mut Checked,
) -> Result<T, Fault> {
    let start = decoder.input;
    (decoder.tagged.adds_paths, decoder.tagged.unsure_keys) = (true, 0);
    let value = match T::deserialize(Reader(decoder)) {
        Ok(value) => value,
        Err(fault) => return read_by_position(decoder, start).ok_or(fault),
    };
    let keys = decoder.tagged.unsure_keys;
    let slot = (keys >> 59) as usize;
    match decoder.rules {
        Some(rules) if keys != 0 && checked[slot] != keys => {
            let saved = &start[..start.len() - decoder.input.len()];
            checked_value(value, saved, (*decoder.quota, rules), &mut || checked[slot] = keys)
        }
        _ => Ok(value),
    }
}

/// A value that is written again as it was saved has lost nothing. It calls `vouch` if that holds for others like it.
#[cold]
fn checked_value<T: Serialize + DeserializeOwned>(
    value: T,
    saved: &[u8],
    (quota, rules): (Quota, &FieldRules<'_>),
    vouch: &mut dyn FnMut(),
) -> Result<T, Fault> {
    if hash(&value).ok() == Some(hash_encoded(saved)) || check_fields_of::<T>(saved, quota, rules)? {
        vouch();
    }
    Ok(value)
}

/// Does what [`check_fields`] does, for a Rust type. It passes a value that `T` cannot read at all.
#[cold]
pub(crate) fn check_fields_of<T: Serialize + DeserializeOwned>(
    saved: &[u8],
    quota: Quota,
    rules: &FieldRules<'_>,
) -> Result<bool, Fault> {
    if check_front(saved, &mut { quota }, &mut |_, _| {}).is_err() {
        return Ok(true);
    }
    let reread = |bytes: &[u8]| {
        let (quota, mut written) = (&mut { quota }, Vec::new());
        let value =
            T::deserialize(Reader(&mut Decoder::new(bytes, true, quota).with_rules(rules, None))).ok()?;
        write(&value, Options::STORED, &mut written).ok().map(|()| written)
    };
    check_fields(saved, &reread, rules)
}

/// A type that was written for binary formats may take no names. What it reads without them counts only if it writes
/// the same value again, names included.
#[cold]
fn read_by_position<'de, T: Serialize + DeserializeOwned>(
    decoder: &mut Decoder<'_, 'de>,
    start: &'de [u8],
) -> Option<T> {
    let left = check_front(start, &mut { *decoder.quota }, &mut |_, _| {}).ok()?;
    let (bytes, mut quota) = (&start[..start.len() - left], *decoder.quota);
    let read = |decoder: &mut Decoder<'_, 'de>| {
        (decoder.input, decoder.tagged.is_positional) = (start, true);
        let value = T::deserialize(Reader(decoder)).ok();
        decoder.tagged.is_positional = false;
        value
    };
    let unmapped = read(&mut Decoder::new(start, true, &mut quota))?;
    (hash(&unmapped).ok()? == hash_encoded(bytes)).then(|| read(decoder))?
}

/// Lends the deserializer of one tagged value that has been checked against the limits, for an adapter to wrap.
pub(crate) fn with_reader<'de, T>(bytes: &'de [u8], read: impl FnOnce(Reader<'_, '_, 'de>) -> T) -> T {
    read(Reader(&mut Decoder::new(bytes, true, &mut Quota::unlimited())))
}
