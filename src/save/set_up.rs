//! The set-up that a save records, and what a world takes from it.

use super::document::{Document, Fact};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Content, Entry, Schema};
use crate::state::{SavedKind, SetUp, Setting, States};
use crate::tables::Values;
use crate::value::{Fault, Form, Quota, Rows};
use alloc::{collections::BTreeMap, string::String, vec::Vec};

impl Schema {
    /// What a save records for one type. An adopted type's set-up is passed on as it came.
    fn recorded_set_up(&self, entry: &Entry, states: &States) -> SetUp {
        let own = || entry.state.as_ref().map(|it| it.saved.set_up(states)).unwrap_or_default();
        let adopted = self.adopted_set_up.get(&entry.name).filter(|_| entry.is_adopted);
        adopted
            .copied()
            .unwrap_or_else(own)
            .with_flag(Setting::Declared, entry.kind.role() == SavedKind::Resource)
    }

    /// All that a save of a world records: for the types in order of name, and then for the entity pools.
    pub(super) fn facts<'a>(&'a self, states: &'a States) -> impl Iterator<Item = Fact<&'a str>> {
        let mut declared =
            self.entries.iter().map(|entry| (&entry.name, self.recorded_set_up(entry, states))).peekable();
        // A mod's type that had no values in the adopted save has no entry.
        let unknown = self.adopted_set_up.iter().filter(|(name, _)| self.entry(name).is_none());
        let mut unknown = unknown.map(|(name, &set_up)| (name, set_up)).peekable();
        let types = core::iter::from_fn(move || {
            unknown
                .next_if(|(name, _)| declared.peek().is_none_or(|next| *name < next.0))
                .or_else(|| declared.next())
        });
        let pools = states
            .pools
            .list
            .iter()
            .map(|pool| (pool.name(), Setting::EntityPoolLimit, pool.settings.limit as u32));
        types
            .flat_map(|(name, set_up)| set_up.iter().map(move |(setting, number)| (&**name, setting, number)))
            .chain(pools)
    }

    /// Fails if a world would play a type differently than the game that had this set-up, and cannot take it.
    pub(crate) fn check_set_up(&self, entry: &Entry, set_up: SetUp, states: &States) -> Result<(), Error> {
        let taker = entry.state.as_ref().filter(|it| states.takes_set_up(it.key, entry.is_adopted));
        match taker.and_then(|it| it.saved.missing_call(set_up, states)) {
            Some(call) => {
                Err(Error::MissingSetUp { name: entry.name.clone(), type_name: entry.type_name, call })
            }
            None => Ok(()),
        }
    }
}

/// A save's set-up, by today's names.
#[derive(Default)]
pub(super) struct SavedSetUp {
    /// Whether the save has any record of it. Formats 1 and 2 have none.
    is_recorded: bool,
    pub(super) types: BTreeMap<String, SetUp>,
    /// The limit that each entity pool was built with.
    pub(super) pools: BTreeMap<String, usize>,
}

impl SavedSetUp {
    pub(super) fn new(schema: &Schema, document: &Document<'_>) -> Result<Self, Error> {
        let mut saved = Self { is_recorded: document.set_up.is_some(), ..Self::default() };
        for &(ref name, setting, number) in document.set_up.iter().flatten() {
            if setting == Setting::EntityPoolLimit {
                saved
                    .pools
                    .extend(schema.old_pools.current(name)?.map(|name| (name.into(), number as usize)));
            } else if let Some(name) = schema.old_types.current(name)? {
                let set_up = saved.types.entry(name.into()).or_default();
                *set_up = set_up.with(setting, Some(number));
            }
        }
        Ok(saved)
    }

    pub(super) fn of(&self, entry: &Entry) -> SetUp {
        self.types.get(&entry.name).copied().unwrap_or_default()
    }

    /// Whether the save may be from before the game had this resource.
    pub(super) fn may_predate(&self, entry: &Entry) -> bool {
        !self.of(entry).has(Setting::Declared)
    }

    /// Whether a load leaves an entry's state as the world has it, if the save lacks it. That is so for a resource
    /// which the game has gained since. A pool is emptied all the same, since the handles to its objects are gone.
    pub(super) fn spares(&self, entry: &Entry, states: &States) -> bool {
        let is_pool = entry.state.as_ref().is_some_and(|it| it.saved.set_up(states).has(Setting::Limit));
        entry.kind.role() == SavedKind::Resource
            && self.is_recorded
            && self.may_predate(entry)
            && !entry.is_adopted
            && !is_pool
    }
}

/// A copy of a resource in which every entity is dead, unless it holds no other. A load replaces all entities, so a
/// handle that it left in place could mean any of the save's.
pub(super) fn with_dead_entities(entry: &Entry, states: &States) -> Result<Option<Values>, Fault> {
    if let Content::Made(make) = &entry.content {
        // Nothing can look into a transient value, but a new one has no handle of the old world.
        return entry.saved_in(states).map(|_| entry.make_values(&*make.call, 1)).transpose();
    }
    let Some((codec, saved)) = entry.codec().zip(entry.saved_in(states)) else { return Ok(None) };
    let rules = entry.field_rules(codec, entry.version);
    let (mut bytes, mut holds_entities, quota) = (Vec::new(), false, &mut Quota::unlimited());
    let is_tagged = Form::write_list(Some(&codec.form), &mut bytes, &|out| {
        saved.write(states, &mut |_, value| value(out))
    })?;
    let rows = Rows { bytes: &bytes, count: 1, is_tagged };
    rows.check(codec.shape(), quota, &mut |_, entity| holds_entities |= entity != Entity::DANGLING)?;
    let copy = || codec.decode_under((&rules, None), rows, quota, (Some(&mut |_| Entity::DANGLING), &[]));
    holds_entities.then(copy).transpose()
}
