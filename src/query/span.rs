//! A stretch of a query's rows that can be cut in two, so that threads can share it.

use super::data::QueryData;
use super::filter::QueryFilter;
use super::iter::{Chunk, Chunks};
use crate::storage::TableId;
use crate::support::loop_timer::Work;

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
