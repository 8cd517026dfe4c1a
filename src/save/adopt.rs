//! Defining the types that a save has and a schema lacks.

use super::document::Document;
use super::validation::SavedEntities;
use crate::error::Error;
use crate::schema::{Entry, MAX_RUN_TIME_TYPES, Schema, check_name, too_many};
use crate::state::{PoolDocs, SavedKind, TypedKind};
use crate::value::Quota;
use alloc::{collections::BTreeMap, string::String};

impl Schema {
    /// Defines each type that a save has and the schema lacks, of any kind, by its shape in the save. The save then
    /// loads, and later saves keep those types' values, so a player can remove a mod and add it again. With an
    /// empty schema, this opens any save with none of its game's code.
    ///
    /// Declare and define your own types first, since an adopted name cannot be given another version or shape.
    /// For the same reason, adopt each save into a fresh clone of the game's schema. This also takes a type whose
    /// declaration or migration you have forgotten, so look among the [`types`](Self::types) for a run-time one with
    /// a name of your own.
    ///
    /// Their values can be reached [by name](Self::get). An entity pool of the save that a world lacks is made by
    /// the load, with no prefab, so add your own pools first. What is set-up is not in the save: an adopted relation
    /// has no rules, adopted events last one tick, and an adopted change record stays as it was saved.
    ///
    /// # Errors
    ///
    /// If the save is damaged or past a [limit](crate::Limits). [`Error::InvalidShape`] if a shape does not
    /// describe its values. The schema is then unchanged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let (game, modded) = (Schema::new().component::<u32>("hp"), Schema::new().sparse::<u8>("curse"));
    /// let mut with_mod = game.clone();
    /// with_mod.include(modded)?;
    /// let mut world = World::new();
    /// let unit = world.spawn((9_u32,));
    /// world.sparse_mut().insert(unit, 3_u8)?;
    /// let save = with_mod.save(&world)?;
    ///
    /// let (mut without_mod, mut later) = (game.clone(), World::new());
    /// without_mod.adopt(&save)?;
    /// without_mod.load(&mut later, &save)?;
    /// assert_eq!(without_mod.save(&later)?, save);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn adopt(&mut self, save: &[u8]) -> Result<(), Error> {
        let document = Document::parse(save, &self.limits)?;
        SavedEntities::validate(&document)?;
        let (mut entries, mut quota) = (BTreeMap::new(), Quota::new(self.limits, save.len()));
        let kinds: BTreeMap<usize, &TypedKind> =
            document.states.iter().map(|it| (it.values.declared, it.typed_kind)).collect();
        for (at, (saved, values)) in document.types.iter().zip(document.values_by_type()).enumerate() {
            let name = self.old_types.current(&saved.name)?.filter(|name| self.entry(name).is_none());
            let Some(name) = name else { continue };
            check_name(name, saved.version)?;
            if entries.len() == MAX_RUN_TIME_TYPES {
                return Err(too_many("run-time types"));
            }
            let is_transient =
                matches!(saved.kind, SavedKind::TransientComponent | SavedKind::TransientResource);
            let shape =
                (!is_transient).then(|| document.usable_shape(saved, &values, &mut quota)).transpose()?;
            let typed_kind = kinds.get(&at).copied().unwrap_or_else(|| TypedKind::usual(saved.kind));
            if entries
                .insert(name, Entry::run_time(name, (saved.kind, typed_kind), saved.version, shape))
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
        self.add_run_time(entries.into_values().collect())?;
        self.adopted_pools = pools;
        Ok(())
    }
}
