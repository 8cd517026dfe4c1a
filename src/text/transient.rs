//! What a text gives for a transient type, whose values are made anew and never read.

use super::parsed::Parsed;
use crate::error::Error;
use core::fmt;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, EnumAccess, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

impl Parsed<'_> {
    /// Fails if a person has typed a value that would be ignored. A text with a `format` was written by `to_text`, and
    /// may be from before the type became transient.
    pub(super) fn check_transients(&self) -> Result<(), Error> {
        match self.progress.notes.ignored_value.get().filter(|_| self.format.is_none()) {
            Some((name, place)) => Err(Error::corrupt(format_args!(
                "{place}`{name}` is transient, so it is made anew and this value would be ignored; write `{{}}`"
            ))),
            None => Ok(()),
        }
    }
}

/// Passes over any value, and says whether it held anything. A unit, a null and an empty list or map do not.
pub(super) struct HoldsData;

impl<'de> DeserializeSeed<'de> for HoldsData {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! answer {
    ($answer:literal: $($method:ident($($type:ty)?))*) => {$(
        fn $method<E: de::Error>(self $(, _: $type)?) -> Result<bool, E> {
            Ok($answer)
        }
    )*};
}

impl<'de> Visitor<'de> for HoldsData {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    answer!(false: visit_unit() visit_none());
    answer!(true: visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128));
    answer!(true: visit_f64(f64) visit_str(&str) visit_bytes(&[u8]));

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<bool, D::Error> {
        IgnoredAny::deserialize(inner).map(|_| true)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<bool, D::Error> {
        self.visit_some(inner)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<bool, A::Error> {
        IgnoredAny.visit_enum(access).map(|_| true)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<bool, A::Error> {
        Ok(list.next_element::<IgnoredAny>()?.is_some() && IgnoredAny.visit_seq(list).map(|_| true)?)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<bool, A::Error> {
        Ok(map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some()
            && IgnoredAny.visit_map(map).map(|_| true)?)
    }
}
