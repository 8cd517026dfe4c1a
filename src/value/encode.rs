//! Values to bytes.

use super::fault::Fault;
use alloc::vec::Vec;
use bincode::config::{Configuration, Fixint, LittleEndian, legacy};
use bincode::{Encode, enc::write::Writer, error::EncodeError};
use core::fmt;
use serde::{ser, ser::Serialize};

/// Where bytes go: a buffer or a hash.
pub(crate) trait Output {
    fn write(&mut self, bytes: &[u8]);

    /// The bytes so far, if they can still be changed.
    fn buffer(&mut self) -> Option<&mut Vec<u8>> {
        None
    }
}

impl Output for Vec<u8> {
    fn write(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    fn buffer(&mut self) -> Option<&mut Vec<u8>> {
        Some(self)
    }
}

pub(super) const STAGE: usize = 2048;

/// The room that is made ahead of a value. Knowing of it, the compiler drops the checks within a small one.
const ROOM: usize = 128;

const SEQUENCE_WITHOUT_LENGTH: &str = "it writes a sequence with no length, as `collect_seq` does for a \
    filtered iterator; count the elements first, and give their number to `serialize_seq`";
const MAP_WITHOUT_LENGTH: &str = "it writes a map with no length, as `#[serde(flatten)]` does, and \
    `collect_map` for a filtered iterator; use a plain field, or give the length to `serialize_map`";

/// Gathers small writes on the stack. With `WATCH` it also looks for awkward values.
struct Encoder<'a, const WATCH: bool> {
    stage: &'a mut [u8; STAGE],
    len: usize,
    output: &'a mut dyn Output,
    /// Whether the value that comes next is directly inside a `Some`.
    in_some: bool,
    awkward: bool,
}

#[inline]
fn run<const WATCH: bool>(
    output: &mut dyn Output,
    write: impl FnOnce(&mut Encoder<'_, WATCH>) -> Result<(), Fault>,
) -> Result<bool, Fault> {
    let mut encoder = Encoder { stage: &mut [0; STAGE], len: 0, output, in_some: false, awkward: false };
    write(&mut encoder)?;
    encoder.output.write(&encoder.stage[..encoder.len]);
    Ok(encoder.awkward)
}

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, output: &mut dyn Output) -> Result<(), Fault> {
    run::<false>(output, |encoder| value.serialize(encoder)).map(|_| ())
}

/// Encodes the values one after another, with no count.
pub(crate) fn encode_all<T: Serialize>(
    values: impl IntoIterator<Item = T>,
    output: &mut dyn Output,
) -> Result<(), Fault> {
    let stage = &mut [0; STAGE];
    let len = encode_staged(values, stage, 0, output)?;
    output.write(&stage[..len]);
    Ok(())
}

/// Does what `encode_all` does, for values that lie side by side.
pub(crate) fn encode_slice<T: Serialize>(values: &[T], output: &mut dyn Output) -> Result<(), Fault> {
    let stage = &mut [0; STAGE];
    let len = encode_slice_staged(values, stage, 0, output)?;
    output.write(&stage[..len]);
    Ok(())
}

/// Does what `encode_staged` does, for values that lie side by side. Small ones go in blocks with one check for
/// room, which the compiler turns into plain copies where the bytes in memory are those of the file.
#[inline(never)]
pub(super) fn encode_slice_staged<T: Serialize>(
    values: &[T],
    stage: &mut [u8; STAGE],
    len: usize,
    output: &mut dyn Output,
) -> Result<usize, Fault> {
    let mut encoder = Encoder::<false> { stage, len, output, in_some: false, awkward: false };
    let mut rest = values;
    if const { size_of::<T>() <= ROOM / 8 } {
        while let [a, b, c, d, e, f, g, h, after @ ..] = rest {
            encoder.make_room(ROOM);
            // A tuple adds no bytes of its own, and unlike a loop it is sure to be unrolled.
            (a, b, c, d, e, f, g, h).serialize(&mut encoder)?;
            rest = after;
        }
    }
    encode_staged(rest, encoder.stage, encoder.len, encoder.output)
}

/// Encodes the values after the `len` bytes that are on a stage. Only what overflows goes to `output`. Returns how
/// many bytes are left on the stage.
#[inline]
pub(super) fn encode_staged<T: Serialize>(
    values: impl IntoIterator<Item = T>,
    stage: &mut [u8; STAGE],
    len: usize,
    output: &mut dyn Output,
) -> Result<usize, Fault> {
    let mut encoder = Encoder::<false> { stage, len, output, in_some: false, awkward: false };
    for value in values {
        encoder.make_room(ROOM);
        value.serialize(&mut encoder)?;
    }
    Ok(encoder.len)
}

