//! Tables, pools and other memory, against the room that they have.

use super::subject::Subject;
use serde_json::{Value, json};
use slotworld::{MemoryEntry, MemoryKind, SaveInfo};
use std::cmp::Reverse;

/// A world can have any number of tables. The page gets this many lines of each group, the largest first.
const MAX_LINES: usize = 300;

fn group_of(entry: &MemoryEntry) -> &'static str {
    match entry.kind {
        MemoryKind::Table => "Tables",
        MemoryKind::Pool => "Pools",
        _ => "Other memory",
    }
}

pub(super) fn report(subject: &Subject<'_>) -> Value {
    let sides = subject.sides.iter().map(|(title, world)| {
        let report = world.memory_report();
        let groups = ["Tables", "Pools", "Other memory"].map(|group| {
            let mut entries: Vec<_> = report.entries().iter().filter(|it| group_of(it) == group).collect();
            entries.sort_by_key(|it| Reverse(it.bytes));
            let lines: Vec<_> = entries.iter().take(MAX_LINES).map(|it| line(it)).collect();
            json!({ "title": group, "left_out": entries.len() - lines.len(), "lines": lines })
        });
        let bytes: usize = report.entries().iter().map(|it| it.bytes).sum();
        json!({ "title": title, "bytes": bytes, "groups": groups })
    });
    sides.collect()
}

fn line(MemoryEntry { kind, name, len, peak, capacity, bytes, growths, .. }: &MemoryEntry) -> Value {
    let kind = format!("{kind:?}").to_lowercase();
    json!({ "kind": kind, "name": name, "len": len, "peak": peak, "capacity": capacity, "bytes": bytes, "growths": growths })
}

/// What a save takes for each type, the largest first. Unlike the memory report, that counts what values hold on the heap.
pub(crate) fn saved_sizes(SaveInfo { bytes, types, .. }: &SaveInfo) -> Value {
    let mut types = Vec::from_iter(types.iter().filter(|it| it.count > 0 || it.bytes > 0));
    types.sort_by_key(|it| Reverse(it.bytes));
    let lines = types
        .iter()
        .take(MAX_LINES)
        .map(|it| json!({ "name": it.name, "count": it.count, "bytes": it.bytes }));
    json!({ "bytes": bytes, "left_out": types.len().saturating_sub(MAX_LINES), "lines": Vec::from_iter(lines) })
}
