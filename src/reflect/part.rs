//! [`ValuePart`]: looking into a large value one level at a time.

use super::data::Data;
use super::value::Value;
use crate::error::Error;
use crate::tables::Shown;
use crate::value::tagged::{self, Token};
use crate::value::{Opened, View};
use alloc::{boxed::Box, vec::Vec};
use core::{fmt, iter};

/// A [`Value`], or something inside one, as its bytes. A [`Data`] takes dozens of bytes for each number in it, so a tool
/// goes through a large value by its parts, and converts only the small ones that it wants.
///
/// Two parts are equal if their bytes are. They are then the same value, if they are at the same place in one type.
///
/// ```
/// use slotworld::{Data, prelude::*};
///
/// let (schema, mut world, mut buffer) = (Schema::new().resource::<Vec<u8>>("map"), World::new(), Vec::new());
/// world.insert_resource(vec![7_u8; 100_000]);
/// let map = schema.get_resource(&world, "map")?.unwrap().to_part(&mut buffer)?;
/// let (key, cell) = map.children().nth(500).unwrap();
/// assert_eq!((key, cell.to_data()), (None, Data::Integer(7)));
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct ValuePart<'a>(Encoded<'a>);

#[derive(Clone, Copy)]
enum Encoded<'a> {
    Plain(View<'a>),
    /// The flag is that of `Data::of`.
    Tagged(&'a [u8], bool),
    /// One of a string of bytes.
    Byte(&'a u8),
}

type Children<'a> = Box<dyn Iterator<Item = (Option<Data>, ValuePart<'a>)> + 'a>;

impl<'a> Value<'a> {
    /// The whole value as a part. Unless the world holds it as bytes already, it is encoded into the buffer.
    ///
    /// # Errors
    ///
    /// As [`to_data`](Self::to_data).
    pub fn to_part(&self, buffer: &'a mut Vec<u8>) -> Result<ValuePart<'a>, Error> {
        Ok(ValuePart(match self.shown {
            Shown::Plain(view) => Encoded::Plain(view),
            Shown::Tagged(bytes) => Encoded::Tagged(bytes, true),
            Shown::Rust(_) | Shown::Host(..) => {
                let is_readable = self.entry.codec().is_some_and(|codec| codec.shape().asks_what_comes);
                buffer.clear();
                let written = self
                    .shown
                    .write_tagged(tagged::Options { is_readable, ..tagged::Options::STORED }, buffer);
                written.map_err(|fault| self.entry.error(fault))?;
                Encoded::Tagged(buffer, false)
            }
        }))
    }
}

impl<'a> ValuePart<'a> {
    fn bytes(self) -> &'a [u8] {
        match self.0 {
            Encoded::Plain(view) => view.bytes,
            Encoded::Tagged(bytes, _) => bytes,
            Encoded::Byte(byte) => core::slice::from_ref(byte),
        }
    }

    /// How many bytes it has.
    #[must_use]
    pub fn size(self) -> usize {
        self.bytes().len()
    }

    /// A copy of it as a tree.
    #[must_use]
    pub fn to_data(self) -> Data {
        match self.0 {
            Encoded::Plain(view) => {
                let mut bytes = Vec::new();
                let options = tagged::Options { is_readable: false, ..tagged::Options::STORED };
                Shown::Plain(view).write_tagged(options, &mut bytes).expect("checked bytes can be written");
                Data::of(&mut &bytes[..], false)
            }
            Encoded::Tagged(mut bytes, escapes) => Data::of(&mut bytes, escapes),
            Encoded::Byte(&byte) => Data::Integer(byte.into()),
        }
    }

    /// What its [`Data::List`] or [`Data::Map`] would hold, the latter with keys. Anything else has no children.
    pub fn children(self) -> impl Iterator<Item = (Option<Data>, Self)> + use<'a> {
        match self.0 {
            Encoded::Plain(view) => plain_children(view),
            Encoded::Tagged(bytes, escapes) => tagged_children(bytes, escapes),
            Encoded::Byte(_) => Box::new(iter::empty()),
        }
    }
}

fn byte_children(bytes: &[u8]) -> Children<'_> {
    Box::new(bytes.iter().map(|byte| (None, ValuePart(Encoded::Byte(byte)))))
}

fn plain_children(view: View<'_>) -> Children<'_> {
    let (part, name) = (|view| ValuePart(Encoded::Plain(view)), |name: &str| Some(Data::Text(name.into())));
    match view.open() {
        Opened::Option(Some(inner)) => plain_children(inner),
        Opened::Bytes(bytes) => byte_children(bytes),
        Opened::Sequence(items) | Opened::Tuple(items) => Box::new(items.map(move |item| (None, part(item)))),
        Opened::Map(mut parts) => {
            Box::new(iter::from_fn(move || Some((Some(part(parts.next()?).to_data()), part(parts.next()?)))))
        }
        Opened::Struct(mut fields) => {
            Box::new(iter::from_fn(move || Some((name(&fields.next_names()?[0]), part(fields.next()?)))))
        }
        Opened::Variant(_, names, value) if !value.is_unit() => {
            Box::new(iter::once((name(&names[0]), part(value))))
        }
        _ => Box::new(iter::empty()),
    }
}

fn tagged_children(mut bytes: &[u8], escapes: bool) -> Children<'_> {
    match Token::take(&mut bytes) {
        Token::Bytes(bytes) => byte_children(bytes),
        Token::Group(group, len) => Box::new((0..len).map(move |_| {
            let key = (group.arity() == 2).then(|| Data::of(&mut bytes, escapes));
            (key, ValuePart(Encoded::Tagged(tagged::split_off(&mut bytes), escapes)))
        })),
        _ => Box::new(iter::empty()),
    }
}

impl PartialEq for ValuePart<'_> {
    fn eq(&self, other: &Self) -> bool {
        core::mem::discriminant(&self.0) == core::mem::discriminant(&other.0) && self.bytes() == other.bytes()
    }
}

impl fmt::Debug for ValuePart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValuePart").field("size", &self.size()).finish_non_exhaustive()
    }
}
