//! Typed access to columns: iterators, slices, lookups and parallel loops.

mod compound;
mod data;
mod filter;
mod iter;
mod parallel;
mod view;

pub(crate) use data::{Borrow, aliased};
pub use data::{QueryData, ReadOnlyData};
pub(crate) use filter::Clause;
pub use filter::{IncludeDisabled, OnlyDisabled, Or, QueryFilter, With, Without};
pub(crate) use iter::Chunk;
pub use iter::QueryIter;
pub(crate) use parallel::Started;
pub use view::Query;
