//! Walking the matching tables, and the rows within them.

use super::data::QueryData;
use super::filter::{QueryFilter, RowFilter};
use crate::handle::Entity;
use crate::support::loop_timer::Work;
use crate::tables::{Layout, Table, TableId};
use core::iter::{FusedIterator, Zip};
use core::sync::atomic::{Ordering, compiler_fence};
use core::{fmt, ops::Range};

/// The tables that pass `F` and have rows to visit, in rank order, each with those rows.
pub(super) struct Matches<'a, F: QueryFilter> {
    masks: F::Masks<'a>,
    tables: &'a [Table],
    /// The position of the first table of the current word of the masks.
    first: usize,
    /// The tables of that word that are still to come.
    bits: u64,
}

impl<'a, F: QueryFilter> Matches<'a, F> {
    #[inline(always)]
    pub(super) fn new(masks: F::Masks<'a>, tables: &'a [Table]) -> Self {
        Self { masks, tables, first: 0, bits: F::word(masks, 0) }
    }

    #[inline(always)]
    pub(super) fn of(layout: Layout<'a>) -> Self {
        Self::new(F::masks(layout.types), layout.tables)
    }

    /// The position after the last table of the walk.
    #[inline]
    pub(super) fn end(&self) -> TableId {
        TableId::new(self.tables.len())
    }

    /// The same walk, ending before this table.
    #[inline]
    pub(super) fn before(self, end: TableId) -> Self {
        Self { tables: &self.tables[..end.index()], ..self }
    }

    #[inline]
    pub(super) fn rows(self) -> usize {
        self.map(|(_, rows)| rows.len()).sum()
    }

    /// The entities of those rows, table by table.
    #[inline]
    pub(super) fn entities(self) -> impl Iterator<Item = &'a [Entity]> {
        let tables = self.tables;
        self.map(move |(table, rows)| &tables[table.index()].entities()[rows])
    }
}

impl<F: QueryFilter> Clone for Matches<'_, F> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<F: QueryFilter> Iterator for Matches<'_, F> {
    type Item = (TableId, Range<usize>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if self.bits == 0 {
                if self.first + 64 >= self.tables.len() {
                    return None;
                }
                self.first += 64;
                self.bits = F::word(self.masks, self.first / 64);
                continue;
            }
            let position = self.first + self.bits.trailing_zeros() as usize;
            let table = self.tables.get(position)?;
            self.bits &= self.bits - 1;
            let start = if F::ENABLED { 0 } else { table.enabled() };
            let end = if F::DISABLED { table.len() } else { table.enabled() };
            if start < end {
                return Some((TableId::new(position), start..end));
            }
        }
    }
}

/// Some rows of one table.
pub(crate) struct Chunk<'a, D: QueryData> {
    pub(super) slices: D::Slices<'a>,
    pub(super) len: usize,
}

/// A chunk's rows, counted.
type Rows<'a, D> = Zip<Range<usize>, <D as QueryData>::Rows<'a>>;

impl<'a, D: QueryData> Chunk<'a, D> {
    /// The rows of a whole block in `for_each`. LLVM vectorises a heavy body as a loop only from 16 rows on, but it
    /// unrolls a light one that far only if the rows are narrow, as those of two vectors of three floats are.
    const BLOCK: usize = if D::ROW_TRAFFIC <= 36 { 16 } else { 8 };

    /// Splits off the first rows, `max` at most.
    #[inline(always)]
    pub(super) fn take(&mut self, max: usize) -> Self {
        let len = self.len.min(max);
        self.len -= len;
        Self { slices: D::take_rows(&mut self.slices, len), len }
    }

