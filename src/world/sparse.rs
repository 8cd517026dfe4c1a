//! The methods that give sparse components.

use super::definition::World;
use crate::query::{Borrow, QueryData};
use crate::state::{Sparse, SparseMut, SparseSet, join};
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;
use crate::tables::Component;
use core::any::{Any, type_name};

impl World {
    /// The sparse components of this type. There are none if the type has never been used.
    ///
    /// # Panics
    ///
    /// If the type has values in tables, and has never had a sparse one.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn sparse<T: Component>(&self) -> Sparse<'_, T> {
        Sparse::new(self.states.get().unwrap_or(SparseSet::EMPTY), &self.storage)
    }

    /// The sparse components of this type, to change.
    #[inline]
    #[must_use]
    pub fn sparse_mut<T: Component>(&mut self) -> SparseMut<'_, T> {
        let (set, marker, sinks) = self.states.set_mut(&self.storage);
        SparseMut { set, marker, sinks }
    }

    /// Does what [`SparseMut::join`] does, outside a system: it visits the sparse `T` of each enabled entity
    /// that has the data `D`.
    ///
    /// # Panics
    ///
    /// As [`query_mut`](Self::query_mut), or if `D` reads the sparse `T` too.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct Hp(i32);
    /// struct Burning(i32);
    /// let mut world = World::new();
    /// let unit = world.spawn((Hp(10),));
    /// world.sparse_mut().insert(unit, Burning(3))?;
    /// world.join::<Burning, &mut Hp>(|burning, hp| hp.0 -= burning.0);
    /// assert_eq!(world.get::<Hp>(unit).unwrap().0, 7);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[track_caller]
    pub fn join<T: Component, D: QueryData>(&mut self, visit: impl FnMut(&mut T, D::Item<'_>)) {
        let mut is_aliased = false;
        D::borrows(&mut |borrow| is_aliased |= borrow.clashes_with(Borrow::of::<SparseSet<T>>(true)));
        assert!(!is_aliased, "a join borrows the sparse `{}` twice", type_name::<T>());
        SparseSet::<T>::asked().expect_no_slip(self.storage.layout(), &self.states);
        // The set leaves the world meanwhile, as it does for a system, so that the query can read the others.
        let swap = |(world, set): &mut (&mut Self, _)| world.states.swap_set::<SparseSet<T>>(set);
        let mut lent = (self, None);
        swap(&mut lent);
        let mut lent = Finally::new(lent, swap);
        let (world, set) = &mut *lent;
        if let Some(set) =
            set.as_deref_mut().and_then(|set| (set as &mut dyn Any).downcast_mut::<SparseSet<T>>())
        {
            let (entities, values) = set.split_mut();
            join(entities.iter().copied().zip(values), &mut world.query_mut::<D>(), visit);
        }
    }

    /// Makes room for `additional` more sparse components of this type, on any of the entities that the
    /// world has room for, now and after later calls of [`reserve`](Self::reserve).
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_sparse<T: Component>(&mut self, additional: usize) {
        let set = self.states.make::<SparseSet<T>>();
        expect_room(set.reserve(set.entities().len().saturating_add(additional)).and_then(|()| self.fit()));
    }
}
