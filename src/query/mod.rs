//! Typed access to columns: iterators, slices, lookups and parallel loops.

mod borrow;
mod compound;
mod data;
mod filter;
mod iter;
mod named;
mod parallel;
mod set;
mod view;

pub(crate) use borrow::Borrow;
pub use compound::Has;
pub(crate) use data::{Loan, Row, aliased};
pub use data::{QueryData, ReadOnlyData};
pub(crate) use filter::Clause;
pub use filter::{IncludeDisabled, OnlyDisabled, Or, QueryFilter, With, Without};
pub use iter::QueryIter;
#[cfg(feature = "parallel")]
pub(crate) use iter::Span;
pub use named::{Named, QueryStruct};
#[cfg(feature = "parallel")]
pub(crate) use parallel::Rest;
pub(crate) use set::SetColumns;
pub use view::Query;
