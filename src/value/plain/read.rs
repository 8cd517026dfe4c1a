//! Bytes to values, within limits. The [`Decoder`] reads plain bytes itself, and lends its limits to the reader of
//! tagged ones.

use super::encoder::CONFIG;
use crate::handle::{ENTITY_NAME, Entity, PoolId};
use crate::support::fault::Fault;
use crate::value::by_name::read_plain;
use crate::value::fields::FieldRules;
use crate::value::limits::{Quota, Room, is_a_vec};
use crate::value::rows::Rows;
use crate::value::shape::{Shape, View};
use crate::value::tagged::{self, PLAIN};
use alloc::vec::Vec;
use bincode::{Decode, de::read::Reader, error::DecodeError};
use core::cell::RefCell;
use serde::Serialize;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

/// A collection allocates for its size hint before any element is read, and before their size is known,
/// at every level of nesting. So a hint is given only for a short one, or for one near the top that the
/// input has bytes for, and only if there is memory left for that many of the type's largest element.
const SHORT: u64 = 32;
const NEAR_THE_TOP: u32 = 4;

/// serde's collections make no more room than this for a hint, and grow from there.
const MOST_HINTED_BYTES: u64 = 1 << 20;

/// What a collection owes if it claims more elements than the input has bytes. They take none, or their number is
/// false, so each is counted only as it comes. The error then tells which it is.
const UNBACKED: u64 = u64::MAX;

/// What an element is assumed to take until the decoder is told.
const UNKNOWN_ELEMENT: usize = 1024;

/// Gives the handle that a saved one gets in a merge.
pub(crate) type Remap<'a> = &'a mut dyn FnMut(Entity) -> Entity;

pub(crate) struct Decoder<'a, 'de> {
    pub(in crate::value) input: &'de [u8],
    /// Whether the input is a tagged list.
    is_tagged: bool,
    depth: u32,
    /// The size of the largest element that a collection in these values can have.
    largest_element: usize,
    pub(in crate::value) quota: &'a mut Quota,
    pub(in crate::value) remap: Option<Remap<'a>>,
    /// The old and the current id of each renamed pool.
    pub(in crate::value) pool_ids: &'a [(PoolId, PoolId)],
    /// With these, a field that goes unread is looked for.
    pub(in crate::value) rules: Option<&'a FieldRules<'a>>,
    /// The shape that the plain values have been checked against, if they are read by name.
    saved_shape: Option<&'a Shape>,
    pub(in crate::value) tagged: tagged::Position<'de>,
}

struct Input<'a, 'de>(&'a mut &'de [u8]);

impl Reader for Input<'_, '_> {
    #[inline]
    fn read(&mut self, bytes: &mut [u8]) -> Result<(), DecodeError> {
        let Some(next) = self.0.split_off(..bytes.len()) else {
            return Err(DecodeError::UnexpectedEnd { additional: bytes.len() });
        };
        bytes.copy_from_slice(next);
        Ok(())
    }
}

/// How many more values of this size to make room for. A small input cannot claim much memory before its
/// values have been read.
#[cold]
fn next_batch(done: usize, count: usize, unread: usize, size: usize) -> usize {
    (unread.saturating_mul(16) / size.max(1)).max(done).clamp(1, count - done)
}

#[cold]
fn unreadable(type_name: &str) -> Fault {
    Fault::new(format_args!("the bytes end early, or are not a valid {type_name}"))
}

/// The loop over plain values. It is a trait, as [`WriteFixed`](super::fixed::WriteFixed) is, so that it is compiled in
/// the type's own module, where a derived `Deserialize` can be inlined into it.
trait ReadPlainList: Sized {
    fn read_plain_list(
        decoder: Decoder<'_, '_>,
        count: usize,
        values: &mut Vec<Self>,
    ) -> Result<usize, Fault>;
}

impl<T: DeserializeOwned> ReadPlainList for T {
    #[inline(never)]
    fn read_plain_list(decoder: Decoder<'_, '_>, count: usize, values: &mut Vec<T>) -> Result<usize, Fault> {
        decoder.read_each(count, values, |decoder| T::deserialize(decoder))
    }
}

