//! A relation as lists that can be edited.

use super::edges::End::{self, Source, Target};
use super::edges::{EdgeId, EdgeSet};
use crate::handle::Entity;
use crate::storage::component::Component;
use crate::storage::edits::{Link, Lists, Pair, Stacks};
use crate::support::stamps::Version;
use core::num::NonZeroU32;

fn id(at: usize) -> EdgeId {
    EdgeId(NonZeroU32::MIN.saturating_add(at as u32))
}

impl<T: Component> Lists for EdgeSet<T> {
    fn listing_ends(&self) -> &'static [End] {
        &[Target, Source]
    }

    fn version(&self) -> (Version<'_>, usize) {
        (self.edges.version(), self.edges.len())
    }

    fn pair_at(&self, at: usize) -> Option<Pair> {
        self.values.get(at)?.as_ref().map(|_| [Source, Target].map(|end| self.link(id(at), end).entity))
    }

    fn position_of(&self, [source, target]: Pair) -> Option<usize> {
        self.find(source, target).map(EdgeId::index)
    }

    fn link_at(&self, at: usize, end: End) -> Link {
        let link = self.link(id(at), end);
        let first = self.first(link.entity, end);
        Link {
            order: link.order,
            previous: (first != Some(id(at))).then_some(link.previous.index()),
            next: (first != Some(link.next)).then_some(link.next.index()),
        }
    }

    fn list_of(&self, owner: Entity, end: End) -> Option<[usize; 2]> {
        self.first(owner, end).map(|first| [first, self.link(first, end).previous].map(EdgeId::index))
    }

    fn any_pair_of(&self, entity: Entity) -> Option<usize> {
        self.first(entity, Source).or_else(|| self.first(entity, Target)).map(EdgeId::index)
    }

    /// An edge is older than the next one at each end, so a loop would be an order that no game can make.
    fn successors(&self, at: usize) -> [Option<usize>; 2] {
        [Source, Target].map(|end| self.link_at(at, end).next)
    }

    fn admits(&self, [source, target]: Pair) -> bool {
        if self.is_exclusive() { self.first(source, Source) } else { self.find(source, target) }.is_none()
    }

    fn add_pair(&mut self, [source, target]: Pair, stacks: &mut Stacks) -> usize {
        let id = self.start_edge(source, stacks.take());
        self.attach(id, Target, target);
        id.index()
    }

    fn remove_pair(&mut self, at: usize, stacks: &mut Stacks) {
        self.remove_edge(id(at)).into_iter().for_each(|value| stacks.put(value));
    }

    fn replace_value(&mut self, at: usize, stacks: &mut Stacks) {
        self.value_mut(id(at)).replace(stacks.take()).into_iter().for_each(|value| stacks.put(value));
    }

    fn move_after(&mut self, at: usize, end: End, previous: Option<usize>) {
        let (moved, owner) = (id(at), self.link(id(at), end).entity);
        self.detach(moved, end);
        let Some(previous) = previous.map(id) else {
            // In a circle, the last edge becomes the first without moving.
            self.attach(moved, end, owner);
            self.firsts[end as usize].set(owner.0, Some(moved));
            return;
        };
        let next = core::mem::replace(&mut self.link_mut(previous, end).next, moved);
        self.link_mut(next, end).previous = moved;
        let link = self.link_mut(moved, end);
        (link.previous, link.next) = (previous, next);
    }

    fn set_order(&mut self, at: usize, end: End, order: u64) {
        self.link_mut(id(at), end).order = order;
    }
}
