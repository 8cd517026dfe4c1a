//! Parallel loops that visit every item.
//!
//! A loop starts on the calling thread. Once its timer finds the rest worth it, that is halved again and
//! again with `rayon::join`, and threads take the pieces as they become free.

use super::data::QueryData;
use super::filter::QueryFilter;
use super::iter::{Chunk, Span};
use super::view::Query;
use crate::support::loop_timer::{LoopTimer, Work};
use crate::support::threads;
use core::ops::Range;

/// The rows of a loop that are to go to the threads.
pub(crate) struct Rest<'a, D: QueryData, F: QueryFilter> {
    span: Span<'a, D, F>,
    rows: usize,
    pieces: usize,
    timer: LoopTimer,
}

impl<'a, D: QueryData, F: QueryFilter> Rest<'a, D, F> {
    /// Runs a loop on this thread for as long as that is best, and returns what is then left. `visit`
    /// visits a span's next rows, up to a number.
    ///
    /// Counting rows takes a walk over the tables, which costs about as much as a light loop over small
    /// ones. So the loop expects as many rows as it had last time, and counts only when it has to.
    #[inline]
    pub(crate) fn after_serial_start(
        mut span: Span<'a, D, F>,
        mut timer: LoopTimer,
        mut visit: impl FnMut(&mut Span<'a, D, F>, usize) -> Work,
    ) -> Option<Self> {
        let mut expected = timer.last_rows().unwrap_or_else(|| span.rows());
        loop {
            for sample in [0, expected.div_ceil(100)] {
                if !timer.is_timed() {
                    break;
                }
                timer.add(visit(&mut span, sample));
                if timer.pieces(expected.saturating_sub(timer.rows())).is_some() {
                    let rows = span.rows();
                    if let Some(pieces) = timer.pieces(rows) {
                        return Some(Self { span, rows, pieces, timer });
                    }
                }
            }
            let doubled = expected.saturating_mul(2).saturating_add(1).saturating_sub(timer.rows());
            let work = visit(&mut span, doubled);
            timer.add(work);
            if work.rows < doubled {
                timer.finish_serial();
                return None;
            }
            expected = timer.rows() + span.rows();
            timer.start_timing();
        }
    }

    /// Runs the pieces on the threads. `visit` gets each with a number, and those rise in row order.
    pub(crate) fn spread(self, visit: &(impl Fn(usize, &mut Span<'a, D, F>) -> Work + Sync)) {
        self.timer.finish(spread(self.span, self.rows, 0..self.pieces, visit));
    }
}

/// Shares out the numbers in proportion to the rows, so that a cut that falls short costs no balance.
fn spread<'a, D: QueryData, F: QueryFilter>(
    mut span: Span<'a, D, F>,
    rows: usize,
    numbers: Range<usize>,
    visit: &(impl Fn(usize, &mut Span<'a, D, F>) -> Work + Sync),
) -> Work {
    if numbers.len() == 1 || rows <= 1 {
        return Work::timed(|| visit(numbers.start, &mut span));
    }
    let (front, taken) = span.split(rows / 2);
    let middle = numbers.start + ((numbers.len() as u64 * taken as u64 / rows as u64) as usize).max(1);
    let (front, back) = threads::join(
        true,
        || spread(front, taken, numbers.start..middle, visit),
        || spread(span, rows - taken, middle..numbers.end, visit),
    );
    front + back
}

/// The one place where a parallel loop's body is compiled.
#[inline(never)]
fn visit_rows<'a, D: QueryData, F: QueryFilter>(
    span: &mut Span<'a, D, F>,
    max: usize,
    visit: &impl Fn(D::Item<'a>),
) -> Work {
    span.visit(max, |chunk| chunk.for_each(&mut |item| (*visit)(item)))
}

#[inline]
fn visit_all<'a, D: QueryData, F: QueryFilter>(
    span: Span<'a, D, F>,
    timer: LoopTimer,
    visit: &(impl Fn(D::Item<'a>) + Sync),
) {
    if let Some(rest) = Rest::after_serial_start(span, timer, |span, max| visit_rows(span, max, visit)) {
        rest.spread(&|_, span| visit_rows(span, usize::MAX, visit));
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Visits every item, on rayon's threads if the loop is long enough to gain by it.
    ///
    /// The loop decides by how long its last run took, and by timing its first hundredth. Threads take
    /// rows as they become free, so rows can differ widely in cost. A loop that proves very short is not
    /// timed for its next 15 runs, unless it doubles. Without the `parallel` feature it is serial.
    #[inline]
    #[track_caller]
    pub fn par_for_each<'s>(&'s mut self, visit: impl Fn(D::Item<'s>) + Sync) {
        let timer = LoopTimer::start(&visit);
        if const { F::BY_ROW } {
            let filter = self.row_filter();
            return visit_all(Span::new(self.chunks_with_entities()), timer, &|(entity, item)| {
                if filter.admits(entity) {
                    visit(item);
                }
            });
        }
        visit_all(Span::new(self.chunks()), timer, &visit);
    }
}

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
        let timer = LoopTimer::start(&fold);
        if const { F::BY_ROW } {
            let filter = self.row_filter();
            let fold = |sum, (entity, item)| if filter.admits(entity) { fold(sum, item) } else { sum };
            return Span::new(self.chunks_with_entities()).fold_all(timer, init, fold, combine);
        }
        Span::new(self.chunks()).fold_all(timer, init, fold, combine)
    }
}

impl<'s, D: QueryData, F: QueryFilter> Span<'s, D, F> {
    fn fold_all<A: Send>(
        self,
        mut timer: LoopTimer,
        init: impl Fn() -> A + Sync,
        fold: impl Fn(A, D::Item<'s>) -> A + Sync,
        combine: impl Fn(A, A) -> A + Sync,
    ) -> A {
        let rows = self.rows();
        if timer.last_rows().is_some_and(|last| rows / 2 > last) {
            timer.start_timing();
        }
        let (mut span, chunk_rows) = (self, rows.div_ceil(CHUNKS));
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
