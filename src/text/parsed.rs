//! What has been read of a text, packed much as the save will hold it.
//!
//! Every method counts what it is given against the limits before it keeps it. The sizes are those of
//! docs/file-format.md. A type is known here by its position in the schema, which is in order of name.

use super::entity::{Definition, ParsedEntity, Value};
use super::model::{ChangesText, DroppedText};
use crate::error::Error;
use crate::handle::{Entity, Key, MAX_SLOTS};
use crate::save::{Encoded, FORMAT, Fact, Progress, StateDoc};
use crate::schema::{Entry, Matched, Schema};
use crate::state::{
    ChangeLists, EdgeLists, Ends, EventCounts, LifecycleEvents, OneValue, PoolDoc, SavedKind, Section,
    SparseEntities, TypedKind, sorted_positions,
};
use crate::support::name::Quoted;
use crate::value::{legacy, within};
use alloc::collections::{BTreeMap, BTreeSet, btree_map};
use alloc::{boxed::Box, format, string::String, vec, vec::Vec};
use core::ops::{Range, RangeInclusive};

/// The bytes of a section's tag and length, and of the first length in its payload.
pub(super) const SECTION: usize = 20;
pub(super) const HANDLE: usize = 8;

const NO_NAMES: &str = "the text spells it without the names of its fields. If that is in hexadecimal, move the key `shapes` \
    to the top of the text. Otherwise give the type a new version and a `migration`";

/// The enabled or the disabled entities, in the order of the text.
#[derive(Default)]
pub(super) struct Rows {
    /// Each entity's id, and the number of its mix.
    pub(super) entities: Vec<(Option<Entity>, u32)>,
    /// The columns of each mix that has rows, by its number.
    pub(super) columns: BTreeMap<u32, Vec<Vec<u8>>>,
    /// Parents and owners are positions in `entities`, since they may have no id yet.
    pub(super) links: Vec<(usize, Entity)>,
    pub(super) lifetimes: Vec<(usize, u32)>,
}

/// A resource, an event channel, a change record or a set.
pub(super) struct ParsedState {
    pub(super) typed_kind: &'static TypedKind,
    pub(super) section: Box<dyn Section>,
    bytes: Vec<u8>,
    /// Kept events go before the ready ones, and pending events after them, wherever the text has them.
    kept: Vec<u8>,
    pending: Vec<u8>,
    /// Where the value of each edge is in `bytes`.
    edge_values: Vec<Range<usize>>,
}

impl ParsedState {
    /// Its section and its values, in the order that a save has. `declared` is its position in the manifest.
    #[inline]
    pub(super) fn finish(self, declared: usize) -> StateDoc<'static> {
        let Self { typed_kind, mut section, bytes, kept: mut values, pending, edge_values } = self;
        if let Some(EdgeLists { edges, by_target }) = section.get_mut() {
            let (by_source, mut new_positions) =
                (sorted_positions(edges, |edge| edge.0), vec![0; edges.len()]);
            values.reserve_exact(bytes.len());
            for (&old, new) in by_source.iter().zip(0..) {
                new_positions[old as usize] = new;
                values.extend_from_slice(&bytes[edge_values[old as usize].clone()]);
            }
            *by_target = sorted_positions(edges, |edge| edge.1);
            by_target.iter_mut().for_each(|at| *at = new_positions[*at as usize]);
            *edges = by_source.iter().map(|&old| edges[old as usize]).collect();
        } else {
            append(&mut values, bytes);
            append(&mut values, pending);
        }
        StateDoc { typed_kind, section, values: Encoded { declared, bytes: values.into(), is_tagged: true } }
    }
}

