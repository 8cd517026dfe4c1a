//! [`Comparison`]: the differences between two worlds, and which entities and resources they are in.

use crate::failure::Failure;
use crate::values::{Role, Section};
use slotworld::{Difference, Entity, Schema, World};
use std::collections::HashSet;

pub(crate) struct Comparison {
    pub(crate) differences: Vec<Difference>,
    entities: HashSet<Entity>,
    resources: HashSet<String>,
}

impl Comparison {
    /// It walks both worlds, so it must not run on a game's thread.
    pub(crate) fn new(schema: &Schema, [first, second]: [&World; 2]) -> Result<Self, Failure> {
        let differences = schema.diff(first, second)?;
        let entities = differences.iter().filter_map(|it| locate(it).0).collect();
        let resources =
            differences.iter().filter_map(|it| locate(it).1.filter(|it| it.role == Role::Resource));
        Ok(Self { entities, resources: resources.map(|it| it.name.into()).collect(), differences })
    }

    pub(super) fn touches(&self, entity: Entity) -> bool {
        self.entities.contains(&entity)
    }

    pub(super) fn touches_resource(&self, name: &str) -> bool {
        self.resources.contains(name)
    }
}

/// The entity and the section that a difference is in, as far as it has them.
pub(super) fn locate(difference: &Difference) -> (Option<Entity>, Option<Section<'_>>) {
    let section = |role, name| Some(Section { role, name });
    match difference {
        Difference::OnlyInFirst(entity) | Difference::OnlyInSecond(entity) => (Some(*entity), None),
        Difference::Component(entity, name) => (Some(*entity), section(Role::Component, name)),
        Difference::Sparse(entity, name) => (Some(*entity), section(Role::Sparse, name)),
        Difference::Edges(entity, name) => (Some(*entity), section(Role::Relation, name)),
        Difference::Enabled(entity) => (Some(*entity), section(Role::State, "enabled")),
        Difference::Children(entity) => (Some(*entity), section(Role::State, "children")),
        Difference::Lifetime(entity) => (Some(*entity), section(Role::State, "lifetime")),
        Difference::Resource(name) => (None, section(Role::Resource, name)),
        Difference::HashOrder(inner) => locate(inner),
        _ => (None, None),
    }
}