/// Encodes a value, and says whether JSON would lose some of it: an infinity, a NaN, or a `Some`
/// of something that is itself written as null.
pub(crate) fn is_awkward(
    value: &dyn erased_serde::Serialize,
    output: &mut dyn Output,
) -> Result<bool, Fault> {
    run::<true>(output, |encoder| value.serialize(encoder))
}

/// Takes its parts one by one, so that the encoder can stay in registers.
#[cold]
fn flush(output: &mut dyn Output, staged: &[u8]) {
    output.write(staged);
}

impl<const WATCH: bool> Writer for Encoder<'_, WATCH> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.make_room(bytes.len().min(STAGE));
        if bytes.len() > STAGE {
            flush(self.output, bytes);
            return Ok(());
        }
        self.stage[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
        Ok(())
    }
}

impl<const WATCH: bool> Encoder<'_, WATCH> {
    #[inline]
    fn make_room(&mut self, bytes: usize) {
        if self.len > STAGE - bytes {
            flush(self.output, &self.stage[..self.len]);
            self.len = 0;
        }
    }

    #[inline]
    fn put(&mut self, value: impl Encode) -> Result<(), Fault> {
        self.open();
        // Neither a primitive nor this writer can fail. Without LTO, dropping the result is a call.
        #[allow(
            clippy::forget_non_drop,
            reason = "it has a destructor if another crate turns on bincode's `alloc`"
        )]
        core::mem::forget(bincode::encode_into_writer(value, self, CONFIG));
        Ok(())
    }

    #[inline]
    fn open(&mut self) -> &mut Self {
        self.in_some &= !WATCH;
        self
    }

    #[inline]
    fn note(&mut self, awkward: bool) {
        self.awkward |= WATCH && awkward;
    }

    #[inline]
    fn length(&mut self, len: Option<usize>, unknown: &'static str) -> Result<&mut Self, Fault> {
        self.put(len.ok_or_else(|| Fault::new(unknown))? as u64)?;
        Ok(self)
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
            self.overflow.extend_from_slice(&self.stage[..core::mem::take(&mut self.staged)]);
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
            self.put(value)
        }
    )*};
}

impl<const WATCH: bool> ser::Serializer for &mut Encoder<'_, WATCH> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    primitives! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_bytes &[u8],
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<(), Fault> {
        self.note(!value.is_finite());
        self.put(value)
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<(), Fault> {
        self.note(!value.is_finite());
        self.put(value)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Fault> {
        self.note(self.in_some);
        self.put(0_u8)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        self.put(1_u8)?;
        self.in_some = WATCH;
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Fault> {
        self.note(self.in_some);
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Fault> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, _: &'static str) -> Result<(), Fault> {
        self.put(index)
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
        _: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        self.put(index)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self, Fault> {
        self.length(len, SEQUENCE_WITHOUT_LENGTH)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Self, Fault> {
        self.length(len, MAP_WITHOUT_LENGTH)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, Fault> {
        Ok(self.open())
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Fault> {
        Ok(self.open())
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Fault> {
        Ok(self.open())
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Fault> {
        self.put(index).map(|()| self)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Fault> {
        self.put(index).map(|()| self)
    }

    /// serde's default would allocate a `String`.
    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Result<(), Fault> {
        self.open().make_room(STAGE);
        write_formatted(format_args!("{value}"), self.stage, self.output)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compound {
    ($trait:ident: $($method:ident($($key:ty)?)),* $(; $skip:ident)?) => {
        impl<const WATCH: bool> ser::$trait for &mut Encoder<'_, WATCH> {
            type Ok = ();
            type Error = Fault;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Result<(), Fault> {
                value.serialize(&mut **self)
            })*

            $(fn $skip(&mut self, field: &'static str) -> Result<(), Fault> {
                Err(Fault::new(format_args!(
                    "its field `{field}` is left out by `skip_serializing_if`; a save needs every field"
                )))
            })?

            #[inline]
            fn end(self) -> Result<(), Fault> {
                Ok(())
            }
        }
    };
}

compound!(SerializeSeq: serialize_element());
compound!(SerializeTuple: serialize_element());
compound!(SerializeTupleStruct: serialize_field());
compound!(SerializeTupleVariant: serialize_field());
compound!(SerializeMap: serialize_key(), serialize_value());
compound!(SerializeStruct: serialize_field(&'static str); skip_field);
compound!(SerializeStructVariant: serialize_field(&'static str); skip_field);

pub(super) const CONFIG: Configuration<LittleEndian, Fixint> = legacy();
