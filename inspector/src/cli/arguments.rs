//! The commands, their help, and the exit status.

use super::terminal::printable;
use super::{diff, info, json, pack, view};
use crate::failure::Failure;
use clap::Parser;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  slotworld info game.sav                                   what takes the room?
  slotworld json game.sav > game.json                       the save as text
  slotworld pack game.json --like game.sav -o edited.sav    the edited text as a save
  slotworld diff host.sav guest.sav                         where did two peers diverge?
  slotworld view host.sav guest.sav                         the same, in the browser

The exit status is 0, or 1 if `diff` found differences, or 2 after trouble.";

/// Looks into slotworld saves, with none of the game's code.
#[derive(Parser)]
#[command(name = "slotworld", version, after_help = EXAMPLES)]
enum Command {
    /// List a save's types with their counts and bytes, largest first
    #[command(after_help = "Example:\n  slotworld info game.sav")]
    Info {
        /// A save or a scene
        file: PathBuf,
    },
    /// Print a save as JSON, which `pack` reads back
    #[command(after_help = "Example:\n  slotworld json game.sav > game.json")]
    Json {
        /// A save or a scene
        file: PathBuf,
    },
    /// Turn a text in JSON, RON, TOML, MessagePack or CBOR into a save
    #[command(after_help = "Examples:\n  slotworld pack game.json --like game.sav -o edited.sav\n  \
        slotworld pack cellar.ron --like game.sav -o cellar.sav\n\n\
        Ids can be names, entities can be instances of prefabs, and a field that has a default can be left out.")]
    Pack {
        /// The text. JSON, RON and TOML are in UTF-8, or in UTF-16 with a byte-order mark
        text: PathBuf,
        /// Its format [default: the one that its extension names, or else json]
        #[arg(long)]
        format: Option<pack::Format>,
        /// A save that has the text's types, usually the one that the text came from
        #[arg(long, value_name = "FILE")]
        like: PathBuf,
        /// The save to write. After an error it is as it was
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// List each entity, component and field that differs, with both values
    #[command(after_help = "Example:\n  slotworld diff host.sav guest.sav\n\n\
        The exit status is 0 for the same state, 1 for differences, and 2 after trouble.")]
    Diff {
        /// The save whose values are on the left
        a: PathBuf,
        /// The save whose values are on the right
        b: PathBuf,
    },
    /// Show a save in the browser, or two side by side
    #[command(after_help = "Examples:\n  slotworld view game.sav\n  slotworld view host.sav guest.sav")]
    View {
        /// A save or a scene
        file: PathBuf,
        /// A save to compare it with
        other: Option<PathBuf>,
        /// The port on this machine to listen on [default: any free one]
        #[arg(long)]
        port: Option<u16>,
    },
}

/// Does what the process's arguments say. It is public only for the package's binary.
#[must_use]
pub fn run() -> ExitCode {
    obey(Command::parse()).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "slotworld: {}", printable(&error.to_string()));
        ExitCode::from(2)
    })
}

fn obey(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Info { file } => info::print(&file)?,
        Command::Json { file } => json::print(&file)?,
        Command::Pack { text, format, like, output } => pack::pack(&text, format, &like, &output)?,
        Command::Diff { a, b } => return Ok(u8::from(diff::print([a, b])?).into()),
        Command::View { file, other, port } => {
            view::serve(Vec::from_iter([file].into_iter().chain(other)), port.unwrap_or(0))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
