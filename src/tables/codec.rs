//! Writing, reading and copying a column whose type only the schema knows. That is a Rust type or a shape.
//!
//! Decoded values travel as a store with one column.

use super::bundle::Bundle;
use super::id_map::type_key;
use super::ids::TableId;
use super::raw::Stored;
use super::store::{Component, Store, TypedStore};
use super::stores::Stores;
use crate::handle::PoolId;
use crate::paged::Allowance;
use crate::support::name::RUN_TIME_TYPE;
use crate::value::{
    Decoder, Encodings, Fault, FieldRules, Fingerprint, Form, Hasher, Meter, Metered, Mode, Pass, Plan,
    Quota, Reading, Remap, Rows, Sameness, Shape, Style, ValueWriter, View, compare_values, tagged,
};
use alloc::{boxed::Box, collections::TryReserveError, sync::Arc, vec::Vec};
use core::any::{Any, type_name};
use core::{marker::PhantomData, ops::Range};
use serde::{Serialize, Serializer, de::DeserializeOwned};

/// A value of a Rust type.
pub(crate) trait Item: Any + erased_serde::Serialize {
    /// Appends its tagged bytes. A type-erased serializer would not see which of its maps are hash maps.
    fn write_tagged(&self, options: tagged::Options, to: &mut Vec<u8>) -> Result<(), Fault>;
}

impl<T: Any + Serialize> Item for T {
    fn write_tagged(&self, options: tagged::Options, to: &mut Vec<u8>) -> Result<(), Fault> {
        tagged::write(self, options, to)
    }
}

