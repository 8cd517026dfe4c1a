//! A game with an inspector, and a client for it.

use crate::harbour;
use serde_json::{Value, json};
use slotworld::prelude::*;
use slotworld_inspector::{Extras, Inspector, Options};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

/// Speaks HTTP by hand, so that a test decides every header.
#[derive(Clone)]
pub struct Client {
    pub host: String,
    /// The token between slashes.
    pub root: String,
}

impl Client {
    pub fn of(inspector: &Inspector) -> Self {
        Self::at(inspector.url())
    }

    pub fn at(url: &str) -> Self {
        let address = url.strip_prefix("http://").unwrap();
        let (host, root) = address.split_at(address.find('/').unwrap());
        Self { host: host.into(), root: root.into() }
    }

    pub fn open(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        // A server that refuses a request need not read all of it.
        let _ = stream.write_all(request.as_bytes());
        stream
    }

    /// The status, and the whole response.
    pub fn send(&self, request: &str) -> (u16, String) {
        let mut response = String::new();
        let _ = self.open(request).read_to_string(&mut response);
        (response[9..12].parse().unwrap(), response)
    }

    pub fn post(&self, body: &str) -> String {
        let Self { host, root } = self;
        format!("POST {root}api HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
    }

    pub fn call(&self, request: &Value) -> Result<Value, String> {
        let (status, response) = self.send(&self.post(&request.to_string()));
        let body = response.split_once("\r\n\r\n").unwrap().1;
        if status == 200 { Ok(serde_json::from_str(body).unwrap()) } else { Err(body.into()) }
    }
}

pub struct Game {
    pub schema: Schema,
    pub world: World,
    pub ring: CheckpointRing,
    pub inspector: Inspector,
}

impl Game {
    pub fn new(options: Options) -> Self {
        let inspector = Inspector::start_with(options).unwrap();
        Self { schema: harbour::schema(), world: harbour::world(), ring: CheckpointRing::new(4), inspector }
    }

    pub fn poll(&mut self) -> bool {
        self.inspector.poll_with(&self.schema, &mut self.world, Extras::new().ring(&self.ring))
    }

    /// Runs `frame` until the request has its answer.
    pub fn call_during(&mut self, request: Value, mut frame: impl FnMut(&mut Self)) -> Result<Value, String> {
        let client = Client::of(&self.inspector);
        let asking = thread::spawn(move || client.call(&request));
        while !asking.is_finished() {
            frame(self);
            thread::yield_now();
        }
        asking.join().unwrap()
    }

    pub fn call(&mut self, request: Value) -> Result<Value, String> {
        self.call_during(request, |game| _ = game.poll())
    }

    pub fn read(&mut self, query: Value) -> Value {
        self.call(json!({ "read": { "query": query } })).unwrap()
    }

    pub fn section(&mut self, entity: &str, name: &str) -> Value {
        let detail = self.read(json!({ "entity": { "id": entity, "rows": 200 } }));
        detail["sections"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
    }
}

/// A row of fields as `path=value`, with a `|` between the values of two sides.
pub fn spelt(row: &Value) -> String {
    let join = |tokens: &Value, between: &str| {
        Vec::from_iter(tokens.as_array().into_iter().flatten().map(|it| it["text"].as_str().unwrap()))
            .join(between)
    };
    let sides = Vec::from_iter(row["sides"].as_array().unwrap().iter().map(|side| join(side, "")));
    format!("{}={}", join(&row["path"], "."), sides.join("|"))
}

pub fn rows_of(section: &Value) -> Vec<String> {
    section["rows"].as_array().unwrap().iter().map(spelt).collect()
}
