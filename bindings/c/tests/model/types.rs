//! The game's types, each as a Rust type and as the bytes that a C compiler would lay out.

use crate::play::Dice;
use serde::{Deserialize, Serialize};
use slotworld::{Entity, World};
use slotworld_c::*;
use std::ffi::CStr;
use std::fmt::Debug;

/// A value that has a form in C.
pub trait Host: Clone + Debug + PartialEq + Send + Sync + 'static {
    const SIZE: usize;
    const KIND: u32;
    const COUNT: usize = 0;

    fn read(bytes: &[u8]) -> Self;

    /// Writes a random value, and leaves its padding as it was.
    fn make(dice: &mut Dice, handles: &[u64], bytes: &mut [u8]);

    fn fields(_nested: sw_type) -> Vec<sw_field> {
        Vec::new()
    }
}

macro_rules! numbers {
    ($($number:ty: $kind:ident),*) => {$(
        impl Host for $number {
            const SIZE: usize = size_of::<Self>();
            const KIND: u32 = $kind;

            fn read(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(*bytes.first_chunk().unwrap())
            }

            /// Most numbers are small, so that a write often leaves a value as it was.
            fn make(dice: &mut Dice, _: &[u64], bytes: &mut [u8]) {
                let number = if dice.one_in(4) { dice.roll() as i64 } else { dice.below(3) as i64 - 1 };
                bytes[..Self::SIZE].copy_from_slice(&(number as Self).to_ne_bytes());
            }
        }
    )*};
}

numbers!(u8: SW_U8, u16: SW_U16, u32: SW_U32, u64: SW_U64, f32: SW_F32);
numbers!(i8: SW_I8, i16: SW_I16, i32: SW_I32, i64: SW_I64, f64: SW_F64);

impl Host for bool {
    const SIZE: usize = 1;
    const KIND: u32 = SW_BOOL;

    fn read(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    fn make(dice: &mut Dice, _: &[u64], bytes: &mut [u8]) {
        bytes[0] = dice.pick(&[0, 0, 1, 1, 0x80]);
    }
}

pub fn entity_of(bits: u64) -> Entity {
    Entity::from_bits(bits).unwrap_or(Entity::DANGLING)
}

impl Host for Entity {
    const SIZE: usize = 8;
    const KIND: u32 = SW_ENTITY;

    fn read(bytes: &[u8]) -> Self {
        entity_of(u64::read(bytes))
    }

    fn make(dice: &mut Dice, handles: &[u64], bytes: &mut [u8]) {
        let bits = if handles.is_empty() || dice.one_in(4) { 0 } else { dice.pick(handles) };
        bytes[..8].copy_from_slice(&bits.to_ne_bytes());
    }
}

macro_rules! arrays {
    ($($array:ty = [$item:ty; $count:literal]),*) => {$(
        impl Host for $array {
            const SIZE: usize = $count * <$item>::SIZE;
            const KIND: u32 = <$item>::KIND;
            const COUNT: usize = $count;

            fn read(bytes: &[u8]) -> Self {
                std::array::from_fn::<_, $count, _>(|at| <$item>::read(&bytes[at * <$item>::SIZE..])).into()
            }

            fn make(dice: &mut Dice, handles: &[u64], bytes: &mut [u8]) {
                (0..$count).for_each(|at| <$item>::make(dice, handles, &mut bytes[at * <$item>::SIZE..]));
            }
        }
    )*};
}

arrays!([u8; 3] = [u8; 3], [Entity; 2] = [Entity; 2], Vec<u16> = [u16; 33]);

fn field<T: Host>(name: &'static str, offset: usize, nested: sw_type) -> sw_field {
    let (size, kind, count) = (T::SIZE, T::KIND, T::COUNT as u32);
    sw_field {
        struct_size: size_of::<sw_field>(),
        name: name.as_ptr().cast(),
        offset,
        size,
        kind,
        count,
        nested,
    }
}

/// Declares a struct with its size in C, and the offset of each field.
macro_rules! structs {
    ($($name:ident($size:literal) { $($field:ident: $of:ty = $offset:literal),* })*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            $(pub $field: $of),*
        }

        impl Host for $name {
            const SIZE: usize = $size;
            const KIND: u32 = SW_NESTED;

            fn read(bytes: &[u8]) -> Self {
                Self { $($field: Host::read(&bytes[$offset..])),* }
            }

            fn make(dice: &mut Dice, handles: &[u64], bytes: &mut [u8]) {
                $(<$of>::make(dice, handles, &mut bytes[$offset..]);)*
            }

            fn fields(nested: sw_type) -> Vec<sw_field> {
                vec![$(field::<$of>(concat!(stringify!($field), "\0"), $offset, nested)),*]
            }
        }
    )*};
}

structs! {
    Spot(8) { floor: i8 = 0, cell: u32 = 4 }
    Pos(8) { x: f32 = 0, y: f32 = 4 }
    Unit(32) { alive: bool = 0, hp: i16 = 2, foe: Entity = 8, tint: [u8; 3] = 16, home: Spot = 20 }
    Wide(32) { mass: f64 = 0, id: u64 = 8 }
    Log(68) { len: u8 = 0, items: Vec<u16> = 2 }
    Burn(16) { by: Entity = 0, is_hot: bool = 8 }
    Score(24) { points: i64 = 0, best: [Entity; 2] = 8 }
    Hit(16) { amount: u16 = 0, who: Entity = 8 }
    Likes(4) { much: u32 = 0 }
    Aims(8) { past: Entity = 0 }
}

