//! The hierarchy and the pools' members as lists of pairs, which can be compared and edited.

use super::hierarchy::Hierarchy;
use super::pools::Pools;
use crate::handle::{Entity, Key, List, RecordId, Records};
use crate::storage::{End, EntityTable, Link, Lists, Pair, Stacks};
use crate::support::stamps::Version;

fn link<T: Copy>(records: &Records<T>, id: RecordId, order: u64) -> Link {
    Link {
        order,
        previous: records.previous(id).map(RecordId::index),
        next: records.next(id).map(RecordId::index),
    }
}

fn positions(list: List) -> Option<[usize; 2]> {
    Some([list.first?, list.last?].map(RecordId::index))
}

/// A pair is a child and its parent, at the position of the child's record.
impl Lists for Hierarchy {
    fn version(&self) -> (Version<'_>, usize) {
        self.families.version()
    }

    fn pair_at(&self, at: usize) -> Option<Pair> {
        let child = self.families.held_at(at)?;
        Some([child, self.families[child].parent?].map(|id| Entity(self.families.key(id))))
    }

    fn position_of(&self, pair: Pair) -> Option<usize> {
        self.families.find(pair[0].0).map(RecordId::index).filter(|&at| self.pair_at(at) == Some(pair))
    }

    fn link_at(&self, at: usize, _: End) -> Link {
        let id = RecordId::from_index(at);
        link(&self.families, id, self.families[id].order)
    }

    fn list_of(&self, parent: Entity, _: End) -> Option<[usize; 2]> {
        positions(self.families[self.families.find(parent.0)?].children)
    }

    fn any_pair_of(&self, entity: Entity) -> Option<usize> {
        let id = self.families.find(entity.0)?;
        Some(self.families[id].children.last.unwrap_or(id).index())
    }

    /// A child with no children of its own is in no loop, so the way up from it need not be followed.
    fn successors(&self, at: usize) -> [Option<usize>; 2] {
        let family = &self.families[RecordId::from_index(at)];
        [family.children.first.and(family.parent).map(RecordId::index), None]
    }

    fn admits(&self, [child, parent]: Pair) -> bool {
        child != parent && self.parent(child).is_none()
    }

    fn add_pair(&mut self, [child, parent]: Pair, _: &mut Stacks) -> usize {
        self.attach(child, parent);
        self.families.find(child.0).expect("it has been attached").index()
    }

    fn remove_pair(&mut self, at: usize, _: &mut Stacks) {
        self.detach_record(RecordId::from_index(at));
    }

    fn move_after(&mut self, at: usize, _: End, previous: Option<usize>) {
        let (families, child) = (&mut self.families, RecordId::from_index(at));
        let parent = families[child].parent.expect("a pair has a parent");
        families[parent].children =
            families.move_after(families[parent].children, child, previous.map(RecordId::from_index));
    }

    fn set_order(&mut self, at: usize, _: End, order: u64) {
        self.families[RecordId::from_index(at)].order = order;
    }
}

impl Pools {
    /// The position of the pool that a handle in a pair stands for.
    fn pool_named_by(&self, Entity(key): Entity) -> Option<usize> {
        Some(key.index() as usize - 1).filter(|&at| key.generation() == 1 && at < self.list.len())
    }

    fn pool_at(&self, member: RecordId) -> usize {
        self.find(self.members[member].pool).expect("a member's pool exists")
    }
}

/// A pair is a member and a handle that stands for its pool: that of the first entity for the first pool, and so on.
impl Lists for Pools {
    fn version(&self) -> (Version<'_>, usize) {
        self.members.version()
    }

    fn pair_at(&self, at: usize) -> Option<Pair> {
        let id = self.members.held_at(at)?;
        Some([self.members.key(id), Key::new(self.pool_at(id) as u32 + 1, 1)].map(Entity))
    }

    fn position_of(&self, pair: Pair) -> Option<usize> {
        self.any_pair_of(pair[0]).filter(|&at| self.pair_at(at) == Some(pair))
    }

    fn link_at(&self, at: usize, _: End) -> Link {
        let id = RecordId::from_index(at);
        link(&self.members, id, self.members[id].order)
    }

    fn list_of(&self, pool: Entity, _: End) -> Option<[usize; 2]> {
        positions(self.list[self.pool_named_by(pool)?].members)
    }

    fn any_pair_of(&self, entity: Entity) -> Option<usize> {
        self.members.find(entity.0).map(RecordId::index)
    }

    fn can_exist(&self, [member, pool]: Pair, slots: &EntityTable) -> bool {
        slots.get(member).is_some() && self.pool_named_by(pool).is_some()
    }

    fn admits(&self, [member, _]: Pair) -> bool {
        self.pool_of(member).is_none()
    }

    fn add_pair(&mut self, [member, pool]: Pair, _: &mut Stacks) -> usize {
        self.join(self.pool_named_by(pool).expect("the pair can exist"), member);
        self.any_pair_of(member).expect("it has joined")
    }

    fn remove_pair(&mut self, at: usize, _: &mut Stacks) {
        self.remove_member(RecordId::from_index(at));
    }

    fn move_after(&mut self, at: usize, _: End, previous: Option<usize>) {
        let (member, pool) = (RecordId::from_index(at), self.pool_at(RecordId::from_index(at)));
        let list = &mut self.list[pool].members;
        *list = self.members.move_after(*list, member, previous.map(RecordId::from_index));
    }

    fn set_order(&mut self, at: usize, _: End, order: u64) {
        self.members[RecordId::from_index(at)].order = order;
    }
}
