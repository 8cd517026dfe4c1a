//! The ways to write one value, and the suffix that each gives its key.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// The type's own serde form.
    Own,
    /// Each map is one list of its keys and values in turn.
    Pairs,
    /// As `Pairs`, and each option is a list of one value or none.
    Lists,
    /// The hexadecimal digits of the value's bytes, which every format can hold.
    Hex,
}

impl Spelling {
    #[inline]
    pub(super) fn suffix(self) -> &'static str {
        match self {
            Self::Own => "",
            Self::Pairs => "@pairs",
            Self::Lists => "@lists",
            Self::Hex => "@hex",
        }
    }

    /// Takes the suffix off a key.
    #[inline]
    pub(super) fn split(key: &str) -> (&str, Self) {
        let stripped = |spelling: Self| Some((key.strip_suffix(spelling.suffix())?, spelling));
        [Self::Pairs, Self::Lists, Self::Hex].into_iter().find_map(stripped).unwrap_or((key, Self::Own))
    }
}
