//! Defining the types that a save has and a schema lacks.

use super::document::Document;
use super::set_up::SavedSetUp;
use crate::error::Error;
use crate::schema::{Entry, MAX_RUN_TIME_TYPES, Schema, check_name, companion_of, too_many};
use crate::state::{PoolDocs, TypedKind};
use crate::value::Quota;
use alloc::{collections::BTreeMap, string::String, vec::Vec};

impl Schema {
    /// Defines the types that a save has and the schema lacks, and gives their names.
    pub(crate) fn adopt_document(&mut self, document: &Document<'_>) -> Result<Vec<String>, Error> {
        let (mut entries, mut quota) = (BTreeMap::new(), Quota::new(self.limits, document.size));
        let kinds: BTreeMap<usize, &TypedKind> =
            document.states.iter().map(|it| (it.values.declared, it.typed_kind)).collect();
        for (at, (saved, values)) in document.types.iter().zip(document.values_by_type()).enumerate() {
            let name = self.old_types.current(&saved.name)?.filter(|name| self.entry(name).is_none());
            let Some(name) = name else { continue };
            check_name(companion_of(name).unwrap_or(name), saved.version)?;
            if entries.len() == MAX_RUN_TIME_TYPES {
                return Err(too_many("run-time types"));
            }
            let is_transient = saved.kind.is_transient();
            let shape =
                (!is_transient).then(|| document.usable_shape(saved, &values, &mut quota)).transpose()?;
            let typed_kind = kinds.get(&at).copied().unwrap_or_else(|| TypedKind::usual(saved.kind));
            if entries
                .insert(name, Entry::adopted(name, (saved.kind, typed_kind), saved.version, shape))
                .is_some()
            {
                return Err(Error::corrupt(format_args!("it has `{name}` under an old and a new name")));
            }
        }

        let mut pools = self.adopted_pools.clone();
        for pool in &document.built_in::<PoolDocs>().0 {
            pools.extend(self.old_pools.current(&pool.name)?.map(String::from));
        }
        if pools.len() > MAX_RUN_TIME_TYPES {
            return Err(too_many("adopted pools"));
        }
        let mut set_up = self.adopted_set_up.clone();
        let recorded = SavedSetUp::new(self, document)?.types.into_iter();
        set_up.extend(recorded.filter(|(name, _)| self.entry(name).is_none_or(|it| it.is_adopted)));
        if set_up.len() > MAX_RUN_TIME_TYPES {
            return Err(too_many("run-time types"));
        }

        let (names, entries): (Vec<String>, Vec<Entry>) =
            entries.into_values().map(|it| (it.name.clone(), it)).unzip();
        self.add_run_time(entries)?;
        (self.adopted_pools, self.adopted_set_up) = (pools, set_up);
        if self.entries.iter().all(Entry::is_run_time) {
            self.game.adopted_version = Some(document.game_version);
        }
        Ok(names)
    }
}
