//! Measures slotworld beside other ECS and arena crates. See `--help` and README.md.

mod options;
mod subject;

use clap::Parser;
use harness::drive::THREADS;
use harness::report::Report;
use harness::workloads::WORKLOADS;
use harness::{Contender, heap, measure};
use options::Options;
use std::error::Error;
use std::io::{Write, stdout};
use std::path::Path;
use std::process::ExitCode;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    serve().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn serve() -> Outcome<ExitCode> {
    let contenders = [subject::CONTENDERS, &rivals::contenders()].concat();
    let options = Options::parse();
    if options.list {
        return list(&contenders).map(|()| ExitCode::SUCCESS);
    }
    run(&options, &options.choose(contenders)?)
}

fn list(contenders: &[Contender]) -> Outcome {
    for workload in WORKLOADS {
        writeln!(stdout(), "{:<26} {} {:?}", workload.name, workload.about, workload.sizes)?;
    }
    let names: Vec<_> = contenders.iter().map(|contender| contender.name).collect();
    Ok(writeln!(stdout(), "\nContenders: {}", names.join(", "))?)
}

fn run(options: &Options, contenders: &[Contender]) -> Outcome<ExitCode> {
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its times mean little; use --release");
    }
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global()?;
    // Workers make their one-time allocations now, and not during some contender's count.
    rayon::broadcast(|_| ());
    heap::warm_up();

    let every_peer_ran = cfg!(feature = "full") && options.only.is_empty();
    let mut report = Report { rows: Vec::new(), every_peer_ran };
    for (workload, size) in options.rows() {
        let row = measure::run(workload, size, contenders, options.effort());
        if !row.scores.is_empty() {
            report.rows.push(row);
            writeln!(stdout(), "{}", report.text(&report.rows[report.rows.len() - 1]))?;
        }
    }
    if report.rows.is_empty() {
        return Err("no chosen contender runs a chosen workload at a chosen size; see --list".into());
    }
    writeln!(stdout(), "{}", report.summary())?;

    let unequal: Vec<_> = report.rows.iter().filter(|row| !row.checksums_agree()).collect();
    if !unequal.is_empty() {
        for row in unequal {
            eprintln!("error: the contenders did different work on {} at {}", row.workload.name, row.size);
        }
        return Ok(ExitCode::FAILURE);
    }
    write_file(options.markdown.as_deref(), &report.markdown())?;
    write_file(options.overview.as_deref(), &report.overview())?;
    write_file(options.svg.as_deref(), &report.chart())?;
    Ok(ExitCode::SUCCESS)
}

fn write_file(path: Option<&Path>, text: &str) -> Outcome {
    let Some(path) = path else { return Ok(()) };
    Ok(std::fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}
