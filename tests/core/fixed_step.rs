//! `FixedStep`.

use crate::support::*;
use slotworld::FixedStep;
use std::time::Duration;

const STEP: Duration = Duration::from_millis(10);

#[test]
fn leftover_time_carries_over_without_drift() {
    let mut clock = FixedStep::new(STEP);
    let steps: u32 = (0..10_000).map(|_| clock.advance(Duration::from_micros(6_999))).sum();
    assert_eq!((steps, clock.alpha(), clock.step()), (6_999, 0.0, STEP));
    assert_eq!((clock.advance(STEP / 4), clock.alpha()), (0, 0.25));
}

#[test]
fn time_beyond_the_most_steps_is_dropped() {
    let mut clock = FixedStep::new(STEP).max_steps(3);
    assert_eq!([STEP * 100, Duration::ZERO, Duration::MAX].map(|time| clock.advance(time)), [3, 0, 3]);
    assert_eq!(FixedStep::new(STEP).advance(STEP * 100), 8);
}

#[test]
fn a_step_of_zero_is_refused() {
    assert_mentions(panic_message(|| FixedStep::new(Duration::ZERO)), &["longer than zero"]);
}
