//! Encoding some values so that each can be found again, for comparing them one by one.

use super::encode::{STAGE, encode_staged};
use super::fault::Fault;
use crate::support::scratch::ScratchVec;
use core::ops::{Index, Range};
use serde::Serialize;

/// A list of values whose type the caller does not know.
pub(crate) trait EncodeRows {
    /// Makes `to` the encodings of some rows, which must exist.
    fn encode_rows(&self, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault>;
}

/// The bytes of each of some values.
pub(crate) struct Encodings {
    bytes: ScratchVec<u8>,
    /// Where each value starts, and then where the last ends.
    bounds: ScratchVec<usize>,
    /// Keeping the encoder's stage spares each call the filling of a new one.
    stage: [u8; STAGE],
}

impl Default for Encodings {
    fn default() -> Self {
        let mut bytes = ScratchVec::default();
        bytes.reserve(STAGE);
        Self { bytes, bounds: ScratchVec::default(), stage: [0; STAGE] }
    }
}

impl Encodings {
    fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.clear();
        self.bounds.push(0);
    }

    /// Becomes the encodings of these values.
    pub(crate) fn encode<T: Serialize>(&mut self, values: impl IntoIterator<Item = T>) -> Result<(), Fault> {
        self.clear();
        let mut staged = 0;
        for value in values {
            staged = encode_staged([value], &mut self.stage, staged, &mut *self.bytes)?;
            self.bounds.push(self.bytes.len() + staged);
        }
        self.bytes.extend_from_slice(&self.stage[..staged]);
        Ok(())
    }

    /// Becomes a copy of values that are encoded already.
    pub(crate) fn copy<'a>(&mut self, values: impl Iterator<Item = &'a [u8]>) {
        self.clear();
        for value in values {
            self.bytes.extend_from_slice(value);
            self.bounds.push(self.bytes.len());
        }
    }

    /// Encodes one row, and gives its bytes.
    pub(crate) fn of_row(&mut self, values: &dyn EncodeRows, row: usize) -> Result<&[u8], Fault> {
        values.encode_rows(row..row + 1, self).map(|()| &self[0])
    }

    /// Empties it, and returns the size of its buffers.
    pub(crate) fn reset(&mut self) -> usize {
        self.bytes.reset() + self.bounds.reset()
    }
}

impl Index<usize> for Encodings {
    type Output = [u8];

    #[inline]
    fn index(&self, at: usize) -> &[u8] {
        &self.bytes[self.bounds[at]..self.bounds[at + 1]]
    }
}
