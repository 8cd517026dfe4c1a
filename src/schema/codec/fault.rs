//! Why a value could not be coded.

use alloc::{boxed::Box, string::String, string::ToString};
use core::fmt;

/// Why a value could not be coded. It is one pointer wide, to keep the hot results small.
#[derive(Debug)]
pub(crate) struct Fault(pub(crate) Box<Cause>);

#[derive(Debug)]
pub(crate) enum Cause {
    Message(String),
    /// A field of `Limits`, and its value.
    Limit(&'static str, u64),
}

impl Fault {
    #[cold]
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Cause::Message(message.to_string())))
    }

    #[cold]
    pub(crate) fn limit(name: &'static str, max: u64) -> Self {
        Self(Box::new(Cause::Limit(name, max)))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Message(message) => f.write_str(message),
            Cause::Limit(name, max) => write!(f, "past `Limits::{name}`, which is {max}"),
        }
    }
}

impl core::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}
