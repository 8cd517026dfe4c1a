//! [`Arena`] and its iterators.

mod dense;
mod iter;
#[cfg(feature = "serde")]
mod saved;
mod slots;

pub use dense::Arena;
pub use iter::{Drain, IntoIter, Iter, IterMut};
pub(crate) use slots::Rows;
