//! Telling values that differ from values whose collections are merely in another order.
//!
//! A hash map that a serializer can see is sorted. This is for one that it cannot see, such as one that is converted
//! to a list.

use super::tracer::catching;
use super::tree::{PartId, Shape};
use super::walk::Walk;
use crate::value::limits::Quota;
use crate::value::raw::RawRef;
use crate::value::rows::Rows;
use crate::value::tagged::{hash_encoded, hash_ignoring_order, with_repeats};
use alloc::vec::Vec;

/// How often values are read again to see whether their order is random. Two elements keep one order
/// that often with a chance of 2⁻⁴⁰.
const REREADS: usize = 40;

/// From the most alike to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sameness {
    /// They have one hash.
    Same,
    /// They are equal, but for the order of collections that keep none.
    Reordered,
    /// The shape does not describe their bytes.
    Unknown,
    Different,
}

/// Decodes values, and encodes them again. `None` unless that gives the same kind of list.
pub(crate) type Reread<'a> = &'a dyn Fn(Rows<'_>) -> Option<Vec<u8>>;

/// Compares two lists of as many values.
pub(crate) fn compare_values(
    shape: &Shape,
    [a, b]: [Rows<'_>; 2],
    quota: Quota,
    reread: Reread<'_>,
) -> Sameness {
    if a == b {
        return Sameness::Same;
    } else if a.is_tagged != b.is_tagged || a.bytes.len() != b.bytes.len() {
        return Sameness::Different;
    } else if !a.is_tagged {
        return compare_plain(shape, a, b.bytes, quota.limits.depth, reread);
    } else if [a, b].iter().any(|rows| rows.check(shape, &mut Quota::unlimited(), &mut |_, _| {}).is_err()) {
        return Sameness::Unknown;
    }
    let compare = |(a, b): (RawRef<'_>, RawRef<'_>)| match a.is_tagged && b.is_tagged {
        true => compare_tagged(a, b.bytes, reread),
        false => compare_values(shape, [a, b].map(Rows::one), quota, reread),
    };
    a.split(shape).zip(b.split(shape)).map(compare).max().unwrap_or(Sameness::Same)
}

/// It judges as [`compare_plain`] does.
fn compare_tagged(first: RawRef<'_>, second: &[u8], reread: Reread<'_>) -> Sameness {
    if hash_encoded(first.bytes) == hash_encoded(second) {
        return Sameness::Same;
    }
    let again = |bytes: &[u8]| catching(|| reread(Rows::one(RawRef { bytes, ..first }))).flatten();
    // A tuple refuses another element, so here an error is no sign of a set.
    let drops_repeats = || {
        with_repeats(first.bytes, second).all(|bytes| again(&bytes).is_some_and(|it| it.len() < bytes.len()))
    };
    let hash_when_read = || again(first.bytes).map(|it| hash_encoded(&it));
    let keeps_order = || hash_when_read() == Some(hash_encoded(first.bytes));
    let is_random = || (0..REREADS).any(|_| hash_when_read() != hash_when_read());
    match hash_ignoring_order(first.bytes) == hash_ignoring_order(second)
        && (!keeps_order() && drops_repeats() || is_random())
    {
        true => Sameness::Reordered,
        false => Sameness::Different,
    }
}

/// serde writes a `HashSet` just as it writes a `Vec`, and either can hide behind a conversion. So a
/// collection whose order differs is judged by what it does: it keeps no order if it does not keep a
/// repeated element, or if the same bytes give it another order each time.
fn compare_plain(
    shape: &Shape,
    first: Rows<'_>,
    second: &[u8],
    max_depth: u32,
    reread: Reread<'_>,
) -> Sameness {
    let (mut a, mut b) = (Walk::new(shape, first.bytes, max_depth), Walk::new(shape, second, max_depth));
    let Ok(hash) = a.rows(first.count) else { return Sameness::Unknown };
    if b.rows(first.count).ok() != Some(hash) {
        return Sameness::Different;
    }
    let order = |walk: &Walk<'_, '_>, id| walk.collections.get(&id).map(|seen| seen.order);
    let drops_repeats = |id: PartId| {
        let Some(bytes) = a.with_a_repeat(id) else { return false };
        catching(|| reread(Rows::plain(&bytes, 1))).flatten().is_none_or(|it| it.len() < bytes.len())
    };
    let order_when_read = |id: PartId| {
        let bytes = reread(first)?;
        let mut walk = Walk::new(shape, &bytes, max_depth);
        walk.rows(first.count).ok().and_then(|_| order(&walk, id))
    };
    let is_random = |id: PartId| {
        let once = order_when_read(id);
        (0..REREADS).any(|_| order_when_read(id) != once)
    };
    let mut reordered = a.collections.keys().copied().filter(|&id| order(&a, id) != order(&b, id));
    if reordered.all(|id| drops_repeats(id) || is_random(id)) {
        Sameness::Reordered
    } else {
        Sameness::Different
    }
}
