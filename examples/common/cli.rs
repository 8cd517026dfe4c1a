//! The flags that every headless game has, its threads, and its errors.

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;

const MAX_FRAMES: usize = 10_000_000;
const MAX_THREADS: usize = 256;

/// Its text is one line.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The flags that only one game has.
pub trait GameFlags: Args + Sync {
    const NAME: &str;
    /// What `--save` does. A game without it leaves `--save` and `--load` out of its help.
    const SAVE_HELP: Option<&str>;
}

#[derive(Parser)]
#[command(args_override_self = true)]
pub struct Options<G: GameFlags> {
    /// Frames to play
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = number(0..=MAX_FRAMES))]
    pub frames: usize,
    #[command(flatten)]
    pub game: G,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = number(1..=MAX_THREADS))]
    threads: Option<usize>,
    #[arg(long, value_name = "PATH", help = G::SAVE_HELP.unwrap_or_default(), hide = G::SAVE_HELP.is_none())]
    pub save: Option<PathBuf>,
    /// Go on from a save
    #[arg(long, value_name = "PATH", hide = G::SAVE_HELP.is_none())]
    pub load: Option<PathBuf>,
}

/// Reads a flag's value. Unlike those of clap's own parsers, each of its errors gives the range.
pub fn number<T: Clone + Display + FromStr + PartialOrd>(
    range: RangeInclusive<T>,
) -> impl Clone + Fn(&str) -> Result<T, String> {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("it takes a whole number from {} to {}", range.start(), range.end()))
    }
}

/// Reads the command line, plays on the threads that it asks for, and prints any error.
pub fn run<G: GameFlags>(play: fn(&Options<G>) -> Result<(), Failure>) -> ExitCode {
    match obey_flags(play) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error}", G::NAME);
            ExitCode::FAILURE
        }
    }
}

fn obey_flags<G: GameFlags>(play: fn(&Options<G>) -> Result<(), Failure>) -> Result<(), Failure> {
    // Otherwise `--frames -1` would be refused as an unknown flag `-1`.
    let command = Options::<G>::command().name(G::NAME).mut_args(|flag| flag.allow_hyphen_values(true));
    let options = match command.try_get_matches().and_then(|matches| Options::from_arg_matches(&matches)) {
        Ok(options) => options,
        Err(help) if !help.use_stderr() => return Ok(help.print()?),
        Err(error) => {
            let message = error.to_string();
            let reason = message.trim_start_matches("error: ").lines().next().unwrap_or_default();
            return Err(format!("{reason}; try --help").into());
        }
    };
    // 0 leaves the choice to rayon.
    let threads = options.threads.unwrap_or(0);
    // WebAssembly cannot start a pool, so there rayon runs everything on the calling thread.
    if cfg!(target_family = "wasm") && threads <= 1 {
        return play(&options);
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    // Entering a rayon pool allocates now and then, so the whole game runs inside it.
    pool.install(|| play(&options))
}

pub fn file_error(action: &str, path: &Path, error: &slotworld::Error) -> Failure {
    match error {
        // Its own message would repeat the path.
        slotworld::Error::Io { source, .. } => format!("cannot {action} {path:?}: {source}").into(),
        _ => format!("cannot {action} {path:?}: {error}").into(),
    }
}
