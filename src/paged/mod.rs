//! Lists that know which of their pages were written, so that copies and hashes can skip the rest. They know no world.
//!
//! A list is cut into pages of rows, and each page has a stamp that names its content. A write makes the stamp
//! dirty. Before a list is compared or copied it is settled: its dirty pages get the next stamp of its clock.
//! A copy takes the source's stamps and clock along with the items. So if two lists have one clock and equal
//! stamps for a page, that page is equal, whatever has happened to either list in between.
//!
//! ```text
//! world        pages [ 1  1  7  1  -  1 ]      `-`: dirty, and 8 once it is settled
//! checkpoint   pages [ 1  1  4  1  1  1 ]      a capture copies pages 2 and 4
//! ```
//!
//! Comparing changes no stamp, so any number of checkpoints, observers and caches can follow one list.
//!
//! A `Copier` fills a checkpoint's lists. Given a `History`, it keeps the pages that it replaces, and can put them
//! back.
#![cfg_attr(not(feature = "serde"), allow(dead_code, reason = "most of it serves snapshots"))]

#[cfg(feature = "serde")]
mod audit;
mod changed;
#[cfg(feature = "serde")]
mod chunks;
#[cfg(feature = "serde")]
mod cloner;
#[cfg(feature = "serde")]
mod copier;
#[cfg(feature = "serde")]
mod history;
mod index;
mod joint;
mod levels;
mod page_size;
mod paged_vec;
mod queue;
mod records;
mod stamped_vec;
mod stamps;
mod sums;
mod tree;

#[cfg(feature = "serde")]
pub(crate) use audit::{AUDIT_BYTES, Allowance, Audit, AuditCursors, Taken};
#[cfg(feature = "serde")]
pub(crate) use changed::have_same_rows;
pub(crate) use changed::{Changed, Version};
#[cfg(feature = "serde")]
pub(crate) use cloner::{Cloner, Copied, Unweighed};
#[cfg(feature = "serde")]
pub(crate) use copier::Copier;
#[cfg(feature = "serde")]
pub(crate) use history::{History, Measures};
#[cfg(feature = "serde")]
pub(crate) use index::PAGE_SLOTS;
pub(crate) use index::PagedIndex;
pub(crate) use joint::JointStamp;
#[cfg(feature = "serde")]
pub(crate) use joint::Seal;
pub(crate) use page_size::{PAGE_ROWS, PageSize};
pub use paged_vec::PagedVec;
pub(crate) use queue::Queue;
pub(crate) use records::{List, RecordId, Records};
pub(crate) use stamped_vec::StampedVec;
#[cfg(feature = "serde")]
pub(crate) use stamps::Hashed;
pub(crate) use stamps::{EachStamps, Stamps};
#[cfg(feature = "serde")]
pub(crate) use sums::{PageSums, SUM_ROWS};
