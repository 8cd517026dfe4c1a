//! Typed access to columns: iterators, slices, lookups and parallel loops.

mod compound;
mod data;
mod filter;
mod fold;
mod iter;
mod parallel;
mod span;
mod sparse;
mod view;

pub(crate) use data::{Borrow, aliased};
pub use data::{QueryData, ReadOnlyData};
pub(crate) use filter::Clause;
pub use filter::{IncludeDisabled, OnlyDisabled, Or, QueryFilter, With, Without};
pub use iter::QueryIter;
pub use sparse::MaybeSparse;
pub use view::Query;
#[cfg(feature = "parallel")]
pub(crate) use {parallel::Rest, span::Span};
