//! The ways to write one value, and the suffix that each gives its key.

use serde::de::{DeserializeSeed, Deserializer, Visitor};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// The type's own serde form.
    Own,
    /// As `Own`, for a value in a human-readable format that is got or set by name. It has no key to carry a suffix, so an infinity or a
    /// NaN is a string, and a unit in a `Some` is `{}`.
    Edit,
    /// Each map is one list of its keys and values in turn. People may type it, and it is not written.
    Pairs,
    /// As `Pairs`, and each option is a list of one value or none.
    Lists,
    /// The value's tagged bytes as maps, lists, strings, numbers and `bool`s, with escapes for all else.
    Tagged,
    /// The same for a value that is stored as plain, which matters only to a run-time type.
    Data,
    /// The hexadecimal digits of the value's plain bytes, which every format can hold.
    Hex,
}

impl Spelling {
    #[inline]
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Own | Self::Edit => "",
            Self::Pairs => "@pairs",
            Self::Lists => "@lists",
            Self::Tagged => "@tagged",
            Self::Data => "@data",
            Self::Hex => "@hex",
        }
    }

    #[inline]
    pub(crate) fn has_pairs(self) -> bool {
        matches!(self, Self::Pairs | Self::Lists)
    }

    /// Takes the suffix off a key.
    #[inline]
    pub(crate) fn split(key: &str) -> (&str, Self) {
        let stripped = |spelling: Self| Some((key.strip_suffix(spelling.suffix())?, spelling));
        [Self::Pairs, Self::Lists, Self::Tagged, Self::Data, Self::Hex]
            .into_iter()
            .find_map(stripped)
            .unwrap_or((key, Self::Own))
    }
}

/// Gives the element of a list to a visitor as a `Some`. The visitor stays if there is no element.
pub(crate) struct SomeOf<'v, V>(pub(crate) &'v mut Option<V>);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for SomeOf<'_, V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.0.take().expect("a seed is used once").visit_some(inner)
    }
}
