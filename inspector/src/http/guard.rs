//! Who may ask.
//!
//! The token keeps out other programs and users of the machine. `Host` keeps out a site whose name has been pointed at
//! the loopback address, and `Origin` keeps out any other site that is open in the browser.

use hyper::header::{HOST, HeaderMap, ORIGIN};
use std::io;

pub(super) struct Guard {
    port: u16,
    /// 128 random bits in hexadecimal. It is the first part of every path.
    token: String,
}

impl Guard {
    pub(super) fn new(port: u16) -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(bytes)) })
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Gives what follows the token in the path, or the reason for a refusal.
    pub(super) fn admit<'p>(&self, headers: &HeaderMap, path: &'p str) -> Result<&'p str, &'static str> {
        let host = headers.get(HOST).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
        if !matches!(name, "127.0.0.1" | "localhost") || port.parse() != Ok(self.port) {
            return Err("the Host header does not name this inspector");
        }
        if headers.get_all(ORIGIN).iter().any(|origin| *origin != *format!("http://{host}")) {
            return Err("requests from other sites are refused");
        }
        match path.strip_prefix('/').and_then(|it| it.split_once('/')) {
            Some((token, rest)) if is_same_in_constant_time(token, &self.token) => Ok(rest),
            _ => Err("open the whole address that the program printed, with its token and its last slash"),
        }
    }
}

fn is_same_in_constant_time(a: &str, b: &str) -> bool {
    a.len() == b.len()
        && a.bytes().zip(b.bytes()).fold(0, |odd, (a, b)| std::hint::black_box(odd | (a ^ b))) == 0
}
