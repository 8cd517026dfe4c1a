//! Parallel loops that visit every item.
//!
//! A loop starts on the calling thread. Once its timer finds the rest worth it, that is halved again and
//! again with `rayon::join`, and threads take the pieces as they become free.

use super::data::QueryData;
use super::filter::QueryFilter;
use super::span::Span;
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

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Visits every item, on rayon's threads if the loop is long enough to gain by it.
    ///
    /// The loop decides by how long its last run took, and by timing its first hundredth. Threads take
    /// rows as they become free, so rows can differ widely in cost. A loop that proves very short is not
    /// timed for its next 15 runs, unless it doubles. Without the `parallel` feature it is serial.
    #[inline]
    #[track_caller]
    pub fn par_for_each<'s>(&'s mut self, visit: impl Fn(D::Item<'s>) + Sync) {
        let (timer, span) = (LoopTimer::start(&visit), Span::new(self.chunks()));
        if let Some(rest) = Rest::after_serial_start(span, timer, |span, max| visit_rows(span, max, &visit)) {
            rest.spread(&|_, span| visit_rows(span, usize::MAX, &visit));
        }
    }
}
