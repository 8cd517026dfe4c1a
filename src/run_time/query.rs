//! Queries whose terms are run-time types, and the columns that they lend.

use super::reach::{Claim, Loan, Reach, RunTimeWorld};
use super::types::{RunTimeType, check_distinct};
use crate::error::Error;
use crate::handle::Entity;
use crate::state::SavedKind;
use crate::tables::{Layout, RawStore, StoreId, TableId};
use alloc::vec::Vec;
use core::ops::Range;
use smallvec::SmallVec;

/// What a query asks of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Term {
    /// As `&T`.
    Read,
    /// As `&mut T`.
    Write,
    /// As `Option<&T>`.
    MaybeRead,
    /// As `Option<&mut T>`.
    MaybeWrite,
    /// The entity has the component or the sparse component, or is a source of the relation.
    With,
    /// It does not.
    Without,
}

impl Term {
    fn is_filter(self) -> bool {
        matches!(self, Self::With | Self::Without)
    }

    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::MaybeWrite)
    }

    /// Whether an entity passes it, given whether it has the type.
    fn admits(self, has: bool) -> bool {
        matches!(self, Self::MaybeRead | Self::MaybeWrite) || has == (self != Self::Without)
    }
}

/// The values that some neighbouring rows have for one term, side by side in the layout of its type. Each is aligned.
#[derive(Debug)]
pub enum RunTimeColumn<'a> {
    /// The term is a filter, or is optional and these rows lack its type.
    Absent,
    /// The values of a term that reads.
    Read(&'a [u8]),
    /// The values of a term that writes.
    Write(&'a mut [u8]),
}

/// Some terms that select entities, in the order of a typed query. It serves any world.
///
/// ```
/// use slotworld::{HostLayout, RunTimeColumn, RunTimeQuery, SavedKind, Term, prelude::*};
///
/// let (mut schema, mut world) = (Schema::new(), World::new());
/// let hp = schema.define_with_layout(SavedKind::Component, "hp", 1, &HostLayout::primitive("u8"))?;
/// let first = world.run_time().spawn_columns(3, &[(&hp, &[7, 8, 9])])?[0];
///
/// let mut query = RunTimeQuery::new();
/// query.add(&hp, Term::Write)?;
/// world.run_time().for_each_chunk(&query, |_entities, columns| {
///     let [RunTimeColumn::Write(hps)] = columns else { unreachable!() };
///     hps.iter_mut().for_each(|hp| *hp -= 1);
/// })?;
/// assert_eq!(serde_json::json!(schema.get(&world, first, "hp")?), 6);
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RunTimeQuery {
    terms: Vec<(RunTimeType, Term)>,
    has_disabled: bool,
}

/// How far a loop over a [`RunTimeQuery`] has come. The default is its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueryCursor {
    table: usize,
    row: usize,
}

impl RunTimeQuery {
    /// A query for all enabled entities.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a term. Any but a filter needs a component with a [layout](crate::HostLayout).
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] if the type does not suit the term, or has a term already.
    pub fn add(&mut self, of: &RunTimeType, term: Term) -> Result<&mut Self, Error> {
        match (of.kind, term.is_filter()) {
            (SavedKind::Component | SavedKind::Sparse | SavedKind::Relation, true) => {}
            (SavedKind::Component, false) => _ = of.plan()?,
            (SavedKind::Sparse, false) => {
                return Err(of.wrong_use(format_args!(
                    "is sparse, and so has no columns; filter by it, and get each value"
                )));
            }
            _ => return Err(of.wrong_kind("a component")),
        }
        check_distinct(
            [of].into_iter().chain(self.terms.iter().map(|(other, _)| other).filter(|it| it.key == of.key)),
        )?;
        self.terms.push((of.clone(), term));
        Ok(self)
    }

    /// Makes it give disabled entities too.
    pub fn include_disabled(&mut self) -> &mut Self {
        self.has_disabled = true;
        self
    }

    /// Makes it a new query, and keeps its memory.
    pub fn clear(&mut self) {
        self.terms.clear();
        self.has_disabled = false;
    }

    /// The terms that look into a set, and so have to test each entity.
    fn by_row(&self) -> impl Iterator<Item = &(RunTimeType, Term)> {
        self.terms.iter().filter(|(of, _)| of.kind != SavedKind::Component)
    }

    pub(super) fn is_by_row(&self) -> bool {
        self.by_row().next().is_some()
    }

    fn admits_table(&self, layout: Layout<'_>, table: TableId) -> bool {
        let mut by_table = self.terms.iter().filter(|(of, _)| of.kind == SavedKind::Component);
        by_table.all(|(of, term)| term.admits(layout.types.find_in(of.key, table).is_some()))
    }
}

type Columns<'a> = SmallVec<[RunTimeColumn<'a>; 32]>;