pub(super) struct Parsed<'a> {
    pub(super) schema: &'a Schema,
    pub(super) progress: &'a Progress,
    /// The types that have values, each with the version that they are in.
    pub(super) valued: BTreeMap<usize, Matched<'a>>,
    /// Each set of components, with a number that counts up as they appear.
    pub(super) mixes: BTreeMap<Vec<usize>, u32>,
    /// The numbers of the mixes in `tables`.
    pub(super) listed: Vec<u32>,
    /// The enabled entities, then the disabled ones.
    pub(super) rows: [Rows; 2],
    pub(super) states: BTreeMap<usize, ParsedState>,
    pub(super) pools: Vec<PoolDoc>,
    pub(super) format: Option<u32>,
    pub(super) game_version: Option<u32>,
    pub(super) set_up: Option<Vec<Fact>>,
    /// The names that mean version 1 where they have no version, as far as their types have others.
    version_1: BTreeSet<String>,
    /// The handles that are said to name no entity.
    pub(super) dead: Vec<Entity>,
    pub(super) ticks: u64,
    pub(super) is_world: bool,
    /// Absent only where a person wrote the text.
    pub(super) slot_count: Option<u32>,
    pub(super) free: Vec<Key>,
    /// The highest slot among the handles that the text's own keys refer to.
    pub(super) highest_named: u32,
    /// A key whose content a merge would ignore.
    pub(super) beyond_a_scene: Option<&'static str>,
    /// The slots of the ids so far.
    pub(super) taken: BTreeSet<u32>,
    /// The stand-ins of the ids of the top level that are names, in the order of the text, and then those of instances.
    pub(super) named: Vec<Entity>,
    /// The slots that those have been given.
    pub(super) new_slots: Option<RangeInclusive<u32>>,
    pub(super) prefabs: BTreeMap<String, Definition<'a>>,
    /// The prefab that is being read, which then takes the entities and the edges.
    pub(super) open_prefab: Option<Definition<'a>>,
    /// The entities of the top level that have a prefab.
    pub(super) instances: Vec<ParsedEntity<'a>>,
    tracked: BTreeSet<usize>,
}

impl<'a> Parsed<'a> {
    #[inline]
    pub(super) fn new(schema: &'a Schema, progress: &'a Progress) -> Self {
        Self {
            schema,
            progress,
            valued: BTreeMap::new(),
            mixes: BTreeMap::new(),
            listed: Vec::new(),
            rows: Default::default(),
            states: BTreeMap::new(),
            pools: Vec::new(),
            format: None,
            game_version: None,
            set_up: None,
            version_1: BTreeSet::new(),
            dead: Vec::new(),
            ticks: 0,
            is_world: false,
            slot_count: None,
            free: Vec::new(),
            highest_named: 0,
            beyond_a_scene: None,
            taken: BTreeSet::new(),
            named: Vec::new(),
            new_slots: None,
            prefabs: BTreeMap::new(),
            open_prefab: None,
            instances: Vec::new(),
            tracked: BTreeSet::new(),
        }
    }

    #[inline]
    fn position(&self, entry: &Entry) -> usize {
        self.schema.position(&entry.name).expect("the entry is the schema's")
    }

    /// The position of the component that a name means, unless it was dropped.
    #[inline]
    pub(super) fn component(&self, name: &str) -> Result<Option<usize>, Error> {
        let entry = self.schema.lookup(name, |entry| entry.reads_role(SavedKind::Component))?;
        Ok(entry.map(|entry| self.position(entry)))
    }

    #[inline]
    pub(super) fn add_version_1(&mut self, name: String) -> Result<(), Error> {
        let entry = self.schema.old_types.current(&name)?.and_then(|name| self.schema.entry(name));
        self.version_1.extend(entry.filter(|entry| entry.version > 1).map(|_| name));
        Ok(())
    }

    #[inline]
    pub(super) fn add_shape(&mut self, name: String, shape: String) -> Result<(), Error> {
        let entry = self.schema.old_types.current(&name)?.and_then(|name| self.schema.entry(name));
        self.progress.notes.shapes.borrow_mut().extend(entry.map(|entry| (entry.name.clone(), shape)));
        Ok(())
    }

    /// Fails if a type has changed since some of its values were written with no names.
    #[inline]
    pub(super) fn check_shapes(&self) -> Result<(), Error> {
        let (shapes, unnamed) =
            (self.progress.notes.shapes.borrow(), self.progress.notes.read_by_position.borrow());
        self.valued.values().filter(|it| unnamed.contains(&it.entry.name)).try_for_each(|matched| {
            let pair = matched.codec.zip(shapes.get(&matched.entry.name));
            match pair.filter(|(codec, saved)| codec.shape().reads(saved, FORMAT).is_err()) {
                Some((_, saved)) => Err(matched.shape_changed(saved, NO_NAMES)),
                None => Ok(()),
            }
        })
    }

