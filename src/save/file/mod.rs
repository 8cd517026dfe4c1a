//! Saves in files, writers and readers.

mod access;
mod autosave;
mod calls;
mod replace;
mod temporary;

pub use autosave::Autosave;
pub use calls::write_save;
