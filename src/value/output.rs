//! Where encoded bytes go.

use alloc::vec::Vec;

/// A buffer, a hash or a count.
pub(crate) trait Output {
    fn write(&mut self, bytes: &[u8]);

    /// The bytes so far, if they are kept.
    #[inline]
    fn buffer(&mut self) -> Option<&mut Vec<u8>> {
        None
    }
}

impl Output for Vec<u8> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn buffer(&mut self) -> Option<&mut Vec<u8>> {
        Some(self)
    }
}

/// Keeps only the number of bytes.
#[derive(Default)]
pub(crate) struct Counter(pub(crate) usize);

impl Output for Counter {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = self.0.saturating_add(bytes.len());
    }
}
