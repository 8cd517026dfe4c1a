//! [`Subject`]: the world that the page looks at, or the two that it compares.

use super::comparison::Comparison;
use crate::values::Reader;
use slotworld::{Schema, World};

pub(crate) struct Subject<'a> {
    pub(crate) schema: &'a Schema,
    /// One world or two, each with its title. Lists show the last.
    pub(crate) sides: Vec<(String, &'a World)>,
    /// How the two differ.
    pub(crate) comparison: Option<&'a Comparison>,
    /// The size of the largest value that is shown, in bytes. Only a running game needs one, since it waits.
    pub(crate) value_limit: Option<usize>,
    pub(crate) is_editable: bool,
}

impl<'a> Subject<'a> {
    pub(super) fn world(&self) -> &'a World {
        self.sides[self.sides.len() - 1].1
    }

    pub(super) fn titles(&self) -> Vec<&str> {
        self.sides.iter().map(|(title, _)| &**title).collect()
    }

    pub(super) fn reader(&self) -> Reader<'a> {
        Reader::new(self.schema, self.value_limit)
    }
}
