//! What slotworld aims for on a workload.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// The named library, in its fastest variant, takes at least this many times as long.
    Times(f64, &'static str),
    /// Every peer takes at least this many times as long.
    TimesFastest(f64),
    /// slotworld takes at most this many percent longer than the named contender.
    Within(f64, &'static str),
    /// slotworld's figure is no higher than this.
    AtMost(f64),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Times(ratio, name) => write!(f, "{ratio}× {name}"),
            Self::TimesFastest(ratio) => write!(f, "{ratio}× the fastest peer"),
            Self::Within(percent, name) => write!(f, "within {percent}% of {name}"),
            Self::AtMost(most) => write!(f, "at most {most}"),
        }
    }
}
