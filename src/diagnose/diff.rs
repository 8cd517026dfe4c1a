//! Listing how two states differ.

use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Entry, SavedKind, Schema};
use crate::world::{PoolId, World};
use alloc::{collections::BTreeSet, string::String, vec::Vec};
use core::fmt;

/// One way in which two worlds differ, from [`Schema::diff`]. Names are those of the schema.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Difference {
    /// The entity is alive in the first world only.
    OnlyInFirst(Entity),
    /// The entity is alive in the second world only.
    OnlyInSecond(Entity),
    /// The entity's component of this name has another value, or is in one world only.
    Component(Entity, String),
    /// The entity is disabled in one world only.
    Enabled(Entity),
    /// The entity has other children, or has them in another order.
    Children(Entity),
    /// The entity has another lifetime.
    Lifetime(Entity),
    /// The resource has another value, or is in one world only.
    Resource(String),
    /// The events of this type differ.
    Events(String),
    /// The tracked changes of this component differ.
    Changes(String),
    /// The entity pool has other members, ages or limit, or is in one world only.
    Pool(String),
    /// The same entities are in another order of tables or rows.
    Order,
    /// The same entities are alive, but the handles to come differ.
    NextHandles,
    /// The worlds have had different numbers of ticks.
    Ticks,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnlyInFirst(entity) => write!(f, "entity {entity} is only in the first world"),
            Self::OnlyInSecond(entity) => write!(f, "entity {entity} is only in the second world"),
            Self::Component(entity, name) => write!(f, "entity {entity} differs in `{name}`"),
            Self::Enabled(entity) => write!(f, "entity {entity} is disabled in only one world"),
            Self::Children(entity) => write!(f, "entity {entity} differs in its children"),
            Self::Lifetime(entity) => write!(f, "entity {entity} differs in its lifetime"),
            Self::Resource(name) => write!(f, "the resource `{name}` differs"),
            Self::Events(name) => write!(f, "the `{name}` events differ"),
            Self::Changes(name) => write!(f, "the tracked changes of `{name}` differ"),
            Self::Pool(name) => write!(f, "the pool `{name}` differs"),
            Self::Order => f.write_str("the order of tables or rows differs"),
            Self::NextHandles => f.write_str("the handles to come differ"),
            Self::Ticks => f.write_str("the numbers of ticks differ"),
        }
    }
}

impl Entry {
    /// Puts a live entity's component in `bytes`, and says whether it has one.
    fn component_bytes(&self, world: &World, entity: Entity, bytes: &mut Vec<u8>) -> Result<bool, Error> {
        bytes.clear();
        let place = world.place(entity)?;
        let Some(id) = self.store_in(world, place.table()) else { return Ok(false) };
        if let Some(codec) = self.codec() {
            let (store, rows) = (&*world.storage.stores.list[id], place.row()..place.row() + 1);
            (codec.encode)(store, place.table(), rows, bytes).map_err(|fault| self.error(fault))?;
        }
        Ok(true)
    }

    fn global_bytes(&self, world: &World) -> Result<Option<Vec<u8>>, Error> {
        let Some((ops, global)) = self.global_in(world) else { return Ok(None) };
        let mut bytes = Vec::new();
        ops.encode(global, &mut bytes).map_err(|fault| self.error(fault))?;
        Ok(Some(bytes))
    }
}

impl Schema {
    /// Lists what differs between two worlds: entities first, in slot order, then the rest by name.
    /// The list is empty exactly when the two have the same state, as a checksum sees it.
    ///
    /// To find a desync, diff a peer's loaded save against [`Checkpoint::world`](crate::Checkpoint::world).
    ///
    /// # Errors
    ///
    /// As [`checksum`](Self::checksum).
    #[inline]
    pub fn diff(&self, first: &World, second: &World) -> Result<Vec<Difference>, Error> {
        self.check(first)?;
        self.check(second)?;
        let mut found = Vec::new();
        self.diff_entities(first, second, &mut found)?;

        // Entities that came, went or moved always change order and free slots too, so those two
        // are reported only where nothing else explains them.
        let unexplained = found.is_empty();
        let tables = [first, second]
            .map(|world| world.storage.tables.ranked().iter().map(|it| (it.signature, &it.entities)));
        let [a, b] = tables;
        found.extend((unexplained && a.ne(b)).then_some(Difference::Order));
        let (a, b) = (&first.storage.slots, &second.storage.slots);
        let same_slots = a.free_keys().eq(b.free_keys()) && a.retired_indexes().eq(b.retired_indexes());
        found.extend((unexplained && !same_slots).then_some(Difference::NextHandles));
        found.extend((first.ticks != second.ticks).then_some(Difference::Ticks));

        for entry in &self.entries {
            if entry.global_bytes(first)? != entry.global_bytes(second)? {
                found.push(match entry.kind.role() {
                    SavedKind::Component => Difference::Changes(entry.name.clone()),
                    SavedKind::Event => Difference::Events(entry.name.clone()),
                    _ => Difference::Resource(entry.name.clone()),
                });
            }
        }
        let pools: BTreeSet<&String> =
            first.pools.list.iter().chain(&second.pools.list).map(|pool| &pool.name).collect();
        for name in pools {
            let (id, limit) =
                (PoolId::new(name), |world: &World| world.pool_usage(PoolId::new(name)).map(|it| it.limit));
            if limit(first) != limit(second) || first.pool_members(id).ne(second.pool_members(id)) {
                found.push(Difference::Pool(name.clone()));
            }
        }
        Ok(found)
    }

    #[inline]
    fn diff_entities(&self, first: &World, second: &World, found: &mut Vec<Difference>) -> Result<(), Error> {
        let mut entities: Vec<Entity> = first.storage.entities().chain(second.storage.entities()).collect();
        entities.sort_unstable();
        entities.dedup();
        let (mut a, mut b) = (Vec::new(), Vec::new());
        for entity in entities {
            match (first.contains(entity), second.contains(entity)) {
                (_, false) => found.push(Difference::OnlyInFirst(entity)),
                (false, _) => found.push(Difference::OnlyInSecond(entity)),
                _ => {
                    for entry in &self.entries {
                        let held = entry.component_bytes(first, entity, &mut a)?;
                        if held != entry.component_bytes(second, entity, &mut b)? || a != b {
                            found.push(Difference::Component(entity, entry.name.clone()));
                        }
                    }
                    let children = first.hierarchy.children(entity).ne(second.hierarchy.children(entity));
                    found.extend(
                        (first.is_enabled(entity) != second.is_enabled(entity))
                            .then_some(Difference::Enabled(entity)),
                    );
                    found.extend(children.then_some(Difference::Children(entity)));
                    found.extend(
                        (first.lifetime(entity) != second.lifetime(entity))
                            .then_some(Difference::Lifetime(entity)),
                    );
                }
            }
        }
        Ok(())
    }
}
