//! Where a reader is in a tagged value, and which keys it has met that the type may have lost.

use super::token as tag;

/// What a `Decoder` keeps while it is inside a tagged value.
#[derive(Default)]
pub(crate) struct Position<'de> {
    /// How many structs and tuples it is in. Their number is not `Limits::depth`, but a stack needs a bound for it too.
    pub(super) structs: u32,
    /// The input from the last key on.
    pub(super) key: &'de [u8],
    /// Whether that key was asked for as the name of a field.
    pub(super) is_name: bool,
    /// Whether a fault gets the way to it. An adapter around the reader finds that itself.
    pub(super) adds_paths: bool,
    /// A hash of the keys that the type has passed over or may have, and of the tags beside them. It is 0 if there
    /// are none, and nothing else may have been taken for what it is not.
    pub(super) unsure_keys: u64,
    /// Whether fields and variants are given by their positions.
    pub(super) is_positional: bool,
}

impl Position<'_> {
    /// Notes the last key, whose entry may go into one of serde's buffers. `input` starts with its value, which may say
    /// which variant the type takes: by its text if it is a `tag`, and otherwise by its kind.
    #[inline]
    pub(super) fn note_buffered(&mut self, input: &[u8]) {
        let tag_len = match input.first() {
            Some(&first @ tag::SHORT_STR..tag::SMALL) => 1 + usize::from(first - tag::SHORT_STR),
            Some(..tag::SHORT_STR) => 1,
            _ => 0,
        };
        let len = self.key.len().saturating_sub(input.len()) + tag_len;
        match (len, self.key.first_chunk()) {
            (1..=8, Some(&word)) => self.note_unsure(u64::from_le_bytes(word) << (64 - 8 * len)),
            _ => self.note_bytes(self.key.get(..len).unwrap_or_default()),
        }
    }

    #[inline(never)]
    pub(super) fn note_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.note_unsure(u64::from_le_bytes(word)));
        self.note_unsure(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }

    /// Notes that the type is given a number of this kind, which it may round.
    #[inline]
    pub(super) fn noting<N>(&mut self, tag: u8, number: N) -> N {
        self.unsure_keys |= 1 << tag;
        number
    }

    #[inline]
    pub(super) fn note_unsure(&mut self, word: u64) {
        let product = u128::from(self.unsure_keys ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.unsure_keys = (product as u64 ^ (product >> 64) as u64) | 1;
    }
}
