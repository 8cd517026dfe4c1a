//! Reading what an entity or a resource holds, up to a limit on size.

use super::piece::Piece;
use super::rows::Rows;
use super::tree::{Group, Kind, Token, Tree};
use crate::failure::Failure;
use serde::Serialize;
use slotworld::{Data, Entity, NamedValue, SavedKind, Schema, ShapeKind, Value, World};
use std::collections::BTreeMap;
use std::{fmt, io};

/// What a [`Section`] is. An entity's sections are shown in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Component,
    Sparse,
    Relation,
    /// What the world itself keeps: an entity's parent, children and lifetime, and whether it is enabled.
    State,
    Resource,
}

impl Role {
    /// `None` for an event, which cannot be reached by name.
    pub(crate) fn of(kind: SavedKind) -> Option<Self> {
        match kind {
            SavedKind::Component | SavedKind::TransientComponent => Some(Self::Component),
            SavedKind::Resource | SavedKind::TransientResource | SavedKind::PagedResource => {
                Some(Self::Resource)
            }
            SavedKind::Sparse => Some(Self::Sparse),
            SavedKind::Relation => Some(Self::Relation),
            _ => None,
        }
    }
}

/// One thing that an entity has, or one resource.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Section<'a> {
    pub(crate) role: Role,
    pub(crate) name: &'a str,
}

/// The error for a section that has more bytes than this limit.
#[derive(Debug)]
struct TooLarge(usize);

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "it is larger than {} KiB, which would hold up the game; a past frame, a step or a save shows it",
            self.0 / 1024
        )
    }
}

impl std::error::Error for TooLarge {}

/// A writer that keeps nothing, and fails once it has been given more than `left` bytes.
struct Meter {
    left: Option<usize>,
}

