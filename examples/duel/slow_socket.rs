//! A loopback UDP socket that holds each packet back, as a long cable would, and can lose some.

use ggrs::{Message, NonBlockingSocket};
use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

pub struct SlowSocket {
    socket: UdpSocket,
    peer: SocketAddr,
    delay: Duration,
    /// Of so many packets, one is lost.
    one_lost_in: Option<u32>,
    sent: u32,
    /// Packets, each with the time at which it leaves.
    outbox: VecDeque<(Instant, Vec<u8>)>,
}

impl SlowSocket {
    /// Two sockets on free ports of 127.0.0.1 that talk only to each other.
    pub fn pair(delay: Duration, one_lost_in: Option<u32>) -> io::Result<[Self; 2]> {
        let bind = || UdpSocket::bind((Ipv4Addr::LOCALHOST, 0));
        let (first, second) = (bind()?, bind()?);
        let addresses = (first.local_addr()?, second.local_addr()?);
        let connect = |socket: UdpSocket, peer| {
            socket.connect(peer)?;
            socket.set_nonblocking(true)?;
            io::Result::Ok(Self { socket, peer, delay, one_lost_in, sent: 0, outbox: VecDeque::new() })
        };
        Ok([connect(first, addresses.1)?, connect(second, addresses.0)?])
    }

    pub fn peer(&self) -> SocketAddr {
        self.peer
    }

    fn send_what_is_due(&mut self) {
        let due = self.outbox.partition_point(|(leaves, _)| *leaves <= Instant::now());
        for (_, packet) in self.outbox.drain(..due) {
            // A failed send is a lost packet, and ggrs sends those again.
            let _ = self.socket.send(&packet);
        }
    }
}

impl NonBlockingSocket<SocketAddr> for SlowSocket {
    fn send_to(&mut self, message: &Message, _peer: &SocketAddr) {
        self.sent += 1;
        if self.one_lost_in.is_some_and(|packets| self.sent.is_multiple_of(packets)) {
            return;
        }
        let packet = bincode::serde::encode_to_vec(message, bincode::config::standard());
        self.outbox.push_back((Instant::now() + self.delay, packet.expect("a ggrs message encodes")));
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        self.send_what_is_due();
        let (mut messages, mut buffer) = (Vec::new(), [0; 4096]);
        while let Ok(len) = self.socket.recv(&mut buffer) {
            let decoded = bincode::serde::decode_from_slice(&buffer[..len], bincode::config::standard());
            messages.extend(decoded.map(|(message, _)| (self.peer, message)));
        }
        messages
    }
}
