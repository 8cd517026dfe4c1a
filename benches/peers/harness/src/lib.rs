//! What all contenders share: the data, the workloads, the timing loop and the reports.
//!
//! A [`Contender`] answers a [`Job`] with a [`Trial`]. It builds the trial with a function from
//! [`drive`], which fixes the inputs and the checksum, and supplies only the calls into its library.

pub mod data;
pub mod drive;
pub mod heap;
pub mod measure;
pub mod report;
pub mod target;
pub mod workloads;

mod contender;
mod job;
mod random;
mod verdict;

pub use contender::{Contender, Role, Trial};
pub use job::{Job, Loop, Uneven};
