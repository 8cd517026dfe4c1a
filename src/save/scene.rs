//! Saves of chosen entities.

use super::document::{Document, Encoded, StateDoc, TableDoc};
use super::layout::FORMAT;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Declared, Schema};
use crate::state::{BUILT_IN, BuiltIn, Chosen, Declaration, Saved, Section, States};
use crate::tables::TableId;
use crate::value::{Fault, Form, Payload};
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeMap, collections::BTreeSet, vec::Vec};
use core::cell::Cell;

/// What the chosen entities have in a state. It appends their values, and says whether those are a tagged list.
fn list(
    saved: &dyn Saved,
    form: Option<&Form>,
    states: &States,
    chosen: Chosen<'_>,
    to: &mut Vec<u8>,
) -> Result<(Box<dyn Section>, bool), Fault> {
    let section = Cell::new(None);
    let is_tagged =
        Form::write_list(form, to, &|out| saved.list(states, chosen, out).map(|it| section.set(Some(it))))?;
    Ok((section.take().expect("the list has been written"), is_tagged))
}

impl Schema {
    /// Saves some entities, for [`merge`](Self::merge) to add to any world or for a [`prefab`](Self::prefab).
    /// The bytes are proven as in [`save`](Self::save).
    ///
    /// It keeps their components, lifetimes, pools, disabled state and sparse components, and the hierarchy
    /// and the edges among them.
    /// Children are not chosen with their parent; add its
    /// [`dependents`](World::dependents) for that. A handle to any other entity is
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
        let entities = entities.into_iter().collect();
        let bytes = self.scene(world, Chosen { entities: &entities, keeps_outside: false })?.to_bytes();
        self.prove_own(&bytes).map(|()| bytes)
    }

    /// What the chosen entities have in each set, by the position of its entry. Its place in the manifest comes later.
    fn chosen_sets(
        &self,
        states: &States,
        chosen: Chosen<'_>,
    ) -> Result<BTreeMap<usize, StateDoc<'static>>, Error> {
        let mut sets = BTreeMap::new();
        for (key, set) in states.typed().filter(|(_, state)| state.is_set() && !state.is_empty()) {
            if !chosen.entities.iter().any(|&entity| set.holds(entity)) {
                continue;
            }
            let at = self.entries.position_of_key(key).ok_or_else(|| self.undeclared(states, key))?;
            let (entry, mut bytes) = (&self.entries[at], Vec::new());
            let Declaration { typed_kind, saved, .. } =
                entry.state.as_ref().expect("it was found by its state's key");
            let (section, is_tagged) = list(&**saved, entry.form(), states, chosen, &mut bytes)
                .map_err(|fault| entry.error(fault))?;
            if section.count() > 0 {
                sets.insert(
                    at,
                    StateDoc {
                        typed_kind,
                        section,
                        values: Encoded { declared: 0, bytes: bytes.into(), is_tagged },
                    },
                );
            }
        }
        Ok(sets)
    }

    pub(super) fn scene(&self, world: &World, chosen: Chosen<'_>) -> Result<Document<'static>, Error> {
        self.validate()?;
        let mut rows: BTreeMap<TableId, BTreeSet<usize>> = BTreeMap::new();
        for &entity in chosen.entities {
            let place = world.place(entity)?;
            rows.entry(place.table()).or_default().insert(place.row());
        }
        let (storage, tables) = (&world.storage, world.storage.tables());
        for &store in rows.keys().flat_map(|&table| tables[table].stores()) {
            self.component_entry(world, store)?;
        }
        let sets = self.chosen_sets(&world.states, chosen)?;
        let components = rows.keys().flat_map(|&table| self.columns(storage, table)).map(|(at, _)| at);
        let used = Vec::from_iter(components.chain(sets.keys().copied()).collect::<BTreeSet<usize>>());
        let declared = |at: usize| used.partition_point(|&other| other < at);

        let list = |kind: &BuiltIn| list(kind.saved, None, &world.states, chosen, &mut Vec::new());
        let built_in = BUILT_IN.iter().map(|kind| list(kind).expect("it holds none of the game's values").0);
        let mut document = Document {
            format: FORMAT,
            game_version: self.game.version(),
            built_in: built_in.collect(),
            ..Document::default()
        };
        for (name, kind, version, shape) in used.iter().map(|&at| self.entries[at].declared()) {
            document.types.push(Declared { name: name.into(), kind, version, shape: shape.into() });
        }
        for (&id, rows) in &rows {
            let mut columns = Vec::new();
            for (at, store) in self.columns(storage, id) {
                let (entry, store, mut bytes) = (&self.entries[at], storage.store(store), Vec::new());
                let values: Payload<'_> = &|out| {
                    let Some(codec) = entry.codec() else { return Ok(()) };
                    rows.iter().try_for_each(|&row| codec.coder.encode(store, id, row..row + 1, out))
                };
                let is_tagged =
                    Form::write_list(entry.form(), &mut bytes, values).map_err(|it| entry.error(it))?;
                columns.push(Encoded { declared: declared(at), bytes: bytes.into(), is_tagged });
            }
            let entities = rows.iter().map(|&row| tables[id].entities()[row]).collect();
            document.tables.push(TableDoc {
                enabled: rows.range(..tables[id].enabled()).count(),
                entities,
                columns,
            });
        }
        for (at, mut set) in sets {
            set.values.declared = declared(at);
            document.states.push(set);
        }
        document.size = document.least_size();
        Ok(document)
    }
}
