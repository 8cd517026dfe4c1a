//! Hashing the encodings of many small things, one after another, without allocating.

use super::encode::{Output, STAGE, encode_slice_staged, encode_staged};
use super::fault::Fault;
use core::hash::Hasher as _;
use serde::Serialize;
use twox_hash::XxHash3_64;
use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

/// The hash of the bytes that have not fitted on the stage. Starting one is slow, so it waits until it is needed.
#[derive(Default)]
struct Overflow(Option<RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>>);

impl Output for Overflow {
    fn write(&mut self, bytes: &[u8]) {
        self.0.get_or_insert_with(|| RawHasher::new(SecretBuffer::default())).write(bytes);
    }
}

/// Gives the XXH3-64, with seed 0, of all that has been put in since the last hash was taken.
pub(crate) struct Hasher {
    stage: [u8; STAGE],
    len: usize,
    overflow: Overflow,
}

impl Hasher {
    pub(crate) fn new() -> Self {
        Self { stage: [0; STAGE], len: 0, overflow: Overflow::default() }
    }

    /// Adds the values one after another, with no count. After an error the hasher is of no more use.
    #[inline]
    pub(crate) fn put_all<T: Serialize>(&mut self, values: impl IntoIterator<Item = T>) -> Result<(), Fault> {
        self.len = encode_staged(values, &mut self.stage, self.len, &mut self.overflow)?;
        Ok(())
    }

    /// Does what `put_all` does, for values that lie side by side.
    #[inline]
    pub(crate) fn put_slice<T: Serialize>(&mut self, values: &[T]) -> Result<(), Fault> {
        self.len = encode_slice_staged(values, &mut self.stage, self.len, &mut self.overflow)?;
        Ok(())
    }

    /// Adds one of the library's own values.
    #[inline]
    pub(crate) fn put(&mut self, value: impl Serialize) {
        self.put_all([value]).expect("the library's own types always encode");
    }

    #[inline]
    pub(crate) fn take_hash(&mut self) -> u64 {
        let staged = &self.stage[..core::mem::take(&mut self.len)];
        if self.overflow.0.is_none() {
            return XxHash3_64::oneshot(staged);
        }
        self.overflow.write(staged);
        self.overflow.0.take().map_or(0, |hash| hash.finish())
    }
}

impl Output for Hasher {
    fn write(&mut self, bytes: &[u8]) {
        match self.stage[self.len..].get_mut(..bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len += bytes.len();
            }
            None => {
                self.overflow.write(&self.stage[..core::mem::take(&mut self.len)]);
                self.overflow.write(bytes);
            }
        }
    }
}
