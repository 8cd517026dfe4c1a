//! Fingerprints: quick hashes by which an audit tells whether some values have changed.
//!
//! They are never stored or sent, so they can differ from the encoding where an audit needs that. They stop at a large
//! value without allocating, and they ignore the order of maps and hash sets, which a `Clone` need not keep.

use super::declined::{Declined, Outcome};
use super::plain::is_hashed;
use crate::paged::{AUDIT_BYTES, Allowance, Cloner, Taken};
use alloc::vec::Vec;
use core::fmt;
use serde::ser::{self, Serialize};
use twox_hash::XxHash3_64;

/// A value that nests more deeply is passed over, so that a loop of `Arc`s cannot use up the stack.
const MAX_DEPTH: u32 = 256;

/// What a value counts for at least, so that a look at empty ones ends too.
const LEAST_BYTES: usize = 4;

/// The fingerprint of the first few of some values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fingerprint {
    pub(crate) hash: u64,
    pub(crate) taken: Taken,
    /// Whether any of them was passed over, because it is too large or cannot be serialized.
    pub(crate) is_partial: bool,
}

/// How a checkpoint gets the game's values.
pub(crate) struct Cloned;

impl<T: Clone + Serialize> Cloner<T> for Cloned {
    #[inline]
    fn overwrite(&self, to: &mut [T], from: &[T]) {
        to.clone_from_slice(from);
    }

    #[inline]
    fn append(&self, to: &mut Vec<T>, from: &[T]) {
        to.extend_from_slice(from);
    }

    /// What a value writes stands for what it owns.
    fn owned_bytes(&self, values: &[T]) -> usize {
        Fingerprint::of(values, Allowance { bytes: usize::MAX, largest: usize::MAX }).taken.bytes
    }
}

impl Fingerprint {
    /// Takes values until the allowance is used up.
    #[inline]
    pub(crate) fn of<'a, T: Serialize + 'a>(
        values: impl IntoIterator<Item = &'a T>,
        allowance: Allowance,
    ) -> Self {
        let (mut print, values) = (Self::default(), values.into_iter());
        if !core::mem::needs_drop::<T>() && allowance.largest == AUDIT_BYTES {
            // Such a value is about as large as its type. With constants alone, the compiler drops all the counting.
            let size = size_of::<T>().clamp(LEAST_BYTES, AUDIT_BYTES);
            values.take(allowance.bytes.div_ceil(size)).for_each(|value| _ = print.add(value, AUDIT_BYTES));
            print.taken.bytes = print.taken.rows * size;
            return print;
        }
        for value in values {
            let bytes = print.add(value, allowance.largest).max(LEAST_BYTES);
            print.taken.bytes = print.taken.bytes.saturating_add(bytes);
            if print.taken.bytes >= allowance.bytes {
                break;
            }
        }
        print
    }

    /// Stands in for that of values with nothing to drop, where only their size is asked for.
    #[inline]
    pub(crate) fn weight_of(rows: usize, size: usize, allowance: Allowance) -> Self {
        let taken = Taken { rows, bytes: rows * size.max(LEAST_BYTES) };
        Self { hash: 0, taken, is_partial: size > allowance.largest }
    }

    /// Adds a value unless it has more bytes than `largest`, and returns how many it has looked at.
    #[inline]
    fn add(&mut self, value: &impl Serialize, largest: usize) -> usize {
        let mut printer = Printer { hash: self.hash, left: largest, depth: 0 };
        match value.serialize(&mut printer) {
            Ok(()) => self.hash = printer.hash,
            Err(Declined) => self.is_partial = true,
        }
        self.taken.rows += 1;
        largest - printer.left
    }
}

struct Printer {
    hash: u64,
    /// How many more bytes the value may have.
    left: usize,
    depth: u32,
}

impl Printer {
    /// Adds a word that stands for this many bytes. Each step can be undone, so no single change goes unseen.
    #[inline]
    fn put(&mut self, word: u64, bytes: usize) -> Outcome {
        self.left = self.left.checked_sub(bytes).ok_or(Declined)?;
        // A product carries nothing downwards, so the changed top bits of two long words could otherwise cancel.
        let word = if bytes > 4 { word ^ word >> 32 } else { word };
        self.hash = self.hash.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(word);
        Ok(())
    }

    #[inline]
    fn put_part<T: Serialize + ?Sized>(&mut self, part: &T) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(Declined);
        }
        self.depth += 1;
        part.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    /// Gives up at once on a collection that is sure to be too large.
    #[inline]
    fn put_len(&mut self, len: Option<usize>) -> Outcome {
        let len = len.unwrap_or(0);
        if len > self.left { Err(Declined) } else { self.put(len as u64, size_of::<u64>()) }
    }

    #[inline]
    fn unordered(&mut self, len: Option<usize>) -> Outcome<Unordered<'_>> {
        self.put_len(len)?;
        Ok(Unordered { sum: core::mem::take(&mut self.hash), printer: self })
    }
}

