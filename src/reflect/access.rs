//! Getting, setting and removing one value by name.

use super::value::Value;
use crate::error::Error;
use crate::handle::Entity;
use crate::save::read_edit;
use crate::schema::{Content, Entry, Schema};
use crate::state::{CHANGES, Loaded, OneValue, RESOURCES, Saved, SavedKind};
use crate::tables::{EntityBuilder, Store, TableId, Values};
use crate::value::{Fault, Purpose};
use crate::world::World;
use alloc::vec::Vec;
use core::any::Any;
use serde::Deserializer;

fn is_component(entry: &Entry) -> bool {
    entry.copy.is_some()
}

fn is_of_an_entity(entry: &Entry) -> bool {
    is_component(entry) || entry.kind == SavedKind::Sparse
}

fn is_resource(entry: &Entry) -> bool {
    entry.typed_kind() == Some(&RESOURCES)
}

#[inline]
fn value_of<'a>(
    entry: &'a Entry,
    World { storage, states, .. }: &'a World,
    entity: Entity,
) -> Option<Value<'a>> {
    if is_component(entry) {
        let place = storage.slots().get(entity)?;
        let store = storage.types().find_in(entry.key, place.table());
        return store.map(|store| Value::in_table(entry, storage.store(store), place));
    }
    let mut found = None;
    entry.each_value(states, entity, |_, value| found = Some(value));
    found
}

/// A value that has been read, and waits for its place.
enum Incoming<'a> {
    /// An `Option` of its codec's type.
    Read(&'a mut dyn Any),
    /// That of a transient type, in a store of its own.
    Made(Values),
}

impl Incoming<'_> {
    fn write(&mut self, store: &mut dyn Store, table: TableId, row: usize) {
        match self {
            Self::Read(value) => store.put(table, row, *value),
            Self::Made(values) => store.write_from(table, row, &mut **values),
        }
    }
}

impl Schema {
    /// The entry that a name means, which may be an old one, among those that `fit`.
    #[inline]
    pub(super) fn named(&self, name: &str, fits: fn(&Entry) -> bool) -> Result<&Entry, Error> {
        self.validate()?;
        self.entry(name).filter(|entry| fits(entry)).map_or_else(|| self.renamed_entry(name, fits), Ok)
    }

    #[cold]
    fn renamed_entry(&self, name: &str, fits: fn(&Entry) -> bool) -> Result<&Entry, Error> {
        let found = self.old_types.current(name)?.and_then(|name| self.entry(name));
        found.filter(|entry| fits(entry)).ok_or_else(|| {
            let advice = match found.filter(|entry| !entry.is_retired()) {
                None => "",
                Some(entry) => entry.typed_kind().unwrap_or(&CHANGES).advice.by_name,
            };
            self.unknown_name(name, &fits, advice)
        })
    }

    /// Reads a value, and only then lets `place` have it. A transient type ignores `value`, and makes a new one.
    #[inline]
    fn receive<'de>(
        &self,
        (entry, purpose): (&Entry, Purpose),
        value: impl Deserializer<'de>,
        place: &mut dyn FnMut(Incoming<'_>),
    ) -> Result<(), Error> {
        let received: Result<(), Fault> = match &entry.content {
            Content::Saved(codec) => {
                read_edit(codec, (self.limits, purpose), value, &mut |value| place(Incoming::Read(value)))
            }
            Content::Made(make) => {
                entry.make_values(&*make.call, 1).map(|values| place(Incoming::Made(values)))
            }
        };
        received.map_err(|fault| entry.error(fault))
    }

