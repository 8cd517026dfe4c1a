//! Undoing the edits to states. Slots and tables have a journal of their own.

use crate::handle::Entity;
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, End, Note, Pair, PairView, Saved, State, States, ViewMut};
use crate::support::scratch::ScratchVec;
use crate::support::unwind::visit_all;
use crate::tables::{Stacks, Storage};
use crate::world::World;
use alloc::boxed::Box;

/// Which state is meant, by its position in `BUILT_IN` or by that of its entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Which {
    BuiltIn(usize),
    Typed(usize),
}

impl Which {
    #[inline]
    pub(super) fn find(self, schema: &Schema) -> (&dyn Saved, Option<&Entry>) {
        match self {
            Self::BuiltIn(at) => (BUILT_IN[at].saved, None),
            Self::Typed(at) => {
                let entry = &schema.entries[at];
                (&*entry.state.as_ref().expect("only an entry with a state is named").saved, Some(entry))
            }
        }
    }
}

/// A step that undoes an edit. A pair's position can change on the way back, so a step has the pair itself.
pub(super) enum Undo {
    SetTicks(u64),
    /// Exchanges a whole value with the one that is kept aside.
    Exchange(Which),
    /// Brings back a state from `UndoLog::late_starts`.
    StartLate(Which),
    Row(Which, RowUndo),
    Pair(Which, Pair, PairUndo),
    /// For a kind that has its own spelling.
    Own(Which, Note),
}

pub(super) enum RowUndo {
    PushRow(Entity),
    PopRow,
    SwapRows(usize, usize),
    ReplaceValue(usize),
}

pub(super) enum PairUndo {
    Add,
    Remove,
    ReplaceValue,
    MoveAfter(End, Option<Pair>),
}

#[derive(Default)]
pub(super) struct UndoLog {
    pub(super) steps: ScratchVec<Undo>,
    /// The lists whose order numbers no longer rise, each with the end and the entity that keep it.
    unsorted: ScratchVec<(Which, End, Entity)>,
    /// A state is built here, and then has what the world's had.
    pub(super) aside: States,
    /// The states that a load had made up, while a delta that knows nothing of them is tried.
    pub(super) late_starts: Option<Box<States>>,
}

/// Numbers the pairs of one list anew.
fn renumber_list(lists: &mut dyn PairView, end: End, owner: Entity) {
    let (mut next, mut order) = (lists.list_of(owner, end).map(|[first, _]| first), 0);
    while let Some(at) = next {
        lists.set_order(at, end, order);
        (next, order) = (lists.link_at(at, end).next, order + 1);
    }
}

impl UndoLog {
    /// Moves a pair within a list. `renumber` must follow.
    pub(super) fn move_after(
        &mut self,
        (id, lists): (Which, &mut dyn PairView),
        at: usize,
        end: End,
        previous: Option<usize>,
    ) {
        lists.move_after(at, end, previous);
        match (lists.link_at(at, end).next, lists.pair_at(at)) {
            (Some(_), Some(pair)) => self.unsorted.push((id, end, pair[end as usize])),
            _ => lists.set_order(at, end, previous.map_or(0, |it| lists.link_at(it, end).order + 1)),
        }
    }

    /// Takes each list in which a pair has gone elsewhere than to the end, once.
    fn take_unsorted(&mut self) -> impl Iterator<Item = (Which, End, Entity)> {
        self.unsorted.sort_unstable();
        self.unsorted.dedup();
        self.unsorted.drain(..)
    }

    /// Numbers those lists anew. They must all be of these pairs.
    pub(super) fn renumber(&mut self, lists: &mut dyn PairView) {
        self.take_unsorted().for_each(|(_, end, owner)| renumber_list(lists, end, owner));
    }

    /// The stacks must have been reversed.
    pub(super) fn undo(&mut self, schema: &Schema, world: &mut World, stacks: &mut Stacks) {
        let (World { storage, states, ticks, .. }, saved) = (world, |id: Which| id.find(schema).0);
        while let Some(step) = self.steps.pop() {
            match step {
                Undo::SetTicks(before) => *ticks = before,
                Undo::Exchange(id) => saved(id).exchange([states, &mut self.aside]),
                Undo::StartLate(id) => saved(id).exchange([states, self.late_starts.get_or_insert_default()]),
                Undo::Own(id, note) => {
                    saved(id).spelling().expect("it has made the note").undo(
                        note,
                        [states, &mut self.aside],
                        stacks,
                    );
                }
                Undo::Row(id, step) => {
                    let ViewMut::Rows(set, _) = saved(id).view_mut(states, storage) else {
                        unreachable!("it had rows")
                    };
                    match step {
                        RowUndo::PushRow(entity) => set.push_row(entity, stacks),
                        RowUndo::PopRow => _ = set.pop_row(stacks),
                        RowUndo::SwapRows(a, b) => set.swap_rows(a, b),
                        RowUndo::ReplaceValue(row) => set.replace_value(row, stacks),
                    }
                }
                Undo::Pair(id, pair, step) => {
                    self.undo_in_lists((id, pairs_of(saved(id), states, storage)), pair, step, stacks)
                }
            }
        }
        for (id, end, owner) in self.take_unsorted() {
            renumber_list(pairs_of(saved(id), states, storage), end, owner);
        }
    }

    fn undo_in_lists(
        &mut self,
        (id, lists): (Which, &mut dyn PairView),
        pair: Pair,
        step: PairUndo,
        stacks: &mut Stacks,
    ) {
        let find = |pair| lists.position_of(pair).expect("the pair was there after the edit");
        match step {
            PairUndo::Add => _ = lists.add_pair(pair, stacks),
            PairUndo::Remove => lists.remove_pair(find(pair), stacks),
            PairUndo::ReplaceValue => lists.replace_value(find(pair), stacks),
            PairUndo::MoveAfter(end, previous) => {
                let (at, previous) = (find(pair), previous.map(find));
                self.move_after((id, lists), at, end, previous);
            }
        }
    }

    /// Drops the whole values that an accepted delta has replaced, which leaves their places aside empty for the next.
    pub(super) fn drop_old_values(&mut self, schema: &Schema) {
        visit_all(self.steps.iter(), |step| {
            if let Undo::Exchange(id) = step
                && let Some(Entry { state: Some(declared), .. }) = id.find(schema).1
            {
                self.aside.by_key_mut(declared.key).into_iter().for_each(State::clear);
            }
        });
    }

    /// Forgets the steps, and returns the size of its buffers.
    pub(super) fn reset(&mut self) -> usize {
        let aside = self.aside.typed().map(|(_, state)| size_of_val(state) + state.usage().bytes);
        aside.sum::<usize>() + self.aside.own_bytes() + self.steps.reset() + self.unsorted.reset()
    }
}

fn pairs_of<'a>(saved: &dyn Saved, states: &'a mut States, storage: &'a Storage) -> &'a mut dyn PairView {
    let ViewMut::Pairs(lists, _) = saved.view_mut(states, storage) else { unreachable!("it had pairs") };
    lists
}
