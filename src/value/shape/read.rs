//! Reading a value of a shape from any deserializer, into the bytes that a Rust type of that shape would have.

use super::scalar::Scalar;
use super::scan::Depth;
use super::show::Style;
use super::tree::{Member, Node, Part, PartId, Shape};
use super::view::{Opened, View};
use crate::handle::{Entity, Key};
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use crate::value::raw::{Raw, RawRef};
use crate::value::tagged;
use alloc::{string::String, string::ToString, vec::Vec};
use core::{fmt, ops::Range};
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, EnumAccess, IgnoredAny, MapAccess, SeqAccess,
    Unexpected, VariantAccess, Visitor,
};
use smallvec::SmallVec;

/// Why a value is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It is in a text, and must come back as it was saved.
    Text,
    /// It is an edit. Its maps are sorted, since a script may give them in any order.
    Edit,
    /// It is an edit of a run-time type's value that is tagged. It is checked against the shape if that value passes.
    EditOfTagged { is_checked: bool },
    /// It is of an older version in a text. Unknown fields are dropped. Missing ones are zero, as are the elements that
    /// a tuple has gained at its end.
    OldText,
    /// The same for an [`OldValue`](super::OldValue), which is asked for structs and enums as such.
    OldSave,
    /// It is only checked, and can have other fields than the shape.
    LooseCheck,
}

impl Purpose {
    /// The error for an old value that is not spelt by name.
    pub(crate) const NO_NAMES: &str =
        "it is spelt with no names to migrate by; give its version a `migration`";

    pub(crate) fn migrates(self) -> bool {
        matches!(self, Self::OldText | Self::OldSave | Self::LooseCheck)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) purpose: Purpose,
    pub(crate) style: Style,
    /// The value of `Limits::depth`.
    pub(crate) depth: u32,
    /// Whether any field can be left out, and is then zero.
    pub(crate) may_omit: bool,
}

impl Reading {
    /// Whether the value comes from a text, in which a key that is given twice is a mistake. An edit in a binary form
    /// with no names, such as `Data`, is a list that a program has made, and there the last entry counts.
    #[inline]
    pub(crate) fn refuses_repeats(self) -> bool {
        match self.purpose {
            Purpose::Text | Purpose::OldText | Purpose::LooseCheck => true,
            Purpose::Edit => self.style != Style::Positional,
            Purpose::OldSave | Purpose::EditOfTagged { .. } => false,
        }
    }
}

#[cold]
pub(crate) fn repeated_key(key: impl fmt::Display) -> Fault {
    Fault::new(format_args!("the key `{key}` is given twice; keep one of its entries"))
}

impl Shape {
    /// Checks that each field which a tagged value has in common with this shape has the right type.
    pub(crate) fn check_loosely(&self, bytes: &[u8], depth: u32) -> Result<(), Fault> {
        let reading = Reading { purpose: Purpose::LooseCheck, style: Style::Named, depth, may_omit: false };
        tagged::with_reader(bytes, |reader| self.read(reading, reader, &|_| {})).map(drop)
    }

    /// Takes the defaults of one occurrence of a part of a host's layout, from the front of their plain bytes.
    pub(crate) fn take_defaults(&mut self, id: PartId, bytes: &mut &[u8]) {
        let (children, own_len) = match &self.parts[id].node {
            Node::Tuple(elements) => (elements.clone(), 0),
            Node::Struct(fields) => (fields.iter().map(|field| field.part).collect(), 0),
            &Node::Sequence(element) => (Vec::from([element]), 8),
            _ => (Vec::new(), self.parts[id].width.expect("a host's primitive has a width")),
        };
        let own = bytes.split_off(..own_len).expect("the defaults fit the layout");
        self.parts[id].defaults.extend_from_slice(own);
        for _ in 0..self.parts[id].array_len().unwrap_or(1) {
            children.iter().for_each(|&child| self.take_defaults(child, bytes));
        }
    }

