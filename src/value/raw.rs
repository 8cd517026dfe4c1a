//! [`Raw`]: a value that is held as its bytes, because it has no Rust type.

use super::output::Output;
use super::plan::Plan;
use core::any::Any;
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

/// The bytes of one value, in either encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RawRef<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) is_tagged: bool,
}

impl<'a> RawRef<'a> {
    #[inline]
    pub(crate) fn plain(bytes: &'a [u8]) -> Self {
        Self { bytes, is_tagged: false }
    }
}

/// The same, owned. A long value has a buffer on the heap.
#[derive(Debug, Default)]
pub(crate) struct Raw {
    pub(super) bytes: SmallVec<[u8; 48]>,
    is_tagged: bool,
}

impl Raw {
    pub(crate) fn new(RawRef { bytes, is_tagged }: RawRef<'_>) -> Self {
        Self { bytes: SmallVec::from_slice(bytes), is_tagged }
    }

    #[inline]
    pub(crate) fn get(&self) -> RawRef<'_> {
        RawRef { bytes: &self.bytes, is_tagged: self.is_tagged }
    }

    pub(crate) fn set(&mut self, value: RawRef<'_>) {
        self.bytes.clear();
        self.bytes.extend_from_slice(value.bytes);
        self.is_tagged = value.is_tagged;
    }

    /// Becomes the plain bytes of a host's value, and keeps its buffer.
    pub(crate) fn set_from_host(&mut self, plan: &Plan, value: &[u8]) {
        self.set(RawRef::plain(&[]));
        plan.save(value, self);
    }

    /// States are generic over their values, of which this is the one type that is not encoded again.
    #[inline]
    pub(crate) fn among(value: &impl Any) -> Option<RawRef<'_>> {
        (value as &dyn Any).downcast_ref().map(Self::get)
    }
}

impl PartialEq for Raw {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Output for Raw {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }
}

impl Clone for Raw {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }

    fn clone_from(&mut self, source: &Self) {
        self.set(source.get());
    }
}

/// Only fingerprints see this form.
impl Serialize for Raw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.bytes)
    }
}