impl<'a, 'de> Decoder<'a, 'de> {
    /// `is_tagged` says whether the input is a tagged list.
    pub(crate) fn new(input: &'de [u8], is_tagged: bool, quota: &'a mut Quota) -> Self {
        let (largest_element, tagged) = (UNKNOWN_ELEMENT, tagged::Position::default());
        Self {
            input,
            is_tagged,
            depth: 0,
            largest_element,
            quota,
            remap: None,
            pool_ids: &[],
            rules: None,
            saved_shape: None,
            tagged,
        }
    }

    /// Changes the entities and the pool ids inside values as they are read.
    pub(crate) fn mapping(self, remap: Option<Remap<'a>>, pool_ids: &'a [(PoolId, PoolId)]) -> Self {
        Self { remap, pool_ids, ..self }
    }

    /// Makes a Rust type refuse to lose a field against the rules. With a saved shape, it reads plain values by name.
    pub(crate) fn with_rules(self, rules: &'a FieldRules<'a>, saved_shape: Option<&'a Shape>) -> Self {
        Self { rules: Some(rules), saved_shape, ..self }
    }

    /// Tells it the size of the largest element that a collection in its values can have.
    #[inline]
    pub(crate) fn set_largest_element(&mut self, size: usize) {
        self.largest_element = size;
    }

    /// The input, the limits and the change of entities, for values that no Rust type reads.
    pub(crate) fn into_parts(self, count: usize) -> (Rows<'de>, &'a mut Quota, Option<Remap<'a>>) {
        (Rows { bytes: self.input, count, is_tagged: self.is_tagged }, self.quota, self.remap)
    }

    /// Appends `count` values to a list, and returns how many bytes are left. The caller has counted their own memory.
    pub(crate) fn read_onto<T: Serialize + DeserializeOwned>(
        self,
        count: usize,
        values: &mut Vec<T>,
    ) -> Result<usize, Fault> {
        match self.is_tagged || self.saved_shape.is_some() {
            true => self.read_with_names(count, values),
            false => T::read_plain_list(self, count, values),
        }
    }

    #[inline]
    fn read_each<T>(
        mut self,
        count: usize,
        values: &mut Vec<T>,
        mut read: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<usize, Fault> {
        for done in 0..count {
            if values.len() == values.capacity() {
                let more = next_batch(done, count, self.input.len(), size_of::<T>());
                values.try_reserve_exact(more).map_err(|_| Fault::out_of_memory(count))?;
            }
            values.push(read(&mut self)?);
        }
        Ok(self.input.len())
    }

    /// It is out of line, so that the loop over plain values can keep the decoder in registers.
    #[inline(never)]
    fn read_with_names<T: Serialize + DeserializeOwned>(
        self,
        count: usize,
        values: &mut Vec<T>,
    ) -> Result<usize, Fault> {
        let mut checked = tagged::Checked::default();
        self.read_each(count, values, |decoder| {
            if decoder.is_tagged {
                let Some(rest) = decoder.input.strip_prefix(&[PLAIN]) else {
                    return tagged::read(decoder, &mut checked);
                };
                decoder.input = rest;
            }
            let Some((saved, rules)) = decoder.saved_shape.zip(decoder.rules) else {
                return T::deserialize(decoder);
            };
            let (view, remap) =
                (View::new(saved, saved.split_off(0, &mut decoder.input)), RefCell::new(&mut decoder.remap));
            let remap = &|entity| remap.borrow_mut().as_mut().map_or(entity, |remap| remap(entity));
            read_plain(view, rules, decoder.quota, (remap, decoder.pool_ids))
        })
    }

    /// Reads one value of the type's own shape, which has no tag before it if it is plain.
    #[inline]
    pub(crate) fn read_one<T: Serialize + DeserializeOwned>(mut self) -> Result<T, Fault> {
        if self.is_tagged {
            tagged::read(&mut self, &mut tagged::Checked::default())
        } else {
            T::deserialize(&mut self)
        }
    }

    /// Reads `count` values, which must use up the input.
    pub(crate) fn read_all<T: Serialize + DeserializeOwned>(self, count: usize) -> Result<Vec<T>, Fault> {
        let mut values = Vec::new();
        Fault::unless_used_up(self.read_onto(count, &mut values)?).map(|()| values)
    }

    /// Counts a value that may be in a `Box`, which a deserializer cannot see. Up to `free` bytes are
    /// left out, since the value's own bytes in the save cover them. Small types so pay nothing for this.
    #[inline]
    pub(in crate::value) fn spend_boxed<T>(&mut self, free: usize) -> Result<(), Fault> {
        if size_of::<T>() > free { self.quota.spend_memory(size_of::<T>() as u64) } else { Ok(()) }
    }

    #[inline]
    fn get<T: Decode<()>>(&mut self) -> Result<T, Fault> {
        bincode::decode_from_reader(Input(&mut self.input), CONFIG)
            .map_err(|_| unreadable(core::any::type_name::<T>()))
    }

    fn bytes(&mut self) -> Result<&'de [u8], Fault> {
        let len = usize::try_from(self.get::<u64>()?).unwrap_or(usize::MAX);
        self.input.split_off(..len).ok_or_else(|| unreadable("string"))
    }

