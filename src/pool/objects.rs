//! [`Pool`].

use super::builder::Hooks;
use super::{Acquired, Gauge, Overflow, PoolUsage, Refused, Room, least_important};
use crate::Error;
use crate::arena::{Arena, Iter, IterMut};
use crate::handle::{Handle, Links, List};
use crate::reserve::checked_reserve;
use crate::unwind::Finally;
use alloc::{sync::Arc, vec::Vec};
use core::ops::{Index, IndexMut};
use core::{fmt, slice};

/// Objects that are made once and reused, each use under a new [`Handle`].
///
/// Acquiring and releasing take constant time and do not allocate. The live objects are one
/// slice. If a hook panics, the object that it had is dropped, and the pool makes another when it
/// needs one.
///
/// ```
/// use slotworld::prelude::*;
/// struct Bullet { hits: Vec<u32> }
///
/// let create = || Bullet { hits: Vec::with_capacity(8) };
/// let mut pool = Pool::builder(100, create, |bullet| bullet.hits.clear()).build()?;
///
/// let first = pool.acquire_with(|bullet| bullet.hits.push(7))?.handle;
/// assert!(pool.release(first));
/// assert!(!pool.release(first));
///
/// let second = pool.acquire()?.handle;
/// assert!(pool[second].hits.is_empty() && pool.get(first).is_none());
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct Pool<T> {
    pub(super) live: Arena<T>,
    pub(super) dormant: Vec<T>,
    pub(super) ages: Ages,
    pub(super) gauge: Gauge,
    pub(super) hooks: Arc<Hooks<T>>,
}

/// The live handles, oldest first. Only a pool that evicts keeps them.
#[derive(Default)]
pub(super) struct Ages {
    kept: bool,
    links: Links,
    list: List,
}

impl Ages {
    #[inline]
    pub(super) fn add<T>(&mut self, handle: Handle<T>) {
        if self.kept {
            self.links.push_back(&mut self.list, handle.key);
        }
    }

    #[inline]
    fn remove<T>(&mut self, handle: Handle<T>) {
        if self.kept {
            self.links.unlink(&mut self.list, handle.key);
        }
    }

    fn clear(&mut self) {
        self.list = List::default();
    }

    pub(super) fn iter<T>(&self) -> impl Iterator<Item = Handle<T>> {
        self.links.keys(self.list).map(Handle::new)
    }
}

impl<T> Pool<T> {
    pub(super) fn empty(gauge: Gauge, hooks: Arc<Hooks<T>>) -> Self {
        let ages = Ages { kept: gauge.overflow.evicts(), ..Ages::default() };
        Self { live: Arena::new(), dormant: Vec::new(), ages, gauge, hooks }
    }

    /// Hands out an object as `reset` left it.
    ///
    /// # Errors
    ///
    /// If the pool is full and its policy makes no room.
    #[inline]
    pub fn acquire(&mut self) -> Result<Acquired<Handle<T>>, Refused<()>> {
        self.acquire_with(|_| ())
    }

    /// Hands out an object that `init` has set up. Under [`Overflow::EvictLeastImportant`], `init`
    /// runs before the decision, since it sets the newcomer's importance.
    ///
    /// # Errors
    ///
    /// If the pool is full and its policy makes no room.
    #[inline]
    pub fn acquire_with(&mut self, init: impl FnOnce(&mut T)) -> Result<Acquired<Handle<T>>, Refused<()>> {
        let room = self.gauge.room();
        if room != Room::Free {
            return self.acquire_when_full(init, room);
        }
        let object = self.hooks.wake(self.dormant.pop());
        let handle = self.enter(object);
        // Setting the object up in its place saves a copy that would stall on `init`'s writes.
        let mut pool = Finally::new(self, |pool| drop(pool.leave(handle)));
        pool.live.as_mut_slice().last_mut().map(init);
        pool.cancel();
        Ok(Acquired { handle, evicted: None })
    }

    #[inline(never)]
    fn acquire_when_full(
        &mut self,
        init: impl FnOnce(&mut T),
        room: Room,
    ) -> Result<Acquired<Handle<T>>, Refused<()>> {
        if room == Room::None {
            return Err(self.gauge.refuse(()));
        }
        let mut object = self.hooks.wake(self.dormant.pop());
        init(&mut object);
        self.admit(object, room).map_err(|Refused { value, error }| {
            put_to_rest(&self.hooks, &mut self.dormant, value);
            Refused { value: (), error }
        })
    }

    /// Puts a value of your own in a place of the pool. A dormant object is destroyed for it, so
    /// this suits objects that own no buffer.
    ///
    /// # Errors
    ///
    /// If the pool is full and its policy makes no room. The error holds the value.
    pub fn insert(&mut self, value: T) -> Result<Acquired<Handle<T>>, Refused<T>> {
        let room = self.gauge.room();
        let acquired = self.admit(value, room)?;
        if let Some(replaced) = self.dormant.pop() {
            self.hooks.destroy(replaced);
        }
        Ok(acquired)
    }

