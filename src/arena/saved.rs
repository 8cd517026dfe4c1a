//! The arena's serde form, which keeps its order and its handles to come.

use super::dense::Arena;
use super::rows::Rows;
use super::slots::Slots;
use crate::handle::{Handle, Key};
use crate::support::sequence::Sequence;
use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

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
