//! slotworld's C interface. cbindgen makes `include/slotworld.h` from this crate, comments included.
//!
//! Each function has three parts. `guard` turns its result or its panic into a status. One `unsafe` block turns its
//! pointers into references, through `pointers.rs`. The rest is safe code on the library's public API.
//!
//! # Safety
//!
//! Every `unsafe` function has the one contract that `header/top.h` states, and that the comments call *the contract*:
//! a pointer is null or points to as much as its parameter says, a handle has not been freed, and no other thread uses
//! a handle that a call takes without `const`. Everything else is checked.

#![allow(non_camel_case_types, reason = "the types have their names in C")]
#![allow(clippy::missing_safety_doc, reason = "the functions share one contract")]

// The header has the functions in this order.
mod status;

mod schema;

mod types;

mod world;

mod entities;

mod values;

mod query;

mod links;

mod pools;

mod schedule;

mod commands;

mod buffer;

mod saves;

mod scenes;

mod rollback;

mod follow;

mod diagnose;

mod inspector;

mod copy_out;

mod lookups;
mod pointers;

mod runs;

mod threads;

pub use buffer::*;
pub use commands::*;
pub use diagnose::*;
pub use entities::*;
pub use follow::*;
pub use inspector::*;
pub use links::*;
pub use pools::*;
pub use query::*;
pub use rollback::*;
pub use saves::*;
pub use scenes::*;
pub use schedule::*;
pub use schema::*;
pub use status::*;
pub use types::*;
pub use values::*;
pub use world::*;
