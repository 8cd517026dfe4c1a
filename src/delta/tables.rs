//! The parts that concern the tables: their list, which entity is in which row, the slots, and the columns' values.
//!
//! An entity takes its values along when it moves, so of an arrival only the components that it gains are sent.
//!
//! The list of free slots is a stack, so two states of it share their bottom. A delta takes off the rest of the old
//! one, and puts on the rest of the new one. An entity whose slot changes is despawned.

use super::receiver::{Origin, Placement, Receiver};
use super::rows::{no_such_row, read_changed_rows, read_placements};
use super::sender::Sender;
use crate::error::Error;
use crate::handle::{Entity, Key};
use crate::paged::Changed;
use crate::tables::{BYTES_PER_STAMPS, Column, Listing, SlotState, Table, TableId, bytes_for_places};
use crate::value::{BYTES_PER_ITEM, Encodings, invalid, require, within};

impl Sender<'_> {
    /// Writes how many tables at the end of the list are replaced, and the types of each that takes their place.
    pub(super) fn write_table_list(&mut self) {
        let (schema, storage) = (self.schema, &self.world.storage);
        let (old, new) = (self.base.storage.tables().ranked(), storage.tables().ranked());
        let kept = old.iter().zip(new).take_while(|(old, new)| old.signature() == new.signature()).count();
        self.out.size(old.len() - kept);
        self.out.size(new.len() - kept);
        for table in (kept..new.len()).map(TableId::new) {
            schema.columns(storage, table).for_each(|(entry, _)| self.write_type(entry));
            self.out.size(0);
        }
    }

    pub(super) fn write_table_rows(&mut self) {
        let (base, mut next) = (&self.base.storage, 0);
        for (id, table) in self.world.storage.tables().iter_ranked() {
            let old_id = base.tables().find_ranked(table.signature());
            let old = old_id.map(|old| &base.tables()[old]);
            if old.is_some_and(|old| old.is_same_as(table)) {
                continue;
            }
            let lists = [old.map_or(&[][..], Table::entities), table.entities()];
            let old_version = old.map_or([None; 2], |old| old.stamped_entities().version());
            let changed = Changed::new(old_version, table.stamped_entities().version(), table.len());
            self.find_placements(lists, changed, |entity| {
                base.slots()
                    .get(entity)
                    .filter(|place| Some(place.table()) == old_id)
                    .map(|place| place.row())
            });
            if !self.buffers.placements.is_empty() || old.map_or(0, Table::enabled) != table.enabled() {
                self.out.size(1 + id.index() - core::mem::replace(&mut next, id.index() + 1));
                self.out.size(table.enabled());
                self.write_placements(lists);
                let arrivals = self.buffers.placements.iter().filter(|(_, old_row)| old_row.is_none());
                self.buffers.arrivals.extend(arrivals.map(|&(row, _)| (id, row)));
            }
        }
        self.out.size(0);
    }

    /// Writes the values that entities have gained: first for those that have moved, and then for the new ones.
    pub(super) fn write_arrivals(&mut self) -> Result<(), Error> {
        let (base, storage) = (&self.base.storage, &self.world.storage);
        for is_new in [false, true] {
            for arrival in 0..self.buffers.arrivals.len() {
                let (table, row) = self.buffers.arrivals[arrival];
                let old = base.slots().get(storage.tables()[table].entities()[row]);
                if old.is_none() != is_new {
                    continue;
                }
                for (at, entry) in
                    self.schema.columns(storage, table).map(|(at, _)| (at, &self.schema.entries[at]))
                {
                    let is_gained =
                        old.is_none_or(|old| base.types().find_in(entry.key, old.table()).is_none());
                    let codec = entry.codec().filter(|_| is_gained);
                    if let Some(column) = codec.and_then(|codec| Column::find(storage, table, codec)) {
                        // Nothing else need name the type of an arrival, and only the manifest says that it is tagged.
                        if self.buffers.is_tagged[at] {
                            self.name_type(at);
                        }
                        self.with_type(at, |Self { out, buffers, .. }| {
                            buffers.single.of_row(out.pass.form(), &column, row).map(|value| out.value(value))
                        })?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Receiver<'_> {
    /// Gives the tables the positions that they have in the result, and returns their number. The tables that the
    /// result lacks come after them, until their entities have gone.
    pub(super) fn read_table_list(&mut self) -> Result<usize, Error> {
        let (entries, old) = (&self.schema.entries, self.world.storage.tables().ranked().len());
        let (replaced, listed) = (self.input.reader.size()?, self.input.reader.count()?);
        let kept = old.checked_sub(replaced).ok_or_else(no_such_table)?;
        if listed > 0 {
            within((kept + listed) as u64, self.schema.limits.tables, "tables")?;
        }
        let (stamps, mut components) =
            (BYTES_PER_STAMPS * usize::from(self.world.storage.tracks_writes()), None);
        // How many tables and columns the delta has made, and what their places in the stores have been counted as.
        let (mut made, mut columns, mut counted) = (0, 0, 0);
        let mut types = core::mem::take(&mut *self.buffers.types);
        for position in kept..kept + listed {
            types.clear();
            while let Some(entry) = self.read_type()? {
                let fits = entries[entry].copy.is_some() && types.last() < Some(&entry);
                require(fits, "a table's types are repeated, out of order, or not components")?;
                types.push(entry);
            }
            let models = types.iter().map(|&at| &*entries[at].model);
            let signature = models.clone().fold(0_u64, |sum, model| sum.wrapping_add(model.identity().0));
            let table = match self.world.storage.tables().find(signature) {
                Some(table) => {
                    let is_right =
                        self.world.storage.has_types(table, models.map(|model| model.identity().0));
                    require(is_right, "the names of its types make two tables look alike")?;
                    table
                }
                None => {
                    let count = || entries.iter().filter(|entry| entry.copy.is_some()).count();
                    (made, columns) = (made + 1, columns + types.len());
                    let places = bytes_for_places(*components.get_or_insert_with(count), made, columns);
                    self.input.spend(1, (places - core::mem::replace(&mut counted, places)) as usize)?;
                    // The list of entities has stamps, and so has each column.
                    self.input.spend(1, size_of::<Table>() + (1 + types.len()) * stamps)?;
                    self.world.storage.table_like(models)
                }
            };
            self.editor().place_table(position, table).map_err(invalid)?;
        }
        *self.buffers.types = types;
        self.editor().follow_tables();
        Ok(kept + listed)
    }

    /// Reads the placements of the first `tables` tables, and changes nothing yet.
    pub(super) fn read_table_rows(&mut self, tables: usize) -> Result<(), Error> {
        let (reader, storage, mut next) = (&mut self.input.reader, &self.world.storage, 0_usize);
        let origin =
            |entity| if storage.slots().get(entity).is_some() { Origin::OtherTable } else { Origin::New };
        while let Some(gap) = reader.item()? {
            let table =
                Some(next.saturating_add(gap)).filter(|&table| table < tables).ok_or_else(no_such_table)?;
            next = table + 1;
            let table = TableId::new(table);
            self.buffers.enabled.push((table, reader.size()?));
            read_placements(
                reader,
                (table, storage.tables()[table].entities()),
                origin,
                &mut self.buffers.placements,
            )?;
        }
        Ok(())
    }

    /// Brings each entity that is new in a table to the end of it.
    pub(super) fn read_arrivals(&mut self) -> Result<(), Error> {
        for origin in [Origin::OtherTable, Origin::New] {
            for at in 0..self.buffers.placements.len() {
                let placement = self.buffers.placements[at];
                if placement.origin == origin {
                    self.read_arrival(placement)?;
                }
            }
        }
        self.editor().check_slots().map_err(invalid)
    }

    fn read_arrival(&mut self, Placement { table, entity, origin, .. }: Placement) -> Result<(), Error> {
        let storage = &self.world.storage;
        let old = storage.slots().get(entity);
        let fits = old.is_none_or(|old| old.table() != table) && old.is_none() == (origin == Origin::New);
        require(fits, "an entity is placed twice, or both moves and is despawned")?;
        self.input.spend(1, BYTES_PER_ITEM)?;
        for (entry, store) in self.schema.columns(storage, table) {
            let entry = &self.schema.entries[entry];
            match old.filter(|old| storage.types()[store].is_in(old.table())) {
                Some(_) => self.input.spend(1, entry.size)?,
                None => entry.read_values(&mut self.input, 1, self.buffers.stacks.like(&*entry.model))?,
            }
        }
        match old {
            Some(old) => self.editor().move_to(entity, old, table),
            None => self.editor().spawn(entity, table).map_err(invalid)?,
        }
        Ok(())
    }

    /// Puts every entity in its row, once all are in their tables.
    pub(super) fn arrange_tables(&mut self, tables: usize) -> Result<(), Error> {
        // An entity that has only made way goes back. Its first place is the one that counts.
        while let Some((entity, place)) = self.buffers.journal.displaced.pop() {
            self.editor().put_in_row(entity, place.table(), place.row());
        }
        for at in 0..self.buffers.placements.len() {
            let Placement { table, row, entity, .. } = self.buffers.placements[at];
            self.editor().put_in_row(entity, table, row as usize).then_some(()).ok_or_else(no_such_row)?;
        }
        while let Some((table, rows)) = self.buffers.enabled.pop() {
            self.editor().set_enabled(table, rows);
        }
        self.editor().keep_tables(tables).map_err(invalid)
    }
}

pub(super) fn no_such_table() -> Error {
    invalid("it names a table that does not exist")
}

impl Sender<'_> {
    pub(super) fn write_slots(&mut self) {
        let [old, new] = [self.base, self.world].map(|world| world.storage.slots());
        let (entities, mut newly_free) = (&mut self.buffers.entities, 0);
        entities.clear();
        // With every slot live there is no vacant one to find, and the changed pages need not be read.
        let searched = if new.len() == new.used() { 0 } else { new.used() };
        for position in Changed::new(old.version(), new.version(), searched).flat_map(|it| new.vacant_in(it))
        {
            match new.state(position).filter(|&state| Some(state) != old.state(position)) {
                Some(SlotState::Free(..)) => newly_free += 1,
                Some(SlotState::Retired) => entities.push(Entity(Key::new(position as u32 + 1, 1))),
                Some(SlotState::Live(_)) | None => {}
            }
        }
        let retired = entities.len();
        let mut free_keys = new.free_keys();
        while let Some(key) = (newly_free > 0).then(|| free_keys.next()).flatten() {
            let position = key.index() as usize - 1;
            newly_free -= usize::from(new.state(position) != old.state(position));
            entities.push(Entity(key));
        }
        entities[retired..].reverse();
        self.out.change(old.used() as u64, new.used() as u64);
        self.out.size(old.free_keys().len() - free_keys.len());
        self.out.entities(&entities[retired..]);
        self.out.entities(&entities[..retired]);
    }
}

impl Receiver<'_> {
    /// It leaves the slots of the new entities ready for them.
    pub(super) fn read_slots(&mut self) -> Result<(), Error> {
        let old = self.world.storage.slots().used();
        let count = self.input.reader.change(old as u64)?;
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        let (added, taken) = (count.saturating_sub(old), self.input.reader.size()?);
        if added > 0 {
            within(count as u64, self.schema.limits.entities, "entities")?;
        }
        // Each new slot is for a placement, or is named in what follows.
        self.input.reader.holds(added.saturating_sub(self.buffers.placements.len()))?;
        self.input.spend(added, BYTES_PER_ITEM)?;
        self.editor().add_slots(count).map_err(invalid)?;
        self.editor().take_free(taken).map_err(invalid)?;
        for _ in 0..self.input.reader.count()? {
            let Entity(key) = self.input.reader.entity()?;
            self.editor().free(key).map_err(invalid)?;
        }
        for _ in 0..self.input.reader.count()? {
            let Entity(key) = self.input.reader.entity()?;
            self.editor().retire(key).map_err(invalid)?;
        }
        for at in 0..self.buffers.placements.len() {
            let placement = self.buffers.placements[at];
            if placement.origin == Origin::New {
                self.editor().clear_slot(placement.entity).map_err(invalid)?;
            }
        }
        self.editor().drop_slots(count).map_err(invalid)
    }
}

impl Sender<'_> {
    pub(super) fn write_columns(&mut self) -> Result<(), Error> {
        let (schema, base, storage) = (self.schema, &self.base.storage, &self.world.storage);
        for (id, table) in storage.tables().iter_ranked().filter(|(_, table)| table.len() > 0) {
            let old_id = base.tables().find_ranked(table.signature());
            if old_id.is_some_and(|old| base.tables()[old].is_same_as(table)) {
                continue;
            }
            for (at, _) in schema.columns(storage, id) {
                let entry = &schema.entries[at];
                let Some(codec) = entry.codec() else { continue };
                let [old, new] =
                    [(base, old_id), (storage, Some(id))].map(|(it, id)| Column::find(it, id?, codec));
                let listings = [&old, &new].map(|it| it.as_ref().map_or(Listing::EMPTY, Column::listing));
                let old_value = |entity, value: &mut Encodings| {
                    let Some(place) = base.slots().get(entity) else { return Ok(false) };
                    let column = Column::find(base, place.table(), codec);
                    column.map_or(Ok(false), |column| {
                        value.of_row(&codec.form, &column, place.row()).map(|_| true)
                    })
                };
                if self.with_type(at, |sender| sender.find_changed_values(listings, &old_value))? {
                    self.write_type(at);
                    self.out.size(id.index());
                    self.write_changed_values();
                }
            }
        }
        self.out.size(0);
        Ok(())
    }
}

impl Receiver<'_> {
    pub(super) fn read_columns(&mut self) -> Result<(), Error> {
        let mut last = None;
        while let Some(at) = self.read_type()? {
            let (entry, storage, table) =
                (&self.schema.entries[at], &self.world.storage, self.input.reader.size()?);
            // With each column once at most, the work is bounded by the world's size.
            require(
                last.replace((table, at)) < Some((table, at)),
                "its columns are repeated or out of order",
            )?;
            let len = storage.tables().ranked().get(table).ok_or_else(no_such_table)?.len();
            let store = storage.types().find_in(entry.key, TableId::new(table));
            let store = store.filter(|_| entry.copy.is_some() && entry.codec().is_some());
            let store = store.ok_or_else(|| invalid("it names a column that does not exist"))?;
            let rows = &mut self.buffers.changed_rows;
            read_changed_rows(&mut self.input.reader, len, &mut self.buffers.journal.rows, rows)?;
            let rows = rows.clone();
            entry.read_values(&mut self.input, rows.len(), self.buffers.stacks.like(&*entry.model))?;
            self.editor().replace_values(TableId::new(table), store, rows);
        }
        Ok(())
    }
}
