//! Types whose shapes are hard to find, and a short way to save and load one value.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use slotworld::Error;
use slotworld::prelude::*;
use std::collections::BTreeMap;
use std::ops::RangeFrom;

pub trait Value: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Value for T {}

pub fn schema_of<T: Value>() -> Schema {
    Schema::new().resource::<T>("it")
}

pub fn holding<T: Value>(value: T) -> World {
    let mut world = World::new();
    world.insert_resource(value);
    world
}

pub fn try_save<T: Value>(value: T) -> Result<Vec<u8>, Error> {
    schema_of::<T>().save(&holding(value))
}

#[track_caller]
pub fn save<T: Value>(value: T) -> Vec<u8> {
    try_save(value).unwrap()
}

pub fn load<T: Value>(save: &[u8]) -> Result<T, Error> {
    let mut world = World::new();
    schema_of::<T>().load(&mut world, save).map(|()| world.remove_resource().unwrap())
}

/// It refuses every made-up value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u16")]
pub struct Year(pub u16);

impl TryFrom<u16> for Year {
    type Error = &'static str;

    fn try_from(year: u16) -> Result<Self, Self::Error> {
        if year > 1900 { Ok(Self(year)) } else { Err("too early") }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cargo {
    pub crates: u32,
    pub fuel: u32,
}

pub const CARGO: Cargo = Cargo { crates: 12, fuel: 70 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stance {
    #[serde(alias = "Asleep")]
    Idle,
    #[serde(rename = "move:to/fro")]
    Patrol {
        #[serde(alias = "pace")]
        speed: u8,
        laps: u16,
    },
}

pub type Ledger = BTreeMap<Year, Cargo>;
pub type Quadrant = RangeFrom<glam::IVec2>;

/// A type with aliases, one with a hidden part and one that looks recursive.
pub fn odd_schema() -> Schema {
    Schema::new().component::<Stance>("stance").resource::<Ledger>("ledger").component::<Quadrant>("quadrant")
}

pub fn odd_world() -> World {
    let mut world = holding(Ledger::from([(Year(1999), CARGO)]));
    world.spawn((Stance::Patrol { speed: 3, laps: 400 }, glam::IVec2::new(-1, 2)..));
    world.spawn((Stance::Idle,));
    world
}
