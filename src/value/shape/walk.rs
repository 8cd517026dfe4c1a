//! Going through plain values by their shape alone, with none of a game's code.

use super::tree::{Node, PartId, Shape, width_of};
use alloc::{collections::BTreeMap, vec::Vec};
use twox_hash::XxHash3_64;

/// The bytes do not have the shape. A hand-written `Deserialize` can cause that, by asking for other things as its data
/// varies.
pub(super) struct Unfit;

/// What a walk saw of the sequences or maps at one part of a shape.
pub(super) struct Collection {
    /// A hash that changes with the order of their elements.
    pub(super) order: u64,
    /// Where the first of them with two elements or more has its row, its length, and the end of its
    /// first element.
    row: usize,
    length: usize,
    first_end: usize,
}

pub(super) struct Walk<'s, 'a> {
    shape: &'s Shape,
    bytes: &'a [u8],
    at: usize,
    /// Where the current row starts.
    row: usize,
    /// How many more times a type may contain itself.
    depth_left: u32,
    pub(super) collections: BTreeMap<PartId, Collection>,
}

fn mix(hash: u64, next: u64) -> u64 {
    let product = u128::from(hash ^ 0x9e37_79b9_7f4a_7c15) * 0xd6e8_feb8_6659_fd93;
    ((product >> 64) as u64 ^ product as u64).wrapping_add(next)
}

impl<'s, 'a> Walk<'s, 'a> {
    pub(super) fn new(shape: &'s Shape, bytes: &'a [u8], max_depth: u32) -> Self {
        Self { shape, bytes, at: 0, row: 0, depth_left: max_depth, collections: BTreeMap::new() }
    }

    /// Walks values that must use up the bytes. Gives a hash of them that ignores the order of the
    /// elements in every sequence and map.
    pub(super) fn rows(&mut self, count: usize) -> Result<u64, Unfit> {
        let mut hash = 0;
        for _ in 0..count {
            self.row = self.at;
            hash = mix(hash, self.parts([0])?);
            if self.at == self.row {
                break;
            }
        }
        if self.at == self.bytes.len() { Ok(hash) } else { Err(Unfit) }
    }

    /// The bytes of one row, changed so that a collection at this part has its first element twice.
    pub(super) fn with_a_repeat(&self, id: PartId) -> Option<Vec<u8>> {
        let &Collection { row, length, first_end, .. } = self.collections.get(&id)?;
        let mut walk = Walk { at: row, ..Walk::new(self.shape, self.bytes, self.depth_left) };
        walk.parts([0]).ok()?;
        let (len, elements) = self.bytes[length..walk.at].split_first_chunk()?;
        let longer = (u64::from_le_bytes(*len) + 1).to_le_bytes();
        Some([&self.bytes[row..length], &longer, &self.bytes[length + 8..first_end], elements].concat())
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8], Unfit> {
        let bytes = self.bytes[self.at..].get(..len).ok_or(Unfit)?;
        self.at += len;
        Ok(bytes)
    }

    fn number(&mut self, len: usize) -> Result<u64, Unfit> {
        Ok(self.take(len)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// Walks siblings.
    fn parts(&mut self, ids: impl IntoIterator<Item = PartId>) -> Result<u64, Unfit> {
        ids.into_iter().try_fold(0, |hash, id| Ok(mix(hash, self.part(id)?)))
    }

    fn part(&mut self, id: PartId) -> Result<u64, Unfit> {
        let part = &self.shape.parts[id];
        if let Some(width) = part.width {
            return self.take(width).map(XxHash3_64::oneshot);
        }
        match &part.node {
            Node::Primitive("char", _) => {
                let first = self.bytes.get(self.at).ok_or(Unfit)?;
                self.number(first.leading_ones().max(1) as usize)
            }
            Node::Any => Err(Unfit),
            Node::Primitive(..) => {
                let len = usize::try_from(self.number(8)?).map_err(|_| Unfit)?;
                self.take(len).map(XxHash3_64::oneshot)
            }
            Node::Option(inner) => match self.number(1)? {
                0 => Ok(0),
                1 => Ok(mix(1, self.parts([*inner])?)),
                _ => Err(Unfit),
            },
            Node::Sequence(element) => self.collection(id, &[*element]),
            Node::Map(entry) => self.collection(id, entry),
            Node::Tuple(elements) => self.parts(elements.iter().copied()),
            Node::Struct(fields) => self.parts(fields.iter().map(|field| field.part)),
            Node::Enum(variants) => {
                let index = self.number(4)?;
                Ok(mix(index, self.parts([variants.get(index as usize).ok_or(Unfit)?.part])?))
            }
            Node::Recursion { target, .. } => {
                self.depth_left = self.depth_left.checked_sub(1).ok_or(Unfit)?;
                let hash = self.part(*target);
                self.depth_left += 1;
                hash
            }
        }
    }

    fn collection(&mut self, id: PartId, element: &[PartId]) -> Result<u64, Unfit> {
        let (length, len) = (self.at, self.number(8)?);
        let (mut sum, mut order, mut first_end) = (len, 0, None);
        let width = width_of(&self.shape.parts, element.iter().copied());
        for _ in 0..len {
            let start = self.at;
            let hash = match width {
                Some(width) => XxHash3_64::oneshot(self.take(width)?),
                None => mix(self.parts(element.iter().copied())?, 0),
            };
            // Elements with no bytes are all alike, and a file can claim any number of them.
            if self.at == start {
                break;
            }
            (sum, order) = (sum.wrapping_add(hash), mix(order, hash));
            first_end.get_or_insert(self.at);
        }
        if let (2.., Some(first_end)) = (len, first_end) {
            let seen = self.collections.entry(id).or_insert(Collection {
                order: 0,
                row: self.row,
                length,
                first_end,
            });
            seen.order = seen.order.wrapping_add(mix(order, 0));
        }
        Ok(sum)
    }
}
