//! `slotworld diff`.

use super::saves::open;
use super::terminal::{self, write_line};
use crate::failure::Failure;
use crate::values::{Reader, Token, each_row};
use crate::views::Change;
use slotworld::Difference;
use std::path::PathBuf;

/// Prints a line for each field that differs, and says whether anything does.
pub(super) fn print(paths: [PathBuf; 2]) -> Result<bool, Failure> {
    let (schema, worlds) = open(&paths)?;
    let differences = schema.diff(&worlds[0], &worlds[1])?;
    let reader = Reader::new(&schema, usize::MAX);
    terminal::print(|out| {
        for difference in &differences {
            let change = Change::read(&reader, [&worlds[0], &worlds[1]], difference)?;
            lines(&change, difference, &paths).iter().try_for_each(|line| write_line(out, line))?;
        }
        Ok(())
    })?;
    Ok(!differences.is_empty())
}

fn lines(
    Change { owner, only_in, values }: &Change<'_>,
    difference: &Difference,
    paths: &[PathBuf; 2],
) -> Vec<String> {
    let spell = |side: Option<Vec<Token>>| {
        side.map_or("(absent)".into(), |it| it.into_iter().map(|it| it.text).collect())
    };
    let mut lines =
        Vec::from_iter(only_in.map(|side| format!("{owner} is only in {}", paths[side].display())));
    for (name, [first, second]) in values {
        each_row(&[first.as_ref(), second.as_ref()], &mut |row| {
            if row.differs() {
                let sides: Vec<String> = row.sides().map(spell).collect();
                lines.push(format!("{owner} {name}{}: {}", row.path_text(), sides.join(" -> ")));
            }
        });
    }
    // No field shows a difference of order or of events.
    if lines.is_empty() {
        lines.push(difference.to_string());
    }
    lines
}