    #[inline(always)]
    fn rows(self) -> Rows<'a, D> {
        (0..self.len).zip(D::rows(self.slices))
    }

    #[inline(always)]
    pub(crate) fn fold<A>(self, state: A, mut step: impl FnMut(A, D::Item<'a>) -> A) -> A {
        self.rows().fold(state, |state, (_, row)| step(state, D::item(row)))
    }

    /// Visits the rows in order, in the way that the compiler vectorises best.
    ///
    /// A plain loop does well once the columns are known not to overlap, except over small structs of an
    /// odd size, such as three floats. Those go in blocks: a block of a light `visit` is unrolled, and its
    /// fields are then packed as one long array. The `loop_*` benchmarks measure both ways.
    #[inline(always)]
    pub(crate) fn for_each(mut self, visit: &mut impl FnMut(D::Item<'a>)) {
        // Without optimisation, blocks only add work.
        if const { cfg!(debug_assertions) || !D::WRITES_ODD_SIZE } {
            return self.visit_each(visit);
        }
        // With all slices cut to one length, the compiler can drop their bounds checks.
        let mut rest = self.take(self.len);
        // With one call for all sizes, `visit` is inlined however large it is.
        for &size in &[Self::BLOCK, 4, 1] {
            while rest.len >= size {
                rest.take(size).visit_each(visit);
                // The fence emits no instruction. It keeps the compiler from vectorising across blocks, which takes
                // slow shuffles.
                compiler_fence(Ordering::SeqCst);
            }
        }
    }

    /// LLVM keeps what `isolate` tells it only if it inlines that call before it unrolls the loop. So each block is
    /// isolated by itself, while its length is not yet a constant, and with no `Zip`, which is inlined too late.
    #[inline(always)]
    fn visit_each(self, visit: &mut impl FnMut(D::Item<'a>)) {
        let mut len = self.len;
        D::isolate(self.slices, move |mut slices| {
            let mut slices = D::take_rows(&mut slices, len);
            while len != 0 {
                len -= 1;
                visit(D::take_item(&mut slices));
            }
        });
    }
}

impl<D: QueryData> Default for Chunk<'_, D> {
    #[inline(always)]
    fn default() -> Self {
        Self { slices: Default::default(), len: 0 }
    }
}

/// A chunk for each matching table. It has the rows that a filter by row leaves out too.
pub(crate) struct Chunks<'a, D: QueryData, F: QueryFilter> {
    pub(super) columns: D::Columns<'a>,
    pub(super) matches: Matches<'a, (D::Required, F)>,
}

impl<'a, D: QueryData, F: QueryFilter> Iterator for Chunks<'a, D, F> {
    type Item = Chunk<'a, D>;

    #[inline(always)]
    fn next(&mut self) -> Option<Chunk<'a, D>> {
        let (table, rows) = self.matches.next()?;
        Some(Chunk { len: rows.end - rows.start, slices: D::take_table(&mut self.columns, table, rows) })
    }
}

impl<'a, D: QueryData, F: QueryFilter> Chunks<'a, D, F> {
    /// The slices of each stretch of rows that pass the filter.
    #[inline]
    pub(super) fn slices(mut self, filter: RowFilter<'a, F>) -> impl Iterator<Item = D::Slices<'a>> {
        let (mut chunk, mut entities) = (Chunk::<D>::default(), &[][..]);
        core::iter::from_fn(move || {
            if const { !F::BY_ROW } {
                return self.next().map(|chunk| chunk.slices);
            }
            loop {
                if let Some(start) = entities.iter().position(|&entity| filter.admits(entity)) {
                    let len = entities[start..].iter().take_while(|&&entity| filter.admits(entity)).count();
                    entities = &entities[start + len..];
                    chunk.take(start);
                    return Some(chunk.take(len).slices);
                }
                (entities, chunk) = self.matches.clone().entities().next().zip(self.next())?;
            }
        })
    }
}

/// The items of a [`Query`](super::Query), in table and row order.
#[must_use = "iterators are lazy"]
pub struct QueryIter<'a, D: QueryData, F: QueryFilter = ()> {
    current: Rows<'a, D>,
    rest: Chunks<'a, D, F>,
    filter: RowFilter<'a, F>,
    /// If the filter goes by row, the entities of the rows in `current`.
    entities: &'a [Entity],
}

impl<'a, D: QueryData, F: QueryFilter> QueryIter<'a, D, F> {
    #[inline(always)]
    pub(super) fn new(rest: Chunks<'a, D, F>, filter: RowFilter<'a, F>) -> Self {
        Self { current: Chunk::<D>::default().rows(), rest, filter, entities: &[] }
    }

    #[inline]
    fn next_admitted(&mut self) -> Option<D::Item<'a>> {
        loop {
            match self.entities.split_off_first().zip(self.current.next()) {
                Some((&entity, (_, row))) if self.filter.admits(entity) => return Some(D::item(row)),
                Some(_) => {}
                None => {
                    self.entities = self.rest.matches.clone().entities().next()?;
                    self.current = self.rest.next()?.rows();
                }
            }
        }
    }
}

