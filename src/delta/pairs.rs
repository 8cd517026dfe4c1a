//! States whose view is ordered pairs.
//!
//! A game only takes pairs out of lists and appends them, and a delta that goes forward in time says no more than that.
//! One that goes back, or to another history, also moves pairs within their lists.

use super::receiver::ReceiverBuffers;
use super::sender::{Misplaced, Sender, SenderBuffers};
use super::undo::{PairUndo, Undo, Which};
use crate::error::Error;
use crate::paged::Changed;
use crate::state::{Decode, End, Marker, Pair, PairView};
use crate::tables::EntityTable;
use crate::value::{BYTES_PER_ITEM, EncodeRows, Fault, Input, invalid, require};
use alloc::vec::Vec;
use core::iter::successors;

// Where a pair moves to in its list.
const TO_THE_END: usize = 0;
const TO_THE_FRONT: usize = 1;
const AFTER_ANOTHER: usize = 2;

fn other(end: End) -> usize {
    1 - end as usize
}

fn pair_at(lists: &dyn PairView, at: usize) -> Pair {
    lists.pair_at(at).expect("a linked position has a pair")
}

/// Where a pair is among some lists. It is tried first at the position that it has in another state of them.
fn position_in(lists: &dyn PairView, pair: Pair, likely: usize) -> Option<usize> {
    if lists.pair_at(likely) == Some(pair) { Some(likely) } else { lists.position_of(pair) }
}

/// Whether the nearest old pair before this one used to be behind it. The pair is at `old_at` and `at`.
fn has_fallen_behind([old, new]: [&dyn PairView; 2], [old_at, at]: [usize; 2], end: End) -> bool {
    let mut ahead = successors(Some(at), |&at| new.link_at(at, end).previous).skip(1);
    let nearest = ahead.find_map(|at| position_in(old, pair_at(new, at), at));
    nearest.is_some_and(|nearest| old.link_at(nearest, end).order > old.link_at(old_at, end).order)
}

/// Appends the moves that give one list its order, once the new pairs are at its end in order of target.
fn plan_moves(lists: &dyn PairView, misplaced: &[Misplaced], moves: &mut Vec<(usize, bool)>) {
    let (start, end) = (moves.len(), misplaced[0].end);
    let new = misplaced.iter().take_while(|it| it.is_new);
    // From the first old pair that is out of order, all are moved.
    let reordered = misplaced.get(new.clone().count()).map(|it| it.position);
    let rest = successors(reordered, |&at| lists.link_at(at, end).next);
    moves.extend(new.map(|it| it.position).chain(rest).map(|at| (at, false)));

    let (mut tail, mut next) = (moves.len(), None);
    while tail > start && lists.link_at(moves[tail - 1].0, end).next == next {
        tail -= 1;
        (next, moves[tail].1) = (Some(moves[tail].0), true);
    }
    if reordered.is_none() && moves[tail..].is_sorted_by_key(|&(at, _)| pair_at(lists, at)[1]) {
        moves.truncate(tail);
    }
}

impl Sender<'_> {
    /// `values` are given if the pairs have any. The pairs of despawned entities go without being named.
    pub(super) fn write_pairs(
        &mut self,
        lists @ [_, new]: [&dyn PairView; 2],
        values: Option<[&dyn EncodeRows; 2]>,
    ) -> Result<(), Fault> {
        self.compare_lists(lists, values)?;
        let SenderBuffers { pairs: [removed, changed], misplaced, moves, single, .. } = self.buffers;
        self.out.size(removed.len());
        removed.iter().for_each(|&(pair, _)| self.out.pair(pair));

        let mut write = |positions: &mut dyn Iterator<Item = usize>, count: usize| {
            self.out.size(count);
            for at in positions {
                self.out.pair(pair_at(new, at));
                if let Some([_, values]) = values {
                    self.out.value(single.of_row(self.out.pass.form(), values, at)?);
                }
            }
            Ok::<(), Fault>(())
        };
        let added = misplaced.iter().filter(|it| it.end == End::Target && it.is_new).map(|it| it.position);
        write(&mut added.clone(), added.count())?;
        if values.is_some() {
            write(&mut changed.iter().map(|&(_, at)| at), changed.len())?;
        }

        for &end in new.listing_ends() {
            moves.clear();
            let lists = misplaced.chunk_by(|a, b| (a.end, a.owner) == (b.end, b.owner));
            lists.filter(|list| list[0].end == end).for_each(|list| plan_moves(new, list, moves));
            self.out.size(moves.len());
            for &(at, goes_to_the_end) in moves.iter() {
                self.out.pair(pair_at(new, at));
                match new.link_at(at, end).previous {
                    _ if goes_to_the_end => self.out.size(TO_THE_END),
                    None => self.out.size(TO_THE_FRONT),
                    Some(previous) => {
                        self.out.size(AFTER_ANOTHER);
                        self.out.entity(pair_at(new, previous)[other(end)]);
                    }
                }
            }
        }
        Ok(())
    }

    /// Fills `pairs` and `misplaced`, and sorts them, so that positions leave no trace in the delta.
    fn compare_lists(
        &mut self,
        lists @ [old, new]: [&dyn PairView; 2],
        values: Option<[&dyn EncodeRows; 2]>,
    ) -> Result<(), Fault> {
        let SenderBuffers { pairs: [removed, changed], misplaced, comparer, .. } = self.buffers;
        removed.clear();
        changed.clear();
        misplaced.clear();
        let [(old_version, old_len), (version, len)] = lists.map(PairView::version);
        for at in Changed::new(old_version, version, old_len.max(len)).flatten() {
            let gone = old.pair_at(at).filter(|&pair| position_in(new, pair, at).is_none());
            removed.extend(
                gone.filter(|&pair| new.can_exist(pair, self.world.storage.slots())).map(|it| (it, at)),
            );
            let Some(pair) = new.pair_at(at) else { continue };
            let old_at = position_in(old, pair, at);
            for &end in new.listing_ends() {
                if old_at.is_none_or(|old_at| has_fallen_behind(lists, [old_at, at], end)) {
                    let (owner, order) = (pair[end as usize], new.link_at(at, end).order);
                    misplaced.push(Misplaced { end, owner, order, position: at, is_new: old_at.is_none() });
                }
            }
            if let Some((old_at, [old_values, values])) = old_at.zip(values)
                && comparer.old.of_row(self.out.pass.form(), old_values, old_at)?
                    != comparer.new.of_row(self.out.pass.form(), values, at)?
            {
                changed.push((pair, at));
            }
        }
        removed.sort_unstable();
        changed.sort_unstable();
        misplaced.sort_unstable();
        Ok(())
    }
}

