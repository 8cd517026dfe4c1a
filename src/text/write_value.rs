//! Writing one value, in the first of these spellings that holds it in every format:
//!
//! 1. its type's own serde form, if it is plain and [portable](super::portable);
//! 2. its tagged bytes as maps and lists, with escapes;
//! 3. its plain bytes in hexadecimal.
//!
//! The choice looks only at the value, and at whether its type reads the spelling back.

use super::portable::{MAX_DEPTH, Survey};
use crate::handle::Entity;
use crate::save::{Progress, Spelling, ValueState};
use crate::schema::Matched;
use crate::tables::{Codec, InStyle, Shown, TableId, Values};
use crate::value::tagged::{self, Escapes, Hex, Options, Spelt};
use crate::value::{
    Fault, Limits, OldValue, Purpose, Quota, RawRef, Recipient, Rehearsal, Rows, Style, View,
};
use alloc::{collections::BTreeMap, format, vec::Vec};
use core::fmt;
use serde::ser::{self, Serialize, SerializeMap, Serializer};

/// The tagged bytes of a plain value may be this much longer than twice its own. They repeat each field's name, so a
/// large map of small structs would otherwise take many times its size.
const SLACK: usize = 1 << 20;

/// What a value belongs to.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Resource,
    Event,
    Entity(Entity),
    Edge(Entity, Entity),
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource => f.write_str("resource"),
            Self::Event => f.write_str("event"),
            Self::Entity(entity) => write!(f, "entity {entity}, component"),
            Self::Edge(source, target) => write!(f, "the edge from {source} to {target}, relation"),
        }
    }
}

/// A value in the spelling that has been chosen for it.
enum Written<'a> {
    /// TOML has no unit, so a value with no data is an empty map.
    Marker,
    Own(Shown<'a>),
    Escaped(Spelling, Vec<u8>),
    Hex(Vec<u8>),
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Marker => BTreeMap::<(), ()>::new().serialize(out),
            Self::Own(value) => InStyle(*value, Style::Named).serialize(out),
            Self::Escaped(_, bytes) => Spelt(bytes, Escapes::ForText { depth: MAX_DEPTH }).serialize(out),
            Self::Hex(bytes) => out.collect_str(&Hex(bytes)),
        }
    }
}

/// Writes one row of a column as an entry of a map of values.
pub(crate) fn write_value<M: SerializeMap>(
    map: &mut M,
    is_readable: bool,
    owner: Owner,
    Matched { entry, version, codec, .. }: Matched<'_>,
    values: &Values,
    row: usize,
) -> Result<(), M::Error> {
    let name = &entry.name;
    let Some(codec) = codec else { return map.serialize_entry(name, &Written::Marker) };
    let written = choose(codec, values, row, is_readable)
        .map_err(|fault| ser::Error::custom(format_args!("{owner} `{name}` cannot be written: {fault}")))?;
    let suffix = match written {
        Written::Marker | Written::Own(_) => "",
        Written::Escaped(spelling, _) => spelling.suffix(),
        Written::Hex(_) => Spelling::Hex.suffix(),
    };
    let key = if version == 1 { format!("{name}{suffix}") } else { format!("{name}@{version}{suffix}") };
    map.serialize_entry(&key, &written)
}

fn choose<'a>(
    codec: &'a Codec,
    values: &'a Values,
    row: usize,
    is_readable: bool,
) -> Result<Written<'a>, Fault> {
    let (shown, mut bytes) = (codec.coder.show_row(&**values, TableId::ONLY, row), Vec::new());
    let is_tagged = codec.encode(&**values, TableId::ONLY, row..row + 1, &mut bytes)?;
    bytes.shrink_to_fit();
    if is_tagged {
        return Ok(Written::Escaped(Spelling::Tagged, bytes));
    }
    let value = Candidate { codec, shown, bytes: &bytes };
    // A type whose shape is not whole has plain values only from an older save, and reads them only as they were.
    let is_checked = codec.shape().is_whole
        && value.rows().check(codec.shape(), &mut Quota::unlimited(), &mut |_, _| {}).is_ok();
    let spelt =
        || value.own(is_readable).or_else(|| Some(Written::Escaped(Spelling::Data, value.escaped()?)));
    Ok(is_checked.then(spelt).flatten().unwrap_or(Written::Hex(bytes)))
}

