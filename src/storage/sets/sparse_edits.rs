//! A sparse set as rows that can be edited.

use super::sparse::{SparseSet, indexed};
use crate::handle::Entity;
use crate::storage::component::Component;
use crate::storage::edits::{SparseRows, Stacks};
use crate::support::stamps::Version;

impl<T: Component> SparseRows for SparseSet<T> {
    fn members(&self) -> &[Entity] {
        &self.entities
    }

    fn version(&self) -> Version<'_> {
        self.entities.version()
    }

    fn row_of(&self, entity: Entity) -> Option<usize> {
        self.row(entity)
    }

    fn push_row(&mut self, entity: Entity, stacks: &mut Stacks) {
        self.insert(entity, stacks.take());
    }

    fn pop_row(&mut self, stacks: &mut Stacks) -> Entity {
        let last = *self.entities.last().expect("the set has a row");
        self.remove(last).into_iter().for_each(|value| stacks.put(value));
        last
    }

    fn swap_rows(&mut self, a: usize, b: usize) {
        self.entities.swap(a, b);
        self.values.swap(a, b);
        for row in [a, b] {
            self.index.set(self.entities[row].0, indexed(row));
        }
    }

    fn replace_value(&mut self, row: usize, stacks: &mut Stacks) {
        self.entities.stamps().mark(row);
        let old = core::mem::replace(&mut self.values[row], stacks.take());
        stacks.put(old);
    }
}
