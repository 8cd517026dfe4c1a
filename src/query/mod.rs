//! Typed access to columns: iterators, slices, lookups and parallel loops.

mod compound;
mod data;
mod filter;
mod fold;
mod has;
mod iter;
mod named;
mod parallel;
mod set;
mod span;
mod sparse;
mod view;

pub(crate) use data::{Borrow, Loan, aliased};
pub use data::{QueryData, ReadOnlyData};
pub(crate) use filter::Clause;
pub use filter::{IncludeDisabled, OnlyDisabled, Or, QueryFilter, With, Without};
pub use has::Has;
pub use iter::QueryIter;
pub use named::{Named, QueryStruct};
pub(crate) use set::SetColumns;
pub use sparse::MaybeSparse;
pub use view::Query;
#[cfg(feature = "parallel")]
pub(crate) use {parallel::Rest, span::Span};
