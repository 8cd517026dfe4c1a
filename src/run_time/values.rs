//! One value of a run-time type, borrowed or owned.

use super::types::RunTimeType;
use crate::error::Error;
use crate::reflect::Value;
use crate::save::read_edit;
use crate::tables::{RawColumn, RawStore, Store, Stored, TableId};
use crate::value::{Purpose, Raw};
use core::{fmt, ops::Range};
use serde::Deserializer;

/// A borrowed value of a run-time type: one in a world, a [`RunTimeValue`], or the bytes of a host.
#[derive(Clone, Copy)]
pub struct RunTimeRef<'a> {
    pub(super) of: &'a RunTimeType,
    pub(super) stored: Stored<'a>,
}

/// A value of a run-time type. It allocates only if a save would take more than 48 bytes for it.
#[derive(Clone)]
pub struct RunTimeValue {
    of: RunTimeType,
    pub(super) raw: Raw,
}

impl RunTimeType {
    /// The value that these bytes are in its layout.
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] if it has no layout, or one of another size.
    #[inline]
    pub fn bytes<'a>(&'a self, bytes: &'a [u8]) -> Result<RunTimeRef<'a>, Error> {
        self.plan_of_size(bytes.len()).map(|plan| RunTimeRef { of: self, stored: Stored::Host(plan, bytes) })
    }

    /// Reads a value from any deserializer, as [`Schema::set`](crate::Schema::set) does.
    ///
    /// # Errors
    ///
    /// [`Error::Value`], with the path to what is wrong.
    pub fn read<'de>(&self, value: impl Deserializer<'de>) -> Result<RunTimeValue, Error> {
        let (entry, mut raw) = (&self.definition.entry, None);
        let codec = entry.codec().expect("a defined type is saved");
        let take = &mut |value: &mut dyn core::any::Any| raw = value.downcast_mut().and_then(Option::take);
        read_edit(codec, (self.definition.limits, Purpose::Edit), value, take)
            .map_err(|fault| entry.error(fault))?;
        Ok(RunTimeValue { of: self.clone(), raw: raw.expect("a run-time type reads a `Raw`") })
    }

    /// A value of its own that a state holds.
    #[inline]
    pub(super) fn held<'a>(&'a self, raw: &'a Raw) -> RunTimeRef<'a> {
        RunTimeRef { of: self, stored: Stored::Saved(raw.get()) }
    }
}

impl<'a> RunTimeRef<'a> {
    /// Its bytes in the layout of its type, if it is held so. That is the case in a table.
    #[inline]
    #[must_use]
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        if let Stored::Host(_, bytes) = self.stored { Some(bytes) } else { None }
    }

    /// Writes it in the layout of its type.
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] if that has no layout, or one of another size.
    pub fn copy_to(self, bytes: &mut [u8]) -> Result<(), Error> {
        let plan = self.of.plan_of_size(bytes.len())?;
        match self.stored {
            Stored::Host(_, own) => bytes.copy_from_slice(own),
            Stored::Saved(mut saved) => {
                bytes.fill(0);
                plan.load(&mut saved.bytes, bytes);
            }
        }
        Ok(())
    }

    /// The value to give to a serializer, or to turn into [`Data`](crate::Data).
    #[must_use]
    pub fn value(self) -> Value<'a> {
        let entry = &self.of.definition.entry;
        Value { entry, shown: self.stored.shown(entry.codec().expect("a defined type is saved").shape()) }
    }

    /// A copy that borrows nothing.
    #[must_use]
    pub fn to_owned(self) -> RunTimeValue {
        RunTimeValue { of: self.of.clone(), raw: self.stored.to_raw() }
    }
}

impl RunTimeValue {
    /// Lends it to the methods that take a value.
    #[inline]
    #[must_use]
    pub fn as_ref(&self) -> RunTimeRef<'_> {
        self.of.held(&self.raw)
    }
}

impl RawColumn for RunTimeRef<'_> {
    #[inline]
    fn key(self) -> u64 {
        self.of.key
    }

    fn model(&self) -> &dyn Store {
        &*self.of.definition.entry.model
    }

    #[inline]
    fn write(self, store: &mut RawStore, table: TableId, rows: Range<usize>) {
        store.set_row(table, rows.start, self.stored);
    }
}

impl fmt::Debug for RunTimeRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}

impl fmt::Debug for RunTimeValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}
