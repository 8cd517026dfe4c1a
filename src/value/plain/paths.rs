//! Remembering which paths through a type's `Serialize` are known to write its shape.
//!
//! A value is cut into *stretches* at its choices: each variant, `Some` and element of a collection has a stretch of its
//! own, and so has the value as a whole. The *trail* of a stretch is the sum of a constant for each call that it makes
//! to the serializer. Derived code leaves the same trail each time, so the compiler works it out, and only a value with
//! a new trail needs to be [checked](super::fits).

use crate::support::name;
use alloc::boxed::Box;
use core::any::type_name;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use smallvec::SmallVec;

/// The table has this many slots for each choice in the shape. One choice can have several keys, since the compiler may
/// keep a name in several places.
const SLOTS_PER_CHOICE: usize = 8;

/// The value as a whole counts as this many choices, since it is written singly and in batches.
const WHOLE_VALUES: usize = 2;

/// A key is in one of this many slots from its first.
const WINDOW: usize = 8;

/// No more new choices are remembered from one check. Any others are met again.
const MOST_NEW: usize = 64;

/// What the encoder has against the values that it has just written. The later ones weigh more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    #[default]
    None,
    /// A value took a path that has not been checked.
    NewPath,
    /// A value is sure not to fit.
    Misfit,
}

/// The keys of the choices that await a check. They are kept, and not found again afterwards, since another copy of the
/// same code may have other keys.
#[derive(Default)]
pub(crate) struct NewChoices(SmallVec<[usize; MOST_NEW]>);

impl NewChoices {
    /// Drops the choices of a value that has failed its check, lest the next value's check vouch for them.
    #[inline]
    pub(super) fn forget(&mut self) {
        self.0.clear();
    }
}

/// The paths of one type that have been checked. Threads share it, and a lost write only repeats a check.
pub(crate) struct Paths {
    /// The keys of the choices. Its length is a power of two, and an empty slot has 0.
    table: Box<[AtomicUsize]>,
}

impl Paths {
    /// For a shape with this many choices. A run-time type's values are never checked, so it has `None`.
    pub(crate) fn new(choices: Option<usize>) -> Self {
        let slots = choices.map_or(0, |choices| (choices + WHOLE_VALUES) * SLOTS_PER_CHOICE);
        Self { table: (0..slots.next_power_of_two()).map(|_| AtomicUsize::new(0)).collect() }
    }

    /// Remembers the choices of values that have passed their check.
    pub(super) fn learn(&self, new: &mut NewChoices) {
        for key in new.0.drain(..) {
            let empty = window(&self.table, key).find(|slot| slot.load(Relaxed) == 0);
            empty.or(window(&self.table, key).last()).inspect(|slot| slot.store(key, Relaxed));
        }
    }

    #[inline]
    pub(super) fn table(&self) -> &[AtomicUsize] {
        &self.table
    }
}

/// Whether a choice is new, and so has been added to `new`. It is made in the field of this name, and
/// `choice` tells it from others there.
#[inline]
pub(super) fn is_new(
    table: &[AtomicUsize],
    [field, choice, trail]: [usize; 3],
    new: &mut NewChoices,
) -> bool {
    const ODD: usize = 0x9e37_79b9_7f4a_7c15_u64 as usize;
    let mixed = (field.wrapping_mul(ODD).wrapping_add(choice).wrapping_mul(ODD) ^ trail).wrapping_mul(ODD);
    // A value that writes nothing mixes to 0, which an empty slot would match, so every key has its top bit set.
    let key = mixed.swap_bytes() | 1 << (usize::BITS - 1);
    let first = table.get(key & table.len().wrapping_sub(1));
    first.is_none_or(|slot| slot.load(Relaxed) != key) && is_absent(table, key, new)
}

/// The slots in which a key can be.
fn window(table: &[AtomicUsize], key: usize) -> impl Iterator<Item = &AtomicUsize> {
    (0..WINDOW).map(move |step| &table[key.wrapping_add(step) & (table.len() - 1)])
}

#[cold]
fn is_absent(table: &[AtomicUsize], key: usize, NewChoices(new): &mut NewChoices) -> bool {
    let is_absent = window(table, key).all(|slot| slot.load(Relaxed) != key);
    if is_absent && new.len() < MOST_NEW && !new.contains(&key) {
        new.push(key);
    }
    is_absent
}

/// A number that stands for a name while the program runs.
#[inline]
pub(super) fn address(name: &'static str) -> usize {
    name.as_ptr().addr()
}

/// What a call of this kind adds to a trail.
pub(super) const fn step(call: &str) -> usize {
    name::hash(call) as usize
}

/// Whether a collection that serde is given is a hash map or a hash set, whose order is not state. A test pins these
/// names, which Rust does not promise.
#[inline]
pub(crate) fn is_hashed<I>() -> bool {
    let name = type_name::<I>();
    let mut name = name.strip_prefix('&').unwrap_or(name);
    // An adapter such as `map` or `filter` has the order of the iterator inside it.
    while name.starts_with("core::iter::") {
        name = name.split_once('<').map_or("", |(_, inner)| inner);
    }
    name.starts_with("std::collections::hash::") || name.starts_with("hashbrown::")
}
