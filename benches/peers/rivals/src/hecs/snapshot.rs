//! Copying, saving and hashing a hecs world, a column at a time.

use super::batch::{batch_of, fill};
use crate::codec;
use bytemuck::{Pod, cast_slice};
use harness::data::{Bullet, Hp, Life, Mover, Pos, Still, Vel};
use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use hecs::{Archetype, ColumnBatch, ColumnBatchBuilder, ColumnBatchType, Component, Entity, World};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

fn tables(world: &World) -> impl Iterator<Item = &Archetype> {
    world.archetypes().filter(|table| !table.is_empty())
}

/// Copies the entities with their handles, into a new world or into the cleared old one.
///
/// The handles are given through the free list. Despawns put the rows out of the order of their ids, and
/// `spawn_column_batch_at` then searches a list of all the skipped ids for each row.
pub fn copy<const NEW_WORLD: bool>(from: &World, to: &mut World) {
    if NEW_WORLD {
        *to = World::new();
    } else {
        to.clear();
    }
    let handles: Vec<Entity> = from.query::<Entity>().iter().collect();
    let mut handles = handles.as_slice();
    for table in tables(from) {
        to.set_freelist(handles.split_off(..table.len() as usize).expect("each row has a handle"));
        to.spawn_column_batch(copy_columns(table));
    }
    to.set_freelist(&from.freelist().collect::<Vec<_>>());
}

fn copy_columns(table: &Archetype) -> ColumnBatch {
    fn column<T: Component + Copy>(table: &Archetype, batch: &ColumnBatchBuilder) {
        if let Some(values) = table.get::<&T>() {
            fill(batch, values.iter().copied());
        }
    }
    let rows = 0..table.len();
    let batch = if table.has::<Life>() {
        batch_of::<Bullet>(&rows)
    } else if table.has::<Hp>() {
        batch_of::<Still>(&rows)
    } else {
        batch_of::<Mover>(&rows)
    };
    column::<Pos>(table, &batch);
    column::<Vel>(table, &batch);
    column::<Life>(table, &batch);
    column::<Hp>(table, &batch);
    batch.build().expect("the columns are full")
}

/// hecs has no checksum. This hashes the raw columns, which is the least that one could cost.
pub fn hash(world: &World) -> u64 {
    fn column<T: Component + Pod>(table: &Archetype, hash: u64) -> u64 {
        table.get::<&T>().map_or(hash, |values| xxh3_64_with_seed(cast_slice(&values), hash))
    }
    tables(world).fold(0, |hash, table| {
        let hash = xxh3_64_with_seed(cast_slice(table.ids()), hash);
        let hash = column::<Vel>(table, column::<Pos>(table, hash));
        column::<Hp>(table, column::<Life>(table, hash))
    })
}

pub fn save(world: &World, bytes: &mut Vec<u8>) {
    codec::encode(&Saving(world), bytes, 0);
}

pub fn load(bytes: &[u8]) -> World {
    codec::decode::<Loaded>(bytes).0
}

struct Saving<'a>(&'a World);

impl Serialize for Saving<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        column::serialize(self.0, &mut Context::default(), serializer)
    }
}

struct Loaded(World);

impl<'de> Deserialize<'de> for Loaded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        column::deserialize(&mut Context::default(), deserializer).map(Self)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Id {
    Pos,
    Vel,
    Life,
}

/// The columns of the table that is being read.
#[derive(Default)]
struct Context(Vec<Id>);

impl SerializeContext for Context {
    fn component_count(&self, table: &Archetype) -> usize {
        table.component_types().len()
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        table: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize_id::<Pos, _, _>(table, &Id::Pos, &mut out)?;
        column::try_serialize_id::<Vel, _, _>(table, &Id::Vel, &mut out)?;
        column::try_serialize_id::<Life, _, _>(table, &Id::Life, &mut out)?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        table: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize::<Pos, _>(table, &mut out)?;
        column::try_serialize::<Vel, _>(table, &mut out)?;
        column::try_serialize::<Life, _>(table, &mut out)?;
        out.end()
    }
}

impl DeserializeContext for Context {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut ids: A,
    ) -> Result<ColumnBatchType, A::Error> {
        self.0.clear();
        let mut types = ColumnBatchType::new();
        while let Some(id) = ids.next_element()? {
            self.0.push(id);
            match id {
                Id::Pos => types.add::<Pos>(),
                Id::Vel => types.add::<Vel>(),
                Id::Life => types.add::<Life>(),
            };
        }
        Ok(types)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        rows: u32,
        mut columns: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        self.0.iter().try_for_each(|id| match id {
            Id::Pos => column::deserialize_column::<Pos, _>(rows, &mut columns, batch),
            Id::Vel => column::deserialize_column::<Vel, _>(rows, &mut columns, batch),
            Id::Life => column::deserialize_column::<Life, _>(rows, &mut columns, batch),
        })
    }
}