/// A plain value whose spelling is being chosen.
struct Candidate<'a, 'b> {
    codec: &'a Codec,
    shown: Shown<'a>,
    bytes: &'b [u8],
}

impl<'a> Candidate<'a, '_> {
    fn rows(&self) -> Rows<'_> {
        Rows::plain(self.bytes, 1)
    }

    /// Whether a tagged list of one has this value.
    fn is_in(&self, list: &[u8]) -> bool {
        let again = match list.strip_prefix(&[tagged::PLAIN]) {
            Some(bytes) => RawRef::plain(bytes),
            None => RawRef { bytes: list, is_tagged: true },
        };
        self.codec.reads_back(self.rows(), Rows::one(again), Quota::unlimited())
    }

    /// Whether its type reads this value from a deserializer, as it would from a text.
    fn comes_from<'de>(&self, deserializer: impl serde::Deserializer<'de>) -> bool {
        // The value has come from a save, so it is within the schema's limits already.
        let (progress, is_readable) = (Progress::new(Limits::OWN_VALUES), deserializer.is_human_readable());
        let state =
            ValueState::new(&progress, self.codec, Style::Named, Spelling::Own, is_readable, Purpose::Text);
        let mut list = Vec::with_capacity(1 + self.bytes.len());
        state.transcode(deserializer, &mut list).is_ok() && self.is_in(&list)
    }

    fn own(&self, is_readable: bool) -> Option<Written<'a>> {
        let (value, shape) = (InStyle(self.shown, Style::Marked), self.codec.shape());
        let binary = Survey::of(&value, false)?;
        let has_other_form = is_readable && binary.has_other_form();
        if !self.codec.is_run_time() {
            let (view, rehearsal) = (View::new(shape, self.bytes), Rehearsal::default());
            let to = &Recipient { rehearsal: Some(&rehearsal), ..Recipient::new(shape) };
            let comes_back = self.comes_from(OldValue { view, to })
                && rehearsal.newtypes.get() == binary.newtypes()
                && (!has_other_form
                    || Survey::of(&value, true).is_some() && self.escaped_with(false).is_some());
            comes_back.then_some(())?;
        }
        Some(if binary.is_marker() && !has_other_form { Written::Marker } else { Written::Own(self.shown) })
    }

    fn escaped(&self) -> Option<Vec<u8>> {
        self.escaped_with(true).or_else(|| self.escaped_with(false))
    }

    /// Its tagged bytes in its human-readable form, if it comes back from them.
    fn escaped_with(&self, shortens_floats: bool) -> Option<Vec<u8>> {
        let options = Options { is_readable: true, is_plain: true, shortens_floats };
        let size = tagged::size(&InStyle(self.shown, Style::Marked), options).ok()?;
        let mut bytes = (size <= 2 * self.bytes.len() + SLACK).then(|| Vec::with_capacity(size + 8))?;
        self.shown.write_tagged(options, &mut bytes).ok()?;
        // What is deeper would be in hexadecimal anyway, and is not worth the stack that reading it takes.
        tagged::is_within_depth(&mut &bytes[..], MAX_DEPTH).then_some(())?;
        let comes_back = match self.codec.is_run_time() {
            true => tagged::with_reader(&bytes, |reader| self.comes_from(reader)),
            false => {
                let values = self
                    .codec
                    .decode(Rows { bytes: &bytes, count: 1, is_tagged: true }, &mut Quota::unlimited());
                let mut again = Vec::with_capacity(self.bytes.len() + 8);
                let is_tagged = self.codec.encode(&*values.ok()?, TableId::ONLY, 0..1, &mut again).ok()?;
                self.codec.reads_back(
                    self.rows(),
                    Rows { bytes: &again, count: 1, is_tagged },
                    Quota::unlimited(),
                )
            }
        };
        comes_back.then_some(bytes)
    }
}
