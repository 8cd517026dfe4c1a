//! Where the tokens of a tagged value go: into a buffer, or into a count of its bytes. `hash.rs` has the third place.

use super::token::{self as tag, Group};
use alloc::vec::Vec;

#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Whether a type gives its human-readable form.
    pub(crate) is_readable: bool,
    /// Whether every map has an order that is state, as it has in a plain value.
    pub(crate) is_plain: bool,
    /// Whether an `f32` becomes the `f64` of its shortest digits, which is how people expect to see it.
    pub(crate) shortens_floats: bool,
}

impl Options {
    /// For saves, deltas and hashes.
    pub(crate) const STORED: Self = Self { is_readable: true, is_plain: false, shortens_floats: false };
}

/// Takes the tokens of a value.
pub(super) trait Sink {
    /// What it keeps of a group that has been begun.
    type Open;

    fn options(&self) -> Options {
        Options::STORED
    }

    /// A tag, and the low `width` bytes of a number.
    fn fixed(&mut self, tag: u8, bits: u64, width: usize);

    fn unsigned(&mut self, number: u64);

    fn negative(&mut self, number: i64);

    /// A string, some bytes, or an integer of 16 bytes.
    fn bytes(&mut self, tag: u8, bytes: &[u8]);

    /// The name of a field, which is a constant once this is inlined.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name(&mut self, name: &'static str) {
        self.bytes(tag::STR, name.as_bytes());
    }

    /// `len` is only a guess.
    fn open(&mut self, group: Group, len: usize) -> Self::Open;

    /// Ends an element, or an entry of a key and its value.
    fn end_item(&mut self, open: &mut Self::Open);

    /// With `sorts`, the order in which the items came must leave no trace.
    fn close(&mut self, open: Self::Open, sorts: bool);
}

/// The n of the narrowest integer of 2ⁿ bytes that has this many bits.
#[inline]
fn log_width(bits: u32) -> u8 {
    u8::from(bits > 8) + u8::from(bits > 16) + u8::from(bits > 32)
}

/// Counts bytes.
pub(super) struct Size(pub(super) usize, pub(super) Options);

impl Sink for Size {
    type Open = ();

    fn options(&self) -> Options {
        self.1
    }

    fn fixed(&mut self, _: u8, _: u64, width: usize) {
        self.0 += 1 + width;
    }

    fn unsigned(&mut self, number: u64) {
        self.0 += if number < 0x80 { 1 } else { 1 + (1 << log_width(number.ilog2() + 1)) };
    }

    fn negative(&mut self, number: i64) {
        self.0 += 1 + (1 << log_width(65 - number.leading_ones()));
    }

    fn bytes(&mut self, _: u8, bytes: &[u8]) {
        self.0 += bytes.len() + if bytes.len() < 0x80 { 2 } else { 9 };
    }

    fn open(&mut self, _: Group, len: usize) {
        self.0 += if (1..0x80).contains(&len) { 2 } else { 9 };
    }

    fn end_item(&mut self, (): &mut ()) {}

    fn close(&mut self, (): (), _: bool) {}
}

pub(super) struct Buffer<'a> {
    pub(super) bytes: &'a mut Vec<u8>,
    pub(super) options: Options,
}

pub(super) struct OpenGroup {
    /// Where its tag is.
    start: usize,
    guessed: usize,
    items: usize,
}

/// The bytes of a number in LEB128.
fn leb128(number: usize) -> impl Iterator<Item = u8> {
    let rests = core::iter::successors(Some(number), |&rest| (rest >= 0x80).then_some(rest >> 7));
    rests.map(|rest| if rest >= 0x80 { rest as u8 | 0x80 } else { rest as u8 })
}

/// Makes a group of the whole values from `start` on. A lone value is no record, and stays as it is.
pub(crate) fn enclose(bytes: &mut Vec<u8>, start: usize, group: Group) {
    let (mut rest, mut values) = (&bytes[start..], 0);
    while !rest.is_empty() {
        tag::skip(&mut rest, 1);
        values += 1;
    }
    if values != 1 || group.arity() == 1 {
        bytes.splice(start..start, [group as u8].into_iter().chain(leb128(values / group.arity())));
    }
}

