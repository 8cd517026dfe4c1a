//! The serde formats whose abilities the text form knows.

use crate::value::Style;

/// A serde format. serde has no way to ask one what it can hold, and finding out by writing is too
/// late: JSON has then written half a key, and TOML leaves a `None` out of a map with no error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Json,
    Ron,
    Toml,
    MessagePack,
    Cbor,
    /// It is taken to hold all of serde's data model.
    Other,
}

impl Dialect {
    /// The format that has this error type. Adapters around a serializer usually keep that type.
    /// The tests of each format notice if a compiler names types in another way.
    #[inline]
    pub(crate) fn of<E>() -> Self {
        // The name is a constant, and the compiler sees through a test of how it starts.
        match core::any::type_name::<E>() {
            name if name.starts_with("serde_json::") => Self::Json,
            name if name.starts_with("ron::") => Self::Ron,
            name if name.starts_with("toml::") || name.starts_with("toml_edit::") => Self::Toml,
            name if name.starts_with("rmp_serde::") => Self::MessagePack,
            name if name.starts_with("ciborium::") => Self::Cbor,
            _ => Self::Other,
        }
    }

    /// Whether this is the error type of `erased_serde`, behind which any format can be.
    #[inline]
    pub(crate) fn is_erased<E>() -> bool {
        core::any::type_name::<E>().starts_with("erased_serde::")
    }

    /// How a run-time type spells its structs and enums. An unknown binary format may hold no names.
    #[inline]
    pub(crate) fn style(self, is_readable: bool) -> Style {
        if self == Self::Other && !is_readable { Style::Positional } else { Style::Named }
    }

    /// How deep a value may nest for the format's reader at its default settings, when the text has
    /// `around` lists, maps and structs around it.
    #[inline]
    pub(crate) fn max_depth(self, around: usize) -> usize {
        match self {
            Self::Json => 127 - around,
            // RON counts one level for a collection and another for its element.
            Self::Ron => 128 - 2 * around,
            Self::Toml => 80 - around,
            Self::MessagePack => 1023 - around,
            Self::Cbor => 255 - around,
            Self::Other => usize::MAX,
        }
    }

    /// Whether the format has only JSON's kinds of data: its keys are strings, and it has no bytes.
    #[inline]
    pub(crate) fn is_json_like(self) -> bool {
        matches!(self, Self::Json | Self::Toml)
    }
}
