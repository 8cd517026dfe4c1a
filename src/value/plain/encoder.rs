//! The serializer of plain bytes.

use super::paths::{Doubt, NewChoices, address, is_hashed, is_new, step};
use super::stage::{STAGE, Stage};
use crate::support::fault::Fault;
use crate::value::output::Output;
use alloc::vec::Vec;
use bincode::config::{Configuration, Fixint, LittleEndian, legacy};
use bincode::{Encode, enc::write::Writer, error::EncodeError};
use core::{fmt, mem::replace, mem::take, sync::atomic::AtomicUsize};
use serde::{ser, ser::Serialize};

pub(super) const CONFIG: Configuration<LittleEndian, Fixint> = legacy();

const OPTION: usize = step("option");
const ELEMENT: usize = step("element");

/// With `WATCH` it writes a game's values, and notes what speaks against their being plain. The library's own always are.
pub(super) struct Encoder<'a, const WATCH: bool> {
    pub(super) stage: Stage<'a>,
    /// That of the type's [`Paths`](super::Paths).
    pub(super) table: &'a [AtomicUsize],
    /// That of the stretch that is being written.
    pub(super) trail: usize,
    /// The address of the name of the field that is being written.
    pub(super) field: usize,
    pub(super) watch: Watch,
    pub(super) doubt: Doubt,
    pub(super) new: &'a mut NewChoices,
}

/// What the encoder does about its doubts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Watch {
    Check,
    Ignore,
}

impl<const WATCH: bool> Writer for Encoder<'_, WATCH> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.stage.write(bytes);
        Ok(())
    }
}

impl<'a, const WATCH: bool> Encoder<'a, WATCH> {
    #[inline]
    fn put(&mut self, value: impl Encode) -> Result<(), Fault> {
        // Neither a primitive nor this writer can fail. Without LTO, dropping the result is a call.
        #[allow(
            clippy::forget_non_drop,
            reason = "it has a destructor if another crate turns on bincode's `alloc`"
        )]
        core::mem::forget(bincode::encode_into_writer(value, self, CONFIG));
        Ok(())
    }

    #[inline]
    pub(super) fn doubt_if(&mut self, doubt: Doubt, holds: bool) {
        if WATCH && holds {
            self.doubt = self.doubt.max(doubt);
        }
    }

    /// Adds a call to the trail.
    #[inline]
    fn note(&mut self, step: usize) -> &mut Self {
        self.trail = self.trail.wrapping_add(if WATCH { step } else { 0 });
        self
    }

    /// Ends the stretch of a choice, and goes on with the trail of the one around it.
    #[inline]
    pub(super) fn end_stretch(&mut self, choice: usize, outer: usize) {
        let trail = replace(&mut self.trail, outer);
        if WATCH && is_new(self.table, [self.field, choice, trail], self.new) {
            self.doubt_if(Doubt::NewPath, true);
        }
    }

    /// Writes a value as the stretch of a choice.
    #[inline]
    pub(super) fn stretch<T: Serialize + ?Sized>(&mut self, choice: usize, value: &T) -> Result<(), Fault> {
        let outer = take(&mut self.trail);
        value.serialize(&mut *self).map(|()| self.end_stretch(choice, outer))
    }

    /// Writes the index of a variant, and begins its stretch.
    #[inline]
    fn variant(&mut self, index: u32, name: &'static str) -> Result<Variant<'_, 'a, WATCH>, Fault> {
        self.note(const { step("variant") }).put(index)?;
        // The index goes where the addresses of two names cannot make up for it.
        let choice = address(name) ^ (index as usize).rotate_right(12);
        Ok(Variant { choice, outer: take(&mut self.trail), encoder: self })
    }

    #[inline]
    fn length(&mut self, len: Option<usize>) -> Result<&mut Self, Fault> {
        self.doubt_if(Doubt::Misfit, len.is_none());
        self.note(const { step("length") }).put(len.unwrap_or(0) as u64).map(|()| self)
    }
}

/// The fields of a variant.
pub(super) struct Variant<'e, 'a, const WATCH: bool> {
    encoder: &'e mut Encoder<'a, WATCH>,
    choice: usize,
    outer: usize,
}

impl<const WATCH: bool> Variant<'_, '_, WATCH> {
    #[inline]
    fn finish(self) {
        self.encoder.end_stretch(self.choice, self.outer);
    }
}

/// Gathers formatted text on the stack, and moves to the end of a list when that is full.
struct Formatted<'a> {
    stage: &'a mut [u8],
    staged: usize,
    overflow: &'a mut Vec<u8>,
}

impl fmt::Write for Formatted<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if let Some(room) = self.stage[self.staged..].get_mut(..text.len()) {
            room.copy_from_slice(text.as_bytes());
            self.staged += text.len();
        } else {
            self.overflow.extend_from_slice(&self.stage[..take(&mut self.staged)]);
            self.overflow.extend_from_slice(text.as_bytes());
        }
        Ok(())
    }
}

