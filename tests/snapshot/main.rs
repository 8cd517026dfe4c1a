//! Saves, checkpoints, merges, diffs and the text form.

mod autosave;
mod bad_files;
mod determinism;
mod diff;
mod digest;
mod digest_spec;
mod drift;
mod evolution;
mod files;
mod format_2;
mod game;
mod golden;
mod limits;
mod merge;
mod odd;
mod raw;
mod rollback;
mod schema;
mod sets;
mod shapes;
mod text;
mod text_formats;
mod upgrades;
mod values;
