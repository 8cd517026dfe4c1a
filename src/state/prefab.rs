//! [`Prefab`]: some entities with all that they have, ready to be spawned any number of times.

use crate::error::Error;
use crate::handle::Entity;
use crate::tables::{Codec, Component, NewRow, Storage, Store, TableId};
use crate::value::{Decoder, Fault, Quota, Raw};
use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};
use core::{any::Any, fmt};

/// A [scene](crate::Schema::save_entities) that has been decoded once, by [`Schema::prefab`](crate::Schema::prefab), to
/// be spawned many times by [`World::spawn_prefab`](crate::World::spawn_prefab).
///
/// It serves any world, and a clone shares its content. It is no part of the game's state: keep it in a
/// [local resource](crate::Schema::local_resource), and give every peer the same.
#[derive(Clone)]
pub struct Prefab(pub(crate) Arc<Template>);

impl Prefab {
    pub(super) fn root(&self) -> &Member {
        &self.0.members[self.0.root]
    }

    pub(super) fn root_value(&self, key: u64) -> Option<&Value> {
        self.root().components.iter().find(|value| value.key == key)
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefab").field("entities", &self.0.members.len()).finish_non_exhaustive()
    }
}

/// What a prefab holds. A duplicate is spawned from one too.
///
/// Each entity has a number, which is its position among the members. The dead handles that values hold have the
/// numbers after those.
pub(crate) struct Template {
    /// In the order in which a merge would add them.
    pub(crate) members: Vec<Member>,
    /// The member that takes a spawn's overrides.
    pub(crate) root: usize,
    /// Each handle that has a number, in order.
    pub(crate) numbers: Vec<(Entity, usize)>,
    /// Parents with their children, oldest link first.
    pub(crate) links: Vec<(Reference, usize)>,
    pub(crate) sets: Vec<SetValues>,
    /// The types that its schema declares both as components and as sparse.
    pub(crate) both_kinds: Vec<Arc<dyn Store>>,
}

/// The number of a member, or else an entity outside the template.
pub(crate) type Reference = Result<usize, Entity>;

pub(crate) struct Member {
    /// That of the table of its components.
    pub(crate) signature: u64,
    pub(crate) components: Vec<Value>,
    pub(crate) is_enabled: bool,
    pub(crate) lifetime: Option<u32>,
}

impl Member {
    #[inline]
    pub(crate) fn table(&self, storage: &mut Storage) -> TableId {
        let found = storage.tables().find(self.signature);
        found.unwrap_or_else(|| storage.table_like(self.components.iter().map(|value| &*value.of.model)))
    }
}

/// The sparse components or the edges of one type, oldest first. Each has its owner's number, and an edge its target.
pub(crate) struct SetValues {
    /// The type's `Declaration`. It is opaque here, since pools hold prefabs and a declaration knows every state.
    pub(crate) declared: Box<dyn Any + Send + Sync>,
    pub(crate) values: Vec<(usize, Option<Reference>, Value)>,
    /// Whether some source has more than one edge.
    pub(crate) has_several_targets: bool,
}

/// What a template knows of a type.
pub(crate) struct ValueType {
    pub(crate) name: String,
    pub(crate) model: Arc<dyn Store>,
}

pub(crate) struct Value {
    pub(crate) key: u64,
    pub(crate) of: Arc<ValueType>,
    pub(crate) source: Source,
}

/// Where each spawn gets a value from.
pub(crate) enum Source {
    Cloned(Box<dyn Original>),
    /// It holds handles that each spawn must replace, or else it has no Rust type. Only serde can reach into it. The
    /// original of a Rust type is there to be looked at.
    Decoded(Codec, Raw, Option<Box<dyn Original>>),
    /// A transient one. The function appends it to a column.
    Made(Arc<dyn Fn(&mut dyn Store, TableId) + Send + Sync>),
}

/// A value to make clones of.
pub(crate) trait Original: Send + Sync {
    fn get(&self) -> &dyn Any;

