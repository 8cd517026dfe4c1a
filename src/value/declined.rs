//! [`Declined`]: the error of a serializer whose caller asks only whether it has taken a value.

use core::fmt;
use serde::ser;

/// It holds no message, so it allocates nothing.
#[derive(Debug)]
pub(super) struct Declined;

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the serializer does not take this value")
    }
}

impl core::error::Error for Declined {}

impl ser::Error for Declined {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

pub(super) type Outcome<T = ()> = Result<T, Declined>;
