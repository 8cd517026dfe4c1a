//! Turning real time into a whole number of fixed steps.

use core::time::Duration;

/// Says how many fixed steps to run for the time that has passed. It belongs to the engine's loop,
/// not to the game's state.
///
/// ```
/// use slotworld::FixedStep;
/// use std::time::Duration;
///
/// let mut clock = FixedStep::new(Duration::from_millis(10));
/// assert_eq!(clock.advance(Duration::from_millis(25)), 2);
/// assert_eq!(clock.alpha(), 0.5);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FixedStep {
    step: Duration,
    max_steps: u32,
    behind: Duration,
}

impl FixedStep {
    /// A clock with steps of this length, and at most 8 of them per call.
    ///
    /// # Panics
    ///
    /// If `step` is zero.
    #[must_use]
    pub fn new(step: Duration) -> Self {
        assert!(!step.is_zero(), "a fixed step must be longer than zero");
        Self { step, max_steps: 8, behind: Duration::ZERO }
    }

    /// Sets the most steps per call. Time beyond them is dropped, so that a slow frame does not
    /// make the next one slower still.
    #[must_use]
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// The length of a step.
    #[must_use]
    pub fn step(&self) -> Duration {
        self.step
    }

    /// Adds the time since the last call, and returns the number of steps that are due.
    #[must_use = "run this many steps"]
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        const NANOS: u128 = 1_000_000_000;
        let (behind, step) = (self.behind.as_nanos() + elapsed.as_nanos(), self.step.as_nanos());
        self.behind = Duration::new((behind % step / NANOS) as u64, (behind % step % NANOS) as u32);
        (behind / step).min(self.max_steps.into()) as u32
    }

    /// How far the next step has come, from 0 to 1, for drawing between two states.
    #[must_use]
    pub fn alpha(&self) -> f32 {
        self.behind.div_duration_f32(self.step)
    }
}