    /// `note_zero` is told the name of each field that the value lacks.
    #[inline]
    pub(crate) fn read<'de, D: Deserializer<'de>>(
        &self,
        reading: Reading,
        from: D,
        note_zero: &dyn Fn(&str),
    ) -> Result<Raw, D::Error> {
        if !self.is_whole {
            return tagged::parse(from, reading.depth)
                .map(|bytes| Raw::new(RawRef { bytes: &bytes, is_tagged: true }));
        }
        let mut raw = Raw::default();
        Seed {
            shape: self,
            id: 0,
            occurrence: 0,
            reading,
            depth: Depth::of_deserializer(reading.depth),
            out: &mut raw,
            note_zero,
        }
        .deserialize(from)?;
        Ok(raw)
    }
}

/// Appends the bytes of one part. It is also that part's visitor, and `depth` is then that of its children.
struct Seed<'a> {
    shape: &'a Shape,
    id: PartId,
    /// Which of the part's [defaults](Part::defaults) is its own.
    occurrence: u32,
    reading: Reading,
    depth: Depth,
    out: &'a mut Raw,
    note_zero: &'a dyn Fn(&str),
}

impl<'a> Seed<'a> {
    fn node(&self) -> &'a Node {
        &self.shape.parts[self.id].node
    }

    fn child(&mut self, id: PartId) -> Seed<'_> {
        Seed { id: self.shape.resolve(id), out: self.out, ..*self }
    }

    /// The seed for a list's element at this position.
    fn element(&mut self, id: PartId, position: usize) -> Seed<'_> {
        let first = self.occurrence.saturating_mul(self.shape.parts[self.id].array_len().unwrap_or(0));
        Seed { occurrence: first.saturating_add(position as u32), ..self.child(id) }
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.out.bytes.extend_from_slice(bytes);
    }

    fn len(&self) -> usize {
        self.out.bytes.len()
    }

    /// Takes the depth of its children. It works in place, since a debug build keeps each copy of a seed on the stack.
    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        self.depth = self.depth.inside(self.node()).map_err(E::custom)?;
        Ok(())
    }

    /// Writes a length that is known only once `elements` has written them.
    fn counted<E>(&mut self, elements: impl FnOnce(&mut Self) -> Result<usize, E>) -> Result<(), E> {
        let start = self.len();
        self.put(&[0; 8]);
        let len = elements(self)? as u64;
        self.out.bytes[start..start + 8].copy_from_slice(&len.to_le_bytes());
        Ok(())
    }

    /// Replaces the bytes from `start` on with these pieces of them.
    fn arrange(&mut self, start: usize, pieces: impl Iterator<Item = Range<usize>>) {
        let old: SmallVec<[u8; 128]> = SmallVec::from_slice(&self.out.bytes[start..]);
        self.out.bytes.truncate(start);
        pieces.for_each(|piece| self.put(&old[piece.start - start..piece.end - start]));
    }

    fn primitive<'de, D: Deserializer<'de>>(mut self, name: &str, from: D) -> Result<(), D::Error> {
        macro_rules! numbers {
            ($($type:ident)*) => {
                match name {
                    $(stringify!($type) => self.put(&$type::deserialize(from)?.to_le_bytes()),)*
                    "bool" => self.put(&[bool::deserialize(from)?.into()]),
                    "char" => self.put(char::deserialize(from)?.encode_utf8(&mut [0; 4]).as_bytes()),
                    "entity" => self.put(&Entity::deserialize(from)?.to_bits().to_le_bytes()),
                    "handle" => self.put(&Key::deserialize(from)?.to_bits().to_le_bytes()),
                    "str" => from.deserialize_str(self)?,
                    _ => <()>::deserialize(from)?,
                }
            };
        }
        numbers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64);
        Ok(())
    }

    /// Writes the value that a field has when a migration adds it. That is zero, unless a host has given defaults.
    fn zero<E: de::Error>(mut self) -> Result<(), E> {
        if let Part { defaults, width: Some(width @ 1..), .. } = &self.shape.parts[self.id]
            && let Some(default) = defaults.chunks_exact(*width).nth(self.occurrence as usize)
        {
            self.put(default);
            return Ok(());
        }
        match self.node() {
            Node::Primitive("entity" | "handle", _) => self.put(&Entity::DANGLING.to_bits().to_le_bytes()),
            Node::Primitive("char", _) | Node::Option(_) => self.put(&[0]),
            Node::Primitive(_, width) => self.put(&[0; 16][..width.unwrap_or(8)]),
            Node::Tuple(elements) => {
                self.descend()?;
                elements.iter().try_for_each(|&element| self.child(element).zero())?
            }
            Node::Struct(fields) => {
                self.descend()?;
                fields.iter().try_for_each(|field| self.child(field.part).zero())?
            }
            Node::Enum(variants) => {
                let first =
                    variants.first().ok_or_else(|| E::custom("an enum with no variants has no value"))?;
                self.put(&[0; 4]);
                self.descend()?;
                self.child(first.part).zero()?
            }
            _ => self.put(&[0; 8]),
        }
        Ok(())
    }

    fn fields<'de, A: MapAccess<'de>>(&mut self, fields: &[Member], mut map: A) -> Result<(), A::Error> {
        let (start, migrates) = (self.len(), self.reading.purpose.migrates());
        let mut pieces: SmallVec<[Option<Range<usize>>; 12]> = smallvec::smallvec![None; fields.len()];
        let mut next = 0;
        while let Some(found) =
            map.next_key_seed(Name { members: fields, next, kind: "field", may_lack: migrates })?
        {
            let Some(at) = found else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let from = self.len();
            map.next_value_seed(self.child(fields[at].part))?;
            if pieces[at].replace(from..self.len()).is_some() {
                return Err(de::Error::custom(format_args!("duplicate field `{}`", fields[at].names[0])));
            }
            next = at + 1;
        }
        self.finish_struct(start, fields, &mut pieces)
    }

    /// Writes the fields that have no piece of the bytes yet, and puts all in order. It is apart from `fields`, whose
    /// frame is on the stack for each level of a value.
    fn finish_struct<E: de::Error>(
        &mut self,
        start: usize,
        fields: &[Member],
        pieces: &mut [Option<Range<usize>>],
    ) -> Result<(), E> {
        for (field, piece) in fields.iter().zip(&mut *pieces).filter(|(_, piece)| piece.is_none()) {
            let (from, missing) = (self.len(), self.child(field.part));
            // A script's table cannot hold a nil, which stands for both of these.
            if !missing.reading.purpose.migrates()
                && !missing.reading.may_omit
                && !matches!(missing.node(), Node::Option(_) | Node::Primitive("()", _))
            {
                return Err(de::Error::custom(format_args!("missing field `{}`", field.names[0])));
            }
            missing.zero()?;
            (self.note_zero)(&field.names[0]);
            *piece = Some(from..self.len());
        }
        if !pieces.iter().flatten().is_sorted_by_key(|piece| piece.start) {
            self.arrange(start, pieces.iter().flatten().cloned());
        }
        Ok(())
    }

    /// Writes the entries of a map, and gives their number.
    fn entries<'de, A: MapAccess<'de>>(
        &mut self,
        [key, value]: [PartId; 2],
        mut map: A,
    ) -> Result<usize, A::Error> {
        // Where each entry starts, where its value starts, and where it ends.
        let (first, mut entries) = (self.len(), Vec::<[usize; 3]>::new());
        while map.next_key_seed(self.child(key))?.is_some() {
            let (start, middle) = (entries.last().map_or(first, |last| last[2]), self.len());
            map.next_value_seed(self.child(value))?;
            entries.push([start, middle, self.len()]);
        }
        if self.reading.purpose == Purpose::OldSave {
            return Ok(entries.len());
        }
        let key =
            |&[start, middle, _]: &[usize; 3]| View::of_part(self.shape, key, &self.out.bytes[start..middle]);
        // Of equal keys the last one comes first, and so is the one that stays.
        entries.sort_unstable_by(|a, b| key(a).compare(key(b)).then(b[0].cmp(&a[0])));
        let mut repeat = None;
        entries.dedup_by(|a, b| {
            let is_equal = key(a).compare(key(b)).is_eq();
            repeat = repeat.or(is_equal.then_some(*a));
            is_equal
        });
        if let Some(entry) = repeat.filter(|_| self.reading.refuses_repeats()) {
            return Err(de::Error::custom(repeated_key(KeyText(key(&entry)))));
        }
        if self.reading.purpose == Purpose::Edit {
            self.arrange(first, entries.iter().map(|&[start, _, end]| start..end));
        }
        Ok(entries.len())
    }

    fn elements<'de, A: SeqAccess<'de>>(
        &mut self,
        ids: impl Iterator<Item = PartId>,
        mut list: A,
    ) -> Result<(), A::Error> {
        let pads = matches!(self.reading.purpose, Purpose::OldText | Purpose::OldSave);
        let mut has_ended = false;
        for (at, id) in ids.enumerate() {
            // Some formats must not be asked again after the end.
            has_ended = has_ended || list.next_element_seed(self.child(id))?.is_none();
            match has_ended {
                true if pads => self.child(id).zero()?,
                true => return Err(de::Error::invalid_length(at, self)),
                false => {}
            }
        }
        Ok(())
    }

    /// Writes a variant's index, and gives the seed for its value.
    fn variant<E: de::Error>(&mut self, variants: &[Member], index: Option<usize>) -> Result<Seed<'_>, E> {
        let found = index.and_then(|index| Some((index as u32, variants.get(index)?)));
        let (index, variant) =
            found.ok_or_else(|| E::invalid_value(Unexpected::Other("no variant"), &*self))?;
        self.put(&index.to_le_bytes());
        Ok(self.child(variant.part))
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, from: D) -> Result<(), D::Error> {
        let (is_old, is_positional) =
            (self.reading.purpose == Purpose::OldSave, self.reading.style == Style::Positional);
        // An option is a level only once it turns out to hold a value.
        if !matches!(self.node(), Node::Primitive(..) | Node::Option(_)) {
            self.descend()?;
        }
        match self.node() {
            Node::Primitive(name, _) => self.primitive(name, from),
            Node::Option(_) => from.deserialize_option(self),
            Node::Sequence(_) => from.deserialize_seq(self),
            Node::Map(_) => from.deserialize_map(self),
            Node::Tuple(elements) => from.deserialize_tuple(elements.len(), self),
            Node::Struct(_) if is_old => from.deserialize_struct("", &[], self),
            Node::Enum(_) if is_old => from.deserialize_enum("", &[], self),
            Node::Struct(fields) if is_positional => from.deserialize_tuple(fields.len(), self),
            Node::Enum(_) if is_positional => from.deserialize_tuple(2, self),
            _ => from.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.node() {
            Node::Option(_) => f.write_str("an option"),
            Node::Sequence(_) => f.write_str("a list"),
            Node::Map(_) => f.write_str("a map"),
            Node::Tuple(elements) => write!(f, "a list of {}", elements.len()),
            Node::Struct(fields) => write!(f, "a map with the fields {}", Listed(fields)),
            Node::Enum(variants) => {
                write!(f, "one of {}, as a name or as a map from it to a value", Listed(variants))
            }
            _ => f.write_str("a string"),
        }
    }

    fn visit_str<E: de::Error>(mut self, text: &str) -> Result<(), E> {
        match self.node() {
            Node::Primitive("str", _) => {
                self.put(&(text.len() as u64).to_le_bytes());
                self.put(text.as_bytes());
                Ok(())
            }
            Node::Enum(variants) => {
                let index = Name::of_variant(variants).visit_str(text)?;
                match self.variant(variants, index)?.node() {
                    Node::Primitive("()", _) => Ok(()),
                    _ => Err(E::custom(format_args!("variant `{text}` needs a value"))),
                }
            }
            _ => Err(E::invalid_type(Unexpected::Other("a string"), &self)),
        }
    }

    fn visit_bytes<E: de::Error>(mut self, bytes: &[u8]) -> Result<(), E> {
        match self.node() {
            Node::Sequence(element) if matches!(self.child(*element).node(), Node::Primitive("u8", _)) => {
                self.put(&(bytes.len() as u64).to_le_bytes());
                self.put(bytes);
                Ok(())
            }
            _ => Err(E::invalid_type(Unexpected::Other("bytes"), &self)),
        }
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        if let Node::Option(_) = self.node() {
            self.zero()
        } else {
            Err(E::invalid_type(Unexpected::Unit, &self))
        }
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(mut self, from: D) -> Result<(), D::Error> {
        let Node::Option(inner) = self.node() else {
            return Err(de::Error::invalid_type(Unexpected::Option, &self));
        };
        self.put(&[1]);
        self.descend()?;
        self.child(*inner).deserialize(from)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        match self.node() {
            Node::Sequence(element) => self.counted(|seed| {
                let mut len = 0;
                while list.next_element_seed(seed.element(*element, len))?.is_some() {
                    len += 1;
                }
                Ok(len)
            }),
            Node::Tuple(elements) => self.elements(elements.iter().copied(), list),
            Node::Struct(_) if self.reading.purpose.migrates() => Err(de::Error::custom(Purpose::NO_NAMES)),
            Node::Struct(fields) => self.elements(fields.iter().map(|field| field.part), list),
            Node::Enum(variants)
                if self.reading.style == Style::Positional || self.reading.purpose == Purpose::Text =>
            {
                let index = list.next_element::<u32>()?.map(|index| index as usize);
                list.next_element_seed(self.variant(variants, index)?)?
                    .ok_or_else(|| de::Error::invalid_length(1, &self))
            }
            _ => Err(de::Error::invalid_type(Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        match self.node() {
            Node::Map(entry) => self.counted(|seed| seed.entries(*entry, map)),
            Node::Struct(fields) => self.fields(fields, map),
            Node::Enum(variants) => {
                let index = map.next_key_seed(Name::of_variant(variants))?.flatten();
                map.next_value_seed(self.variant(variants, index)?)?;
                match map.next_key_seed(Name::of_variant(variants))? {
                    Some(_) => Err(de::Error::invalid_value(Unexpected::Other("several variants"), &self)),
                    None => Ok(()),
                }
            }
            _ => Err(de::Error::invalid_type(Unexpected::Map, &self)),
        }
    }

    fn visit_enum<A: EnumAccess<'de>>(mut self, access: A) -> Result<(), A::Error> {
        let Node::Enum(variants) = self.node() else {
            return Err(de::Error::invalid_type(Unexpected::Enum, &self));
        };
        let (index, value) = access.variant_seed(Name::of_variant(variants))?;
        value.newtype_variant_seed(self.variant(variants, index)?)
    }
}

/// Prints the start of a key for a message.
pub(super) struct KeyText<'a>(pub(super) View<'a>);

impl fmt::Display for KeyText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.open() {
            Opened::Scalar(Scalar::Str(text)) => Quoted(text).fmt(f),
            Opened::Scalar(Scalar::Char(letter)) => Quoted(&letter.to_string()).fmt(f),
            Opened::Scalar(Scalar::Entity(Entity(key)) | Scalar::Handle(key)) => key.fmt(f),
            Opened::Scalar(scalar) => scalar.fmt(f),
            Opened::Variant(_, names, _) => Quoted(&names[0]).fmt(f),
            Opened::Option(inner) => match inner {
                Some(inner) => Self(inner).fmt(f),
                None => f.write_str("None"),
            },
            Opened::Bytes(bytes) => write!(f, "{:?}", &bytes[..bytes.len().min(16)]),
            Opened::Sequence(parts) | Opened::Tuple(parts) | Opened::Map(parts) | Opened::Struct(parts) => {
                let parts: Vec<String> = parts.take(16).map(|part| Self(part).to_string()).collect();
                Quoted(&parts.join(" ")).fmt(f)
            }
        }
    }
}

