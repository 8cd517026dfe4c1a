//! Refusing the tables of a file whose signatures collide.
//!
//! A table is found by the sum of its types' keys. Two sums never meet by chance, but a file chooses the names of its
//! run-time types. Where the seed of their keys can be guessed, it could make one table pass for another.

use super::ids::TableId;
use super::state::Storage;
use alloc::{collections::BTreeMap, vec::Vec};

impl Storage {
    /// Whether a table has exactly the types of these distinct keys.
    pub(crate) fn has_types(&self, table: TableId, mut keys: impl ExactSizeIterator<Item = u64>) -> bool {
        let has = |key| self.types().find(key).is_some_and(|store| self.types()[store].is_in(table));
        keys.len() == self.tables[table].stores.len() && keys.all(has)
    }

    /// Whether any of these mixes of keys has the signature of another one, or of a table with other types.
    pub(crate) fn confuses(&self, mixes: impl IntoIterator<Item = Vec<u64>>) -> bool {
        let mut seen = BTreeMap::new();
        mixes.into_iter().any(|mut keys| {
            keys.sort_unstable();
            let signature = keys.iter().copied().fold(0, u64::wrapping_add);
            self.tables.find(signature).is_some_and(|table| !self.has_types(table, keys.iter().copied()))
                || *seen.entry(signature).or_insert_with(|| keys.clone()) != keys
        })
    }
}
