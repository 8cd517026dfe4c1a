//! Saves in files, writers and readers.

mod autosave;
mod calls;
mod replace;
mod temporary;

pub use autosave::Autosave;