/// Prints the names of the first few members.
struct Listed<'a>(&'a [Member]);

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST: usize = 32;
        for (at, member) in self.0.iter().take(MOST).enumerate() {
            write!(f, "{}`{}`", if at > 0 { ", " } else { "" }, member.names[0])?;
        }
        f.write_str(if self.0.len() > MOST { " and more" } else { "" })
    }
}

/// Reads the name of a member, and gives its position.
struct Name<'a> {
    members: &'a [Member],
    /// Where the search starts, since fields mostly come in order.
    next: usize,
    kind: &'static str,
    /// Whether an unknown name gives `None`, and no error.
    may_lack: bool,
}

impl<'a> Name<'a> {
    fn of_variant(members: &'a [Member]) -> Self {
        Self { members, next: 0, kind: "variant", may_lack: false }
    }
}

impl<'de> DeserializeSeed<'de> for Name<'_> {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_str(self)
    }
}

impl Visitor<'_> for Name<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the name of a {}", self.kind)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        let Self { members, next, kind, may_lack } = self;
        let mut order = (next..members.len()).chain(0..next);
        match order.find(|&at| members[at].names.iter().any(|own| own == name)) {
            None if !may_lack => Err(E::custom(format_args!(
                "unknown {kind} `{}`, expected one of {}",
                Quoted(name),
                Listed(members)
            ))),
            found => Ok(found),
        }
    }
}
