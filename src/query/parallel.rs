//! Parallel loops over a query.
//!
//! The rows are cut into about a hundred chunks, at places that depend only on the tables' lengths.
//! The first hundredth runs on the calling thread and is timed. The rest goes to rayon only if it
//! will repay that, in waves of chunks that are held on the stack.

use super::data::QueryData;
use super::filter::QueryFilter;
use super::iter::{Chunk, Chunks};
use super::view::Query;
use crate::support::probe::Probe;
use crate::support::threads;

const CHUNKS: usize = 100;
const WAVE: usize = 128;

/// A loop that has run its first chunks.
pub(crate) struct Started<'a, D: QueryData, F: QueryFilter> {
    /// What is left of the table that the loop has reached.
    current: Chunk<'a, D>,
    rest: Chunks<'a, D, F>,
    pub(crate) parallel: bool,
    chunk_rows: usize,
}

impl<'a, D: QueryData, F: QueryFilter> Started<'a, D, F> {
    #[inline(always)]
    pub(crate) fn new(
        rest: Chunks<'a, D, F>,
        probe: Option<Probe>,
        mut first: impl FnMut(Chunk<'a, D>),
    ) -> Self {
        let rows = rest.matches.clone().rows();
        let chunk_rows = rows.div_ceil(CHUNKS);
        let mut started = Self { current: Chunk::default(), rest, parallel: false, chunk_rows };
        let mut left = chunk_rows;
        while left > 0
            && let Some(chunk) = started.next_chunk(left)
        {
            left -= chunk.len;
            first(chunk);
        }
        started.parallel = probe.is_some_and(|probe| probe.repays(rows / chunk_rows));
        started
    }

    /// Up to `max` rows from one table.
    #[inline]
    fn next_chunk(&mut self, max: usize) -> Option<Chunk<'a, D>> {
        if self.current.len == 0 {
            self.current = self.rest.next()?;
        }
        Some(self.current.take(max))
    }

    /// Visits the remaining items on this thread.
    #[inline(always)]
    pub(crate) fn finish(self, mut visit: impl FnMut(D::Item<'a>)) {
        core::iter::once(self.current).chain(self.rest).for_each(|chunk| chunk.for_each(&mut visit));
    }

    /// Hands over the remaining chunks, in order, a wave at a time. No wave is empty.
    pub(crate) fn waves(mut self, mut run: impl FnMut(&mut [Chunk<'a, D>])) {
        let mut wave: [Chunk<'a, D>; WAVE] = core::array::from_fn(|_| Chunk::default());
        loop {
            let mut len = 0;
            while len < WAVE
                && let Some(chunk) = self.next_chunk(self.chunk_rows)
            {
                wave[len] = chunk;
                len += 1;
            }
            if len == 0 {
                return;
            }
            run(&mut wave[..len]);
        }
    }
}

/// Combines the chunks' results in a tree whose shape depends on their number alone.
fn tree<'a, D: QueryData, A: Send>(
    chunks: &mut [Chunk<'a, D>],
    parallel: bool,
    leaf: &(impl Fn(Chunk<'a, D>) -> A + Sync),
    combine: &(impl Fn(A, A) -> A + Sync),
) -> A {
    if let [chunk] = chunks {
        return leaf(core::mem::take(chunk));
    }
    let (left, right) = chunks.split_at_mut(chunks.len() / 2);
    let (left, right) = threads::join(
        parallel,
        || tree(left, parallel, leaf, combine),
        || tree(right, parallel, leaf, combine),
    );
    combine(left, right)
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Visits every item, on rayon's threads if the loop is long enough to gain by it.
    ///
    /// The loop times its first hundredth to decide. One that proves very short is not timed for
    /// its next 15 runs, unless it doubles. Without the `parallel` feature it is serial.
    #[inline]
    #[track_caller]
    pub fn par_for_each<'s>(&'s mut self, visit: impl Fn(D::Item<'s>) + Sync) {
        match Probe::start(self.count()) {
            None => self.for_each(visit),
            probe => self.probe_for_each(probe, visit),
        }
    }

    #[inline(never)]
    fn probe_for_each<'s>(&'s mut self, probe: Option<Probe>, visit: impl Fn(D::Item<'s>) + Sync) {
        let started = Started::new(self.chunks(), probe, |chunk| chunk.for_each(&visit));
        if started.parallel {
            started.waves(|wave| tree(wave, true, &|chunk| chunk.for_each(&visit), &|(), ()| ()));
        } else {
            started.finish(visit);
        }
    }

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
        let leaf = |chunk: Chunk<'s, D>| chunk.fold(init(), &fold);
        let mut total = None;
        let mut add = |part: A| {
            total = Some(match total.take() {
                Some(total) => combine(total, part),
                None => part,
            });
        };
        let probe = Probe::start(self.count());
        let started = Started::new(self.chunks(), probe, |chunk| add(leaf(chunk)));
        let parallel = started.parallel;
        started.waves(|wave| add(tree(wave, parallel, &leaf, &combine)));
        total.unwrap_or_else(init)
    }
}
