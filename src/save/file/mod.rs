//! Saves in files, writers and readers.

mod calls;
mod replace;
mod temporary;
