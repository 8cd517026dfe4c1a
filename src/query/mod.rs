//! Typed access to columns: iterators, slices, lookups and parallel loops.

mod borrow;
mod compound;
mod data;
mod filter;
mod iter;
mod lent;
mod named;
mod parallel;
mod view;

pub(crate) use borrow::Borrow;
pub use compound::Has;
pub use data::{QueryData, ReadOnlyData};
pub(crate) use data::{Row, aliased};
pub(crate) use filter::Clause;
pub use filter::{IncludeDisabled, OnlyDisabled, Or, QueryFilter, With, Without};
pub use iter::QueryIter;
#[cfg(feature = "parallel")]
pub(crate) use iter::Span;
pub(crate) use lent::{LentColumns, Loan, QuerySet};
pub use named::{Named, QueryStruct};
#[cfg(feature = "parallel")]
pub(crate) use parallel::Rest;
pub use view::Query;
