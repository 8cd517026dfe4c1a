//! Any serde type that survives JSON is state.
//!
//! Each type that a schema declares is much code to compile, so one type here has many of serde's forms.

#![cfg(feature = "serde")]

/// Gives each item the usual derives.
macro_rules! state {
    ($($item:item)*) => { $(#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)] $item)* };
}

mod bad_bytes;
mod everywhere;
mod formats;
mod forms;
mod handles;
mod long_columns;
mod maps;
mod migrations;
mod other_crates;
mod random;
