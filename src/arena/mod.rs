//! [`Arena`] and its iterators.

mod collect;
mod dense;
mod iter;
mod rows;
#[cfg(feature = "serde")]
mod saved;
#[cfg(feature = "serde")]
mod saved_slots;
mod slots;

pub use dense::Arena;
pub use iter::{Drain, IntoIter, Iter, IterMut};
pub(crate) use rows::Rows;
