//! Whether a row shows that a target is met.

use crate::contender::Role;
use crate::measure::{Row, Score};
use crate::target::{Aim, Target};

/// A target held against a row.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub met: bool,
    /// The other contender's figure divided by the judged one's, if the target compares two.
    pub ratio: Option<f64>,
}

impl Aim {
    /// `None` if the row lacks a contender that the target needs.
    pub fn judge(self, row: &Row, every_peer_ran: bool) -> Option<Verdict> {
        let ours = self.variant.map_or(row.subject(), |name| exactly_named(row, name))?.value;
        let (needed, against) = match self.target {
            Target::AtMost(most) => return Some(Verdict { met: ours <= most, ratio: None }),
            Target::Times(ratio, name) => (ratio, fastest_named(row, name)?),
            Target::Within(percent, name) => (100.0 / (100.0 + percent), exactly_named(row, name)?),
            Target::TimesFastest(ratio) => (ratio, fastest_peer(row).filter(|_| every_peer_ran)?),
        };
        Some(Verdict { met: against.value >= needed * ours, ratio: Some(against.value / ours) })
    }
}

pub(crate) fn fastest_peer(row: &Row) -> Option<&Score> {
    fastest(row.scores.iter().filter(|score| score.contender.role == Role::Peer))
}

pub(crate) fn exactly_named<'a>(row: &'a Row, name: &str) -> Option<&'a Score> {
    row.scores.iter().find(|score| score.contender.name == name)
}

fn fastest_named<'a>(row: &'a Row, name: &str) -> Option<&'a Score> {
    fastest(row.scores.iter().filter(|score| score.contender.answers_to(name)))
}

fn fastest<'a>(scores: impl Iterator<Item = &'a Score>) -> Option<&'a Score> {
    scores.min_by(|a, b| a.value.total_cmp(&b.value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contender::Contender;
    use crate::heap::Usage;
    use crate::workloads::WORKLOADS;

    fn score(name: &'static str, role: Role, value: f64) -> Score {
        let contender = Contender { name, role, enter: |_, _| None };
        let heap = Usage { allocations: 0, held: 0, peak: 0 };
        Score { contender, value, p99: value, allocations: 0.0, heap, checksum: 0 }
    }

    #[test]
    fn a_variant_is_judged_by_its_own_figure() {
        let scores = vec![
            score("slotworld", Role::Subject, 8.0),
            score("slotworld-other", Role::Reference, 2.0),
            score("peer", Role::Peer, 6.0),
            score("peer-faster", Role::Peer, 4.0),
        ];
        let row = Row { workload: &WORKLOADS[0], size: 1, scores };
        let judge = |aim: Aim| aim.judge(&row, true).map(|verdict| (verdict.met, verdict.ratio));
        assert_eq!(judge(Aim::new(Target::Times(2.0, "peer"))), Some((false, Some(0.5))));
        assert_eq!(judge(Aim::of("slotworld-other", Target::Times(2.0, "peer"))), Some((true, Some(2.0))));
        assert_eq!(
            judge(Aim::of("slotworld-other", Target::Within(0.0, "slotworld"))),
            Some((true, Some(4.0)))
        );
        assert_eq!(judge(Aim::of("slotworld-absent", Target::Times(2.0, "peer"))), None);
    }
}
