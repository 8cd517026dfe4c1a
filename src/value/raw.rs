//! [`Raw`]: a value that is held as its bytes, because it has no Rust type.

use serde::{Serialize, Serializer, ser::SerializeTuple};
use smallvec::SmallVec;

/// One encoded value. A long one owns a buffer on the heap.
#[derive(Debug, Default)]
pub(crate) struct Raw(pub(crate) SmallVec<[u8; 48]>);

impl Raw {
    pub(crate) fn new(bytes: &[u8]) -> Self {
        Self(SmallVec::from_slice(bytes))
    }

    pub(crate) fn set(&mut self, bytes: &[u8]) {
        self.0.clear();
        self.0.extend_from_slice(bytes);
    }
}

impl Clone for Raw {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }

    fn clone_from(&mut self, source: &Self) {
        self.set(&source.0);
    }
}

/// The codec writes a tuple of bytes as they are.
impl Serialize for Raw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}
