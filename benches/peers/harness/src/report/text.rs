//! What the terminal shows.

use super::figures::{figure, grouped, heap_per_item};
use super::results::Report;
use crate::measure::{Row, Score};
use crate::workloads::Metric;

impl Report {
    /// One row, with a line for each contender.
    pub fn text(&self, row: &Row) -> String {
        let workload = row.workload;
        let mut lines = vec![
            format!("{} at {}: {}", workload.name, grouped(row.size), workload.about),
            format!("  {:<20} {:>16} {:>8} {:>12}", "", workload.unit.label, "ratio", "allocations"),
        ];
        lines.extend(row.scores.iter().map(|score| line(row, score)));
        if let Some(growth) = self.growth(row).filter(|_| workload.is_growth() && workload.target.is_none()) {
            lines.push(format!("  {growth:.2}× the figure at the first size"));
        }
        lines.extend(row.aims().map(|aim| format!("  target {aim}: {}", self.outcome(row, aim))));
        if !row.checksums_agree() {
            lines.push("  CHECKSUMS DIFFER".into());
        }
        lines.join("\n") + "\n"
    }

    /// The count of targets met, and a line for each miss.
    pub fn summary(&self) -> String {
        let aims = self.rows.iter().flat_map(|row| row.aims().map(move |aim| (row, aim)));
        let judged: Vec<_> =
            aims.filter_map(|(row, aim)| Some((row, aim, self.verdict(row, aim)?.met))).collect();
        let met = judged.iter().filter(|(.., met)| *met).count();
        let mut lines = vec![format!("{met} of {} targets met", judged.len())];
        for &(row, aim, _) in judged.iter().filter(|(.., met)| !met) {
            let (name, size) = (row.workload.name, grouped(row.size));
            lines.push(format!("  {name} at {size}, {aim}: {}", self.outcome(row, aim)));
        }
        lines.join("\n")
    }
}

fn line(row: &Row, score: &Score) -> String {
    let ratio = row.ratio(score).map(|ratio| format!("{ratio:.2}×")).unwrap_or_default();
    let (name, value) = (score.contender.name, figure(score.value));
    let mut line = format!("  {name:<20} {value:>16} {ratio:>8} {:>12}", score.allocations);
    if row.workload.metric == Metric::Median {
        line += &format!("   99th percentile {}", figure(score.p99));
    }
    if let Some([held, peak]) = heap_per_item(row, score).filter(|_| row.workload.is_growth()) {
        line += &format!("   heap bytes each: {held} held, {peak} at peak");
    }
    if !row.checksums_agree() {
        line += &format!("   checksum {:016x}", score.checksum);
    }
    line
}
