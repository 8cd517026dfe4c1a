//! The memory report against what a game can count in its world.

use super::calls::Op;
use super::game::*;
use slotworld::{MemoryKind, prelude::*};
use std::collections::BTreeMap;

/// The names of an entity's components, sorted.
fn mix(record: &Record) -> Vec<&'static str> {
    let names = [
        record.health.map(|_| "Health"),
        record.link.map(|_| "Link"),
        record.tag.map(|_| "Tag"),
        record.trail.as_ref().map(|_| "Trail"),
    ];
    names.into_iter().flatten().collect()
}

/// The names in a table's line, sorted.
fn mix_named(name: &str) -> Vec<&str> {
    let mut names: Vec<&str> = name.split(['(', ')', ',', ' ']).filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names
}

/// `peaks` has the most entities that each mix has been seen to have.
fn compare(world: &World, peaks: &mut BTreeMap<Vec<&'static str>, usize>) {
    let (report, records) = (world.memory_report(), records(world));
    let lines = |kind| report.entries().iter().filter(move |entry| entry.kind == kind);
    let count = |has: fn(&Record) -> bool| records.iter().filter(|(_, record)| has(record)).count();
    for (kind, expected) in [
        (MemoryKind::Slots, records.len()),
        (MemoryKind::Table, records.len()),
        (MemoryKind::Hierarchy, count(|it| it.parent.is_some() || !it.children.is_empty())),
        (MemoryKind::Lifetimes, count(|it| it.lifetime.is_some())),
        (MemoryKind::Sparse, count(|it| it.burning.is_some())),
        (MemoryKind::Relation, records.iter().map(|(_, it)| it.likes.len() + it.items.len()).sum()),
        (MemoryKind::Members, count(|it| it.pool.is_some())),
    ] {
        assert_eq!(lines(kind).map(|line| line.len).sum::<usize>(), expected, "{kind:?}\n{report}");
        assert!(lines(kind).all(|line| line.len <= line.peak.min(line.capacity)), "{kind:?}\n{report}");
    }
    for (pool, (name, _)) in POOLS.into_iter().enumerate() {
        let line = lines(MemoryKind::Pool).find(|line| line.name == name).expect("a pool has a line");
        let (len, limit) =
            (world.pool_members(pool_id(pool)).count(), world.pool_usage(pool_id(pool)).unwrap().limit);
        assert_eq!((line.len, line.capacity), (len, limit), "{name}\n{report}");
    }

    let mut rows = BTreeMap::new();
    records.iter().for_each(|(_, record)| *rows.entry(mix(record)).or_insert(0) += 1);
    for (mix, &len) in &rows {
        let peak = peaks.entry(mix.clone()).or_default();
        *peak = len.max(*peak);
    }
    // A table keeps its line and its peak when a compaction drops it.
    for (mix, &peak) in &*peaks {
        let found: Vec<_> = lines(MemoryKind::Table).filter(|line| mix_named(&line.name) == *mix).collect();
        let len = rows.get(mix).copied().unwrap_or(0);
        assert!(matches!(found[..], [line] if line.len == len && line.peak >= peak), "{mix:?}\n{report}");
    }
}

pub fn check(ops: &[Op]) {
    let (mut world, mut peaks) = (new_world(), BTreeMap::new());
    for op in ops {
        op.play(&mut world);
        compare(&world, &mut peaks);
    }
}
