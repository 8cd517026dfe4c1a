//! Reading a handle from the text that it prints as.

use super::key::Key;
use super::typed::{Entity, Handle};
use core::{fmt, str::FromStr};

/// The error of parsing a text that is no [`Entity`] or [`Handle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParseHandleError;

impl fmt::Display for ParseHandleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (index, generation) = (u32::MAX, Key::LAST_GENERATION);
        write!(
            f,
            "expected a handle such as \"7v2\": an index from 1 to {index}, `v`, \
             and a generation from 1 to {generation}"
        )
    }
}

impl core::error::Error for ParseHandleError {}

impl FromStr for Key {
    type Err = ParseHandleError;

    fn from_str(text: &str) -> Result<Self, ParseHandleError> {
        let number = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
        text.split_once('v')
            .and_then(|(index, generation)| Self::from_bits(number(generation)? << 32 | number(index)?))
            .ok_or(ParseHandleError)
    }
}

/// The reverse of `Display`, for consoles and logs. The entity need not be alive.
///
/// ```
/// use slotworld::prelude::*;
/// let ship = World::new().spawn(());
/// assert_eq!(ship.to_string().parse(), Ok(ship));
/// assert!("7".parse::<Entity>().is_err());
/// ```
impl FromStr for Entity {
    type Err = ParseHandleError;

    fn from_str(text: &str) -> Result<Self, ParseHandleError> {
        text.parse().map(Self)
    }
}

/// The reverse of `Display`, as for [`Entity`].
impl<T> FromStr for Handle<T> {
    type Err = ParseHandleError;

    fn from_str(text: &str) -> Result<Self, ParseHandleError> {
        text.parse().map(Self::new)
    }
}
