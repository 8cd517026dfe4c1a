//! Types that have a name and a shape, and no Rust code.

use super::declarations::Schema;
use super::entry::{Content, Entry, Function, Identity};
use super::shaped::Shaped;
use crate::error::Error;
use crate::state::{Declaration, SavedKind, StateId, TypedKind};
use crate::support::name::{Quoted, RUN_TIME_TYPE, secret_seed};
use crate::tables::{Codec, Packing, RawStore, TableId};
use crate::value::{Form, Grammar, Plan, Raw, RawRef, Shape, Tag};
use alloc::{collections::BTreeSet, format, sync::Arc, vec, vec::Vec};
use twox_hash::XxHash3_64;

/// No schema has more run-time types, or more adopted pools.
pub(crate) const MAX_RUN_TIME_TYPES: usize = 8192;

/// No run-time type has a longer name, in bytes.
const MAX_NAME: usize = 1024;

/// What a world knows a run-time type by. A type with another shape or layout is another type, so that no bytes are
/// misread.
///
/// Tables are found by the sum of their types' keys. The hash has a secret seed, lest a file choose names whose sums
/// collide. Not every platform can keep one secret, so `Storage::confuses` checks each file too.
fn key_of(name: &str, kind: SavedKind, tag: Tag, shape: &str, plan: Option<&Plan>) -> u64 {
    let text = format!("{name}@{}@{tag:?}@{shape}@{plan:?}", kind as u8);
    XxHash3_64::oneshot_with_seed(secret_seed(), text.as_bytes())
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
    /// The entry of a type that a save has, which has a shape unless it is transient. `typed_kind` must be declared as
    /// `kind` is.
    pub(crate) fn adopted(
        name: &str,
        (kind, typed_kind): (SavedKind, &'static TypedKind),
        version: u32,
        shape: Option<Shape>,
    ) -> Self {
        let key = key_of(name, kind, typed_kind.tags[0].0, shape.as_ref().map_or("", |it| it.text()), None);
        Self::of_key((key, true), name, (kind, typed_kind), version, (shape, None))
    }

    /// The id of the state of a run-time type.
    pub(crate) fn state_id(&self) -> StateId {
        StateId {
            key: !self.key,
            run_time_name: Some(self.name.as_str().into()),
            is_adopted: self.is_adopted,
        }
    }

    fn of_key(
        (key, is_adopted): (u64, bool),
        name: &str,
        (kind, typed_kind): (SavedKind, &'static TypedKind),
        version: u32,
        (shape, plan): (Option<Shape>, Option<Arc<Plan>>),
    ) -> Self {
        let packing =
            plan.clone().filter(|it| it.size > 0).map_or_else(|| packing_of(shape.as_ref()), Packing::Host);
        let is_component = kind.role() == SavedKind::Component;
        let size = if is_component { packing.size() } else { packing.size() + size_of::<Raw>() };
        let model = RawStore::new(key, name.into(), packing);
        let codec = |shape| {
            let form = Arc::new(Form::of_run_time_type(shape));
            let coder = Arc::new(Shaped { form: form.clone(), model: model.emptied(), plan: plan.clone() });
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
        (entry.version, entry.is_adopted, entry.plan) = (version, is_adopted, plan);
        let id = entry.state_id();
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
    /// [`define_as`](Self::define_as) defines the other kinds, and gives a handle to the type.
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
        self.define_entry(SavedKind::Component, name, version, (shape, None))
    }

    /// Does that for any kind of type, with a shape that may have come from a host's layout.
    pub(crate) fn define_entry(
        &mut self,
        kind: SavedKind,
        name: &str,
        version: u32,
        (shape, plan): (&str, Option<Plan>),
    ) -> Result<(), Error> {
        use SavedKind::{Component, Event, Relation, Resource, Sparse};
        check_name(name, version)?;
        if !matches!(kind, Component | Sparse | Resource | Event | Relation) {
            let reason = format!("`{}` cannot be defined as {kind:?}, which needs a Rust type", Quoted(name));
            return Err(Error::InvalidSchema { reason });
        }
        let (mut shape, typed_kind) = (parse_shape(name, shape, Grammar::Typed)?, TypedKind::usual(kind));
        if let Some(defaults) = plan.as_ref().and_then(Plan::saved_defaults) {
            shape.take_defaults(0, &mut &defaults[..]);
        }
        let key = key_of(name, kind, typed_kind.tags[0].0, shape.text(), plan.as_ref());
        let entry =
            Entry::of_key((key, false), name, (kind, typed_kind), version, (Some(shape), plan.map(Arc::new)));
        let reason = match self.entry(name) {
            Some(old) if (old.key, old.version) == (entry.key, version) => {
                self.entries.named_mut(name).expect("it was just found").claim(&entry);
                return Ok(());
            }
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
            Entry::of_key(
                (key, false),
                name,
                (SavedKind::Component, &crate::state::CHANGES),
                1,
                (shape, None),
            )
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
