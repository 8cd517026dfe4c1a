//! bincode with fixed-width integers, for the contenders that save through serde.

use bincode::config::legacy;
use bincode::error::EncodeError;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Overwrites `bytes` with the value, followed by `spare` bytes for the caller to fill.
///
/// It writes into the buffer as a slice, which is over twice as fast as appending to it.
pub fn encode(value: &impl Serialize, bytes: &mut Vec<u8>, spare: usize) {
    loop {
        match bincode::serde::encode_into_slice(value, bytes, legacy()) {
            Ok(len) => return bytes.resize(len + spare, 0),
            Err(EncodeError::UnexpectedEnd) => bytes.resize(bytes.len() * 2 + 64, 0),
            Err(error) => panic!("cannot encode: {error}"),
        }
    }
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    bincode::serde::decode_from_slice(bytes, legacy()).expect("the bytes came from `encode`").0
}
