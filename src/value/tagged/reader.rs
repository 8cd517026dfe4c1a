//! [`Reader`]: the deserializer of tagged bytes. A type gets what it would get from JSON.
//!
//! The reader and what it hands to a visitor call each other, and so share this file.

use super::position::Position;
use super::token::{self as tag, Group, Token, check_front, malformed};
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use crate::value::limits::{Quota, Room};
use crate::value::plain::{Decoder, Elements};
use crate::value::shape::Scalar;
use alloc::string::ToString;
use core::{cell::Cell, str::FromStr};
use serde::de::{self, Deserialize, DeserializeSeed, IntoDeserializer, Visitor};

/// The deserializer of one tagged value.
pub(crate) struct Reader<'d, 'a, 'de>(pub(super) &'d mut Decoder<'a, 'de>);

impl<'de> Reader<'_, '_, 'de> {
    #[inline]
    fn token(&mut self) -> Result<Token<'de>, Fault> {
        Token::next(&mut self.0.input).ok_or_else(malformed)
    }

    /// Takes the next token if it starts a group with this many values to an item.
    #[inline]
    fn group(&mut self, arity: usize) -> Option<usize> {
        let mut rest = self.0.input;
        let Token::Group(group, len) = Token::next(&mut rest)? else { return None };
        (group.arity() == arity).then(|| self.0.input = rest).map(|()| len)
    }

    fn is_at_key(&self) -> bool {
        self.0.tagged.key.len() == self.0.input.len()
    }

    /// The error for a value that is of another kind than the type reads.
    #[cold]
    fn unexpected(mut self, expected: &dyn de::Expected) -> Fault {
        let found = match self.token() {
            Ok(Token::Null) => de::Unexpected::Other("null"),
            Ok(Token::Some) => de::Unexpected::Option,
            Ok(Token::Group(group, _)) if group.arity() == 2 => de::Unexpected::Map,
            Ok(Token::Group(..) | Token::Bytes(_)) => de::Unexpected::Seq,
            Ok(token) => return token.scalar().map_or_else(malformed, |it| it.unfit(&expected.to_string())),
            Err(fault) => return fault,
        };
        de::Error::invalid_type(found, expected)
    }

    #[inline]
    fn integer<T: Deserialize<'de> + FromStr + TryFrom<u64> + TryFrom<i64>>(self) -> Result<T, Fault> {
        self.scalar(|token| match token {
            Token::Unsigned(number) => number.try_into().ok(),
            Token::Signed(number) => number.try_into().ok(),
            _ => None,
        })
    }

    /// Reads a number or a `bool`. `usual` takes the tokens that its own type writes.
    #[inline]
    fn scalar<T: Deserialize<'de> + FromStr>(
        self,
        usual: impl Fn(Token<'de>) -> Option<T>,
    ) -> Result<T, Fault> {
        let mut rest = self.0.input;
        match Token::next(&mut rest).and_then(usual) {
            Some(value) => {
                self.0.input = rest;
                Ok(value)
            }
            None => self.converted(),
        }
    }

    /// A number becomes any type of number that it fits. A key may be a string, as it must be in JSON.
    #[cold]
    fn converted<T: Deserialize<'de> + FromStr>(self) -> Result<T, Fault> {
        let mut rest = self.0.input;
        let Some(scalar) = Token::read(&mut rest)?.scalar() else {
            return Err(self.unexpected(&"a number or a `bool`"));
        };
        let parsed = if let Scalar::Str(text) = scalar {
            text.parse().ok().filter(|_| self.is_at_key())
        } else {
            None
        };
        self.0.input = rest;
        parsed.map_or_else(|| T::deserialize(scalar), Ok)
    }

    /// Gives a visitor a string, or the text of an entity.
    #[inline]
    fn text<V: Visitor<'de>>(self, token: Token<'de>, visitor: V) -> Result<V::Value, Fault> {
        match token {
            Token::Entity(saved) => {
                visitor.visit_str(self.0.remap.as_mut().map_or(saved, |remap| remap(saved)).0.text().as_str())
            }
            Token::Str(bytes) => {
                let text = str::from_utf8(bytes).map_err(|_| malformed())?;
                match (!self.0.pool_ids.is_empty()).then(|| self.renamed_pool(text)).flatten() {
                    Some(current) => visitor.visit_str(&current),
                    None => visitor.visit_borrowed_str(text),
                }
            }
            _ => visitor.visit_str(&token.scalar().ok_or_else(malformed)?.to_string()),
        }
    }

    /// A pool's id is a `#` and 16 digits of a hash, which no other string has by chance.
    #[cold]
    fn renamed_pool(&self, text: &str) -> Option<alloc::string::String> {
        let saved = u64::from_str_radix(text.strip_prefix('#').filter(|it| it.len() == 16)?, 16).ok()?;
        self.0.pool_ids.iter().find(|(old, _)| old.0.get() == saved).map(|(_, current)| current.to_string())
    }

    /// Gives a visitor the items of a group, as a map or as a list, and checks that it takes them all.
    #[inline]
    fn items<const IS_MAP: bool, V: Visitor<'de>>(
        self,
        group: (usize, Asked),
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.fields::<IS_MAP, V>(group, (false, None), visitor)
    }

    /// The same, with the settings that `Items` has for a struct.
    #[inline]
    fn fields<const IS_MAP: bool, V: Visitor<'de>>(
        self,
        (len, asked): (usize, Asked),
        (skips_keys, kept): (bool, Option<&'static [&'static str]>),
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let read = |decoder: &mut Decoder<'_, 'de>| {
            let mut elements = Elements::new::<V::Value>(decoder, len as u64);
            if asked == Asked::Fields {
                elements.owed = 0;
            }
            let mut items =
                Items { elements, len, asked, is_exact: Cell::new(false), skips_keys, kept, entry: &[] };
            match if IS_MAP { visitor.visit_map(&mut items) } else { visitor.visit_seq(&mut items) } {
                Ok(value) if items.elements.left == 0 => Ok(value),
                Ok(_) => Err(Fault::new("a list is longer than its type")),
                Err(fault) => Err(items.in_entry(fault)),
            }
        };
        if asked != Asked::Fields {
            self.0.quota.spend_elements(len as u64)?;
            return self.0.nested(read);
        }
        let (limit, decoder) = (self.0.quota.limits.depth, self.0);
        if decoder.tagged.structs / 2 >= limit.max(128) {
            return Err(Fault::limit("depth", limit.into()));
        }
        decoder.tagged.structs += 1;
        let value = read(decoder);
        decoder.tagged.structs -= 1;
        value
    }

    #[inline]
    fn list<V: Visitor<'de>>(mut self, asked: Asked, visitor: V) -> Result<V::Value, Fault> {
        let mut rest = self.0.input;
        match (self.group(1), Token::next(&mut rest)) {
            (Some(len), _) => self.items::<false, V>((len, asked), visitor),
            (_, Some(Token::Bytes(bytes))) => {
                self.0.input = rest;
                self.byte_list(bytes, visitor)
            }
            _ => Err(self.unexpected(&visitor)),
        }
    }

    /// JSON has no bytes, so a type may read its own as a list.
    #[cold]
    fn byte_list<V: Visitor<'de>>(self, bytes: &[u8], visitor: V) -> Result<V::Value, Fault> {
        self.0.quota.spend_elements(bytes.len() as u64)?;
        let mut list = ByteList { bytes, unpaid: bytes.len() as u64, quota: self.0.quota };
        let value = visitor.visit_seq(&mut list)?;
        Fault::unless_used_up(list.bytes.len()).map(|()| value)
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.integer()?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_, '_, 'de> {
    type Error = Fault;

    integers! {
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64,
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32, deserialize_i64 visit_i64,
        deserialize_u128 visit_u128, deserialize_i128 visit_i128
    }

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        match self.token()? {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Some => self.0.nested(|decoder| visitor.visit_some(Reader(decoder))),
            Token::Unsigned(number) => visitor.visit_u64(self.0.tagged.noting(tag::UNSIGNED, number)),
            Token::Signed(number) => visitor.visit_i64(self.0.tagged.noting(tag::SIGNED, number)),
            Token::WideUnsigned(number) => visitor.visit_u128(u128::from_le_bytes(*number)),
            Token::WideSigned(number) => visitor.visit_i128(i128::from_le_bytes(*number)),
            // A detour through `f64` could change the bits of a NaN.
            Token::F32(number) if number.is_nan() => visitor.visit_f32(number),
            Token::F32(number) => visitor.visit_f64(number.into()),
            Token::F64(number) => visitor.visit_f64(self.0.tagged.noting(tag::F64, number)),
            token @ (Token::Str(_) | Token::Entity(_)) => self.text(token, visitor),
            Token::Bytes(bytes) => self.byte_list(bytes, visitor),
            Token::Group(Group::List | Group::Set, len) => self.items::<false, V>((len, Asked::Any), visitor),
            Token::Group(_, len) => self.items::<true, V>((len, Asked::Any), visitor),
        }
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor
            .visit_bool(self.scalar(|token| if let Token::Bool(value) = token { Some(value) } else { None })?)
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor
            .visit_f32(self.scalar(|token| if let Token::F32(value) = token { Some(value) } else { None })?)
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f64(self.scalar(|token| match token {
            Token::F32(number) => Some(number.into()),
            Token::F64(number) => Some(number),
            _ => None,
        })?)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_char(<&str>::deserialize(self)?.parse().map_err(Fault::new)?)
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let mut rest = self.0.input;
        let token = match Token::next(&mut rest) {
            Some(token @ (Token::Str(_) | Token::Entity(_))) => token,
            Some(key @ (Token::Bool(_) | Token::Unsigned(_) | Token::Signed(_))) if self.is_at_key() => key,
            _ => return Err(self.unexpected(&visitor)),
        };
        self.0.input = rest;
        self.text(token, visitor)
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.0.tagged.is_name = true;
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let mut rest = self.0.input;
        let Some(Token::Bytes(bytes) | Token::Str(bytes)) = Token::next(&mut rest) else {
            return self.list(Asked::Collection, visitor);
        };
        self.0.input = rest;
        visitor.visit_borrowed_bytes(bytes)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.0.spend_boxed::<V::Value>(16)?;
        if let [first @ (tag::NULL | tag::SOME), rest @ ..] = self.0.input {
            self.0.input = rest;
            if *first == tag::NULL {
                return visitor.visit_none();
            }
        }
        self.0.nested(|decoder| visitor.visit_some(Reader(decoder)))
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let mut rest = self.0.input;
        let Some(Token::Null | Token::Group(_, 0)) = Token::next(&mut rest) else {
            return Err(self.unexpected(&visitor));
        };
        self.0.input = rest;
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    /// No Rust type has a `$` in its name. One that gives such a name wants to be shown whatever it has written.
    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.0.spend_boxed::<V::Value>(32)?;
        match name.starts_with('$').then(|| self.group(2)).flatten() {
            Some(len) => self.items::<true, V>((len, Asked::Fields), visitor),
            None => visitor.visit_newtype_struct(self),
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.list(Asked::Collection, visitor)
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.list(Asked::Fields, visitor)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.0.spend_boxed::<V::Value>(32)?;
        self.list(Asked::Fields, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        let Some(len) = self.group(2) else { return Err(self.unexpected(&visitor)) };
        self.items::<true, V>((len, Asked::Collection), visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.0.spend_boxed::<V::Value>(32)?;
        let (is_positional, record) = (self.0.tagged.is_positional, self.group(2));
        let Some(len) = record.or_else(|| self.group(1)) else { return Err(self.unexpected(&visitor)) };
        if record.is_none() {
            self.0.tagged.note_unsure(known.len() as u64);
        }
        let (group, kept) =
            ((len, Asked::Fields), self.0.rules.is_some_and(|rules| rules.migrates).then_some(known));
        if record.is_some() && !is_positional {
            self.fields::<true, V>(group, (false, kept), visitor)
        } else {
            self.fields::<false, V>(group, (record.is_some(), kept), visitor)
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.0.spend_boxed::<V::Value>(64)?;
        let has_value = match self.group(2) {
            None => false,
            Some(1) => true,
            Some(_) => {
                return Err(de::Error::invalid_value(de::Unexpected::Other("several variants"), &visitor));
            }
        };
        self.0.nested(|decoder| visitor.visit_enum(Variant { decoder, names, has_value }))
    }

    #[cold]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Decoder { input, quota, tagged, .. } = self.0;
        tagged.note_bytes(&tagged.key[..tagged.key.len().saturating_sub(input.len()).min(64)]);
        *input = &input[input.len() - check_front(input, quota, &mut |_, _| {})?..];
        visitor.visit_unit()
    }
}

/// How a type has asked for a group.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Asked {
    /// As a struct or a tuple, whose size the type bounds.
    Fields,
    Collection,
    Any,
}

/// The items of a group.
struct Items<'d, 'a, 'de> {
    elements: Elements<'d, 'a, 'de>,
    len: usize,
    asked: Asked,
    /// Whether the items go into one of serde's buffers, which take no more room than they need. Those ask for the
    /// length of a value of any type, or take the keys of a map as names.
    is_exact: Cell<bool>,
    /// Whether a record is given as the list of its values.
    skips_keys: bool,
    /// The only fields that a struct is given, if the others are to be left out. That serves `deny_unknown_fields`.
    kept: Option<&'static [&'static str]>,
    /// The input from the key of the entry whose value is being read, if any. A fault gets that key when it leaves the
    /// group, since to look at each value's result would copy the value once more.
    entry: &'de [u8],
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
    fn in_entry(&self, mut fault: Fault) -> Fault {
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

struct Variant<'d, 'a, 'de> {
    decoder: &'d mut Decoder<'a, 'de>,
    names: &'static [&'static str],
    has_value: bool,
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

struct ByteList<'a> {
    bytes: &'a [u8],
    /// For how many elements memory has yet to be counted. That waits for the first, which shows their size.
    unpaid: u64,
    quota: &'a mut Quota,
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