    /// The length of a sequence or a map.
    #[inline]
    fn length(&mut self) -> Result<u64, Fault> {
        let len = self.get::<u64>()?;
        self.quota.spend_elements(len).map(|()| len)
    }

    /// A type can contain itself only through an option, a sequence, a map or an enum, so only
    /// they count as levels.
    #[inline]
    pub(in crate::value) fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.depth >= self.quota.limits.depth {
            return Err(Fault::limit("depth", self.quota.limits.depth.into()));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// For a collection of type `C` that claims this length: whether it may be told so, and its `Elements::owed`.
    #[inline]
    fn plan<C>(&self, len: u64) -> (bool, u64) {
        let fits = || self.quota.affords(len.saturating_mul(self.largest_element as u64));
        if len > self.input.len() as u64 {
            return (len <= SHORT && fits(), UNBACKED);
        }
        let is_hinted = (len <= SHORT || self.depth <= NEAR_THE_TOP) && fits();
        let room = match is_a_vec::<C>() {
            true if is_hinted => return (true, len),
            true => Room::DOUBLING,
            false => Room::ANY,
        };
        (is_hinted, room.elements(len))
    }

    #[inline]
    fn collection<const MAP: bool, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        self.nested(|decoder| {
            let left = decoder.length()?;
            let mut elements = Elements::new::<V::Value>(decoder, left);
            let value =
                if MAP { visitor.visit_map(&mut elements) } else { visitor.visit_seq(&mut elements) }?;
            if elements.left == 0 { Ok(value) } else { Err(Fault::new("a sequence is longer than its type")) }
        })
    }
}

