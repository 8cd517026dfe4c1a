//! The memory that loads, merges, texts and deltas take, and that the followers of a world keep.

mod defaults;
mod followers;
mod heap;
mod history;
mod mods;
mod parts;
mod texts;
mod untrusted;
