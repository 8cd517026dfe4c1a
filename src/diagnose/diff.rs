//! Listing how two states differ.

use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{Changed, Hashed};
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, Declaration, Difference, End, Pair, Saved, States, View};
use crate::tables::{Place, Storage, Store, TableId};
use crate::value::{
    Encodings, Fault, Form, Hasher, Mode, Pass, Quota, Rows, Sameness, SectionReader, Summer, Tag,
};
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeMap, collections::BTreeSet, vec::Vec};

/// What a state writes in a save.
#[derive(PartialEq)]
struct Written {
    tag: Tag,
    bytes: Vec<u8>,
    is_tagged: bool,
}

impl Entry {
    /// Encodes the value at this place of one of a world's stores.
    fn value<'b>(&self, store: &dyn Store, place: Place, bytes: &'b mut Vec<u8>) -> Result<Rows<'b>, Error> {
        bytes.clear();
        let rows = place.row()..place.row() + 1;
        let is_tagged =
            self.codec().map_or(Ok(false), |codec| codec.encode(store, place.table(), rows, bytes));
        Ok(Rows { is_tagged: is_tagged.map_err(|fault| self.error(fault))?, bytes, count: 1 })
    }

    /// Its state in a world, unless that is empty.
    fn written(&self, states: &States) -> Result<Option<Written>, Error> {
        let (Some(saved), mut found) = (self.saved_in(states), None) else { return Ok(None) };
        let written = saved.write(states, &mut |tag, payload| {
            let mut bytes = Vec::new();
            let is_tagged = Form::write_list(self.form(), &mut bytes, payload)?;
            found = Some(Written { tag, bytes, is_tagged });
            Ok(())
        });
        written.map(|()| found).map_err(|fault| self.error(fault))
    }

    /// The hash of its state in a world, unless that is empty. Tagged values can differ in their bytes and not in this.
    fn hash(&self, world: &World) -> Result<Option<u64>, Error> {
        let (audit, ticks) = (world.audit_cursors.hashed.start(false), world.ticks);
        let mut summer =
            Summer { summary: Hasher::new(Mode::Plain), hasher: Hasher::new(Mode::Plain), audit, ticks };
        summer.hasher.set_form(self.form());
        let hash =
            self.saved_in(&world.states).map(|it| it.digest(&mut Hashed::Afresh(&world.states), &mut summer));
        hash.transpose().map_err(|fault| self.error(fault))
    }
}

/// What one entity has in a state whose view is rows or pairs.
#[derive(Default)]
struct Share {
    /// Its row, or its pairs in the order of its lists.
    parts: Vec<Option<(End, Pair)>>,
    /// The values of its row, or of the pairs that it is the source of, as a tagged list, and their number.
    bytes: Vec<u8>,
    values: usize,
}

impl Share {
    fn of(
        entity: Entity,
        (saved, form): (&dyn Saved, Option<&Form>),
        states: &States,
        encodings: &mut Encodings,
    ) -> Result<Self, Fault> {
        let (mut share, mut own) = (Self::default(), Vec::new());
        saved.view(states).each_of(entity, |at, pair| {
            share.parts.push(pair);
            own.extend(pair.is_none_or(|(end, _)| end == End::Source).then_some(at));
        });
        if let Some((values, form)) = saved.values(states).zip(form) {
            share.values = own.len();
            for at in own {
                Pass::new(Some(form), Mode::Tagged)
                    .write_raw(encodings.of_row(form, values, at)?, &mut share.bytes);
            }
        }
        Ok(share)
    }

    fn rows(&self) -> Rows<'_> {
        Rows { bytes: &self.bytes, count: self.values, is_tagged: true }
    }
}

/// The entities of either storage whose slots or rows the stamps do not show to be the same in the other.
fn written_entities([old, new]: [&Storage; 2]) -> Vec<Entity> {
    let (mut entities, slots) = (Vec::new(), [old.slots(), new.slots()]);
    for positions in
        Changed::new(slots[0].version(), slots[1].version(), slots[0].used().max(slots[1].used()))
    {
        entities.extend(slots.iter().flat_map(|slots| slots.live_in(positions.clone())));
    }
    // Any other entity is in the same row of the table at the same position.
    for (at, table) in new.tables().ranked().iter().enumerate() {
        let Some(before) = old.tables().ranked().get(at).filter(|it| it.signature() == table.signature())
        else {
            entities.extend(table.entities());
            continue;
        };
        for &store in table.stores() {
            let old_store = old.types().find(new.types()[store].key).expect("the tables have the same types");
            let written =
                Changed::new(before.column_version(old_store), table.column_version(store), table.len());
            entities.extend(written.flat_map(|rows| &table.entities()[rows]));
        }
    }
    entities
}

