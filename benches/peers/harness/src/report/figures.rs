//! Numbers as the reports print them.

use crate::measure::{Row, Score};

/// Heap bytes held and at the peak, for each entity or value, where the size counts those.
pub(super) fn heap_per_item(row: &Row, score: &Score) -> Option<[String; 2]> {
    let unit = row.workload.unit;
    let per_item = |bytes: isize| figure(bytes as f64 / f64::from(row.size));
    (unit.per_item && unit.frames == 1).then(|| [score.heap.held, score.heap.peak].map(per_item))
}

/// Three significant digits, or all the digits before the point.
pub(super) fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().take_while(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

/// With commas between the thousands.
pub(super) fn grouped(number: u32) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
