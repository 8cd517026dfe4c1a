//! Whether a row shows that a target is met.

use crate::contender::Role;
use crate::measure::{Row, Score};
use crate::target::Target;

/// A target held against a row.
#[derive(Clone, Copy, Debug)]
pub struct Verdict<'a> {
    pub met: bool,
    /// Whom slotworld was compared with.
    pub against: Option<&'a Score>,
}

impl Target {
    /// `None` if the row lacks a contender that the target needs.
    pub fn judge(self, row: &Row, every_peer_ran: bool) -> Option<Verdict<'_>> {
        let ours = row.subject()?.value;
        let (needed, against) = match self {
            Self::AtMost(most) => return Some(Verdict { met: ours <= most, against: None }),
            Self::Times(ratio, name) => (ratio, fastest_named(row, name)?),
            Self::Within(percent, name) => (100.0 / (100.0 + percent), fastest_named(row, name)?),
            Self::TimesFastest(ratio) => (ratio, fastest_peer(row).filter(|_| every_peer_ran)?),
        };
        Some(Verdict { met: against.value >= needed * ours, against: Some(against) })
    }
}

pub(crate) fn fastest_peer(row: &Row) -> Option<&Score> {
    fastest(row.scores.iter().filter(|score| score.contender.role == Role::Peer))
}

fn fastest_named<'a>(row: &'a Row, name: &str) -> Option<&'a Score> {
    fastest(row.scores.iter().filter(|score| score.contender.answers_to(name)))
}

fn fastest<'a>(scores: impl Iterator<Item = &'a Score>) -> Option<&'a Score> {
    scores.min_by(|a, b| a.value.total_cmp(&b.value))
}
