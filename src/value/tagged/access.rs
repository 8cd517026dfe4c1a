//! What a [`Reader`] hands to a visitor: the items of a group, a variant, or bytes as a list.

use super::position::Position;
use super::reader::Reader;
use super::token::{Token, malformed};
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use crate::value::limits::{Quota, Room};
use crate::value::plain::{Decoder, Elements};
use core::cell::Cell;
use serde::de::{self, Deserialize, DeserializeSeed, IntoDeserializer, Visitor};

/// How a type has asked for a group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    /// As a struct or a tuple, whose size the type bounds.
    Fields,
    Collection,
    Any,
}

/// The items of a group.
pub(super) struct Items<'d, 'a, 'de> {
    pub(super) elements: Elements<'d, 'a, 'de>,
    pub(super) len: usize,
    pub(super) asked: Asked,
    /// Whether the items go into one of serde's buffers, which take no more room than they need. Those ask for the
    /// length of a value of any type, or take the keys of a map as names.
    pub(super) is_exact: Cell<bool>,
    /// Whether a record is given as the list of its values.
    pub(super) skips_keys: bool,
    /// The only fields that a struct is given, if the others are to be left out. That serves `deny_unknown_fields`.
    pub(super) kept: Option<&'static [&'static str]>,
    /// The input from the key of the entry whose value is being read, if any. A fault gets that key when it leaves the
    /// group, since to look at each value's result would copy the value once more.
    pub(super) entry: &'de [u8],
}

impl<'de> Items<'_, '_, 'de> {
    #[inline]
    fn value<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        if self.elements.owed != 0 {
            let size = self.elements.key_size + size_of::<S::Value>();
            match self.is_exact.get() {
                true => self.elements.decoder.quota.spend_memory(self.len as u64 * size as u64)?,
                false => self.elements.pay(size)?,
            }
            self.elements.owed = 0;
        }
        seed.deserialize(Reader(&mut *self.elements.decoder))
    }

    #[inline]
    fn hint(&self) -> Option<usize> {
        self.elements.hint().inspect(|_| self.is_exact.set(self.is_exact.get() || self.asked == Asked::Any))
    }

    #[cold]
    fn skip_fields_but(&mut self, kept: &[&str]) -> Result<(), Fault> {
        while self.elements.left > 0 {
            let decoder = &mut *self.elements.decoder;
            let mut rest = decoder.input;
            match Token::read(&mut rest)? {
                Token::Str(key) if kept.iter().all(|name| name.as_bytes() != key) => {
                    (decoder.tagged.key, decoder.input) = (decoder.input, rest);
                    de::IgnoredAny::deserialize(Reader(decoder))?;
                    self.elements.left -= 1;
                }
                _ => break,
            }
        }
        Ok(())
    }

    #[cold]
    fn in_element(&self, mut fault: Fault) -> Fault {
        if self.elements.decoder.tagged.adds_paths {
            fault.add_step(format_args!("[{}]", self.len as u64 - self.elements.left - 1));
        }
        fault
    }

    #[cold]
    pub(super) fn in_entry(&self, mut fault: Fault) -> Fault {
        let name = Token::next(&mut { self.entry })
            .filter(|_| self.elements.decoder.tagged.adds_paths)
            .and_then(Token::key_text);
        name.into_iter().for_each(|name| fault.add_step(Quoted(&name)));
        fault
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, '_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if !self.elements.begin() {
            return Ok(None);
        }
        if self.skips_keys {
            Token::read(&mut self.elements.decoder.input)?;
        }
        self.value(seed).map(Some).map_err(|fault| self.in_element(fault))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, '_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.entry = &[];
        if let Some(kept) = self.kept {
            self.skip_fields_but(kept)?;
        }
        if !self.elements.begin() {
            return Ok(None);
        }
        let decoder = &mut *self.elements.decoder;
        (decoder.tagged.key, decoder.tagged.is_name) = (decoder.input, false);
        self.elements.key_size = size_of::<S::Value>();
        seed.deserialize(Reader(self.elements.decoder)).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let Position { key, is_name, .. } = self.elements.decoder.tagged;
        if self.asked == Asked::Any || self.asked == Asked::Collection && is_name {
            self.is_exact.set(self.is_exact.get() || is_name);
            let Decoder { input, tagged, .. } = &mut *self.elements.decoder;
            tagged.note_buffered(input);
        }
        self.entry = key;
        self.value(seed)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

pub(super) struct Variant<'d, 'a, 'de> {
    pub(super) decoder: &'d mut Decoder<'a, 'de>,
    pub(super) names: &'static [&'static str],
    pub(super) has_value: bool,
}

impl<'d, 'a, 'de> Variant<'d, 'a, 'de> {
    #[inline]
    fn value(self) -> Result<Reader<'d, 'a, 'de>, Fault> {
        if self.has_value { Ok(Reader(self.decoder)) } else { Err(Fault::new("the variant needs a value")) }
    }

    #[cold]
    fn position(&mut self) -> Result<u32, Fault> {
        let name = <&str>::deserialize(Reader(&mut *self.decoder))?;
        self.names.iter().position(|own| *own == name).map(|at| at as u32).ok_or_else(malformed)
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_, 'de> {
    type Error = Fault;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<(S::Value, Self), Fault> {
        let variant = match self.decoder.tagged.is_positional {
            true => seed.deserialize(IntoDeserializer::<Fault>::into_deserializer(self.position()?)),
            false => seed.deserialize(Reader(&mut *self.decoder)),
        };
        Ok((variant?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_, 'de> {
    type Error = Fault;

    #[inline]
    fn unit_variant(self) -> Result<(), Fault> {
        if self.has_value { <()>::deserialize(Reader(self.decoder)) } else { Ok(()) }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        match self.has_value {
            true => seed.deserialize(Reader(self.decoder)),
            // A run-time type asks for the value of every variant in this way.
            false => seed.deserialize(().into_deserializer()),
        }
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        de::Deserializer::deserialize_tuple(self.value()?, len, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        de::Deserializer::deserialize_struct(self.value()?, "", fields, visitor)
    }
}

pub(super) struct ByteList<'a> {
    pub(super) bytes: &'a [u8],
    /// For how many elements memory has yet to be counted. That waits for the first, which shows their size.
    pub(super) unpaid: u64,
    pub(super) quota: &'a mut Quota,
}

impl<'de> de::SeqAccess<'de> for ByteList<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.unpaid > 0 {
            self.quota.spend_memory(
                Room::DOUBLING.bytes(core::mem::take(&mut self.unpaid), size_of::<S::Value>()),
            )?;
        }
        self.bytes.split_off_first().map(|&byte| seed.deserialize(byte.into_deserializer())).transpose()
    }
}
