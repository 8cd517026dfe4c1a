//! [`History`]: the patches that lead from each earlier state of a copy to the next.
//!
//! ```text
//! state 0  --patch 0--  state 1  --patch 1--  state 2  --patch 2--  state 3
//!           has the               has the        ^       has the
//!           old rows              old rows    the copy   new rows
//! ```
//!
//! A patch holds the rows that the copy does not have now. Crossing it exchanges those with the copy's, so the same
//! steps lead back and forward. That neither clones nor drops, and so it cannot fail.

use super::chunks::{Needs, Pools};
use alloc::collections::{BTreeSet, TryReserveError, VecDeque};
use alloc::vec::Vec;
use core::{mem::swap, ops::Range};

/// One instruction of a patch. A copier visits the parts of a copy in a fixed order, and numbers them as it goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// What follows, up to `Leave`, is for the member of a collection that has this key.
    Enter {
        part: u32,
        key: u64,
    },
    Leave,
    /// This part has changed, in the way that the next few steps say.
    Part(u32),
    /// This part is a number, and its two values differ in these bits.
    Number {
        part: u32,
        bits: u64,
    },
    /// The keys of a collection are the same up to this position. Those of both states follow.
    Order(usize),
    KeyBefore(u64),
    KeyAfter(u64),
    /// The next steps use this chunk, from its start.
    Chunk {
        pool: u32,
        chunk: u32,
    },
    /// The next steps use the chunk from this row on.
    At(usize),
    /// The list and the chunk exchange these rows.
    Rows {
        start: usize,
        len: u32,
    },
    /// Only one of the two states has these rows. They move between the ends of the list and of the chunk.
    Tail {
        start: usize,
        len: u32,
    },
    /// The list and the chunk exchange their buffers.
    Whole,
}

/// The steps take this part of a budget.
const STEPS_SHARE: usize = 16;

/// A history that is swept more often than this would free what it soon needs again.
const LEAST_SWEEP_INTERVAL: usize = 16;

#[derive(Default)]
pub(crate) struct History {
    steps: VecDeque<Step>,
    /// How many steps have been dropped from the front. A step's number counts those too, and wraps.
    first: usize,
    /// For each finished patch, the number after that of its last step.
    ends: VecDeque<usize>,
    /// How many of the patches lie before the copy.
    position: usize,
    /// While a patch is being written, the number after that of the last step which has been carried out.
    pub(super) done: Option<usize>,
    /// How many patches have been begun.
    pub(super) begun: u64,
    /// How many patches have been dropped from the front.
    dropped: u64,
    since_sweep: usize,
    pub(super) pools: Pools,
    /// The rows of one list that are about to be replaced.
    pub(super) runs: Vec<Range<usize>>,
}

/// What a copier has found the worst patch to need.
#[derive(Default)]
pub(crate) struct Measures {
    pub(super) needs: Needs,
    pub(super) steps: usize,
    pub(super) runs: usize,
    /// The budget, if there is one.
    pub(super) bytes: Option<usize>,
}

impl Measures {
    pub(crate) fn new(bytes: Option<usize>) -> Self {
        Self { bytes, ..Self::default() }
    }
}

impl History {
    /// How many patches it has. That is one fewer than its states.
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The state that the copy has.
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    /// How many states it has dropped from the front. With a position, that names a state for as long as it is held.
    pub(crate) fn dropped(&self) -> u64 {
        self.dropped
    }

    pub(crate) fn has_budget(&self) -> bool {
        self.pools.unspent.is_some()
    }

    /// Whether a panic has left a patch half written.
    pub(crate) fn is_torn(&self) -> bool {
        self.done.is_some()
    }

    #[inline]
    pub(super) fn step(&self, number: usize) -> Step {
        self.steps[number.wrapping_sub(self.first)]
    }

    /// The number that the next step will have.
    #[inline]
    pub(super) fn end(&self) -> usize {
        self.first.wrapping_add(self.steps.len())
    }

    /// The number of a patch's first step. It can be the patch that is being written.
    fn start_of(&self, patch: usize) -> usize {
        patch.checked_sub(1).map_or(self.first, |before| self.ends[before])
    }

