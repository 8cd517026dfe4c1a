//! A type is changed at random. Its old save is then refused, or gives the values that it had.

use crate::odd::{Year, load, save};
use proptest::prelude::*;
use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::ser::{SerializeStruct, SerializeTuple};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use slotworld::Error;
use std::cell::RefCell;
use std::fmt;

const NAMES: [&[&str]; 4] =
    [&["a", "b", "c", "d"], &["b", "a", "c", "d"], &["a", "c", "b", "d"], &["a", "x", "c", "d"]];

/// A type that is chosen at run time. A struct or an enum has one of the lists of [`NAMES`].
#[derive(Clone, Debug, PartialEq)]
enum Type {
    U32,
    F32,
    Year,
    Tuple(Vec<Type>),
    Struct(usize, Vec<Type>),
    Enum(usize, Vec<Type>),
    /// A map from years to the one type in the list.
    Map(Vec<Type>),
}

#[derive(Clone, Debug, PartialEq)]
enum Data {
    U32(u32),
    F32(f32),
    Year(Year),
    Tuple(Vec<Data>),
    Struct(Vec<(&'static str, Data)>),
    Variant(u32, &'static str, Box<Data>),
    Map(Vec<(Year, Data)>),
}

thread_local! {
    /// The type that [`Data`] reads itself as.
    static CURRENT: RefCell<Type> = const { RefCell::new(Type::U32) };
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::U32(number) => number.serialize(out),
            Self::F32(number) => number.serialize(out),
            Self::Year(year) => year.serialize(out),
            Self::Tuple(parts) => {
                let mut out = out.serialize_tuple(parts.len())?;
                parts.iter().try_for_each(|part| out.serialize_element(part))?;
                out.end()
            }
            Self::Struct(fields) => {
                let mut out = out.serialize_struct("", fields.len())?;
                fields.iter().try_for_each(|(name, field)| out.serialize_field(name, field))?;
                out.end()
            }
            Self::Variant(index, name, payload) => out.serialize_newtype_variant("", *index, name, payload),
            Self::Map(entries) => out.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Level::<Level<Level<Level<Bottom>>>>::seed(&CURRENT.with_borrow(Type::clone)).deserialize(from)
    }
}

/// Each level of a type needs a visitor of its own Rust type, or it would be taken for recursion.
trait Depth {
    fn read<'de, D: Deserializer<'de>>(of: &Type, from: D) -> Result<Data, D::Error>;
}

struct Bottom;

impl Depth for Bottom {
    fn read<'de, D: Deserializer<'de>>(_: &Type, _: D) -> Result<Data, D::Error> {
        unreachable!("no type is this deep")
    }
}

struct Level<Below>(Type, std::marker::PhantomData<Below>);

impl<Below> Level<Below> {
    fn seed(of: &Type) -> Self {
        Self(of.clone(), std::marker::PhantomData)
    }
}

impl<Below: Depth> Depth for Level<Below> {
    fn read<'de, D: Deserializer<'de>>(of: &Type, from: D) -> Result<Data, D::Error> {
        Self::seed(of).deserialize(from)
    }
}

struct Child<'a, Below>(&'a Type, std::marker::PhantomData<Below>);

impl<'de, Below: Depth> DeserializeSeed<'de> for Child<'_, Below> {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Data, D::Error> {
        Below::read(self.0, from)
    }
}

impl<'de, Below: Depth> DeserializeSeed<'de> for Level<Below> {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Data, D::Error> {
        match self.0.clone() {
            Type::U32 => u32::deserialize(from).map(Data::U32),
            Type::F32 => f32::deserialize(from).map(Data::F32),
            Type::Year => Year::deserialize(from).map(Data::Year),
            Type::Tuple(parts) => from.deserialize_tuple(parts.len(), self),
            Type::Struct(names, parts) => from.deserialize_struct("", &NAMES[names][..parts.len()], self),
            Type::Enum(names, parts) => from.deserialize_enum("", &NAMES[names][..parts.len()], self),
            Type::Map(_) => from.deserialize_map(self),
        }
    }
}