    /// An entity's component or sparse component of this name. `None` if it has none, or is not alive.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`].
    ///
    /// ```
    /// use serde_json::json;
    /// use slotworld::prelude::*;
    ///
    /// let (schema, mut world) = (Schema::new().component::<u32>("hp"), World::new());
    /// let unit = world.spawn((9_u32,));
    /// assert_eq!(json!(schema.get(&world, unit, "hp")?), json!(9));
    ///
    /// schema.set(&mut world, unit, "hp", json!(7))?;
    /// assert!(schema.set(&mut world, unit, "hp", json!(-1)).is_err());
    /// assert_eq!(world.get::<u32>(unit), Some(&7));
    /// assert!(schema.remove(&mut world, unit, "hp")?);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn get<'a>(
        &'a self,
        world: &'a World,
        entity: Entity,
        name: &str,
    ) -> Result<Option<Value<'a>>, Error> {
        self.named(name, is_of_an_entity).map(|entry| value_of(entry, world, entity))
    }

    /// Gives an entity the component or sparse component of this name, or replaces the one that it has. The value is
    /// read from any deserializer, such as a `serde_json::Value` or a [`&Data`](crate::Data).
    ///
    /// It is read under the schema's [limits](crate::Limits), and an unknown field is refused, as is a key that a text
    /// has twice. The whole value is replaced, so a field with `#[serde(skip)]` gets its default. A run-time type
    /// sorts its maps by key. A transient type ignores the value, and makes a new one.
    ///
    /// Reading allocates only for a Rust value of more than 16 bytes, a run-time one of more than 48, and what a
    /// value owns.
    ///
    /// It does not check that an `Entity` in the value is alive. Inside a `tag`, `untagged` or `flatten` type a number
    /// is never a handle, so give one as `"7v2"`.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`], [`Error::NoSuchEntity`], or [`Error::Value`] with the path to what is wrong. The world
    /// is then unchanged.
    pub fn set<'de>(
        &self,
        world: &mut World,
        entity: Entity,
        name: &str,
        value: impl Deserializer<'de>,
    ) -> Result<(), Error> {
        let (entry, place) = (self.named(name, is_of_an_entity)?, world.place(entity)?);
        let old = if entry.is_run_time() { value_of(entry, world, entity) } else { None };
        let purpose = Value::purpose_of_edit(old, self.limits.depth);
        self.receive((entry, purpose), value, &mut |value| match (value, &entry.state) {
            (Incoming::Read(value), Some(declared)) if !is_component(entry) => {
                let put = declared.saved.put(
                    value,
                    Some(((entity, None), &world.storage)),
                    &mut world.states,
                    &self.limits,
                );
                put.expect("a set takes any value for a live entity");
            }
            (mut value, _) => {
                let write = |store: &mut dyn Store, table, row| value.write(store, table, row);
                world.report_insert(entity, entry.key);
                world.storage.insert_like(
                    (entity, place),
                    (entry.key, &*entry.model),
                    &mut world.states,
                    write,
                );
            }
        })
    }

    /// Takes the component or sparse component of this name off an entity, and says whether it had one.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`].
    pub fn remove(&self, world: &mut World, entity: Entity, name: &str) -> Result<bool, Error> {
        let entry = self.named(name, is_of_an_entity)?;
        let Some(place) = world.storage.slots().get(entity) else { return Ok(false) };
        if is_component(entry) {
            world.report_removal(entity, entry.key);
            let store = world.storage.types().find_in(entry.key, place.table());
            return Ok(store
                .map(|id| world.storage.remove_like((entity, place), id, &mut world.states))
                .is_some());
        }
        let Some(key) = entry.state.as_ref().map(|it| it.key) else { return Ok(false) };
        world.states.report_in_set(key, entity, &mut |sinks, ends, value| sinks.removed(ends, value));
        let set = world.states.by_key_mut(key).filter(|set| set.holds(entity));
        Ok(set.map(|set| set.forget(entity, &mut Vec::new())).is_some())
    }

    /// Adds the component of this name to a builder, reading it as [`set`](Self::set) does. The world's
    /// [`spawn_built`](World::spawn_built) and [`insert_built`](World::insert_built) then take several at once, with
    /// no table on the way, and [`reserve_built`](World::reserve_built) makes room for their mix.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`] or [`Error::Value`]. The builder is then unchanged.
    ///
    /// ```
    /// use serde_json::json;
    /// use slotworld::{EntityBuilder, prelude::*};
    ///
    /// let schema = Schema::new().component::<u32>("hp").component::<[f32; 2]>("pos");
    /// let (mut world, mut builder) = (World::new(), EntityBuilder::new());
    /// for (name, value) in json!({ "hp": 9, "pos": [1, 2] }).as_object().unwrap() {
    ///     schema.add_to(&mut builder, name, value)?;
    /// }
    /// let unit = world.spawn_built(&mut builder);
    /// assert_eq!(world.get(unit), Some(&[1.0_f32, 2.0]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn add_to<'de>(
        &self,
        builder: &mut EntityBuilder,
        name: &str,
        value: impl Deserializer<'de>,
    ) -> Result<(), Error> {
        let entry = self.named(name, is_component)?;
        self.receive((entry, Purpose::Edit), value, &mut |mut value| {
            builder.add_like(&*entry.model, |store, table, row| value.write(store, table, row));
        })
    }

    /// The resource of this name, if the world has it.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`].
    pub fn get_resource<'a>(&'a self, world: &'a World, name: &str) -> Result<Option<Value<'a>>, Error> {
        let entry = self.named(name, is_resource)?;
        let item = |saved: &dyn Saved| saved.values(&world.states).and_then(|values| values.item(0));
        Ok(entry.saved_in(&world.states).map(|saved| Value::in_state(entry, item(saved).unwrap_or(&()))))
    }

    /// Does what [`set`](Self::set) does, for a resource.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`] or [`Error::Value`]. For a [`Pool`](crate::Pool), also [`Error::UnknownPool`] unless the
    /// world has it already, and [`Error::LimitExceeded`] if its new limit is past the schema's. The world is then
    /// unchanged.
    pub fn set_resource<'de>(
        &self,
        world: &mut World,
        name: &str,
        value: impl Deserializer<'de>,
    ) -> Result<(), Error> {
        let entry = self.named(name, is_resource)?;
        let saved = &entry.state.as_ref().expect("a resource is a state").saved;
        let (purpose, mut placed) =
            (Value::purpose_of_edit(self.get_resource(world, name)?, self.limits.depth), Ok(()));
        self.receive((entry, purpose), value, &mut |value| match value {
            Incoming::Read(value) => placed = saved.put(value, None, &mut world.states, &self.limits),
            Incoming::Made(mut values) => {
                let loaded = Loaded::new(&OneValue, &mut *values);
                saved.install(loaded, &mut world.states, &world.storage);
            }
        })?;
        placed
    }

    /// Removes the resource of this name, and says whether the world had it.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`].
    pub fn remove_resource(&self, world: &mut World, name: &str) -> Result<bool, Error> {
        let declared = self.named(name, is_resource)?.state.as_ref();
        let Some(state) = declared.and_then(|it| world.states.by_key_mut(it.key)) else { return Ok(false) };
        let had_it = !state.is_empty();
        state.clear();
        Ok(had_it)
    }
}
