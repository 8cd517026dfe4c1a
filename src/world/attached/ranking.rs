//! A pool's members by importance, so that many evictions in a row need only one scan of them.

use crate::handle::Entity;
use crate::pool::importance_rank;
use alloc::collections::{BinaryHeap, TryReserveError};
use core::cmp::Reverse;

/// A member as it was when it was last rated. The one to evict sorts lowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    rank: u64,
    /// It is lower for an older member.
    order: u64,
    member: Entity,
}

impl Candidate {
    pub(super) fn new(member: Entity, importance: f64, order: u64) -> Self {
        Self { rank: importance_rank(importance), order, member }
    }
}

/// A cache, and no part of the game's state. While it is built, every member has a candidate in the
/// heap that sorts no higher than the member now does. Candidates are rated again when they reach the top.
#[derive(Default)]
pub(super) struct Ranking {
    heap: BinaryHeap<Reverse<Candidate>>,
    is_built: bool,
}

impl Ranking {
    /// The least important member, which is the oldest among equals. `rate` gives an entity's present
    /// candidate, or `None` if it is not a member.
    pub(super) fn least(
        &mut self,
        members: impl Iterator<Item = Candidate>,
        rate: impl Fn(Entity) -> Option<Candidate>,
    ) -> Option<Entity> {
        if !self.is_built {
            self.heap.clear();
            self.heap.extend(members.map(Reverse));
            self.is_built = true;
        }
        loop {
            let Reverse(top) = *self.heap.peek()?;
            let present = rate(top.member);
            if present == Some(top) {
                return Some(top.member);
            }
            self.heap.pop();
            self.heap.extend(present.map(Reverse));
        }
    }

    /// Notes that an entity has joined the pool, or that its importance may change.
    #[inline]
    pub(super) fn touch(&mut self, member: Entity) {
        // Building it anew drops the outdated candidates, so a full heap never has to grow.
        self.is_built &= self.heap.len() < self.heap.capacity();
        if self.is_built {
            self.heap.push(Reverse(Candidate { rank: 0, order: 0, member }));
        }
    }

    pub(super) fn has_room_for(&self, members: usize) -> bool {
        members <= self.heap.capacity()
    }

    pub(super) fn is_built(&self) -> bool {
        self.is_built
    }

    pub(super) fn forget(&mut self) {
        self.is_built = false;
    }

    /// Makes room for a pool of this many members, and for a quarter as many outdated candidates.
    pub(super) fn reserve(&mut self, members: usize) -> Result<(), TryReserveError> {
        self.heap.clear();
        self.forget();
        self.heap.try_reserve_exact(members + members / 4 + 2)
    }

    pub(super) fn bytes(&self) -> usize {
        self.heap.capacity() * size_of::<Candidate>()
    }
}
