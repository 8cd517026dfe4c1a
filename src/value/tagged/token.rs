//! The tags, and going through tagged bytes with no type at hand.

use crate::handle::Entity;
use crate::support::fault::Fault;
use crate::value::limits::Quota;
use crate::value::shape::{Depth, Scalar};
use alloc::{borrow::Cow, string::ToString};

/// In a tagged list, the first byte of a plain value. It is never inside a tagged one.
pub(crate) const PLAIN: u8 = 0x00;
pub(super) const NULL: u8 = 0x01;
pub(super) const FALSE: u8 = 0x02;
pub(super) const TRUE: u8 = 0x03;
pub(super) const SOME: u8 = 0x04;
pub(super) const F32: u8 = 0x05;
pub(super) const F64: u8 = 0x06;
pub(super) const ENTITY: u8 = 0x07;
pub(super) const STR: u8 = 0x08;
pub(super) const BYTES: u8 = 0x09;
/// An integer of 2ⁿ bytes has this tag plus n.
pub(super) const UNSIGNED: u8 = 0x10;
pub(super) const SIGNED: u8 = 0x18;
/// The n of an integer of 16 bytes.
pub(super) const WIDE: u8 = 4;
/// A string of fewer than 64 bytes has this tag plus its length.
pub(super) const SHORT_STR: u8 = 0x40;
/// An integer from 0 to 127 is this tag plus its value.
pub(super) const SMALL: u8 = 0x80;

/// A value that has others inside it. The number is its tag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    List = 0x0a,
    /// A hash set.
    Set = 0x0b,
    /// Entries whose order is state, such as those of an `IndexMap`.
    Map = 0x0c,
    /// Entries whose order no hash sees: those of a struct, a variant, a hash map, or a map that is flattened.
    Record = 0x0d,
}

impl Group {
    /// How many values make one of its items.
    #[inline]
    pub(crate) fn arity(self) -> usize {
        if matches!(self, Self::Map | Self::Record) { 2 } else { 1 }
    }

    #[inline]
    pub(super) fn is_ordered(self) -> bool {
        matches!(self, Self::List | Self::Map)
    }
}

/// A value with no parts, or the start of one that has some.
#[derive(Clone, Copy)]
pub(crate) enum Token<'a> {
    Null,
    Bool(bool),
    /// A value follows. Only a `Some` around a null or another of these is written, and any other is just its value.
    Some,
    Unsigned(u64),
    Signed(i64),
    WideUnsigned(&'a [u8; 16]),
    WideSigned(&'a [u8; 16]),
    F32(f32),
    F64(f64),
    Entity(Entity),
    /// It has not been checked for UTF-8.
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    /// This many items follow. The input has a byte for each.
    Group(Group, usize),
}

#[inline]
fn array<'a, const N: usize>(input: &mut &'a [u8]) -> Option<&'a [u8; N]> {
    let (bytes, rest) = input.split_first_chunk()?;
    *input = rest;
    Some(bytes)
}

/// Reads a number in LEB128, which may not be more than the bytes after it.
#[inline]
fn length(input: &mut &[u8]) -> Option<usize> {
    let mut len = 0_u64;
    for shift in (0..56).step_by(7) {
        let byte = *input.split_off_first()?;
        len |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return (len <= input.len() as u64).then_some(len as usize);
        }
    }
    None
}

