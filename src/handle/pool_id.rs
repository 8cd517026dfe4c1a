//! [`PoolId`] and its serde forms.

use crate::support::name;
use core::{fmt, num::NonZeroU64};

/// Names an entity pool. It is a hash of the pool's name, so it is the same on every machine, can
/// be a constant, and can be saved inside a component.
///
/// It prints as `#` and 16 hexadecimal digits. A text format takes that, or the pool's name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PoolId(pub(crate) NonZeroU64);

impl PoolId {
    /// The id of the pool of this name, whether or not it exists yet.
    #[must_use]
    pub const fn new(name: &str) -> Self {
        match NonZeroU64::new(name::hash(name)) {
            Some(hash) => Self(hash),
            None => Self(NonZeroU64::MIN),
        }
    }
}

impl fmt::Display for PoolId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:016x}", self.0)
    }
}

impl fmt::Debug for PoolId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PoolId({self})")
    }
}

#[cfg(feature = "serde")]
mod saved {
    use super::{NonZeroU64, PoolId, fmt};
    use crate::handle::Key;
    use serde::de::{self, Visitor};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    impl PoolId {
        /// In a binary format an id is a newtype of this name, by which a load finds and renames it.
        pub(crate) const SERDE_NAME: &str = "$slotworld::PoolId";
    }

    impl Serialize for PoolId {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match serializer.is_human_readable() {
                true => serializer.collect_str(self),
                false => serializer.serialize_newtype_struct(Self::SERDE_NAME, &self.0),
            }
        }
    }

    struct IdVisitor;

    impl<'de> Visitor<'de> for IdVisitor {
        type Value = PoolId;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a pool's name or id")
        }

        fn visit_u64<E: de::Error>(self, bits: u64) -> Result<PoolId, E> {
            NonZeroU64::new(bits)
                .map(PoolId)
                .ok_or_else(|| E::invalid_value(de::Unexpected::Unsigned(0), &self))
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<PoolId, E> {
            let digits = text.strip_prefix('#').filter(|digits| digits.len() == 16);
            match digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
                Some(bits) => self.visit_u64(bits),
                None => Ok(PoolId::new(text)),
            }
        }

        fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<PoolId, D::Error> {
            NonZeroU64::deserialize(deserializer).map(PoolId)
        }
    }

    impl<'de> Deserialize<'de> for PoolId {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            match deserializer.is_human_readable() {
                true => Key::deserialize_readable(deserializer, IdVisitor),
                false => deserializer.deserialize_newtype_struct(Self::SERDE_NAME, IdVisitor),
            }
        }
    }
}
