//! A progress line on standard error, if that is a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Wipes its line when dropped.
pub struct Progress {
    frames: usize,
    /// When to draw next, or `None` without a terminal.
    due: Option<Instant>,
}

impl Progress {
    pub fn new(frames: usize) -> Self {
        Self { frames, due: io::stderr().is_terminal().then(Instant::now) }
    }

    pub fn show(&mut self, frame: usize, count: usize, things: &str) {
        if let Some(due) = self.due.as_mut().filter(|due| **due <= Instant::now()) {
            *due = Instant::now() + INTERVAL;
            eprint!("{CLEAR_LINE}frame {frame} of {}, {count} {things}", self.frames);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.due.is_some() {
            eprint!("{CLEAR_LINE}");
        }
    }
}