impl<'a> Token<'a> {
    /// Takes a token off the front of some bytes. `None` if they do not start with one.
    // Its caller matches on the result, and only when inlined are the two matches one jump. Without optimisation that
    // would only make the frames of a recursion larger.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next(input: &mut &'a [u8]) -> Option<Self> {
        let tag = *input.split_off_first()?;
        let group = |group, input: &mut &[u8]| Some(Self::Group(group, length(input)?));
        Some(match tag {
            SMALL.. => Self::Unsigned((tag - SMALL).into()),
            SHORT_STR.. => Self::Str(input.split_off(..usize::from(tag - SHORT_STR))?),
            NULL => Self::Null,
            FALSE | TRUE => Self::Bool(tag == TRUE),
            SOME => Self::Some,
            F32 => Self::F32(f32::from_le_bytes(*array(input)?)),
            F64 => Self::F64(f64::from_le_bytes(*array(input)?)),
            ENTITY => Self::Entity(Entity::from_bits(u64::from_le_bytes(*array(input)?))?),
            STR => Self::Str(length(input).and_then(|len| input.split_off(..len))?),
            BYTES => Self::Bytes(length(input).and_then(|len| input.split_off(..len))?),
            0x0a => group(Group::List, input)?,
            0x0b => group(Group::Set, input)?,
            0x0c => group(Group::Map, input)?,
            0x0d => group(Group::Record, input)?,
            0x10 => Self::Unsigned(u8::from_le_bytes(*array(input)?).into()),
            0x11 => Self::Unsigned(u16::from_le_bytes(*array(input)?).into()),
            0x12 => Self::Unsigned(u32::from_le_bytes(*array(input)?).into()),
            0x13 => Self::Unsigned(u64::from_le_bytes(*array(input)?)),
            0x14 => Self::WideUnsigned(array(input)?),
            0x18 => Self::Signed(i8::from_le_bytes(*array(input)?).into()),
            0x19 => Self::Signed(i16::from_le_bytes(*array(input)?).into()),
            0x1a => Self::Signed(i32::from_le_bytes(*array(input)?).into()),
            0x1b => Self::Signed(i64::from_le_bytes(*array(input)?)),
            0x1c => Self::WideSigned(array(input)?),
            _ => return None,
        })
    }

    /// The same, for bytes from outside.
    pub(super) fn read(input: &mut &'a [u8]) -> Result<Self, Fault> {
        Self::next(input).ok_or_else(malformed)
    }

    /// The same, for bytes that have been checked.
    pub(crate) fn take(input: &mut &'a [u8]) -> Self {
        Self::next(input).expect("the bytes have been checked")
    }

    /// How many values are directly inside the one that it starts.
    #[inline]
    pub(super) fn children(self) -> usize {
        match self {
            Self::Some => 1,
            Self::Group(group, len) => len * group.arity(),
            _ => 0,
        }
    }

    /// The value that it is, if that has no parts and is valid.
    pub(super) fn scalar(self) -> Option<Scalar<'a>> {
        Some(match self {
            Self::Null => Scalar::Unit,
            Self::Bool(value) => Scalar::Bool(value),
            Self::Unsigned(number) => Scalar::Unsigned(number.into()),
            Self::Signed(number) => Scalar::Signed(number.into()),
            Self::WideUnsigned(number) => Scalar::Unsigned(u128::from_le_bytes(*number)),
            Self::WideSigned(number) => Scalar::Signed(i128::from_le_bytes(*number)),
            Self::F32(number) => Scalar::F32(number),
            Self::F64(number) => Scalar::F64(number),
            Self::Entity(entity) => Scalar::Entity(entity),
            Self::Str(text) => Scalar::Str(str::from_utf8(text).ok()?),
            Self::Some | Self::Bytes(_) | Self::Group(..) => return None,
        })
    }

    /// The string that stands for it in a format whose keys are all strings.
    pub(crate) fn key_text(self) -> Option<Cow<'a, str>> {
        match self.scalar()? {
            Scalar::Str(text) => Some(text.into()),
            Scalar::Entity(entity) => Some(entity.to_string().into()),
            scalar @ (Scalar::Bool(_) | Scalar::Unsigned(_) | Scalar::Signed(_)) => {
                Some(scalar.to_string().into())
            }
            _ => None,
        }
    }

    /// The text of a [`Token::Str`] that has been checked.
    pub(crate) fn text(bytes: &[u8]) -> &str {
        str::from_utf8(bytes).expect("the bytes have been checked")
    }
}

#[cold]
pub(super) fn malformed() -> Fault {
    Fault::new("the bytes end early, or are not a valid tagged value")
}

/// Takes one value off the front of bytes that have been checked.
pub(crate) fn split_off<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let start = *bytes;
    skip(bytes, 1);
    &start[..start.len() - bytes.len()]
}

/// Passes over this many values of bytes that have been checked.
#[inline]
pub(super) fn skip(bytes: &mut &[u8], mut values: usize) {
    while values > 0 {
        values = values - 1 + Token::next(bytes).expect("the bytes have been checked").children();
    }
}

/// Whether a value that has been checked has no more than this many levels of parts.
pub(crate) fn is_within_depth(bytes: &mut &[u8], levels: usize) -> bool {
    (0..Token::take(bytes).children()).all(|_| levels > 0 && is_within_depth(bytes, levels - 1))
}

/// Checks the first value of some bytes, and returns how many follow it. `entity` is told each entity in it, and where
/// its bits start.
pub(crate) fn check_front(
    bytes: &[u8],
    quota: &mut Quota,
    entity: &mut dyn FnMut(usize, Entity),
) -> Result<usize, Fault> {
    let (mut rest, depth) = (bytes, Depth::of_bytes(quota.limits.depth));
    check(&mut rest, depth, quota, &mut |left, it| entity(bytes.len() - left - size_of::<Entity>(), it))?;
    Ok(rest.len())
}

/// `entity` is told how many bytes follow each entity.
fn check(
    input: &mut &[u8],
    depth: Depth,
    quota: &mut Quota,
    entity: &mut dyn FnMut(usize, Entity),
) -> Result<(), Fault> {
    let token = Token::read(input)?;
    match token {
        // A value with no Rust type keeps its bytes, and these would give it a second hash.
        Token::Signed(0..) => return Err(malformed()),
        Token::F64(number) if f64::from(number as f32) == number => return Err(malformed()),
        Token::WideUnsigned(number) if u128::from_le_bytes(*number) <= u64::MAX.into() => {
            return Err(malformed());
        }
        Token::WideSigned(number) if i128::from_le_bytes(*number) >= i64::MIN.into() => {
            return Err(malformed());
        }
        Token::Some if !matches!(input.first(), Some(&(NULL | SOME))) => return Err(malformed()),
        Token::Entity(found) => entity(input.len(), found),
        Token::Str(text) => _ = str::from_utf8(text).map_err(Fault::new)?,
        Token::Some | Token::Group(..) => {
            // A record is mostly a struct, which a Rust type counts neither as a level nor for its fields.
            let is_counted = !matches!(token, Token::Group(Group::Record, _));
            if let Token::Group(_, len) = token {
                quota.spend_elements(if is_counted { len as u64 } else { 0 })?;
            }
            let inside = depth.deeper(is_counted)?;
            (0..token.children()).try_for_each(|_| check(input, inside, quota, entity))?;
        }
        _ => {}
    }
    Ok(())
}
