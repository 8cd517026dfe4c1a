//! The answers to the page's questions. They are the same for a running game, a past frame and a save.

mod answers;
mod changes;
mod comparison;
mod detail;
mod entities;
mod memory;
mod protocol;
mod subject;

pub(crate) use changes::Change;
pub(crate) use comparison::Comparison;
pub(crate) use memory::saved_sizes;
pub(crate) use protocol::{Backend, Moment, Query, Request, Status};
pub(crate) use subject::Subject;
