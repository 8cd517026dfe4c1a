//! The sections of a save: a tag, a length and a payload. A reader believes no length that they claim.

use super::list::Payload;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::fault::Fault;
use alloc::vec::Vec;

pub(crate) type Tag = &'static [u8; 4];

/// Takes sections. A save writes each whole, a hash takes only the payload, and a list of features only the tag.
pub(crate) type Sections<'a> = &'a mut dyn FnMut(Tag, Payload<'_>) -> Result<(), Fault>;

/// The unread part of a file or a section.
pub(crate) struct SectionReader<'a>(pub(crate) &'a [u8]);

impl<'a> SectionReader<'a> {
    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (bytes, rest) =
            self.0.split_first_chunk().ok_or_else(|| Error::corrupt("a section ends early"))?;
        self.0 = rest;
        Ok(*bytes)
    }

    pub(crate) fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    pub(crate) fn size(&mut self) -> Result<usize, Error> {
        self.array().map(|bytes| usize::try_from(u64::from_le_bytes(bytes)).unwrap_or(usize::MAX))
    }

    /// A count, and the bytes of that many items. No claim is believed beyond the bytes that exist.
    fn counted(&mut self, item_size: usize) -> Result<&'a [u8], Error> {
        let count = self.size()?;
        let bytes = self.0.split_off(..count.saturating_mul(item_size));
        bytes.ok_or_else(|| Error::corrupt(format_args!("a length of {count} is more than the save holds")))
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, Error> {
        core::str::from_utf8(self.counted(1)?).map_err(|_| Error::corrupt("a name is not UTF-8"))
    }

    #[inline]
    pub(crate) fn entity(&mut self) -> Result<Entity, Error> {
        let bits = u64::from_le_bytes(self.array()?);
        Entity::from_bits(bits).ok_or_else(|| Error::corrupt(format_args!("{bits:#x} is not a handle")))
    }

    #[inline]
    pub(crate) fn list<T>(
        &mut self,
        item_size: usize,
        item: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Self(self.counted(item_size)?);
        let (mut list, len) = (Vec::new(), items.0.len() / item_size);
        list.try_reserve_exact(len).map_err(|_| Error::TooLarge { requested: len as u64 })?;
        while !items.0.is_empty() {
            list.push(item(&mut items)?);
        }
        Ok(list)
    }

    pub(crate) fn entities(&mut self) -> Result<Vec<Entity>, Error> {
        self.list(8, Self::entity)
    }

    pub(crate) fn pairs(&mut self) -> Result<Vec<(Entity, Entity)>, Error> {
        self.list(16, |it| Ok((it.entity()?, it.entity()?)))
    }

    /// Reads the next section if it has this tag. `read` must use up its payload.
    pub(crate) fn section<T>(
        &mut self,
        tag: Tag,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let Some(rest) = self.0.strip_prefix(tag) else { return Ok(None) };
        self.0 = rest;
        let mut payload = Self(self.counted(1)?);
        let value = read(&mut payload)?;
        match payload.0 {
            [] => Ok(Some(value)),
            _ => Err(Error::corrupt(format_args!("a {} section has bytes left over", tag.escape_ascii()))),
        }
    }

    pub(crate) fn required<T>(
        &mut self,
        tag: Tag,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let missing =
            || Error::corrupt(format_args!("the {} section is missing or out of place", tag.escape_ascii()));
        self.section(tag, read)?.ok_or_else(missing)
    }
}
