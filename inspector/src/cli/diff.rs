//! `slotworld diff`.

use super::saves::{Opened, open};
use super::terminal::{self, write_line};
use crate::failure::Failure;
use crate::values::{Reader, Row, Rows, Token};
use crate::views::Change;
use std::io::Write;
use std::path::PathBuf;

/// Prints a line for each field that differs, and says whether anything does.
pub(super) fn print(paths: [PathBuf; 2]) -> Result<bool, Failure> {
    let Opened { schema, worlds, .. } = open(&paths)?;
    let (differences, reader) = (schema.diff(&worlds[0], &worlds[1])?, Reader::new(&schema, None));
    terminal::print(|out| {
        let change = |difference| Change::new(&reader, [&worlds[0], &worlds[1]], difference);
        differences.iter().try_for_each(|difference| print_change(out, &change(difference), &paths))
    })?;
    Ok(!differences.is_empty())
}

fn print_change(out: &mut dyn Write, change: &Change<'_>, paths: &[PathBuf; 2]) -> Result<(), Failure> {
    let (owner, mut has_lines, mut written) = (change.owner(), false, Ok(()));
    if let Some(side) = change.only_in() {
        write_line(out, &format!("{owner} is only in {}", paths[side].display()))?;
        has_lines = true;
    }
    let spell = |side: Option<Vec<Token>>| {
        side.map_or("(absent)".into(), |it| it.into_iter().map(|it| it.text).collect())
    };
    let mut print = |row: Row<'_>| {
        has_lines = true;
        if written.is_ok() {
            let sides: Vec<String> = row.sides().map(spell).collect();
            written =
                write_line(out, &format!("{owner} {}{}: {}", row.name, row.path_text(), sides.join(" -> ")));
        }
    };
    change.add_to(&mut Rows::new([0, usize::MAX], &mut print))?;
    written?;
    // No field shows a difference of order or of events.
    if !has_lines {
        write_line(out, &change.text())?;
    }
    Ok(())
}
