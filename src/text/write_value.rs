//! Writing one value, in the first spelling that its format gives back whole.

use super::node::Node;
use super::record::Recorder;
use super::replay::Replay;
use crate::handle::Entity;
use crate::save::{Dialect, Progress, Spelling, ValueState};
use crate::schema::{Entry, Matched};
use crate::tables::{Codec, InStyle, Shown, TableId, Values};
use crate::value::{Fault, Limits, Output, Purpose, Quota, Rows, Style, encode, is_awkward};
use alloc::{format, string::String, vec::Vec};
use core::fmt;
use serde::ser::{self, Serialize, SerializeMap, Serializer};

/// A deeper value of a run-time type is written in hexadecimal. A file can choose its depth, and in a debug build a
/// rehearsal takes 20 KiB of stack for each level.
const MAX_RUN_TIME_DEPTH: usize = 64;

/// What a value belongs to.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Resource,
    Event,
    KeptEvent,
    Entity(Entity),
    Edge(Entity, Entity),
}

impl Owner {
    /// How many of the text's own structs, lists and maps are around the value.
    #[inline]
    fn levels(self) -> usize {
        match self {
            Self::Resource => 2,
            Self::Event => 3,
            Self::KeptEvent | Self::Entity(_) | Self::Edge(..) => 4,
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource => f.write_str("resource"),
            Self::Event | Self::KeptEvent => f.write_str("event"),
            Self::Entity(entity) => write!(f, "entity {entity}, component"),
            Self::Edge(source, target) => write!(f, "the edge from {source} to {target}, relation"),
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
    let (name, dialect) = (&entry.name, Dialect::of::<M::Error>());
    let refused = |cause: &dyn fmt::Display| {
        ser::Error::custom(format_args!("{owner} `{name}` cannot be written: {cause}"))
    };
    let Some(codec) = codec else {
        return match dialect {
            Dialect::Toml => map.serialize_entry(name, &Node::Map(Vec::new())),
            Dialect::Other => map.serialize_entry(name, &()).map_err(|error| refused(&error)),
            _ => map.serialize_entry(name, &()),
        };
    };
    let key = |spelling: Spelling| match version {
        1 => format!("{name}{}", spelling.suffix()),
        _ => format!("{name}@{version}{}", spelling.suffix()),
    };
    let (value, mut bytes) = (codec.coder.show_row(&**values, TableId::ONLY, row), Vec::new());
    let style = dialect.style(is_readable);
    let recorded = InStyle(value, if style == Style::Named { Style::Marked } else { style });
    let spellings: &[Spelling] = match dialect {
        _ if is_awkward(&InStyle(value, Style::Positional), &mut bytes)
            .map_err(|fault| refused(&fault))? =>
        {
            &[]
        }
        Dialect::Json => &[Spelling::Own, Spelling::Pairs],
        Dialect::Toml => &[Spelling::Own, Spelling::Pairs, Spelling::Lists],
        _ => &[Spelling::Own],
    };
    let own_limit = if entry.is_run_time() { MAX_RUN_TIME_DEPTH } else { usize::MAX };
    let max_depth = dialect.max_depth(owner.levels()).min(own_limit);
    for &spelling in spellings {
        let recorder = Recorder::new(dialect, spelling, is_readable);
        let Ok(node) = recorder.record(&recorded) else { continue };
        let rehearsal = Rehearsal { codec, dialect, spelling, is_readable, node: &node };
        if node.depth(dialect) > max_depth || !rehearsal.gives_back(&bytes) {
            continue;
        }
        let written = match recorder.respelt.get() {
            true => map.serialize_entry(&key(spelling), &node),
            false => map.serialize_entry(&key(spelling), &InStyle(value, style)),
        };
        // Where the format cannot have refused the value, the error is its writer's, such as a full
        // disk. That one is passed on as it is, so that the caller can tell its kind.
        let may_refuse = recorder.wide.get() || matches!(dialect, Dialect::Toml | Dialect::Other);
        return written.map_err(|error| if may_refuse { refused(&error) } else { error });
    }
    let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    map.serialize_entry(&key(Spelling::Hex), &digits)
}

/// Gives a serializer a value that was found by name. JSON would write some values as `null` with no error, so those
/// get [`Spelling::Edit`], or are refused if they do not come back from it either.
#[inline]
pub(crate) fn write_edit<S: Serializer>(entry: &Entry, value: Shown<'_>, out: S) -> Result<S::Ok, S::Error> {
    let (dialect, is_readable) = (Dialect::of::<S::Error>(), out.is_human_readable());
    let may_be_json = dialect == Dialect::Json || is_readable && Dialect::is_erased::<S::Error>();
    match entry.codec().filter(|codec| may_be_json && codec.shape.known.may_be_awkward) {
        Some(codec) => write_for_json(entry, codec, InStyle(value, dialect.style(is_readable)), out),
        None => InStyle(value, dialect.style(is_readable)).serialize(out),
    }
}

#[inline(never)]
fn write_for_json<S: Serializer>(
    entry: &Entry,
    codec: &Codec,
    value: InStyle<'_>,
    out: S,
) -> Result<S::Ok, S::Error> {
    match respelt_for_json(entry, codec, value.0).map_err(ser::Error::custom)? {
        Some(node) => node.serialize(out),
        None => value.serialize(out),
    }
}

struct Discard;

impl Output for Discard {
    fn write(&mut self, _: &[u8]) {}
}

/// `None` if the value needs no other spelling, which is found without allocating for any type that can be saved.
fn respelt_for_json(entry: &Entry, codec: &Codec, value: Shown<'_>) -> Result<Option<Node>, Fault> {
    let (plain, dialect, spelling) = (InStyle(value, Style::Positional), Dialect::Json, Spelling::Edit);
    if matches!(is_awkward(&plain, &mut Discard), Ok(false)) {
        return Ok(None);
    }
    let (recorder, mut bytes) = (Recorder::new(dialect, spelling, true), Vec::new());
    let recorded = recorder.record(&InStyle(value, Style::Named));
    if !recorder.respelt.get() {
        return Ok(None);
    }
    let is_encoded = encode(&plain, &mut bytes).is_ok();
    let comes_back = |node: &Node| {
        is_encoded && Rehearsal { codec, dialect, spelling, is_readable: true, node }.gives_back(&bytes)
    };
    recorded.ok().filter(comes_back).map(Some).ok_or_else(|| {
        Fault::new(format_args!(
            "`{}` holds an infinity, a NaN or a `Some(None)` that would not come back from JSON; use `to_data`",
            entry.name
        ))
    })
}

/// Reading a value back before it is written.
struct Rehearsal<'a> {
    codec: &'a Codec,
    dialect: Dialect,
    spelling: Spelling,
    is_readable: bool,
    node: &'a Node,
}

impl Rehearsal<'_> {
    #[inline]
    fn read(&self, sorts: bool) -> Option<Vec<u8>> {
        // The value has come from a save, so it is within the schema's limits already.
        let progress = Progress::new(Limits::OWN_VALUES);
        let state = ValueState::new(
            &progress,
            self.codec,
            self.dialect,
            self.spelling,
            self.is_readable,
            Purpose::Text,
        );
        state.transcode(Replay { node: self.node, dialect: self.dialect, sorts }).ok()
    }

    #[inline]
    fn gives_back(&self, bytes: &[u8]) -> bool {
        let sorts = self.dialect == Dialect::Toml;
        let Some(back) = self.read(sorts) else { return false };
        if back == bytes {
            return true;
        }
        // If only the sorting of its maps changes the value, then their order is part of it.
        if sorts && self.read(false).is_some_and(|back| back == bytes) {
            return false;
        }
        self.codec.reads_back(Rows { bytes, count: 1 }, &back, Quota::new(Limits::OWN_VALUES, bytes.len()))
    }
}