impl Buffer<'_> {
    #[inline]
    fn header(&mut self, tag: u8, len: usize) {
        if len < 0x80 { self.bytes.extend_from_slice(&[tag, len as u8]) } else { self.long_header(tag, len) }
    }

    #[inline(never)]
    fn long_header(&mut self, tag: u8, len: usize) {
        self.bytes.extend([tag].into_iter().chain(leb128(len)));
    }

    /// Replaces the guess of a group's length. It works in the buffer alone, and so allocates only to grow that.
    #[inline(never)]
    fn correct_length(&mut self, OpenGroup { start, guessed, items }: OpenGroup) {
        let (at, old, new) = (start + 1, leb128(guessed).count(), leb128(items).count());
        if old != new {
            let end = self.bytes.len();
            self.bytes.resize(end + new, 0);
            self.bytes.copy_within(at + old..end, at + new);
            self.bytes.truncate(end + new - old);
        }
        self.bytes[at..].iter_mut().zip(leb128(items)).for_each(|(to, byte)| *to = byte);
    }

    /// Sorts the items of the last group by their bytes, and so by their keys. The end of the buffer serves for a list
    /// of where they are, and then for their sorted copies.
    #[inline(never)]
    fn sort(&mut self, start: usize) {
        // A record has an item's first eight bytes, which mostly decide, and where the item starts and ends.
        const RECORD: usize = 3 * size_of::<u64>();
        let word = |record: &[u8; RECORD], at: usize| u64::from_be_bytes(record.as_chunks().0[at]);
        let range = |record: &[u8; RECORD]| word(record, 1) as usize..word(record, 2) as usize;
        let (end, mut items) = (self.bytes.len(), &self.bytes[start..]);
        let tag::Token::Group(group, len) = tag::Token::take(&mut items) else { return };
        let first = end - items.len();
        // No item is the start of another, so whatever follows a short one never decides.
        self.bytes.extend_from_slice(&[0; 8]);
        let mut at = first;
        for _ in 0..len {
            let (head, mut rest) = (self.bytes[at..].as_chunks().0[0], &self.bytes[at..end]);
            tag::skip(&mut rest, group.arity());
            let bounds =
                [core::mem::replace(&mut at, end - rest.len()), at].map(|it| (it as u64).to_be_bytes());
            self.bytes.extend_from_slice([head, bounds[0], bounds[1]].as_flattened());
        }
        let (values, records) = self.bytes.split_at_mut(end + 8);
        records.as_chunks_mut().0.sort_unstable_by(|a, b| {
            word(a, 0).cmp(&word(b, 0)).then_with(|| values[range(a)].cmp(&values[range(b)]))
        });
        let sorted = self.bytes.len();
        for record in (end + 8..sorted).step_by(RECORD) {
            self.bytes.extend_from_within(range(&self.bytes[record..].as_chunks().0[0]));
        }
        self.bytes.copy_within(sorted.., first);
        self.bytes.truncate(end);
    }
}

impl Sink for Buffer<'_> {
    type Open = OpenGroup;

    #[inline]
    fn options(&self) -> Options {
        self.options
    }

    #[inline]
    fn fixed(&mut self, tag: u8, bits: u64, width: usize) {
        // A copy of a constant length is a few moves, where any other is a call.
        let (len, mut token) = (self.bytes.len() + 1 + width, [tag; 9]);
        token[1..].copy_from_slice(&bits.to_le_bytes());
        self.bytes.extend_from_slice(&token);
        self.bytes.truncate(len);
    }

    #[inline]
    fn unsigned(&mut self, number: u64) {
        let (tag, width) = match number {
            ..0x80 => return self.bytes.push(tag::SMALL + number as u8),
            0x80..0x100 => (tag::UNSIGNED, 1),
            0x100..0x1_0000 => (tag::UNSIGNED + 1, 2),
            0x1_0000..0x1_0000_0000 => (tag::UNSIGNED + 2, 4),
            _ => (tag::UNSIGNED + 3, 8),
        };
        self.fixed(tag, number, width);
    }

    #[inline]
    fn negative(&mut self, number: i64) {
        let log = log_width(65 - number.leading_ones());
        self.fixed(tag::SIGNED + log, number.cast_unsigned(), 1 << log);
    }

    /// The compiler joins the tag and the letters into one constant, so the buffer grows once and not twice.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name(&mut self, name: &'static str) {
        let mut token = [tag::SHORT_STR; 32];
        let Some(letters) = token.get_mut(1..=name.len()) else {
            return self.bytes(tag::STR, name.as_bytes());
        };
        letters.copy_from_slice(name.as_bytes());
        token[0] += name.len() as u8;
        self.bytes.extend_from_slice(&token[..=name.len()]);
    }

    #[inline]
    fn bytes(&mut self, tag: u8, bytes: &[u8]) {
        match tag {
            tag::STR if bytes.len() < 0x40 => self.bytes.push(tag::SHORT_STR + bytes.len() as u8),
            tag::STR | tag::BYTES => self.header(tag, bytes.len()),
            _ => self.bytes.push(tag),
        }
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn open(&mut self, group: Group, len: usize) -> OpenGroup {
        let start = self.bytes.len();
        self.header(group as u8, len);
        OpenGroup { start, guessed: len, items: 0 }
    }

    #[inline]
    fn end_item(&mut self, open: &mut OpenGroup) {
        open.items += 1;
    }

    #[inline]
    fn close(&mut self, open: OpenGroup, sorts: bool) {
        let start = open.start;
        if open.items != open.guessed {
            self.correct_length(open);
        }
        if sorts {
            self.sort(start);
        }
    }
}
