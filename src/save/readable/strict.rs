//! An adapter around a deserializer, through which a game's type reads one value.
//!
//! It undoes the value's spelling, and stops at a limit. It refuses a field that the type would skip,
//! since a misspelt optional one would go unnoticed. It notes the path to a fault, and repeated keys.

use super::asked::Asked;
use super::floats::OrName;
use super::keys::Keys;
use super::progress::{Progress, refusal};
use super::spelling::{SomeOf, Spelling};
use super::transcript::Transcript;
use crate::error::Error;
use crate::support::name::Quoted;
use crate::tables::Codec;
use crate::value::tagged::Group;
use crate::value::{FieldRules, Meter, Purpose, Room, Style, within};
use alloc::{collections::BTreeSet, format, string::String, vec::Vec};
use core::cell::{Cell, OnceCell, RefCell};
use core::fmt;
use serde::Serialize;
use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use smallvec::SmallVec;

/// How far the estimate of a value's size may run over, since a type's readable form can have more
/// parts than its bytes do. The exact size is checked once the value is whole.
const SLACK: u64 = 1 << 12;

/// One value's ignored keys are told apart by their places up to this number, and by their names up to twice that.
const MOST_IGNORED: usize = 256;

/// The text of a key. A short one takes no memory from the heap.
pub(crate) type KeyBytes = SmallVec<[u8; 32]>;

/// The state of reading one value.
pub(crate) struct ValueState<'a> {
    pub(crate) progress: &'a Progress,
    pub(crate) codec: &'a Codec,
    pub(crate) style: Style,
    spelling: Spelling,
    pub(crate) is_readable: bool,
    pub(crate) purpose: Purpose,
    pub(crate) keys: Keys,
    /// A low estimate of the value's bytes so far.
    size: Cell<u64>,
    /// A high estimate of its memory so far.
    memory: Cell<u64>,
    depth: Cell<u32>,
    /// The key that was read last, if it was a string.
    key: RefCell<KeyBytes>,
    /// The way to the fault. It grows at the front as the error passes outwards.
    pub(crate) path: RefCell<String>,
    /// The keys that the type has passed over. They are judged once the value is whole.
    pub(super) ignored: RefCell<Vec<Ignored>>,
    /// For a value in a text: which fields it may lose.
    pub(crate) rules: Option<FieldRules<'a>>,
    pub(crate) transcript: Transcript,
    /// For a value of an older version: the names that a struct has just asked with, and a field that has not been
    /// given.
    asked_names: Cell<&'static [&'static str]>,
    pub(super) defaulted: OnceCell<String>,
    /// For a value that may leave fields out: the names of those.
    pub(crate) omitted: Option<RefCell<BTreeSet<String>>>,
}

pub(super) struct Ignored {
    pub(super) key: KeyBytes,
    pub(super) times: usize,
    /// The way to where it first was.
    pub(super) path: String,
}

impl<'a> ValueState<'a> {
    #[inline]
    pub(crate) fn new(
        progress: &'a Progress,
        codec: &'a Codec,
        style: Style,
        spelling: Spelling,
        is_readable: bool,
        purpose: Purpose,
    ) -> Self {
        let (keys, size, memory, depth, key, path, ignored) = Default::default();
        Self {
            progress,
            codec,
            style,
            spelling,
            is_readable,
            purpose,
            keys,
            size,
            memory,
            depth,
            key,
            path,
            ignored,
            rules: None,
            transcript: Transcript::default(),
            asked_names: Cell::new(&[]),
            defaulted: OnceCell::new(),
            omitted: None,
        }
    }

