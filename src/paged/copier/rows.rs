//! The parts whose rows a patch keeps in chunks: lists and single values.
//!
//! Recording one takes three moves. Its steps are planned, the source's rows are cloned into their chunks, and then the
//! steps are carried out as in a crossing. Only the second can panic, and the copy is untouched until the third.

use super::{Copier, Job};
use crate::paged::changed::Changed;
use crate::paged::chunks::{Holds, RowType};
use crate::paged::cloner::{Cloner, Copied};
use crate::paged::history::Step;
use crate::paged::page_size::PageSize;
use crate::paged::stamps::Stamps;
use crate::paged::tree::Tree;
use crate::support::reserve::{expect_room, reserve_total};
use alloc::vec::Vec;
use core::{mem, ops::Range, slice};

/// Writes rows from a position that a list has or ends at.
#[inline]
fn fill<T>(list: &mut Vec<T>, at: usize, rows: &[T], cloner: &impl Cloner<T>) {
    let (old, new) = rows.split_at(rows.len().min(list.len() - at));
    cloner.overwrite(&mut list[at..at + old.len()], old);
    cloner.append(list, new);
}

impl Copier<'_> {
    /// A part that is some other data of the library's.
    #[inline]
    pub(crate) fn field<T: Copy + PartialEq + Send + Sync + 'static>(
        &mut self,
        to: &mut T,
        source: Option<&T>,
    ) {
        let differs = source.map(|source| source != to);
        if !self.passes(differs.map(|differs| !differs)) {
            self.value(to, source.zip(differs), &Copied);
        }
    }

    /// A part that is one value. Its source comes with whether the two may differ.
    pub(crate) fn value<T: Send + Sync + 'static>(
        &mut self,
        to: &mut T,
        source: Option<(&T, bool)>,
        cloner: &impl Cloner<T>,
    ) {
        let (part, row_type, to) = (self.next_part(), RowType::of::<T>(), slice::from_mut(to));
        let first = match source {
            None => self.meets(part).then_some(self.next),
            Some((from, differs)) => {
                self.prepare(Holds::Values, (1, 1), slice::from_ref(from), cloner);
                differs.then(|| self.plan_value(part, row_type)).flatten()
            }
        };
        match (first, &mut self.job) {
            (Some(first), Job::Record(history) | Job::Cross { history, .. }) => {
                let Step::Chunk { pool, chunk } = history.step(first) else {
                    unreachable!("a value has a chunk")
                };
                let chunk = &mut history.pools.get(pool).chunks()[chunk as usize];
                source.into_iter().for_each(|(from, _)| fill(chunk, 0, slice::from_ref(from), cloner));
                to.swap_with_slice(chunk);
                self.next = first.wrapping_add(2);
                self.commit();
            }
            _ => source
                .filter(|source| source.1)
                .into_iter()
                .for_each(|it| cloner.overwrite(to, slice::from_ref(it.0))),
        }
    }

    fn plan_value(&mut self, part: u32, row_type: RowType) -> Option<usize> {
        let first = self.write(|history| {
            let pool = history.pools.find_or_add(row_type, Holds::Values);
            history.pools.get(pool).demand += 1;
            history.push(Step::Part(part))?;
            history.push_chunk(pool)?;
            history.push(Step::Whole)
        });
        first.map(|first| first.wrapping_add(1))
    }

    /// A part that is a list. Its source comes with the rows in which the two may differ.
    #[inline]
    pub(crate) fn list<T: Send + Sync + 'static>(
        &mut self,
        to: &mut Vec<T>,
        source: Option<(&[T], Changed<'_>)>,
        cloner: &impl Cloner<T>,
    ) {
        self.rows(to, source, 1, cloner);
    }

    /// The same for a list that has no stamps. It gets at least the room of its source.
    pub(crate) fn unstamped<T: Send + Sync + 'static>(
        &mut self,
        to: &mut Vec<T>,
        source: Option<&Vec<T>>,
        cloner: &impl Cloner<T>,
    ) {
        source.into_iter().for_each(|source| expect_room(reserve_total(to, source.capacity())));
        if !self.passes(source.map(|source| source.is_empty() && to.is_empty())) {
            self.list(to, source.map(|source| (&source[..], Changed::all(source.len()))), cloner);
        }
    }

    /// The same as `list`, where each row is `width` items.
    pub(crate) fn rows<T: Send + Sync + 'static>(
        &mut self,
        to: &mut Vec<T>,
        source: Option<(&[T], Changed<'_>)>,
        width: usize,
        cloner: &impl Cloner<T>,
    ) {
        let part = self.next_part();
        let Some((from, mut changed)) = source else {
            if self.meets(part) {
                self.last.1 = width;
                self.exchange(to);
            }
            return;
        };
        // A list of empty values claims room for any number.
        let room = if size_of::<T>() == 0 { 1 } else { to.capacity().max(from.len()) };
        self.prepare(Holds::Whole(self.key_of(part)), (room, width), from, cloner);
        let is_recording = matches!(self.job, Job::Record(_));
        if is_recording && size_of::<T>() == 0 {
            // Empty values differ only in their number.
            changed = Changed::all(0);
        }
        if is_recording
            && let Some(first) = self.plan(
                part,
                RowType::of::<T>(),
                (&mut changed, width),
                [to.len(), from.len(), room, most_runs::<T>(room, width)],
            )
        {
            if first != self.next {
                self.fill_chunks(first.wrapping_add(1), from, room, cloner);
                self.next = first.wrapping_add(1);
                self.exchange(to);
                self.commit();
            }
            return;
        }
        if is_recording {
            // The history had no room, and planning has used up the changes.
            changed = Changed::all(from.len());
        }
        to.truncate(from.len());
        let shared = to.len();
        for rows in changed.map(|rows| shared.min(rows.start * width)..shared.min(rows.end * width)) {
            cloner.overwrite(&mut to[rows.clone()], &from[rows]);
        }
        cloner.append(to, &from[shared..]);
    }

    /// Measures or stocks the chunks for a part that has room for this many rows.
    #[inline]
    fn prepare<T: Send + Sync + 'static>(
        &mut self,
        holds: Holds,
        (room, width): (usize, usize),
        rows: &[T],
        cloner: &impl Cloner<T>,
    ) {
        match &mut self.job {
            Job::Measure(measures) if room > 0 => {
                let holds = if measures.bytes.is_some() { holds.min(Holds::Pages) } else { holds };
                let owned = if measures.bytes.is_some() && mem::needs_drop::<T>() {
                    cloner.owned_bytes(rows)
                } else {
                    0
                };
                measures.needs.add((RowType::of::<T>(), holds), room, (rows.len(), owned));
                measures.runs = measures.runs.max(most_runs::<T>(room, width) + 1);
                measures.steps += 4 + most_runs::<T>(room, width) * (1 + usize::from(mem::needs_drop::<T>()));
            }
            Job::Stock(history) if !rows.is_empty() && size_of::<T>() > 0 => {
                let holds = if history.has_budget() { holds.min(Holds::Pages) } else { holds };
                let Some(pool) = history.pools.find(RowType::of::<T>(), holds) else { return };
                let (len, pool) = (history.pools.get(pool).rows, history.pools.get(pool));
                let len = if matches!(holds, Holds::Whole(_)) { rows.len() } else { len };
                for chunk in pool.chunks::<T>().iter_mut().take_while(|chunk| chunk.is_empty()) {
                    while chunk.len() < len {
                        cloner.append(chunk, &rows[..rows.len().min(len - chunk.len())]);
                    }
                }
            }
            _ => {}
        }
    }

    /// Writes the steps for a list, which are none if it equals its source.
    fn plan(
        &mut self,
        part: u32,
        row_type: RowType,
        (changed, width): (&mut Changed<'_>, usize),
        [old_len, new_len, room, most_runs]: [usize; 4],
    ) -> Option<usize> {
        let whole = Holds::Whole(self.key_of(part));
        self.write(|history| {
            let shared = old_len.min(new_len);
            let rows =
                history.note_runs(changed.map(|it| it.start * width..it.end * width), shared, most_runs);
            let (tail, runs) = (shared..old_len.max(new_len), history.runs.len());
            if rows + tail.len() == 0 {
                return Some(());
            }
            let own =
                history.pools.find(row_type, whole).filter(|&pool| history.pools.get(pool).reserved > 0);
            // An exchange of buffers copies each row once. But it takes the list's room, and not only its rows.
            let is_whole = 2 * (rows + tail.len()) > tail.end
                && !history.has_budget()
                && (own.is_some() || 8 * tail.end >= room);
            let pool = own.unwrap_or_else(|| {
                history.pools.find_or_add(row_type, if is_whole { whole } else { Holds::Pages })
            });
            let chunk_rows = if own.is_some() { usize::MAX } else { history.pools.get(pool).rows };
            let demand = &mut history.pools.get(pool).demand;
            *demand = demand.saturating_add(rows + tail.len() + row_type.half_chunk());
            history.push(Step::Part(part))?;
            if is_whole {
                return history.push_chunk(pool).and_then(|()| history.push(Step::Whole));
            }
            let mut left = 0;
            for run in 0..=runs {
                let Range { mut start, end } = history.runs.get(run).unwrap_or(&tail).clone();
                // A value that owns a buffer goes to its own row of a reserved chunk, where one of its size is waiting.
                let mut own_row = own.filter(|_| row_type.needs_drop).map(|_| start);
                while start < end {
                    if left == 0 {
                        history.push_chunk(pool)?;
                        left = chunk_rows;
                    }
                    own_row.take().into_iter().try_for_each(|row| history.push(Step::At(row)))?;
                    let len = left.min(end - start).min(u32::MAX as usize) as u32;
                    history.push(if run < runs {
                        Step::Rows { start, len }
                    } else {
                        Step::Tail { start, len }
                    })?;
                    (start, left) = (start + len as usize, left - len as usize);
                }
            }
            Some(())
        })
    }

    /// Puts the source's rows into the chunks of a list's new steps. This is where the game's code runs, and the copy
    /// is still as it was if that panics.
    fn fill_chunks<T: 'static>(&mut self, first: usize, from: &[T], room: usize, cloner: &impl Cloner<T>) {
        let Job::Record(history) = &mut self.job else { return };
        let (mut current, mut at) = ((0, 0), 0);
        for number in (0..self.next.wrapping_sub(first)).map(|offset| first.wrapping_add(offset)) {
            let step = history.step(number);
            if let Step::Chunk { pool, chunk } = step {
                (current, at) = ((pool, chunk as usize), 0);
                continue;
            }
            let chunk = &mut history.pools.get(current.0).chunks()[current.1];
            let (rows, is_last) = match step {
                Step::At(row) => {
                    at = row.min(chunk.len());
                    (&from[at..row], false)
                }
                Step::Rows { start, len } => (&from[start..][..len as usize], false),
                Step::Tail { start, len } => {
                    expect_room(reserve_total(chunk, at + len as usize));
                    (from.get(start..start + len as usize).unwrap_or_default(), true)
                }
                _ => {
                    expect_room(reserve_total(chunk, room));
                    (from, true)
                }
            };
            fill(chunk, at, rows, cloner);
            at += rows.len();
            if is_last {
                chunk.truncate(at);
            }
        }
    }

    /// Carries out the steps for one list.
    fn exchange<T: 'static>(&mut self, list: &mut Vec<T>) {
        self.next = match &mut self.job {
            Job::Record(history) => history.exchange(list, self.next, history.end()),
            Job::Cross { history, end, .. } => history.exchange(list, self.next, *end),
            _ => self.next,
        };
    }

    /// Brings the stamps of the last list or value up to date. With a source, they become its settled stamps.
    #[inline]
    pub(crate) fn stamps(&mut self, stamps: &mut Stamps, source: Option<Option<&Tree>>) {
        match (source, &self.job) {
            (Some(source), Job::Copy) => stamps.copy_from(source),
            (Some(source), _) => {
                stamps.copy_from(source);
                stamps.reserve_parking();
            }
            (None, &Job::Cross { crossing, is_forward, .. }) if self.last.0 != self.next => {
                if !is_forward {
                    stamps.park(crossing);
                }
                self.mark_exchanged(stamps);
                if is_forward {
                    stamps.unpark(crossing);
                }
            }
            (None, _) => {}
        }
    }

    /// Marks the rows that the last list has exchanged with the patch that is being crossed.
    pub(crate) fn mark_exchanged(&self, stamps: &mut Stamps) {
        let (Job::Cross { history, .. }, (first, width)) = (&self.job, self.last) else { return };
        for offset in 0..self.next.wrapping_sub(first) {
            match history.step(first.wrapping_add(offset)) {
                Step::Rows { start, len } | Step::Tail { start, len } => {
                    stamps.mark_rows(start / width..(start + len as usize).div_ceil(width));
                }
                Step::Whole => stamps.mark_all(),
                _ => {}
            }
        }
    }
}

/// The most runs of rows that a patch has for a list with this much room. That bounds the steps which must be reserved.
fn most_runs<T>(room: usize, width: usize) -> usize {
    PageSize::new(width * size_of::<T>(), mem::needs_drop::<T>()).pages(room.div_ceil(width)) / 2 + 1
}