    /// Moves over the next patch, or else over the last one. Gives that patch's position and the bounds of its steps.
    pub(super) fn cross(&mut self, is_forward: bool) -> (usize, [usize; 2]) {
        let patch = self.position - usize::from(!is_forward);
        self.position = patch + usize::from(is_forward);
        (patch, [self.start_of(patch), self.ends[patch]])
    }

    /// Appends a step. `None` if the budget has no room for it, even with every patch dropped.
    #[inline]
    pub(super) fn push(&mut self, step: Step) -> Option<()> {
        while self.steps.len() == self.steps.capacity() && self.has_budget() {
            self.drop_oldest()?;
        }
        self.steps.push_back(step);
        Some(())
    }

    /// Appends a step that starts a new chunk. `None` as for `push`.
    #[inline]
    pub(super) fn push_chunk(&mut self, pool: u32) -> Option<()> {
        self.push(Step::Leave)?;
        let chunk = loop {
            match self.pools.take(pool) {
                Some(chunk) => break chunk,
                None => self.drop_oldest()?,
            }
        };
        *self.steps.back_mut()? = Step::Chunk { pool, chunk };
        Some(())
    }

    /// Notes the rows before `end` that a list is about to lose, and gives their number. The last of the `most` runs
    /// takes in all that come after it.
    pub(super) fn note_runs(
        &mut self,
        changed: impl Iterator<Item = Range<usize>>,
        end: usize,
        most: usize,
    ) -> usize {
        self.runs.clear();
        for rows in changed.map(|rows| rows.start..rows.end.min(end)).filter(|rows| !rows.is_empty()) {
            let is_full = self.runs.len() >= most;
            match self.runs.last_mut() {
                Some(last) if last.end == rows.start || is_full => last.end = rows.end,
                _ => self.runs.push(rows),
            }
        }
        self.runs.iter().map(Range::len).sum()
    }