impl<'a, D: QueryData, F: QueryFilter> Iterator for QueryIter<'a, D, F> {
    type Item = D::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Item<'a>> {
        if const { F::BY_ROW } {
            return self.next_admitted();
        }
        loop {
            if let Some((_, row)) = self.current.next() {
                return Some(D::item(row));
            }
            self.current = self.rest.next()?.rows();
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let rest = self.rest.matches.clone();
        let len = if const { F::BY_ROW } {
            let entities = self.entities.iter().chain(rest.entities().flatten());
            entities.filter(|&&entity| self.filter.admits(entity)).count()
        } else {
            self.current.size_hint().0 + rest.rows()
        };
        (len, Some(len))
    }

    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn fold<A, S: FnMut(A, D::Item<'a>) -> A>(mut self, mut state: A, mut step: S) -> A {
        if const { F::BY_ROW } {
            return core::iter::from_fn(|| self.next_admitted()).fold(state, step);
        }
        let mut rows = self.current;
        loop {
            state = rows.fold(state, |state, (_, row)| step(state, D::item(row)));
            match self.rest.next() {
                Some(next) => rows = next.rows(),
                None => return state,
            }
        }
    }
}

impl<D: QueryData, F: QueryFilter> ExactSizeIterator for QueryIter<'_, D, F> {}
impl<D: QueryData, F: QueryFilter> FusedIterator for QueryIter<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> fmt::Debug for QueryIter<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").field("len", &self.len()).finish()
    }
}

/// Consecutive rows of a query: part of one table, and then whole tables.
pub(crate) struct Span<'a, D: QueryData, F: QueryFilter> {
    current: Chunk<'a, D>,
    rest: Chunks<'a, D, F>,
}

impl<'a, D: QueryData, F: QueryFilter> Span<'a, D, F> {
    #[inline(always)]
    pub(crate) fn new(rest: Chunks<'a, D, F>) -> Self {
        Self { current: Chunk::default(), rest }
    }

    /// How many rows are left. It takes time per table.
    pub(super) fn rows(&self) -> usize {
        self.current.len + self.rest.matches.clone().rows()
    }

    /// Takes the next rows of one table, `max` at most.
    #[inline(always)]
    pub(super) fn next_chunk(&mut self, max: usize) -> Option<Chunk<'a, D>> {
        if self.current.len == 0 {
            let chunk = self.rest.next()?;
            if chunk.len <= max {
                return Some(chunk);
            }
            self.current = chunk;
        }
        Some(self.current.take(max))
    }

    /// Takes the next `rows` rows, if they are in one table.
    pub(super) fn next_chunk_if_full(&mut self, rows: usize) -> Option<Chunk<'a, D>> {
        if self.current.len == 0 {
            self.current = self.rest.next()?;
        }
        (self.current.len >= rows).then(|| self.current.take(rows))
    }

    /// Visits the next rows, `max` at most, chunk by chunk. The first chunk may be empty.
    #[inline(always)]
    pub(crate) fn visit(&mut self, max: usize, mut visit: impl FnMut(Chunk<'a, D>)) -> Work {
        // As a local variable, the walk over the tables can stay in registers.
        let (matches, end) = (self.rest.matches.clone(), self.rest.matches.end());
        let mut rest = Chunks { columns: D::take_tables(&mut self.rest.columns, end), matches };
        let (mut chunk, mut left, mut tables) = (core::mem::take(&mut self.current), max, 0);
        loop {
            if chunk.len > left {
                self.current = chunk;
                chunk = self.current.take(left);
            }
            left -= chunk.len;
            visit(chunk);
            let Some(next) = (if left > 0 { rest.next() } else { None }) else { break };
            (chunk, tables) = (next, tables + 1);
        }
        self.rest = rest;
        Work { rows: max - left, tables, ..Work::default() }
    }

    /// Cuts off the first rows, one at least and `rows` at most, and returns them with their number. A
    /// table other than the first is not divided, so the cut can fall short.
    pub(super) fn split(&mut self, rows: usize) -> (Self, usize) {
        let current = self.next_chunk(rows).unwrap_or_default();
        let (matches, mut taken, mut end) = (self.rest.matches.clone(), current.len, TableId::new(0));
        let mut ahead = matches.clone();
        while let Some((table, next)) = ahead.next().filter(|(_, next)| taken + next.len() <= rows) {
            (taken, end) = (taken + next.len(), TableId::new(table.index() + 1));
            self.rest.matches = ahead.clone();
        }
        let rest =
            Chunks { columns: D::take_tables(&mut self.rest.columns, end), matches: matches.before(end) };
        (Self { current, rest }, taken)
    }
}
