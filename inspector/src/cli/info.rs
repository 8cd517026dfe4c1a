//! `slotworld info`. It reads no value, so it works whatever the shapes are.

use super::files::{in_file, read_save};
use super::terminal::{self, printable, write_line};
use crate::failure::Failure;
use slotworld::{SaveInfo, SavedKind, SavedPool};
use std::cmp::Reverse;
use std::path::Path;

/// A longer name pushes its own line out, and not the whole column.
const MAX_NAME_WIDTH: usize = 60;

fn kind_name(kind: SavedKind) -> String {
    match kind {
        SavedKind::TransientComponent => "transient component".into(),
        SavedKind::TransientResource => "transient resource".into(),
        SavedKind::PagedResource => "paged resource".into(),
        SavedKind::LifecycleEvent => "lifecycle event".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}

pub(super) fn print(path: &Path) -> Result<(), Failure> {
    let SaveInfo { format_version, game_version, bytes, ticks, entities, tables, mut types, pools, .. } =
        slotworld::inspect(&read_save(path)?).map_err(in_file(path))?;
    types.sort_by_key(|it| Reverse(it.bytes));
    let content = ticks.map_or("a scene".into(), |ticks| format!("a world at tick {ticks}"));
    let mut lines = vec![
        format!("{}: {content}, game version {game_version}, format {format_version}", path.display()),
        format!("bytes: {bytes}, entities: {entities}, tables: {tables}"),
        String::new(),
    ];

    let header = ["name", "kind", "version", "count", "bytes", "shape"].map(String::from);
    let rows = types.into_iter().map(|it| {
        let name = printable(&it.name).into_owned();
        [
            name,
            kind_name(it.kind),
            it.version.to_string(),
            it.count.to_string(),
            it.bytes.to_string(),
            it.shape,
        ]
    });
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    let width =
        |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0).min(MAX_NAME_WIDTH);
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(width);
    lines.extend(rows.iter().map(|[name, kind, version, count, bytes, shape]| {
        format!("{name:<a$}  {kind:<b$}  {version:>c$}  {count:>d$}  {bytes:>e$}  {shape}")
    }));

    lines.extend((!pools.is_empty()).then(String::new));
    lines.extend(
        pools.iter().map(|SavedPool { name, live, limit, .. }| format!("pool {name}: {live} of {limit}")),
    );
    terminal::print(|out| Ok(lines.iter().try_for_each(|line| write_line(out, line.trim_end()))?))
}
