//! The methods that change the hierarchy.

use super::attached::{Hierarchy, Reservation};
use super::state::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::reserve::expect_room;

impl World {
    /// Who is whose child.
    #[must_use]
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.attached.hierarchy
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
        let mut up =
            self.attached.hierarchy.ancestors(parent).zip(self.attached.hierarchy.descendants(child));
        if child == parent || up.any(|(ancestor, _)| ancestor == child) {
            return Err(Error::HierarchyLoop { child, parent });
        }
        drop(up);
        if self.attached.hierarchy_reservation == Reservation::Unused {
            self.attached.start_hierarchy(&self.storage);
        }
        self.attached.hierarchy.attach(child, parent);
        Ok(())
    }

    /// Takes an entity from its parent, and returns that parent.
    pub fn remove_parent(&mut self, child: Entity) -> Option<Entity> {
        self.attached.hierarchy.detach(child)
    }

    /// Makes room in the hierarchy for every entity that the world has room for, now and at every later
    /// [`reserve`](Self::reserve). Without it, the first [`set_parent`](Self::set_parent) makes room for
    /// the reserved entities only.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_hierarchy(&mut self) {
        self.attached.hierarchy_reservation = Reservation::EverySlot;
        expect_room(self.attached.fit(&self.storage));
    }

    /// Despawns leaf after leaf, so that depth needs no stack and each step leaves a sound tree.
    pub(crate) fn despawn_descendants(&mut self, root: Entity) {
        let mut at = root;
        loop {
            if let Some(child) = self.attached.hierarchy.first_child(at) {
                at = child;
            } else if let Some(parent) = self.attached.hierarchy.parent(at).filter(|_| at != root) {
                self.despawn_leaf(at);
                at = parent;
            } else {
                return;
            }
        }
    }
}
