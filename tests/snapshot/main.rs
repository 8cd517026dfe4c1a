//! Saves, checkpoints, merges, diffs and the text form.

mod bad_files;
mod determinism;
mod diff;
mod evolution;
mod files;
mod game;
mod golden;
mod limits;
mod merge;
mod raw;
mod rollback;
mod schema;
mod text;
mod text_formats;
mod values;
