//! The serde forms of handles, and the way back from saved keys to a slot table.

use super::key::Key;
use super::slots::{Place, Slots};
use super::typed::{Entity, Handle};
use alloc::{format, string::String, vec, vec::Vec};
use core::fmt;
use serde::de::value::{Error as ValueError, SeqDeserializer};
use serde::de::{self, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, forward_to_deserialize_any};
use slotmap::SlotMap;

/// In a binary format an entity is a newtype of this name, by which a merge finds and remaps it.
pub(crate) const ENTITY_NAME: &str = "$slotworld::Entity";

/// Any other handle is a newtype of this name.
pub(crate) const HANDLE_NAME: &str = "$slotworld::Handle";

impl Serialize for Key {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.collect_str(self),
            false => serializer.serialize_newtype_struct(HANDLE_NAME, &self.to_bits()),
        }
    }
}

struct KeyVisitor;

impl<'de> Visitor<'de> for KeyVisitor {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a handle such as \"7v2\": an index and a generation, both from 1")
    }

    #[inline]
    fn visit_u64<E: de::Error>(self, bits: u64) -> Result<Key, E> {
        Key::from_bits(bits).ok_or_else(|| E::invalid_value(de::Unexpected::Unsigned(bits), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Key, E> {
        let number = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
        text.split_once('v')
            .and_then(|(index, generation)| Key::from_bits(number(generation)? << 32 | number(index)?))
            .ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_u64(self)
    }
}

impl<'de> Deserialize<'de> for Key {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_str(KeyVisitor),
            false => deserializer.deserialize_newtype_struct(HANDLE_NAME, KeyVisitor),
        }
    }
}

impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.0.serialize(serializer),
            false => serializer.serialize_newtype_struct(ENTITY_NAME, &self.to_bits()),
        }
    }
}

impl<'de> Deserialize<'de> for Entity {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => Key::deserialize(deserializer).map(Self),
            false => deserializer.deserialize_newtype_struct(ENTITY_NAME, KeyVisitor).map(Self),
        }
    }
}

impl<T> Serialize for Handle<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.key.serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Handle<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Key::deserialize(deserializer).map(Self::new)
    }
}

/// Rebuilds a slot table from saved keys. With `n` keys in all, each index from 1 to `n` must
/// come once, so memory follows the size of the input and never an index that it claims.
pub(crate) struct SlotsBuilder {
    /// By index. Version 0 marks a slot not yet listed; index 0 is slotmap's sentinel.
    slots: Vec<SavedSlot>,
}

impl SlotsBuilder {
    /// `count` is the number of live, free and retired slots together.
    pub(crate) fn new(count: usize) -> Result<Self, String> {
        if count > Slots::MAX {
            return Err(format!("{count} slots are too many"));
        }
        Ok(Self { slots: vec![SavedSlot { place: Place::RETIRED, version: 0 }; count + 1] })
    }

    #[inline]
    pub(crate) fn add(&mut self, key: Key, place: Place) -> Result<(), String> {
        match self.slots.get_mut(key.index() as usize) {
            Some(slot) if slot.version == 0 && key.index() != 0 => {
                *slot = SavedSlot { place, version: (key.generation() - 1) << 1 | 1 };
                Ok(())
            }
            _ => Err(self.explain(key, place)),
        }
    }

    #[cold]
    fn explain(&self, key: Key, place: Place) -> String {
        let (index, count) = (key.index(), self.slots.len() - 1);
        match self.slots.get(index as usize).filter(|_| index != 0).map(|slot| slot.place.is_live()) {
            None => format!("{key} is outside the {count} slots that are listed"),
            Some(true) if place.is_live() => format!("the slot of {key} is listed twice"),
            Some(true) => format!("slot {index} is both live and free"),
            Some(false) => format!("slot {index} is free twice"),
        }
    }

    /// Call this once the live keys have been added.
    pub(crate) fn finish(mut self, free: &[Key], retired: &[u32]) -> Result<Slots, String> {
        for (at, &key) in free.iter().enumerate() {
            self.add(key, Place::free(free.get(at + 1).copied()))?;
        }
        for &index in retired {
            self.add(Key::new(index, Key::LAST_GENERATION), Place::RETIRED)?;
        }
        // slotmap can set a slot's version only through its `Deserialize`.
        let map = SlotMap::deserialize(SeqDeserializer::<_, ValueError>::new(self.slots.into_iter()))
            .map_err(|error| format!("{error}"))?;
        Ok(Slots {
            map,
            next_free: free.first().map(|key| key.to_slotmap()),
            free: free.len(),
            retired: retired.len(),
        })
    }
}

/// Presents itself as slotmap's serde form of a slot: `(Option<value>, version)`.
#[derive(Clone, Copy)]
struct SavedSlot {
    place: Place,
    version: u32,
}

/// One of the two fields of a [`SavedSlot`].
enum Field {
    Value(Option<Place>),
    Version(u32),
}

impl<'de> Deserializer<'de> for SavedSlot {
    type Error = ValueError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        let value = Field::Value((self.version != 0).then_some(self.place));
        visitor.visit_seq(SeqDeserializer::new([value, Field::Version(self.version)].into_iter()))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de> Deserializer<'de> for Field {
    type Error = ValueError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self {
            Self::Version(version) => visitor.visit_u32(version),
            Self::Value(None) => visitor.visit_none(),
            Self::Value(Some(place)) => {
                visitor.visit_some((u64::from(place.table) << 32 | u64::from(place.row)).into_deserializer())
            }
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_> for SavedSlot {
    type Deserializer = Self;

    #[inline]
    fn into_deserializer(self) -> Self {
        self
    }
}

impl IntoDeserializer<'_> for Field {
    type Deserializer = Self;

    #[inline]
    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserialize<'de> for Place {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u64::deserialize(deserializer).map(|bits| Self { table: (bits >> 32) as u32, row: bits as u32 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slotmap_reads_its_serde_form_as_assumed() {
        let mut builder = SlotsBuilder::new(4).unwrap();
        builder.add(Key::new(2, 7), Place::new(3, 5, false)).unwrap();
        let slots = builder.finish(&[Key::new(4, 2), Key::new(1, 9)], &[3]).unwrap();
        assert!(slots.is_consistent());
        assert_eq!(slots.get(Key::new(2, 7)), Some(Place::new(3, 5, false)));
        assert_eq!(
            slots.upcoming().take(3).collect::<Vec<_>>(),
            [Key::new(4, 2), Key::new(1, 9), Key::new(5, 1)]
        );
        assert_eq!(slots.retired_indexes().collect::<Vec<_>>(), [3]);
    }
}
