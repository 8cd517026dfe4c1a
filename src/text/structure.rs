//! Reading structs and lists piece by piece, so that nothing is kept before it is counted.

use crate::error::Error;
use crate::save::{Location, Progress, refusal};
use core::{fmt, marker::PhantomData};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// One of the text's own structs, as it is being filled.
pub(super) trait Fields {
    const EXPECTED: &'static str;
    const FIELDS: &'static [&'static str];
    const REQUIRED: &'static [&'static str] = &[];
    /// Whether it can also be a list of its fields, which is how compact MessagePack writes a struct.
    const POSITIONAL: bool = false;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error>;

    /// Takes what has been read. An error here is still reported at the struct's line.
    fn finish<E: de::Error>(&mut self) -> Result<(), E>;
}

/// Reads a struct, and refuses keys that are unknown, repeated or missing.
pub(super) fn read_struct<'de, F: Fields, D: Deserializer<'de>>(
    progress: &Progress,
    fields: F,
    deserializer: D,
) -> Result<(), D::Error> {
    deserializer.deserialize_any(&mut Struct { progress, fields, seen: 0 })
}

struct Struct<'p, F> {
    progress: &'p Progress,
    fields: F,
    /// A bit for each field that has been read.
    seen: u32,
}

impl<F: Fields> Struct<'_, F> {
    fn admit<E: de::Error>(&self, name: &str) -> Result<usize, E> {
        match F::FIELDS.iter().position(|known| *known == name) {
            None => Err(E::unknown_field(name, F::FIELDS)),
            Some(at) if self.seen >> at & 1 == 1 => Err(E::duplicate_field(F::FIELDS[at])),
            Some(at) => Ok(at),
        }
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        let mut absent = F::FIELDS.iter().enumerate().filter(|(at, _)| self.seen >> at & 1 == 0);
        let finished = match absent.find(|(_, name)| F::REQUIRED.contains(name)) {
            Some((_, name)) => Err(E::missing_field(name)),
            None => self.fields.finish(),
        };
        finished.map_err(|error| self.progress.locate(error))
    }
}

impl<'de, F: Fields> Visitor<'de> for &mut Struct<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(F::EXPECTED)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(at) = map.next_key_seed(FieldName(self))? {
            map.next_value_seed(FieldValue(self, at))?;
        }
        self.finish()
    }

    /// RON's struct with no fields is also its unit.
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.finish()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if !F::POSITIONAL {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &self));
        }
        for at in 0..F::FIELDS.len() {
            if list.next_element_seed(FieldValue(self, at))?.is_none() {
                break;
            }
        }
        self.finish()
    }
}

/// Gives the position of a field among those of its struct.
struct FieldName<'s, 'p, F>(&'s Struct<'p, F>);

impl<'de, F: Fields> DeserializeSeed<'de> for FieldName<'_, '_, F> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        let progress = self.0.progress;
        deserializer.deserialize_identifier(self).map_err(|error| progress.locate(error))
    }
}

impl<F: Fields> Visitor<'_> for FieldName<'_, '_, F> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<usize, E> {
        self.0.admit(name)
    }
}

struct FieldValue<'s, 'p, F>(&'s mut Struct<'p, F>, usize);

impl<'de, F: Fields> DeserializeSeed<'de> for FieldValue<'_, '_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let (Struct { progress, fields, seen, .. }, name) = (self.0, F::FIELDS[self.1]);
        *seen |= 1 << self.1;
        let enter = |place: &mut Location| match place.section {
            None => place.section = Some(name),
            Some(_) => place.field = Some(name),
        };
        progress.at(enter, || fields.field(name, deserializer))
    }
}

/// What takes the items of a list.
pub(super) trait Items {
    fn item<'de, D: Deserializer<'de>>(&mut self, index: usize, item: D) -> Result<(), D::Error>;
}

/// Reads a list. In a list of the top level, errors say which item is at fault.
pub(super) fn read_list<'de, D: Deserializer<'de>>(
    progress: &Progress,
    items: impl Items,
    deserializer: D,
) -> Result<(), D::Error> {
    deserializer.deserialize_seq(List { progress, items, index: 0 })
}

struct List<'p, I> {
    progress: &'p Progress,
    items: I,
    index: usize,
}

impl<'de, I: Items> Visitor<'de> for List<'_, I> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(&mut self)?.is_some() {
            self.index += 1;
        }
        Ok(())
    }
}

impl<'de, I: Items> DeserializeSeed<'de> for &mut List<'_, I> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let index = self.index;
        let enter = |place: &mut Location| {
            if place.field.is_none() {
                place.index.get_or_insert(index);
            }
        };
        self.progress.at(enter, || self.items.item(index, deserializer))
    }
}

/// Hands each item of a list of plain values to a function, which may refuse it.
pub(super) struct Each<T, F>(F, PhantomData<T>);

impl<T, F: FnMut(usize, T) -> Result<(), Error>> Each<T, F> {
    pub(super) fn new(take: F) -> Self {
        Self(take, PhantomData)
    }
}

impl<T, F> Items for Each<T, F>
where
    T: for<'de> Deserialize<'de>,
    F: FnMut(usize, T) -> Result<(), Error>,
{
    fn item<'de, D: Deserializer<'de>>(&mut self, index: usize, item: D) -> Result<(), D::Error> {
        self.0(index, T::deserialize(item)?).map_err(refusal)
    }
}