/// A value that can be given to any serializer.
#[derive(Clone, Copy)]
pub(crate) enum Shown<'a> {
    Rust(&'a dyn Item),
    Plain(View<'a>),
    Tagged(&'a [u8]),
    /// It is shown as its plain bytes would be.
    Host(&'a Shape, &'a Plan, &'a [u8]),
}

impl Shown<'_> {
    /// Appends its tagged bytes, whichever encoding it is stored in.
    pub(crate) fn write_tagged(self, options: tagged::Options, to: &mut Vec<u8>) -> Result<(), Fault> {
        match self {
            Self::Rust(value) => value.write_tagged(options, to),
            Self::Plain(_) | Self::Host(..) => tagged::write(&InStyle(self, Style::Marked), options, to),
            Self::Tagged(bytes) => {
                to.extend_from_slice(bytes);
                Ok(())
            }
        }
    }
}

impl<'a> Stored<'a> {
    /// The value of a run-time type that has this shape.
    pub(crate) fn shown(self, shape: &'a Shape) -> Shown<'a> {
        match self {
            Self::Host(plan, value) => Shown::Host(shape, plan, value),
            Self::Saved(value) if value.is_tagged => Shown::Tagged(value.bytes),
            Self::Saved(value) => Shown::Plain(View::new(shape, value.bytes)),
        }
    }
}

/// A value, and how to spell it if it is plain bytes.
pub(crate) struct InStyle<'a>(pub(crate) Shown<'a>, pub(crate) Style);

impl Serialize for InStyle<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Shown::Rust(value) => erased_serde::serialize(value, serializer),
            Shown::Plain(view) => view.show(self.1, serializer),
            Shown::Host(shape, plan, value) => {
                View::new(shape, Stored::Host(plan, value).to_raw().get().bytes).show(self.1, serializer)
            }
            Shown::Tagged(bytes) => tagged::Spelt(bytes, tagged::Escapes::ForJson).serialize(serializer),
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
    pub(crate) check: &'a dyn Fn(&dyn Item) -> Result<(), Fault>,
    /// It is told each field of a run-time type that the value lacks.
    pub(crate) note_zero: &'a dyn Fn(&str),
}

/// Every store and item that it is given has its type.
pub(crate) trait Coder: Send + Sync {
    /// Encodes some rows of one of a store's columns.
    fn encode(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut ValueWriter<'_>,
    ) -> Result<(), Fault>;

    /// The hash of one page of a column, for the digest.
    fn hash_page(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Hasher<'_>,
    ) -> Result<u64, Fault>;

    /// Does what `encode` does, so that each row can be found.
    fn encode_each(
        &self,
        form: &Form,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Encodings,
    ) -> Result<(), Fault>;

    /// The fingerprint of the first few of some rows. Values that are plain bytes need none.
    fn fingerprint(&self, _: &dyn Store, _: TableId, _rows: Range<usize>, _: Allowance) -> Fingerprint {
        Fingerprint::default()
    }

    /// Fails if a Rust type would lose a field of one tagged value against the rules.
    fn check_fields(&self, _value: &[u8], _: Quota, _: &FieldRules<'_>) -> Result<(), Fault> {
        Ok(())
    }

    /// See [`Decoder::read_onto`]. The list is a store's first column.
    fn decode_onto(&self, decoder: Decoder<'_, '_>, count: usize, to: &mut dyn Store)
    -> Result<usize, Fault>;

    /// See [`Decoder::read_all`]. It gives a store with one column.
    fn decode(&self, decoder: Decoder<'_, '_>, count: usize) -> Result<Box<dyn Store>, Fault>;

    /// Decodes the one value of a list, and lends it to `take` in an `Option`.
    fn decode_one(&self, decoder: Decoder<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault>;

    fn show_row<'a>(&'a self, store: &'a dyn Store, table: TableId, row: usize) -> Shown<'a>;

    fn show_item<'a>(&'a self, item: &'a dyn Item) -> Shown<'a>;

    /// Reads one value, and lends it to `take` in an `Option`.
    fn read(&self, source: Source<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault>;

    /// Reads one value, and appends it to a tagged list.
    fn transcode(&self, form: &Form, source: Source<'_, '_>, list: &mut Vec<u8>) -> Result<(), Fault>;
}

/// The coder of a Rust type.
pub(crate) struct Typed<T> {
    /// That of its shape.
    largest_element: usize,
    values: PhantomData<fn() -> T>,
}

impl<T: Any + Serialize + DeserializeOwned> Typed<T> {
    pub(crate) fn new(largest_element: usize) -> Self {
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
        to: &mut ValueWriter<'_>,
    ) -> Result<(), Fault> {
        to.slice(&store.typed::<T>().column(table)[rows])
    }

    fn hash_page(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Hasher<'_>,
    ) -> Result<u64, Fault> {
        to.hash_page_of(store.typed::<T>().column(table), rows)
    }

    fn encode_each(
        &self,
        form: &Form,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Encodings,
    ) -> Result<(), Fault> {
        to.encode(form, &store.typed::<T>().column(table)[rows])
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

    fn check_fields(&self, value: &[u8], quota: Quota, rules: &FieldRules<'_>) -> Result<(), Fault> {
        tagged::check_fields_of::<T>(value, quota, rules).map(drop)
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

    fn decode_one(
        &self,
        mut decoder: Decoder<'_, '_>,
        take: &mut dyn FnMut(&mut dyn Any),
    ) -> Result<(), Fault> {
        decoder.set_largest_element(self.largest_element);
        decoder.read_one::<T>().map(|value| take(&mut Some(value)))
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

    fn transcode(&self, form: &Form, source: Source<'_, '_>, list: &mut Vec<u8>) -> Result<(), Fault> {
        let value = Self::read_from(source)?;
        Pass::new(Some(form), Mode::Tagged).run(list, &|out| out.values([&value]))
    }
}

pub(crate) type Values = Box<dyn Store>;

pub(crate) fn values<T: Component>(column: Vec<T>) -> Values {
    Box::new(TypedStore::single(column))
}

/// Values whose number comes from a save, so that there may be no memory for them.
pub(crate) fn collected<T: Component>(items: impl ExactSizeIterator<Item = T>) -> Result<Values, Fault> {
    let mut column = Vec::new();
    column.try_reserve_exact(items.len()).map_err(|_| Fault::out_of_memory(items.len()))?;
    column.extend(items);
    Ok(values(column))
}

pub(crate) fn unpack<T: Component>(mut values: Values) -> Vec<T> {
    core::mem::take(values.typed_mut().column_mut(TableId::ONLY))
}

/// How one version of one type is written and read.
#[derive(Clone)]
pub(crate) struct Codec {
    pub(crate) key: u64,
    pub(crate) type_name: &'static str,
    /// The size of a value in memory.
    pub(crate) size: usize,
    pub(crate) form: Arc<Form>,
    pub(crate) coder: Arc<dyn Coder>,
}

impl Codec {
    pub(crate) fn of<T: Component + Serialize + DeserializeOwned>() -> Self {
        let shape = Shape::of::<T>();
        Self {
            key: type_key::<T>(),
            type_name: type_name::<T>(),
            size: size_of::<T>(),
            coder: Arc::new(Typed::<T>::new(shape.largest_element)),
            form: Arc::new(Form::of_rust_type::<T>(shape)),
        }
    }

    #[inline]
    pub(crate) fn shape(&self) -> &Shape {
        &self.form.shape
    }

    #[inline]
    pub(crate) fn is_run_time(&self) -> bool {
        self.type_name == RUN_TIME_TYPE
    }

    /// Whether its lists are sure to be tagged ones, unless they are empty or were adopted from an older format.
    pub(crate) fn is_always_tagged(&self) -> bool {
        !self.shape().is_whole
    }

    /// Appends some rows of a column as a list, and says whether that is a tagged one.
    pub(crate) fn encode(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Vec<u8>,
    ) -> Result<bool, Fault> {
        Form::write_list(Some(&self.form), to, &|out| self.coder.encode(store, table, rows.clone(), out))
    }

    pub(crate) fn decode(&self, rows: Rows<'_>, quota: &mut Quota) -> Result<Values, Fault> {
        self.coder.decode(Decoder::new(rows.bytes, rows.is_tagged, quota), rows.count)
    }

    /// Decodes values under the rules for lost fields. With the shape that they have been checked against, it reads
    /// them by name.
    pub(crate) fn decode_under(
        &self,
        (rules, saved): (&FieldRules<'_>, Option<&Shape>),
        rows: Rows<'_>,
        quota: &mut Quota,
        (remap, pool_ids): (Option<Remap<'_>>, &[(PoolId, PoolId)]),
    ) -> Result<Values, Fault> {
        let reshaped = saved
            .filter(|_| self.is_run_time())
            .map(|saved| rows.reshaped(saved, rules, quota))
            .transpose()?;
        let rows = reshaped.as_ref().map_or(rows, |bytes| Rows { bytes, is_tagged: true, ..rows });
        let decoder = Decoder::new(rows.bytes, rows.is_tagged, quota).with_rules(rules, saved);
        self.coder.decode(decoder.mapping(remap.map(|remap| &mut *remap as Remap<'_>), pool_ids), rows.count)
    }

    /// Whether values that were read from `saved` encode `again` as they were, but for orders that are not state.
    pub(crate) fn reads_back(&self, saved: Rows<'_>, again: Rows<'_>, quota: Quota) -> bool {
        let tally = |bytes: &[u8]| {
            let mut counts = [0_usize; 256];
            bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
            counts
        };
        match self.compare([saved, again], quota) {
            // With no shape to find its collections by, the same bytes in any order have to pass.
            Sameness::Unknown => tally(saved.bytes) == tally(again.bytes),
            sameness => sameness != Sameness::Different,
        }
    }

    /// Compares two lists of as many values.
    pub(crate) fn compare(&self, lists: [Rows<'_>; 2], quota: Quota) -> Sameness {
        let reread = |rows: Rows<'_>| {
            let (values, mut again) = (self.decode(rows, &mut { quota }).ok()?, Vec::new());
            let is_tagged = self.encode(&*values, TableId::ONLY, 0..rows.count, &mut again).ok()?;
            (is_tagged == rows.is_tagged).then_some(again)
        };
        compare_values(self.shape(), lists, quota, &reread)
    }
}

/// A store for each of the bundles' types, whose only column has their values of that type.
pub(crate) fn unzip<B: Bundle>(
    bundles: impl ExactSizeIterator<Item = B>,
) -> Result<Vec<Box<dyn Store>>, TryReserveError> {
    let mut stores = Stores::default();
    stores.set_width(1);
    let ids = B::register(&mut stores);
    ids.iter().try_for_each(|&id| stores.get_mut(id).reserve(TableId::ONLY, bundles.len()))?;
    B::extend(B::columns(&mut stores, TableId::ONLY), bundles);
    let take = |id| {
        let mut column = stores.get(id).sibling();
        column.set_width(1);
        column.append(TableId::ONLY, stores.get_mut(id), true);
        column
    };
    Ok(ids.into_iter().map(take).collect())
}
