//! Listing how two states differ.

use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, Declaration, Difference, End, Pair, Saved, States, View};
use crate::tables::{Place, Store, TableId};
use crate::value::{Encodings, Fault, Quota, Rows, Sameness, SectionReader, Tag};
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeMap, collections::BTreeSet, vec::Vec};

impl Entry {
    /// Puts the value at this place of one of a world's stores in `bytes`.
    fn value_bytes(&self, store: &dyn Store, place: Place, bytes: &mut Vec<u8>) -> Result<(), Error> {
        bytes.clear();
        let Some(codec) = self.codec() else { return Ok(()) };
        codec
            .coder
            .encode(store, place.table(), place.row()..place.row() + 1, bytes)
            .map_err(|fault| self.error(fault))
    }

    /// The tag and the payload of its state in a world, unless that is empty.
    fn payload(&self, states: &States) -> Result<Option<(Tag, Vec<u8>)>, Error> {
        let (Some(saved), mut found) = (self.saved_in(states), None) else { return Ok(None) };
        let written =
            saved.write(states, &mut |tag, payload| payload(&mut found.insert((tag, Vec::new())).1));
        written.map(|()| found).map_err(|fault| self.error(fault))
    }
}

/// What one entity has in a state whose view is rows or pairs.
#[derive(Default)]
struct Share {
    /// Its row, or its pairs in the order of its lists.
    parts: Vec<Option<(End, Pair)>>,
    /// The values of its row, or of the pairs that it is the source of, and their number.
    bytes: Vec<u8>,
    values: usize,
}

impl Share {
    fn of(
        entity: Entity,
        saved: &dyn Saved,
        states: &States,
        encodings: &mut Encodings,
    ) -> Result<Self, Fault> {
        let (mut share, mut own) = (Self::default(), Vec::new());
        saved.view(states).each_of(entity, |at, pair| {
            share.parts.push(pair);
            own.extend(pair.is_none_or(|(end, _)| end == End::Source).then_some(at));
        });
        if let Some(values) = saved.values(states) {
            share.values = own.len();
            own.into_iter()
                .try_for_each(|at| encodings.of_row(values, at).map(|it| share.bytes.extend(it)))?;
        }
        Ok(share)
    }
}

impl Schema {
    /// Marks a difference between two encodings of some values, if only the order of hash maps causes it.
    fn explain(&self, difference: Difference, entry: &Entry, first: Rows<'_>, second: &[u8]) -> Difference {
        let quota = Quota::new(self.limits.for_saving(), second.len());
        match entry.codec().map(|codec| codec.compare(first, second, quota)) {
            Some(Sameness::Equal) => Difference::HashOrder(Box::new(difference)),
            _ => difference,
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
        let (first, second) = (entry.payload(&worlds[0].states)?, entry.payload(&worlds[1].states)?);
        if first == second {
            return Ok(());
        }
        let difference = |entity| (typed_kind.difference)(entry.name.clone(), entity);
        if let View::Value = saved.view(&worlds[0].states) {
            let Some(((tag, a), (_, b))) = first.zip(second) else {
                found.push(difference(None));
                return Ok(());
            };
            let mut values = SectionReader(&a);
            let count = (typed_kind.read)(tag, &entry.name, &mut values)?.count();
            found.push(match b.strip_prefix(&a[..a.len() - values.0.len()]) {
                Some(after_same_start) => {
                    self.explain(difference(None), entry, Rows { bytes: values.0, count }, after_same_start)
                }
                None => difference(None),
            });
            return Ok(());
        }

        let mut members = BTreeSet::new();
        for set in worlds.iter().filter_map(|world| world.states.by_key(*key)) {
            set.each_member(&mut |member| _ = members.insert(member));
        }
        let (listed, count, encodings) = (found.len(), members.len(), &mut Encodings::default());
        members.retain(|&member| worlds.iter().all(|world| world.contains(member)));
        for &member in &members {
            let [a, b] = worlds.map(|world| Share::of(member, &**saved, &world.states, encodings));
            let (a, b) = a.and_then(|a| Ok((a, b?))).map_err(|fault| entry.error(fault))?;
            if a.parts != b.parts {
                found.push(difference(Some(member)));
            } else if a.bytes != b.bytes {
                let values = Rows { bytes: &a.bytes, count: a.values };
                found.push(self.explain(difference(Some(member)), entry, values, &b.bytes));
            }
        }
        let is_unexplained = found.len() == listed && members.len() == count;
        found.extend(is_unexplained.then(|| difference(None)));
        Ok(())
    }

    /// Lists what differs between two worlds: entities first, in slot order, then the rest by name.
    /// The list is empty exactly when the two have the same state, as a digest sees it.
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
        let in_both = self.diff_entities(first, second, &mut found)?;
        let built_in =
            BUILT_IN.iter().flat_map(|kind| (kind.diff)([&first.states, &second.states], &in_both));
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
        let same_slots = a.free_keys().eq(b.free_keys()) && a.retired_indexes().eq(b.retired_indexes());
        found.extend((unexplained && !same_slots).then_some(Difference::NextHandles));
        found.extend((first.ticks != second.ticks).then_some(Difference::Ticks));

        self.entries.iter().try_for_each(|entry| self.diff_state(entry, [first, second], &mut found))?;
        found.append(&mut last);
        Ok(found)
    }

    /// Compares what the tables have, and gives the entities that are alive in both worlds.
    #[inline]
    fn diff_entities(
        &self,
        first: &World,
        second: &World,
        found: &mut Vec<Difference>,
    ) -> Result<Vec<Entity>, Error> {
        let mut entities: Vec<Entity> =
            first.storage.slots().live().chain(second.storage.slots().live()).collect();
        // This merges the two sorted halves in linear time.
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
                entry.value_bytes(first, in_first, &mut a)?;
                entry.value_bytes(second, in_second, &mut b)?;
                if a != b {
                    found.push(self.explain(difference(), entry, Rows { bytes: &a, count: 1 }, &b));
                }
            }

            found.extend(
                (in_first.is_enabled() != in_second.is_enabled()).then_some(Difference::Enabled(entity)),
            );
        }
        entities.retain(|&entity| first.contains(entity) && second.contains(entity));
        Ok(entities)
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
