//! Starting the client as a second process of this program, and seeing to it that it ends.

use crate::common::cli::Failure;
use crate::control::{Control, PATIENCE};
use crate::options::Spectate;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(2);
/// A failing client closes its connection before it prints why, so it gets this long to end by itself.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it ends the client. If the server is killed instead, the client finds its connection closed.
pub struct ClientProcess(Child);

impl ClientProcess {
    /// Returns once the client has connected.
    pub fn start(options: &Spectate) -> Result<(Self, Control), Failure> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        // A blocking `accept` would wait for ever for a client that died on its way.
        listener.set_nonblocking(true)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(options.client_flags(listener.local_addr()?.port()));
        command.stdin(Stdio::null()).stdout(Stdio::null());
        let mut process = Self(command.spawn().map_err(|error| format!("cannot start the client: {error}"))?);

        let start = Instant::now();
        loop {
            match listener.accept() {
                Ok((stream, _)) => return Ok((process, Control::new(stream, "client")?)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error.into()),
            }
            if let Some(status) = process.0.try_wait()? {
                return Err(format!("the client has gone before it joined ({status})").into());
            }
            if start.elapsed() > PATIENCE {
                return Err(format!("the client did not join within {PATIENCE:?}").into());
            }
            std::thread::sleep(POLL);
        }
    }

    /// Waits for a client that has sent its summary, and so has nothing left to wait for itself.
    pub fn wait(mut self) -> Result<(), Failure> {
        let status = self.0.wait()?;
        if status.success() { Ok(()) } else { Err(format!("the client failed ({status})").into()) }
    }
}

impl Drop for ClientProcess {
    fn drop(&mut self) {
        let start = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) && start.elapsed() < GRACE {
            std::thread::sleep(POLL);
        }
        // Neither call does anything to a client that has already been waited for.
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