impl Schema {
    /// What to report of two lists of values whose bytes differ.
    fn explain(&self, difference: Difference, entry: &Entry, lists: [Rows<'_>; 2]) -> Option<Difference> {
        let quota = Quota::new(self.limits.for_saving(), lists[1].bytes.len());
        match entry.codec().map(|codec| codec.compare(lists, quota)) {
            Some(Sameness::Same) => None,
            Some(Sameness::Reordered) => Some(Difference::HashOrder(Box::new(difference))),
            _ => Some(difference),
        }
    }

    /// Compares one typed state: as a whole if its view is a value, and otherwise entity by entity.
    #[inline]
    fn diff_state(
        &self,
        entry: &Entry,
        worlds: [&World; 2],
        found: &mut Vec<Difference>,
    ) -> Result<(), Error> {
        let Some(Declaration { key, typed_kind, saved, .. }) = &entry.state else { return Ok(()) };
        let (first, second) = (entry.written(&worlds[0].states)?, entry.written(&worlds[1].states)?);
        let is_tagged = first.as_ref().is_some_and(|first| first.is_tagged);
        if first == second || is_tagged && entry.hash(worlds[0])? == entry.hash(worlds[1])? {
            return Ok(());
        }
        let difference = |entity| (typed_kind.difference)(entry.name.clone(), entity);
        if let View::Value = saved.view(&worlds[0].states) {
            let Some((a, b)) = first.zip(second).filter(|(a, b)| a.is_tagged == b.is_tagged) else {
                found.push(difference(None));
                return Ok(());
            };
            let mut values = SectionReader(&a.bytes);
            let count = (typed_kind.read)(a.tag, &entry.name, &mut values)?.count();
            let after_same_start = b.bytes.strip_prefix(&a.bytes[..a.bytes.len() - values.0.len()]);
            let lists =
                after_same_start.map(|rest| [values.0, rest].map(|bytes| Rows { bytes, count, is_tagged }));
            found.push(
                lists
                    .and_then(|it| self.explain(difference(None), entry, it))
                    .unwrap_or_else(|| difference(None)),
            );
            return Ok(());
        }

        let mut members = BTreeSet::new();
        for set in worlds.iter().filter_map(|world| world.states.by_key(*key)) {
            set.each_member(&mut |member| _ = members.insert(member));
        }
        let (listed, count, encodings) = (found.len(), members.len(), &mut Encodings::default());
        members.retain(|&member| worlds.iter().all(|world| world.contains(member)));
        for &member in &members {
            let [a, b] =
                worlds.map(|world| Share::of(member, (&**saved, entry.form()), &world.states, encodings));
            let (a, b) = a.and_then(|a| Ok((a, b?))).map_err(|fault| entry.error(fault))?;
            if a.parts != b.parts {
                found.push(difference(Some(member)));
            } else if a.bytes != b.bytes {
                found.extend(self.explain(difference(Some(member)), entry, [a.rows(), b.rows()]));
            }
        }
        let is_unexplained = found.len() == listed && members.len() == count;
        found.extend(is_unexplained.then(|| difference(None)));
        Ok(())
    }

    /// Lists what differs between two worlds: their [set-up](Self::set_up) first, then entities in slot order, then the
    /// rest by name. Apart from set-up, the list is empty exactly when the two have the same state, as a digest sees
    /// it.
    ///
    /// To find a desync, diff a peer's loaded save against [`Checkpoint::world`](crate::Checkpoint::world).
    ///
    /// # Errors
    ///
    /// As [`checksum`](Self::checksum).
    #[inline]
    pub fn diff(&self, first: &World, second: &World) -> Result<Vec<Difference>, Error> {
        let live = [first, second].into_iter().flat_map(|world| world.storage.slots().live());
        self.diff_among(first, second, live.collect())
    }

    /// Does what [`diff`](Self::diff) does, for two copies of one world that [tracks its writes](World::track_writes),
    /// such as two frames of a ring. It takes time for the rows that have been written, and not for all entities. So it
    /// misses a write through a lock or an atomic, as a capture does. Other worlds are compared whole.
    ///
    /// # Errors
    ///
    /// As `diff`.
    #[inline]
    pub fn diff_written(&self, first: &World, second: &World) -> Result<Vec<Difference>, Error> {
        self.diff_among(first, second, written_entities([&first.storage, &second.storage]))
    }

    /// `entities` has at least all those whose rows differ, in any order.
    #[inline]
    fn diff_among(
        &self,
        first: &World,
        second: &World,
        entities: Vec<Entity>,
    ) -> Result<Vec<Difference>, Error> {
        self.check(first)?;
        self.check(second)?;
        let mut found = Vec::new();
        self.diff_entities([first, second], entities, &mut found)?;
        let is_in_both = |entity| first.contains(entity) && second.contains(entity);
        let built_in = BUILT_IN.iter().flat_map(|kind| (kind.diff)([&first.states, &second.states]));
        let built_in = built_in.filter(|it| it.entity().is_none_or(is_in_both));
        let (of_entities, mut last): (Vec<_>, Vec<_>) = built_in.partition(|it| it.entity().is_some());
        found.extend(of_entities);
        found.sort_by_key(Difference::entity);

        // Entities that came, went or moved always change order and free slots too, so those two
        // are reported only where nothing else explains them.
        let unexplained = found.is_empty();
        let tables = [first, second]
            .map(|world| world.storage.tables().ranked().iter().map(|it| (it.signature(), it.entities())));
        let [a, b] = tables;
        found.extend((unexplained && a.ne(b)).then_some(Difference::Order));
        let (a, b) = (first.storage.slots(), second.storage.slots());
        let same_slots = || a.free_keys().eq(b.free_keys()) && a.retired_indexes().eq(b.retired_indexes());
        found.extend((unexplained && !same_slots()).then_some(Difference::NextHandles));
        found.extend((first.ticks != second.ticks).then_some(Difference::Ticks));

        self.entries.iter().try_for_each(|entry| self.diff_state(entry, [first, second], &mut found))?;
        found.append(&mut last);

        let has_other_set_up = |entry: &&Entry| {
            let set_up = |world: &World| entry.state.as_ref().map(|it| it.saved.set_up(&world.states));
            set_up(first) != set_up(second)
        };
        found.extend(
            self.entries.iter().filter(has_other_set_up).map(|entry| Difference::SetUp(entry.name.clone())),
        );
        found.sort_by_key(|it| !matches!(it, Difference::SetUp(_)));
        Ok(found)
    }

    /// Compares what the tables have of these entities.
    #[inline]
    fn diff_entities(
        &self,
        [first, second]: [&World; 2],
        mut entities: Vec<Entity>,
        found: &mut Vec<Difference>,
    ) -> Result<(), Error> {
        // This merges sorted runs in linear time.
        entities.sort();
        entities.dedup();
        let (mut columns, mut a, mut b) = (BTreeMap::new(), Vec::new(), Vec::new());
        for &entity in &entities {
            let places = [first, second].map(|world| world.storage.slots().get(entity));
            let [Some(in_first), Some(in_second)] = places else {
                found.push(if places[0].is_some() {
                    Difference::OnlyInFirst(entity)
                } else {
                    Difference::OnlyInSecond(entity)
                });
                continue;
            };
            let tables = [in_first.table(), in_second.table()];
            for (&at, stores) in
                &*columns.entry(tables).or_insert_with(|| self.paired_columns([first, second], tables))
            {
                let entry = &self.entries[at];
                let difference = || Difference::Component(entity, entry.name.clone());
                let [Some(first), Some(second)] = *stores else {
                    found.push(difference());
                    continue;
                };
                let values = [entry.value(first, in_first, &mut a)?, entry.value(second, in_second, &mut b)?];
                if values[0] != values[1] {
                    found.extend(self.explain(difference(), entry, values));
                }
            }

            found.extend(
                (in_first.is_enabled() != in_second.is_enabled()).then_some(Difference::Enabled(entity)),
            );
        }
        Ok(())
    }

    /// The components that either of two worlds' tables has, by the position of their entries, with the
    /// store in each world whose table has them.
    #[inline]
    fn paired_columns<'w>(
        &self,
        worlds: [&'w World; 2],
        tables: [TableId; 2],
    ) -> BTreeMap<usize, [Option<&'w dyn Store>; 2]> {
        let mut paired = BTreeMap::new();
        for (side, World { storage, .. }) in worlds.into_iter().enumerate() {
            for (at, store) in self.columns(storage, tables[side]) {
                paired.entry(at).or_insert([None; 2])[side] = Some(storage.store(store));
            }
        }
        paired
    }
}
