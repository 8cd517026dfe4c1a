//! The command line.

use harness::Contender;
use harness::measure::Effort;
use harness::workloads::{WORKLOADS, Workload};
use std::path::PathBuf;

pub const HELP: &str = "\
Measures slotworld beside other ECS and arena crates.

Usage: cargo run --release --manifest-path benches/peers/Cargo.toml -- [WORKLOAD...] [OPTIONS]

With no WORKLOAD, all run. A name that ends in * selects all that start that way: 'grow_*'.

Options:
  --list            Name the workloads and the contenders
  --quick           Measure briefly, and skip sizes above 100,000 where there is a smaller one
  --size N          Run only the rows of this size
  --only CONTENDER  Run only this contender, or all variants of this library; may be repeated
  --rounds N        Run exactly N rounds, so that a profiler's counts repeat
  --markdown PATH   Write the results as Markdown tables
  --overview PATH   Write the short table of the manual
  --svg PATH        Write a bar chart of that table's ratios to the best peer
  --help            Show this text

A ratio is the contender's figure divided by slotworld's: above 1, slotworld is ahead.
Allocations are those of one pass over the entities, or of one frame, after warming up.
The exit status is 1 if checksums differ, and 2 for any other error. A missed target is no error.";

pub enum Request {
    Help,
    List,
    Run(Options),
}

#[derive(Default)]
pub struct Options {
    patterns: Vec<String>,
    quick: bool,
    size: Option<u32>,
    rounds: Option<u32>,
    pub only: Vec<String>,
    pub markdown: Option<PathBuf>,
    pub overview: Option<PathBuf>,
    pub svg: Option<PathBuf>,
}

pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Request, String> {
    let mut options = Options::default();
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
        match argument.as_str() {
            "--help" | "-h" => return Ok(Request::Help),
            "--list" => return Ok(Request::List),
            "--quick" => options.quick = true,
            "--size" => options.size = Some(positive(&value()?)?),
            "--rounds" => options.rounds = Some(positive(&value()?)?),
            "--only" => options.only.push(value()?),
            "--markdown" => options.markdown = Some(value()?.into()),
            "--overview" => options.overview = Some(value()?.into()),
            "--svg" => options.svg = Some(value()?.into()),
            flag if flag.starts_with('-') => return Err(format!("there is no option {flag}; see --help")),
            pattern if WORKLOADS.iter().any(|workload| selects(pattern, workload)) => {
                options.patterns.push(argument);
            }
            name => return Err(format!("there is no workload {name}; see --list")),
        }
    }
    Ok(Request::Run(options))
}

fn positive(text: &str) -> Result<u32, String> {
    let number = text.replace([',', '_'], "").parse().ok().filter(|&number| number > 0);
    number.ok_or(format!("{text} is not a positive whole number"))
}

fn selects(pattern: &str, workload: &Workload) -> bool {
    pattern.strip_suffix('*').map_or(pattern == workload.name, |start| workload.name.starts_with(start))
}

impl Options {
    pub fn effort(&self) -> Effort {
        self.rounds.map_or(if self.quick { Effort::Quick } else { Effort::Full }, Effort::Rounds)
    }

    /// The chosen workloads, each with each of its chosen sizes.
    pub fn rows(&self) -> impl Iterator<Item = (&'static Workload, u32)> {
        WORKLOADS
            .iter()
            .filter(|workload| {
                self.patterns.is_empty() || self.patterns.iter().any(|it| selects(it, workload))
            })
            .flat_map(|workload| workload.sizes.iter().map(move |&size| (workload, size)))
            .filter(|&(workload, size)| match self.size {
                Some(wanted) => size == wanted,
                None => !self.quick || size <= 100_000 || size == workload.sizes[0],
            })
    }

    pub fn choose(&self, mut contenders: Vec<Contender>) -> Result<Vec<Contender>, String> {
        if let Some(name) = self.only.iter().find(|name| !contenders.iter().any(|it| it.answers_to(name))) {
            return Err(format!("there is no contender {name}; see --list"));
        }
        contenders.retain(|it| self.only.is_empty() || self.only.iter().any(|name| it.answers_to(name)));
        Ok(contenders)
    }
}
