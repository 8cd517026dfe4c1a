//! Encoding some values so that each can be found again, for comparing them one by one.

use super::form::Form;
use super::list::{Mode, Pass, Payload};
use super::output::Output;
use super::plain::{STAGE, Stage, Watch};
use super::raw::RawRef;
use super::tagged::PLAIN;
use crate::support::fault::Fault;
use crate::support::scratch::ScratchVec;
use alloc::vec::Vec;
use core::{any::Any, cell::Cell, ops::Range};
use serde::Serialize;

/// A list of values whose type the caller does not know.
pub(crate) trait EncodeRows {
    /// Makes `to` the encodings of some rows, which must exist.
    fn encode_rows(&self, form: &Form, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault>;
}

/// The bytes of each of some values.
pub(crate) struct Encodings {
    bytes: ScratchVec<u8>,
    /// Where each value starts, and then where the last ends.
    bounds: ScratchVec<usize>,
    /// The positions of the values that are tagged, ascending.
    tagged: ScratchVec<usize>,
    /// The count and the width that `bounds` are for, if all values have one width. The next page can then keep them.
    alike: Option<(usize, usize)>,
    /// Keeping the encoder's stage spares each call the filling of a new one.
    stage: [u8; STAGE],
}

impl Default for Encodings {
    fn default() -> Self {
        let mut bytes = ScratchVec::default();
        bytes.reserve(STAGE);
        Self {
            bytes,
            bounds: ScratchVec::default(),
            tagged: ScratchVec::default(),
            alike: None,
            stage: [0; STAGE],
        }
    }
}

/// A buffer whose length can be read while it is being written.
struct Counted<'a>(&'a mut Vec<u8>, &'a Cell<usize>);

impl Output for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        self.1.set(self.0.len());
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
        self.tagged.clear();
        self.alike = None;
    }

    /// Becomes the encodings of these values.
    pub(crate) fn encode<'v, T: Any + Serialize>(
        &mut self,
        form: &Form,
        values: impl IntoIterator<Item = &'v T> + Clone,
    ) -> Result<(), Fault> {
        self.clear();
        let (Self { bytes, bounds, stage, .. }, flushed) = (&mut *self, Cell::new(0));
        let (rows, out) =
            (values.clone().into_iter().map(|value| ((), value)), &mut Counted(bytes, &flushed));
        let note_end = |staged| bounds.push(flushed.get() + staged);
        match Stage::new(stage, 0, out).try_all(rows, form, Watch::Check, note_end)? {
            Some(staged) => bytes.extend_from_slice(&stage[..staged]),
            None => {
                self.clear();
                values.into_iter().try_for_each(|value| self.push(form, &|out| out.values([value])))?;
            }
        }
        Ok(())
    }

    /// The same for values that come without their type.
    pub(crate) fn encode_any(
        &mut self,
        form: &Form,
        values: &mut dyn Iterator<Item = &dyn Any>,
    ) -> Result<(), Fault> {
        self.clear();
        for value in values {
            self.push(form, &|out| out.any(value))?;
        }
        Ok(())
    }

    /// Appends the one value that `list` writes, in whichever encoding it has.
    fn push(&mut self, form: &Form, list: Payload<'_>) -> Result<(), Fault> {
        let start = self.bytes.len();
        Pass::new(Some(form), Mode::Tagged).run(&mut *self.bytes, list)?;
        match self.bytes[start] {
            PLAIN => _ = self.bytes.remove(start),
            _ => self.tagged.push(self.bounds.len() - 1),
        }
        self.bounds.push(self.bytes.len());
        Ok(())
    }

    /// Becomes what `list` writes, which should be `count` plain values of `width` bytes. Says whether it is.
    pub(crate) fn encode_alike(
        &mut self,
        form: &Form,
        (count, width): (usize, usize),
        list: Payload<'_>,
    ) -> Result<bool, Fault> {
        self.bytes.clear();
        if self.alike != Some((count, width)) {
            self.clear();
            self.bounds.extend((1..count + 1).map(|values| values * width));
            self.alike = Some((count, width));
        }
        let mut pass = Pass::new(Some(form), Mode::Plain);
        pass.run(&mut *self.bytes, list).map(|()| !pass.has_failed && self.bytes.len() == count * width)
    }

    /// Becomes a copy of values that are encoded already.
    pub(crate) fn copy<'a>(&mut self, values: impl Iterator<Item = RawRef<'a>>) {
        self.clear();
        for (at, value) in values.enumerate() {
            self.bytes.extend_from_slice(value.bytes);
            self.bounds.push(self.bytes.len());
            self.tagged.extend(value.is_tagged.then_some(at));
        }
    }

    /// Encodes one row, and gives its bytes.
    pub(crate) fn of_row(
        &mut self,
        form: &Form,
        values: &dyn EncodeRows,
        row: usize,
    ) -> Result<RawRef<'_>, Fault> {
        values.encode_rows(form, row..row + 1, self).map(|()| self.get(0))
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> RawRef<'_> {
        let bytes = &self.bytes[self.bounds[at]..self.bounds[at + 1]];
        RawRef { bytes, is_tagged: !self.tagged.is_empty() && self.tagged.binary_search(&at).is_ok() }
    }

    /// A bit for each value that `other` lacks or has other bytes for. There must be 64 at most.
    #[inline]
    pub(crate) fn differing(&self, other: &Self) -> u64 {
        let (count, mut bits) = (self.bounds.len() - 1, 0);
        let are_alike = self.alike.is_some() && self.alike == other.alike;
        if !are_alike && (*self.bounds != *other.bounds || !self.tagged.iter().eq(&*other.tagged)) {
            let differs = |at: usize| at + 1 >= other.bounds.len() || self.get(at) != other.get(at);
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

    #[inline]
    pub(crate) fn span(&self, values: Range<usize>) -> Span<'_> {
        Span { encodings: self, values }
    }

    /// Empties it, and returns the size of its buffers.
    pub(crate) fn reset(&mut self) -> usize {
        self.alike = None;
        self.bytes.reset() + self.bounds.reset() + self.tagged.reset()
    }
}

/// Some neighbouring values among [`Encodings`].
pub(crate) struct Span<'a> {
    encodings: &'a Encodings,
    values: Range<usize>,
}

impl<'a> Span<'a> {
    #[inline]
    pub(crate) fn first(&self) -> RawRef<'a> {
        self.encodings.get(self.values.start)
    }

    /// Appends them to the list that `pass` is writing.
    #[inline]
    pub(crate) fn write(self, pass: &mut Pass<'_>, to: &mut Vec<u8>) {
        let Self { encodings: all @ Encodings { bytes, bounds, tagged, .. }, values } = self;
        match pass.mode == Mode::Plain && tagged.is_empty() {
            true => to.extend_from_slice(&bytes[bounds[values.start]..bounds[values.end]]),
            false => values.for_each(|at| pass.write_raw(all.get(at), to)),
        }
    }
}

impl<T: Any + Serialize> EncodeRows for &[T] {
    fn encode_rows(&self, form: &Form, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode(form, &self[rows])
    }
}
