//! [`Pool`]: acquiring, releasing and resizing.

use super::hooks::Hooks;
use super::policy::{Acquired, Admission, Limiter, PoolUsage, Refused, least_important};
use crate::arena::{Iter, IterMut, Rows};
use crate::error::{Error, checked_reserve};
use crate::handle::{Handle, Key};
use crate::paged::{List, Records};
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;
use alloc::{sync::Arc, vec::Vec};
use core::ops::{Index, IndexMut};
use core::{fmt, slice};
#[cfg(feature = "parallel")]
use rayon::prelude::*;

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
    pub(super) rows: Rows<T>,
    /// The live objects, one per row, and then the dormant ones.
    pub(super) objects: Vec<T>,
    pub(super) ages: Ages,
    pub(super) limiter: Limiter,
    pub(super) hooks: Arc<Hooks<T>>,
    /// Whether this is a checkpoint's copy of a pool. Its objects only stand for those of the real pool,
    /// so no hook may run on them.
    is_snapshot: bool,
}

/// The live handles, oldest first. Only a pool that evicts keeps them.
#[derive(Default)]
pub(super) struct Ages {
    kept: bool,
    records: Records<()>,
    list: List,
}

impl Ages {
    #[inline]
    pub(super) fn add<T>(&mut self, handle: Handle<T>) {
        if self.kept {
            self.link(handle.key);
        }
    }

    fn link(&mut self, key: Key) {
        let id = self.records.insert(key, ());
        self.list = self.records.push_back(self.list, id);
    }

    #[inline]
    fn remove<T>(&mut self, handle: Handle<T>) {
        if self.kept {
            self.unlink(handle.key);
        }
    }

    fn unlink(&mut self, key: Key) {
        let id = self.records.find(key).expect("each live object has an age");
        self.list = self.records.take_out(self.list, id);
        self.records.remove(id);
    }

    pub(super) fn iter<T>(&self) -> impl Iterator<Item = Handle<T>> {
        self.records.starting_at(self.list.first).map(|id| Handle::new(self.records.key(id)))
    }
}

impl<T> Pool<T> {
    pub(super) fn empty(limiter: Limiter, hooks: Arc<Hooks<T>>) -> Self {
        let ages = Ages { kept: limiter.overflow.evicts(), ..Ages::default() };
        Self { rows: Rows::new(), objects: Vec::new(), ages, limiter, hooks, is_snapshot: false }
    }

    /// Hands out an object as `reset` left it.
    ///
    /// # Errors
    ///
    /// [`Error::PoolFull`] if the policy makes no room.
    #[inline]
    pub fn acquire(&mut self) -> Result<Acquired<Handle<T>>, Error> {
        self.acquire_with(|_| ())
    }

    /// Hands out an object that `init` has set up. Under [`EvictLeastImportant`](crate::Overflow::EvictLeastImportant),
    /// `init` runs before the decision, since it sets the newcomer's importance.
    ///
    /// # Errors
    ///
    /// [`Error::PoolFull`] if the policy makes no room.
    #[inline]
    pub fn acquire_with(&mut self, init: impl FnOnce(&mut T)) -> Result<Acquired<Handle<T>>, Error> {
        let admission = self.limiter.admission();
        if admission != Admission::Free || self.dormant() == 0 || self.hooks.validates() {
            return self.acquire_slowly(init, admission);
        }
        self.on_first_dormant(|_, object| init(object));
        Ok(Acquired { handle: self.enter(), evicted: None })
    }

    /// Keeps the newcomer outside the pool while a hook or the policy can still turn it down.
    #[inline(never)]
    fn acquire_slowly(
        &mut self,
        init: impl FnOnce(&mut T),
        admission: Admission,
    ) -> Result<Acquired<Handle<T>>, Error> {
        if admission == Admission::Refused {
            return Err(self.limiter.refuse(()).error);
        }
        let dormant = (self.dormant() > 0).then(|| self.objects.swap_remove(self.len()));
        let mut object = self.hooks.wake(dormant);
        init(&mut object);
        self.admit(object, admission).map_err(|Refused { value, error }| {
            self.add_first_dormant(value);
            self.on_first_dormant(|hooks, object| (hooks.reset)(object));
            error
        })
    }

    /// Puts a value of your own in a place of the pool. A dormant object is destroyed for it, so
    /// this suits objects that own no buffer.
    ///
    /// # Errors
    ///
    /// If the pool is full and its policy makes no room. The error holds the value.
    pub fn insert(&mut self, value: T) -> Result<Acquired<Handle<T>>, Refused<T>> {
        let admission = self.limiter.admission();
        let acquired = self.admit(value, admission)?;
        self.destroy_dormant(self.dormant().saturating_sub(1));
        Ok(acquired)
    }

    fn admit(&mut self, object: T, admission: Admission) -> Result<Acquired<Handle<T>>, Refused<T>> {
        let mut evicted = None;
        if admission != Admission::Free {
            evicted = self.evict_for(&object, admission);
            if evicted.is_none() {
                return Err(self.limiter.refuse(object));
            }
        }
        self.add_first_dormant(object);
        Ok(Acquired { handle: self.enter(), evicted })
    }

