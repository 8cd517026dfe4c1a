//! [`Transcript`]: what a type has been given from a text, as tagged bytes.
//!
//! serde passes over an unknown key inside an `untagged`, `tag` or `flatten` type unseen. Finding one takes several
//! readings of the value, and a text's deserializer allows only one.

use crate::value::tagged::{self, Group, Options};
use alloc::vec::Vec;
use core::cell::RefCell;
use serde::Serialize;

/// It is empty, and notes nothing, unless it has been started.
#[derive(Default)]
pub(crate) struct Transcript(Option<RefCell<Vec<u8>>>);

impl Transcript {
    pub(crate) fn started() -> Self {
        Self(Some(RefCell::default()))
    }

    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Notes a part that has no parts.
    #[inline]
    pub(super) fn note(&self, part: &(impl Serialize + ?Sized)) {
        if let Some(bytes) = &self.0 {
            // No primitive can fail.
            let _ = tagged::write(part, Options::STORED, &mut bytes.borrow_mut());
        }
    }

    /// Notes the parts that `read` notes as one group. A variant is a record, or just its name if it has no value.
    #[inline]
    pub(super) fn group<T, E>(
        &self,
        group: Option<Group>,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let start = self.0.as_ref().map(|bytes| bytes.borrow().len());
        let value = read();
        if let (Some((bytes, start)), Some(group), true) = (self.0.as_ref().zip(start), group, value.is_ok())
        {
            tagged::enclose(&mut bytes.borrow_mut(), start, group);
        }
        value
    }

    pub(crate) fn take(&self) -> Option<Vec<u8>> {
        self.0.as_ref().map(RefCell::take)
    }
}
