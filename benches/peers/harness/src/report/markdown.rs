//! The tables for the documentation.

use super::figures::{figure, grouped, heap_per_item};
use super::results::Report;
use crate::contender::Role;
use crate::measure::{Row, Score};
use crate::workloads::Metric;

impl Report {
    /// The short table of the manual.
    pub fn overview(&self) -> String {
        let rows = self.headlines().map(|it| {
            [
                it.title.into(),
                grouped(it.row.size),
                it.row.workload.unit.label.into(),
                figure(it.ours.value),
                format!("{} ({})", figure(it.peer.value), it.peer.contender.name),
                it.limit.map(|limit| figure(limit.value)).unwrap_or_default(),
            ]
        });
        table(["Workload", "Size", "Unit", "slotworld", "Fastest peer", "Hand-written"], rows.collect())
            .unwrap_or_default()
    }

    /// A table of the comparisons and a table of growth. One with no rows is left out.
    pub fn markdown(&self) -> String {
        let (growth, compared): (Vec<_>, Vec<_>) = self.rows.iter().partition(|row| row.workload.is_growth());
        let tables = [
            table(
                ["Workload", "Size", "Unit", "slotworld", "Allocations", "Peers", "Yardsticks"],
                compared.into_iter().map(comparison_cells).collect(),
            ),
            table(
                ["Workload", "Size", "Unit", "slotworld", "To first size", "Bytes each", "Yardsticks"],
                growth.into_iter().map(|row| self.growth_cells(row)).collect(),
            ),
        ];
        tables.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn growth_cells(&self, row: &Row) -> [String; 7] {
        let growth = self.growth(row).map(|growth| format!("{growth:.2}×"));
        let heap = row.subject().and_then(|score| heap_per_item(row, score));
        let heap = heap.map(|[held, peak]| format!("{held}, peak {peak}"));
        cells(row, [growth.unwrap_or_default(), heap.unwrap_or_default()])
    }
}

fn comparison_cells(row: &Row) -> [String; 7] {
    let counted = row.subject().filter(|_| row.workload.metric != Metric::Heap);
    let allocations = counted.map(|score| score.allocations.to_string());
    cells(row, [allocations.unwrap_or_default(), others(row, Role::Peer)])
}

fn cells(row: &Row, [fifth, sixth]: [String; 2]) -> [String; 7] {
    let workload = row.workload;
    [
        format!("`{}`: {}", workload.name, workload.about),
        grouped(row.size),
        workload.unit.label.into(),
        row.subject().map(|score| value(row, score)).unwrap_or_default(),
        fifth,
        sixth,
        others(row, Role::Reference),
    ]
}

fn table<const N: usize>(head: [&str; N], rows: Vec<[String; N]>) -> Option<String> {
    let body: String = rows.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    (!rows.is_empty()).then(|| format!("| {} |\n{}|\n{body}", head.join(" | "), "|---".repeat(N)))
}

fn value(row: &Row, score: &Score) -> String {
    match row.workload.metric {
        Metric::Median => format!("median {}, p99 {}", figure(score.value), figure(score.p99)),
        Metric::Minimum | Metric::Heap => figure(score.value),
    }
}

/// The contenders in a role, fastest first.
fn others(row: &Row, role: Role) -> String {
    let mut scores: Vec<_> = row.scores.iter().filter(|score| score.contender.role == role).collect();
    scores.sort_by(|a, b| a.value.total_cmp(&b.value));
    let entry = |score: &Score| {
        let ratio = row.ratio(score).map(|ratio| format!(" ({ratio:.2}×)")).unwrap_or_default();
        format!("{} {}{ratio}", score.contender.name, value(row, score))
    };
    scores.into_iter().map(entry).collect::<Vec<_>>().join("; ")
}