    /// How many objects are dormant.
    #[inline]
    pub(super) fn dormant(&self) -> usize {
        self.objects.len() - self.len()
    }

    fn add_first_dormant(&mut self, object: T) {
        let (first, last) = (self.len(), self.objects.len());
        self.objects.push(object);
        self.objects.swap(first, last);
    }

    /// Runs a user's code on the first dormant object, which is dropped if that panics.
    #[inline]
    fn on_first_dormant(&mut self, work: impl FnOnce(&Hooks<T>, &mut T)) {
        let first = self.len();
        let mut objects = Finally::new(&mut self.objects, move |objects| drop(objects.swap_remove(first)));
        work(&self.hooks, &mut objects[first]);
        objects.cancel();
    }

    /// Makes the first dormant object live.
    #[inline]
    fn enter(&mut self) -> Handle<T> {
        let handle = self.rows.push();
        self.ages.add(handle);
        self.limiter.set_live(self.len());
        handle
    }

    fn evict_for(&mut self, newcomer: &T, admission: Admission) -> Option<Handle<T>> {
        let victim = match (admission, &self.hooks.importance) {
            (Admission::ReplaceOldest, _) => self.ages.iter().next(),
            (Admission::ReplaceLeast, Some(importance)) => {
                let members = self.ages.iter().map(|handle| (handle, importance(&self[handle])));
                least_important(members, importance(newcomer))
            }
            _ => None,
        }?;
        self.limiter.usage.evictions += 1;
        self.release(victim);
        Some(victim)
    }

    /// Resets an object, keeps it for reuse and kills its handle. `false` if the handle is stale.
    #[inline]
    pub fn release(&mut self, handle: Handle<T>) -> bool {
        let Some(row) = self.rows.remove(handle) else { return false };
        let last = self.len();
        self.objects.swap(row, last);
        self.ages.remove(handle);
        self.limiter.usage.live = last;
        self.on_first_dormant(|hooks, object| (hooks.reset)(object));
        true
    }

    /// Visits each live object once, last to first, and releases those for which `keep` returns
    /// `false`. Those that stay can change order.
    pub fn retain(&mut self, mut keep: impl FnMut(Handle<T>, &mut T) -> bool) {
        for row in (0..self.len()).rev() {
            let handle = self.handles()[row];
            if !keep(handle, &mut self.objects[row]) {
                self.release(handle);
            }
        }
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
        self.try_reserve(limit.saturating_sub(self.len()))?;
        self.limiter.usage.limit = limit;
        self.trim();
        Ok(())
    }

    /// Makes objects and room for `additional` more live ones, without changing the limit: a pool
    /// that grows then does so without allocating.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] for a total above 2²⁷ or beyond memory.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), Error> {
        checked_reserve(self.len().saturating_add(additional) as u64, |total| {
            self.rows.reserve(additional)?;
            // `insert` adds its value before it destroys a dormant object.
            self.objects.try_reserve_exact((total + self.spare() + 1).saturating_sub(self.objects.len()))?;
            self.ages
                .records
                .reserve(self.spare() * self.rows.capacity(), self.spare() * self.rows.slot_capacity())
        })?;
        while self.dormant() < additional + self.spare() {
            self.objects.push(self.hooks.create());
        }
        Ok(())
    }

    /// A newcomer is set up before its victim goes, which takes one object more.
    pub(super) fn spare(&self) -> usize {
        usize::from(self.ages.kept)
    }

    /// Destroys the dormant objects that the limit has no use for.
    fn trim(&mut self) {
        self.destroy_dormant(self.limiter.usage.limit.saturating_sub(self.len()) + self.spare());
    }

    pub(super) fn destroy_dormant(&mut self, keep: usize) {
        while self.dormant() > keep
            && let Some(object) = self.objects.pop()
        {
            self.hooks.destroy(object);
        }
    }

    /// Frees the objects and memory that the limit has no use for. After a spike, lower the limit
    /// with [`set_limit`](Self::set_limit) first.
    pub fn shrink_to_fit(&mut self) {
        self.trim();
        self.objects.shrink_to(self.objects.len() + 1);
        self.rows.shrink_to_fit();
        expect_room(self.rows.reserve(self.dormant()));
    }

    /// The pool's figures.
    #[must_use]
    pub fn usage(&self) -> PoolUsage {
        self.limiter.usage
    }

    /// Starts the peak and the counters afresh.
    pub fn reset_usage(&mut self) {
        self.limiter.reset_usage();
    }

    /// Checks the pool's internal rules, for tests and fuzzers.
    ///
    /// # Errors
    ///
    /// [`Error::Invariant`], which is a bug in this library.
    pub fn check_invariants(&self) -> Result<(), Error> {
        self.rows.check_invariants(self.as_slice().len())?;
        Error::unless(self.limiter.usage.live == self.len(), "a pool counts its live objects")?;
        let Ages { records, list, .. } = &self.ages;
        Error::unless(
            records.is_consistent(|key| self.contains(Handle::new(key))),
            "only live objects have ages",
        )?;
        let aged = records.checked_list_len(*list, |()| true);
        Error::unless(aged == Some(self.len() * self.spare()), "each live object has one age")
    }
}

