//! What snapshots do to a column whose type only the schema knows.
//!
//! Decoded values travel as a store with one column.

use super::codec::{Decoder, Fault, Quota};
use super::coder::{Coder, Typed};
use super::shape::{Rows, Sameness, TypeShape, compare_values, runner};
use crate::storage::{Component, CopyColumn, Store, TableId, TypedStore, type_key};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::any::type_name;
use serde::{Serialize, de::DeserializeOwned};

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
    pub(crate) shape: TypeShape,
    pub(crate) coder: Arc<dyn Coder>,
}

impl Codec {
    pub(crate) fn of<T: Component + Serialize + DeserializeOwned>() -> Self {
        let shape = TypeShape::new(runner::<T>());
        Self {
            key: type_key::<T>(),
            type_name: type_name::<T>(),
            size: size_of::<T>(),
            coder: Arc::new(Typed::<T>::new(shape.known.largest_element)),
            shape,
        }
    }

    /// Whether values that were read from `saved` encode `again` as they were, but for the order of hash maps.
    pub(crate) fn reads_back(&self, saved: Rows<'_>, again: &[u8], quota: Quota) -> bool {
        let tally = |bytes: &[u8]| {
            let mut counts = [0_usize; 256];
            bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
            counts
        };
        saved.bytes == again
            || match self.compare(saved, again, quota) {
                // With no shape to find its hash maps by, the same bytes in any order have to pass.
                Sameness::Unknown => tally(saved.bytes) == tally(again),
                sameness => sameness == Sameness::Equal,
            }
    }

    /// Compares two encodings of as many values, and overlooks the order of hash maps and hash sets.
    pub(crate) fn compare(&self, first: Rows<'_>, second: &[u8], quota: Quota) -> Sameness {
        if first.bytes.len() != second.len() {
            return Sameness::Different;
        }
        let reread = |Rows { bytes, count }: Rows<'_>| {
            let values = self.coder.decode(Decoder::new(bytes, &mut { quota }), count).ok()?;
            let mut again = Vec::new();
            self.coder.encode(&*values, TableId::ONLY, 0..count, &mut again).ok().map(|()| again)
        };
        compare_values(&self.shape.revealed(&[first], quota), first, second, quota.limits.depth, &reread)
    }
}

pub(crate) fn cloning<T: Component + Clone>() -> Arc<CopyColumn> {
    Arc::new(|from, to, table, changed| {
        changed.copy(from.typed::<T>().column(table), to.typed_mut().column_mut(table), |_| {});
        true
    })
}

/// A "copy" of a transient column has as many values, all new.
pub(crate) fn rebuilding<T: Component>(make: impl Fn() -> T + Send + Sync + 'static) -> Arc<CopyColumn> {
    Arc::new(move |from, to, table, _| {
        let column = to.typed_mut::<T>().column_mut(table);
        column.clear();
        column.resize_with(from.len(table), &make);
        false
    })
}
