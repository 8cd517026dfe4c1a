//! The parallel fold, whose grouping of rows depends only on the lengths of the tables.
//!
//! Users' float sums depend on that grouping, so it can never change:
//!
//! 1. A chunk is a hundredth of all rows, rounded up, or what is left of its table if that is less.
//! 2. The chunks of the first hundredth are combined from left to right.
//! 3. The others are taken in waves of 128. A wave is halved until single chunks are left, with the
//!    smaller half on the left, and its result is combined into the total.

use super::data::QueryData;
use super::filter::QueryFilter;
use super::iter::Chunk;
use super::span::Span;
use super::view::Query;
use crate::support::loop_timer::{LoopTimer, Work};
use crate::support::threads;

const CHUNKS: usize = 100;
const WAVE: usize = 128;

/// A fold's functions, and the fewest rows that are worth halving between threads.
struct Fold<'f, Leaf, Combine> {
    leaf: &'f Leaf,
    combine: &'f Combine,
    min_parallel_rows: usize,
}

impl<Leaf: Sync, Combine: Sync> Fold<'_, Leaf, Combine> {
    /// Folds one wave, or a part of one. With `timed`, it also measures the work.
    fn tree<'a, D: QueryData, A: Send>(&self, chunks: &mut [Chunk<'a, D>], timed: bool) -> (A, Work)
    where
        Leaf: Fn(Chunk<'a, D>) -> A,
        Combine: Fn(A, A) -> A,
    {
        let rows = || chunks.iter().map(|chunk| chunk.len).sum::<usize>();
        let parallel = timed && chunks.len() > 1 && rows() >= self.min_parallel_rows;
        if timed && !parallel {
            return timed_part(|| self.tree(chunks, false));
        }
        if let [chunk] = chunks {
            let work = Work { rows: chunk.len, tables: 1, ..Work::default() };
            return ((self.leaf)(core::mem::take(chunk)), work);
        }
        let (left, right) = chunks.split_at_mut(chunks.len() / 2);
        let (left, right) = threads::join(parallel, || self.tree(left, timed), || self.tree(right, timed));
        ((self.combine)(left.0, right.0), left.1 + right.1)
    }

    /// Folds the chunks of the first hundredth, from left to right.
    fn first<'a, D: QueryData, F: QueryFilter, A>(
        &self,
        span: &mut Span<'a, D, F>,
        rows: usize,
    ) -> (Option<A>, Work)
    where
        Leaf: Fn(Chunk<'a, D>) -> A,
        Combine: Fn(A, A) -> A,
    {
        let mut total = None;
        let work = span.visit(rows, |chunk| {
            if chunk.len > 0 {
                self.add(&mut total, (self.leaf)(chunk));
            }
        });
        (total, work)
    }

    fn add<A>(&self, total: &mut Option<A>, part: A)
    where
        Combine: Fn(A, A) -> A,
    {
        *total = Some(match total.take() {
            Some(total) => (self.combine)(total, part),
            None => part,
        });
    }
}

fn timed_part<A>(part: impl FnOnce() -> (A, Work)) -> (A, Work) {
    let mut result = None;
    let work = Work::timed(|| result.insert(part()).1);
    (result.expect("the part has run").0, work)
}

/// Fills the front of `wave` with the next chunks, and returns those.
fn next_wave<'w, 'a, D: QueryData, F: QueryFilter>(
    span: &mut Span<'a, D, F>,
    chunk_rows: usize,
    wave: &'w mut [Chunk<'a, D>; WAVE],
) -> &'w mut [Chunk<'a, D>] {
    let chunks = core::iter::from_fn(|| span.next_chunk(chunk_rows));
    let len = wave.iter_mut().zip(chunks).map(|(place, chunk)| *place = chunk).count();
    &mut wave[..len]
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Reduces the items in parallel, with a result that is bit-equal on any number of threads.
    ///
    /// Each chunk of rows is folded from `init()`, and `combine` joins neighbours, left with right.
    /// The grouping depends only on the world's state. For floats it can differ from a serial sum.
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((1..=100).map(|mass| (mass as f32,)));
    /// let total = world.query::<&f32>().par_fold(|| 0.0, |sum, mass| sum + mass, |a, b| a + b);
    /// assert_eq!(total, 5050.0);
    /// ```
    #[track_caller]
    pub fn par_fold<'s, A: Send>(
        &'s mut self,
        init: impl Fn() -> A + Sync,
        fold: impl Fn(A, D::Item<'s>) -> A + Sync,
        combine: impl Fn(A, A) -> A + Sync,
    ) -> A {
        let (rows, mut timer) = (self.count(), LoopTimer::start(&fold));
        if timer.last_rows().is_some_and(|last| rows / 2 > last) {
            timer.start_timing();
        }
        let (mut span, chunk_rows) = (Span::new(self.chunks()), rows.div_ceil(CHUNKS));
        let leaf = |chunk: Chunk<'s, D>| chunk.fold(init(), &fold);
        let mut fold = Fold { leaf: &leaf, combine: &combine, min_parallel_rows: usize::MAX };
        let mut wave = core::array::from_fn(|_| Chunk::default());
        let (mut total, mut work) = (None, Work::default());

        let mut pieces = timer.pieces(rows);
        // A loop that is known to be long runs its first chunk beside the first wave. That needs the
        // chunk to lie in one table, as it does where a few rows are heavy.
        let mut first = pieces.and_then(|_| span.next_chunk_if_full(chunk_rows));
        if first.is_none() {
            let sample;
            (total, sample) = fold.first(&mut span, chunk_rows);
            timer.add(sample);
            pieces = timer.pieces(rows - sample.rows);
        }
        fold.min_parallel_rows = pieces.map_or(usize::MAX, |pieces| 2 * rows / pieces);
        loop {
            let chunks = next_wave(&mut span, chunk_rows, &mut wave);
            if chunks.is_empty() {
                break;
            }
            let first = first.take();
            let (first, rest) = threads::join(
                first.is_some(),
                || first.map(|first| fold.tree(&mut [first], true)),
                || fold.tree(chunks, pieces.is_some()),
            );
            for (part, part_work) in first.into_iter().chain([rest]) {
                fold.add(&mut total, part);
                work = work + part_work;
            }
        }
        if pieces.is_some() {
            timer.finish(work);
        } else {
            timer.add(work);
            timer.finish_serial();
        }
        total.unwrap_or_else(&init)
    }
}
