//! Values to bytes and back. No other module names bincode.
//!
//! The bytes are those of bincode's serde support with fixed-width little-endian integers. bincode
//! codes the primitives. The structure around them is handled here, because bincode's own serde
//! adapter cannot limit depth or empty elements, see a skipped field, or remap entities.

mod decode;
mod encode;

pub(super) use decode::{Allowance, Decoder, Remap};
pub(super) use encode::{Sink, encode, encode_all, is_awkward};

use alloc::{boxed::Box, string::String, string::ToString};
use bincode::config::{Configuration, Fixint, LittleEndian, legacy};
use core::fmt;

const CONFIG: Configuration<LittleEndian, Fixint> = legacy();

/// Why a value could not be coded. It is one pointer wide, to keep the hot results small.
#[derive(Debug)]
pub(super) struct Fault(pub(super) Box<Cause>);

#[derive(Debug)]
pub(super) enum Cause {
    Message(String),
    /// A field of `Limits`, and its value.
    Limit(&'static str, u64),
}

impl Fault {
    #[cold]
    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Cause::Message(message.to_string())))
    }

    #[cold]
    fn limit(name: &'static str, max: u64) -> Self {
        Self(Box::new(Cause::Limit(name, max)))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Message(message) => f.write_str(message),
            Cause::Limit(name, max) => write!(f, "past `Limits::{name}`, which is {max}"),
        }
    }
}

impl core::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::{collections::BTreeMap, vec, vec::Vec};
    use serde::{Deserialize, Serialize};

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Every {
        Unit,
        Newtype(Option<Option<bool>>),
        Tuple(u8, u16, u32, u64, u128, usize),
        Struct { signed: (i8, i16, i32, i64, i128), floats: [f32; 2], double: f64, letter: char },
        Lists(String, Vec<u8>, BTreeMap<String, ()>, core::net::Ipv4Addr),
    }

    #[test]
    fn the_bytes_are_those_of_bincode() {
        let value = vec![
            Every::Unit,
            Every::Newtype(Some(None)),
            Every::Newtype(Some(Some(true))),
            Every::Tuple(1, 2, 3, 4, 5, 6),
            Every::Struct { signed: (-1, -2, -3, -4, -5), floats: [-0.0, 1.5], double: 1e300, letter: 'é' },
            Every::Lists("größe".repeat(999), vec![7; 5000], [("k".into(), ())].into(), [1, 2, 3, 4].into()),
        ];
        let mut bytes = Vec::new();
        encode(&value, &mut bytes).unwrap();
        assert_eq!(bytes, bincode::serde::encode_to_vec(&value, CONFIG).unwrap());
        let mut allowance = Allowance::new(Default::default(), bytes.len());
        let decoded = Decoder::new(&bytes, &mut allowance).read_all::<Vec<Every>>(1, true).unwrap();
        assert_eq!(decoded, [value]);
    }
}
