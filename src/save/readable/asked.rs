//! [`Asked`]: what a type has asked the strict adapter for.

/// What the type asked for, where that changes how the answer is treated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asked {
    /// A sequence or a map, whose elements count against the limits.
    Collection,
    /// Whatever comes, which counts as a collection if it is one.
    Any,
    /// A map that is spelt as a list.
    Pairs,
    /// An option that is spelt as a list.
    ListedOption,
    /// A unit, which may be spelt as `{}`, `[]` or `true`.
    Unit,
    /// The name of a field or a variant, which takes no bytes in a save.
    Name,
    Key,
    /// A struct, which a migration by name cannot take as a list.
    Fields,
    /// An `f32`, of which serde makes an infinity if the number is too large.
    F32,
    Other,
}
