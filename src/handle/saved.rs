//! The serde forms of handles.

use super::key::{Key, MAX_SLOTS, Slot};
use super::names::stand_in;
use super::typed::{Entity, Handle};
use crate::support::fault::Fault;
use alloc::{format, string::String, vec, vec::Vec};
use core::{any::type_name, fmt};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::Visitor};

/// In a binary format an entity is a newtype of this name, by which a merge finds and remaps it.
pub(crate) const ENTITY_NAME: &str = "$slotworld::Entity";

/// Any other handle is a newtype of this name.
pub(crate) const HANDLE_NAME: &str = "$slotworld::Handle";

impl Serialize for Key {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.serialize_str(self.text().as_str()),
            false => serializer.serialize_newtype_struct(HANDLE_NAME, &self.to_bits()),
        }
    }
}

/// Whether a format, known by its error type, is MessagePack or CBOR. They are binary and yet describe themselves, and
/// serde has no way to ask for that. No save or text depends on the answer.
#[inline]
pub(crate) fn is_message_pack_or_cbor<E>() -> bool {
    let name = type_name::<E>();
    name.starts_with("rmp_serde::") || name.starts_with("ciborium::")
}

/// The text of a handle, on the stack.
pub(crate) struct KeyText {
    bytes: [u8; 21],
    start: usize,
}

impl KeyText {
    fn push_front(&mut self, byte: u8) {
        self.start -= 1;
        self.bytes[self.start] = byte;
    }

    fn push_number_front(&mut self, number: u32) {
        let digits = core::iter::successors(Some(number), |&rest| (rest >= 10).then_some(rest / 10));
        digits.for_each(|rest| self.push_front(b'0' + (rest % 10) as u8));
    }

    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[self.start..]).expect("it is ASCII")
    }
}

impl Key {
    /// What `Display` gives, several times faster. A tagged value needs it for each of its handles.
    pub(crate) fn text(self) -> KeyText {
        let mut text = KeyText { bytes: [0; 21], start: 21 };
        text.push_number_front(self.generation());
        text.push_front(b'v');
        text.push_number_front(self.index());
        text
    }

    /// Reads a handle or an id from a deserializer that says it is human-readable.
    ///
    /// For `#[serde(tag)]`, `untagged` and `flatten`, serde reads the input into a buffer, which says so whatever the
    /// format was. In a game's own file, a binary format has put a number there. In any other format a number must stay
    /// a number, or an untagged enum would change its meaning.
    pub(crate) fn deserialize_readable<'de, D: Deserializer<'de>, V: Visitor<'de>>(
        deserializer: D,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        match is_message_pack_or_cbor::<D::Error>() {
            true => deserializer.deserialize_any(visitor),
            false => deserializer.deserialize_str(OnlyText(visitor)),
        }
    }
}

/// An entity's text. Formatted as `{:-}`, which no other type heeds, it has [`ENTITY_NAME`] before it. That is how the
/// tagged encoding knows an entity that has come through a type-erased serializer.
struct EntityText(Key);

impl fmt::Display for EntityText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if f.sign_minus() { ENTITY_NAME } else { "" })?;
        f.write_str(self.0.text().as_str())
    }
}

/// Keeps numbers from a visitor, since a deserializer may give one although it was asked for a string.
struct OnlyText<V>(V);

impl<'de, V: Visitor<'de>> Visitor<'de> for OnlyText<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<V::Value, E> {
        self.0.visit_str(text)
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
        text.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_u64(self)
    }
}

/// Also takes a name, while a text is read.
struct EntityVisitor;

impl<'de> Visitor<'de> for EntityVisitor {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        KeyVisitor.expecting(f)
    }

    fn visit_u64<E: de::Error>(self, bits: u64) -> Result<Key, E> {
        KeyVisitor.visit_u64(bits)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Key, E> {
        text.parse()
            .or_else(|_| stand_in(text).map_or_else(|| KeyVisitor.visit_str(text), |entity| Ok(entity.0)))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        KeyVisitor.visit_newtype_struct(deserializer)
    }
}

impl<'de> Deserialize<'de> for Key {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => Self::deserialize_readable(deserializer, KeyVisitor),
            false => deserializer.deserialize_newtype_struct(HANDLE_NAME, KeyVisitor),
        }
    }
}

impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The tagged encoding is human-readable, but must tell an entity from a string, also in serde's own buffers.
        match serializer.is_human_readable() && !Fault::is::<S::Error>() {
            true => serializer.collect_str(&EntityText(self.0)),
            false => serializer.serialize_newtype_struct(ENTITY_NAME, &self.to_bits()),
        }
    }
}

impl<'de> Deserialize<'de> for Entity {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => Key::deserialize_readable(deserializer, EntityVisitor).map(Self),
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

/// Rebuilds slots from saved keys. With `n` keys in all, each index from 1 to `n` must come once, so
/// memory follows the size of the input and never an index that it claims.
pub(crate) struct SlotsBuilder<T> {
    /// The slot of index `i` is at `i - 1`.
    slots: Vec<Slot<T>>,
    /// What a slot holds until it is listed. No listed slot equals it.
    unlisted: Slot<T>,
}

impl<T: Copy + PartialEq> SlotsBuilder<T> {
    /// `count` is the number of live, free and retired slots together, and `retired` is the value
    /// that marks a retired slot.
    #[inline]
    pub(crate) fn new(count: usize, retired: T) -> Result<Self, String> {
        if count > MAX_SLOTS {
            return Err(format!("{count} slots are too many"));
        }
        let unlisted = Slot { version: 0, value: retired };
        Ok(Self { slots: vec![unlisted; count], unlisted })
    }

    #[inline]
    pub(crate) fn add_live(&mut self, key: Key, value: T) -> Result<(), String> {
        self.add(key, Slot { version: key.version(), value })
    }

    #[inline]
    fn add(&mut self, key: Key, new: Slot<T>) -> Result<(), String> {
        match self.slots.get_mut((key.index() as usize).wrapping_sub(1)) {
            Some(slot) if *slot == self.unlisted => {
                *slot = new;
                Ok(())
            }
            _ => Err(self.explain(key, new.version)),
        }
    }

    #[cold]
    fn explain(&self, key: Key, version: u32) -> String {
        let (index, count) = (key.index(), self.slots.len());
        match self.slots.get((index as usize).wrapping_sub(1)).map(|slot| slot.version % 2 == 1) {
            None => format!("{key} is outside the {count} slots that are listed"),
            Some(true) if version % 2 == 1 => format!("the slot of {key} is listed twice"),
            Some(true) => format!("slot {index} is both live and free"),
            Some(false) => format!("slot {index} is free twice"),
        }
    }

    /// Adds the vacant slots, once the live ones are in. `marker` gives a free slot's value, from the
    /// key that follows it in `free`.
    pub(crate) fn finish(
        mut self,
        free: &[Key],
        retired: &[u32],
        marker: impl Fn(Option<Key>) -> T,
    ) -> Result<Vec<Slot<T>>, String> {
        for (at, &key) in free.iter().enumerate() {
            self.add(key, Slot { version: key.version() - 1, value: marker(free.get(at + 1).copied()) })?;
        }
        for key in retired.iter().map(|&index| Key::new(index, Key::LAST_GENERATION)) {
            self.add(key, Slot { version: key.version() - 1, ..self.unlisted })?;
        }
        Ok(self.slots)
    }
}
