//! The hash of a channel that keeps many events. It is a sum over pages, so a digest hashes only a few of them.
//!
//! An event's position changes with each tick, and its slot is not game state. Its number is state and lasts, so a page
//! is 32 events by number. The cache goes by slots, and counts each page where its first event lies.

use super::Channel;
use crate::paged::{Allowance, Hashed, PageSums, SUM_ROWS};
use crate::state::registry::States;
use crate::state::saved::Ops;
use crate::tables::Component;
use crate::value::{Fault, Fingerprint, Hasher, List, Mode, Summer};
use core::ops::Range;

/// Up to this many kept events are hashed in one piece. Users' digests depend on it, so it never changes.
const MOST_IN_ONE_PIECE: usize = 4096;

/// Adds to a hash the events that have these positions among all of a channel's.
type WriteEvents<'a, T> = &'a dyn Fn(&Channel<T>, Range<usize>, &mut Hasher<'_>) -> Result<(), Fault>;

/// Tells the audit how large the events in some slots are.
type Weigh<'a, T> = &'a dyn Fn(&[Option<T>], Allowance) -> Fingerprint;

impl<T: Component> Ops<Channel<T>> {
    /// The channel's hash, unless that is the hash of its whole section.
    pub(in crate::state) fn digest_by_pages(
        &self,
        states: &mut Hashed<'_, States>,
        summer: &mut Summer,
        (write, weigh): (WriteEvents<'_, T>, Weigh<'_, T>),
    ) -> Result<Option<u64>, Fault> {
        if self.of(states).kept.events.len() <= MOST_IN_ONE_PIECE || summer.hasher.mode() == Mode::Unchecked {
            return Ok(None);
        }
        let pages = states.with_sums(
            |states| Some(self.find_mut(states)?.kept.events.stamps_mut()),
            |states, sums| self.of(states).sum_pages(sums, summer, write, weigh),
        )?;
        let channel = self.of(states);
        let recent = channel.kept.events.len()..channel.len();
        let hash = summer.hasher.hash(|hasher| {
            hasher.put(pages);
            hasher.put_payload(&|out| channel.counts().encode(true, out))?;
            write(channel, recent.clone(), hasher)
        });
        hash.map(Some)
    }

    /// Exchanges the hashes that two worlds keep for the channel.
    pub(in crate::state) fn swap_page_sums(&self, states: [&mut States; 2]) {
        if let Some((a, b)) = self.in_both(states) {
            a.kept.events.stamps_mut().swap_sums(b.kept.events.stamps_mut());
        }
    }
}

impl<T> Channel<T> {
    fn sum_pages(
        &self,
        sums: &mut PageSums,
        summer: &mut Summer,
        write: WriteEvents<'_, T>,
        weigh: Weigh<'_, T>,
    ) -> Result<u64, Fault> {
        let (events, dropped) = (&self.kept.events, self.kept.ticks.dropped);
        let number = |at: usize| dropped.wrapping_add(at as u64);
        let offset = |at: usize| (number(at) % SUM_ROWS as u64) as usize;
        let page_of = |at: usize| at.saturating_sub(offset(at))..events.len().min(at + SUM_ROWS - offset(at));
        let hash = |hasher: &mut Hasher<'_>, page: Range<usize>| {
            hasher.hash(|hasher| {
                hasher.put(number(page.start) / SUM_ROWS as u64);
                write(self, page.clone(), hasher)
            })
        };

        // The cache has the full pages that lie side by side. Each stretch of slots comes with its first position.
        let [older, younger] = events.stretches();
        let stretches = [(0, older.clone()), (older.len(), younger)];
        let hash_slots = &mut |hasher: &mut Hasher<'_>, slots: Range<usize>| {
            stretches.iter().try_fold(0_u64, |sum, (first, stretch)| {
                let from = slots.start.max(stretch.start);
                let start = from + (SUM_ROWS - offset(first + from - stretch.start)) % SUM_ROWS;
                if start >= slots.end || start + SUM_ROWS > stretch.end {
                    return Ok(sum);
                }
                Ok(sum.wrapping_add(hash(hasher, page_of(first + start - stretch.start))?))
            })
        };
        // A delta can give new numbers to events that stay in their slots.
        sums.set_context(dropped.wrapping_sub(events.taken()));
        let slots = events.slots();
        let list = List { version: slots.version(), len: slots.len() };
        summer.sum(sums, list, SUM_ROWS - 1, hash_slots)?;
        // `audited_sum` knows of no overlap. That is right here only because `sum` has just updated every hash.
        let weigh =
            |rows: Range<usize>, most| weigh(&slots[rows.start..list.len.min(rows.end + SUM_ROWS)], most);
        let mut sum = summer.audited_sum(sums, list, &weigh, hash_slots)?;

        // That leaves the first and the last page unless they are full, and one that is split between the stretches.
        let mut done = 0;
        for page in [0, older.len() - 1, events.len() - 1].map(page_of) {
            let is_cached = page.len() == SUM_ROWS && !(page.start + 1..page.end).contains(&older.len());
            if page.start >= done && !is_cached {
                done = page.end;
                sum = sum.wrapping_add(hash(&mut summer.hasher, page)?);
            }
        }
        Ok(sum)
    }
}
