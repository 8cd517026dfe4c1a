//! [`Value`], and listing a schema's types and an entity's values.

use super::data::Data;
use super::edit::write_edit;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Entry, Schema};
use crate::state::{End, SavedKind, States};
use crate::tables::{Item, Place, Shown, Store};
use crate::value::{Purpose, ShapePart};
use crate::world::World;
use alloc::vec::Vec;
use core::fmt;
use serde::{Serialize, Serializer};

/// A borrowed value that was found [by name](crate::Schema::get). Give it to any serializer, or turn it into
/// [`Data`]. A transient type shows as a unit.
///
/// A Rust type has its own serde form. A run-time type has a map for each struct, and a name or a map of one entry
/// for each variant, which in JSON and most formats is what a Rust type of its shape has. In an unknown binary
/// format it has tuples, which in bincode and postcard are that type's bytes. Of several names for one field
/// or variant, it shows the first in its shape.
///
/// A value that was [adopted](crate::Schema::adopt) in the tagged encoding shows as its Rust type would in JSON, with
/// the escapes of a text for what JSON would lose.
///
/// JSON has no number for an infinity or a NaN, so in a human-readable format it is the string `"inf"`, `"-inf"` or
/// `"NaN"`, which [`set`](crate::Schema::set) reads back. A NaN with other bits has them after a colon, and a `Some` of
/// a type with no data is `{}`. Serializing fails for a value that would still not come back, such as `Some(None)`.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) shown: Shown<'a>,
}

impl<'a> Value<'a> {
    #[inline]
    pub(super) fn in_table(entry: &'a Entry, store: &'a dyn Store, place: Place) -> Self {
        let shown = entry.codec().map(|codec| codec.coder.show_row(store, place.table(), place.row()));
        Self { entry, shown: shown.unwrap_or(Shown::Rust(&())) }
    }

    pub(super) fn in_state(entry: &'a Entry, item: &'a dyn Item) -> Self {
        Self { entry, shown: entry.codec().map_or(Shown::Rust(&()), |codec| codec.coder.show_item(item)) }
    }

    /// A copy of the value as a tree, in which entities are still entities.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] if a Rust type's `Serialize` fails.
    pub fn to_data(&self) -> Result<Data, Error> {
        Ok(self.to_part(&mut Vec::new())?.to_data())
    }

    /// Why a value is read that is to replace this one.
    pub(super) fn purpose_of_edit(old: Option<Self>, depth: u32) -> Purpose {
        match old.and_then(|old| Some((old.shown, old.entry.codec()?))) {
            Some((Shown::Tagged(bytes), codec)) if codec.shape().is_whole => {
                Purpose::EditOfTagged { is_checked: codec.shape().check_loosely(bytes, depth).is_ok() }
            }
            _ => Purpose::Edit,
        }
    }
}

impl Serialize for Value<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_edit(self.entry, self.shown, serializer)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Value").field(&self.entry.name).field(&self.to_data().ok()).finish()
    }
}

/// One of the [types of a schema](Schema::types).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeclaredType<'a> {
    /// Its name.
    pub name: &'a str,
    /// How it was declared.
    pub kind: SavedKind,
    /// Its version.
    pub version: u32,
    /// Its fields and variants, in the grammar of [`Schema::define`]. A transient type has an empty one, and
    /// `any` is a part whose values describe themselves. [`Schema::shape`] gives it as a tree.
    pub shape: &'a str,
    /// Whether it was defined or adopted, and so has no Rust type.
    pub is_run_time: bool,
}

/// One of the [values of an entity](Schema::values).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NamedValue<'a> {
    /// Its type's name.
    pub name: &'a str,
    /// Whether it is a component, a sparse component or on an edge.
    pub kind: SavedKind,
    /// The source and the target of its edge, if it is on one.
    pub edge: Option<(Entity, Entity)>,
    /// The value.
    pub value: Value<'a>,
}

impl Schema {
    /// The declared types, in order of name. Local resources have no name, and are left out.
    pub fn types(&self) -> impl Iterator<Item = DeclaredType<'_>> {
        self.entries.iter().filter(|entry| !entry.is_retired() && !entry.is_companion()).map(|entry| {
            let (name, kind, version, shape) = entry.declared();
            DeclaredType { name, kind, version, shape, is_run_time: entry.is_run_time() }
        })
    }

    /// The [shape](DeclaredType::shape) of one of the [types](Self::types), as a tree. It is `None` for a transient
    /// type and for any other name.
    ///
    /// A shape tells apart what [`Data`](crate::Data) does not: an `f32` from an `f64`, a handle from a number, and a
    /// variant from a string.
    ///
    /// ```
    /// use slotworld::{Schema, ShapeKind};
    ///
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Route { speed: f32, stops: Vec<u16> }
    ///
    /// let schema = Schema::new().component::<Route>("route");
    /// let route = schema.shape("route").unwrap();
    /// let fields = route.members().map(|(name, part)| (name, part.kind()));
    /// assert!(fields.eq([("speed", ShapeKind::Primitive("f32")), ("stops", ShapeKind::List)]));
    ///
    /// let stop = route.child(1).and_then(|stops| stops.child(0)).unwrap();
    /// assert_eq!(stop.kind(), ShapeKind::Primitive("u16"));
    /// ```
    pub fn shape(&self, name: &str) -> Option<ShapePart<'_>> {
        let codec = self.entry(name).filter(|entry| !entry.is_retired())?.codec()?;
        Some(ShapePart::whole(codec.shape()))
    }

    /// An entity's components, and then its sparse components and edges, each in order of name. Of one relation, the
    /// edges from the entity come before those to it. Types that the schema lacks are left out.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<u32>("hp").relation::<()>("aims");
    /// let mut world = World::new();
    /// let (archer, boss) = (world.spawn((9_u32,)), world.spawn(()));
    /// world.relate(archer, (), boss)?;
    ///
    /// let values = schema.values(&world, archer)?;
    /// assert!(values.iter().map(|it| (it.name, it.edge)).eq([("hp", None), ("aims", Some((archer, boss)))]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn values<'a>(&'a self, world: &'a World, entity: Entity) -> Result<Vec<NamedValue<'a>>, Error> {
        self.validate()?;
        let (place, storage, mut values) = (world.place(entity)?, &world.storage, Vec::new());
        for (entry, store) in self.columns(storage, place.table()).map(|(at, id)| (&self.entries[at], id)) {
            let value = Value::in_table(entry, storage.store(store), place);
            values.push(NamedValue { name: &entry.name, kind: entry.kind, edge: None, value });
        }
        for entry in self.entries.iter() {
            entry.each_value(&world.states, entity, |edge, value| {
                values.push(NamedValue { name: &entry.name, kind: entry.kind, edge, value });
            });
        }
        Ok(values)
    }
}

impl Entry {
    /// Visits the values that an entity has a part in, among the rows or pairs of its state. A pair comes once, with
    /// its source and its target.
    pub(super) fn each_value<'a>(
        &'a self,
        states: &'a States,
        entity: Entity,
        mut visit: impl FnMut(Option<(Entity, Entity)>, Value<'a>),
    ) {
        let Some(saved) = self.saved_in(states) else { return };
        saved.view(states).each_of(entity, |at, pair| {
            let is_repeated = pair == Some((End::Target, [entity; 2]));
            if let Some(item) =
                saved.values(states).and_then(|values| values.item(at)).filter(|_| !is_repeated)
            {
                visit(pair.map(|(_, pair)| pair.into()), Value::in_state(self, item));
            }
        });
    }
}
