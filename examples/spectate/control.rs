//! The TCP connection between the two processes. It carries saves, and it closes if either one dies.
//!
//! It also stands in for a clock. A real server would send sixty frames a second and never wait, and a
//! client that stalled would fall behind. Here the two take turns, so the game runs as fast as it can,
//! and a busy machine does not change what the network does to it. A turn tells the server nothing
//! about what has arrived.

use crate::common::cli::Failure;
use crate::link::Traffic;
use bincode::config::standard;
use bincode::error::DecodeError;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, BufReader, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

/// How long to wait for a peer that is alive but silent. One that has died is noticed at once.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// What the server tells the client.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Replace the world with this save.
    Load(Vec<u8>),
    /// Read and send packets, and answer with [`Turn::Taken`].
    Turn { now: u64 },
    /// Answer with a [`Summary`], and exit.
    Finish,
}

/// It is an enum because a unit struct would be encoded as no bytes at all.
#[derive(Serialize, Deserialize)]
pub enum Turn {
    Taken,
}

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub digest: u64,
    /// The deltas that arrived whole and in time.
    pub applied: usize,
    /// How many of them were for an earlier frame than the client had.
    pub restores: usize,
    pub traffic: Traffic,
}

pub struct Control {
    stream: BufReader<TcpStream>,
    /// What errors call the other end.
    peer: &'static str,
}

impl Control {
    pub fn connect(port: u16) -> Result<Self, Failure> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| format!("cannot reach the server: {error}"))?;
        Ok(Self::new(stream, "server")?)
    }

    pub fn new(stream: TcpStream, peer: &'static str) -> io::Result<Self> {
        // On some systems, an accepted socket inherits its listener's mode.
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(Self { stream: BufReader::new(stream), peer })
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<(), Failure> {
        let bytes = bincode::serde::encode_to_vec(message, standard())?;
        self.stream.get_mut().write_all(&bytes).map_err(|error| self.explain(&error))
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        bincode::serde::decode_from_std_read(&mut self.stream, standard()).map_err(|error| match error {
            DecodeError::Io { inner, .. } => self.explain(&inner),
            _ => format!("cannot understand the {}: {error}", self.peer).into(),
        })
    }

    fn explain(&self, error: &io::Error) -> Failure {
        let peer = self.peer;
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => format!("the {peer} was silent for {PATIENCE:?}"),
            ErrorKind::UnexpectedEof => format!("the {peer} has gone"),
            _ => format!("the {peer} has gone: {error}"),
        }
        .into()
    }
}
