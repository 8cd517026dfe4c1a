//! Serializing an iterator without collecting it.

use serde::ser::{Serialize, SerializeSeq, Serializer};

/// Serializes as a sequence of what the function's iterator yields. Unless the iterator knows its
/// length, it is run twice.
pub(crate) struct Sequence<F>(pub(crate) F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Sequence<F> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let items = self.0();
        let len = match items.size_hint() {
            (lower, Some(upper)) if lower == upper => lower,
            _ => self.0().count(),
        };
        let mut sequence = serializer.serialize_seq(Some(len))?;
        for item in items {
            sequence.serialize_element(&item)?;
        }
        sequence.end()
    }
}
