//! [`Stage`]: where plain bytes gather before they go to a buffer or a hash.

use crate::value::output::Output;

pub(crate) const STAGE: usize = 2048;

/// The widest value that is written in batches. A stage holds eight of them.
pub(super) const WIDEST: usize = STAGE / 8;

/// Gathers small writes on the stack. Only what overflows goes to the output, and the caller writes what is left.
pub(crate) struct Stage<'a> {
    pub(crate) bytes: &'a mut [u8; STAGE],
    pub(crate) len: usize,
    pub(crate) output: &'a mut dyn Output,
}

impl<'a> Stage<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a mut [u8; STAGE], len: usize, output: &'a mut dyn Output) -> Self {
        Self { bytes, len, output }
    }

    #[inline]
    pub(super) fn make_room(&mut self, bytes: usize) {
        if self.len > STAGE - bytes {
            flush(self.output, &self.bytes[..self.len]);
            self.len = 0;
        }
    }

    /// Makes room for some of this many values of one width, and says for how many. Unless that is all of them, it is
    /// a multiple of eight.
    #[inline]
    pub(super) fn room_for(&mut self, values: usize, width: usize) -> usize {
        if values.saturating_mul(width) <= STAGE - self.len {
            return values;
        }
        self.make_room(8 * width);
        values.min((STAGE - self.len) / (8 * width) * 8)
    }
}

impl Output for Stage<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.make_room(bytes.len().min(STAGE));
        if bytes.len() > STAGE {
            return flush(self.output, bytes);
        }
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }
}

/// Takes its parts one by one, so that the encoder can stay in registers.
#[cold]
fn flush(output: &mut dyn Output, staged: &[u8]) {
    output.write(staged);
}
