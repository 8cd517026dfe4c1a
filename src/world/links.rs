//! Linking entities: parents with their children, and relations.

use super::definition::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::state::State;
use crate::state::{EdgeSet, Hierarchy, Relation, Relations, RelationsMut, Reservation};
use crate::support::reserve::expect_room;
use crate::tables::Component;

impl World {
    /// Who is whose child.
    #[must_use]
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.states.hierarchy
    }

    /// Makes `child` the last child of `parent`, taking it from any parent that it had.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::HierarchyLoop`] if `parent` is `child` or below it.
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), Error> {
        self.place(child)?;
        self.place(parent)?;
        // A parent below the child is no more steps down than the child has descendants, so the
        // shorter of the two walks bounds the search.
        let mut up = self.states.hierarchy.ancestors(parent).zip(self.states.hierarchy.descendants(child));
        if child == parent || up.any(|(ancestor, _)| ancestor == child) {
            return Err(Error::HierarchyLoop { child, parent });
        }
        drop(up);
        self.states.hierarchy.prepare(&self.storage);
        self.states.hierarchy.attach(child, parent);
        Ok(())
    }

    /// Takes an entity from its parent, and returns that parent.
    pub fn remove_parent(&mut self, child: Entity) -> Option<Entity> {
        self.states.hierarchy.detach(child)
    }

    /// Makes room in the hierarchy for every entity that the world has room for, now and at every later
    /// [`reserve`](Self::reserve). Without it, the first [`set_parent`](Self::set_parent) makes room for
    /// the reserved entities only.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_hierarchy(&mut self) {
        self.states.hierarchy.reservation = Reservation::EverySlot;
        expect_room(self.states.hierarchy.fit(&self.storage));
    }

    /// Despawns leaf after leaf, so that depth needs no stack and each step leaves a sound tree.
    pub(crate) fn despawn_descendants(&mut self, root: Entity) {
        let mut at = root;
        loop {
            if let Some(child) = self.states.hierarchy.first_child(at) {
                at = child;
            } else if let Some(parent) = self.states.hierarchy.parent(at).filter(|_| at != root) {
                self.despawn_leaf(at);
                at = parent;
            } else {
                return;
            }
        }
    }
}

impl World {
    /// Sets the rules of a relation. A relation with no rules needs no such call. This is set-up: do it before
    /// a load, and the same way on every peer. Setting the same rules again does nothing.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRelation`] if it has been given other rules, or is to be exclusive and a source has
    /// several targets.
    pub fn add_relation<T: Component>(&mut self, relation: Relation<T>) -> Result<(), Error> {
        self.states.set_up(|set, is_again| relation.apply_to(set, is_again))?;
        // If this fails, a despawn takes its room when it needs to.
        let _ = self.states.fit_doomed();
        Ok(())
    }

    /// Adds an edge from `source` to `target`, with `value` as its data. If the two have an edge of this type
    /// already, it gets the new value and keeps its age. See [`Relations`].
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]. The value is then dropped.
    #[inline]
    pub fn relate<T: Component>(&mut self, source: Entity, value: T, target: Entity) -> Result<(), Error> {
        self.relations_mut().relate(source, value, target)
    }

    /// Removes an edge, and returns its value. That despawns nothing.
    #[inline]
    pub fn unrelate<T: Component>(&mut self, source: Entity, target: Entity) -> Option<T> {
        if self.states.reports.find(EdgeSet::<T>::key()).is_some() {
            return self.relations_mut().unrelate(source, target);
        }
        self.states.get_mut::<EdgeSet<T>>()?.remove(source, target)
    }

    /// The edges of this type. There are none if the type has never been used.
    #[inline]
    #[must_use]
    pub fn relations<T: Component>(&self) -> Relations<'_, T> {
        Relations(self.states.get().unwrap_or(EdgeSet::EMPTY))
    }

    /// The edges of this type, to change.
    #[inline]
    #[must_use]
    pub fn relations_mut<T: Component>(&mut self) -> RelationsMut<'_, T> {
        let (set, marker, sinks) = self.states.set_mut(&self.storage);
        RelationsMut { set, marker, sinks }
    }

    /// Makes room for `additional` more edges of this type, between any of the entities that the world has
    /// room for, now and after later calls of [`reserve`](Self::reserve).
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_relations<T: Component>(&mut self, additional: usize) {
        let set = self.states.make::<EdgeSet<T>>();
        expect_room(set.reserve(set.len().saturating_add(additional)).and_then(|()| self.fit()));
    }
}
