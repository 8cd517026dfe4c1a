//! Shows a running [`slotworld`] game in the browser.
//!
//! Start an [`Inspector`], which prints the page's address, and poll it once a frame:
//!
//! ```
//! use slotworld::prelude::*;
//! use slotworld_inspector::Inspector;
//!
//! let (schema, mut world) = (Schema::new().component::<u32>("hp"), World::new());
//! let mut inspector = Inspector::start()?;
//! for _frame in 0..3 {
//!     inspector.poll(&schema, &mut world);
//!     world.tick();
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! [`Options`] turns on editing and pausing, and [`Extras`] shows a schedule and a ring of checkpoints. The package's
//! binary, `slotworld`, works on saves. The manual is `docs/inspector.md` in the repository.

#![forbid(unsafe_code)]

mod advice;
mod cli;
mod failure;
mod game;
mod http;
mod values;
mod views;

#[doc(hidden)]
pub use cli::run as run_command_line;
pub use game::{Extras, Inspector, Options};

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/inspector.md")]
struct Manual;
