//! The public handle types.

use super::key::Key;
use core::{cmp::Ordering, fmt, hash, marker::PhantomData, str::FromStr};

/// The handle of an entity in a [`World`](crate::World).
///
/// It is 8 bytes, also in an `Option`, and prints as index and generation: `7v2`. Once its entity
/// is despawned it finds nothing, until the world is taken back to an earlier state. It means
/// something only in the world that made it, and in that world's saves and checkpoints.
///
/// ```
/// use slotworld::prelude::*;
///
/// let mut world = World::new();
/// let ship = world.spawn(("ship",));
/// assert_eq!(Entity::from_bits(ship.to_bits()), Some(ship));
/// world.despawn(ship);
/// assert_ne!(world.spawn(("wreck",)), ship);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity(pub(crate) Key);

impl Entity {
    /// A placeholder that is never alive.
    pub const DANGLING: Self = Self(Key::DANGLING);

    /// The index of its slot, counted from 1: the 7 of `7v2`.
    ///
    /// No two living entities of a world share one, and freed slots are reused, so it suits a bit set or an
    /// array. A later entity can have the same index; a [`SideTable`](crate::SideTable) tells them apart.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// world.despawn(ship);
    /// assert_eq!((ship.index(), world.spawn(()).index()), (1, 1));
    /// ```
    #[inline]
    #[must_use]
    pub fn index(self) -> u32 {
        self.0.index()
    }

    /// The generation in the high 32 bits and the slot's index in the low 32, both counted from 1.
    /// The same operations give the same bits on every machine.
    #[inline]
    #[must_use]
    pub fn to_bits(self) -> u64 {
        self.0.to_bits()
    }

    /// The reverse of [`to_bits`](Self::to_bits). `None` if the index is 0, or the generation is
    /// 0 or above 2³¹.
    #[inline]
    #[must_use]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Key::from_bits(bits).map(Self)
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({self})")
    }
}

/// The handle of a `T` in an [`Arena`](crate::Arena) or a [`Pool`](crate::Pool).
///
/// It is 8 bytes, also in an `Option`. Once its value is removed it finds nothing. The compiler
/// refuses it on a container of another type, but cannot tell two containers of one type apart.
///
/// ```compile_fail,E0308
/// use slotworld::prelude::*;
/// struct Bullet;
/// struct Enemy;
///
/// let bullet = Arena::new().insert(Bullet);
/// Arena::<Enemy>::new().get(bullet);
/// ```
pub struct Handle<T> {
    pub(crate) key: Key,
    of: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// A placeholder that never finds a value.
    pub const DANGLING: Self = Self::new(Key::DANGLING);

    #[inline]
    pub(crate) const fn new(key: Key) -> Self {
        Self { key, of: PhantomData }
    }

    /// The index of its slot, counted from 1, as in [`Entity::index`].
    #[inline]
    #[must_use]
    pub fn index(self) -> u32 {
        self.key.index()
    }

    /// The handle as an integer, laid out as in [`Entity::to_bits`].
    #[inline]
    #[must_use]
    pub fn to_bits(self) -> u64 {
        self.key.to_bits()
    }

    /// The reverse of [`to_bits`](Self::to_bits), as in [`Entity::from_bits`].
    #[inline]
    #[must_use]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Key::from_bits(bits).map(Self::new)
    }
}

// Written out, since a derive would demand the same trait of `T`.
impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<T> Eq for Handle<T> {}

impl<T> PartialOrd for Handle<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Handle<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl<T> hash::Hash for Handle<T> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl<T> fmt::Display for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.key, f)
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({self})")
    }
}

#[cfg(feature = "arbitrary")]
mod fuzzing {
    use super::{Entity, Handle, Key};
    use arbitrary::{Arbitrary, Result, Unstructured};

    /// Mostly low indexes and generations, since uniform bits would never hit a live slot.
    fn key(input: &mut Unstructured<'_>) -> Result<Key> {
        let (indexes, generations) = match input.int_in_range(0..=15_u8)? {
            15 => (u32::MAX, Key::LAST_GENERATION),
            12.. => (1 << 16, 256),
            _ => (64, 4),
        };
        Ok(Key::new(input.int_in_range(1..=indexes)?, input.int_in_range(1..=generations)?))
    }

    impl<'a> Arbitrary<'a> for Entity {
        fn arbitrary(input: &mut Unstructured<'a>) -> Result<Self> {
            key(input).map(Self)
        }
    }

    impl<'a, T> Arbitrary<'a> for Handle<T> {
        fn arbitrary(input: &mut Unstructured<'a>) -> Result<Self> {
            key(input).map(Self::new)
        }
    }
}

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
             and a generation from 1 to {generation}. The handle of nothing is \"{}\"",
            Entity::DANGLING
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
