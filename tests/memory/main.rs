//! The memory that loads, merges and texts take.

mod heap;
mod texts;
mod untrusted;
