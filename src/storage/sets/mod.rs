//! Sets: typed state that some entities have outside their tables. Those are sparse components and
//! relations. Each set is a global, so it is lent to systems and copied to checkpoints as a resource is.

#[cfg(feature = "serde")]
mod edge_edits;
mod edges;
mod sparse;
#[cfg(feature = "serde")]
mod sparse_edits;

#[cfg(feature = "serde")]
pub(crate) use edges::EdgeLists;
pub(crate) use edges::{EdgeSet, End, Rules};
pub(crate) use sparse::SparseSet;
