//! What slotworld aims for on a workload.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// The named library, in its fastest variant, takes at least this many times as long.
    Times(f64, &'static str),
    /// Every peer takes at least this many times as long.
    TimesFastest(f64),
    /// slotworld takes at most this many percent longer than the contender of exactly this name.
    Within(f64, &'static str),
    /// slotworld's figure is no higher than this.
    AtMost(f64),
}

/// A target, with the contender that has to meet it and the size that it is for.
#[derive(Clone, Copy, Debug)]
pub struct Aim {
    pub target: Target,
    /// The variant of slotworld that is judged, if it is not the plain one.
    pub variant: Option<&'static str>,
    /// The only size that is judged, if the workload's other sizes have other targets.
    pub size: Option<u32>,
}

impl Aim {
    pub(crate) const fn new(target: Target) -> Self {
        Self { target, variant: None, size: None }
    }

    pub(crate) const fn at(size: u32, target: Target) -> Self {
        Self { size: Some(size), ..Self::new(target) }
    }

    pub(crate) const fn of(variant: &'static str, target: Target) -> Self {
        Self { variant: Some(variant), ..Self::new(target) }
    }
}

impl fmt::Display for Aim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.variant {
            Some(variant) => write!(f, "{} for {variant}", self.target),
            None => self.target.fmt(f),
        }
    }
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
