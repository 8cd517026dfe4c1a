//! The arena's serde form, which keeps its order and its handles to come.

use super::dense::Arena;
use super::slots::{FREE, RETIRED, Rows, Slots};
use crate::handle::{Handle, Key, Slot, SlotsBuilder};
use crate::support::sequence::Sequence;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use serde::de::value::{Error as ValueError, SeqDeserializer};
use serde::de::{IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, forward_to_deserialize_any};
use slotmap::SlotMap;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Arena", deny_unknown_fields)]
struct Saved<Entries, Free, Retired> {
    entries: Entries,
    free: Free,
    retired: Retired,
}

type Loaded<T> = Saved<Vec<(Handle<T>, T)>, Vec<Key>, Vec<u32>>;

impl<T: Serialize> Rows<T> {
    /// What an arena of these rows and values serializes as.
    pub(crate) fn saved<'a>(&'a self, values: &'a [T]) -> impl Serialize {
        Saved {
            entries: Sequence(|| self.iter(values)),
            free: Sequence(|| self.slots.free.iter().rev()),
            retired: Sequence(|| self.slots.retired_indexes().take(self.slots.retired)),
        }
    }
}

impl<T: Serialize> Serialize for Arena<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.rows.saved(&self.values).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Arena<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        rebuild(Loaded::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

fn rebuild<T>(Saved { entries, free, retired }: Loaded<T>) -> Result<Arena<T>, String> {
    let slots = Slots::from_saved(entries.iter().map(|(handle, _)| handle.key), free, &retired)?;
    let (handles, values) = entries.into_iter().unzip();
    Ok(Arena { rows: Rows { slots, handles }, values })
}

impl<T> Arena<T> {
    pub(crate) fn into_parts(self) -> (Rows<T>, Vec<T>) {
        (self.rows, self.values)
    }

    pub(crate) fn map<U>(self, convert: impl FnMut(T) -> U) -> Arena<U> {
        let handles = self.rows.handles.into_iter().map(|handle| Handle::new(handle.key)).collect();
        Arena {
            rows: Rows { slots: self.rows.slots, handles },
            values: self.values.into_iter().map(convert).collect(),
        }
    }
}

impl Slots {
    /// The slots of these live keys, in row order, and of these free keys and retired indexes.
    pub(super) fn from_saved(
        live: impl ExactSizeIterator<Item = Key>,
        mut free: Vec<Key>,
        retired: &[u32],
    ) -> Result<Self, String> {
        let mut builder = SlotsBuilder::new(live.len() + free.len() + retired.len(), RETIRED)?;
        live.zip(0..).try_for_each(|(key, row)| builder.add_live(key, row))?;
        let slots = builder.finish(&free, retired, |_| FREE)?;
        // Our vacant slots are occupied as slotmap sees them. Its own slot 0 never is.
        let occupied = slots.into_iter().map(|slot| Part::Slot(Slot { version: slot.version | 1, ..slot }));
        let all = [Part::Slot(Slot { version: 0, value: 0 })].into_iter().chain(occupied);
        let map = SlotMap::deserialize(SeqDeserializer::new(all)).map_err(|error| error.to_string())?;
        free.reverse();
        free.reserve_exact(map.len() - free.len());
        Ok(Self { map, free, retired: retired.len() })
    }
}

/// Presents itself as slotmap's serde form of a slot, `(Option<value>, version)`, or as one of those
/// two fields.
enum Part {
    Slot(Slot<u32>),
    Value(Option<u32>),
    Version(u32),
}

impl<'de> Deserializer<'de> for Part {
    type Error = ValueError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self {
            Self::Slot(Slot { version, value }) => {
                let fields = [Self::Value((version != 0).then_some(value)), Self::Version(version)];
                visitor.visit_seq(SeqDeserializer::new(fields.into_iter()))
            }
            Self::Value(None) => visitor.visit_none(),
            Self::Value(Some(row)) => visitor.visit_some(row.into_deserializer()),
            Self::Version(version) => visitor.visit_u32(version),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Part {
    type Deserializer = Self;

    #[inline]
    fn into_deserializer(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slotmap_reads_its_serde_form_as_assumed() {
        let free = alloc::vec![Key::new(4, 2), Key::new(1, 9)];
        let mut slots = Slots::from_saved([Key::new(2, 7)].into_iter(), free, &[3]).unwrap();
        assert!(slots.is_consistent());
        assert_eq!(slots.get(Key::new(2, 7)), Some(0));
        assert_eq!([1; 3].map(|row| slots.insert(row)), [Key::new(4, 2), Key::new(1, 9), Key::new(5, 1)]);
        assert_eq!(slots.retired_indexes().collect::<Vec<_>>(), [3]);
    }
}
