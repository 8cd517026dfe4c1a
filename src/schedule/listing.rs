//! [`ScheduledSystem`]: what a schedule tells about one of its systems.

use core::time::Duration;

/// One of the [systems of a schedule](crate::Schedule::systems).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScheduledSystem<'a> {
    /// Its name.
    pub name: &'a str,
    /// The [phase](crate::Schedule::add_phase) that it was added to, if any.
    pub phase: Option<&'a str>,
    /// Its stage, counted from 1 through the whole schedule, as in the [plan](crate::Schedule::plan). The systems of
    /// one stage can run side by side.
    pub stage: usize,
    /// How long it took in the last run. `None` if it did not run, or has no [timing](crate::Schedule::set_timing).
    pub time: Option<Duration>,
}
