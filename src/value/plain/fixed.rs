//! The quick way to the plain bytes of values that hold only numbers, such as a position.
//!
//! A derived `Serialize` is not marked `inline`, and a plain `--release` compiles each module apart. So it is inlined
//! only if it lies in its caller's module or is very short. [`WriteFixed`] sees to the first for the type itself, and a
//! serializer that has no calls to make sees to the second for the types within it.

use super::paths::step;
use crate::value::declined::{Declined, Outcome};
use core::fmt;
use core::sync::atomic::{Ordering, compiler_fence};
use serde::ser::{self, Impossible, Serialize};

/// It is a trait because rustc compiles a method in the module of its `Self` type.
pub(crate) trait WriteFixed: Serialize + Sized {
    /// Writes the values side by side, `width` bytes of each, and gives the [trail](super::paths) that each has left.
    /// It gives `None` if they differ in that, or if one writes anything but so many bytes of numbers.
    fn write_fixed(values: &[Self], width: usize, room: &mut [u8]) -> Option<usize>;
}

impl<T: Serialize> WriteFixed for T {
    #[inline(never)]
    fn write_fixed(values: &[T], width: usize, room: &mut [u8]) -> Option<usize> {
        let (mut values, mut room, mut trails) = (values, room, Trails { in_any: 0, in_all: usize::MAX });
        // A block of a constant size becomes a plain copy. A value of many parts is inlined only if it has one loop.
        if const { size_of::<T>() <= 4 * align_of::<T>() } && width == size_of::<T>() {
            while let Some((block, rest)) = values.split_first_chunk::<8>() {
                write_each(block, size_of::<T>(), room.split_off_mut(..size_of_val(block))?, &mut trails)?;
                values = rest;
                // The fence emits no instruction. It keeps the compiler from vectorising across blocks, with shuffles.
                compiler_fence(Ordering::SeqCst);
            }
        }
        write_each(values, width, room, &mut trails)?;
        (trails.in_any == trails.in_all).then_some(trails.in_any)
    }
}

/// The bits of some trails. The two are equal if all the trails are.
struct Trails {
    in_any: usize,
    in_all: usize,
}

#[inline(always)]
fn write_each<T: Serialize>(
    values: &[T],
    width: usize,
    mut room: &mut [u8],
    trails: &mut Trails,
) -> Option<()> {
    for value in values {
        let mut writer = Writer { room: room.split_off_mut(..width)?, trail: 0 };
        value.serialize(&mut writer).ok().filter(|()| writer.room.is_empty())?;
        trails.in_any |= writer.trail;
        trails.in_all &= writer.trail;
    }
    Some(())
}

type Never = Impossible<(), Declined>;

struct Writer<'a> {
    /// What is left of the room for one value.
    room: &'a mut [u8],
    trail: usize,
}

impl Writer<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, step: usize, bytes: [u8; N]) -> Outcome {
        let (room, rest) = core::mem::take(&mut self.room).split_first_chunk_mut().ok_or(Declined)?;
        (*room, self.room, self.trail) = (bytes, rest, self.trail.wrapping_add(step));
        Ok(())
    }
}

macro_rules! numbers {
    ($($method:ident $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Outcome {
            self.put(const { step(stringify!($method)) }, value.to_le_bytes())
        }
    )*};
}

macro_rules! refused {
    ($($method:ident$(<$value:ident: $bound:path>)?($($argument:ty),*) -> $gives:ty;)*) => {$(
        #[inline]
        fn $method$(<$value: $bound + ?Sized>)?(self, $(_: $argument),*) -> Outcome<$gives> {
            Err(Declined)
        }
    )*};
}

impl ser::Serializer for &mut Writer<'_> {
    type Ok = ();
    type Error = Declined;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeStruct = Self;
    type SerializeSeq = Never;
    type SerializeMap = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    numbers! {
        serialize_f32 f32, serialize_f64 f64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128
    }

    refused! {
        serialize_char(char) -> ();
        serialize_str(&str) -> ();
        collect_str<T: fmt::Display>(&T) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_none() -> ();
        serialize_some<T: Serialize>(&T) -> ();
        serialize_seq(Option<usize>) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_unit_variant(&str, u32, &str) -> ();
        serialize_newtype_variant<T: Serialize>(&str, u32, &str, &T) -> ();
        serialize_tuple_variant(&str, u32, &str, usize) -> Never;
        serialize_struct_variant(&str, u32, &str, usize) -> Never;
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Outcome {
        self.put(const { step("serialize_bool") }, [value.into()])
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
        value.serialize(self)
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
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! parts_in_order {
    ($($trait:ident::$method:ident($($name:ty)?) { $($more:item)* })*) => {$(
        impl ser::$trait for &mut Writer<'_> {
            type Ok = ();
            type Error = Declined;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Outcome {
                value.serialize(&mut **self)
            }

            #[inline]
            fn end(self) -> Outcome {
                Ok(())
            }

            $($more)*
        }
    )*};
}

parts_in_order! {
    SerializeTuple::serialize_element() {}
    SerializeTupleStruct::serialize_field() {}
    SerializeStruct::serialize_field(&str) {
        #[inline]
        fn skip_field(&mut self, _: &str) -> Outcome {
            Err(Declined)
        }
    }
}
