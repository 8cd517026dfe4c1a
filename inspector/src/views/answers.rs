//! Passing each question to the view that answers it.

use super::protocol::Query;
use super::subject::Subject;
use super::{changes, detail, entities, memory};
use crate::failure::Failure;
use serde_json::Value;

impl Subject<'_> {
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
}