/// Edits the pairs of one state, and notes how to undo that.
pub(super) struct PairEditor<'a> {
    pub(super) id: Which,
    pub(super) lists: &'a mut dyn PairView,
    pub(super) buffers: &'a mut ReceiverBuffers,
}

impl PairEditor<'_> {
    fn log(&mut self, pair: Pair, step: PairUndo) {
        self.buffers.log.steps.push(Undo::Pair(self.id, pair, step));
    }

    fn log_previous(&mut self, at: usize, end: End) {
        let previous = self.lists.link_at(at, end).previous.map(|previous| pair_at(self.lists, previous));
        self.log(pair_at(self.lists, at), PairUndo::MoveAfter(end, previous));
    }

    fn find(&self, pair: Pair) -> Result<usize, Error> {
        self.lists
            .position_of(pair)
            .ok_or_else(|| invalid("it names a link, an edge or a member that does not exist"))
    }

    fn remove(&mut self, at: usize) {
        for &end in self.lists.listing_ends() {
            if self.lists.link_at(at, end).next.is_some() {
                self.log_previous(at, end);
            }
        }
        self.log(pair_at(self.lists, at), PairUndo::Add);
        self.lists.remove_pair(at, &mut self.buffers.stacks);
    }

    pub(super) fn remove_despawned(&mut self) {
        for dead in 0..self.buffers.journal.despawned.len() {
            while let Some(at) = self.lists.any_pair_of(self.buffers.journal.despawned[dead]) {
                self.remove(at);
            }
        }
    }

    /// `decode` is given if the pairs have values.
    pub(super) fn read(
        &mut self,
        input: &mut Input<'_>,
        slots: &EntityTable,
        marker: Option<Marker<'_>>,
        decode: Option<Decode<'_>>,
    ) -> Result<(), Error> {
        self.remove_despawned();
        for _ in 0..input.reader.count()? {
            self.remove(self.find(input.reader.pair()?)?);
        }
        for _ in 0..input.reader.count()? {
            let pair = input.reader.pair()?;
            require(self.lists.can_exist(pair, slots), "it links an entity that is not alive")?;
            self.lists.admits(pair).map_err(invalid)?;
            input.spend(1, 2 * BYTES_PER_ITEM)?;
            decode.into_iter().try_for_each(|decode| decode(input, 1, &mut self.buffers.stacks))?;
            marker.into_iter().for_each(|marker| pair.into_iter().for_each(|end| marker.mark(end)));
            let at = self.lists.add_pair(pair, &mut self.buffers.stacks);
            self.log(pair, PairUndo::Remove);
            self.buffers.loops.starts.push(at);
        }
        if let Some(decode) = decode {
            for _ in 0..input.reader.count()? {
                let pair = input.reader.pair()?;
                let at = self.find(pair)?;
                decode(input, 1, &mut self.buffers.stacks)?;
                self.lists.replace_value(at, &mut self.buffers.stacks);
                self.log(pair, PairUndo::ReplaceValue);
            }
        }
        for &end in self.lists.listing_ends() {
            (0..input.reader.count()?).try_for_each(|_| self.read_move(input, end))?;
        }
        let has_loop = self.buffers.loops.finds_loop(self.lists);
        self.buffers.log.renumber(self.lists);
        require(!has_loop, "its parents go in a loop, or the ages of its edges contradict each other")
    }

    fn read_move(&mut self, input: &mut Input<'_>, end: End) -> Result<(), Error> {
        let mut pair = input.reader.pair()?;
        let at = self.find(pair)?;
        let previous = match input.reader.size()? {
            TO_THE_END => self.lists.list_of(pair[end as usize], end).map(|[_, last]| last),
            TO_THE_FRONT => None,
            AFTER_ANOTHER => {
                pair[other(end)] = input.reader.entity()?;
                Some(self.find(pair)?)
            }
            _ => return Err(invalid("it moves a link, an edge or a member to no known place")),
        };
        if previous != Some(at) && previous != self.lists.link_at(at, end).previous {
            self.log_previous(at, end);
            self.buffers.log.move_after((self.id, self.lists), at, end, previous);
            self.buffers.loops.starts.push(at);
        }
        Ok(())
    }
}