macro_rules! primitives {
    ($($method:ident $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.get()?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Decoder<'_, 'de> {
    type Error = Fault;

    primitives! {
        deserialize_bool visit_bool, deserialize_char visit_char, deserialize_f32 visit_f32,
        deserialize_f64 visit_f64, deserialize_u8 visit_u8, deserialize_u16 visit_u16,
        deserialize_u32 visit_u32, deserialize_u64 visit_u64, deserialize_u128 visit_u128,
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
        Err(Fault::new(
            "it reads names and types where the saved value has none, as after a change to `untagged`, `tag` or \
             `flatten`; give it a new version and a migration",
        ))
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(core::str::from_utf8(self.bytes()?).map_err(Fault::new)?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_bytes(self.bytes()?)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.spend_boxed::<V::Value>(16)?;
        match self.get::<u8>()? {
            0 => visitor.visit_none(),
            1 => self.nested(|decoder| visitor.visit_some(decoder)),
            _ => Err(unreadable("option")),
        }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match name {
            ENTITY_NAME => {
                let entity = Entity::from_bits(self.get()?).ok_or_else(|| unreadable("entity"))?;
                visitor.visit_u64(self.remap.as_mut().map_or(entity, |remap| remap(entity)).to_bits())
            }
            PoolId::SERDE_NAME => {
                let saved: u64 = self.get()?;
                let renamed = self.pool_ids.iter().find(|(old, _)| old.0.get() == saved);
                visitor.visit_u64(renamed.map_or(saved, |(_, current)| current.0.get()))
            }
            _ => {
                self.spend_boxed::<V::Value>(32)?;
                visitor.visit_newtype_struct(self)
            }
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.collection::<false, V>(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.collection::<true, V>(visitor)
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(Fields { decoder: self, left: len })
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.spend_boxed::<V::Value>(32 * len)?;
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple_struct(name, fields.len(), visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.spend_boxed::<V::Value>(64)?;
        self.nested(|decoder| visitor.visit_enum(decoder))
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields of a tuple or a struct. The type fixes their number.
struct Fields<'d, 'a, 'de> {
    decoder: &'d mut Decoder<'a, 'de>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Fields<'_, '_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    #[inline]
    fn next_element<T: de::Deserialize<'de>>(&mut self) -> Result<Option<T>, Fault> {
        self.next_element_seed(core::marker::PhantomData)
    }
}

/// The rare cases of `Elements::pay`, for a collection of `len` elements. Returns what the next element owes.
#[cold]
fn pay_for_many(quota: &mut Quota, owed: u64, len: u64, size: usize) -> Result<u64, Fault> {
    let (room, still_owed) = match owed {
        UNBACKED => (Room::ANY.elements(1), UNBACKED),
        // This `Vec` was to have exact room, but is too large to be given it at once.
        _ if owed == len => (Room::DOUBLING.elements(len), 0),
        _ => (owed, 0),
    };
    quota.spend_memory(room.saturating_mul(size as u64)).map(|()| still_owed)
}

/// The elements of a sequence or a map. The input claims their number.
pub(crate) struct Elements<'d, 'a, 'de> {
    pub(in crate::value) decoder: &'d mut Decoder<'a, 'de>,
    pub(in crate::value) left: u64,
    /// How much input was left before the current element.
    start: usize,
    /// For how many elements the collection takes room that has yet to be counted. That waits for the first one, which
    /// shows their size.
    pub(in crate::value) owed: u64,
    /// The size of a map's keys, which are counted with its first value.
    pub(in crate::value) key_size: usize,
    is_hinted: bool,
}

impl<'d, 'a, 'de> Elements<'d, 'a, 'de> {
    /// For a collection of type `C` that claims this length.
    #[inline]
    pub(in crate::value) fn new<C>(decoder: &'d mut Decoder<'a, 'de>, left: u64) -> Self {
        let (is_hinted, owed) = decoder.plan::<C>(left);
        Self { left, start: 0, owed, key_size: 0, is_hinted, decoder }
    }

    #[inline]
    pub(in crate::value) fn begin(&mut self) -> bool {
        self.start = self.decoder.input.len();
        self.left.checked_sub(1).map(|left| self.left = left).is_some()
    }

    #[inline]
    fn finish<S: DeserializeSeed<'de>>(&mut self, seed: S, key_size: usize) -> Result<S::Value, Fault> {
        if self.owed != 0 {
            self.pay(key_size + size_of::<S::Value>())?;
        }
        let value = seed.deserialize(&mut *self.decoder)?;
        if self.decoder.input.len() == self.start {
            self.decoder.quota.spend_empty_element(size_of::<S::Value>())?;
        }
        Ok(value)
    }

    /// Counts the room that is owed, at this size for each element.
    #[inline]
    pub(in crate::value) fn pay(&mut self, size: usize) -> Result<(), Fault> {
        let owed = core::mem::take(&mut self.owed);
        if owed <= MOST_HINTED_BYTES / size.max(1) as u64 {
            return self.decoder.quota.spend_memory(owed * size as u64);
        }
        self.owed = pay_for_many(self.decoder.quota, owed, self.left + 1, size)?;
        Ok(())
    }

    /// The hint is exact or absent, since some visitors read just as many elements as it says.
    #[inline]
    pub(in crate::value) fn hint(&self) -> Option<usize> {
        self.is_hinted.then_some(self.left as usize)
    }
}

impl<'de> de::SeqAccess<'de> for Elements<'_, '_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.begin().then(|| self.finish(seed, 0)).transpose()
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

impl<'de> de::MapAccess<'de> for Elements<'_, '_, 'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if !self.begin() {
            return Ok(None);
        }
        self.key_size = size_of::<S::Value>();
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.finish(seed, self.key_size)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

impl<'de> de::EnumAccess<'de> for &mut Decoder<'_, 'de> {
    type Error = Fault;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        let index: u32 = self.get()?;
        Ok((seed.deserialize(IntoDeserializer::<Fault>::into_deserializer(index))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Decoder<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn unit_variant(self) -> Result<(), Fault> {
        Ok(())
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(Fields { decoder: self, left: len })
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.tuple_variant(fields.len(), visitor)
    }
}
