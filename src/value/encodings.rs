//! Encoding some values so that each can be found again, for comparing them one by one.

use super::encode::{STAGE, encode_staged};
use super::fault::Fault;
use crate::support::scratch::ScratchVec;
use alloc::vec::Vec;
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
    /// The count and the width that `bounds` are for, if all values have one width. The next page can then keep them.
    alike: Option<(usize, usize)>,
    /// Keeping the encoder's stage spares each call the filling of a new one.
    stage: [u8; STAGE],
}

impl Default for Encodings {
    fn default() -> Self {
        let mut bytes = ScratchVec::default();
        bytes.reserve(STAGE);
        Self { bytes, bounds: ScratchVec::default(), alike: None, stage: [0; STAGE] }
    }
}

/// The first position from `at` on at which two lists of one length differ.
#[inline]
fn first_difference(a: &[u8], b: &[u8], mut at: usize) -> Option<usize> {
    let word = |bytes: &[u8], at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    while let Some((a, b)) = word(a, at).zip(word(b, at)) {
        if a != b {
            return Some(at + (a ^ b).trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    (at..a.len()).find(|&at| a[at] != b[at])
}

impl Encodings {
    fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.clear();
        self.bounds.push(0);
        self.alike = None;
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

    /// Becomes what `write` appends, which should be `count` values of `width` bytes. Says whether it is.
    pub(crate) fn encode_alike(
        &mut self,
        (count, width): (usize, usize),
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), Fault>,
    ) -> Result<bool, Fault> {
        self.bytes.clear();
        if self.alike != Some((count, width)) {
            self.clear();
            self.bounds.extend((1..count + 1).map(|values| values * width));
            self.alike = Some((count, width));
        }
        write(&mut self.bytes).map(|()| self.bytes.len() == count * width)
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

    /// A bit for each value that `other` lacks or has other bytes for. There must be 64 at most.
    #[inline]
    pub(crate) fn differing(&self, other: &Self) -> u64 {
        let (count, mut bits) = (self.bounds.len() - 1, 0);
        if *self.bounds != *other.bounds {
            let differs = |at: usize| at + 1 >= other.bounds.len() || self[at] != other[at];
            return (0..count).fold(0, |bits, at| bits | u64::from(differs(at)) << at);
        }
        // The values line up, so stretches of equal ones can be passed over a word at a time.
        let mut at = 0;
        while let Some(byte) = first_difference(&self.bytes, &other.bytes, self.bounds[at]) {
            while self.bounds[at + 1] <= byte {
                at += 1;
            }
            bits |= 1 << at;
            at += 1;
        }
        bits
    }

    /// The bytes of some values, one after another.
    #[inline]
    pub(crate) fn span(&self, values: Range<usize>) -> &[u8] {
        &self.bytes[self.bounds[values.start]..self.bounds[values.end]]
    }

    /// Empties it, and returns the size of its buffers.
    pub(crate) fn reset(&mut self) -> usize {
        self.alike = None;
        self.bytes.reset() + self.bounds.reset()
    }
}

impl Index<usize> for Encodings {
    type Output = [u8];

    #[inline]
    fn index(&self, at: usize) -> &[u8] {
        self.span(at..at + 1)
    }
}

impl<T: Serialize> EncodeRows for &[T] {
    fn encode_rows(&self, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode(&self[rows])
    }
}