    /// Fails if a name, or the text as a whole, could mean either the first version or today's.
    #[inline]
    pub(super) fn check_versions(&self) -> Result<(), Error> {
        if let (None, current @ 2.., true) =
            (self.game_version, self.schema.game.version(), legacy::text_spells_all_out(self.format))
        {
            return Err(Error::corrupt(format_args!(
                "the game has several versions; add the key `game_version` at the top of the text, with {current} if it is \
                 in today's form, or with the version that it is to be upgraded from"
            )));
        }
        let bare = self.progress.notes.bare_names.borrow();
        match bare
            .iter()
            .find(|(name, _)| legacy::text_spells_all_out(self.format) && !self.version_1.contains(*name))
        {
            Some((name, (place, current))) => Err(Error::corrupt(format_args!(
                "{place}`{name}` has several versions; write `{name}@{current}` if its values are in today's form, or \
                 `{name}@1` if they are in the first and are to be migrated"
            ))),
            None => Ok(()),
        }
    }

    /// Notes a handle, so that no entity without an id is given its slot.
    #[inline]
    pub(super) fn mention(&mut self, entity: Entity) {
        if entity.0.index() as usize <= MAX_SLOTS {
            self.highest_named = self.highest_named.max(entity.0.index());
        }
    }

    /// Notes the version of a value's type, and gives its position.
    #[inline]
    fn admit(&mut self, matched: Matched<'a>) -> Result<usize, Error> {
        let position = self.position(matched.entry);
        let (name, other) = (&matched.entry.name, matched.version);
        match self.valued.entry(position).or_insert(matched).version {
            version if version == other => Ok(position),
            version => {
                Err(Error::corrupt(format_args!("`{name}` is given at two versions, {version} and {other}")))
            }
        }
    }

    /// The number of a mix, which is given as ascending positions.
    #[inline]
    pub(super) fn mix(&mut self, mut types: Vec<usize>) -> Result<u32, Error> {
        let number = self.mixes.len();
        types.shrink_to_fit();
        match self.mixes.entry(types) {
            btree_map::Entry::Occupied(known) => Ok(*known.get()),
            btree_map::Entry::Vacant(new) => {
                within(number as u64 + 1, self.progress.limits.tables.min(u32::MAX.into()), "tables")?;
                let columns = new.key().iter().map(|&at| SECTION + self.schema.entries[at].name.len());
                self.progress.spend(SECTION + columns.sum::<usize>())?;
                Ok(*new.insert(number as u32))
            }
        }
    }

    /// Counts one more slot, live or free.
    #[inline]
    pub(super) fn spend_slot(&self) -> Result<(), Error> {
        let live: usize = self.rows.iter().map(|rows| rows.entities.len()).sum();
        self.progress.check_entities(live + self.free.len() + 1)?;
        self.progress.spend(HANDLE)
    }

    #[inline]
    pub(super) fn add_entity(&mut self, entity: ParsedEntity<'a>) -> Result<(), Error> {
        if let Some(waiting) = match &mut self.open_prefab {
            Some(prefab) => Some(&mut prefab.entities),
            None => Some(&mut self.instances).filter(|_| entity.instance.is_some()),
        } {
            self.progress.check_entities(waiting.len() + 1)?;
            waiting.push(entity);
            return self.progress.spend(HANDLE);
        }
        self.spend_slot()?;
        let types = entity.components.iter().map(|value| self.admit(value.0)).collect::<Result<_, _>>()?;
        let mix = self.mix(types)?;
        let rows = &mut self.rows[usize::from(entity.disabled == Some(true))];
        let row = rows.entities.len();
        rows.entities.push((entity.id, mix));
        let columns = rows.columns.entry(mix).or_insert_with(|| vec![Vec::new(); entity.components.len()]);
        columns.iter_mut().zip(entity.components).for_each(|(column, (_, bytes))| append(column, bytes));
        rows.links.extend(entity.children.into_iter().map(|child| (row, child)));
        if let Some(ticks) = entity.lifetime {
            self.progress.spend(HANDLE + 4)?;
            rows.lifetimes.push((row, ticks));
        }
        Ok(())
    }