    #[inline]
    fn admit(&mut self, object: T, room: Room) -> Result<Acquired<Handle<T>>, Refused<T>> {
        let mut evicted = None;
        if room != Room::Free {
            evicted = self.evict_for(&object, room);
            if evicted.is_none() {
                return Err(self.gauge.refuse(object));
            }
        }
        Ok(Acquired { handle: self.enter(object), evicted })
    }

    #[inline(always)]
    fn enter(&mut self, object: T) -> Handle<T> {
        let handle = self.live.insert(object);
        self.ages.add(handle);
        self.gauge.set_live(self.live.len());
        handle
    }

    #[inline(always)]
    fn leave(&mut self, handle: Handle<T>) -> Option<T> {
        let object = self.live.remove(handle)?;
        self.ages.remove(handle);
        self.gauge.usage.live -= 1;
        Some(object)
    }

    fn evict_for(&mut self, newcomer: &T, room: Room) -> Option<Handle<T>> {
        let victim = match (room, &self.hooks.importance) {
            (Room::ReplaceOldest, _) => self.ages.iter().next(),
            (Room::ReplaceLeast, Some(importance)) => {
                let members = self.ages.iter().map(|handle| (handle, importance(&self.live[handle])));
                least_important(members, importance(newcomer))
            }
            _ => None,
        }?;
        self.gauge.usage.evictions += 1;
        self.release(victim);
        Some(victim)
    }

    /// Resets an object, keeps it for reuse and kills its handle. `false` if the handle is stale.
    #[inline]
    pub fn release(&mut self, handle: Handle<T>) -> bool {
        let Some(object) = self.leave(handle) else { return false };
        put_to_rest(&self.hooks, &mut self.dormant, object);
        true
    }

    /// Visits each live object once, last to first, and releases those for which `keep` returns
    /// `false`.
    pub fn retain(&mut self, keep: impl FnMut(Handle<T>, &mut T) -> bool) {
        self.live.sift(keep, |handle, object| {
            self.ages.remove(handle);
            self.gauge.usage.live -= 1;
            put_to_rest(&self.hooks, &mut self.dormant, object);
        });
    }

    /// Releases every live object.
    pub fn clear(&mut self) {
        self.retain(|_, _| false);
    }

    /// Changes the limit, and makes or destroys dormant objects to match. Live objects stay, even
    /// beyond the new limit.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] for a limit above 2²⁷ or beyond memory.
    pub fn set_limit(&mut self, limit: usize) -> Result<(), Error> {
        self.reserve(limit.saturating_sub(self.len()))?;
        self.gauge.usage.limit = limit;
        self.trim();
        Ok(())
    }

    /// Makes objects and room for `additional` more live ones, without changing the limit: a pool
    /// that grows then does so without allocating.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] for a total above 2²⁷ or beyond memory.
    pub fn reserve(&mut self, additional: usize) -> Result<(), Error> {
        checked_reserve(self.len().saturating_add(additional) as u64, |total| {
            self.live.try_reserve(additional)?;
            self.dormant.try_reserve((total + self.spare()).saturating_sub(self.dormant.len()))?;
            self.ages.links.reserve(if self.ages.kept { self.live.capacity() + 1 } else { 0 })
        })?;
        while self.dormant.len() < additional + self.spare() {
            self.dormant.push(self.hooks.create());
        }
        Ok(())
    }

    /// A newcomer is set up before its victim goes, which takes one object more.
    pub(super) fn spare(&self) -> usize {
        usize::from(self.ages.kept)
    }

    /// Destroys the dormant objects that the limit has no use for.
    fn trim(&mut self) {
        let wanted = self.gauge.usage.limit.saturating_sub(self.len()) + self.spare();
        while self.dormant.len() > wanted
            && let Some(object) = self.dormant.pop()
        {
            self.hooks.destroy(object);
        }
    }

    /// Frees the objects and memory that the limit has no use for. After a spike, lower the limit
    /// with [`set_limit`](Self::set_limit) first.
    pub fn shrink_to_fit(&mut self) {
        self.trim();
        let total = self.len() + self.dormant.len();
        self.dormant.shrink_to(total);
        self.live.shrink_to_fit();
        self.live.reserve(self.dormant.len());
    }

    /// The pool's figures.
    #[must_use]
    pub fn usage(&self) -> PoolUsage {
        self.gauge.usage
    }

    /// Starts the peak and the counters afresh.
    pub fn reset_usage(&mut self) {
        self.gauge.reset_usage();
    }

    /// The number of live objects.
    #[must_use]
    pub fn len(&self) -> usize {
        self.live.len()
    }

