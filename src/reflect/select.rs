//! Selecting entities by the names of what they have and lack.

use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Entry, Schema};
use crate::tables::{StoreId, TableId};
use crate::world::World;
use core::{fmt, iter, mem, ops::Range, slice};
use smallvec::SmallVec;

/// The entities that [`Schema::select`] has found, in the order of queries.
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Selection<'a> {
    world: &'a World,
    /// Each term says whether an entity must have the type, or must lack it.
    stores: SmallVec<[(StoreId, bool); 8]>,
    /// These have keys and no references, so that a selection's borrow of the world ends with its last use.
    sets: SmallVec<[(u64, bool); 4]>,
    has_disabled: bool,
    /// The positions of the tables that are still to come.
    tables: Range<usize>,
    rows: slice::Iter<'a, Entity>,
}

impl<'a> Selection<'a> {
    /// Makes it give disabled entities too. Call it before you iterate.
    pub fn include_disabled(self) -> Self {
        Self { has_disabled: true, ..self }
    }

    /// The rows of the next table that matches.
    fn next_table(&mut self) -> Option<slice::Iter<'a, Entity>> {
        let (types, tables) = (self.world.storage.types(), self.world.storage.tables());
        let passes =
            |table: &TableId| self.stores.iter().all(|&(id, wanted)| types[id].is_in(*table) == wanted);
        let table = &tables[self.tables.by_ref().map(TableId::new).find(passes)?];
        Some(table.entities()[..if self.has_disabled { table.len() } else { table.enabled() }].iter())
    }
}

impl Iterator for Selection<'_> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        let holds = |key, entity| self.world.states.by_key(key).is_some_and(|set| set.holds(entity));
        loop {
            let passes =
                |entity: &Entity| self.sets.iter().all(|&(key, wanted)| holds(key, *entity) == wanted);
            if let Some(entity) = self.rows.by_ref().copied().find(passes) {
                return Some(entity);
            }
            self.rows = self.next_table()?;
        }
    }

    fn nth(&mut self, mut n: usize) -> Option<Entity> {
        // Without a set to look into, every row of a matching table counts.
        while self.sets.is_empty() && n >= self.rows.len() {
            n -= mem::take(&mut self.rows).len();
            self.rows = self.next_table()?;
        }
        if self.sets.is_empty() { self.rows.nth(n).copied() } else { iter::from_fn(|| self.next()).nth(n) }
    }

    /// Finds each set once, where `next` does so for each entity.
    fn fold<A, F: FnMut(A, Entity) -> A>(mut self, mut state: A, mut step: F) -> A {
        let states = &self.world.states;
        let find = |&(key, wanted): &(u64, bool)| (states.by_key(key), wanted);
        let sets: SmallVec<[_; 4]> = self.sets.iter().map(find).collect();
        let (sets, mut next) = (&sets[..], Some(mem::take(&mut self.rows)));
        let passes = |entity: &Entity| {
            sets.iter().all(|(set, wanted)| set.is_some_and(|it| it.holds(*entity)) == *wanted)
        };
        while let Some(rows) = next {
            state = rows.copied().filter(passes).fold(state, &mut step);
            next = self.next_table();
        }
        state
    }

    fn count(mut self) -> usize {
        if !self.sets.is_empty() {
            return self.fold(0, |count, _| count + 1);
        }
        self.rows.len() + iter::from_fn(|| self.next_table()).map(|rows| rows.len()).sum::<usize>()
    }
}

impl iter::FusedIterator for Selection<'_> {}

impl fmt::Debug for Selection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selection").finish_non_exhaustive()
    }
}

impl Schema {
    /// The enabled entities that have all of the types named in `with`, and none of those in `without`. A name can be
    /// that of a component, a sparse component, or a relation of which the entity is a source.
    ///
    /// It skips the tables that do not match, and looks each entity of the others up in the sets that are named. If no set
    /// is named, `count`, `nth` and `skip` take a whole table at a time.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`].
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<u32>("hp").component::<bool>("shield");
    /// let mut world = World::new();
    /// let (bare, _shielded) = (world.spawn((9_u32,)), world.spawn((9_u32, true)));
    /// assert!(schema.select(&world, ["hp"], ["shield"])?.eq([bare]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn select<'a, 'n>(
        &self,
        world: &'a World,
        with: impl IntoIterator<Item = &'n str>,
        without: impl IntoIterator<Item = &'n str>,
    ) -> Result<Selection<'a>, Error> {
        self.validate()?;
        let (storage, stores, sets) = (&world.storage, SmallVec::new(), SmallVec::new());
        let tables = 0..storage.tables().ranked().len();
        let mut selection = Selection { world, stores, sets, has_disabled: false, tables, rows: [].iter() };
        let terms =
            with.into_iter().map(|name| (name, true)).chain(without.into_iter().map(|name| (name, false)));
        for (name, wanted) in terms {
            let entry = self.named(name, |entry: &Entry| {
                entry.copy.is_some() || entry.typed_kind().is_some_and(|it| it.is_set)
            })?;
            let store = storage.types().find(entry.key).filter(|_| entry.copy.is_some());
            let has_members = entry.copy.is_none() && entry.saved_in(&world.states).is_some();
            match (store, entry.state.as_ref().filter(|_| has_members)) {
                (Some(store), _) => selection.stores.push((store, wanted)),
                (_, Some(set)) => selection.sets.push((set.key, wanted)),
                _ if wanted => selection.tables = 0..0,
                _ => {}
            }
        }
        Ok(selection)
    }
}
