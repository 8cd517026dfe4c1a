//! [`Subject`]: the world that the page looks at, or the two that it compares.

use super::changes::Comparison;
use super::protocol::Query;
use super::{changes, detail, entities, memory};
use crate::failure::Failure;
use crate::values::Reader;
use serde_json::Value;
use slotworld::{Schema, World};

/// The largest value that the page shows of a save or a past frame. No game waits for those.
pub(crate) const STILL_VALUE_LIMIT: usize = 8 << 20;

pub(crate) struct Subject<'a> {
    pub(crate) schema: &'a Schema,
    /// One world or two, each with its title. Lists show the last.
    pub(crate) sides: Vec<(String, &'a World)>,
    /// How the two differ.
    pub(crate) comparison: Option<&'a Comparison>,
    /// The size of the largest value that is shown, in bytes.
    pub(crate) value_limit: usize,
    pub(crate) is_editable: bool,
}

impl<'a> Subject<'a> {
    pub(crate) fn answer(&self, query: &Query) -> Result<Value, Failure> {
        match query {
            Query::Entities(listing) => entities::list(self, listing),
            Query::Entity { id, rows } => detail::entity(self, *id, *rows),
            Query::Resources => detail::resources(self),
            Query::Resource { name, rows } => Ok(detail::resource(self, name, *rows)),
            Query::Changes { page } => changes::list(self, *page),
            Query::Memory => Ok(memory::report(self)),
        }
    }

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
