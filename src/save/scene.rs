//! Saves of chosen entities.

use super::format::{Document, Encoded, TableDoc};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Declared, Entry, Schema};
use crate::storage::TableId;
use crate::world::World;
use alloc::{collections::BTreeMap, collections::BTreeSet, string::String, vec::Vec};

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
        let mut rows: BTreeMap<TableId, BTreeSet<usize>> = BTreeMap::new();
        for &entity in &chosen {
            let place = world.place(entity)?;
            rows.entry(place.table()).or_default().insert(place.row());
        }
        let (storage, tables) = (&world.storage, world.storage.tables());
        for &store in rows.keys().flat_map(|&table| tables[table].stores()) {
            self.component_entry(world, store)?;
        }
        let used: BTreeSet<usize> =
            rows.keys().flat_map(|&table| self.columns(storage, table)).map(|(at, _)| at).collect();
        let used = Vec::from_iter(used);

        let mut document = Document { attached: world.attached.list(&chosen), ..Document::default() };
        for Entry { name, kind, version, .. } in used.iter().map(|&at| &self.entries[at]) {
            document.types.push(Declared {
                name: name.clone(),
                kind: *kind,
                version: *version,
                shape: String::new(),
            });
        }
        for (&id, rows) in &rows {
            let mut columns = Vec::new();
            for (at, store) in self.columns(storage, id) {
                let (entry, store, mut bytes) = (&self.entries[at], storage.store(store), Vec::new());
                if let Some(codec) = entry.codec() {
                    let written =
                        rows.iter().try_for_each(|&row| (codec.encode)(store, id, row..row + 1, &mut bytes));
                    written.map_err(|fault| entry.error(fault))?;
                }
                columns.push(Encoded {
                    declared: used.partition_point(|&other| other < at),
                    bytes: bytes.into(),
                });
            }
            let entities = rows.iter().map(|&row| tables[id].entities()[row]).collect();
            document.tables.push(TableDoc {
                enabled: rows.range(..tables[id].enabled()).count(),
                entities,
                columns,
            });
        }
        let quota = self.quota_for(&document);
        self.add_shapes(&mut document, quota)?;
        let bytes = document.to_bytes();
        self.prove(&bytes, bytes.len()).map(|()| bytes)
    }
}
