//! Lists of bytes that stand for values: one that starts at an aligned address, and quick copies of a few bytes.

use super::reserve::{expect_room, heap_bytes, reserve_total};
use alloc::{collections::TryReserveError, vec::Vec};
use core::ops::{Deref, DerefMut};

/// Gives `work` a length as a constant, if it is one that many values have. A copy of that many bytes is then a move or
/// two, where it would otherwise be a call.
#[inline(always)]
pub(crate) fn with_known_len<R>(len: usize, mut work: impl FnMut(usize) -> R) -> R {
    match len {
        4 => work(4),
        8 => work(8),
        12 => work(12),
        16 => work(16),
        _ => work(len),
    }
}

/// A list of bytes whose first is aligned. Safe code cannot ask the allocator for that, so the list skips the front of
/// a buffer that is a little larger. Each method that can move the buffer takes the alignment, which is a power of two.
#[derive(Debug, Default)]
pub(crate) struct AlignedBytes {
    buffer: Vec<u8>,
    /// How many bytes it skips, which is less than the alignment.
    skipped: u8,
}

impl AlignedBytes {
    #[inline(always)]
    fn start(&self) -> usize {
        self.skipped.into()
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.buffer.capacity() - self.start()
    }

    /// Does what `get` does on its slice, with one bounds check less.
    #[inline]
    pub(crate) fn part(&self, at: usize, len: usize) -> Option<&[u8]> {
        let start = self.start() + at;
        self.buffer.get(start..start + len)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        heap_bytes(&self.buffer)
    }

    /// Moves the bytes within their buffer, which must have the room.
    fn move_to(&mut self, start: usize) {
        if start != self.start() {
            let (old, len) = (self.start()..self.buffer.len(), self.len());
            self.buffer.resize(old.end.max(start + len), 0);
            self.buffer.copy_within(old, start);
            self.buffer.truncate(start + len);
            self.skipped = start.try_into().expect("no alignment is that large");
        }
    }

    fn align(&mut self, align: usize) {
        self.move_to(self.buffer.as_ptr().addr().wrapping_neg() % align);
    }

    /// Makes room for this many bytes in all.
    pub(crate) fn reserve_total(&mut self, total: usize, align: usize) -> Result<(), TryReserveError> {
        if total > self.capacity() {
            reserve_total(&mut self.buffer, total.saturating_add(align - 1))?;
            self.align(align);
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self, more: usize, align: usize) {
        expect_room(self.reserve_total(self.len().saturating_add(more).max(2 * self.capacity()), align));
    }

    pub(crate) fn shrink_to(&mut self, room: usize, align: usize) {
        let room = room.max(self.len());
        if room == 0 {
            *self = Self::default();
        } else if room.saturating_add(align - 1) < self.buffer.capacity() {
            self.buffer.shrink_to(room + align - 1);
            self.align(align);
        }
    }

    #[inline(always)]
    pub(crate) fn extend(&mut self, bytes: &[u8], align: usize) {
        if !self.extend_within_capacity(bytes) {
            self.grow_and_extend(bytes, align);
        }
    }

    /// Appends some bytes if there is room for them, and says whether there was.
    #[inline(always)]
    pub(crate) fn extend_within_capacity(&mut self, bytes: &[u8]) -> bool {
        with_known_len(
            bytes.len(),
            #[inline(always)]
            |len| {
                let has_room = self.buffer.capacity() - self.buffer.len() >= len;
                if has_room {
                    self.buffer.extend_from_slice(&bytes[..len]);
                }
                has_room
            },
        )
    }

    #[cold]
    fn grow_and_extend(&mut self, bytes: &[u8], align: usize) {
        self.grow(bytes.len(), align);
        self.buffer.extend_from_slice(bytes);
    }

    /// Appends this many zeros, and gives them.
    #[inline]
    pub(crate) fn extend_zeroed(&mut self, more: usize, align: usize) -> &mut [u8] {
        if self.buffer.capacity() - self.buffer.len() < more {
            self.grow(more, align);
        }
        let end = self.buffer.len();
        self.buffer.resize(end + more, 0);
        &mut self.buffer[end..]
    }

    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.buffer.truncate(self.start() + len);
    }

    /// Removes some bytes, and puts as many from the end in their place.
    #[inline]
    pub(crate) fn swap_remove(&mut self, at: usize, len: usize) {
        let (last, to) = (self.buffer.len() - len, self.start() + at);
        with_known_len(len, |len| self.buffer.copy_within(last..last + len, to));
        self.buffer.truncate(last);
    }

    /// The bytes as a plain list, for a history that exchanges buffers. They are no longer aligned after this.
    pub(crate) fn unaligned(&mut self) -> &mut Vec<u8> {
        self.move_to(0);
        &mut self.buffer
    }
}

impl Deref for AlignedBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.buffer[self.start()..]
    }
}

impl DerefMut for AlignedBytes {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        let start = self.start();
        &mut self.buffer[start..]
    }
}
