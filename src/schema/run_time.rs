//! Types that have a name and a shape, and no Rust code.

use super::declarations::Schema;
use super::entry::{Content, Entry, Function, Identity};
use crate::error::Error;
use crate::handle::Entity;
use crate::state::{CHANGES, Declaration, SavedKind, StateId, TypedKind};
use crate::support::name::{Quoted, RUN_TIME_TYPE, secret_seed};
use crate::tables::{Codec, Coder, Item, Packing, RawStore, Shown, Source, Store, TableId, Values};
use crate::value::{
    Decoder, Encodings, Fault, Form, Grammar, Hasher, Mode, Pass, Purpose, Raw, RawRef, Rows, Shape, Tag,
    ValueWriter, View, tagged,
};
use alloc::{borrow::Cow, boxed::Box, collections::BTreeSet, format, sync::Arc, vec, vec::Vec};
use core::{any::Any, ops::Range};
use smallvec::SmallVec;
use twox_hash::XxHash3_64;

/// No schema has more run-time types, or more adopted pools.
pub(crate) const MAX_RUN_TIME_TYPES: usize = 8192;

/// No run-time type has a longer name, in bytes.
const MAX_NAME: usize = 1024;

/// The memory that a packed row takes on top if it is tagged, in a tree that may be half empty.
const APART: u64 = 2 * size_of::<(usize, Raw)>() as u64;

/// The coder of a run-time type.
struct Shaped {
    form: Arc<Form>,
    model: RawStore,
}

/// A store like `model` that has these rows.
fn filled<'a>(
    model: &RawStore,
    count: usize,
    rows: impl Iterator<Item = RawRef<'a>>,
) -> Result<Values, Fault> {
    let mut store = model.emptied();
    store.reserve(TableId::ONLY, count).map_err(|_| Fault::out_of_memory(count))?;
    rows.enumerate().for_each(|(row, bytes)| store.set_row(TableId::ONLY, row, bytes));
    Ok(Box::new(store))
}

impl Shaped {
    fn show<'a>(&'a self, RawRef { bytes, is_tagged }: RawRef<'a>) -> Shown<'a> {
        if is_tagged { Shown::Tagged(bytes) } else { Shown::Plain(View::new(&self.form.shape, bytes)) }
    }

    /// An edit of a tagged value is given as that was shown, and so stays tagged.
    fn read_value(
        &self,
        Source { deserializer, reading, note_zero, .. }: Source<'_, '_>,
    ) -> Result<Raw, Fault> {
        let shape = &self.form.shape;
        let Purpose::EditOfTagged { is_checked } = reading.purpose else {
            return shape.read(reading, deserializer, note_zero).map_err(Fault::new);
        };
        let bytes = tagged::parse(deserializer, reading.depth).map_err(Fault::new)?;
        if is_checked {
            shape.check_loosely(&bytes, reading.depth)?;
        }
        Ok(Raw::new(RawRef { bytes: &bytes, is_tagged: true }))
    }
}

impl Coder for Shaped {
    fn encode(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut ValueWriter<'_>,
    ) -> Result<(), Fault> {
        RawStore::of(store).write_rows(table, rows, to);
        Ok(())
    }

    fn hash_page(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Hasher<'_>,
    ) -> Result<u64, Fault> {
        to.hash_page(rows, |to, rows| to.put_payload(&|to| self.encode(store, table, rows.clone(), to)))
    }

    fn encode_each(
        &self,
        _: &Form,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Encodings,
    ) -> Result<(), Fault> {
        to.copy(rows.map(|row| RawStore::of(store).row(table, row)));
        Ok(())
    }

    fn decode_onto(
        &self,
        decoder: Decoder<'_, '_>,
        count: usize,
        to: &mut dyn Store,
    ) -> Result<usize, Fault> {
        let (rows, quota, _) = decoder.into_parts(count);
        let left = rows.check_front(&self.form.shape, quota, &mut |_, _| {})?;
        if rows.is_tagged {
            quota.spend_memory(APART * count as u64)?;
        }
        rows.split(&self.form.shape).for_each(|value| RawStore::push_to(to, value));
        Ok(left)
    }

