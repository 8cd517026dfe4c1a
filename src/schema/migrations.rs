//! Declaring a type's version, and how the values of its older versions are read.

use super::declarations::Schema;
use super::entry::{Content, Entry, Function, Identity, Migration};
use crate::state::SavedKind;
use crate::tables::{Bundle, Codec, Component, collected, type_key, unpack, unzip};
use crate::value::Fault;
use alloc::{format, sync::Arc, vec, vec::Vec};
use core::any::type_name;
use serde::{Serialize, de::DeserializeOwned};

impl Schema {
    fn change(mut self, name: &str, change: impl FnOnce(&mut Entry) -> Result<(), &'static str>) -> Self {
        self.validity.forget();
        let entry = self.entries.named_mut(name).filter(|entry| !entry.is_companion());
        match entry.ok_or("must be declared before its version and migrations").and_then(change) {
            Ok(()) => {
                self.declare_companions(name);
                self
            }
            Err(mistake) => self.refuse(format!("`{name}` {mistake}")),
        }
    }

    /// Sets the version of a declared type. It is 1 at first. Raise it to add a migration.
    ///
    /// A change that can neither lose nor reinterpret a value needs none: another order of fields or variants, a new
    /// variant, a new field with a default, an `alias`, a `T` that becomes an `Option<T>`, or an array that becomes a
    /// `Vec`.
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
        self.change(name, |entry| add_step(entry, from, converting(convert)))
    }

    /// Says that a value saved at version `from` becomes one of version `from + 1` by the names of its fields and
    /// variants, even though that may lose something. No old struct is needed.
    ///
    /// | Change | Result |
    /// |---|---|
    /// | a removed field | dropped. If another field is new, the load first asks for an `alias` or a [`dropped_field`](Self::dropped_field) |
    /// | another type of number | converted if it fits. Only `f64` to `f32` may round |
    /// | a removed variant, or anything else | an error that names the field, if a value has it |
    ///
    /// Several of these migrations in a row act as one, which reads the save straight into today's type. So a field
    /// must keep all its earlier names as aliases, and a removed one must not come back under its name. It can
    /// lead to a [`migration`](Self::migration), and follow a [`migration_via`](Self::migration_via).
    ///
    /// ```
    /// # use serde::{Deserialize, Serialize};
    /// # use slotworld::prelude::*;
    /// # #[derive(Clone, Serialize, Deserialize)]
    /// # struct Old { hp: u8, morale: f32 }
    /// # let mut world = World::new();
    /// # let unit = world.spawn((Old { hp: 7, morale: 0.5 },));
    /// # let old_save = Schema::new().component::<Old>("unit").save(&world)?;
    /// // The save has `{hp:u8,morale:f32}`.
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Unit { hp: u32 }
    ///
    /// let schema = Schema::new().component::<Unit>("unit").version("unit", 2).migration_by_name("unit", 1);
    /// schema.load(&mut world, &old_save)?;
    /// assert_eq!(world.get::<Unit>(unit).unwrap().hp, 7);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn migration_by_name(self, name: &str, from: u32) -> Self {
        self.change(name, |entry| {
            if !entry.migrations.contains_key(&from) && entry.by_name.insert(from) {
                Ok(())
            } else {
                Err(TWICE)
            }
        })
    }

    /// Says that a field was removed and not renamed, so that a [migration by name](Self::migration_by_name) may drop
    /// it while another field takes its default. A path leads through the names of fields alone, as in `"stats.gold"`.
    ///
    /// ```
    /// # use serde::{Deserialize, Serialize};
    /// # use slotworld::prelude::*;
    /// # #[derive(Clone, Serialize, Deserialize)]
    /// # struct Old { gold: u32 }
    /// # let mut world = World::new();
    /// # world.spawn((Old { gold: 7 },));
    /// # let old_save = Schema::new().component::<Old>("loot").save(&world)?;
    /// // The save has `{gold:u32}`.
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Loot { #[serde(default)] gems: u32 }
    ///
    /// let schema = Schema::new().component::<Loot>("loot").version("loot", 2).migration_by_name("loot", 1);
    /// assert!(schema.load(&mut world, &old_save).is_err());
    /// schema.dropped_field("loot", "gold").load(&mut world, &old_save)?;
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn dropped_field(self, name: &str, path: &str) -> Self {
        self.change(name, |entry| {
            entry.dropped_fields.push(path.into());
            Ok(())
        })
    }

    /// Does what [`migration`](Self::migration) does, and then reads the result as in
    /// [`migration_by_name`](Self::migration_by_name). Use it where a migration by name follows, or where the type is
    /// [defined at run time](Self::define).
    ///
    /// ```
    /// # use serde::{Deserialize, Serialize};
    /// # use slotworld::prelude::*;
    /// #[derive(Serialize, Deserialize)]
    /// struct Timed { ticks: u32 }
    ///
    /// let mut schema = Schema::new();
    /// schema.define("poison", 2, "{ticks:u32}")?;
    /// let schema = schema.migration_via("poison", 1, |seconds: u32| Timed { ticks: 60 * seconds });
    /// # schema.validate()?;
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn migration_via<Old, New>(
        self,
        name: &str,
        from: u32,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self
    where
        Old: Component + Serialize + DeserializeOwned,
        New: Component + Serialize + DeserializeOwned,
    {
        let migration = Migration { via: Some(Codec::of::<New>()), ..converting(convert) };
        self.change(name, |entry| add_step(entry, from, migration))
    }

    /// Says how a component saved at version `from` becomes several, given as a bundle. Each of its types is
    /// today's, or is the old type of a component's migration, which then runs too.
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
            Some(SavedKind::Component | SavedKind::Sparse) => {}
            Some(_) => {
                return self.refuse(format!("`{name}` is not a saved component, and so cannot be split"));
            }
            None => {
                let retired =
                    Entry::new::<Old>(name, SavedKind::Component, Content::Saved(Codec::of::<Old>()));
                self = self.declare(retired);
            }
        }
        let identity = identity_of(&convert);
        let convert = Arc::new(move |old| {
            let old = unpack::<Old>(old);
            let rows = old.len();
            unzip(old.into_iter().map(&convert)).map_err(|_| Fault::out_of_memory(rows))
        });
        let migration = Migration {
            codec: Codec::of::<Old>(),
            outputs,
            via: None,
            split_size: Some(size_of::<New>()),
            convert: Function::new(identity, convert),
        };
        self.change(name, |entry| {
            if entry.is_retired() {
                entry.version = entry.version.max(from);
            }
            add_step(entry, from, migration)
        })
    }
}

const TWICE: &str = "has two migrations from one version";

fn identity_of<Old: 'static, New: 'static>(convert: &(impl Fn(Old) -> New + 'static)) -> Option<Identity> {
    Identity::of(convert, |pointer: fn(Old) -> New| pointer as usize)
}

fn converting<Old: Component + Serialize + DeserializeOwned, New: Component>(
    convert: impl Fn(Old) -> New + Send + Sync + 'static,
) -> Migration {
    Migration {
        codec: Codec::of::<Old>(),
        outputs: vec![(type_key::<New>(), type_name::<New>())],
        via: None,
        split_size: None,
        convert: Function::new(
            identity_of(&convert),
            Arc::new(move |old| Ok(vec![collected(unpack::<Old>(old).into_iter().map(&convert))?])),
        ),
    }
}

fn add_step(entry: &mut Entry, from: u32, migration: Migration) -> Result<(), &'static str> {
    let is_new = !entry.by_name.contains(&from) && entry.migrations.insert(from, migration).is_none();
    if is_new { Ok(()) } else { Err(TWICE) }
}
