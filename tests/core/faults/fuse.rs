//! A countdown to a panic, and a value whose every trait burns it down.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The kinds of user code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    Drop,
    Clone,
    Compare,
    Serialize,
    Deserialize,
    Callback,
}

thread_local! {
    static FUSE: Cell<Option<usize>> = const { Cell::new(None) };
    static NEXT_ID: Cell<u64> = const { Cell::new(0) };
    static ALIVE: RefCell<BTreeSet<u64>> = const { RefCell::new(BTreeSet::new()) };
}

fn burn(point: Point) {
    if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
        resume_unwind(Box::new(point));
    }
}

/// For hooks, iterators, closures and systems: burns the fuse and gives `value` back.
pub fn callback<T>(value: T) -> T {
    burn(Point::Callback);
    value
}

#[derive(Debug)]
pub struct Bomb {
    id: u64,
    pub value: u32,
}

impl Bomb {
    pub fn new(value: u32) -> Self {
        let id = NEXT_ID.replace(NEXT_ID.get() + 1);
        ALIVE.with_borrow_mut(|alive| alive.insert(id));
        Self { id, value }
    }
}

impl Drop for Bomb {
    fn drop(&mut self) {
        assert!(ALIVE.with_borrow_mut(|alive| alive.remove(&self.id)), "a value was dropped twice");
        burn(Point::Drop);
    }
}

impl Clone for Bomb {
    fn clone(&self) -> Self {
        burn(Point::Clone);
        Self::new(self.value)
    }
}

impl PartialEq for Bomb {
    fn eq(&self, other: &Self) -> bool {
        burn(Point::Compare);
        self.value == other.value
    }
}

impl Serialize for Bomb {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        burn(Point::Serialize);
        self.value.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bomb {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        burn(Point::Deserialize);
        u32::deserialize(deserializer).map(Self::new)
    }
}

/// Runs `operation` on a fresh subject with a panic at its first call of user code, then at its
/// second, and so on until it gets through. `check` gets what is left, and the kind of code that
/// panicked. No bomb may outlive the subject.
#[track_caller]
pub fn at_each_point<S>(make: impl Fn() -> S, operation: impl Fn(&mut S), check: impl Fn(S, Option<Point>)) {
    for length in 0.. {
        let (before, mut subject) = (ALIVE.with_borrow(BTreeSet::len), make());
        FUSE.set(Some(length));
        let outcome = catch_unwind(AssertUnwindSafe(|| operation(&mut subject)));
        let burnt_out = FUSE.take().is_none();
        let point = outcome.err().map(|payload| *payload.downcast().expect("only the fuse panics"));
        assert_eq!(point.is_some(), burnt_out, "a panic reaches the caller");
        check(subject, point);
        assert_eq!(ALIVE.with_borrow(BTreeSet::len), before, "a value leaked after {point:?} at {length}");
        if !burnt_out {
            return assert!(length > 0, "the operation ran no user code");
        }
    }
}
