//! `slotworld view`: the game's page, on saves.

use super::saves::{Opened, open};
use super::terminal::{self, write_line};
use crate::failure::Failure;
use crate::http::Server;
use crate::views::{Backend, Comparison, Request, Status, Subject, saved_sizes};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

/// The time and the size of each file, as far as they can be had.
type Stamps = Vec<Option<(SystemTime, u64)>>;

fn stamps_of(paths: &[PathBuf]) -> Stamps {
    paths
        .iter()
        .map(|path| path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len()))))
        .collect()
}

/// One save or two, as they were when they could last be read.
struct Contents {
    opened: Opened,
    comparison: Option<Comparison>,
}

impl Contents {
    fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let opened = open(paths)?;
        let differences = opened.worlds.get(1).map(|second| opened.schema.diff(&opened.worlds[0], second));
        Ok(Self { comparison: differences.transpose()?.map(Comparison::new), opened })
    }
}

struct Saves {
    paths: Vec<PathBuf>,
    latest: Mutex<Latest>,
}

struct Latest {
    contents: Arc<Contents>,
    /// How often the files have been read again.
    revision: u64,
    /// Those of the last attempt to read them.
    stamps: Stamps,
    /// Why that has failed, if it has.
    problem: Option<String>,
}

impl Latest {
    /// Reads the files again if one has been written.
    fn update(&mut self, paths: &[PathBuf]) {
        let stamps = stamps_of(paths);
        if stamps != self.stamps {
            self.stamps = stamps;
            let read = Contents::read(paths).map(|contents| self.contents = Arc::new(contents));
            self.revision += u64::from(read.is_ok());
            self.problem = read.err().map(|error| error.to_string());
        }
    }
}

impl Backend for Saves {
    fn answer(&self, request: Request) -> Result<Value, Failure> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Request::Status = request {
            latest.update(&self.paths);
        }
        let (contents, revision, problem) =
            (Arc::clone(&latest.contents), latest.revision, latest.problem.clone());
        drop(latest);

        let Contents { opened: Opened { schema, worlds, infos }, comparison } = &*contents;
        let files = Vec::from_iter(self.paths.iter().map(|path| path.display().to_string()));
        match request {
            Request::Status => Ok(json!(Status {
                files,
                revision,
                problem,
                ..Status::of(schema, &worlds[worlds.len() - 1])
            })),
            Request::Read { frame: None, query } => {
                let (sides, comparison) = (files.into_iter().zip(worlds).collect(), comparison.as_ref());
                Subject { schema, sides, comparison, value_limit: None, is_editable: false }.answer(&query)
            }
            Request::SavedSizes => Ok(infos.iter().map(saved_sizes).collect()),
            _ => Err("that needs a running game, and this is a save".into()),
        }
    }
}

/// Serves until the process is ended.
pub(super) fn serve(paths: Vec<PathBuf>, port: u16) -> Result<(), Failure> {
    let (stamps, contents) = (stamps_of(&paths), Arc::new(Contents::read(&paths)?));
    let latest = Mutex::new(Latest { contents, revision: 0, stamps, problem: None });
    let server = Server::start(port, Arc::new(Saves { paths, latest }))?;
    terminal::print(|out| {
        Ok(write_line(out, &format!("Open {} in a browser. Ctrl+C ends this.", server.url()))?)
    })?;
    loop {
        std::thread::park();
    }
}
