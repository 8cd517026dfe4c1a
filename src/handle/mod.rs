//! Handles, and the structures that are indexed by their slots.

mod key;
mod paged_index;
mod parse;
mod records;
#[cfg(feature = "serde")]
mod saved;
#[cfg(feature = "serde")]
mod saved_slots;
mod side_table;
mod side_table_iter;
mod slot;
mod typed;

pub(crate) use key::Key;
#[cfg(feature = "serde")]
pub(crate) use paged_index::PAGE_SLOTS;
pub(crate) use paged_index::PagedIndex;
pub use parse::ParseHandleError;
pub(crate) use records::{List, RecordId, Records};
#[cfg(feature = "serde")]
pub(crate) use saved::{ENTITY_NAME, HANDLE_NAME};
#[cfg(feature = "serde")]
pub(crate) use saved_slots::SlotsBuilder;
pub use side_table::SideTable;
pub use side_table_iter::{SideTableIntoIter, SideTableIter, SideTableIterMut};
pub(crate) use slot::{MAX_SLOTS, Slot};
pub use typed::{Entity, Handle};