    fn spend<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        self.size.update(|size| size + bytes as u64);
        self.progress.note_text(bytes);
        let total = self.progress.bytes.get().saturating_add(self.size.get().saturating_sub(SLACK));
        within(total, self.progress.limits.bytes, "bytes").map_err(refusal)
    }

    fn spend_element<E: de::Error>(&self) -> Result<(), E> {
        self.progress.elements.update(|elements| elements + 1);
        within(self.progress.elements.get(), self.progress.limits.elements, "elements").map_err(refusal)
    }

    /// Reads what the codec counts as a level: the inside of an option, a sequence, a map or an enum.
    fn nested<T, E: de::Error>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let depth = self.depth.get();
        within(u64::from(depth) + 1, self.progress.limits.depth.into(), "depth").map_err(refusal)?;
        self.spend(1)?;
        self.depth.set(depth + 1);
        let value = read();
        self.depth.set(depth);
        value
    }

    /// Runs `read`, and puts `step` at the front of the ways to whatever it finds.
    #[inline]
    fn step<T, E>(&self, step: impl Fn() -> String, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let known = self.ignored.borrow().len();
        let value = read();
        self.ignored.borrow_mut()[known..].iter_mut().for_each(|it| it.path.insert_str(0, &step()));
        value.inspect_err(|_| self.path.borrow_mut().insert_str(0, &step()))
    }

    /// Otherwise the value is read by its shape, or with no type at all. Those readers compare keys and count levels.
    #[inline]
    pub(super) fn reads_a_rust_type(&self) -> bool {
        self.spelling != Spelling::Tagged && !self.codec.is_run_time()
    }

    pub(super) fn unknown_field(&self, key: &[u8]) -> String {
        format!("unknown field `{}`, expected {}", Quoted(&String::from_utf8_lossy(key)), self.codec.shape())
    }

    /// Whether the format is sure to say what comes next.
    #[inline]
    fn describes_itself(&self) -> bool {
        self.is_readable || self.style == Style::Named
    }

    pub(crate) fn wrap<T>(&self, inner: T) -> Strict<'_, T> {
        Strict { inner, state: self, is_key: false, is_entry: false }
    }

    fn key<T>(&self, inner: T) -> Strict<'_, T> {
        self.key.borrow_mut().clear();
        Strict { is_key: true, ..self.wrap(inner) }
    }

    fn visitor<V>(&self, inner: V, asked: Asked) -> Watch<'_, V> {
        Watch { inner, state: self, asked }
    }

    fn struct_visitor<V>(&self, inner: V, names: &'static [&'static str]) -> Watch<'_, V> {
        self.asked_names.set(if self.purpose.migrates() { names } else { &[] });
        self.visitor(inner, Asked::Fields)
    }

    /// Takes the last key and its aliases off the names that a struct still lacks, or notes one of those at its end.
    #[cold]
    fn note_field(&self, lacking: &mut Vec<&'static str>, has_ended: bool) {
        if has_ended {
            self.defaulted.get_or_init(|| lacking[0].into());
            return;
        }
        let key = self.key.borrow();
        let key = str::from_utf8(&key).unwrap_or_default();
        lacking
            .retain(|&name| name != key && self.codec.shape().names_of_field(key).all(|alias| alias != name));
    }
}

impl Meter for ValueState<'_> {
    fn spend_memory(&self, bytes: u64) -> Result<(), Error> {
        self.memory.update(|memory| memory.saturating_add(bytes));
        self.progress.check_memory(self.memory.get())
    }

    /// The room is counted before the elements' text has earned anything, so as much again is left for their parts.
    fn affords(&self, elements: usize) -> bool {
        let room = Room::ANY.bytes(elements as u64, 2 * self.codec.shape().largest_element);
        self.progress.check_memory(self.memory.get().saturating_add(room)).is_ok()
    }
}

/// A deserializer, a seed or an enum's access, each of which wraps whatever it hands on.
pub(crate) struct Strict<'r, T> {
    inner: T,
    state: &'r ValueState<'r>,
    is_key: bool,
    /// Whether it is for the value of a map's entry.
    is_entry: bool,
}

macro_rules! forward {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            let visitor = self.state.visitor(visitor, self.asked());
            self.inner.$method($($name,)* visitor)
        }
    )*};
}

