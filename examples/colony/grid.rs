//! A grid that finds what is on a square, or near one.
//!
//! It is far too large to rebuild in each step or to copy into each checkpoint. A [`Watcher`] tells it
//! what has moved instead, and reports a rollback or a load like any other change.
//!
//! The order within a square depends on the frames that were played and abandoned, and so differs
//! between peers. No method lets that order out: where several entities fit, the lowest handle wins.

use crate::components::Pos;
use crate::land::Land;
use slotworld::prelude::*;
use std::iter;

pub struct Grid {
    watcher: Watcher<Pos>,
    squares: Squares,
}

impl Grid {
    pub fn new(land: Land) -> Self {
        let side = land.side();
        let next = SideTable::with_capacity(land.max_entities());
        let squares = Squares { side, first: vec![None; side * side], next };
        Self { watcher: Watcher::new(), squares }
    }

    /// Brings the world's grid up to date. The first call also makes the watcher's room.
    pub fn update(world: &mut World) {
        world.resource_scope(|world, Self { watcher, squares }| {
            // Removals are reported first, so a slot has left its list before its next entity joins one.
            watcher.update(world, |entity, old, new| {
                if let Some(old) = old {
                    squares.remove(entity, *old);
                }
                if let Some(new) = new {
                    squares.insert(entity, *new);
                }
            });
        });
    }

    /// An entity on this square that fits.
    pub fn find(&self, pos: Pos, fits: impl Fn(Entity) -> bool) -> Option<Entity> {
        self.squares.list(pos).filter(|entity| fits(*entity)).min()
    }

    /// The nearest entity within `radius` steps that fits, and its square.
    pub fn nearest(&self, centre: Pos, radius: i16, fits: impl Fn(Entity) -> bool) -> Option<(Entity, Pos)> {
        let find = |x, y| {
            let pos = centre.offset(x, y);
            Some((self.find(pos, &fits)?, pos))
        };
        let on_ring = |r: i16| {
            (-r..r).find_map(|i| {
                find(i, -r).or_else(|| find(r, i)).or_else(|| find(-i, r)).or_else(|| find(-r, -i))
            })
        };
        find(0, 0).or_else(|| (1..=radius).find_map(on_ring))
    }
}

/// One linked list per square, so that any number of entities can share one without an allocation.
struct Squares {
    side: usize,
    first: Vec<Option<Entity>>,
    /// Each entity's successor in its list.
    next: SideTable<Option<Entity>>,
}

impl Squares {
    fn insert(&mut self, entity: Entity, pos: Pos) {
        let square = self.index(pos);
        self.next.insert(entity, self.first[square].replace(entity));
    }

    fn remove(&mut self, entity: Entity, pos: Pos) {
        let (square, next) = (self.index(pos), self.next.remove(entity).flatten());
        match self.list(pos).take_while(|other| *other != entity).last() {
            Some(previous) => _ = self.next.insert(previous, next),
            None => self.first[square] = next,
        }
    }

    fn list(&self, pos: Pos) -> impl Iterator<Item = Entity> {
        iter::successors(self.first[self.index(pos)], |entity| *self.next.get(*entity)?)
    }

    /// What lies outside the map counts to the edge.
    fn index(&self, pos: Pos) -> usize {
        let clamp = |coordinate: i16| (coordinate.max(0) as usize).min(self.side - 1);
        clamp(pos.y) * self.side + clamp(pos.x)
    }
}
