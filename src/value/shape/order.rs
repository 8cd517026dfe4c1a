//! Telling values that differ from values whose hash maps are merely in another order.

use super::tracer::catching;
use super::tree::{PartId, Shape};
use super::walk::{Rows, Walk};
use alloc::vec::Vec;

/// How often values are read again to see whether their order is random. Two elements keep one order
/// that often with a chance of 2⁻⁴⁰.
const REREADS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sameness {
    /// They are equal, but for the order of collections that keep none.
    Equal,
    Different,
    /// The shape does not describe their bytes.
    Unknown,
}

/// Compares two encodings of as many values. `reread` decodes rows and encodes them again.
///
/// serde writes a `HashSet` just as it writes a `Vec`, and either can hide behind a conversion. So a
/// collection whose order differs is judged by what it does: it keeps no order if it does not keep a
/// repeated element, or if the same bytes give it another order each time.
pub(crate) fn compare_values(
    shape: &Shape,
    first: Rows<'_>,
    second: &[u8],
    max_depth: u32,
    reread: &dyn Fn(Rows<'_>) -> Option<Vec<u8>>,
) -> Sameness {
    let (mut a, mut b) = (Walk::new(shape, first.bytes, max_depth), Walk::new(shape, second, max_depth));
    let Ok(hash) = a.rows(first.count) else { return Sameness::Unknown };
    if b.rows(first.count).ok() != Some(hash) {
        return Sameness::Different;
    }
    let order = |walk: &Walk<'_, '_>, id| walk.collections.get(&id).map(|seen| seen.order);
    let drops_repeats = |id: PartId| {
        let Some(bytes) = a.with_a_repeat(id) else { return false };
        catching(|| reread(Rows { bytes: &bytes, count: 1 }))
            .flatten()
            .is_none_or(|it| it.len() < bytes.len())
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
    if reordered.all(|id| shape.parts[id].is_hashed || drops_repeats(id) || is_random(id)) {
        Sameness::Equal
    } else {
        Sameness::Different
    }
}
