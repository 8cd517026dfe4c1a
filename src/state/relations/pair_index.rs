//! Finding an edge by its two ends, where both have many edges.

use crate::handle::Entity;
#[cfg(feature = "serde")]
use crate::paged::Copier;
use crate::paged::{EachStamps, StampedVec};
use crate::support::name::secret_seed;
use alloc::{collections::TryReserveError, vec::Vec};
use core::num::NonZeroU32;

/// The position of an edge, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EdgeId(pub(super) NonZeroU32);

impl EdgeId {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// A source and its target.
type Ends = (Entity, Entity);

/// An edge with the hash of its ends, so that a search seldom looks at other edges.
type Bucket = Option<(EdgeId, u32)>;

/// A hash table with linear probing, at most three quarters full. It is paged, so that a checkpoint copies only the
/// buckets that change. It is not game state.
#[derive(Debug)]
pub(super) struct PairIndex {
    buckets: StampedVec<Bucket>,
    len: usize,
}

/// The seed keeps a file from choosing edges that collide.
#[inline]
fn hash((source, target): Ends) -> u32 {
    let seed = secret_seed();
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let mixed =
        fold(source.to_bits() ^ seed, target.to_bits() ^ seed.rotate_left(32) ^ 0x9e37_79b9_7f4a_7c15);
    fold(mixed, 0xbf58_476d_1ce4_e5b9) as u32
}

fn buckets_for(edges: usize) -> usize {
    edges.saturating_add(edges / 3 + 1)
}

impl PairIndex {
    pub(super) const fn new() -> Self {
        Self { buckets: StampedVec::new(), len: 0 }
    }

    /// The bucket at which the search for a hash starts.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.buckets.len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.buckets.len() { 0 } else { at + 1 }
    }

    /// The bucket of the edge that has this hash and is `wanted`, or else the empty one where it would go.
    #[inline]
    fn search(&self, hash: u32, wanted: impl Fn(EdgeId) -> bool) -> usize {
        let mut at = self.home(hash);
        while self.buckets[at].is_some_and(|(id, held)| held != hash || !wanted(id)) {
            at = self.after(at);
        }
        at
    }

    pub(super) fn find(&self, ends: Ends, ends_of: impl Fn(EdgeId) -> Ends) -> Option<EdgeId> {
        let at = (self.len > 0).then(|| self.search(hash(ends), |id| ends_of(id) == ends))?;
        self.buckets[at].map(|(id, _)| id)
    }

    /// Adds an edge unless it has it, and says whether that allocated.
    pub(super) fn insert(&mut self, id: EdgeId, ends_of: impl Fn(EdgeId) -> Ends) -> bool {
        let (hash, room) = (hash(ends_of(id)), self.buckets.capacity());
        let find = |index: &Self| index.search(hash, |held| held == id);
        if self.len > 0 && self.buckets[find(self)].is_some() {
            return false;
        }
        self.len += 1;
        if buckets_for(self.len) > self.buckets.len() {
            self.grow();
        }
        *self.buckets.at_mut(find(self)) = Some((id, hash));
        self.buckets.capacity() > room
    }

    /// Takes all the room that has been reserved, or else twice as much as before.
    #[cold]
    fn grow(&mut self) {
        let (old, room) = (self.buckets.len(), self.buckets.capacity());
        let new = if room >= buckets_for(self.len) { room } else { 2 * buckets_for(self.len) };
        self.buckets.extend_to(new, None);
        // Reserved room is taken at the first edge, when there is nothing to move and so no need of this list.
        let held = self
            .buckets
            .rewrite(|buckets| Vec::from_iter(buckets[..old].iter_mut().filter_map(Option::take)));
        for (id, hash) in held {
            *self.buckets.at_mut(self.search(hash, |_| false)) = Some((id, hash));
        }
    }

    /// Removes an edge if it has it.
    #[inline]
    pub(super) fn remove(&mut self, id: EdgeId, ends_of: impl Fn(EdgeId) -> Ends) {
        if self.len > 0 {
            self.remove_at(self.search(hash(ends_of(id)), |held| held == id));
        }
    }

    /// Empties a bucket, and moves up the later edges whose search would otherwise end there.
    fn remove_at(&mut self, mut gap: usize) {
        if self.buckets[gap].is_none() {
            return;
        }
        let (buckets, mut at) = (self.buckets.len(), self.after(gap));
        while let Some((_, hash)) = self.buckets[at] {
            let steps_from = |start: usize| (at + buckets - start) % buckets;
            if steps_from(self.home(hash)) >= steps_from(gap) {
                self.buckets.swap(gap, at);
                gap = at;
            }
            at = self.after(at);
        }
        *self.buckets.at_mut(gap) = None;
        self.len -= 1;
    }

    pub(super) fn reserve(&mut self, edges: usize) -> Result<(), TryReserveError> {
        self.buckets.reserve_total(if edges == 0 { 0 } else { buckets_for(edges) })?;
        if !self.buckets.is_empty() && self.buckets.len() < self.buckets.capacity() {
            self.grow();
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.buckets.clear();
        self.len = 0;
    }

    pub(super) fn bytes(&self) -> usize {
        self.buckets.bytes()
    }

    pub(super) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.buckets.each_stamps(visit);
    }

    #[cfg(feature = "serde")]
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.buckets.copy_from(&source.buckets);
        self.len = source.len;
    }

    #[cfg(feature = "serde")]
    pub(super) fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>) {
        self.buckets.capture(source.map(|it| &it.buckets), copier);
        copier.number(&mut self.len, source.map(|it| it.len));
    }
}
