//! The log from which `Schema::check_step` tells which system was the first to give another result.

use alloc::{boxed::Box, string::String, vec::Vec};

/// While a world has one, schedules run their systems one by one, and note the world's checksum after each.
/// `W` is always `World`, which is defined above this file.
pub(crate) struct SystemLog<W> {
    /// It gives `None` at a moment when the state is not whole, as inside a `resource_scope`.
    pub(crate) checksum: Box<dyn Fn(&W) -> Option<u64> + Send + Sync>,
    pub(crate) entries: Vec<LogEntry>,
}

#[derive(PartialEq, Eq)]
pub(crate) struct LogEntry {
    /// What has just run, or `None` for the code outside any schedule.
    pub(crate) system: Option<String>,
    pub(super) checksum: Option<u64>,
    /// What a phase's conditions have answered. That is their whole result, since they write nothing.
    pub(super) answer: Option<bool>,
}
