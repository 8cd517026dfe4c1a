//! Listing how two states differ.

use super::difference::Difference;
use crate::error::Error;
use crate::handle::Entity;
use crate::save::global_values;
use crate::schema::codec::Quota;
use crate::schema::{Entry, Rows, Sameness, SavedKind, Schema, Section, SetOps};
use crate::storage::{Place, Store, TableId};
use crate::world::{PoolId, World};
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

    fn global_bytes(&self, world: &World) -> Result<Option<(Section, Vec<u8>)>, Error> {
        let Some((ops, global)) = self.global_in(world) else { return Ok(None) };
        let mut bytes = Vec::new();
        ops.encode(global, &mut bytes).map_err(|fault| self.error(fault))?;
        Ok(Some((ops.section(global), bytes)))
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

    fn diff_global(&self, entry: &Entry, first: &World, second: &World) -> Result<Option<Difference>, Error> {
        let (a, b) = (entry.global_bytes(first)?, entry.global_bytes(second)?);
        if a == b {
            return Ok(None);
        }
        let difference = match entry.kind.role() {
            SavedKind::Component => Difference::Changes(entry.name.clone()),
            SavedKind::Event => Difference::Events(entry.name.clone()),
            _ => Difference::Resource(entry.name.clone()),
        };
        let Some(((section, a), (_, b))) = a.zip(b) else { return Ok(Some(difference)) };
        let values = global_values(section, &entry.name, &a)?;
        Ok(Some(match b.strip_prefix(&a[..a.len() - values.bytes.len()]) {
            Some(after_same_header) => self.explain(difference, entry, values, after_same_header),
            None => difference,
        }))
    }

    /// Compares what each entity that is alive in both worlds has in a set.
    #[inline]
    fn diff_set(
        &self,
        entry: &Entry,
        ops: &dyn SetOps,
        worlds: [&World; 2],
        found: &mut Vec<Difference>,
    ) -> Result<(), Error> {
        if entry.global_bytes(worlds[0])? == entry.global_bytes(worlds[1])? {
            return Ok(());
        }
        let (globals, mut members) =
            (worlds.map(|world| entry.global_in(world).map(|it| it.1)), BTreeSet::new());
        for set in globals.iter().flatten().filter_map(|global| global.as_set()) {
            set.each_member(&mut |member| _ = members.insert(member));
        }
        let (listed, count) = (found.len(), members.len());
        members.retain(|&member| worlds.iter().all(|world| world.contains(member)));
        for &member in &members {
            let [first, second] = globals.map(|global| {
                let (mut neighbours, mut bytes) = (Vec::new(), Vec::new());
                let values =
                    global.map_or(Ok(0), |set| ops.describe(set, member, &mut neighbours, &mut bytes));
                values.map(|values| ((values, neighbours), bytes)).map_err(|fault| entry.error(fault))
            });
            let ((links, a), (other_links, b)) = (first?, second?);
            let difference = || match entry.kind {
                SavedKind::Sparse => Difference::Sparse(member, entry.name.clone()),
                _ => Difference::Edges(member, entry.name.clone()),
            };
            if links != other_links {
                found.push(difference());
            } else if a != b {
                found.push(self.explain(difference(), entry, Rows { bytes: &a, count: links.0 }, &b));
            }
        }
        let is_unexplained = found.len() == listed && members.len() == count;
        found.extend(is_unexplained.then(|| Difference::SparseOrder(entry.name.clone())));
        Ok(())
    }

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
            .map(|world| world.storage.tables().ranked().iter().map(|it| (it.signature(), it.entities())));
        let [a, b] = tables;
        found.extend((unexplained && a.ne(b)).then_some(Difference::Order));
        let (a, b) = (first.storage.slots(), second.storage.slots());
        let same_slots = a.free_keys().eq(b.free_keys()) && a.retired_indexes().eq(b.retired_indexes());
        found.extend((unexplained && !same_slots).then_some(Difference::NextHandles));
        found.extend((first.ticks != second.ticks).then_some(Difference::Ticks));

        for entry in &self.entries {
            match entry.set_ops() {
                Some(ops) => self.diff_set(entry, ops, [first, second], &mut found)?,
                None => found.extend(self.diff_global(entry, first, second)?),
            }
        }
        let pools: BTreeSet<&str> = first
            .attached
            .pools
            .list
            .iter()
            .chain(&second.attached.pools.list)
            .map(|pool| pool.name())
            .collect();
        for name in pools {
            let (id, limit) =
                (PoolId::new(name), |world: &World| world.pool_usage(PoolId::new(name)).map(|it| it.limit));
            if limit(first) != limit(second) || first.pool_members(id).ne(second.pool_members(id)) {
                found.push(Difference::Pool(name.into()));
            }
        }
        Ok(found)
    }

    #[inline]
    fn diff_entities(&self, first: &World, second: &World, found: &mut Vec<Difference>) -> Result<(), Error> {
        let mut entities: Vec<Entity> =
            first.storage.slots().live().chain(second.storage.slots().live()).collect();
        // This merges the two sorted halves in linear time.
        entities.sort();
        entities.dedup();
        let (mut columns, mut a, mut b) = (BTreeMap::new(), Vec::new(), Vec::new());
        for entity in entities {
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
            let [children, lifetime] = first.attached.differs_at(&second.attached, entity);
            found.extend(
                (in_first.is_enabled() != in_second.is_enabled()).then_some(Difference::Enabled(entity)),
            );
            found.extend(children.then_some(Difference::Children(entity)));
            found.extend(lifetime.then_some(Difference::Lifetime(entity)));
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
