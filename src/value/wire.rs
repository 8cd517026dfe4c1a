//! The numbers and handles of a delta. Small ones take few bytes.

use super::limits::Quota;
use super::list::{Mode, Pass};
use super::raw::RawRef;
use crate::error::Error;
use crate::handle::{Entity, Key};
use alloc::{string::ToString, vec::Vec};
use core::fmt::Display;

const SOURCE: usize = 0;
const TARGET: usize = 1;

/// The memory that `Limits::memory` counts for each entity, slot, pair or row that a delta adds, beside any value.
pub(crate) const BYTES_PER_ITEM: usize = 64;

#[cold]
pub(crate) fn invalid(reason: impl Display) -> Error {
    Error::InvalidDelta { reason: reason.to_string() }
}

pub(crate) fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(invalid(otherwise)) }
}

pub(crate) struct DeltaWriter<'a> {
    pub(crate) bytes: &'a mut Vec<u8>,
    /// For the values of the type whose part is being written.
    pub(crate) pass: Pass<'a>,
    /// The index of the last source and of the last target. Only the second handle of a pair counts as a target.
    last: [u32; 2],
}

impl<'a> DeltaWriter<'a> {
    pub(crate) fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, pass: Pass::new(None, Mode::Plain), last: [0; 2] }
    }

    /// Goes back to where it had this many bytes, and no handle yet.
    pub(crate) fn restart(&mut self, len: usize) {
        self.bytes.truncate(len);
        self.last = [0; 2];
    }

    #[inline]
    pub(crate) fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    #[inline]
    pub(crate) fn size(&mut self, size: usize) {
        self.number(size as u64);
    }

    /// Writes `new` as its distance from `old`.
    #[inline]
    pub(crate) fn change(&mut self, old: u64, new: u64) {
        let distance = new.wrapping_sub(old) as i64;
        self.number((distance << 1 ^ distance >> 63) as u64);
    }

    #[inline]
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub(crate) fn value(&mut self, value: RawRef<'_>) {
        self.pass.write_raw(value, self.bytes);
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.size(text.len());
        self.raw(text.as_bytes());
    }

    fn handle(&mut self, Entity(key): Entity, end: usize) {
        let last = core::mem::replace(&mut self.last[end], key.index());
        self.change(last.into(), key.index().into());
        self.number(key.generation().into());
    }

    pub(crate) fn entity(&mut self, entity: Entity) {
        self.handle(entity, SOURCE);
    }

    pub(crate) fn entities(&mut self, entities: &[Entity]) {
        self.size(entities.len());
        entities.iter().for_each(|&entity| self.entity(entity));
    }

    pub(crate) fn pair(&mut self, [source, target]: [Entity; 2]) {
        self.handle(source, SOURCE);
        self.handle(target, TARGET);
    }
}

pub(crate) struct DeltaReader<'a> {
    /// What is unread.
    pub(crate) bytes: &'a [u8],
    last: [u32; 2],
}

#[cold]
fn ends_early() -> Error {
    invalid("it claims more than it holds")
}

impl<'a> DeltaReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, last: [0; 2] }
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<u64, Error> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.bytes.split_off_first().ok_or_else(ends_early)?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && u64::from(byte) << shift >> shift == u64::from(byte) {
                return Ok(number);
            }
        }
        Err(invalid("a number has more than 64 bits"))
    }

    /// A number that fits 32 bits, as every row, position and count does. Sums of a few cannot overflow a `u64`.
    #[inline]
    pub(crate) fn small(&mut self) -> Result<u32, Error> {
        self.number()?.try_into().map_err(|_| invalid("a number has more than 32 bits"))
    }

    #[inline]
    pub(crate) fn size(&mut self) -> Result<usize, Error> {
        self.small().map(|size| size as usize)
    }

    /// Whether a value that is sent whole is there.
    pub(crate) fn presence(&mut self) -> Result<bool, Error> {
        self.flag("a resource is neither present nor absent")
    }

    /// A number that must be 0 or 1.
    pub(crate) fn flag(&mut self, otherwise: &str) -> Result<bool, Error> {
        let flag = self.size()?;
        require(flag <= 1, otherwise).map(|()| flag == 1)
    }

    /// The length of a list whose items each take a byte at least.
    pub(crate) fn count(&mut self) -> Result<usize, Error> {
        self.size().and_then(|count| self.holds(count).map(|()| count))
    }

    pub(crate) fn holds(&self, bytes: usize) -> Result<(), Error> {
        if bytes <= self.bytes.len() { Ok(()) } else { Err(ends_early()) }
    }

    /// The number that an item of a list starts with, or `None` for the 0 that ends the list.
    #[inline]
    pub(crate) fn item(&mut self) -> Result<Option<usize>, Error> {
        self.size().map(|number| number.checked_sub(1))
    }

    #[inline]
    pub(crate) fn change(&mut self, old: u64) -> Result<u64, Error> {
        self.number().map(|coded| old.wrapping_add(coded >> 1 ^ (coded & 1).wrapping_neg()))
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, Error> {
        let len = self.size()?;
        let bytes = self.bytes.split_off(..len).ok_or_else(ends_early)?;
        core::str::from_utf8(bytes).map_err(|_| invalid("a name or a shape is not UTF-8"))
    }

    fn handle(&mut self, end: usize) -> Result<Entity, Error> {
        let (index, generation) = (self.change(self.last[end].into())?, self.small()?);
        let key = Key::from_bits(u64::from(generation) << 32 | index).filter(|_| index <= u32::MAX.into());
        let key = key.ok_or_else(|| invalid("a handle is out of range"))?;
        self.last[end] = key.index();
        Ok(Entity(key))
    }

    pub(crate) fn entity(&mut self) -> Result<Entity, Error> {
        self.handle(SOURCE)
    }

    pub(crate) fn pair(&mut self) -> Result<[Entity; 2], Error> {
        Ok([self.handle(SOURCE)?, self.handle(TARGET)?])
    }
}

/// The unread part of a delta, with what is left of the limits.
pub(crate) struct Input<'a> {
    pub(crate) reader: DeltaReader<'a>,
    pub(crate) quota: Quota,
    /// The keys of the types whose values are in tagged lists, ascending.
    pub(crate) tagged: Vec<u64>,
}

impl Input<'_> {
    /// Counts the memory of some things of one size. Call it before the memory is taken.
    #[inline]
    pub(crate) fn spend(&mut self, count: usize, size: usize) -> Result<(), Error> {
        match self.quota.spend_memory((count as u64).saturating_mul(size as u64)) {
            Ok(()) => Ok(()),
            Err(_) => Err(Error::LimitExceeded { limit: "memory", max: self.quota.limits.memory }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_changes_round_trip_at_their_limits() {
        for number in [0, 1, 127, 128, u64::from(u32::MAX), 1 << 63, u64::MAX] {
            let mut bytes = Vec::new();
            let mut writer = DeltaWriter::new(&mut bytes);
            writer.number(number);
            writer.change(5, number);
            let mut reader = DeltaReader::new(&bytes);
            assert_eq!((reader.number().unwrap(), reader.change(5).unwrap()), (number, number));
            assert!(reader.bytes.is_empty());
        }
    }

    #[test]
    fn a_number_past_64_bits_is_refused() {
        for last in [2, 0x81] {
            let bytes = [[0xff; 9].as_slice(), &[last, 0]].concat();
            assert!(DeltaReader::new(&bytes).number().unwrap_err().to_string().contains("64 bits"));
        }
    }
}
