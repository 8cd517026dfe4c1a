//! The schema: a list of declarations, which give a game's types their names, versions and migrations.

mod companions;
mod declarations;
mod entries;
mod entry;
mod game;
mod include;
mod matching;
mod migrations;
mod renames;
mod run_time;
mod shaped;
mod worlds;

pub(crate) use companions::companion_of;
pub use declarations::Schema;
#[cfg(test)]
pub(crate) use declarations::entry_of;
pub(crate) use entry::{Content, Entry, Migration};
pub(crate) use matching::{ColumnOrder, Declared, Matched};
pub(crate) use run_time::{MAX_RUN_TIME_TYPES, check_name, parse_shape, too_many};
