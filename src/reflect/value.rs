//! [`Value`]: a value in a world, whose type only the schema knows.

use super::data::Data;
use crate::error::Error;
use crate::save::{Node, write_edit};
use crate::schema::{Entry, InStyle, Item, Shown, Style};
use crate::storage::{Place, Store};
use core::fmt;
use serde::{Serialize, Serializer};

/// A borrowed value that was found [by name](crate::Schema::get). Give it to any serializer, or turn it into
/// [`Data`]. A transient type shows as a unit.
///
/// A Rust type has its own serde form. A run-time type has a map for each struct, and a name or a map of one entry
/// for each variant, which in JSON and most formats is what a Rust type of its shape has. In an unknown binary
/// format it has tuples, which in bincode and postcard are that type's bytes. Of several names for one field
/// or variant, it shows the first in its shape.
///
/// JSON has no number for an infinity or a NaN, so there it is the string `"inf"`, `"-inf"` or `"NaN"`, which
/// [`set`](crate::Schema::set) reads back. A NaN with other bits has them after a colon, and a `Some` of a type with no
/// data is `{}`. Serializing fails for a value that would still not come back, such as `Some(None)`.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    entry: &'a Entry,
    shown: Shown<'a>,
}

impl<'a> Value<'a> {
    #[inline]
    pub(super) fn in_table(entry: &'a Entry, store: &'a dyn Store, place: Place) -> Self {
        let shown = entry.codec().map(|codec| codec.coder.show_row(store, place.table(), place.row()));
        Self { entry, shown: shown.unwrap_or(Shown::Rust(&())) }
    }

    pub(super) fn in_global(entry: &'a Entry, item: &'a dyn Item) -> Self {
        Self { entry, shown: entry.codec().map_or(Shown::Rust(&()), |codec| codec.coder.show_item(item)) }
    }

    /// A copy of the value as a tree, in which entities are still entities.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] if a Rust type's `Serialize` fails.
    pub fn to_data(&self) -> Result<Data, Error> {
        Node::of(&InStyle(self.shown, Style::Named)).map(Data::of).map_err(|fault| self.entry.error(fault))
    }
}

impl Serialize for Value<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_edit(self.entry, self.shown, serializer)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Value").field(&self.entry.name).field(&self.to_data().ok()).finish()
    }
}
