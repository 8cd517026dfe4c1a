//! Listing a schema's types, and an entity's values.

use super::value::Value;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{FULL_SHAPES, SavedKind, Schema, ShapePart};
use crate::world::World;
use alloc::vec::Vec;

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
    /// Its fields and variants, in the grammar of [`Schema::define`]. A transient type has an empty one, and a
    /// `?` is a part that only real values show. [`Schema::shape`] gives it as a tree.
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
        self.entries.iter().filter(|entry| !entry.is_retired()).map(|entry| {
            let (name, kind, version, shape) = entry.declared(FULL_SHAPES);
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
    /// assert!(fields.eq([("speed", ShapeKind::Primitive("f32")), ("stops", ShapeKind::Sequence)]));
    ///
    /// let stop = route.child(1).and_then(|stops| stops.child(0)).unwrap();
    /// assert_eq!(stop.kind(), ShapeKind::Primitive("u16"));
    /// ```
    pub fn shape(&self, name: &str) -> Option<ShapePart<'_>> {
        let codec = self.entry(name).filter(|entry| !entry.is_retired())?.codec()?;
        Some(ShapePart::whole(&codec.shape.known))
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
        for entry in &self.entries {
            let Some((ops, (_, global))) = entry.set_ops().zip(entry.global_in(world)) else { continue };
            ops.each_item(global, entity, &mut |edge, item| {
                values.push(NamedValue {
                    name: &entry.name,
                    kind: entry.kind,
                    edge,
                    value: Value::in_global(entry, item),
                })
            });
        }
        Ok(values)
    }
}
