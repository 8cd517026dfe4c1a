//! Handles, and the side table that an engine indexes by them.

mod key;
#[cfg(feature = "serde")]
mod names;
mod pool_id;
#[cfg(feature = "serde")]
mod saved;
mod side_table;
mod typed;

pub(crate) use key::{Key, MAX_SLOTS, Slot};
#[cfg(feature = "serde")]
pub(crate) use names::{Met, with_names};
pub use pool_id::PoolId;
#[cfg(feature = "serde")]
pub(crate) use saved::{ENTITY_NAME, HANDLE_NAME, SlotsBuilder, is_message_pack_or_cbor};
pub use side_table::{SideTable, SideTableIntoIter, SideTableIter, SideTableIterMut};
pub use typed::{Entity, Handle, ParseHandleError};