/// Writes the length of a text and then the text, which is formatted only once because some values allow
/// no more. A buffer has the length filled in afterwards. A hash cannot, so there a text that is longer
/// than the stage waits on the heap.
fn write_formatted(text: fmt::Arguments<'_>, stage: &mut [u8], output: &mut dyn Output) -> Result<(), Fault> {
    let mut format = |overflow: &mut Vec<u8>| {
        let mut formatted = Formatted { stage, staged: 0, overflow };
        fmt::write(&mut formatted, text).map(|()| formatted.staged).map_err(Fault::new)
    };
    let staged;
    if let Some(buffer) = output.buffer() {
        buffer.extend_from_slice(&[0; 8]);
        let start = buffer.len();
        staged = format(buffer)?;
        let len = (buffer.len() - start + staged) as u64;
        buffer[start - 8..start].copy_from_slice(&len.to_le_bytes());
    } else {
        let mut overflow = Vec::new();
        staged = format(&mut overflow)?;
        output.write(&((overflow.len() + staged) as u64).to_le_bytes());
        output.write(&overflow);
    }
    output.write(&stage[..staged]);
    Ok(())
}

macro_rules! primitives {
    ($($method:ident $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Fault> {
            self.note(const { step(stringify!($method)) }).put(value)
        }
    )*};
}

impl<'e, 'a, const WATCH: bool> ser::Serializer for &'e mut Encoder<'a, WATCH> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Variant<'e, 'a, WATCH>;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Variant<'e, 'a, WATCH>;

    primitives! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_bytes &[u8],
        serialize_f32 f32, serialize_f64 f64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Fault> {
        self.note(OPTION).put(0_u8)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        self.note(OPTION).put(1_u8)?;
        self.stretch(OPTION, value)
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Fault> {
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Fault> {
        Ok(())
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Result<(), Fault> {
        self.variant(index, name).map(Variant::finish)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        let variant = self.variant(index, name)?;
        value.serialize(&mut *variant.encoder).map(|()| variant.finish())
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self, Fault> {
        self.length(len)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Self, Fault> {
        self.length(len)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Fault> {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        self.length(most.filter(|&most| most == least))?;
        // A hash map is plain only while it is too small to have an order.
        if WATCH && is_hashed::<I>() && least > 1 && self.watch != Watch::Ignore {
            self.doubt = Doubt::Misfit;
            return Ok(());
        }
        // The elements mostly leave one trail, which is then looked up once.
        let (outer, mut in_any, mut in_all) = (self.trail, 0, usize::MAX);
        for item in items {
            self.trail = 0;
            item.serialize(&mut *self)?;
            (in_any, in_all) = (in_any | self.trail, in_all & self.trail);
        }
        if least > 0 {
            self.doubt_if(Doubt::NewPath, in_any != in_all);
            self.end_stretch(ELEMENT, outer);
        }
        Ok(())
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<(), Fault> {
        self.collect_seq(entries)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, Fault> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Fault> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Fault> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Variant<'e, 'a, WATCH>, Fault> {
        self.variant(index, name)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Variant<'e, 'a, WATCH>, Fault> {
        self.variant(index, name)
    }

    /// serde's default would allocate a `String`.
    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Result<(), Fault> {
        self.note(const { step("serialize_str") }).stage.make_room(STAGE);
        write_formatted(format_args!("{value}"), self.stage.bytes, self.stage.output)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! elements {
    ($trait:ident: $($method:ident),* => |$encoder:ident, $value:ident| $write:expr) => {
        impl<const WATCH: bool> ser::$trait for &mut Encoder<'_, WATCH> {
            type Ok = ();
            type Error = Fault;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $value: &T) -> Result<(), Fault> {
                let $encoder = &mut **self;
                $write
            })*

            #[inline]
            fn end(self) -> Result<(), Fault> {
                Ok(())
            }
        }
    };
}

elements!(SerializeSeq: serialize_element => |encoder, value| encoder.stretch(ELEMENT, value));
elements!(SerializeMap: serialize_key, serialize_value => |encoder, value| encoder.stretch(ELEMENT, value));
elements!(SerializeTuple: serialize_element => |encoder, value| value.serialize(encoder));
elements!(SerializeTupleStruct: serialize_field => |encoder, value| value.serialize(encoder));

impl<const WATCH: bool> ser::SerializeStruct for &mut Encoder<'_, WATCH> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
        let outer = replace(&mut self.field, address(name));
        value.serialize(&mut **self)?;
        self.field = outer;
        Ok(())
    }

    #[inline]
    fn skip_field(&mut self, _: &'static str) -> Result<(), Fault> {
        self.doubt_if(Doubt::Misfit, true);
        Ok(())
    }

    #[inline]
    fn end(self) -> Result<(), Fault> {
        Ok(())
    }
}

impl<const WATCH: bool> ser::SerializeTupleVariant for Variant<'_, '_, WATCH> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        value.serialize(&mut *self.encoder)
    }

    #[inline]
    fn end(self) -> Result<(), Fault> {
        self.finish();
        Ok(())
    }
}

impl<const WATCH: bool> ser::SerializeStructVariant for Variant<'_, '_, WATCH> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
        ser::SerializeStruct::serialize_field(&mut self.encoder, name, value)
    }

    #[inline]
    fn skip_field(&mut self, name: &'static str) -> Result<(), Fault> {
        ser::SerializeStruct::skip_field(&mut self.encoder, name)
    }

    #[inline]
    fn end(self) -> Result<(), Fault> {
        self.finish();
        Ok(())
    }
}
