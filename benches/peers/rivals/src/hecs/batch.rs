//! Filling hecs's column batches.

use hecs::{ColumnBatchBuilder, ColumnBatchType, Component};
use std::ops::Range;

pub fn batch_of<B: hecs::Bundle>(ids: &Range<u32>) -> ColumnBatchBuilder {
    let mut types = ColumnBatchType::new();
    types.add_bundle::<B>();
    types.into_batch(ids.len() as u32)
}

#[inline]
pub fn fill<T: Component>(batch: &ColumnBatchBuilder, values: impl Iterator<Item = T>) {
    let mut column = batch.writer().expect("the batch has this type");
    for value in values {
        if column.push(value).is_err() {
            break;
        }
    }
}
