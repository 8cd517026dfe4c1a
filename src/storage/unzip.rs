//! Turning bundles into columns that belong to no world.

use super::bundle::Bundle;
use super::ids::TableId;
use super::store::Store;
use super::stores::Stores;
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};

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
