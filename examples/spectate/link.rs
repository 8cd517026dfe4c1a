//! A loopback UDP socket that behaves like a bad network: it delays, reorders and loses what it sends.

use crate::common::cli::Failure;
use crate::common::rng::Rng;
use crate::control::Control;
use crate::options::Spectate;
use bincode::config::standard;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::net::{Ipv4Addr, UdpSocket};

/// The frames that every packet takes.
const LATENCY: u64 = 1;
/// The most frames that a packet which is held back takes on top.
const MAX_HOLD: u32 = 3;
/// The packets that are sent before the peer gets to read. Many more would overflow its socket's buffer.
const BURST: usize = 32;
const MAX_DATAGRAM: usize = 1_232;

#[derive(Default, Serialize, Deserialize)]
pub struct Traffic {
    /// The packets that this end has sent, the lost ones included.
    pub packets: u64,
    /// Their size, without the headers of UDP and IP.
    pub bytes: usize,
    /// How many of them the simulation dropped.
    pub lost: u64,
    /// The packets that reached this end after one that was sent later.
    pub reordered: u64,
}

pub struct Link<Out, In> {
    socket: UdpSocket,
    rng: Rng,
    loss: u32,
    reorder: u32,
    /// The packets on their way, by the time at which they are due and then by serial number.
    delayed: BTreeMap<(u64, u64), Vec<u8>>,
    /// The highest serial number that has arrived.
    newest: u64,
    pub traffic: Traffic,
    messages: PhantomData<(Out, In)>,
}

/// Both ends call this, and tell each other the ports that the system chose.
pub fn open<Out, In>(control: &mut Control, options: &Spectate, seed: u64) -> Result<Link<Out, In>, Failure> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    control.send(&socket.local_addr()?.port())?;
    // A connected socket takes packets from its peer only.
    socket.connect((Ipv4Addr::LOCALHOST, control.receive::<u16>()?))?;
    socket.set_nonblocking(true)?;
    Ok(Link {
        socket,
        rng: Rng(seed),
        loss: options.loss,
        reorder: options.reorder,
        delayed: BTreeMap::new(),
        newest: 0,
        traffic: Traffic::default(),
        messages: PhantomData,
    })
}

impl<Out: Serialize, In: DeserializeOwned> Link<Out, In> {
    /// Loses the message, or keeps it for a later [`flush`](Self::flush).
    pub fn send(&mut self, message: Out, now: u64) -> Result<(), Failure> {
        let serial = self.traffic.packets;
        let packet = bincode::serde::encode_to_vec((serial, message), standard())?;
        self.traffic.packets += 1;
        self.traffic.bytes += packet.len();
        if self.rng.below(100) < self.loss {
            self.traffic.lost += 1;
            return Ok(());
        }
        let hold = if self.rng.below(100) < self.reorder { 1 + self.rng.below(MAX_HOLD) } else { 0 };
        self.delayed.insert((now + LATENCY + u64::from(hold), serial), packet);
        Ok(())
    }

    /// Puts a burst of the packets that are due on the wire, and returns whether more may be due.
    pub fn flush(&mut self, now: u64) -> io::Result<bool> {
        for _ in 0..BURST {
            let Some(due) = self.delayed.first_entry().filter(|entry| entry.key().0 <= now) else {
                return Ok(false);
            };
            unless_harmless(self.socket.send(&due.remove()))?;
        }
        Ok(true)
    }

    /// The next message that has arrived. It never waits.
    pub fn receive(&mut self) -> Result<Option<In>, Failure> {
        let mut packet = [0; MAX_DATAGRAM];
        let Some(size) = unless_harmless(self.socket.recv(&mut packet))? else { return Ok(None) };
        let ((serial, message), _) = bincode::serde::decode_from_slice(&packet[..size], standard())?;
        self.traffic.reordered += u64::from(serial < self.newest);
        self.newest = self.newest.max(serial);
        Ok(Some(message))
    }
}

/// A full buffer is one more loss, and a peer that has gone is reported by the control connection.
fn unless_harmless(result: io::Result<usize>) -> io::Result<Option<usize>> {
    use ErrorKind::{ConnectionRefused, ConnectionReset, WouldBlock};
    match result {
        Err(error) if matches!(error.kind(), WouldBlock | ConnectionRefused | ConnectionReset) => Ok(None),
        other => other.map(Some),
    }
}