    /// Carries out the steps for one list, which start at number `next` and end by `end`. Gives the number after them.
    pub(super) fn exchange<T: 'static>(&mut self, list: &mut Vec<T>, next: usize, end: usize) -> usize {
        let is_for_list = |step: &&Step| {
            matches!(
                step,
                Step::Chunk { .. } | Step::At(_) | Step::Rows { .. } | Step::Tail { .. } | Step::Whole
            )
        };
        let steps = self.steps.range(next.wrapping_sub(self.first)..end.wrapping_sub(self.first));
        let mut steps = steps.take_while(is_for_list).copied().peekable();
        let Some(&Step::Chunk { pool, .. }) = steps.peek() else {
            unreachable!("a list starts with a chunk")
        };
        let (chunks, mut current, mut at, mut count) = (self.pools.get(pool).chunks::<T>(), 0, 0, 0);
        while let Some(step) =
            steps.next_if(|step| !matches!(*step, Step::Tail { start, .. } if start < list.len()))
        {
            match step {
                Step::Chunk { chunk, .. } => (current, at) = (chunk as usize, 0),
                Step::At(row) => at = row,
                Step::Rows { start, len } => {
                    list[start..][..len as usize].swap_with_slice(&mut chunks[current][at..][..len as usize]);
                    at += len as usize;
                }
                Step::Tail { len, .. } => list.extend(chunks[current].drain(at..at + len as usize)),
                _ => swap(list, &mut chunks[current]),
            }
            count += 1;
        }
        // What is left are the steps of a tail that the list has, and must give up.
        if let Some(&Step::Tail { start, .. }) = steps.peek() {
            let mut tail = list.drain(start..);
            for step in steps {
                match step {
                    Step::Chunk { chunk, .. } => current = chunk as usize,
                    Step::Tail { len, .. } => chunks[current].extend(tail.by_ref().take(len as usize)),
                    _ => unreachable!("a tail comes last"),
                }
                count += 1;
            }
        }
        next.wrapping_add(count)
    }

    fn release(&mut self, step: Option<Step>) {
        if let Some(Step::Chunk { pool, chunk }) = step {
            self.pools.get(pool).give_back(chunk);
        }
    }

    /// Drops the steps from this number on.
    pub(super) fn cut(&mut self, end: usize) {
        while self.end() != end {
            let last = self.steps.pop_back();
            self.release(last);
        }
    }

    /// Drops the first patch, if the copy is past it.
    pub(crate) fn drop_oldest(&mut self) -> Option<()> {
        self.position = self.position.checked_sub(1)?;
        let end = self.ends.pop_front()?;
        while self.first != end {
            let first = self.steps.pop_front();
            self.release(first);
            self.first = self.first.wrapping_add(1);
        }
        self.dropped += 1;
        Some(())
    }

    /// Drops the patches that lie after the copy.
    pub(crate) fn drop_later(&mut self) {
        self.ends.truncate(self.position);
        self.cut(self.start_of(self.position));
        self.begun += 1;
    }

    /// Drops every patch, and keeps the memory. The copy's next state is a new first one.
    pub(crate) fn clear(&mut self) {
        let dropped = self.dropped + self.len() as u64 + 1;
        self.drop_later();
        while self.drop_oldest().is_some() {}
        (self.done, self.dropped) = (None, dropped);
    }

    /// Starts a patch after the copy's state.
    pub(super) fn begin(&mut self) {
        self.drop_later();
        if self.ends.len() == self.ends.capacity() && self.has_budget() {
            self.drop_oldest();
        }
        (self.done, self.since_sweep) = (Some(self.end()), self.since_sweep + 1);
    }

    /// Ends the patch that is being written, with the steps that have been carried out.
    pub(crate) fn finish(&mut self) {
        if let Some(done) = self.done.take() {
            self.cut(done);
            self.ends.push_back(done);
            self.position += 1;
        }
    }

    /// Adds a patch with no steps.
    pub(crate) fn skip(&mut self) {
        self.begin();
        self.finish();
    }

    /// Drops every patch, and makes room for this many. Gives how many it can hold without allocating.
    pub(crate) fn reserve(&mut self, measures: &Measures, patches: usize) -> Result<usize, TryReserveError> {
        let Self { pools, begun, dropped, .. } = core::mem::take(self);
        (self.begun, self.dropped) = (begun + 1, dropped);
        let (mut steps, mut patches) = (measures.steps.saturating_mul(patches), patches);
        self.runs.try_reserve_exact(measures.runs)?;
        self.pools = match measures.bytes {
            None => {
                drop(pools);
                Pools::for_worst_case(&measures.needs, patches)?
            }
            Some(bytes) => {
                // The least that a game's frame changes takes a few steps. A patch also has an end and a frame's
                // number.
                steps = bytes / STEPS_SHARE / size_of::<Step>();
                patches = patches.min(steps / 8);
                let own = (steps + patches + measures.runs) * size_of::<Step>();
                Pools::within(bytes.saturating_sub(own), &measures.needs, patches, pools)?
            }
        };
        self.steps.try_reserve_exact(steps)?;
        self.ends.try_reserve_exact(patches.max(1)).map(|()| patches)
    }

    /// Whether every patch has been replaced since the last sweep.
    pub(crate) fn wants_sweep(&self) -> bool {
        self.since_sweep >= self.len().max(LEAST_SWEEP_INTERVAL)
    }

    /// Frees the memory that no patch has needed since the last sweep.
    pub(crate) fn sweep(&mut self) {
        self.since_sweep = 0;
        self.pools.sweep();
    }

    /// The keys that its patches name.
    pub(crate) fn keys(&self) -> BTreeSet<u64> {
        let key = |step: &Step| match *step {
            Step::Enter { key, .. } | Step::KeyBefore(key) | Step::KeyAfter(key) => Some(key),
            _ => None,
        };
        self.steps.iter().filter_map(key).collect()
    }

    /// The size of its buffers, without what the rows own.
    pub(crate) fn bytes(&self) -> usize {
        let steps = (self.steps.capacity() + self.runs.capacity()) * size_of::<Step>();
        steps + self.ends.capacity() * size_of::<usize>() + self.pools.bytes()
    }
}
