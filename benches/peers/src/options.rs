//! The command line.

use harness::Contender;
use harness::measure::Effort;
use harness::workloads::{WORKLOADS, Workload};
use std::path::PathBuf;

const NOTES: &str = "\
A ratio is the contender's figure divided by slotworld's: above 1, slotworld is ahead.
Allocations are those of one pass over the entities, or of one frame, after warming up.
The exit status is 1 if checksums differ, and 2 for any other error. A missed target is no error.";

/// Measures slotworld beside other ECS and arena crates.
#[derive(clap::Parser)]
#[command(bin_name = "cargo run --release --manifest-path benches/peers/Cargo.toml --")]
#[command(after_help = NOTES, args_override_self = true)]
pub struct Options {
    /// With none, all run. A name that ends in * selects all that start that way: 'grow_*'
    #[arg(value_name = "WORKLOAD", value_parser = pattern)]
    patterns: Vec<String>,
    /// Name the workloads and the contenders
    #[arg(long)]
    pub list: bool,
    /// Measure briefly, and skip sizes above 100,000 where there is a smaller one
    #[arg(long)]
    quick: bool,
    /// Run only the rows of this size
    #[arg(long, value_name = "N", value_parser = positive)]
    size: Option<u32>,
    /// Run only this contender, or all variants of this library; may be repeated
    #[arg(long, value_name = "CONTENDER")]
    pub only: Vec<String>,
    /// Run exactly N rounds, so that a profiler's counts repeat
    #[arg(long, value_name = "N", value_parser = positive)]
    rounds: Option<u32>,
    /// Write the results as Markdown tables
    #[arg(long, value_name = "PATH")]
    pub markdown: Option<PathBuf>,
    /// Write the short table of the manual
    #[arg(long, value_name = "PATH")]
    pub overview: Option<PathBuf>,
    /// Write a bar chart of that table's ratios to the best peer
    #[arg(long, value_name = "PATH")]
    pub svg: Option<PathBuf>,
}

fn pattern(text: &str) -> Result<String, &'static str> {
    let is_known = WORKLOADS.iter().any(|workload| selects(text, workload));
    if is_known { Ok(text.into()) } else { Err("there is no such workload; see --list") }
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
