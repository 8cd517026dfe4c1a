//! What snapshots do to a column whose type only the schema knows.
//!
//! Decoded values travel as a store with one column.

use super::codec::{Decoder, Fault, Output, encode, encode_all};
use super::shape::shape_of;
use crate::storage::{Component, Store, columns_mut, columns_of, type_key};
use alloc::{boxed::Box, string::String, vec, vec::Vec};
use core::{any::type_name, ops::Range};
use serde::{Serialize, de::DeserializeOwned};

pub(crate) type Values = Box<dyn Store>;

pub(crate) fn values<T: Component>(column: Vec<T>) -> Values {
    Box::new(vec![column])
}

pub(crate) fn unpack<T: Component>(mut values: Values) -> Vec<T> {
    core::mem::take(&mut columns_mut::<T>(&mut *values)[0])
}

/// How one version of one type is written and read.
pub(crate) struct Codec {
    pub(crate) key: u64,
    pub(crate) type_name: &'static str,
    pub(crate) shape: String,
    /// Encodes some rows of one of a store's columns.
    pub(crate) encode: fn(&dyn Store, usize, Range<usize>, &mut dyn Output) -> Result<(), Fault>,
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
            encode: |store, column, rows, output| encode_all(&columns_of::<T>(store)[column][rows], output),
            decode: |decoder, count, backed| decoder.read_all::<T>(count, backed).map(values),
            value: |store, row| &columns_of::<T>(store)[0][row],
            transcode: |text, bytes| encode(&T::deserialize(text).map_err(Fault::new)?, bytes),
        }
    }
}

/// Makes one column a copy of another, given each as a store and a position.
pub(crate) type CopyColumn = Box<dyn Fn(&dyn Store, usize, &mut dyn Store, usize) + Send + Sync>;

pub(crate) fn cloning<T: Component + Clone>() -> CopyColumn {
    Box::new(|from, from_at, to, to_at| {
        columns_mut::<T>(to)[to_at].clone_from(&columns_of::<T>(from)[from_at])
    })
}

/// A "copy" of a transient column has as many values, all new.
pub(crate) fn rebuilding<T: Component>(make: impl Fn() -> T + Send + Sync + 'static) -> CopyColumn {
    Box::new(move |from, from_at, to, to_at| {
        let column = &mut columns_mut::<T>(to)[to_at];
        column.clear();
        column.resize_with(from.len(from_at), &make);
    })
}
