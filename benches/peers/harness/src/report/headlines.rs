//! The few rows that the manual shows, under titles that need no knowledge of the benchmark.

use super::results::Report;
use crate::measure::{Row, Score};
use crate::verdict::{exactly_named, fastest_peer};

/// A title, a workload, a size, and the contender that stands for slotworld.
const HEADLINES: &[(&str, &str, u32, &str)] = &[
    ("Spawn one by one", "spawn", 10_000, "slotworld"),
    ("Spawn a batch", "spawn_batch", 10_000, "slotworld"),
    ("Iterate with for_each", "for_each", 10_000, "slotworld"),
    ("Iterate with for_each", "for_each", 1_000_000, "slotworld"),
    ("Iterate over 26 small tables", "fragmented", 520, "slotworld"),
    ("Heavy loop on 2 threads", "heavy", 10_000, "slotworld"),
    ("Random get on the world", "world_get", 10_000, "slotworld"),
    ("Random get through a query", "query_get", 10_000, "slotworld"),
    ("Insert and remove, in tables", "insert_remove", 10_000, "slotworld"),
    ("Insert and remove, sparse", "insert_remove", 10_000, "slotworld-sparse-mut"),
    ("Change a relation's target", "relation_retarget", 10_000, "slotworld"),
    ("Replace 2% and move all", "churn_singly", 100_000, "slotworld"),
    ("Run small systems", "systems", 20, "slotworld"),
    ("Copy the world", "capture", 100_000, "slotworld"),
    ("Roll back 8 frames, all moving", "rollback", 20_000, "slotworld"),
    ("Roll back 8 frames, 1% moving", "still_rollback", 200_000, "slotworld"),
    ("Save", "save", 100_000, "slotworld"),
    ("Load", "load", 100_000, "slotworld"),
    ("Memory", "memory", 1_000_000, "slotworld"),
];

pub(super) struct Headline<'a> {
    pub title: &'static str,
    pub row: &'a Row,
    pub ours: &'a Score,
    pub peer: &'a Score,
    pub limit: Option<&'a Score>,
}

impl Headline<'_> {
    /// The fastest peer's figure divided by ours.
    pub(super) fn ratio(&self) -> f64 {
        self.peer.value / self.ours.value
    }
}

impl Report {
    /// The headlines for which both slotworld and a peer ran.
    pub(super) fn headlines(&self) -> impl Iterator<Item = Headline<'_>> {
        HEADLINES.iter().filter_map(|&(title, workload, size, ours)| {
            let row = self.rows.iter().find(|row| row.workload.name == workload && row.size == size)?;
            let (ours, peer) = (exactly_named(row, ours)?, fastest_peer(row)?);
            Some(Headline { title, row, ours, peer, limit: exactly_named(row, "limit") })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workloads::WORKLOADS;

    #[test]
    fn every_headline_is_a_row_of_the_benchmark() {
        for (title, name, size, _) in HEADLINES {
            assert!(WORKLOADS.iter().any(|it| it.name == *name && it.sizes.contains(size)), "{title}");
        }
    }
}
