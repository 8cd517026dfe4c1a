//! Handles, and the slot table that arenas, pools and worlds share.

mod by_slot;
mod key;
mod list;
#[cfg(feature = "serde")]
mod saved;
mod side_table;
mod slots;
mod typed;

pub(crate) use by_slot::BySlot;
#[cfg(feature = "serde")]
pub(crate) use key::Key;
pub(crate) use list::{Links, List};
#[cfg(feature = "serde")]
pub(crate) use saved::{ENTITY_NAME, HANDLE_NAME, SlotsBuilder};
pub use side_table::SideTable;
pub(crate) use slots::{Place, Slots};
pub use typed::{Entity, Handle};
