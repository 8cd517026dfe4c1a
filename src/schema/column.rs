//! What snapshots do to a column whose type only the schema knows.
//!
//! Decoded values travel as a store with one column.

use super::codec::{Decoder, Fault, Output, encode, encode_all};
use super::shape::shape_of;
use crate::storage::{Component, CopyColumn, Store, TableId, TypedStore, type_key};
use alloc::{borrow::ToOwned, boxed::Box, string::String, vec::Vec};
use core::{any::type_name, ops::Range};
use serde::{Serialize, de::DeserializeOwned};

pub(crate) type Values = Box<dyn Store>;

pub(crate) fn values<T: Component>(column: Vec<T>) -> Values {
    Box::new(TypedStore::single(column))
}

pub(crate) fn unpack<T: Component>(mut values: Values) -> Vec<T> {
    core::mem::take(values.typed_mut().column_mut(TableId::ONLY))
}

/// How one version of one type is written and read.
pub(crate) struct Codec {
    pub(crate) key: u64,
    pub(crate) type_name: &'static str,
    pub(crate) shape: String,
    /// Encodes some rows of one of a store's columns.
    pub(crate) encode: fn(&dyn Store, TableId, Range<usize>, &mut dyn Output) -> Result<(), Fault>,
    /// See [`Decoder::read_all`].
    pub(crate) decode: fn(Decoder<'_, '_>, usize, bool) -> Result<Values, Fault>,
    /// One of some decoded values, for any serializer.
    pub(crate) value: fn(&dyn Store, usize) -> &dyn erased_serde::Serialize,
    /// Reads one value from any deserializer, and appends its bytes.
    pub(crate) transcode: fn(&mut dyn erased_serde::Deserializer<'_>, &mut Vec<u8>) -> Result<(), Fault>,
}

impl Codec {
    pub(crate) fn of<T: Component + Serialize + DeserializeOwned>() -> Self {
        Self {
            key: type_key::<T>(),
            type_name: type_name::<T>(),
            shape: shape_of::<T>(),
            encode: |store, table, rows, output| encode_all(&store.typed::<T>().column(table)[rows], output),
            decode: |decoder, count, backed| decoder.read_all::<T>(count, backed).map(values),
            value: |store, row| &store.typed::<T>().column(TableId::ONLY)[row],
            transcode: |text, bytes| encode(&T::deserialize(text).map_err(Fault::new)?, bytes),
        }
    }
}

pub(crate) fn cloning<T: Component + Clone>() -> Box<CopyColumn> {
    Box::new(|from, to, table| from.typed::<T>().column(table).clone_into(to.typed_mut().column_mut(table)))
}

/// A "copy" of a transient column has as many values, all new.
pub(crate) fn rebuilding<T: Component>(make: impl Fn() -> T + Send + Sync + 'static) -> Box<CopyColumn> {
    Box::new(move |from, to, table| {
        let column = to.typed_mut::<T>().column_mut(table);
        column.clear();
        column.resize_with(from.len(table), &make);
    })
}
