//! A slot, which arenas, pools and worlds all have.

/// What a slot holds, with the version that tells its occupants apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot<T> {
    /// The version of the occupant's key, which is odd. A vacant slot's is even, and one less than
    /// its next occupant's.
    pub(crate) version: u32,
    pub(crate) value: T,
}

/// The most slots that an arena, a pool or a world can have.
pub(crate) const MAX_SLOTS: usize = (1 << 31) - 1;
