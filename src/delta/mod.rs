//! Deltas: the difference between two states of a world, as bytes. docs/file-format.md specifies them.
//!
//! ```text
//! base, world --- Sender ---> header | manifest | parts | check --- Receiver ---> edits to a replica
//! ```
//!
//! The sender compares the two states in the pages whose write stamps differ, and writes only what is game state.
//! So a replica's memory can be laid out in any way. The receiver believes nothing: each of its edits keeps the world
//! sound, and is noted: in the tables' `Journal`, or for a state in the `UndoLog`. If one is refused, or the result has
//! the wrong digest, `Receiver::undo` takes them all back.
//!
//! `calls.rs` has the order of the parts: those of `tables.rs`, and then those of `states.rs`. A state is sent by its
//! view, in `rows.rs` or `pairs.rs`, or else whole. Each file has both the writing and the reading.

mod buffers;
mod calls;
mod header;
mod loops;
mod pairs;
mod receiver;
mod rows;
mod sender;
mod set_up;
mod states;
mod tables;
mod undo;

pub(crate) use header::correct_length;
