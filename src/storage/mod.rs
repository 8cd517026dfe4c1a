//! Entities and their components: the entity table, tables, stores, bundles and sets.
//!
//! ```text
//!                table 0      table 1      table 2 (spare)
//! entities      [a, b | c]    [d]          []                 `|`: enabled rows end here
//! store of Pos  [p, p,  p]    [p]          []
//! store of Vel  [v, v,  v]    []           []                 table 1 has no `Vel`
//! ```
//!
//! A store has one column for every table, empty where the table lacks its type. A lookup thus goes
//! from slot to column to row, and a missing component fails the row's bounds check.
//!
//! A table gets its rank, which is also its position, when its first entity arrives. The order of the
//! ranked tables is game state. The spares after them only hold memory.
//!
//! Other modules can read all of this, but cannot reach into it. A slot is written by
//! `EntityTable::slot_mut`, and a column through `TypedStore::column_mut` or a `ColumnsMut`. `writes.rs` says how
//! those writes are stamped.

mod batch;
mod buffer;
mod builder;
mod bundle;
mod bundle_struct;
mod capacity;
mod component;
mod demand;
#[cfg(feature = "serde")]
mod edits;
mod entity_table;
mod gather;
mod globals;
mod id_map;
mod ids;
mod joined;
mod membership;
#[cfg(feature = "serde")]
mod raw;
#[cfg(feature = "serde")]
mod replace;
mod rows;
mod sets;
#[cfg(feature = "serde")]
mod signatures;
mod slips;
mod spawn;
mod spawner;
mod state;
mod store;
mod stores;
mod table;
mod tables;
#[cfg(feature = "serde")]
mod untyped;
#[cfg(feature = "serde")]
mod unzip;
mod writes;

pub(crate) use buffer::ValueBuffer;
pub use builder::EntityBuilder;
pub use bundle::{Bundle, BundleColumns};
pub use bundle_struct::BundleStruct;
pub use component::Component;
pub(crate) use demand::FollowsSlots;
#[cfg(feature = "serde")]
pub(crate) use edits::{Journal, Link, Lists, Pair, SlotState, SparseRows, Stacks, TableEditor};
pub(crate) use entity_table::EntityTable;
#[cfg(feature = "serde")]
pub(crate) use globals::GlobalId;
pub(crate) use globals::{Global, GlobalKind, Globals};
pub(crate) use id_map::{IdMap, type_key};
pub(crate) use ids::{Place, StoreId, TableId};
pub use joined::{JoinBundles, Joined};
pub(crate) use membership::{EntitySet, Marker};
#[cfg(feature = "serde")]
pub(crate) use raw::{Packing, Raw, RawStore};
#[cfg(feature = "serde")]
pub(crate) use replace::{CopyColumn, SavedRows};
#[cfg(feature = "serde")]
pub(crate) use sets::EdgeLists;
pub(crate) use sets::{EdgeSet, End, Rules, SparseSet};
pub(crate) use slips::{Asked, expect_no_nested_bundle, stop_at};
pub(crate) use spawn::NewRow;
pub use spawn::Spawned;
pub use spawner::Spawner;
pub(crate) use state::{Layout, Storage};
pub(crate) use store::{ColumnsMut, Store, TypedStore};
pub(crate) use stores::{StoresMut, Types};
pub(crate) use table::Table;
#[cfg(feature = "serde")]
pub(crate) use unzip::unzip;
