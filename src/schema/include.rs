//! Joining the schemas of plug-ins.

use super::declarations::Schema;
use super::entry::{Content, Entry, Migration};
use super::run_time::{MAX_RUN_TIME_TYPES, too_many};
use crate::error::Error;
use crate::tables::TableId;
use crate::value::Limits;
use alloc::{format, string::String, vec::Vec};

const SAME_FUNCTION: &str = "give both the same function. A closure that captures a value cannot be compared, so \
    declare that in one schema, and include a clone of it in both";

impl Entry {
    /// The bytes of the value that it has for a save that lacks it.
    fn fallback_bytes(&self) -> Option<Vec<u8>> {
        let (values, mut bytes) = (self.fallback.as_ref()?(), Vec::new());
        self.codec()?.encode(&*values, TableId::ONLY, 0..1, &mut bytes).ok().map(|_| bytes)
    }

    /// Takes what another declaration of its name adds, or describes how they contradict each other.
    fn include(&mut self, other: Self) -> Result<(), String> {
        let identity = |it: &Self| (it.key, it.kind, it.version, it.keys().collect::<Vec<u64>>());
        if identity(self) != identity(&other) {
            return Err(self.conflict_with(&other));
        }
        let differs = |what: &str| Err(format!("`{}` is declared twice, with different {what}", other.name));
        match (&self.content, &other.content) {
            (Content::Made(own), Content::Made(theirs)) if !own.is_same(theirs) => {
                return differs(&format!("functions to make its values; {SAME_FUNCTION}"));
            }
            _ => {}
        }
        if self.fallback.is_some()
            && other.fallback.is_some()
            && self.fallback_bytes() != other.fallback_bytes()
        {
            return differs("values for a save that lacks it");
        }
        self.claim(&other);
        self.fallback = self.fallback.take().or(other.fallback.clone());
        self.by_name.extend(&other.by_name);
        self.dropped_fields.extend(other.dropped_fields.iter().cloned());
        for (&from, step) in &other.migrations {
            let own = self.migrations.entry(from).or_insert_with(|| step.clone());
            let role = |it: &Migration| (it.via.is_some(), it.split_size.is_some());
            if !own.convert.is_same(&step.convert) || role(own) != role(step) {
                return differs(&format!("migrations from version {from}; {SAME_FUNCTION}"));
            }
        }
        match self.by_name.iter().find(|from| self.migrations.contains_key(from)) {
            Some(from) => differs(&format!("migrations from version {from}")),
            None => Ok(()),
        }
    }
}

impl Schema {
    /// Adds the declarations of another schema, such as a plug-in's. Any order gives the same result, except that the
    /// steps of its [set-up](Self::set_up) run after those that are here already. If both have the same function as a
    /// step, it runs once.
    ///
    /// Both may declare a type, with one name, kind and version. Its migrations are joined, and where both have a
    /// function for one job it must be the same function. A closure that captures a value counts as the same only in
    /// clones of the schema that declared it. [`Limits`] that only one has set hold for the whole.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSchema`], naming what the two disagree on. This schema is then unchanged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// # #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// # struct Pos(f32);
    /// let physics = Schema::new().component::<Pos>("pos").resource::<f32>("gravity");
    /// let sprites = Schema::new().component::<Pos>("pos").component::<u16>("frame");
    ///
    /// let mut schema = Schema::new();
    /// schema.include(physics)?;
    /// schema.include(sprites)?;
    /// assert!(schema.include(Schema::new().component::<Pos>("place")).is_err());
    /// assert_eq!(schema.types().count(), 3);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn include(&mut self, other: Self) -> Result<(), Error> {
        other.check_mistake()?;
        let joined = self.clone().joined(other).map_err(|reason| Error::InvalidSchema { reason })?;
        if joined.entries.iter().filter(|entry| entry.is_run_time()).count() > MAX_RUN_TIME_TYPES {
            return Err(too_many("run-time types"));
        }
        // A plug-in that comes later can still declare what a split gives.
        joined.check_declarations(|_| true)?;
        *self = joined;
        Ok(())
    }

    fn joined(mut self, other: Self) -> Result<Self, String> {
        self.validity.forget();
        let mut new = Vec::new();
        for entry in
            other.entries.into_sorted().into_iter().filter(|it| it.is_run_time() || !it.is_companion())
        {
            if let Some(own) = self.entries.named_mut(&entry.name) {
                let name = entry.name.clone();
                own.include(entry)?;
                self.declare_companions(&name);
            } else if let Some(own) = entry.keys().find_map(|key| self.by_key(key)) {
                let [a, b] = [(&own.name).min(&entry.name), (&own.name).max(&entry.name)];
                return Err(format!("`{}` is declared as both `{a}` and `{b}`", entry.type_name));
            } else {
                new.push(entry);
            }
        }
        self.insert_entries(new);

        other.locals.keys().for_each(|key| self.locals.set(key, 0));
        other.local_types.keys().for_each(|key| self.local_types.set(key, 0));
        if let Some(Entry { name, type_name, .. }) = self.locals.keys().find_map(|key| self.by_key(key)) {
            return Err(format!("`{type_name}` is declared both as local and as `{name}`"));
        }
        self.old_types.include(other.old_types)?;
        self.old_pools.include(other.old_pools)?;
        self.adopted_pools.extend(other.adopted_pools);
        self.adopted_set_up.extend(other.adopted_set_up);
        self.game.include(other.game)?;
        if self.limits == Limits::default() {
            self.limits = other.limits;
        } else if ![self.limits, Limits::default()].contains(&other.limits) {
            return Err("both schemas have set `limits`, and they differ".into());
        }
        Ok(self)
    }
}
