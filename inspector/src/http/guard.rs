//! Who may ask.
//!
//! The token keeps out other programs and users of the machine. `Host` keeps out a site whose name has been pointed at
//! the loopback address, and `Origin` keeps out any other site that is open in the browser.

use hyper::header::{HOST, HeaderMap, ORIGIN};
use hyper::http::uri::Authority;
use std::io;
use subtle::ConstantTimeEq;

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
        // A URL can have a user's name before the host, but this header cannot.
        let authority = host.parse::<Authority>().ok().filter(|it| !it.as_str().contains('@'));
        let names_this = |it: Authority| {
            matches!(it.host(), "127.0.0.1" | "localhost") && it.port_u16().unwrap_or(80) == self.port
        };
        if !authority.is_some_and(names_this) {
            return Err("the Host header does not name this inspector");
        }
        if headers.get_all(ORIGIN).iter().any(|origin| *origin != *format!("http://{host}")) {
            return Err("requests from other sites are refused");
        }
        match path.strip_prefix('/').and_then(|it| it.split_once('/')) {
            Some((token, rest)) if token.as_bytes().ct_eq(self.token.as_bytes()).into() => Ok(rest),
            _ => Err("open the whole address that the program printed, with its token and its last slash"),
        }
    }
}
