//! Companions: the entries that a declaration brings along for the events about its type.
//!
//! `hp` has `hp@added` and `hp@removed` for its lifecycle, and `hp@changes` for its kept changes. No other name can
//! hold an `@`. They follow their type through renames and versions, and are in a file only while they hold anything.

use super::declarations::Schema;
use super::entry::{Content, Entry, SUFFIXES};
use crate::state::{
    Change, Channel, Declaration, EVENTS, SavedKind, StateId, kept_changes_id, lifecycle_keys, original_of,
};
use crate::tables::{Codec, Component, Stacks};
use alloc::{format, vec::Vec};

/// The name of the type that a name is a companion of.
pub(crate) fn companion_of(name: &str) -> Option<&str> {
    SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix))
}

impl Entry {
    /// Completes the entry of a type that entities can have.
    pub(super) fn of_entities<T: Component + Clone>(self) -> Self {
        let ([added, removed], changes) = (lifecycle_keys::<T>(), kept_changes_id::<T>().key);
        let companions = [Some(added), Some(removed), self.copy.as_ref().map(|_| changes)];
        Self { companions, original: Some(original_of::<T>), ..self }
    }

    pub(crate) fn is_companion(&self) -> bool {
        companion_of(&self.name).is_some()
    }

    fn companion(&self, suffix: &str, key: u64) -> Self {
        let name = format!("{}{suffix}", self.name);
        let own = match suffix {
            "@added" => Self {
                state: Some(Declaration::lifecycle(key, Stacks::of::<()>)),
                ..Self::new::<()>(&name, SavedKind::LifecycleEvent, Content::Saved(Codec::of::<()>()))
            },
            // Its values are the type's, and so it has the type's version and migrations.
            "@removed" => Self {
                name,
                kind: SavedKind::LifecycleEvent,
                copy: None,
                state: self.state.as_ref().map(|it| Declaration::lifecycle(key, it.stack)),
                companions: [None; 3],
                ..self.clone()
            },
            _ => Self {
                state: Some(Declaration::of::<Change, Channel<Change>>(&EVENTS, StateId::of_key(key))),
                ..Self::new::<Change>(&name, SavedKind::Event, Content::Saved(Codec::of::<Change>()))
            },
        };
        Self { type_name: self.type_name, ..own }
    }
}

impl Schema {
    /// Gives the entry of this name its companions, or brings them up to date.
    pub(super) fn declare_companions(&mut self, name: &str) {
        let Some(entry) = self.entry(name) else { return };
        let companions =
            SUFFIXES.into_iter().zip(entry.companions).filter_map(|(suffix, key)| Some((suffix, key?)));
        for (key, new) in Vec::from_iter(companions.map(|(suffix, key)| (key, entry.companion(suffix, key))))
        {
            match self.by_key(key).map(|held| held.name.cmp(&new.name)) {
                Some(core::cmp::Ordering::Equal) => {
                    self.entries.named_mut(&new.name).expect("it was found").clone_from(&new)
                }
                // A type that is declared as two kinds has one channel for both. The first name stands for it, in
                // whatever order the two came.
                Some(core::cmp::Ordering::Less) => {}
                held => {
                    if held.is_some() || self.entry(&new.name).is_some() {
                        self.entries.retain(|it| it.name != new.name && it.keys().all(|own| own != key));
                    }
                    self.entries.insert(new);
                }
            }
        }
    }
}
