//! Who takes part, and what they hand to the timing loop.

use crate::job::Job;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// How a contender's figure is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// slotworld. Every ratio is to this figure.
    Subject,
    /// Another library, or the usual way to do without one.
    Peer,
    /// A yardstick, such as the hand-written limit or a serial run. Never "the fastest peer".
    Reference,
}

/// One library, used in one way.
#[derive(Clone, Copy, Debug)]
pub struct Contender {
    /// The library's name, then after a hyphen the variant, if it has several.
    pub name: &'static str,
    pub role: Role,
    /// Sets up a job at a size, or declines it.
    pub enter: fn(Job, u32) -> Option<Trial>,
}

impl Contender {
    /// Whether `name` is this contender or the library that it is a variant of.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }
}

/// A job that is set up and ready to be timed.
pub struct Trial(Box<dyn Steps>);

impl Trial {
    /// A trial whose `run` can be repeated as it is.
    pub fn new<S: 'static>(
        state: S,
        run: impl FnMut(&mut S) + 'static,
        checksum: impl FnMut(&mut S) -> u64 + 'static,
    ) -> Self {
        Self::prepared(state, |_| (), run, checksum)
    }

    /// A trial that needs an untimed `prepare` before each sample.
    pub fn prepared<S: 'static>(
        state: S,
        prepare: impl FnMut(&mut S) + 'static,
        run: impl FnMut(&mut S) + 'static,
        checksum: impl FnMut(&mut S) -> u64 + 'static,
    ) -> Self {
        Self(Box::new(Parts { state, prepare, run, checksum }))
    }

    pub(crate) fn prepare(&mut self) {
        self.0.prepare();
    }

    pub(crate) fn time(&mut self, calls: u32) -> Duration {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(&mut self.0).timed_call();
        }
        start.elapsed()
    }

    pub(crate) fn checksum(&mut self) -> u64 {
        self.0.checksum()
    }
}

trait Steps {
    fn prepare(&mut self);
    /// Named so that a profiler can select it: `--toggle-collect='*timed_call*'`.
    fn timed_call(&mut self);
    fn checksum(&mut self) -> u64;
}

struct Parts<S, P, R, C> {
    state: S,
    prepare: P,
    run: R,
    checksum: C,
}

impl<S, P: FnMut(&mut S), R: FnMut(&mut S), C: FnMut(&mut S) -> u64> Steps for Parts<S, P, R, C> {
    fn prepare(&mut self) {
        (self.prepare)(&mut self.state);
    }

    fn timed_call(&mut self) {
        (self.run)(&mut self.state);
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&mut self.state)
    }
}