impl<'de, Below: Depth> Visitor<'de> for Level<Below> {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Data, A::Error> {
        let mut values = Vec::new();
        for part in self.0.parts().into_iter().flatten() {
            values.extend(access.next_element_seed(Child::<Below>(part, self.1))?);
        }
        Ok(match self.0 {
            Type::Struct(names, _) => Data::Struct(NAMES[names].iter().copied().zip(values).collect()),
            _ => Data::Tuple(values),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Data, A::Error> {
        let (Type::Map(value), mut entries) = (&self.0, Vec::new()) else {
            return Err(de::Error::custom("fields come in order"));
        };
        while let Some(key) = access.next_key()? {
            entries.push((key, access.next_value_seed(Child::<Below>(&value[0], self.1))?));
        }
        Ok(Data::Map(entries))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Data, A::Error> {
        let Type::Enum(names, parts) = &self.0 else { unreachable!("only an enum asks for this") };
        let (index, variant) = access.variant::<u32>()?;
        let part = parts.get(index as usize).ok_or_else(|| de::Error::custom("no such variant"))?;
        let payload = variant.newtype_variant_seed(Child::<Below>(part, self.1))?;
        Ok(Data::Variant(index, NAMES[*names][index as usize], Box::new(payload)))
    }
}

/// Random choices, which proptest can shrink.
type Dice<'a> = &'a mut dyn FnMut(usize) -> usize;

impl Type {
    fn random(depth: usize, dice: Dice<'_>) -> Self {
        let (kind, names, len) = (dice(if depth == 0 { 3 } else { 10 }), dice(NAMES.len()), 1 + dice(3));
        let mut parts = |len| (0..len).map(|_| Self::random(depth - 1, dice)).collect();
        match kind {
            0 => Self::U32,
            1 => Self::F32,
            2 => Self::Year,
            3 | 4 => Self::Tuple(parts(len)),
            5 | 6 => Self::Struct(names, parts(len)),
            7 | 8 => Self::Enum(names, parts(len)),
            _ => Self::Map(parts(1)),
        }
    }

    fn parts(&mut self) -> Option<&mut Vec<Self>> {
        match self {
            Self::Tuple(parts) | Self::Struct(_, parts) | Self::Enum(_, parts) | Self::Map(parts) => {
                Some(parts)
            }
            _ => None,
        }
    }

    fn change(&mut self, depth: usize, dice: Dice<'_>) {
        let is_map = matches!(self, Self::Map(_));
        match (dice(8), &mut *self) {
            (0, Self::Struct(names, _) | Self::Enum(names, _)) => *names = dice(NAMES.len()),
            (how, _) => match (how, self.parts()) {
                (1, Some(parts)) if !is_map => parts.push(Self::random(depth - 1, dice)),
                (2, Some(parts)) if parts.len() > 1 => _ = parts.remove(dice(parts.len())),
                (3.., Some(parts)) => {
                    let at = dice(parts.len());
                    parts[at].change(depth - 1, dice);
                }
                _ => *self = Self::random(depth, dice),
            },
        }
    }

    fn value(&self, dice: Dice<'_>) -> Data {
        match self {
            Self::U32 => Data::U32(2000 + dice(99) as u32),
            Self::F32 => Data::F32(dice(99) as f32),
            Self::Year => Data::Year(Year(2000 + dice(99) as u16)),
            Self::Tuple(parts) => Data::Tuple(parts.iter().map(|part| part.value(dice)).collect()),
            Self::Struct(names, parts) => Data::Struct(
                NAMES[*names].iter().zip(parts).map(|(name, part)| (*name, part.value(dice))).collect(),
            ),
            Self::Enum(names, parts) => {
                let index = dice(parts.len());
                Data::Variant(index as u32, NAMES[*names][index], Box::new(parts[index].value(dice)))
            }
            Self::Map(value) => {
                Data::Map((0..dice(3)).map(|n| (Year(1990 + n as u16), value[0].value(dice))).collect())
            }
        }
    }
}

/// A tagged value is read by its names, and a number in it becomes any type that it fits. So the order of
/// fields does not count.
fn meaning(value: &Data) -> serde_json::Value {
    serde_json::from_str(&serde_json::to_string(value).unwrap().replace(".0", "")).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn a_changed_type_is_refused_or_reads_equal_values(rolls in prop::collection::vec(any::<u8>(), 200)) {
        let mut rolls = rolls.into_iter().cycle();
        let dice = &mut |sides| usize::from(rolls.next().unwrap()) % sides;
        let old = Type::random(3, dice);
        let (value, mut new) = (old.value(dice), old.clone());
        new.change(3, dice);

        CURRENT.set(old);
        let file = save(value.clone());
        prop_assert_eq!(&load::<Data>(&file).unwrap(), &value);
        CURRENT.set(new);
        match load::<Data>(&file) {
            Ok(loaded) => prop_assert_eq!(meaning(&loaded), meaning(&value)),
            Err(error) => prop_assert!(matches!(error, Error::ShapeChanged { .. } | Error::Value { .. }), "{error}"),
        }
    }
}