impl<T> Strict<'_, T> {
    fn asked(&self) -> Asked {
        if self.is_key { Asked::Key } else { Asked::Other }
    }
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Strict<'_, D> {
    type Error = D::Error;

    forward! {
        deserialize_bool() deserialize_char()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_string() deserialize_byte_buf() deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(len: usize) deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let asked = if !self.is_key && self.state.reads_a_rust_type() { Asked::Any } else { self.asked() };
        self.inner.deserialize_any(self.state.visitor(visitor, asked))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_struct(name, fields, self.state.struct_visitor(visitor, fields))
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let inner = self.state.visitor(visitor, if self.is_key { Asked::Key } else { Asked::F32 });
        match self.state.spelling {
            Spelling::Edit if !self.is_key => self.inner.deserialize_any(OrName { inner, is_f32: true }),
            _ => self.inner.deserialize_f32(inner),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let inner = self.state.visitor(visitor, self.asked());
        match self.state.spelling {
            Spelling::Edit if !self.is_key => self.inner.deserialize_any(OrName { inner, is_f32: false }),
            _ => self.inner.deserialize_f64(inner),
        }
    }

    /// A binary format that streams may read a long string only if it is asked for an owned one. The same holds for
    /// bytes. And where a type reads its human-readable form from a binary format, its entities are not strings there.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, self.asked());
        match self.inner.is_human_readable() {
            false if self.state.is_readable => self.inner.deserialize_any(visitor),
            false if self.state.describes_itself() => self.inner.deserialize_string(visitor),
            _ => self.inner.deserialize_str(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, self.asked());
        match self.state.describes_itself() {
            true => self.inner.deserialize_byte_buf(visitor),
            false => self.inner.deserialize_bytes(visitor),
        }
    }

    /// An entry whose value is an identifier is an enum's `tag`. RON writes that as a string, and reads it so only for
    /// serde's own visitor, which it cannot see from here.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, Asked::Name);
        match self.is_entry && self.inner.is_human_readable() {
            true => self.inner.deserialize_str(visitor),
            false => self.inner.deserialize_identifier(visitor),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.state.describes_itself() {
            true => self.inner.deserialize_any(self.state.visitor(visitor, Asked::Unit)),
            false => self.inner.deserialize_unit(visitor),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        match self.state.describes_itself() {
            true => self.deserialize_unit(visitor),
            false => self.inner.deserialize_unit_struct(name, visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.state.spelling {
            Spelling::Lists => self.inner.deserialize_seq(self.state.visitor(visitor, Asked::ListedOption)),
            _ => self.inner.deserialize_option(self.state.visitor(visitor, Asked::Other)),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, Asked::Collection);
        // The sequence may have been an array when the text was written, and RON spells those two in different ways.
        self.state.nested(|| match self.state.rules.is_some() && self.inner.is_human_readable() {
            true => self.inner.deserialize_any(visitor),
            false => self.inner.deserialize_seq(visitor),
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.state.nested(|| match self.state.spelling.has_pairs() {
            // A struct with a flattened field asks for a map, and RON spells those two in different ways.
            false
                if self.state.codec.shape().asks_what_comes
                    && self.state.spelling == Spelling::Own
                    && self.inner.is_human_readable() =>
            {
                self.inner.deserialize_any(self.state.visitor(visitor, Asked::Collection))
            }
            false => self.inner.deserialize_map(self.state.visitor(visitor, Asked::Collection)),
            true => self.inner.deserialize_seq(self.state.visitor(visitor, Asked::Pairs)),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let state @ ValueState { key, codec, purpose, ignored, .. } = self.state;
        let (key, mut ignored) = (key.borrow().clone(), ignored.borrow_mut());
        // In an old value each place counts, since one struct may be allowed to lose a field and another not.
        let is_merged = !purpose.migrates() || ignored.len() >= MOST_IGNORED;
        if let Some(known) = ignored.iter_mut().find(|known| is_merged && known.key == key) {
            known.times += 1;
        } else {
            // Only an error that is raised now gets its line. A text has a plain type's value as that type reads it.
            if *purpose == Purpose::Text && codec.shape().is_whole || ignored.len() >= 2 * MOST_IGNORED {
                return Err(de::Error::custom(state.unknown_field(&key)));
            }
            ignored.push(Ignored { key, times: 1, path: String::new() });
        }
        state.transcript.note(&());
        self.inner.deserialize_ignored_any(visitor)
    }

    fn is_human_readable(&self) -> bool {
        self.state.is_readable
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Strict<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Strict {
            inner,
            state: self.state,
            is_key: self.is_key,
            is_entry: self.is_entry,
        })
    }
}

impl<'de, 'r, A: EnumAccess<'de>> EnumAccess<'de> for Strict<'r, A> {
    type Error = A::Error;
    type Variant = Strict<'r, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let read = match self.state.keys.is_reading() || self.state.transcript.is_on() {
            true => self.inner.variant_seed(self.state.wrap(seed)),
            false => self.inner.variant_seed(seed),
        };
        read.map(|(name, variant)| (name, self.state.wrap(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Strict<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(self.state.wrap(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.inner.tuple_variant(len, self.state.visitor(visitor, Asked::Other))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.inner.struct_variant(fields, self.state.struct_visitor(visitor, fields))
    }
}

/// A type's visitor.
struct Watch<'r, V> {
    inner: V,
    state: &'r ValueState<'r>,
    asked: Asked,
}

impl<V> Watch<'_, V> {
    fn note_number<E: de::Error>(&self, number: impl fmt::Display + Serialize) -> Result<(), E> {
        self.state.transcript.note(&number);
        self.state.keys.note(number);
        self.state.spend(1)
    }

    /// A string may stand for something much shorter, as a UUID does, so it counts for an eighth.
    fn note_str<E: de::Error>(&self, text: &str) -> Result<(), E> {
        self.state.keys.note_str(text);
        self.state.transcript.note(text);
        if self.asked != Asked::Name {
            self.state.spend(1 + text.len() / 8)?;
        }
        self.state.progress.note_text(text.len() - text.len() / 8);
        if matches!(self.asked, Asked::Name | Asked::Key) {
            self.state.key.replace(KeyBytes::from_slice(text.as_bytes()));
        }
        Ok(())
    }
}

macro_rules! primitives {
    ($($method:ident $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<V::Value, E> {
            self.note_number(value).and_then(|()| self.inner.$method(value))
        }
    )*};
}

macro_rules! strings {
    ($($text:ident $text_type:ty, $bytes:ident $bytes_type:ty;)*) => {$(
        fn $text<E: de::Error>(self, text: $text_type) -> Result<V::Value, E> {
            self.note_str(&text)?;
            self.inner.$text(text)
        }

        fn $bytes<E: de::Error>(self, bytes: $bytes_type) -> Result<V::Value, E> {
            self.state.keys.note(bytes.escape_ascii());
            self.state.transcript.note(&bytes[..]);
            self.state.spend(bytes.len())?;
            self.inner.$bytes(bytes)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Watch<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.asked {
            Asked::Pairs => f.write_str("a map as one list of keys and values in turn"),
            Asked::ListedOption => f.write_str("an option as a list of one value or none"),
            Asked::Unit => f.write_str("`{}` or `true`, since the type holds no data"),
            _ => self.inner.expecting(f),
        }
    }

    primitives! {
        visit_char char, visit_f32 f32, visit_i8 i8, visit_i16 i16, visit_i32 i32, visit_i64 i64,
        visit_i128 i128, visit_u8 u8, visit_u16 u16, visit_u32 u32, visit_u64 u64, visit_u128 u128
    }

    strings! {
        visit_str &str, visit_bytes &[u8];
        visit_borrowed_str &'de str, visit_borrowed_bytes &'de [u8];
        visit_string String, visit_byte_buf Vec<u8>;
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<V::Value, E> {
        let overflows = self.asked == Asked::F32 && value.is_finite() && (value as f32).is_infinite();
        // A text that has such a number must still load.
        if overflows && self.state.purpose != Purpose::Text {
            return Err(E::custom(format_args!("{value:?} does not fit `f32`")));
        }
        self.note_number(value).and_then(|()| self.inner.visit_f64(value))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<V::Value, E> {
        self.state.keys.note(value);
        self.state.transcript.note(&Some(value).filter(|_| self.asked != Asked::Unit));
        match self.asked {
            Asked::Unit if value => self.inner.visit_unit(),
            _ => self.state.spend(1).and_then(|()| self.inner.visit_bool(value)),
        }
    }

    fn visit_unit<E: de::Error>(self) -> Result<V::Value, E> {
        self.state.transcript.note(&());
        self.inner.visit_unit()
    }

    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.state.transcript.note(&());
        if self.asked == Asked::Unit {
            return self.inner.visit_unit();
        }
        self.state.keys.note("None");
        self.state.spend(1).and_then(|()| self.inner.visit_none())
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.state.keys.note_border(false);
        self.state.nested(|| self.inner.visit_some(self.state.wrap(inner)))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.inner.visit_newtype_struct(Strict { is_key: self.asked == Asked::Key, ..self.state.wrap(inner) })
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let read = || self.inner.visit_enum(self.state.wrap(access));
        self.state.nested(|| self.state.transcript.group(Some(Group::Record), read))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let group = if self.asked == Asked::Pairs { Group::Map } else { Group::List };
        self.state
            .transcript
            .group((self.asked != Asked::ListedOption).then_some(group), || self.read_list(access))
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        self.state.transcript.group(Some(Group::Record), || self.read_map(access))
    }
}

impl<'de, V: Visitor<'de>> Watch<'_, V> {
    #[inline]
    fn read_list<A: SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let (state, asked) = (self.state, self.asked);
        let mut list = Elements::new(access, state, asked);
        let value = match asked {
            Asked::Pairs => self.inner.visit_map(state.keys.watch(Pairs(&mut list), state.watches(asked)))?,
            Asked::Unit => self.inner.visit_unit()?,
            Asked::Fields if state.purpose.migrates() => return Err(de::Error::custom(Purpose::NO_NAMES)),
            Asked::Fields => {
                state.progress.has_met_no_names.set(true);
                self.inner.visit_seq(&mut list)?
            }
            Asked::ListedOption => {
                let mut visitor = Some(self);
                match list.next(SomeOf(&mut visitor))? {
                    Some(value) => value,
                    None => visitor.expect("an empty list uses no seed").visit_none()?,
                }
            }
            Asked::Any => state.nested(|| self.inner.visit_seq(&mut list))?,
            _ => self.inner.visit_seq(&mut list)?,
        };
        list.end().map(|()| value)
    }

    #[inline]
    fn read_map<A: MapAccess<'de>>(self, mut access: A) -> Result<V::Value, A::Error> {
        if self.asked != Asked::Unit {
            let entries = Elements::new(access, self.state, self.asked);
            let read =
                || self.inner.visit_map(self.state.keys.watch(entries, self.state.watches(self.asked)));
            return if self.asked == Asked::Any { self.state.nested(read) } else { read() };
        }
        match access.next_key::<String>()? {
            Some(key) => Err(de::Error::unknown_field(&key, &[])),
            None => self.inner.visit_unit(),
        }
    }
}

/// The elements of a list, or the entries of a map or a struct.
struct Elements<'r, A> {
    inner: A,
    state: &'r ValueState<'r>,
    /// Only those of a collection count against `Limits::elements`. The fields of a tuple or a struct do not.
    asked: Asked,
    len: usize,
    ended: bool,
    /// The names that an old value's struct has asked with, and has not been given.
    lacking: Vec<&'static str>,
}

impl<'r, A> Elements<'r, A> {
    fn new(inner: A, state: &'r ValueState<'r>, asked: Asked) -> Self {
        Self { inner, state, asked, len: 0, ended: false, lacking: state.asked_names.take().into() }
    }

    fn count<T, E: de::Error>(&mut self, element: Option<T>) -> Result<Option<T>, E> {
        self.ended = element.is_none();
        self.len += usize::from(!self.ended);
        if matches!(self.asked, Asked::Collection | Asked::Any) && !self.ended {
            self.state.spend_element()?;
        }
        Ok(element)
    }

    fn next<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        A: SeqAccess<'de>,
    {
        let element = self.state.step(|| format!("[{}]", self.len), || self.inner.next_element_seed(seed));
        if self.asked != Asked::Pairs {
            self.state.keys.note_border(matches!(element, Ok(None)));
        }
        self.count(element?)
    }

    /// Left to itself, a format would say no more of a list that is too long than that it goes on.
    fn end<'de>(mut self) -> Result<(), A::Error>
    where
        A: SeqAccess<'de>,
    {
        if self.ended || self.inner.next_element::<IgnoredAny>()?.is_none() {
            return Ok(());
        }
        let (len, shape) = (self.len, self.state.codec.shape());
        Err(de::Error::custom(format_args!("the list has too many elements, expected {len} for {shape}")))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.next(self.state.wrap(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let key = self.inner.next_key_seed(self.state.key(seed))?;
        if !self.lacking.is_empty() {
            self.state.note_field(&mut self.lacking, key.is_none());
        }
        self.count(key)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let key = KeyBytes::from_slice(&self.state.key.borrow());
        let step = || match &key[..] {
            [] => format!("[entry {}]", self.len.saturating_sub(1)),
            key => format!(".{}", Quoted(&String::from_utf8_lossy(key))),
        };
        self.state
            .step(step, || self.inner.next_value_seed(Strict { is_entry: true, ..self.state.wrap(seed) }))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

/// A list of keys and values in turn, as a map. The list is flat because a type asks for a key and
/// for its value in two calls, and an inner list would have to be read in one.
struct Pairs<'l, 'r, A>(&'l mut Elements<'r, A>);

impl<'de, A: SeqAccess<'de>> MapAccess<'de> for Pairs<'_, '_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let key = self.0.next_element_seed(seed)?;
        key.map(|key| self.0.state.spend_element().map(|()| key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_element_seed(seed)?.ok_or_else(|| de::Error::custom("the last key has no value after it"))
    }
}