    /// What has been read of the type at this position. `S` is the section of its kind.
    #[inline]
    fn state<S: Section + Default>(&mut self, position: usize) -> &mut ParsedState {
        self.states.entry(position).or_insert_with(|| {
            // A component may be in the text as the other of its two kinds.
            let section: Box<dyn Section> = Box::<S>::default();
            let typed_kind =
                TypedKind::usual(match (section.get::<SparseEntities>(), section.get::<ChangeLists>()) {
                    (Some(_), _) => SavedKind::Sparse,
                    (_, Some(_)) => SavedKind::Component,
                    _ => self.schema.entries[position].kind,
                });
            let [bytes, kept, pending] = Default::default();
            ParsedState { typed_kind, section, bytes, kept, pending, edge_values: Vec::new() }
        })
    }

    /// Whether the text has a type's values under its key `sparse`.
    #[inline]
    pub(super) fn lists_as_sparse(&self, entry: &Entry) -> bool {
        self.states
            .get(&self.position(entry))
            .is_some_and(|state| state.section.get::<SparseEntities>().is_some())
    }

    /// Notes the id of an entity, and fails if another has it.
    #[inline]
    pub(super) fn add_id(&mut self, id: Entity) -> Result<(), Error> {
        let mistake = match self.progress.notes.names.borrow_mut().get_mut(&id) {
            Some(name) if name.is_an_id => {
                format!("the id `{}` is given twice; give each entity its own", Quoted(&name.text))
            }
            Some(name) => {
                name.is_an_id = true;
                self.named.extend(self.open_prefab.is_none().then_some(id));
                return Ok(());
            }
            None if self.open_prefab.is_some() => {
                format!("an id in a prefab must be a name such as \"body\", and not {id}")
            }
            None if self.taken.insert(id.0.index()) => return Ok(()),
            None => format!(
                "the slot of {id} is listed twice; give each entity its own number before the `v`, or no `id`"
            ),
        };
        Err(Error::corrupt(mistake))
    }

    /// Adds a resource or an event.
    #[inline]
    pub(super) fn add_value(&mut self, (matched, bytes): Value<'a>, is_pending: bool) -> Result<(), Error> {
        let position = self.admit(matched)?;
        let state = match matched.entry.kind {
            SavedKind::Event => self.state::<EventCounts>(position),
            _ => self.state::<OneValue>(position),
        };
        if let Some(EventCounts { ready, pending, .. }) = state.section.get_mut::<EventCounts>() {
            *if is_pending { pending } else { ready } += 1;
        }
        append(if is_pending { &mut state.pending } else { &mut state.bytes }, bytes);
        Ok(())
    }

    #[inline]
    pub(super) fn add_kept_event(&mut self, age: u32, (matched, bytes): Value<'a>) -> Result<(), Error> {
        let (position, progress) = (self.admit(matched)?, self.progress);
        let state = self.state::<EventCounts>(position);
        if let Some(EventCounts { kept, .. }) = state.section.get_mut::<EventCounts>()
            && !kept.add_to_youngest(age)
        {
            progress.spend(size_of::<u32>() + size_of::<u64>())?;
            kept.push((age, 1));
        }
        append(&mut state.kept, bytes);
        Ok(())
    }

    /// An age of 0 is that of a pending event.
    #[inline]
    pub(super) fn add_lifecycle_event(
        &mut self,
        age: u32,
        ends: Ends,
        (matched, bytes): Value<'a>,
    ) -> Result<(), Error> {
        let (position, progress) = (self.admit(matched)?, self.progress);
        progress.spend(2 * HANDLE)?;
        [ends.0].into_iter().chain(ends.1).for_each(|entity| self.mention(entity));
        let state = self.state::<LifecycleEvents>(position);
        if let Some(LifecycleEvents { counts: EventCounts { kept, ready, pending }, ends: all }) =
            state.section.get_mut()
        {
            match (age, *ready, *pending) {
                (0, ..) => *pending += 1,
                (1, _, 0) => *ready += 1,
                (2.., 0, 0) if kept.add_to_youngest(age) => {}
                (2.., 0, 0) => {
                    progress.spend(size_of::<u32>() + size_of::<u64>()).map(|()| kept.push((age, 1)))?
                }
                _ => return Err(Error::corrupt("the events of one type must come oldest first")),
            }
            all.push(ends);
        }
        append(&mut state.bytes, bytes);
        Ok(())
    }

