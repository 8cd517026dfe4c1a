//! What release 0.1.1 wrote and answered, for every kind of state and every odd shape. `format_3.rs` has the
//! same for what release 0.2.0 added.
//!
//! The files `tests/golden/0.1.1-*` and the expected values here were recorded from a build of that release,
//! unless a test says otherwise. Players keep such files and peers compare such digests, so none of them is ever
//! recorded again. Their formats are no longer written, so today's bytes are compared with a conversion of theirs.

#![cfg(feature = "serde")]

#[macro_use]
mod pinned;

mod budgets;
#[path = "../common/conversions.rs"]
mod conversions;
mod diffs;
mod format_3;
mod formats;
mod game;
mod hashed;
mod kinds;
mod migrations;
mod shapes;
mod states;
