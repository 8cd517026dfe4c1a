//! The hash of a tagged value. It is made from tokens and not from bytes, so that a hash map needs no sorting, and so no
//! memory. docs/values.md specifies it.

use super::sink::Sink;
use super::token::{self as tag, Group, Token};
use super::write::Tagger;
use crate::support::fault::Fault;
use serde::Serialize;
use twox_hash::XxHash3_64;

/// What follows the items of a group whose order counts. No token has this tag.
const END: u64 = 0;

#[inline]
pub(crate) fn hash<T: Serialize + ?Sized>(value: &T) -> Result<u64, Fault> {
    let mut hash = Hash(0);
    value.serialize(Tagger::new(&mut hash)).map(|()| hash.0)
}

/// The same number, from bytes that have been checked.
pub(crate) fn hash_encoded(mut bytes: &[u8]) -> u64 {
    let mut hash = Hash(0);
    hash.add_encoded(&mut bytes, |group| group);
    hash.0
}

/// A hash of checked bytes that sees no order at all.
pub(crate) fn hash_ignoring_order(mut bytes: &[u8]) -> u64 {
    let mut hash = Hash(0);
    hash.add_encoded(&mut bytes, |group| if group.arity() == 1 { Group::Set } else { Group::Record });
    hash.0
}

struct Hash(u64);

struct OpenGroup {
    group: Group,
    /// The hash of what came before it, and the sum of its items' own hashes. An ordered group uses neither.
    before: u64,
    sum: u64,
}

impl Hash {
    #[inline]
    fn add(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word ^ 0x9e37_79b9_7f4a_7c15) * 0xd6e8_feb8_6659_fd93;
        self.0 = (product >> 64) as u64 ^ product as u64;
    }

    fn add_encoded(&mut self, bytes: &mut &[u8], treat_as: fn(Group) -> Group) {
        match Token::take(bytes) {
            Token::Null => self.fixed(tag::NULL, 0, 0),
            Token::Bool(value) => self.fixed(if value { tag::TRUE } else { tag::FALSE }, 0, 0),
            Token::Some => {
                self.fixed(tag::SOME, 0, 0);
                self.add_encoded(bytes, treat_as);
            }
            Token::Unsigned(number) => self.unsigned(number),
            Token::Signed(number) => self.negative(number),
            Token::WideUnsigned(number) => self.bytes(tag::UNSIGNED + tag::WIDE, number),
            Token::WideSigned(number) => self.bytes(tag::SIGNED + tag::WIDE, number),
            Token::F32(number) => self.fixed(tag::F32, number.to_bits().into(), 4),
            Token::F64(number) => self.fixed(tag::F64, number.to_bits(), 8),
            Token::Entity(entity) => self.fixed(tag::ENTITY, entity.to_bits(), 8),
            Token::Str(text) => self.bytes(tag::STR, text),
            Token::Bytes(value) => self.bytes(tag::BYTES, value),
            Token::Group(group, len) => {
                let mut open = self.open(treat_as(group), len);
                for _ in 0..len {
                    (0..group.arity()).for_each(|_| self.add_encoded(bytes, treat_as));
                    self.end_item(&mut open);
                }
                self.close(open, false);
            }
        }
    }
}

impl Sink for Hash {
    type Open = OpenGroup;

    #[inline]
    fn fixed(&mut self, tag: u8, bits: u64, _: usize) {
        self.add(tag.into());
        self.add(bits);
    }

    #[inline]
    fn unsigned(&mut self, number: u64) {
        self.fixed(tag::UNSIGNED, number, 8);
    }

    #[inline]
    fn negative(&mut self, number: i64) {
        self.fixed(tag::SIGNED, number.cast_unsigned(), 8);
    }

    #[inline]
    fn bytes(&mut self, tag: u8, bytes: &[u8]) {
        self.fixed(tag, XxHash3_64::oneshot(bytes), 8);
    }

    #[inline]
    fn open(&mut self, group: Group, _: usize) -> OpenGroup {
        self.add(group as u64);
        OpenGroup { group, before: if group.is_ordered() { 0 } else { core::mem::take(&mut self.0) }, sum: 0 }
    }

    #[inline]
    fn end_item(&mut self, open: &mut OpenGroup) {
        if !open.group.is_ordered() {
            open.sum = open.sum.wrapping_add(core::mem::take(&mut self.0));
        }
    }

    #[inline]
    fn close(&mut self, OpenGroup { group, before, sum }: OpenGroup, _: bool) {
        if group.is_ordered() {
            return self.add(END);
        }
        self.0 = before;
        self.add(sum);
    }
}