    #[inline]
    pub(super) fn add_dropped_events(
        &mut self,
        DroppedText { event, count }: DroppedText,
    ) -> Result<(), Error> {
        let entry = self
            .schema
            .lookup(&event, |entry| matches!(entry.kind, SavedKind::Event | SavedKind::LifecycleEvent))?;
        let Some(position) = entry.filter(|_| count > 0).map(|entry| self.position(entry)) else {
            return Ok(());
        };
        let counts = match self.schema.entries[position].kind {
            SavedKind::Event => self.state::<EventCounts>(position).section.get_mut(),
            _ => self
                .state::<LifecycleEvents>(position)
                .section
                .get_mut()
                .map(|LifecycleEvents { counts, .. }| counts),
        };
        if let Some(EventCounts { kept, .. }) = counts
            && core::mem::replace(&mut kept.dropped, count) != 0
        {
            return Err(Error::corrupt(format_args!("the dropped `{event}` events are given twice")));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn add_edge(
        &mut self,
        edge: (Entity, Entity),
        (matched, bytes): Value<'a>,
    ) -> Result<(), Error> {
        self.progress.spend(3 * HANDLE)?;
        if let Some(prefab) = &mut self.open_prefab {
            prefab.edges.push((edge, (matched, bytes)));
            return Ok(());
        }
        let position = self.admit(matched)?;
        self.mention(edge.0);
        self.mention(edge.1);
        let state = self.state::<EdgeLists>(position);
        if let Some(lists) = state.section.get_mut::<EdgeLists>() {
            lists.edges.push(edge);
        }
        state.edge_values.push(state.bytes.len()..state.bytes.len() + bytes.len());
        append(&mut state.bytes, bytes);
        Ok(())
    }

    /// Adds an entry of the list `last_tick` or `sparse`, whose values go to their types' states.
    #[inline]
    pub(super) fn add_values_of(&mut self, entity: ParsedEntity<'a>, list: &str) -> Result<(), Error> {
        let id = entity.id.ok_or_else(|| Error::corrupt(format_args!("an entry of `{list}` has no `id`")))?;
        self.mention(id);
        for (matched, bytes) in entity.components {
            let (position, progress) = (self.admit(matched)?, self.progress);
            let state = match list {
                "sparse" => self.state::<SparseEntities>(position),
                _ => self.state::<ChangeLists>(position),
            };
            let owners = match list {
                "sparse" => state.section.get_mut().map(|SparseEntities(owners)| owners),
                _ => state.section.get_mut().map(|ChangeLists { seen, .. }| seen),
            };
            if let Some(owners) = owners {
                progress.check_entities(owners.len() + 1)?;
                progress.spend(HANDLE)?;
                owners.push(id);
            }
            append(&mut state.bytes, bytes);
        }
        Ok(())
    }

    /// Adds lists whose handles have been counted.
    #[inline]
    pub(super) fn add_changes(&mut self, changes: ChangesText) -> Result<(), Error> {
        let ChangesText { component, added, changed, removed } = changes;
        let Some(position) = self.component(&component)? else {
            // The save will not hold the changes of a dropped type.
            let unused = (added.len() + changed.len() + removed.len()) * HANDLE;
            self.progress.bytes.update(|bytes| bytes - unused as u64);
            return Ok(());
        };
        if !self.tracked.insert(position) {
            let name = &self.schema.entries[position].name;
            return Err(Error::corrupt(format_args!("the changes of `{name}` are given twice")));
        }
        if let Some(lists) = self.state::<ChangeLists>(position).section.get_mut::<ChangeLists>() {
            (lists.added, lists.changed, lists.removed) = (added, changed, removed);
        }
        Ok(())
    }
}

/// Moves the bytes if it can, so that one large value is not held twice.
#[inline]
pub(super) fn append(column: &mut Vec<u8>, bytes: Vec<u8>) {
    if column.is_empty() { *column = bytes } else { column.extend(bytes) }
}
