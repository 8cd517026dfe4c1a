//! The names that an edit has for the floats which are no numbers in JSON.

use alloc::{format, string::String, string::ToString};
use core::fmt;
use serde::de::{self, MapAccess, Unexpected, Visitor};

/// The NaNs that are plainly `NaN`. Rust does not promise the bits of its own constants.
const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8 << 48;

/// The name of an infinity or a NaN. Floats are hashed by their bits, so any other NaN than the plain one has them.
pub(crate) fn name_of_f32(value: f32) -> String {
    match value.to_bits() {
        bits if value.is_nan() && bits != NAN_32 => format!("NaN:{bits:08x}"),
        _ => value.to_string(),
    }
}

pub(crate) fn name_of_f64(value: f64) -> String {
    match value.to_bits() {
        bits if value.is_nan() && bits != NAN_64 => format!("NaN:{bits:016x}"),
        _ => value.to_string(),
    }
}

/// Gives a float's visitor a number, or the float that a string names.
pub(crate) struct OrName<V> {
    pub(crate) inner: V,
    pub(crate) is_f32: bool,
}

macro_rules! integers {
    ($($method:ident $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<V::Value, E> {
            self.inner.$method(value)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for OrName<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    integers!(visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128);

    fn visit_f32<E: de::Error>(self, value: f32) -> Result<V::Value, E> {
        self.inner.visit_f32(value)
    }

    /// JSON has rounded the digits to an `f64`. If that lies halfway between two `f32`s, rounding again could give
    /// the wrong one, so the digits decide.
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<V::Value, E> {
        const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        let is_halfway = self.is_f32 && value.to_bits().trailing_zeros() == EXTRA_BITS - 1;
        match is_halfway.then(|| value.to_string().parse::<f32>()) {
            Some(Ok(narrow)) if narrow.is_finite() => self.inner.visit_f32(narrow),
            _ => self.inner.visit_f64(value),
        }
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<V::Value, E> {
        let bits = name.strip_prefix("NaN:").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let narrow = bits.and_then(|bits| bits.try_into().ok()).map(f32::from_bits);
        match (name, narrow, bits.map(f64::from_bits)) {
            ("inf", ..) => self.inner.visit_f64(f64::INFINITY),
            ("-inf", ..) => self.inner.visit_f64(f64::NEG_INFINITY),
            ("NaN", ..) if self.is_f32 => self.inner.visit_f32(f32::from_bits(NAN_32)),
            ("NaN", ..) => self.inner.visit_f64(f64::from_bits(NAN_64)),
            (_, Some(nan), _) if self.is_f32 && nan.is_nan() => self.inner.visit_f32(nan),
            (_, _, Some(nan)) if !self.is_f32 && nan.is_nan() => self.inner.visit_f64(nan),
            _ => Err(E::invalid_type(Unexpected::Str(name), &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<V::Value, A::Error> {
        // A parser that keeps every digit of its numbers hands one over as a map from a `$` and a Rust path to the digits.
        let is_number =
            map.next_key::<String>()?.is_some_and(|key| key.starts_with('$') && key.contains("::"));
        let digits = is_number.then(|| map.next_value::<String>()).transpose()?;
        match digits.and_then(|digits| digits.parse::<f64>().ok()) {
            Some(number) if number.is_finite() => self.visit_f64(number),
            _ => Err(de::Error::invalid_type(Unexpected::Map, &self)),
        }
    }
}
