//! Undoing the edits to everything but slots and tables, which have a journal of their own.

use crate::handle::Entity;
use crate::schema::{Editing, Schema};
use crate::storage::{End, EntityTable, Globals, Lists, Marker, Pair, Stacks};
use crate::support::scratch::ScratchVec;
use crate::world::World;

/// Which lists are meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ListsId {
    Pools,
    Hierarchy,
    /// The relation of the entry at this position.
    Relation(usize),
}

impl ListsId {
    /// The lists, with the way to admit entities to them if they are a set, and the world's slots.
    pub(super) fn open<'a>(
        self,
        schema: &Schema,
        World { storage, attached, globals, .. }: &'a mut World,
    ) -> (&'a mut dyn Lists, Option<Marker<'a>>, &'a EntityTable) {
        match self {
            Self::Pools => (&mut attached.pools, None, storage.slots()),
            Self::Hierarchy => (&mut attached.hierarchy, None, storage.slots()),
            Self::Relation(entry) => {
                let Editing::Relation(ops) = editing(schema, entry) else { unreachable!("it is a relation") };
                let (edges, marker) = ops.open_mut(globals, storage);
                (edges, Some(marker), storage.slots())
            }
        }
    }
}

fn editing(schema: &Schema, entry: usize) -> Editing<'_> {
    schema.entries[entry].global.as_ref().expect("it has been edited").editing()
}

/// A step that undoes an edit. A pair's position can change on the way back, so a step has the pair itself.
pub(super) enum Undo {
    SetTicks(u64),
    SetLifetime(Entity, Option<u32>),
    SetLimit {
        pool: usize,
        limit: usize,
    },
    /// For the global of the entry at this position.
    Global(usize, GlobalUndo),
    Pair(ListsId, Pair, PairUndo),
}

pub(super) enum GlobalUndo {
    PutBack {
        had_value: bool,
    },
    /// Exchanges a channel or a change record with its spare.
    Exchange,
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
    unsorted: ScratchVec<(ListsId, End, Entity)>,
    /// A channel or a change record is built here, and then has the state that the world's had.
    pub(super) spares: Globals,
}

pub(super) fn set_ticks(world: &mut World, ticks: u64) {
    // A lifetime that the delta does not name ends at the same tick as before.
    world.attached.lifetimes.skip(ticks.wrapping_sub(world.ticks) as u32);
    world.ticks = ticks;
}

impl UndoLog {
    /// Moves a pair within a list. `renumber` must follow.
    pub(super) fn move_after(
        &mut self,
        (id, lists): (ListsId, &mut dyn Lists),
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

    /// Numbers each list anew in which a pair has gone elsewhere than to the end.
    pub(super) fn renumber(&mut self, schema: &Schema, world: &mut World) {
        self.unsorted.sort_unstable();
        self.unsorted.dedup();
        for (id, end, owner) in self.unsorted.drain(..) {
            let lists = id.open(schema, world).0;
            let (mut next, mut order) = (lists.list_of(owner, end).map(|[first, _]| first), 0);
            while let Some(at) = next {
                lists.set_order(at, end, order);
                (next, order) = (lists.link_at(at, end).next, order + 1);
            }
        }
    }

    /// The stacks must have been reversed.
    pub(super) fn undo(&mut self, schema: &Schema, world: &mut World, stacks: &mut Stacks) {
        while let Some(step) = self.steps.pop() {
            match step {
                Undo::SetTicks(ticks) => set_ticks(world, ticks),
                Undo::SetLifetime(entity, Some(left)) => world.attached.lifetimes.set_exactly(entity, left),
                Undo::SetLifetime(entity, None) => _ = world.attached.lifetimes.remove(entity),
                Undo::SetLimit { pool, limit } => world.attached.pools.list[pool].limiter.usage.limit = limit,
                Undo::Global(entry, step) => self.undo_in_global(editing(schema, entry), step, world, stacks),
                Undo::Pair(id, pair, step) => {
                    self.undo_in_lists((id, id.open(schema, world).0), pair, step, stacks)
                }
            }
        }
        self.renumber(schema, world);
    }

    fn undo_in_global(
        &mut self,
        editing: Editing<'_>,
        step: GlobalUndo,
        world: &mut World,
        stacks: &mut Stacks,
    ) {
        let World { globals, storage, .. } = world;
        match (editing, step) {
            (Editing::Resource(ops), GlobalUndo::PutBack { had_value }) => {
                ops.put_back(globals, stacks, had_value)
            }
            (Editing::Events(ops), GlobalUndo::Exchange) => ops.exchange([globals, &mut self.spares]),
            (Editing::Changes(ops), GlobalUndo::Exchange) => ops.exchange([globals, &mut self.spares]),
            (Editing::Sparse(ops), step) => match (ops.open_mut(globals, storage).0, step) {
                (set, GlobalUndo::PushRow(entity)) => set.push_row(entity, stacks),
                (set, GlobalUndo::PopRow) => _ = set.pop_row(stacks),
                (set, GlobalUndo::SwapRows(a, b)) => set.swap_rows(a, b),
                (set, GlobalUndo::ReplaceValue(row)) => set.replace_value(row, stacks),
                _ => unreachable!("a step is noted for its own kind of global"),
            },
            _ => unreachable!("a step is noted for its own kind of global"),
        }
    }

    fn undo_in_lists(
        &mut self,
        (id, lists): (ListsId, &mut dyn Lists),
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

    /// Forgets the steps, and returns the size of its buffers.
    pub(super) fn reset(&mut self) -> usize {
        let spares = self.spares.iter().map(|(_, spare)| size_of_val(spare) + spare.usage().bytes);
        spares.sum::<usize>() + self.spares.own_bytes() + self.steps.reset() + self.unsorted.reset()
    }
}
