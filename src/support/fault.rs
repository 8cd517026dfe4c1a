//! Why a value could not be coded.

use alloc::{boxed::Box, format, string::String, string::ToString};
use core::fmt;
use serde::de::{Expected, Unexpected};

/// Why a value could not be coded. It is one pointer wide, to keep the hot results small.
#[derive(Debug)]
pub(crate) struct Fault(pub(crate) Box<Cause>);

#[derive(Debug)]
pub(crate) enum Cause {
    Message(String),
    /// What a type was given, and what it expected. An untagged enum drops one of these for each variant that it tries,
    /// so the number in it is not formatted until that is needed.
    WrongType(Unexpected<'static>, String),
    /// A field of `Limits`, and its value.
    Limit(&'static str, u64),
    /// There was no memory for this many values.
    OutOfMemory(u64),
    /// A value differs from what its write stamps say.
    UntrackedWrite,
}

impl Fault {
    #[cold]
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Cause::Message(message.to_string())))
    }

    /// Fails if any bytes are left after the last value.
    pub(crate) fn unless_used_up(left: usize) -> Result<(), Self> {
        match left {
            0 => Ok(()),
            _ => Err(Self::new(format_args!("{left} bytes are left over after its values"))),
        }
    }

    /// Whether this is the error type `E`, and so whether a serializer is the library's own or passes on to it.
    #[inline]
    pub(crate) fn is<E>() -> bool {
        core::any::type_name::<E>() == core::any::type_name::<Self>()
    }

    /// The message, unless the cause is one that has an error of its own.
    pub(crate) fn message_mut(&mut self) -> Option<&mut String> {
        if let Cause::WrongType(..) = *self.0 {
            *self.0 = Cause::Message(self.to_string());
        }
        if let Cause::Message(message) = &mut *self.0 { Some(message) } else { None }
    }

    /// Puts one step at the front of the path that a message starts with. A field's step is `.name`.
    #[cold]
    pub(crate) fn add_step(&mut self, step: impl fmt::Display) {
        if let Some(message) = self.message_mut() {
            let step = step.to_string();
            let step = step.trim_start_matches('.');
            *message = match message.strip_prefix("at `") {
                Some(rest) if rest.starts_with('[') => format!("at `{step}{rest}"),
                Some(rest) => format!("at `{step}.{rest}"),
                None => format!("at `{step}`: {message}"),
            };
        }
    }

    #[cold]
    pub(crate) fn limit(name: &'static str, max: u64) -> Self {
        Self(Box::new(Cause::Limit(name, max)))
    }

    #[cold]
    pub(crate) fn untracked_write() -> Self {
        Self(Box::new(Cause::UntrackedWrite))
    }

    #[cold]
    pub(crate) fn out_of_memory(count: usize) -> Self {
        Self(Box::new(Cause::OutOfMemory(count as u64)))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Message(message) => f.write_str(message),
            Cause::WrongType(found, expected) => write!(f, "invalid type: {found}, expected {expected}"),
            Cause::Limit(name, max) => write!(f, "past `Limits::{name}`, which is {max}"),
            Cause::UntrackedWrite => f.write_str("it was changed through a shared reference"),
            Cause::OutOfMemory(count) => write!(f, "there is no memory for {count} values"),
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
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let number = match found {
            Unexpected::Float(number) => Unexpected::Float(number),
            Unexpected::Signed(number) => Unexpected::Signed(number),
            Unexpected::Unsigned(number) => Unexpected::Unsigned(number),
            _ => return Self::new(format_args!("invalid type: {found}, expected {expected}")),
        };
        Self(Box::new(Cause::WrongType(number, expected.to_string())))
    }

    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}