impl RunTimeWorld<'_> {
    /// Fails unless it can reach all that a query needs. That holds whether or not any entity matches.
    pub fn check_query(&mut self, query: &RunTimeQuery) -> Result<(), Error> {
        query.terms.iter().try_for_each(|(of, term)| match of.kind {
            SavedKind::Component if term.writes() => self.check_write(of),
            SavedKind::Component if term.is_filter() => Ok(()),
            SavedKind::Component => self.store(of).map(drop),
            _ => self.any_state(of).map(drop),
        })
    }

    fn admits_row(&self, query: &RunTimeQuery, entity: Entity) -> bool {
        let holds = |of| matches!(self.any_state(of), Ok(Some(set)) if set.holds(entity));
        query.by_row().all(|(of, term)| term.admits(holds(of)))
    }

    pub(super) fn matches(&self, query: &RunTimeQuery, entity: Entity) -> bool {
        let layout = self.world().storage.layout();
        let place = layout.slots.get(entity).filter(|place| place.is_enabled() || query.has_disabled);
        place.is_some_and(|place| query.admits_table(layout, place.table())) && self.admits_row(query, entity)
    }

    /// Visits the matching entities a chunk at a time, with a column for each term. A chunk is neighbouring rows of one
    /// table. A column's first row is aligned to 64 bytes, except in a frame of a ring.
    pub fn for_each_chunk(
        &mut self,
        query: &RunTimeQuery,
        mut visit: impl FnMut(&[Entity], &mut [RunTimeColumn<'_>]),
    ) -> Result<(), Error> {
        let cursor = &mut QueryCursor::default();
        while self.next_chunk(query, (cursor, usize::MAX), &mut visit)? {}
        Ok(())
    }

    /// Visits the next chunk, of at most this many rows, and says whether there was one. It is for a binding whose host
    /// runs the loop itself. That binding must refuse to spawn, despawn or move an entity until the loop has ended, or
    /// the loop could miss a row.
    pub fn next_chunk(
        &mut self,
        query: &RunTimeQuery,
        (cursor, most_rows): (&mut QueryCursor, usize),
        visit: &mut dyn FnMut(&[Entity], &mut [RunTimeColumn<'_>]),
    ) -> Result<bool, Error> {
        self.check_query(query)?;
        let Some((table, rows)) = self.next_rows(query, cursor, most_rows.max(1)) else { return Ok(false) };
        let mut columns: Columns<'_> = query.terms.iter().map(|_| RunTimeColumn::Absent).collect();
        let layout = self.lend(query, (table, rows.clone()), &mut columns);
        visit(&layout.tables[table.index()].entities()[rows], &mut columns);
        Ok(true)
    }

    fn next_rows(
        &self,
        query: &RunTimeQuery,
        cursor: &mut QueryCursor,
        most: usize,
    ) -> Option<(TableId, Range<usize>)> {
        let layout = self.world().storage.layout();
        loop {
            let (id, table) = (TableId::new(cursor.table), layout.tables.get(cursor.table)?);
            let (mut start, mut end) =
                (cursor.row, if query.has_disabled { table.len() } else { table.enabled() });
            if start < end && query.admits_table(layout, id) {
                if query.is_by_row() {
                    let admits = |row: &usize| self.admits_row(query, table.entities()[*row]);
                    start = (start..end).find(admits).unwrap_or(end);
                    end = start + (start..end).take(most).take_while(admits).count();
                }
                cursor.row = end.min(start.saturating_add(most));
                if start < end {
                    return Some((id, start..cursor.row));
                }
            }
            *cursor = QueryCursor { table: cursor.table + 1, row: 0 };
        }
    }

    /// Fills in the columns of some rows that match, and counts those that are lent to write as written.
    fn lend<'s>(
        &'s mut self,
        query: &RunTimeQuery,
        (table, rows): (TableId, Range<usize>),
        columns: &mut Columns<'s>,
    ) -> Layout<'s> {
        let layout = self.world().storage.layout();
        let wanted = query.terms.iter().enumerate().filter(|(_, (_, term))| !term.is_filter());
        let mut wanted: SmallVec<[(StoreId, usize); 32]> =
            wanted.filter_map(|(at, (of, _))| Some((layout.types.find_in(of.key, table)?, at))).collect();
        for (of, _) in query.terms.iter().filter(|(_, term)| term.writes()) {
            layout.mark_rows(of.key, table, rows.clone());
        }
        let column = |store, at: usize| match query.terms[at].1.writes() {
            true => RunTimeColumn::Write(RawStore::of_mut(store).host_rows_mut(table, rows.clone())),
            false => RunTimeColumn::Read(RawStore::of(store).host_rows(table, rows.clone())),
        };
        let (world, claims): (_, &mut [Claim]) = match &mut self.0 {
            Reach::Whole(world) => {
                let (layout, mut stores) = world.storage.split_mut();
                wanted.sort_unstable();
                wanted.iter().for_each(|&(id, at)| columns[at] = column(stores.take(id), at));
                return layout;
            }
            Reach::ReadOnly(world) => (*world, &mut []),
            Reach::System(world, claims) => (*world, claims),
        };
        for Claim { of, loan } in claims {
            let position = wanted.iter().position(|&(_, at)| query.terms[at].0.key == of.key);
            if let (Loan::Store(store), Some(position)) = (loan, position) {
                let (_, at) = wanted.swap_remove(position);
                columns[at] = column(&mut **store, at);
            }
        }
        for &(id, at) in &wanted {
            columns[at] =
                RunTimeColumn::Read(RawStore::of(world.storage.store(id)).host_rows(table, rows.clone()));
        }
        world.storage.layout()
    }
}
