//! `slotworld view`: the game's page, on saves.

use super::saves::open;
use super::terminal::{self, write_line};
use crate::failure::Failure;
use crate::http::Server;
use crate::views::{Backend, Comparison, Request, STILL_VALUE_LIMIT, Status, Subject};
use serde_json::{Value, json};
use slotworld::{Schema, World};
use std::path::PathBuf;
use std::sync::Arc;

/// One save or two.
struct Saves {
    schema: Schema,
    files: Vec<String>,
    worlds: Vec<World>,
    comparison: Option<Comparison>,
}

impl Backend for Saves {
    fn answer(&self, request: Request) -> Result<Value, Failure> {
        let Self { schema, files, worlds, comparison } = self;
        match request {
            Request::Status => {
                Ok(json!(Status { files: files.clone(), ..Status::of(schema, &worlds[worlds.len() - 1]) }))
            }
            Request::Read { frame: None, query } => {
                let (sides, comparison) = (files.iter().cloned().zip(worlds).collect(), comparison.as_ref());
                Subject { schema, sides, comparison, value_limit: STILL_VALUE_LIMIT, is_editable: false }
                    .answer(&query)
            }
            _ => Err("that needs a running game, and this is a save".into()),
        }
    }
}

/// Serves until the process is ended.
pub(super) fn serve(paths: &[PathBuf], port: u16) -> Result<(), Failure> {
    let (schema, worlds) = open(paths)?;
    let comparison =
        worlds.get(1).map(|second| Comparison::new(&schema, [&worlds[0], second])).transpose()?;
    let files = paths.iter().map(|path| path.display().to_string()).collect();
    let server = Server::start(port, Arc::new(Saves { schema, files, worlds, comparison }))?;
    terminal::print(|out| {
        Ok(write_line(out, &format!("Open {} in a browser. Ctrl+C ends this.", server.url()))?)
    })?;
    loop {
        std::thread::park();
    }
}
