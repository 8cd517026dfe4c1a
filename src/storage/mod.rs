//! Tables, columns and bundles.
//!
//! ```text
//!                table 0      table 1      table 2 (spare)
//! entities      [a, b | c]    [d]          []                 `|`: enabled rows end here
//! store of Pos  [p, p,  p]    [p]          []
//! store of Vel  [v, v,  v]    []           []                 table 1 has no `Vel`
//! ```
//!
//! A store has one column for every table, empty where the table lacks its type. A lookup is thus
//! slot, column, row, and a missing component fails the row's bounds check.
//!
//! A table's position is its rank, which it gets when its first entity arrives. The order of the
//! ranked tables is game state. The spares after them only hold memory.

mod batch;
mod bundle;
mod capacity;
mod component;
mod globals;
mod id_map;
#[cfg(feature = "serde")]
mod replace;
mod rows;
mod spawn;
mod state;
mod store;
mod table;
mod tables;

pub use bundle::{Bundle, BundleColumns};
pub use component::Component;
pub(crate) use globals::{BufferUsage, Global, Globals};
pub(crate) use id_map::{IdMap, type_key};
pub use spawn::{Spawned, Spawner};
pub(crate) use state::Storage;
pub(crate) use store::{Store, Stores, Types, columns_mut, columns_of};
pub(crate) use table::Table;