/// A bare number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rank(pub i32);

impl Host for Rank {
    const SIZE: usize = 4;
    const KIND: u32 = SW_I32;

    fn read(bytes: &[u8]) -> Self {
        Self(i32::read(bytes))
    }

    fn make(dice: &mut Dice, handles: &[u64], bytes: &mut [u8]) {
        i32::make(dice, handles, bytes);
    }

    fn fields(_: sw_type) -> Vec<sw_field> {
        vec![sw_field { name: std::ptr::null(), ..field::<i32>("", 0, 0) }]
    }
}

macro_rules! markers {
    ($($name:ident),*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name;

        impl Host for $name {
            const SIZE: usize = 0;
            const KIND: u32 = SW_NESTED;

            fn read(_: &[u8]) -> Self {
                Self
            }

            fn make(_: &mut Dice, _: &[u64], _: &mut [u8]) {}
        }
    )*};
}

markers!(Tag, Owned);

/// One of the game's types. `Spot` is only a field of `Unit`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Of {
    Spot,
    Pos,
    Unit,
    Wide,
    Log,
    Rank,
    Tag,
    Burn,
    Score,
    Hit,
    Likes,
    Aims,
    Owned,
}

pub const COMPONENTS: &[Of] = &[Of::Pos, Of::Unit, Of::Wide, Of::Log, Of::Rank, Of::Tag];
pub const OF_AN_ENTITY: &[Of] = &[Of::Pos, Of::Unit, Of::Wide, Of::Log, Of::Rank, Of::Tag, Of::Burn];
pub const RELATIONS: &[Of] = &[Of::Likes, Of::Aims, Of::Owned];

/// Evaluates an expression with `T` as the Rust type of a component, of a relation, or of one of a list.
macro_rules! typed {
    (component $of:expr, $T:ident => $body:expr) => {
        typed!([Pos Unit Wide Log Rank Tag] $of, $T => $body)
    };
    (relation $of:expr, $T:ident => $body:expr) => {
        typed!([Likes Aims Owned] $of, $T => $body)
    };
    ([$($name:ident)*] $of:expr, $T:ident => $body:expr) => {
        match $of {
            $($crate::types::Of::$name => {
                type $T = $crate::types::$name;
                $body
            })*
            other => unreachable!("{other:?} is of another kind"),
        }
    };
}

pub(crate) use typed;

/// How C defines a type.
pub struct Definition {
    pub of: Of,
    pub name: &'static CStr,
    pub kind: u32,
    pub flags: u32,
    pub size: usize,
    pub align: usize,
    pub fields: fn(sw_type) -> Vec<sw_field>,
    pub make: fn(&mut Dice, &[u64], &mut [u8]),
}

const fn define<T: Host>(of: Of, name: &'static CStr, kind: u32, flags: u32, align: usize) -> Definition {
    Definition { of, name, kind, flags, size: T::SIZE, align, fields: T::fields, make: T::make }
}

/// They are in the order of `Of`.
pub static DEFINITIONS: [Definition; 13] = [
    define::<Spot>(Of::Spot, c"spot", SW_STRUCT, 0, 4),
    define::<Pos>(Of::Pos, c"pos", SW_COMPONENT, SW_TRACK, 4),
    define::<Unit>(Of::Unit, c"unit", SW_COMPONENT, SW_TRACK, 8),
    define::<Wide>(Of::Wide, c"wide", SW_COMPONENT, 0, 32),
    define::<Log>(Of::Log, c"log", SW_COMPONENT, 0, 2),
    define::<Rank>(Of::Rank, c"rank", SW_COMPONENT, 0, 4),
    define::<Tag>(Of::Tag, c"tag", SW_COMPONENT, 0, 1),
    define::<Burn>(Of::Burn, c"burn", SW_SPARSE, 0, 8),
    define::<Score>(Of::Score, c"score", SW_RESOURCE, 0, 8),
    define::<Hit>(Of::Hit, c"hit", SW_EVENT, 0, 8),
    define::<Likes>(Of::Likes, c"likes", SW_RELATION, 0, 4),
    define::<Aims>(Of::Aims, c"aims", SW_RELATION, SW_EXCLUSIVE, 8),
    define::<Owned>(Of::Owned, c"owned", SW_RELATION, SW_DESPAWN_SOURCES, 1),
];

impl Of {
    pub fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }

    pub fn is_component(self) -> bool {
        self.definition().kind == SW_COMPONENT
    }

    /// Whether an entity passes `SW_WITH` for it.
    pub fn is_on(self, model: &World, entity: Entity) -> bool {
        match self.definition().kind {
            SW_SPARSE => model.sparse::<Burn>().contains(entity),
            SW_RELATION => {
                typed!(relation self, T => model.relations::<T>().targets(entity).next().is_some())
            }
            _ => typed!(component self, T => model.get::<T>(entity).is_some()),
        }
    }
}
