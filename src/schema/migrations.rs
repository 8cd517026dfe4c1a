//! Declaring a type's version, and how the values of its older versions are read.

use super::codec::Fault;
use super::column::{Codec, collected, unpack};
use super::declarations::Schema;
use super::entry::{Content, Entry, Migration};
use super::manifest::SavedKind;
use crate::storage::{Bundle, Component, type_key, unzip};
use alloc::{boxed::Box, format, vec, vec::Vec};
use core::any::type_name;
use serde::{Serialize, de::DeserializeOwned};

impl Schema {
    fn change(mut self, name: &str, change: impl FnOnce(&mut Entry) -> Result<(), &'static str>) -> Self {
        let entry = self.entries.iter_mut().find(|entry| entry.name == name);
        match entry.ok_or("must be declared before its version and migrations").and_then(change) {
            Ok(()) => self,
            Err(mistake) => self.refuse(format!("`{name}` {mistake}")),
        }
    }

    /// Sets the version of a declared type. It is 1 at first. Raise it whenever the type's fields
    /// or variants change, or their meaning does. A new alias, or a new variant at the end, needs none.
    #[must_use]
    pub fn version(self, name: &str, version: u32) -> Self {
        self.change(name, |entry| {
            if entry.is_retired() {
                return Err(
                    "has been split, and no type has that name now; declare the type before the split",
                );
            }
            entry.version = version;
            if version == 0 { Err("cannot have version 0") } else { Ok(()) }
        })
    }

    /// Says how a value saved at version `from` becomes one of version `from + 1`. Migrations
    /// chain, so each old version needs only its one step.
    ///
    /// ```
    /// # use serde::{Deserialize, Serialize};
    /// # use slotworld::prelude::*;
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct HealthV1(u8);
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Health { now: u32, max: u32 }
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((HealthV1(7),));
    /// let old_save = Schema::new().component::<HealthV1>("health").save(&world)?;
    ///
    /// let schema = Schema::new()
    ///     .component::<Health>("health")
    ///     .version("health", 2)
    ///     .migration("health", 1, |old: HealthV1| Health { now: old.0.into(), max: 100 });
    /// schema.load(&mut world, &old_save)?;
    /// assert_eq!(world.get::<Health>(ship).unwrap().now, 7);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn migration<Old: Component + Serialize + DeserializeOwned, New: Component>(
        self,
        name: &str,
        from: u32,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let migration = Migration {
            codec: Codec::of::<Old>(),
            outputs: vec![(type_key::<New>(), type_name::<New>())],
            split_size: None,
            convert: Box::new(move |old| Ok(vec![collected(unpack::<Old>(old).into_iter().map(&convert))?])),
        };
        self.change(name, |entry| add_step(entry, from, migration))
    }

    /// Says how a component saved at version `from` becomes several, given as a bundle of today's types.
    ///
    /// If one of them keeps the name, declare it first, at a later version. Otherwise the name needs no other
    /// declaration, and cannot be used again. [Migrations](Self::migration) can lead from older versions to
    /// `from`. An entity that has one of the components in the save already keeps that one. The old type's tracked
    /// changes are dropped.
    ///
    /// ```
    /// # use serde::{Deserialize, Serialize};
    /// # use slotworld::prelude::*;
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Stats { hp: u32, speed: f32 }
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Hp(u32);
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Speed(f32);
    ///
    /// let mut world = World::new();
    /// let unit = world.spawn((Stats { hp: 9, speed: 1.5 },));
    /// let old_save = Schema::new().component::<Stats>("stats").save(&world)?;
    ///
    /// let schema = Schema::new()
    ///     .component::<Hp>("hp")
    ///     .component::<Speed>("speed")
    ///     .split("stats", 1, |old: Stats| (Hp(old.hp), Speed(old.speed)));
    /// schema.load(&mut world, &old_save)?;
    /// assert_eq!(world.get::<Hp>(unit).unwrap().0, 9);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn split<Old: Component + Serialize + DeserializeOwned, New: Bundle>(
        mut self,
        name: &str,
        from: u32,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let mut outputs = Vec::new();
        New::each_type(|key, name| outputs.push((key, name)));
        if let Some((_, (_, part))) = outputs.iter().enumerate().find(|(at, it)| outputs[..*at].contains(it))
        {
            return self.refuse(format!("`{name}` is split into `{part}` twice"));
        }
        match self.entry(name).map(|entry| entry.kind) {
            Some(SavedKind::Component) => {}
            Some(_) => {
                return self.refuse(format!("`{name}` is not a saved component, and so cannot be split"));
            }
            None => {
                let retired =
                    Entry::new::<Old>(name, SavedKind::Component, Content::Saved(Codec::of::<Old>()));
                self = self.declare(retired);
            }
        }
        let convert = Box::new(move |old| {
            let old = unpack::<Old>(old);
            let rows = old.len();
            unzip(old.into_iter().map(&convert)).map_err(|_| Fault::out_of_memory(rows))
        });
        let migration =
            Migration { codec: Codec::of::<Old>(), outputs, split_size: Some(size_of::<New>()), convert };
        self.change(name, |entry| {
            if entry.is_retired() {
                entry.version = entry.version.max(from);
            }
            add_step(entry, from, migration)
        })
    }
}

fn add_step(entry: &mut Entry, from: u32, migration: Migration) -> Result<(), &'static str> {
    entry.migrations.insert(from, migration).map_or(Ok(()), |_| Err("has two migrations from one version"))
}