impl<T: Clone> Pool<T> {
    /// A copy for a checkpoint.
    #[cfg(feature = "serde")]
    pub(crate) fn snapshot(&self) -> Self {
        self.copy(true)
    }

    fn copy(&self, is_snapshot: bool) -> Self {
        let mut clone = Self::empty(self.limiter, self.hooks.clone());
        clone.is_snapshot = is_snapshot;
        clone.objects.reserve_exact(self.objects.capacity());
        expect_room(
            clone.rows.reserve(self.rows.capacity()).and(clone.ages.records.reserve_like(&self.ages.records)),
        );
        clone.clone_from(self);
        clone
    }
}

impl<T: Clone> Clone for Pool<T> {
    /// Copies the live objects and shares the hooks. The clone makes dormant objects on demand.
    fn clone(&self) -> Self {
        self.copy(false)
    }

    /// Copies each live object into one of this pool's own with `clone_from`, so that buffers are
    /// reused. This pool keeps its counters. If a value's `Clone` panics, it is left empty.
    fn clone_from(&mut self, source: &Self) {
        while self.len() > source.len() && !self.is_snapshot {
            self.release(self.handles()[self.len() - 1]);
        }
        let mut pool = Finally::new(&mut *self, |pool| {
            pool.rows.drain();
            (pool.ages.list, pool.limiter.usage.live) = (List::default(), 0);
            pool.ages.records.clear();
            pool.objects.clear();
        });
        let (reused, new) = source.as_slice().split_at(source.len().min(pool.objects.len()));
        pool.objects[..reused.len()].clone_from_slice(reused);
        pool.objects.extend_from_slice(new);
        pool.cancel();
        self.rows.copy_from(&source.rows);
        self.ages.records.copy_from(&source.ages.records);
        (self.ages.kept, self.ages.list) = (source.ages.kept, source.ages.list);
        (self.limiter.overflow, self.limiter.usage.limit) =
            (source.limiter.overflow, source.limiter.usage.limit);
        self.limiter.set_live(source.len());
        self.hooks.clone_from(&source.hooks);
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        if !self.is_snapshot {
            self.objects.drain(..).for_each(|object| self.hooks.destroy(object));
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pool = f.debug_struct("Pool");
        pool.field("overflow", &self.limiter.overflow)
            .field("usage", &self.usage())
            .field("live", &self.as_slice())
            .finish()
    }
}

impl<T> Pool<T> {
    /// The number of live objects.
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        self.rows.handles().len()
    }

    /// Whether no object is live.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the handle's object is live.
    #[must_use]
    pub fn contains(&self, handle: Handle<T>) -> bool {
        self.rows.contains(handle)
    }

    /// The handle's object.
    #[inline]
    #[must_use]
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        self.rows.get(&self.objects, handle)
    }

    /// The handle's object, mutably.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.rows.get_mut(&mut self.objects, handle)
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
        self.rows.get_disjoint_mut(&mut self.objects, handles)
    }

    /// The live handles, in the order of [`as_slice`](Self::as_slice).
    #[must_use]
    pub fn handles(&self) -> &[Handle<T>] {
        self.rows.handles()
    }

    /// The live objects.
    #[must_use]
    pub fn as_slice(&self) -> &[T] {
        &self.objects[..self.len()]
    }

    /// The live objects, mutably. See [`Arena::as_mut_slice`](crate::Arena::as_mut_slice).
    #[must_use]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.objects[..self.rows.handles().len()]
    }

    /// Iterates over the live objects.
    pub fn values(&self) -> slice::Iter<'_, T> {
        self.as_slice().iter()
    }

    /// Iterates over the live objects, mutably.
    pub fn values_mut(&mut self) -> slice::IterMut<'_, T> {
        self.as_mut_slice().iter_mut()
    }

    /// Iterates over handles and live objects.
    pub fn iter(&self) -> Iter<'_, T> {
        self.rows.iter(&self.objects)
    }

    /// Iterates over handles and live objects, mutably.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.rows.iter_mut(&mut self.objects)
    }

    /// A rayon iterator over handles and live objects. See [`Arena::par_iter`](crate::Arena::par_iter).
    #[cfg(feature = "parallel")]
    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = (Handle<T>, &T)>
    where
        T: Sync,
    {
        self.rows.handles().par_iter().copied().zip(&self.objects)
    }

    /// A rayon iterator over handles and mutable live objects.
    #[cfg(feature = "parallel")]
    pub fn par_iter_mut(&mut self) -> impl IndexedParallelIterator<Item = (Handle<T>, &mut T)>
    where
        T: Send,
    {
        self.rows.handles().par_iter().copied().zip(&mut self.objects)
    }
}

impl<T> Index<Handle<T>> for Pool<T> {
    type Output = T;

    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index(&self, handle: Handle<T>) -> &T {
        &self.objects[self.rows.expect(handle)]
    }
}

impl<T> IndexMut<Handle<T>> for Pool<T> {
    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut T {
        &mut self.objects[self.rows.expect(handle)]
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
