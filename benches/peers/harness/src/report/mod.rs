//! The results as text, as Markdown and as a chart.

mod chart;
mod markdown;
mod text;

use crate::measure::{Row, Score};
use crate::target::Verdict;

/// The rows of one run.
#[derive(Debug)]
pub struct Report {
    pub rows: Vec<Row>,
    /// If not, no peer can be called the fastest.
    pub every_peer_ran: bool,
}

impl Report {
    fn verdict<'a>(&self, row: &'a Row) -> Option<Verdict<'a>> {
        row.workload.target?.judge(row, self.every_peer_ran)
    }

    /// Such as "met (1.31×)". Empty if there is no target.
    fn outcome(&self, row: &Row) -> String {
        let Some(verdict) = self.verdict(row) else {
            return if row.workload.target.is_some() { "not judged" } else { "" }.into();
        };
        let word = if verdict.met { "met" } else { "missed" };
        match verdict.against.and_then(|score| row.ratio(score)) {
            Some(ratio) => format!("{word} ({ratio:.2}×)"),
            None => word.into(),
        }
    }

    /// slotworld's figure against its figure at the workload's first size.
    fn growth(&self, row: &Row) -> Option<f64> {
        let first = self.rows.iter().find(|other| other.workload.name == row.workload.name)?;
        Some(row.subject()?.value / first.subject()?.value)
    }
}

/// Heap bytes held and at the peak, for each entity or value, where the size counts those.
fn heap_per_item(row: &Row, score: &Score) -> Option<[String; 2]> {
    let unit = row.workload.unit;
    let per_item = |bytes: isize| figure(bytes as f64 / f64::from(row.size));
    (unit.per_item && unit.frames == 1).then(|| [score.heap.held, score.heap.peak].map(per_item))
}

/// Three significant digits, or all the digits before the point.
fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().take_while(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

/// With commas between the thousands.
fn grouped(number: u32) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
