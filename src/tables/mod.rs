//! Entities and their components: the entity table, tables, stores and bundles.
//!
//! ```text
//!                table 0      table 1      table 2 (spare)
//! entities      [a, b | c]    [d]          []                 `|`: enabled rows end here
//! store of Pos  [p, p,  p]    [p]          []
//! store of Vel  [v, v,  v]    []           []                 table 1 has no `Vel`
//! ```
//!
//! A store has one column for every table, empty where the table lacks its type. A lookup thus goes
//! from slot to column to row, and a missing component fails the row's bounds check. The store of a rare type in a
//! world of many tables leaves the empty columns out.
//!
//! A table gets its rank, which is also its position, when its first entity arrives. The order of the
//! ranked tables is game state. The spares after them only hold memory.
//!
//! Other modules can read all of this, but cannot reach into it. A slot is written by
//! `EntityTable::slot_mut`, and a column through `TypedStore::column_mut` or a `ColumnsMut`.
//!
//! A table's list of entities has stamps that every move of a row marks. Each of its columns has stamps of its own,
//! which are marked when a value is handed out mutably. So a column's content is named by the two together.

mod batch;
mod builder;
mod bundle;
mod bundle_struct;
mod by_table;
mod capacity;
#[cfg(feature = "serde")]
mod codec;
#[cfg(feature = "serde")]
mod compare;
#[cfg(feature = "serde")]
mod copy;
mod demand;
#[cfg(feature = "serde")]
mod edits;
mod entity_table;
mod gather;
mod id_map;
mod ids;
mod joined;
mod lent_store;
mod overrides;
mod ranks;
#[cfg(feature = "serde")]
mod raw;
#[cfg(feature = "serde")]
mod raw_rows;
#[cfg(feature = "serde")]
mod raw_runs;
#[cfg(feature = "serde")]
mod replace;
mod rows;
mod slips;
mod spawn;
#[cfg(feature = "serde")]
mod stacks;
mod stamps;
mod storage;
mod store;
mod stores;
mod table;
#[cfg(feature = "serde")]
mod tagged_rows;

pub use builder::EntityBuilder;
pub(crate) use builder::ValueBuffer;
pub use bundle::{Bundle, BundleColumns};
pub use bundle_struct::BundleStruct;
pub(crate) use by_table::{Columns, ColumnsMut};
#[cfg(feature = "serde")]
pub(crate) use codec::{
    Codec, Coder, InStyle, Item, Shown, Source, Values, collected, unpack, unzip, values,
};
#[cfg(feature = "serde")]
pub(crate) use compare::{Column, Comparer, Listing, stretches};
#[cfg(feature = "serde")]
pub(crate) use copy::{CopyColumn, cloning, rebuilding};
pub(crate) use demand::FollowsSlots;
#[cfg(feature = "serde")]
pub(crate) use edits::{Journal, SlotState, TableEditor};
pub(crate) use entity_table::{EntityTable, Places};
pub(crate) use id_map::{IdMap, key_bit, type_key};
pub(crate) use ids::{Place, StoreId, TableId};
pub use joined::{JoinBundles, Joined};
pub(crate) use lent_store::LentStore;
pub(crate) use overrides::{NewRow, Overrides};
#[cfg(feature = "serde")]
pub(crate) use raw::{Packing, RawStore, Stored};
#[cfg(feature = "serde")]
pub(crate) use raw_rows::RawColumn;
#[cfg(feature = "serde")]
pub use raw_runs::{RunTimeLookup, RunTimeSpawner};
#[cfg(feature = "serde")]
pub(crate) use replace::{BYTES_PER_STAMPS, SavedRows, bytes_for_places};
pub(crate) use slips::{Asked, SparseSets, expect_no_nested_bundle, sparse_key, stop_at};
pub use spawn::{Spawned, Spawner};
#[cfg(feature = "serde")]
pub(crate) use stacks::Stacks;
pub(crate) use storage::{Layout, Storage};
pub use store::Component;
pub(crate) use store::{Store, TypedStore};
#[cfg(feature = "serde")]
pub(crate) use stores::TypeInfo;
pub(crate) use stores::Types;
pub(crate) use table::Table;
#[cfg(feature = "serde")]
pub(crate) use table::TableSums;
