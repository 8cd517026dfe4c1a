//! [`Extras`]: what a game shows beside its world.

use slotworld::{CheckpointRing, Schedule};

/// What a game lends to [`Inspector::poll_with`](crate::Inspector::poll_with) beside its world. Making one costs
/// nothing, so make it anew in each frame.
#[derive(Debug, Default)]
#[must_use]
pub struct Extras<'a> {
    pub(super) schedule: Option<&'a Schedule>,
    pub(super) ring: Option<&'a CheckpointRing>,
}

impl<'a> Extras<'a> {
    /// Nothing beside the world.
    pub fn new() -> Self {
        Self::default()
    }

    /// Shows this schedule's systems by stage. They have times once [`Schedule::set_timing`] is on.
    pub fn schedule(self, schedule: &'a Schedule) -> Self {
        Self { schedule: Some(schedule), ..self }
    }

    /// Gives the page a slider over this ring's frames. The page looks at copies, and never restores the world.
    pub fn ring(self, ring: &'a CheckpointRing) -> Self {
        Self { ring: Some(ring), ..self }
    }
}
