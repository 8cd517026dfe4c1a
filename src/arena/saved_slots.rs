//! Giving slotmap's slots their saved versions, which only its `Deserialize` can do.

use super::slots::{FREE, RETIRED, Slots};
use crate::handle::{Key, Slot, SlotsBuilder};
use alloc::{string::String, string::ToString, vec::Vec};
use serde::de::value::{Error as ValueError, SeqDeserializer};
use serde::de::{IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use slotmap::SlotMap;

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
