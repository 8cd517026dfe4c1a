//! Saves of chosen entities.

use super::format::{Document, Encoded, PoolDoc, TableDoc};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Declared, Schema};
use crate::world::World;
use alloc::{collections::BTreeMap, collections::BTreeSet, vec::Vec};

impl Schema {
    /// Saves some entities, for [`merge`](Self::merge) to add to any world: a prefab, or a piece of
    /// a streamed level. The bytes are proven as in [`save`](Self::save).
    ///
    /// It keeps their components, lifetimes, pools, disabled state and the hierarchy among them.
    /// Children are not chosen with their parent; add
    /// [`descendants`](crate::Hierarchy::descendants) for that. A handle to any other entity is
    /// dead after the merge.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], and those of [`save`](Self::save) for these entities' types.
    pub fn save_entities(
        &self,
        world: &World,
        entities: impl IntoIterator<Item = Entity>,
    ) -> Result<Vec<u8>, Error> {
        self.validate()?;
        let chosen: BTreeSet<Entity> = entities.into_iter().collect();
        let mut rows: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for &entity in &chosen {
            let place = world.place(entity)?;
            rows.entry(place.table()).or_default().insert(place.row());
        }
        let tables = world.storage.tables.ranked();
        for &store in rows.keys().flat_map(|&position| &tables[position].stores) {
            self.component_entry(world, store)?;
        }
        let used = self
            .entries
            .iter()
            .filter(|entry| rows.keys().any(|&table| entry.store_in(world, table).is_some()));
        let used: Vec<_> = used.collect();

        let mut document = Document::default();
        for (name, kind, version, shape) in used.iter().map(|entry| entry.declared()) {
            document.types.push(Declared { name: name.into(), kind, version, shape: shape.into() });
        }
        for (&position, rows) in &rows {
            let mut columns = Vec::new();
            for (declared, entry) in used.iter().enumerate() {
                let Some(id) = entry.store_in(world, position) else { continue };
                let (store, mut bytes) = (&*world.storage.stores.list[id], Vec::new());
                if let Some(codec) = entry.codec() {
                    let written = rows
                        .iter()
                        .try_for_each(|&row| (codec.encode)(store, position, row..row + 1, &mut bytes));
                    written.map_err(|fault| entry.error(fault))?;
                }
                columns.push(Encoded { declared, bytes: bytes.into() });
            }
            let table = &tables[position];
            let entities = rows.iter().map(|&row| table.entities[row]).collect();
            document.tables.push(TableDoc {
                enabled: rows.range(..table.enabled).count(),
                entities,
                columns,
            });
        }

        let attached = &mut document.attached;
        for pool in &world.pools.list {
            let members: Vec<Entity> =
                world.pools.members(pool).filter(|member| chosen.contains(member)).collect();
            if !members.is_empty() {
                attached.pools.push(PoolDoc {
                    name: pool.name.clone(),
                    limit: pool.limiter.usage.limit,
                    members,
                });
            }
        }
        for &entity in &chosen {
            let children = world.hierarchy.children(entity).filter(|child| chosen.contains(child));
            attached.links.extend(children.map(|child| (entity, child)));
            attached.lifetimes.extend(world.lifetime(entity).map(|ticks| (entity, ticks)));
        }
        let bytes = document.to_bytes();
        self.prove(&bytes).map(|()| bytes)
    }
}
