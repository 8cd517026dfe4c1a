//! Writing and reading the values of one type, which is either a Rust type or a shape.

use super::codec::{
    Decoder, Encodings, Fault, Fingerprint, Hasher, Meter, Metered, Output, encode, encode_slice,
};
use super::shape::{Reading, Style, View};
use crate::storage::{Component, Store, TableId, TypedStore};
use crate::support::stamps::Allowance;
use alloc::{boxed::Box, vec::Vec};
use core::{any::Any, marker::PhantomData, ops::Range};
use serde::{Serialize, Serializer, de::DeserializeOwned};

/// A value in a world's global.
pub(crate) trait Item: Any + erased_serde::Serialize {}

impl<T: Any + Serialize> Item for T {}

/// A value that can be given to any serializer.
#[derive(Clone, Copy)]
pub(crate) enum Shown<'a> {
    Rust(&'a dyn erased_serde::Serialize),
    Encoded(View<'a>),
}

/// A value, and how to spell it if it is encoded.
pub(crate) struct InStyle<'a>(pub(crate) Shown<'a>, pub(crate) Style);

impl Serialize for InStyle<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Shown::Rust(value) => value.serialize(serializer),
            Shown::Encoded(view) => view.show(self.1, serializer),
        }
    }
}

/// A deserializer, and how to read one value from it.
pub(crate) struct Source<'a, 'de> {
    pub(crate) deserializer: &'a mut dyn erased_serde::Deserializer<'de>,
    /// How a run-time type is to read.
    pub(crate) reading: Reading,
    /// It counts the memory of a Rust type.
    pub(crate) meter: &'a dyn Meter,
    /// It is shown a Rust value once that has been read.
    pub(crate) check: &'a dyn Fn(&dyn erased_serde::Serialize) -> Result<(), Fault>,
}

/// Every store and item that it is given has its type.
pub(crate) trait Coder: Send + Sync {
    /// Encodes some rows of one of a store's columns.
    fn encode(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut dyn Output,
    ) -> Result<(), Fault>;

    /// The same, into a hasher.
    fn hash(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Hasher,
    ) -> Result<(), Fault>;

    /// The same, so that each row can be found.
    fn encode_each(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Encodings,
    ) -> Result<(), Fault>;

    /// The fingerprint of the first few of some rows. Values that are plain bytes need none.
    fn fingerprint(&self, _: &dyn Store, _: TableId, _rows: Range<usize>, _: Allowance) -> Fingerprint {
        Fingerprint::default()
    }

    /// See [`Decoder::read_onto`]. The list is a store's first column.
    fn decode_onto(&self, decoder: Decoder<'_, '_>, count: usize, to: &mut dyn Store)
    -> Result<usize, Fault>;

    /// See [`Decoder::read_all`]. It gives a store with one column.
    fn decode(&self, decoder: Decoder<'_, '_>, count: usize) -> Result<Box<dyn Store>, Fault>;

    fn show_row<'a>(&'a self, store: &'a dyn Store, table: TableId, row: usize) -> Shown<'a>;

    fn show_item<'a>(&'a self, item: &'a dyn Item) -> Shown<'a>;

    /// Reads one value, and lends it to `take` in an `Option`.
    fn read(&self, source: Source<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault>;

    /// Reads one value, and appends its bytes.
    fn transcode(&self, source: Source<'_, '_>, bytes: &mut Vec<u8>) -> Result<(), Fault>;
}

/// The coder of a Rust type.
pub(super) struct Typed<T> {
    /// That of its shape.
    largest_element: usize,
    values: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Typed<T> {
    pub(super) fn new(largest_element: usize) -> Self {
        Self { largest_element, values: PhantomData }
    }

    #[inline]
    fn read_from(Source { deserializer, meter, check, .. }: Source<'_, '_>) -> Result<T, Fault> {
        let value = T::deserialize(Metered(deserializer, meter)).map_err(Fault::new)?;
        check(&value).map(|()| value)
    }
}

impl<T: Component + Serialize + DeserializeOwned> Coder for Typed<T> {
    fn encode(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut dyn Output,
    ) -> Result<(), Fault> {
        encode_slice(&store.typed::<T>().column(table)[rows], to)
    }

    fn hash(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Hasher,
    ) -> Result<(), Fault> {
        to.put_slice(&store.typed::<T>().column(table)[rows])
    }

    fn encode_each(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Encodings,
    ) -> Result<(), Fault> {
        to.encode(&store.typed::<T>().column(table)[rows])
    }

    fn fingerprint(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        most: Allowance,
    ) -> Fingerprint {
        Fingerprint::of(&store.typed::<T>().column(table)[rows], most)
    }

    fn decode_onto(
        &self,
        mut decoder: Decoder<'_, '_>,
        count: usize,
        to: &mut dyn Store,
    ) -> Result<usize, Fault> {
        decoder.set_largest_element(self.largest_element);
        decoder.read_onto(count, to.typed_mut::<T>().column_mut(TableId::ONLY))
    }

    fn decode(&self, mut decoder: Decoder<'_, '_>, count: usize) -> Result<Box<dyn Store>, Fault> {
        decoder.set_largest_element(self.largest_element);
        Ok(Box::new(TypedStore::single(decoder.read_all::<T>(count)?)))
    }

    fn show_row<'a>(&'a self, store: &'a dyn Store, table: TableId, row: usize) -> Shown<'a> {
        Shown::Rust(&store.typed::<T>().column(table)[row])
    }

    fn show_item<'a>(&'a self, item: &'a dyn Item) -> Shown<'a> {
        Shown::Rust(item)
    }

    fn read(&self, source: Source<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault> {
        take(&mut Some(Self::read_from(source)?));
        Ok(())
    }

    fn transcode(&self, source: Source<'_, '_>, bytes: &mut Vec<u8>) -> Result<(), Fault> {
        encode(&Self::read_from(source)?, bytes)
    }
}