    fn push_clone(&self, row: &mut NewRow<'_>);

    /// Lends `take` a clone in an `Option`.
    fn lend_clone(&self, take: &mut dyn FnMut(&mut dyn Any));
}

struct Typed<T>(T);

impl<T: Component + Clone> Original for Typed<T> {
    fn get(&self) -> &dyn Any {
        &self.0
    }

    fn push_clone(&self, row: &mut NewRow<'_>) {
        row.push(self.0.clone());
    }

    fn lend_clone(&self, take: &mut dyn FnMut(&mut dyn Any)) {
        take(&mut Some(self.0.clone()));
    }
}

/// Clones a `T`, to be an original.
pub(crate) fn original_of<T: Component + Clone>(value: &dyn Any) -> Box<dyn Original> {
    Box::new(Typed(value.downcast_ref::<T>().expect("an entry is given its own type").clone()))
}

/// The handles that one spawn gives to a template's numbers.
#[derive(Clone, Copy)]
pub(crate) struct Handles<'a>(pub(crate) &'a Template, pub(crate) &'a [Entity]);

impl Template {
    #[inline]
    pub(crate) fn reference(&self, entity: Entity) -> Reference {
        self.numbers.binary_search_by_key(&entity, |it| it.0).map(|at| self.numbers[at].1).map_err(|_| entity)
    }
}

impl Handles<'_> {
    /// Fails if any value refuses these handles.
    pub(crate) fn try_values(self) -> Result<(), Error> {
        let components = self.0.members.iter().flat_map(|member| &member.components);
        let values =
            components.chain(self.0.sets.iter().flat_map(|set| &set.values).map(|(.., value)| value));
        values
            .filter(|it| matches!(it.source, Source::Decoded(..)))
            .try_for_each(|it| it.lend(self, &mut |_| {}))
    }

    #[inline]
    pub(crate) fn get(self, reference: Reference) -> Entity {
        reference.map_or_else(|outside| outside, |number| self.1[number])
    }
}

impl Value {
    /// The value as it is before its handles are replaced, unless it is transient.
    pub(super) fn preview(&self) -> Option<&dyn Any> {
        match &self.source {
            Source::Cloned(original) | Source::Decoded(_, _, Some(original)) => Some(original.get()),
            Source::Decoded(_, raw, None) => Some(raw),
            Source::Made(_) => None,
        }
    }

    /// Adds a component to a new entity.
    #[inline]
    pub(crate) fn push(&self, row: &mut NewRow<'_>, handles: Handles<'_>) -> Result<(), Error> {
        match &self.source {
            Source::Cloned(original) => original.push_clone(row),
            Source::Made(make) => {
                let (store, table, _) = row.store(self.key);
                make(store, table);
            }
            Source::Decoded(..) => {
                let (store, table, row) = row.store(self.key);
                return self.lend(handles, &mut |value| store.put(table, row, value));
            }
        }
        Ok(())
    }

    /// Lends `take` a new value in an `Option`.
    pub(crate) fn lend(&self, handles: Handles<'_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Error> {
        match &self.source {
            Source::Cloned(original) => original.lend_clone(take),
            Source::Decoded(codec, raw, _) => {
                let (raw, quota) = (raw.get(), &mut Quota::unlimited());
                let remap = &mut |entity| handles.get(handles.0.reference(entity));
                let decoder = Decoder::new(raw.bytes, raw.is_tagged, quota).mapping(Some(remap), &[]);
                codec.coder.decode_one(decoder, take).map_err(|fault| self.error(codec, &fault))?;
            }
            Source::Made(_) => unreachable!("only a component can be transient"),
        }
        Ok(())
    }

    #[cold]
    fn error(&self, codec: &Codec, fault: &Fault) -> Error {
        Error::Value {
            name: self.of.name.clone(),
            type_name: codec.type_name,
            reason: alloc::format!("{fault}"),
        }
    }
}