    fn decode(&self, decoder: Decoder<'_, '_>, count: usize) -> Result<Values, Fault> {
        let (saved, quota, mut remap) = decoder.into_parts(count);
        let mut bytes = Cow::Borrowed(saved.bytes);
        saved.check(&self.form.shape, quota, &mut |at, entity| {
            if let Some(new) = remap.as_mut().map(|remap| remap(entity)).filter(|&new| new != entity) {
                bytes.to_mut()[at..][..size_of::<Entity>()].copy_from_slice(&new.to_bits().to_le_bytes());
            }
        })?;
        if saved.is_tagged && self.form.shape.is_whole {
            quota.spend_memory(APART * count as u64)?;
        }
        filled(&self.model, count, Rows { bytes: &bytes, ..saved }.split(&self.form.shape))
    }

    fn decode_one(&self, decoder: Decoder<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault> {
        let (saved, quota, mut remap) = decoder.into_parts(1);
        let mut bytes = SmallVec::<[u8; 64]>::from_slice(saved.bytes);
        saved.check(&self.form.shape, quota, &mut |at, entity| {
            let new = remap.as_mut().map_or(entity, |remap| remap(entity));
            bytes[at..][..size_of::<Entity>()].copy_from_slice(&new.to_bits().to_le_bytes());
        })?;
        take(&mut Some(Raw::new(RawRef { bytes: &bytes, is_tagged: saved.is_tagged })));
        Ok(())
    }

    fn show_row<'a>(&'a self, store: &'a dyn Store, table: TableId, row: usize) -> Shown<'a> {
        self.show(RawStore::of(store).row(table, row))
    }

    fn show_item<'a>(&'a self, item: &'a dyn Item) -> Shown<'a> {
        self.show((item as &dyn Any).downcast_ref().map(Raw::get).expect("a state holds its own type"))
    }

    fn read(&self, source: Source<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault> {
        take(&mut Some(self.read_value(source)?));
        Ok(())
    }

    fn transcode(&self, form: &Form, source: Source<'_, '_>, list: &mut Vec<u8>) -> Result<(), Fault> {
        Pass::new(Some(form), Mode::Tagged).write_raw(self.read_value(source)?.get(), list);
        Ok(())
    }
}

/// What a world knows a run-time type by. A type with another shape is another type, so that no bytes are misread.
///
/// Tables are found by the sum of their types' keys. The hash has a secret seed, lest a file choose names whose sums
/// collide. Not every platform can keep one secret, so `Storage::confuses` checks each file too.
fn key_of(name: &str, kind: SavedKind, tag: Tag, shape: &str) -> u64 {
    XxHash3_64::oneshot_with_seed(secret_seed(), format!("{name}@{}@{tag:?}@{shape}", kind as u8).as_bytes())
}

fn packing_of(shape: Option<&Shape>) -> Packing {
    match shape.map_or((Some(0), Some(0)), |shape| (shape.width(), shape.max_width())) {
        (Some(width @ 1..), _) => Packing::Exact(width),
        (_, most) => most.and_then(|most| most.try_into().ok()).map_or(Packing::Apart, Packing::Padded),
    }
}

/// Fails unless a run-time type can have this name and this version.
pub(crate) fn check_name(name: &str, version: u32) -> Result<(), Error> {
    let mistake = if name.is_empty() || name.contains('@') || name.contains(char::is_control) {
        "is empty, or holds an `@` or a control character".into()
    } else if name.len() > MAX_NAME {
        format!("is longer than {MAX_NAME} bytes")
    } else if version == 0 {
        "cannot have version 0".into()
    } else {
        return Ok(());
    };
    Err(Error::InvalidSchema { reason: format!("the name `{}` {mistake}", Quoted(name)) })
}

pub(crate) fn parse_shape(name: &str, text: &str, grammar: Grammar) -> Result<Shape, Error> {
    Shape::parse(text, grammar).map_err(|reason| Error::InvalidShape { name: name.into(), reason })
}

/// The shape of the items of a list, if that is whole.
fn item_shape(list: &Shape) -> Option<Shape> {
    let item = list.text().strip_prefix('[')?.strip_suffix(']')?;
    Shape::parse(item, Grammar::Typed).ok().filter(|item| item.is_whole)
}

impl Entry {
    /// The entry of a run-time type, which has a shape unless it is transient. `format` must be declared as `kind` is.
    pub(crate) fn run_time(
        name: &str,
        (kind, typed_kind): (SavedKind, &'static TypedKind),
        version: u32,
        shape: Option<Shape>,
    ) -> Self {
        let key = key_of(name, kind, typed_kind.tags[0].0, shape.as_ref().map_or("", |it| it.text()));
        Self::of_key(key, name, (kind, typed_kind), version, shape)
    }

    fn of_key(
        key: u64,
        name: &str,
        (kind, typed_kind): (SavedKind, &'static TypedKind),
        version: u32,
        shape: Option<Shape>,
    ) -> Self {
        let packing = packing_of(shape.as_ref());
        let (shared_name, is_component) = (Arc::<str>::from(name), kind.role() == SavedKind::Component);
        let model = RawStore::new(key, shared_name.clone(), packing);
        let size = if is_component { packing.size() } else { packing.size() + size_of::<Raw>() };
        let codec = |shape| {
            let form = Arc::new(Form::of_run_time_type(shape));
            let coder = Arc::new(Shaped { form: form.clone(), model: model.emptied() });
            Codec { key, type_name: RUN_TIME_TYPE, size, form, coder }
        };
        let item =
            shape.as_ref().filter(|_| kind == SavedKind::PagedResource).and_then(item_shape).map(codec);
        let content = match shape {
            Some(shape) => Content::Saved(codec(shape)),
            None => Content::Made(Function::new(
                Some(Identity::of_key(key)),
                Arc::new(|to, table| match table {
                    TableId::ONLY => RawStore::push_to(to, RawRef::plain(&[])),
                    _ => to.put(table, to.len(table), &mut Some(Raw::default())),
                }),
            )),
        };
        let mut entry = Self::of_model(name, kind, size, Arc::new(model), content);
        entry.version = version;
        let id = StateId { key: !key, run_time_name: Some(shared_name) };
        entry.state = match kind {
            SavedKind::TransientComponent => None,
            SavedKind::TransientResource => Some(Declaration::transient(id, Raw::default)),
            SavedKind::PagedResource => Some(Declaration::adopted_paged(id, item)),
            _ => Some((typed_kind.run_time)(typed_kind, id)),
        };
        if is_component {
            entry.copy = Some(Arc::new(RawStore::copy_column));
        }
        entry
    }
}

impl Schema {
    /// Defines a component that has no Rust type, for a mod or an editor. Its values are reached
    /// [by name](Self::get), and it is saved, rolled back, hashed and budgeted as a Rust type of this shape would be.
    ///
    /// | Shape | Means |
    /// |---|---|
    /// | `bool`, `u8` to `u128`, `i8` to `i128`, `f32`, `f64`, `char`, `str`, `entity`, `handle` | a primitive |
    /// | `()` | no data, as in a marker |
    /// | `option<T>`, `[T]`, `map<K,V>`, `(A,B)` | an option, a list, a map, a tuple |
    /// | `{x:A,y:B}`, `<Idle:()\|Go:A>` | a struct, an enum |
    /// | `^2` | the type that is two levels up |
    /// | `any`, as the whole shape | whatever JSON can hold, and entities |
    ///
    /// Defining a type again in the same way does nothing. Add its migrations as for any other type.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`], or [`Error::InvalidSchema`] if the name is taken or cannot be one. The schema is
    /// then unchanged.
    ///
    /// ```
    /// use serde_json::json;
    /// use slotworld::prelude::*;
    ///
    /// let (mut schema, mut world) = (Schema::new(), World::new());
    /// schema.define("poison", 1, "{ dmg: i32, by: entity }")?;
    /// let [snake, unit] = [(); 2].map(|()| world.spawn(()));
    /// schema.set(&mut world, unit, "poison", json!({ "dmg": 3, "by": snake }))?;
    ///
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Poison { dmg: i32, by: Entity }
    ///
    /// let mut later = World::new();
    /// Schema::new().component::<Poison>("poison").load(&mut later, &schema.save(&world)?)?;
    /// assert_eq!(later.get::<Poison>(unit).unwrap().by, snake);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn define(&mut self, name: &str, version: u32, shape: &str) -> Result<(), Error> {
        check_name(name, version)?;
        let shape = parse_shape(name, shape, Grammar::Typed)?;
        let entry = Entry::run_time(name, (SavedKind::Component, &CHANGES), version, Some(shape));
        let reason = match self.entry(name) {
            Some(old) if (old.key, old.version) == (entry.key, version) => return Ok(()),
            Some(old) if old.is_run_time() => {
                old.conflict_with(&entry)
                    + "; to change a type, define it in a new schema with a migration, and load a save"
            }
            Some(old) => old.conflict_with(&entry),
            None if self.old_types.has(name) => {
                format!("`{name}` is renamed or dropped, and cannot be used again")
            }
            None => return self.add_run_time(vec![entry]),
        };
        Err(Error::InvalidSchema { reason })
    }

    /// Adds all of these entries or none. Their names must be new.
    pub(crate) fn add_run_time(&mut self, entries: Vec<Entry>) -> Result<(), Error> {
        self.check_mistake()?;
        if self.entries.run_time() + entries.len() > MAX_RUN_TIME_TYPES {
            return Err(too_many("run-time types"));
        }
        let mut keys = BTreeSet::new();
        let mut is_taken = |key| self.entries.position_of_key(key).is_some() || !keys.insert(key);
        if let Some(Entry { name, .. }) = entries.iter().find(|entry| entry.keys().any(&mut is_taken)) {
            let reason = format!("`{}` has the same hash as another type; rename it", Quoted(name));
            return Err(Error::InvalidSchema { reason });
        }
        self.insert_entries(entries);
        Ok(())
    }
}

pub(crate) fn too_many(what: &str) -> Error {
    Error::InvalidSchema { reason: format!("it would have more than {MAX_RUN_TIME_TYPES} {what}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rollback::Checkpoint;
    use crate::tables::EntityBuilder;
    use crate::world::World;
    use alloc::string::ToString;

    /// The markers `a`, `b` and `c`, with keys such as a file could bring about.
    fn markers(keys: [u64; 3]) -> Result<Schema, Error> {
        let entry = |(name, key)| {
            let shape = parse_shape(name, "()", Grammar::Typed).ok();
            Entry::of_key(key, name, (SavedKind::Component, &CHANGES), 1, shape)
        };
        let mut schema = Schema::new();
        schema.add_run_time(["a", "b", "c"].into_iter().zip(keys).map(entry).collect()).map(|()| schema)
    }

    fn world_of(schema: &Schema, mixes: &[&[&str]]) -> World {
        let (mut world, mut builder) = (World::new(), EntityBuilder::new());
        for mix in mixes {
            mix.iter().for_each(|name| schema.add_to(&mut builder, name, serde_json::Value::Null).unwrap());
            world.spawn_built(&mut builder);
        }
        world
    }

    #[test]
    fn a_file_whose_tables_look_alike_is_refused() {
        let (honest, colliding) = (markers([1, 2, 4]).unwrap(), markers([1, 2, 3]).unwrap());
        let (mut both, mut empty, mut delta) =
            (world_of(&honest, &[&["a", "b"], &["c"]]), Checkpoint::new(), Vec::new());
        honest.capture(&World::new(), &mut empty).unwrap();
        honest.delta_into(&mut empty, &mut both, &mut delta).unwrap();
        let only_c = honest.save(&world_of(&honest, &[&["c"]])).unwrap();
        let errors = [
            colliding.load(&mut World::new(), &honest.save(&both).unwrap()).unwrap_err(),
            colliding.merge(&mut world_of(&colliding, &[&["a", "b"]]), &only_c).unwrap_err(),
            colliding.apply_delta(&mut World::new(), &delta).unwrap_err(),
        ];
        assert!(errors.iter().all(|error| error.to_string().contains("look alike")), "{errors:?}");
    }

    #[test]
    fn two_types_cannot_share_a_key() {
        assert!(markers([1, 2, 1]).unwrap_err().to_string().contains("`c` has the same hash"));
    }
}
