//! Runs the simulation natively: prints its two checksums, and writes its save.

use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let (outcome, path) = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["plain", path] => (portability::simulate(false)?, path),
        ["reserved", path] => (portability::simulate(true)?, path),
        ["resume", from, path] => (portability::resume(&fs::read(from)?)?, path),
        _ => return Err("usage: native (plain | reserved | resume SAVE_TO_READ) SAVE_TO_WRITE".into()),
    };
    fs::write(path, outcome.save)?;
    println!("{:016x} {:016x}", outcome.at_save, outcome.at_end);
    Ok(())
}
