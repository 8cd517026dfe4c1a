//! Finding the keys that a value's text has twice.
//!
//! A Rust type's keys cannot be compared from outside, so each is hashed from the parts that its visitor is given.
//! That overlooks how a format spells them, as with an escape in a string or a number in hexadecimal.

use crate::handle::Key;
use crate::support::name::Quoted;
use alloc::{boxed::Box, collections::BTreeSet, format, string::String};
use core::cell::{Cell, RefCell};
use core::fmt::{self, Write};
use serde::de::{DeserializeSeed, MapAccess};
use smallvec::SmallVec;
use twox_hash::XxHash3_64;

/// A message shows no more of a key than this many bytes.
const MAX_SHOWN: usize = 256;

/// The keys of one value.
#[derive(Default)]
pub(crate) struct Keys {
    /// How many keys are being read. A key can hold a map, which has keys of its own.
    depth: Cell<u32>,
    /// The hash of the parts so far.
    hash: Cell<u64>,
    /// The parts of the outermost key, for a message.
    shown: RefCell<Shown>,
    repeats: Cell<usize>,
    first_repeat: Cell<Option<Box<str>>>,
}

#[derive(Default)]
struct Shown(SmallVec<[u8; 32]>);

impl Write for Shown {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

/// The hashes of one map's keys. A small map takes no memory from the heap.
#[derive(Default)]
struct Seen {
    few: SmallVec<[u64; 16]>,
    rest: BTreeSet<u64>,
    /// The hash of whatever came before the entry that is being read.
    before: u64,
}

impl Seen {
    fn insert(&mut self, hash: u64) -> bool {
        if self.few.contains(&hash) {
            return false;
        }
        if self.few.len() == self.few.inline_size() {
            return self.rest.insert(hash);
        }
        self.few.push(hash);
        true
    }
}

impl Keys {
    #[inline]
    pub(crate) fn is_reading(&self) -> bool {
        self.depth.get() > 0
    }

    /// How many keys were in their map already.
    #[inline]
    pub(crate) fn repeats(&self) -> usize {
        self.repeats.get()
    }

    /// Takes the text of the first such key.
    pub(crate) fn take_first_repeat(&self) -> Box<str> {
        self.first_repeat.take().unwrap_or_default()
    }

    /// Notes a number or another part with no parts, if it is in a key.
    #[inline]
    pub(crate) fn note(&self, part: impl fmt::Display) {
        if self.is_reading() {
            self.add(format_args!("{part}"));
        }
    }

    /// Notes a string. A handle has several spellings, such as `7v1` and `07v1`, which count as one.
    #[inline]
    pub(crate) fn note_str(&self, text: &str) {
        if self.is_reading() {
            text.parse::<Key>().map_or_else(|_| self.note(text), |handle| self.note(handle));
        }
    }

    /// Notes the end of an element or of a list, so that `[[1], []]` differs from `[[], [1]]`.
    #[inline]
    pub(crate) fn note_border(&self, is_end: bool) {
        if self.is_reading() {
            self.mix(&[0xfe | u8::from(is_end)]);
        }
    }

    fn mix(&self, bytes: &[u8]) {
        self.hash.update(|hash| XxHash3_64::oneshot_with_seed(hash, bytes));
    }

    fn add(&self, part: fmt::Arguments<'_>) {
        let shown = &mut *self.shown.borrow_mut();
        if !shown.0.is_empty() {
            shown.0.push(b' ');
        }
        let start = shown.0.len();
        // Neither this writer nor a primitive's `Display` can fail.
        let _ = shown.write_fmt(part);
        self.mix(&shown.0[start..]);
        shown.0.truncate(MAX_SHOWN);
    }

    /// Wraps a map, so that its keys are compared if `is_on`.
    #[inline]
    pub(crate) fn watch<A>(&self, inner: A, is_on: bool) -> Watched<'_, A> {
        Watched { inner, keys: self, seen: is_on.then(Seen::default) }
    }

    #[cold]
    fn note_repeat(&self) {
        if self.repeats.replace(self.repeats() + 1) == 0 {
            let shown = format!("{}", Quoted(&String::from_utf8_lossy(&self.shown.borrow().0)));
            self.first_repeat.set(Some(shown.into()));
        }
    }
}

/// The entries of a map or a struct.
pub(crate) struct Watched<'k, A> {
    inner: A,
    keys: &'k Keys,
    seen: Option<Seen>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Watched<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let Self { inner, keys, seen } = self;
        let Some(seen) = seen else { return inner.next_key_seed(seed) };
        if !keys.is_reading() {
            keys.shown.borrow_mut().0.clear();
        }
        seen.before = keys.hash.take();
        keys.depth.update(|depth| depth + 1);
        let key = inner.next_key_seed(seed);
        keys.depth.update(|depth| depth - 1);
        if !matches!(key, Ok(Some(_))) {
            keys.hash.set(seen.before);
        } else if !seen.insert(keys.hash.get()) {
            keys.note_repeat();
        }
        key
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let value = self.inner.next_value_seed(seed);
        if let Some(seen) = &self.seen {
            // Where the map is itself part of a key, its entries are summed so that their order does not count.
            self.keys.hash.update(|entry| entry.wrapping_add(seen.before));
        }
        value
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}