impl fmt::Write for Printer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        ser::Serializer::serialize_str(self, text).map_err(|Declined| fmt::Error)
    }
}

/// Adds up the hashes of a collection's elements, each of which starts from 0.
struct Unordered<'a> {
    printer: &'a mut Printer,
    sum: u64,
}

impl ser::SerializeMap for Unordered<'_> {
    type Ok = ();
    type Error = Declined;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
        self.printer.put_part(key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        self.printer.put_part(value)?;
        // A plain sum would not notice two keys that exchange their values.
        let hash = core::mem::take(&mut self.printer.hash);
        self.sum = self.sum.wrapping_add(XxHash3_64::oneshot(&hash.to_le_bytes()));
        Ok(())
    }

    #[inline]
    fn end(self) -> Outcome {
        self.printer.put(self.sum, 0)
    }
}

macro_rules! words {
    ($($method:ident($value:ident: $type:ty) => $word:expr,)*) => {$(
        #[inline]
        fn $method(self, $value: $type) -> Outcome {
            self.put($word, size_of::<$type>())
        }
    )*};
}

impl<'a> ser::Serializer for &'a mut Printer {
    type Ok = ();
    type Error = Declined;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Unordered<'a>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    words! {
        serialize_bool(value: bool) => value.into(),
        serialize_char(value: char) => value.into(),
        serialize_u8(value: u8) => value.into(),
        serialize_u16(value: u16) => value.into(),
        serialize_u32(value: u32) => value.into(),
        serialize_u64(value: u64) => value,
        serialize_u128(value: u128) => XxHash3_64::oneshot(&value.to_le_bytes()),
        serialize_i8(value: i8) => value as u64,
        serialize_i16(value: i16) => value as u64,
        serialize_i32(value: i32) => value as u64,
        serialize_i64(value: i64) => value as u64,
        serialize_i128(value: i128) => XxHash3_64::oneshot(&value.to_le_bytes()),
        serialize_f32(value: f32) => value.to_bits().into(),
        serialize_f64(value: f64) => value.to_bits(),
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome {
        self.put_len(Some(bytes.len()))?;
        self.put(XxHash3_64::oneshot(bytes), bytes.len())
    }

    fn serialize_str(self, text: &str) -> Outcome {
        self.serialize_bytes(text.as_bytes())
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Outcome {
        fmt::Write::write_fmt(self, format_args!("{value}")).map_err(|_| Declined)
    }

    #[inline]
    fn serialize_none(self) -> Outcome {
        self.put(0, 1)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        self.put(1, 1)?;
        self.put_part(value)
    }

    #[inline]
    fn serialize_unit(self) -> Outcome {
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &str) -> Outcome {
        Ok(())
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome {
        self.put_part(value)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, variant: u32, _: &str) -> Outcome {
        self.serialize_u32(variant)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        variant: u32,
        _: &str,
        value: &T,
    ) -> Outcome {
        self.serialize_u32(variant)?;
        self.put_part(value)
    }

    #[inline]
    fn serialize_tuple_variant(self, _: &str, variant: u32, _: &str, _: usize) -> Outcome<Self> {
        self.serialize_u32(variant).map(|()| self)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        variant: u32,
        _: &str,
        len: usize,
    ) -> Outcome<Self> {
        self.serialize_tuple_variant(name, variant, "", len)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Outcome<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Outcome<Self> {
        self.put_len(len).map(|()| self)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Outcome<Unordered<'a>> {
        self.unordered(len)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome {
        let mut items = items.into_iter();
        let len = Some(items.size_hint().0);
        if is_hashed::<I>() {
            let mut set = self.unordered(len)?;
            items.try_for_each(|item| ser::SerializeMap::serialize_value(&mut set, &item))?;
            return ser::SerializeMap::end(set);
        }
        self.put_len(len)?;
        items.try_for_each(|item| self.put_part(&item))
    }
}

macro_rules! parts_in_order {
    ($($trait:ident::$method:ident($($name:ty)?),)*) => {$(
        impl ser::$trait for &mut Printer {
            type Ok = ();
            type Error = Declined;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Outcome {
                self.put_part(value)
            }

            #[inline]
            fn end(self) -> Outcome {
                Ok(())
            }
        }
    )*};
}

parts_in_order! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(&str),
    SerializeStructVariant::serialize_field(&str),
}
