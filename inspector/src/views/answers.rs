//! Passing each question to the view that answers it.

use super::protocol::Query;
use super::subject::Subject;
use super::{changes, detail, entities, memory};
use crate::failure::Failure;
use serde_json::Value;
use slotworld::Entity;

/// A user can type anything in the place of one.
fn handle(typed: &str) -> Result<Entity, String> {
    typed.parse().map_err(|_| format!("“{typed}” cannot be the handle of an entity"))
}

impl Subject<'_> {
    pub(crate) fn answer(&self, query: &Query) -> Result<Value, Failure> {
        match query {
            Query::Entities(listing) => entities::list(self, listing),
            Query::Locate { id, listing } => entities::locate(self, handle(id)?, listing),
            Query::Entity { id, rows } => detail::entity(self, handle(id)?, *rows),
            Query::Resources => detail::resources(self),
            Query::Resource { name, rows } => Ok(detail::resource(self, name, *rows)),
            Query::Changes { page, filter } => Ok(changes::list(self, *page, filter)),
            Query::Memory => Ok(memory::report(self)),
        }
    }
}
