//! Reading what an entity or a resource holds, up to a limit on size.

use super::data::{count_fields, fits_json, keep_first_fields};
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
        write!(f, "it is larger than {} KiB; `slotworld json` shows it in a save", self.0 / 1024)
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

/// Reads sections as trees, from any worlds that share a schema.
pub(crate) struct Reader<'a> {
    schema: &'a Schema,
    /// The most bytes that one section may have, as a save would count them.
    limit: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(schema: &'a Schema, limit: usize) -> Self {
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

    /// A section's value, if the world has it. A resource has no `owner`.
    pub(crate) fn tree(
        &self,
        world: &World,
        owner: Option<Entity>,
        Section { role, name }: Section<'_>,
    ) -> Result<Option<Tree>, Failure> {
        match (role, owner) {
            (_, Some(entity)) if !world.contains(entity) => Ok(None),
            (Role::State, Some(entity)) => self.state(world, entity, name),
            (Role::Relation, Some(entity)) => self.edges(world, entity, name),
            _ => Ok(self.data(world, owner, name)?.map(|data| self.spell(world, name, &data))),
        }
    }

    /// As [`tree`](Self::tree), but it may leave out what follows the first `fields` fields, since spelling is the
    /// slow part. It also gives the number of fields that it has left out.
    pub(crate) fn start_of_tree(
        &self,
        world: &World,
        owner: Option<Entity>,
        section: Section<'_>,
        mut fields: usize,
    ) -> Result<(Option<Tree>, usize), Failure> {
        if matches!(section.role, Role::State | Role::Relation) {
            return Ok((self.tree(world, owner, section)?, 0));
        }
        let Some(mut data) = self.data(world, owner, section.name)? else { return Ok((None, 0)) };
        let all = count_fields(&data);
        keep_first_fields(&mut data, &mut fields);
        Ok((Some(self.spell(world, section.name, &data)), all - count_fields(&data)))
    }

    /// The whole value as JSON, for editing. `None` for a marker, and for a value that JSON would not hold exactly.
    pub(crate) fn json(&self, world: &World, owner: Option<Entity>, name: &str) -> Option<String> {
        let is_marker = self.schema.shape(name).is_none_or(|it| it.kind() == ShapeKind::Primitive("()"));
        if is_marker || !fits_json(&self.data(world, owner, name).ok()??) {
            return None;
        }
        serde_json::to_string_pretty(&self.value(world, owner, name).ok()??).ok()
    }

    fn value<'w>(
        &self,
        world: &'w World,
        owner: Option<Entity>,
        name: &str,
    ) -> Result<Option<Value<'w>>, Failure>
    where
        'a: 'w,
    {
        Ok(match owner {
            Some(entity) => self.schema.get(world, entity, name)?,
            None => self.schema.get_resource(world, name)?,
        })
    }

    pub(super) fn data(
        &self,
        world: &World,
        owner: Option<Entity>,
        name: &str,
    ) -> Result<Option<Data>, Failure> {
        let Some(value) = self.value(world, owner, name)? else { return Ok(None) };
        self.spend(&mut Meter { left: Some(self.limit) }, value)?;
        Ok(Some(value.to_data()?))
    }

    /// Counts a value's bytes, and stops at the limit, so a huge value is refused without being walked.
    fn spend(&self, meter: &mut Meter, value: impl Serialize) -> Result<(), TooLarge> {
        // Any other error comes again, with a better message, when the value is read.
        let _ = bincode::serde::encode_into_std_write(value, meter, bincode::config::legacy());
        meter.left.map(drop).ok_or(TooLarge(self.limit))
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
        let mut meter = Meter { left: Some(self.limit) };
        let leaves =
            entities.map(|it| self.spend(&mut meter, it).map(|()| Tree::Leaf(Token::entity(it, world))));
        Ok(Tree::list(leaves.collect::<Result<Vec<_>, _>>()?.into_iter()))
    }

    /// An entity's edges in one relation: `to` and `from`, each a map from the other end to the edge's value.
    fn edges(&self, world: &World, entity: Entity, relation: &str) -> Result<Option<Tree>, Failure> {
        let (mut ends, mut meter) = (BTreeMap::<_, Vec<_>>::new(), Meter { left: Some(self.limit) });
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
