//! [`ValueState`]: what the adapter in `strict.rs` counts and notes while one value is read.

use super::keys::Keys;
use super::progress::{Progress, refusal};
use super::spelling::Spelling;
use super::transcript::Transcript;
use crate::error::Error;
use crate::support::name::Quoted;
use crate::tables::Codec;
use crate::value::{FieldRules, Meter, Purpose, Room, Style, within};
use alloc::{collections::BTreeSet, format, string::String, vec::Vec};
use core::cell::{Cell, OnceCell, RefCell};
use serde::de::{self};
use smallvec::SmallVec;

/// How far the estimate of a value's size may run over, since a type's readable form can have more
/// parts than its bytes do. The exact size is checked once the value is whole.
const SLACK: u64 = 1 << 12;

/// The text of a key. A short one takes no memory from the heap.
pub(crate) type KeyBytes = SmallVec<[u8; 32]>;

/// The state of reading one value.
pub(crate) struct ValueState<'a> {
    pub(crate) progress: &'a Progress,
    pub(crate) codec: &'a Codec,
    pub(crate) style: Style,
    pub(super) spelling: Spelling,
    pub(crate) is_readable: bool,
    pub(crate) purpose: Purpose,
    pub(crate) keys: Keys,
    /// A low estimate of the value's bytes so far.
    size: Cell<u64>,
    /// A high estimate of its memory so far.
    memory: Cell<u64>,
    depth: Cell<u32>,
    /// The key that was read last, if it was a string.
    pub(super) key: RefCell<KeyBytes>,
    /// The way to the fault. It grows at the front as the error passes outwards.
    pub(crate) path: RefCell<String>,
    /// The keys that the type has passed over. They are judged once the value is whole.
    pub(super) ignored: RefCell<Vec<Ignored>>,
    /// For a value in a text: which fields it may lose.
    pub(crate) rules: Option<FieldRules<'a>>,
    pub(crate) transcript: Transcript,
    /// For a value of an older version: the names that a struct has just asked with, and a field that has not been
    /// given.
    pub(super) asked_names: Cell<&'static [&'static str]>,
    pub(super) defaulted: OnceCell<String>,
    /// For a value that may leave fields out: the names of those.
    pub(crate) omitted: Option<RefCell<BTreeSet<String>>>,
}

pub(super) struct Ignored {
    pub(super) key: KeyBytes,
    pub(super) times: usize,
    /// The way to where it first was.
    pub(super) path: String,
}

impl<'a> ValueState<'a> {
    #[inline]
    pub(crate) fn new(
        progress: &'a Progress,
        codec: &'a Codec,
        style: Style,
        spelling: Spelling,
        is_readable: bool,
        purpose: Purpose,
    ) -> Self {
        let (keys, size, memory, depth, key, path, ignored) = Default::default();
        Self {
            progress,
            codec,
            style,
            spelling,
            is_readable,
            purpose,
            keys,
            size,
            memory,
            depth,
            key,
            path,
            ignored,
            rules: None,
            transcript: Transcript::default(),
            asked_names: Cell::new(&[]),
            defaulted: OnceCell::new(),
            omitted: None,
        }
    }

    pub(super) fn spend<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        self.size.update(|size| size + bytes as u64);
        self.progress.note_text(bytes);
        let total = self.progress.bytes.get().saturating_add(self.size.get().saturating_sub(SLACK));
        within(total, self.progress.limits.bytes, "bytes").map_err(refusal)
    }

    pub(super) fn spend_element<E: de::Error>(&self) -> Result<(), E> {
        self.progress.elements.update(|elements| elements + 1);
        within(self.progress.elements.get(), self.progress.limits.elements, "elements").map_err(refusal)
    }

    /// Reads what the codec counts as a level: the inside of an option, a sequence, a map or an enum.
    pub(super) fn nested<T, E: de::Error>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let depth = self.depth.get();
        within(u64::from(depth) + 1, self.progress.limits.depth.into(), "depth").map_err(refusal)?;
        self.spend(1)?;
        self.depth.set(depth + 1);
        let value = read();
        self.depth.set(depth);
        value
    }

    /// Runs `read`, and puts `step` at the front of the ways to whatever it finds.
    #[inline]
    pub(super) fn step<T, E>(
        &self,
        step: impl Fn() -> String,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let known = self.ignored.borrow().len();
        let value = read();
        self.ignored.borrow_mut()[known..].iter_mut().for_each(|it| it.path.insert_str(0, &step()));
        value.inspect_err(|_| self.path.borrow_mut().insert_str(0, &step()))
    }

    /// Otherwise the value is read by its shape, or with no type at all. Those readers compare keys and count levels.
    #[inline]
    pub(super) fn reads_a_rust_type(&self) -> bool {
        self.spelling != Spelling::Tagged && !self.codec.is_run_time()
    }

    pub(super) fn unknown_field(&self, key: &[u8]) -> String {
        format!("unknown field `{}`, expected {}", Quoted(&String::from_utf8_lossy(key)), self.codec.shape())
    }

    /// Whether the format is sure to say what comes next.
    #[inline]
    pub(super) fn describes_itself(&self) -> bool {
        self.is_readable || self.style == Style::Named
    }

    /// Takes the last key and its aliases off the names that a struct still lacks, or notes one of those at its end.
    #[cold]
    pub(super) fn note_field(&self, lacking: &mut Vec<&'static str>, has_ended: bool) {
        if has_ended {
            self.defaulted.get_or_init(|| lacking[0].into());
            return;
        }
        let key = self.key.borrow();
        let key = str::from_utf8(&key).unwrap_or_default();
        lacking
            .retain(|&name| name != key && self.codec.shape().names_of_field(key).all(|alias| alias != name));
    }
}

impl Meter for ValueState<'_> {
    fn spend_memory(&self, bytes: u64) -> Result<(), Error> {
        self.memory.update(|memory| memory.saturating_add(bytes));
        self.progress.check_memory(self.memory.get())
    }

    /// The room is counted before the elements' text has earned anything, so as much again is left for their parts.
    fn affords(&self, elements: usize) -> bool {
        let room = Room::ANY.bytes(elements as u64, 2 * self.codec.shape().largest_element);
        self.progress.check_memory(self.memory.get().saturating_add(room)).is_ok()
    }
}
