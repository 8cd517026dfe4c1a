pub use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use slotworld::{Difference, Error, prelude::*};
use std::fmt::{Debug, Display};

pub trait Saved: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Saved for T {}

/// Gives each item the usual derives.
macro_rules! saved {
    ($($item:item)*) => { $(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)* };
}

saved! {
    pub struct Health(pub u32);
    pub struct Weather(pub u8);
    pub struct InBag;
    pub struct Died(pub u32);
}

#[track_caller]
pub fn assert_says(error: impl Display, words: &[&str]) {
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

/// The error of a load, which must leave the world as it was.
#[track_caller]
pub fn refusal(schema: &Schema, world: &mut World, save: &[u8]) -> Error {
    let before = schema.save(world).unwrap();
    let error = schema.load(world, save).unwrap_err();
    assert!(schema.save(world).unwrap() == before, "a refused load changed the world");
    error
}

pub fn loaded(schema: &Schema, save: &[u8]) -> World {
    let mut world = schema.new_world().unwrap();
    schema.load(&mut world, save).unwrap();
    world.check_invariants().unwrap();
    world
}

pub fn to_json(schema: &Schema, save: &[u8]) -> String {
    serde_json::to_string(&schema.to_text(save).unwrap()).unwrap()
}

pub fn from_json(schema: &Schema, text: &str) -> Result<Vec<u8>, serde_json::Error> {
    schema.from_text(&mut serde_json::Deserializer::from_str(text))
}

pub fn all<T: Saved>(world: &World) -> Vec<T> {
    world.query::<&T>().iter().cloned().collect()
}

pub fn unit<T: Saved>() -> Schema {
    Schema::new().component::<T>("unit")
}

pub fn world_of<T: Saved>(values: &[T]) -> World {
    let mut world = World::new();
    world.spawn_batch(values.iter().map(|value| (value.clone(),)));
    world
}

/// A save of one entity for each value, whose component is called `unit`.
pub fn save_of<T: Saved>(values: &[T]) -> Vec<u8> {
    unit::<T>().save(&world_of(values)).unwrap()
}
