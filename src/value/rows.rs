//! [`Rows`]: a list of encoded values, which their shape is enough to check and to take apart.

use super::limits::Quota;
use super::raw::RawRef;
use super::shape::Shape;
use super::tagged::{self, PLAIN};
use crate::handle::Entity;
use crate::support::fault::Fault;
use alloc::vec::Vec;

/// Some values of one type, one after another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rows<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) count: usize,
    /// Whether it is a tagged list, in which a plain value has a tag before it.
    pub(crate) is_tagged: bool,
}

impl<'a> Rows<'a> {
    pub(crate) fn plain(bytes: &'a [u8], count: usize) -> Self {
        Self { bytes, count, is_tagged: false }
    }

    /// A tagged value is a tagged list of one.
    pub(crate) fn one(RawRef { bytes, is_tagged }: RawRef<'a>) -> Self {
        Self { bytes, count: 1, is_tagged }
    }

    /// Checks that the values use up the bytes. `entity` is told each entity in them, and where its bytes start.
    pub(crate) fn check(
        self,
        shape: &Shape,
        quota: &mut Quota,
        entity: &mut dyn FnMut(usize, Entity),
    ) -> Result<(), Fault> {
        self.check_front(shape, quota, entity).and_then(Fault::unless_used_up)
    }

    /// The same for values that other bytes may follow. It returns how many do.
    pub(crate) fn check_front(
        self,
        shape: &Shape,
        quota: &mut Quota,
        entity: &mut dyn FnMut(usize, Entity),
    ) -> Result<usize, Fault> {
        if !self.is_tagged {
            return shape.check_front(self.bytes, self.count, quota, entity);
        }
        (0..self.count).try_fold(self.bytes.len(), |left, _| {
            let start = self.bytes.len() - left;
            match &self.bytes[start..] {
                [PLAIN, rest @ ..] => {
                    shape.check_front(rest, 1, quota, &mut |at, it| entity(start + 1 + at, it))
                }
                rest => tagged::check_front(rest, quota, &mut |at, it| entity(start + at, it)),
            }
        })
    }

    /// Checks the values of a list, which comes with whether it is tagged, and replaces each entity in them.
    pub(crate) fn replace_entities(
        (list, is_tagged): (&mut [u8], bool),
        count: usize,
        shape: &Shape,
        quota: &mut Quota,
        replace: &mut dyn FnMut(Entity) -> Entity,
    ) -> Result<(), Fault> {
        let mut changes = Vec::new();
        Rows { bytes: list, count, is_tagged }.check(shape, quota, &mut |at, old| {
            changes.extend(Some((at, replace(old))).filter(|&(_, new)| new != old));
        })?;
        for (at, new) in changes {
            list[at..][..size_of::<Entity>()].copy_from_slice(&new.to_bits().to_le_bytes());
        }
        Ok(())
    }

    /// Each of the values, which must have been checked.
    pub(crate) fn split(self, shape: &Shape) -> impl Iterator<Item = RawRef<'a>> {
        let mut bytes = self.bytes;
        (0..self.count).map(move |_| take_first(shape, &mut bytes, self.is_tagged))
    }

    /// Turns a tagged list that the library has just written into a plain one, if all its values are plain. Says
    /// whether it is still tagged.
    pub(crate) fn untag(list: &mut Vec<u8>, count: usize, shape: &Shape) -> Result<bool, Fault> {
        let rows = Rows { bytes: list, count, is_tagged: true };
        rows.check(shape, &mut Quota::unlimited(), &mut |_, _| {})?;
        if rows.split(shape).any(|value| value.is_tagged) {
            return Ok(true);
        }
        let (mut from, mut to) = (0, 0);
        for _ in 0..count {
            let len = take_first(shape, &mut &list[from..], true).bytes.len();
            list.copy_within(from + 1..from + 1 + len, to);
            (from, to) = (from + 1 + len, to + len);
        }
        list.truncate(to);
        Ok(false)
    }
}

#[inline]
fn take_first<'a>(shape: &Shape, bytes: &mut &'a [u8], is_in_tagged_list: bool) -> RawRef<'a> {
    if is_in_tagged_list {
        match bytes.strip_prefix(&[PLAIN]) {
            Some(rest) => *bytes = rest,
            None => return RawRef { bytes: tagged::split_off(bytes), is_tagged: true },
        }
    }
    RawRef::plain(shape.split_off(0, bytes))
}
