//! [`Options`]: what a game allows its inspector to do.

/// How to start an [`Inspector`](crate::Inspector). By default the page can only look.
///
/// ```
/// use slotworld_inspector::{Inspector, Options};
///
/// let inspector = Inspector::start_with(Options::new().editing(true).pausing(true))?;
/// assert!(inspector.url().starts_with("http://127.0.0.1:"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) editing: bool,
    pub(super) pausing: bool,
    pub(super) port: u16,
}

impl Options {
    /// No editing, no pausing, and any free port.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the page change components and resources. An edit is not an input, so it desyncs a network game, and a
    /// rollback to an earlier frame undoes it.
    pub fn editing(self, on: bool) -> Self {
        Self { editing: on, ..self }
    }

    /// Lets the page pause the game and step it. The game must then skip its step whenever
    /// [`poll`](crate::Inspector::poll) returns `false`, and go on polling.
    pub fn pausing(self, on: bool) -> Self {
        Self { pausing: on, ..self }
    }

    /// Listens on this port of the loopback address. 0 is any free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }
}