impl io::Write for Meter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.left = self.left.and_then(|left| left.checked_sub(bytes.len()));
        self.left.map(|_| bytes.len()).ok_or(io::ErrorKind::FileTooLarge.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// JSON writes an infinity, a NaN and `Some(None)` as `null`.
fn fits_json(data: &Data) -> bool {
    match data {
        Data::Some(_) => false,
        Data::Float(value) => value.is_finite(),
        Data::List(items) => items.iter().all(fits_json),
        Data::Map(entries) => entries.iter().all(|(key, value)| fits_json(key) && fits_json(value)),
        _ => true,
    }
}

/// Reads sections, from any worlds that share a schema.
pub(crate) struct Reader<'a> {
    schema: &'a Schema,
    /// The most bytes that one section may have, as a save would count them. Only a running game has a limit.
    limit: Option<usize>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(schema: &'a Schema, limit: Option<usize>) -> Self {
        Self { schema, limit }
    }

    /// The sections of an entity, in order. One that is not alive has none.
    pub(crate) fn sections<'w>(&self, world: &'w World, entity: Entity) -> Result<Vec<Section<'w>>, Failure>
    where
        'a: 'w,
    {
        if !world.contains(entity) {
            return Ok(Vec::new());
        }
        let values = self.schema.values(world, entity)?;
        let named = values.iter().filter_map(|it| Some(Section { role: Role::of(it.kind)?, name: it.name }));
        let state = [
            ("children", world.hierarchy().children(entity).next().is_some()),
            ("enabled", !world.is_enabled(entity)),
            ("lifetime", world.lifetime(entity).is_some()),
            ("parent", world.hierarchy().parent(entity).is_some()),
        ];
        let state = state.into_iter().filter(|it| it.1).map(|(name, _)| Section { role: Role::State, name });
        let mut sections: Vec<_> = named.chain(state).collect();
        sections.dedup();
        sections.sort();
        Ok(sections)
    }

    /// Adds the fields of a section, with a side for each world. A resource has no `owner`.
    pub(crate) fn add_rows(
        &self,
        worlds: &[&World],
        owner: Option<Entity>,
        Section { role, name }: Section<'_>,
        rows: &mut Rows<'_>,
    ) -> Result<(), Failure> {
        let having =
            worlds.iter().map(|&world| Some(world).filter(|it| owner.is_none_or(|own| it.contains(own))));
        if let (Role::State | Role::Relation, Some(entity)) = (role, owner) {
            let read = if role == Role::State { Self::state } else { Self::edges };
            let trees = having.map(|world| world.map_or(Ok(None), |world| read(self, world, entity, name)));
            let trees = trees.collect::<Result<Vec<_>, _>>()?;
            if trees.iter().any(Option::is_some) {
                rows.start(name).add_trees(&Vec::from_iter(trees.iter().map(Option::as_ref)));
            }
            return Ok(());
        }
        let (mut buffers, mut pieces) = ([Vec::new(), Vec::new()], Vec::new());
        for (world, buffer) in having.zip(&mut buffers) {
            let value = world.map_or(Ok(None), |world| self.value(world, owner, name))?;
            let part = value.map(|value| value.to_part(buffer)).transpose()?;
            pieces.push(part.zip(world).map(|(part, world)| Piece {
                part,
                shape: self.schema.shape(name),
                world,
            }));
        }
        if pieces.iter().any(Option::is_some) {
            rows.start(name).add_pieces(&pieces);
        }
        Ok(())
    }

    /// An entity's label: its component `name` as it is spelt, if that is a string.
    pub(crate) fn label(&self, world: &World, entity: Entity) -> Option<String> {
        let data = self.data(world, Some(entity), "name").ok()??;
        match self.spell(world, "name", &data) {
            Tree::Leaf(token) if token.kind == Kind::Text => Some(token.text),
            _ => None,
        }
    }

    /// The whole value as JSON, for editing. `None` for a marker, and for a value that JSON would not hold exactly.
    pub(crate) fn json(&self, world: &World, owner: Option<Entity>, name: &str) -> Option<String> {
        let is_marker = self.schema.shape(name).is_none_or(|it| it.kind() == ShapeKind::Primitive("()"));
        if is_marker || !fits_json(&self.data(world, owner, name).ok()??) {
            return None;
        }
        serde_json::to_string_pretty(&self.value(world, owner, name).ok()??).ok()
    }

    /// A value that is within the limit.
    fn value<'w>(
        &self,
        world: &'w World,
        owner: Option<Entity>,
        name: &str,
    ) -> Result<Option<Value<'w>>, Failure>
    where
        'a: 'w,
    {
        let value = match owner {
            Some(entity) => self.schema.get(world, entity, name)?,
            None => self.schema.get_resource(world, name)?,
        };
        self.spend(&mut self.meter(), value)?;
        Ok(value)
    }

    pub(super) fn data(
        &self,
        world: &World,
        owner: Option<Entity>,
        name: &str,
    ) -> Result<Option<Data>, Failure> {
        Ok(self.value(world, owner, name)?.map(|value| value.to_data()).transpose()?)
    }

    fn meter(&self) -> Meter {
        Meter { left: self.limit }
    }

    /// Counts a value's bytes, and stops at the limit, so a huge value is refused without being walked.
    fn spend(&self, meter: &mut Meter, value: impl Serialize) -> Result<(), TooLarge> {
        let Some(limit) = self.limit else { return Ok(()) };
        // Any other error comes again, with a better message, when the value is read.
        let _ = bincode::serde::encode_into_std_write(value, meter, bincode::config::legacy());
        meter.left.map(drop).ok_or(TooLarge(limit))
    }

    pub(super) fn spell(&self, world: &World, name: &str, data: &Data) -> Tree {
        Tree::of(data, self.schema.shape(name), world)
    }

    fn state(&self, world: &World, entity: Entity, name: &str) -> Result<Option<Tree>, Failure> {
        Ok(match name {
            "enabled" => Some(Tree::leaf(Kind::Bool, world.is_enabled(entity))),
            "lifetime" => world.lifetime(entity).map(|ticks| Tree::leaf(Kind::Integer, ticks)),
            "parent" => world.hierarchy().parent(entity).map(|it| Tree::Leaf(Token::entity(it, world))),
            _ => Some(self.entities(world, world.hierarchy().children(entity))?),
        })
    }

    pub(crate) fn entities(
        &self,
        world: &World,
        entities: impl Iterator<Item = Entity>,
    ) -> Result<Tree, Failure> {
        let mut meter = self.meter();
        let leaves =
            entities.map(|it| self.spend(&mut meter, it).map(|()| Tree::Leaf(Token::entity(it, world))));
        Ok(Tree::list(leaves.collect::<Result<Vec<_>, _>>()?.into_iter()))
    }

    /// An entity's edges in one relation: `to` and `from`, each a map from the other end to the edge's value.
    fn edges(&self, world: &World, entity: Entity, relation: &str) -> Result<Option<Tree>, Failure> {
        let (mut ends, mut meter) = (BTreeMap::<_, Vec<_>>::new(), self.meter());
        for NamedValue { name, edge, value, .. } in self.schema.values(world, entity)? {
            let Some((source, target)) = edge.filter(|_| name == relation) else { continue };
            let (direction, other) = if source == entity { ("to", target) } else { ("from", source) };
            self.spend(&mut meter, (other, value))?;
            let value = self.spell(world, name, &value.to_data()?);
            ends.entry(direction).or_default().push((Token::entity(other, world), value));
        }
        let has_edges = !ends.is_empty();
        let ends =
            ends.into_iter().rev().map(|(direction, edges)| (direction, Tree::Branch(Group::Map, edges)));
        Ok(has_edges.then(|| Tree::record(ends)))
    }
}