    /// Whether no object is live.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.live.is_empty()
    }

    /// Whether the handle's object is live.
    #[must_use]
    pub fn contains(&self, handle: Handle<T>) -> bool {
        self.live.contains(handle)
    }

    /// The handle's object.
    #[inline]
    #[must_use]
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        self.live.get(handle)
    }

    /// The handle's object, mutably.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.live.get_mut(handle)
    }

    /// Several objects at once, mutably.
    ///
    /// # Errors
    ///
    /// [`Error::StaleHandle`] or [`Error::SameHandle`].
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        handles: [Handle<T>; N],
    ) -> Result<[&mut T; N], Error> {
        self.live.get_disjoint_mut(handles)
    }

    /// The live handles, in the order of [`as_slice`](Self::as_slice).
    #[must_use]
    pub fn handles(&self) -> &[Handle<T>] {
        self.live.handles()
    }

    /// The live objects.
    #[must_use]
    pub fn as_slice(&self) -> &[T] {
        self.live.as_slice()
    }

    /// The live objects, mutably. See [`Arena::as_mut_slice`].
    #[must_use]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.live.as_mut_slice()
    }

    /// Iterates over the live objects.
    pub fn values(&self) -> slice::Iter<'_, T> {
        self.live.values()
    }

    /// Iterates over the live objects, mutably.
    pub fn values_mut(&mut self) -> slice::IterMut<'_, T> {
        self.live.values_mut()
    }

    /// Iterates over handles and live objects.
    pub fn iter(&self) -> Iter<'_, T> {
        self.live.iter()
    }

    /// Iterates over handles and live objects, mutably.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.live.iter_mut()
    }

    /// A rayon iterator over handles and live objects. See [`Arena::par_iter`].
    #[cfg(feature = "parallel")]
    pub fn par_iter(&self) -> impl rayon::iter::IndexedParallelIterator<Item = (Handle<T>, &T)>
    where
        T: Sync,
    {
        self.live.par_iter()
    }

    /// A rayon iterator over handles and mutable live objects.
    #[cfg(feature = "parallel")]
    pub fn par_iter_mut(&mut self) -> impl rayon::iter::IndexedParallelIterator<Item = (Handle<T>, &mut T)>
    where
        T: Send,
    {
        self.live.par_iter_mut()
    }

    /// Checks the pool's internal rules, for tests and fuzzers.
    ///
    /// # Errors
    ///
    /// [`Error::Invariant`], which is a bug in this library.
    pub fn check_invariants(&self) -> Result<(), Error> {
        self.live.check_invariants()?;
        Error::unless(self.gauge.usage.live == self.len(), "a pool counts its live objects")?;
        let aged = self.ages.links.checked_len(self.ages.list, |key| self.contains(Handle::new(key)));
        Error::unless(aged == Some(self.len() * self.spare()), "each live object has one age")
    }
}

#[inline(always)]
fn put_to_rest<T>(hooks: &Hooks<T>, dormant: &mut Vec<T>, object: T) {
    dormant.push(object);
    let mut dormant = Finally::new(dormant, |dormant| drop(dormant.pop()));
    dormant.last_mut().map(&hooks.reset);
    dormant.cancel();
}

impl<T: Clone> Clone for Pool<T> {
    /// Copies the live objects and shares the hooks. The clone makes dormant objects on demand.
    fn clone(&self) -> Self {
        let mut clone = Self::empty(self.gauge, self.hooks.clone());
        clone.live.reserve(self.live.capacity());
        clone.dormant.reserve(self.dormant.capacity());
        // If this fails, the links grow as they go.
        let _ = clone.ages.links.reserve(self.ages.links.capacity());
        clone.gauge.usage.live = 0;
        clone.clone_from(self);
        clone
    }

    /// Copies each live object into one of this pool's own with `clone_from`, so that buffers are
    /// reused. This pool keeps its counters. If a value's `Clone` panics, it is left empty.
    fn clone_from(&mut self, source: &Self) {
        while self.len() > source.len() {
            self.release(self.handles()[self.len() - 1]);
        }
        while self.len() < source.len()
            && let Some(object) = self.dormant.pop()
        {
            self.live.insert(object);
        }
        self.ages.clear();
        self.gauge.usage.live = 0;
        self.live.clone_from(&source.live);
        self.ages.links.copy_from(&source.ages.links);
        (self.ages.kept, self.ages.list) = (source.ages.kept, source.ages.list);
        (self.gauge.overflow, self.gauge.usage.limit) = (source.gauge.overflow, source.gauge.usage.limit);
        self.gauge.set_live(source.len());
        self.hooks.clone_from(&source.hooks);
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        for object in self.live.drain().map(|(_, object)| object).chain(self.dormant.drain(..)) {
            self.hooks.destroy(object);
        }
    }
}

impl<T> Index<Handle<T>> for Pool<T> {
    type Output = T;

    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index(&self, handle: Handle<T>) -> &T {
        &self.live[handle]
    }
}

impl<T> IndexMut<Handle<T>> for Pool<T> {
    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut T {
        &mut self.live[handle]
    }
}

impl<'a, T> IntoIterator for &'a Pool<T> {
    type Item = (Handle<T>, &'a T);
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Pool<T> {
    type Item = (Handle<T>, &'a mut T);
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

impl<T: fmt::Debug> fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let overflow: Overflow = self.gauge.overflow;
        let mut pool = f.debug_struct("Pool");
        pool.field("overflow", &overflow).field("usage", &self.usage()).field("live", &self.live).finish()
    }
}
