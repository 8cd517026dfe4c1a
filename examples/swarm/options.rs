//! The command line.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::PathBuf;

pub const DEFAULT_BULLETS: usize = 100_000;
const MAX_BULLETS: usize = 10_000_000;
const MAX_FRAMES: usize = 10_000_000;
const MAX_THREADS: usize = 256;

pub const HELP: &str = "\
A headless bullet-hell on slotworld.

Usage: swarm [FLAGS]

  --frames N    frames to play (default 600)
  --bullets N   most bullets alive at once (default 100000; a save keeps its own)
  --threads N   worker threads (default: one per core)
  --save PATH   save the game after the last frame
  --load PATH   go on from a save
  --help        print this text
";

pub enum Request {
    Help,
    Play(Options),
}

pub struct Options {
    pub frames: usize,
    pub bullets: Option<usize>,
    /// 0 leaves the choice to rayon.
    pub threads: usize,
    pub save: Option<PathBuf>,
    pub load: Option<PathBuf>,
}

/// Reads the arguments that follow the program's name. An error is one line.
pub fn parse(mut args: impl Iterator<Item = OsString>) -> Result<Request, String> {
    let mut options = Options { frames: 600, bullets: None, threads: 0, save: None, load: None };
    while let Some(flag) = args.next() {
        let flag = flag.to_string_lossy();
        let mut value = || args.next().ok_or_else(|| format!("{flag} needs a value"));
        match &*flag {
            "--frames" => options.frames = number(&flag, &value()?, 0..=MAX_FRAMES)?,
            "--bullets" => options.bullets = Some(number(&flag, &value()?, 0..=MAX_BULLETS)?),
            "--threads" => options.threads = number(&flag, &value()?, 1..=MAX_THREADS)?,
            "--save" => options.save = Some(value()?.into()),
            "--load" => options.load = Some(value()?.into()),
            "--help" | "-h" => return Ok(Request::Help),
            _ => return Err(format!("unknown flag {flag:?}; try --help")),
        }
    }
    Ok(Request::Play(options))
}

fn number(flag: &str, text: &OsStr, range: RangeInclusive<usize>) -> Result<usize, String> {
    let parsed = text.to_str().and_then(|text| text.parse().ok());
    parsed.filter(|number| range.contains(number)).ok_or_else(|| {
        format!("{flag} takes a whole number from {} to {}, not {text:?}", range.start(), range.end())
    })
}
