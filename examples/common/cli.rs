//! The flags that every headless game has, its threads, and its errors.

use std::env::ArgsOs;
use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const MAX_FRAMES: usize = 10_000_000;
const MAX_THREADS: usize = 256;

/// Its text is one line.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The flags that only one game has.
pub trait GameFlags: Default + Sync {
    const NAME: &str;
    const HELP: &str;

    /// Takes in one flag, or returns [`Flag::unknown`].
    fn read(&mut self, flag: Flag) -> Result<(), Failure>;
}

pub struct Options<G> {
    pub frames: usize,
    /// 0 leaves the choice to rayon.
    threads: usize,
    pub save: Option<PathBuf>,
    pub load: Option<PathBuf>,
    pub game: G,
}

/// A flag, and the arguments that follow it.
pub struct Flag<'a> {
    pub name: &'a str,
    rest: &'a mut ArgsOs,
}

impl Flag<'_> {
    pub fn number(mut self, range: RangeInclusive<usize>) -> Result<usize, Failure> {
        let text = self.value()?;
        let parsed = text.to_str().and_then(|text| text.parse().ok());
        parsed.filter(|number| range.contains(number)).ok_or_else(|| {
            let (name, least, most) = (self.name, range.start(), range.end());
            format!("{name} takes a whole number from {least} to {most}, not {text:?}").into()
        })
    }

    pub fn unknown(self) -> Failure {
        format!("unknown flag {:?}; try --help", self.name).into()
    }

    fn value(&mut self) -> Result<OsString, Failure> {
        self.rest.next().ok_or_else(|| format!("{} needs a value", self.name).into())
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
    let mut options = Options { frames: 600, threads: 0, save: None, load: None, game: G::default() };
    let mut args = std::env::args_os();
    let _program = args.next();
    while let Some(name) = args.next() {
        let mut flag = Flag { name: &name.to_string_lossy(), rest: &mut args };
        match flag.name {
            "--frames" => options.frames = flag.number(0..=MAX_FRAMES)?,
            "--threads" => options.threads = flag.number(1..=MAX_THREADS)?,
            "--save" => options.save = Some(flag.value()?.into()),
            "--load" => options.load = Some(flag.value()?.into()),
            "--help" | "-h" => return Ok(io::stdout().write_all(G::HELP.as_bytes())?),
            _ => options.game.read(flag)?,
        }
    }
    // WebAssembly cannot start a pool, so there rayon runs everything on the calling thread.
    if cfg!(target_family = "wasm") && options.threads <= 1 {
        return play(&options);
    }
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build()?;
    // Entering a rayon pool allocates now and then, so the whole game runs inside it.
    threads.install(|| play(&options))
}

pub fn file_error(action: &str, path: &Path, error: &slotworld::Error) -> Failure {
    match error {
        // Its own message would repeat the path.
        slotworld::Error::Io { source, .. } => format!("cannot {action} {path:?}: {source}").into(),
        _ => format!("cannot {action} {path:?}: {error}").into(),
    }
}
