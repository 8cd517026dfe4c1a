//! A value that has no parts, and the types that it can be read as.

use crate::handle::{ENTITY_NAME, Entity, HANDLE_NAME, Key};
use crate::support::fault::Fault;
use core::fmt;
use serde::de::{Deserializer, Visitor};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Scalar<'a> {
    Unit,
    Bool(bool),
    Unsigned(u128),
    Signed(i128),
    F32(f32),
    F64(f64),
    Char(char),
    Str(&'a str),
    Entity(Entity),
    Handle(Key),
}

impl<'a> Scalar<'a> {
    /// Reads the primitive of this name from exactly its bytes. `None` if they are not a value of it.
    #[inline]
    pub(super) fn read(name: &str, bytes: &'a [u8]) -> Option<Self> {
        let number = || match *bytes {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte)),
        };
        let spare_bits = || 128 - 8 * bytes.len();
        Some(match name {
            "()" => Self::Unit,
            "bool" => Self::Bool(*[false, true].get(number() as usize)?),
            "f32" => Self::F32(f32::from_bits(number() as u32)),
            "f64" => Self::F64(f64::from_bits(number() as u64)),
            "char" => Self::Char(str::from_utf8(bytes).ok()?.chars().next()?),
            "str" => Self::Str(str::from_utf8(&bytes[size_of::<u64>()..]).ok()?),
            "entity" => Self::Entity(Entity::from_bits(number() as u64)?),
            "handle" => Self::Handle(Key::from_bits(number() as u64)?),
            _ if name.starts_with('i') => {
                Self::Signed((number() << spare_bits()).cast_signed() >> spare_bits())
            }
            _ => Self::Unsigned(number()),
        })
    }

    /// The integer that a number is exactly.
    #[inline]
    fn integer<T: TryFrom<u128> + TryFrom<i128>>(self) -> Option<T> {
        match self {
            Self::Unsigned(number) => number.try_into().ok(),
            Self::Signed(number) => number.try_into().ok(),
            Self::F32(number) => Self::F64(number.into()).integer(),
            // A cast saturates, and the largest integers are not floats.
            Self::F64(number) if number < 0.0 => {
                (number as i128 as f64 == number).then_some(number as i128)?.try_into().ok()
            }
            Self::F64(number) => {
                let whole = number as u128;
                (whole as f64 == number && whole < u128::MAX).then_some(whole)?.try_into().ok()
            }
            _ => None,
        }
    }

    /// A float, which must be the same number if this is an integer. `round` gives the nearest one of its type.
    fn float(self, round: fn(f64) -> f64) -> Option<f64> {
        match self {
            Self::Unsigned(number) => {
                Some(round(number as f64)).filter(|&it| Self::F64(it).integer() == Some(number))
            }
            Self::Signed(number) => {
                Some(round(number as f64)).filter(|&it| Self::F64(it).integer() == Some(number))
            }
            Self::F32(number) => Some(number.into()),
            Self::F64(number) => {
                Some(round(number)).filter(|rounded| rounded.is_finite() || !number.is_finite())
            }
            _ => None,
        }
    }

    #[cold]
    pub(in crate::value) fn unfit(self, wanted: &str) -> Fault {
        Fault::new(format_args!("{self} does not fit {wanted}"))
    }
}

impl fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("an empty value"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Signed(value) => write!(f, "{value}"),
            Self::F32(value) => write!(f, "{value:?}"),
            Self::F64(value) => write!(f, "{value:?}"),
            Self::Char(_) => f.write_str("a character"),
            Self::Str(_) => f.write_str("a string"),
            Self::Entity(_) => f.write_str("an entity"),
            Self::Handle(_) => f.write_str("a handle"),
        }
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $name:literal),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.integer().ok_or_else(|| self.unfit(concat!("`", $name, "`")))?)
        }
    )*};
}

/// A number becomes any type of number that it fits, and an entity becomes nothing but an entity.
impl<'de> Deserializer<'de> for Scalar<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self {
            Self::Unit => visitor.visit_unit(),
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Unsigned(value) => match value.try_into() {
                Ok(narrow) => visitor.visit_u64(narrow),
                Err(_) => visitor.visit_u128(value),
            },
            Self::Signed(value) => match value.try_into() {
                Ok(narrow) => visitor.visit_i64(narrow),
                Err(_) => visitor.visit_i128(value),
            },
            Self::F32(value) => visitor.visit_f32(value),
            Self::F64(value) => visitor.visit_f64(value),
            Self::Char(value) => visitor.visit_char(value),
            Self::Str(value) => visitor.visit_borrowed_str(value),
            Self::Entity(_) | Self::Handle(_) => Err(self.unfit("any other type")),
        }
    }

    integers! {
        deserialize_u8 visit_u8 "u8", deserialize_u16 visit_u16 "u16", deserialize_u32 visit_u32 "u32",
        deserialize_u64 visit_u64 "u64", deserialize_u128 visit_u128 "u128", deserialize_i8 visit_i8 "i8",
        deserialize_i16 visit_i16 "i16", deserialize_i32 visit_i32 "i32", deserialize_i64 visit_i64 "i64",
        deserialize_i128 visit_i128 "i128"
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        // A detour through `f64` could change the bits of a NaN.
        visitor.visit_f32(match self {
            Self::F32(value) => value,
            _ => self.float(|it| (it as f32).into()).ok_or_else(|| self.unfit("`f32`"))? as f32,
        })
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f64(self.float(|it| it).ok_or_else(|| self.unfit("`f64`"))?)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match (name, self) {
            (ENTITY_NAME, Self::Entity(Entity(key))) | (HANDLE_NAME, Self::Handle(key)) => {
                visitor.visit_u64(key.to_bits())
            }
            (ENTITY_NAME, _) => Err(self.unfit("`entity`")),
            (HANDLE_NAME, _) => Err(self.unfit("`handle`")),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct enum identifier
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}
