//! [`Comparison`]: the differences between two worlds, and which entities and resources they are in.

use crate::values::{Role, Section};
use slotworld::{Difference, Entity};
use std::collections::HashSet;

pub(crate) struct Comparison {
    pub(crate) differences: Vec<Difference>,
    /// In order.
    entities: Vec<Entity>,
    resources: HashSet<String>,
}

impl Comparison {
    pub(crate) fn new(differences: Vec<Difference>) -> Self {
        let mut entities = Vec::from_iter(differences.iter().filter_map(|it| locate(it).0));
        entities.sort_unstable();
        let resources =
            differences.iter().filter_map(|it| locate(it).1.filter(|it| it.role == Role::Resource));
        Self { entities, resources: resources.map(|it| it.name.into()).collect(), differences }
    }

    pub(super) fn touches(&self, entity: Entity) -> bool {
        self.entities.binary_search(&entity).is_ok()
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
        Difference::Parent(entity) => (Some(*entity), section(Role::State, "parent")),
        Difference::Lifetime(entity) => (Some(*entity), section(Role::State, "lifetime")),
        Difference::Resource(name) => (None, section(Role::Resource, name)),
        Difference::HashOrder(inner) => locate(inner),
        _ => (None, None),
    }
}

/// The name of what a difference is in, if that has one.
pub(super) fn name_of(difference: &Difference) -> Option<&str> {
    match difference {
        Difference::Events(name)
        | Difference::Changes(name)
        | Difference::Pool(name)
        | Difference::SparseOrder(name)
        | Difference::SetUp(name) => Some(name),
        Difference::Ticks => Some("ticks"),
        _ => locate(difference).1.map(|section| section.name),
    }
}
