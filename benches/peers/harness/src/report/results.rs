//! The rows of one run, held against their targets.

use crate::measure::Row;
use crate::target::Aim;
use crate::verdict::Verdict;

/// The rows of one run.
#[derive(Debug)]
pub struct Report {
    pub rows: Vec<Row>,
    /// If not, no peer can be called the fastest.
    pub every_peer_ran: bool,
}

impl Report {
    pub(super) fn verdict(&self, row: &Row, aim: Aim) -> Option<Verdict> {
        aim.judge(row, self.every_peer_ran)
    }

    /// Such as "met (1.31×)".
    pub(super) fn outcome(&self, row: &Row, aim: Aim) -> String {
        let Some(verdict) = self.verdict(row, aim) else { return "not judged".into() };
        let word = if verdict.met { "met" } else { "missed" };
        match verdict.ratio {
            Some(ratio) => format!("{word} ({ratio:.2}×)"),
            None => word.into(),
        }
    }

    /// slotworld's figure against its figure at the workload's first size.
    pub(super) fn growth(&self, row: &Row) -> Option<f64> {
        let first = self.rows.iter().find(|other| other.workload.name == row.workload.name)?;
        Some(row.subject()?.value / first.subject()?.value)
    }
}
