//! One entity as a text gives it, and the prefabs that are made of such.

use crate::handle::Entity;
use crate::save::Place;
use crate::schema::Matched;
use crate::value::tagged::FieldEdits;
use alloc::{boxed::Box, string::String, vec::Vec};

/// A value of a known type and version, as a tagged list of one. That of a transient type has no bytes.
pub(super) type Value<'a> = (Matched<'a>, Vec<u8>);

/// One entry of `entities`, `sparse` or `last_tick`. Its values and children have been counted.
#[derive(Default)]
pub(super) struct ParsedEntity<'a> {
    pub(super) id: Option<Entity>,
    /// In order of name.
    pub(super) components: Vec<Value<'a>>,
    pub(super) disabled: Option<bool>,
    pub(super) children: Vec<Entity>,
    pub(super) lifetime: Option<u32>,
    pub(super) instance: Option<Box<Instance<'a>>>,
}

impl<'a> ParsedEntity<'a> {
    /// Adds a component, or replaces it.
    pub(super) fn set(&mut self, value: Value<'a>) {
        match self.components.binary_search_by(|other| other.0.entry.name.cmp(&value.0.entry.name)) {
            Ok(at) => self.components[at] = value,
            Err(at) => self.components.insert(at, value),
        }
    }
}

/// What an entity with the key `prefab` has beyond any other.
#[derive(Default)]
pub(super) struct Instance<'a> {
    pub(super) prefab: Option<String>,
    pub(super) overrides: Vec<Override<'a>>,
    pub(super) place: Place,
}

/// A named prefab.
#[derive(Default)]
pub(super) struct Definition<'a> {
    pub(super) entities: Vec<ParsedEntity<'a>>,
    pub(super) edges: Vec<((Entity, Entity), Value<'a>)>,
    /// Whether it came as a scene. A handle that is none of its entities' is then dead, and not one of the text's.
    pub(super) is_scene: bool,
}

/// The new fields of one value.
pub(super) struct Override<'a> {
    /// As the text spells the value's type.
    pub(super) key: String,
    pub(super) matched: Matched<'a>,
    pub(super) edits: FieldEdits,
    /// The size of the new values.
    pub(super) bytes: usize,
}
