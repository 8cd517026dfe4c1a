//! The errors of commands and requests.

use std::fmt;

/// Its text is a message for the user.
pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The game did not take a request in time, so it has not been carried out and never will be.
#[derive(Debug)]
pub(crate) struct Unavailable;

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the game is not polling its inspector")
    }
}

impl std::error::Error for Unavailable {}
