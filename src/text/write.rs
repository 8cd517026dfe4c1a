//! From a save to its text form.

use super::model::{ChangesText, DroppedText, PoolText, SettingText, SlotsText, TEXT_FORMAT};
use super::write_value::{Owner, write_value};
use crate::error::Error;
use crate::handle::Entity;
use crate::save::{Document, SavedEntities, ValueReader};
use crate::schema::{Matched, Schema};
use crate::state::{
    CHANGES, ChangeLists, EVENTS, EdgeLists, Ends, EventCounts, LIFECYCLE, LifecycleEvents, Links, PoolDocs,
    RELATIONS, RESOURCES, SPARSE, Section, SparseEntities, TicksLeft, oldest_first,
};
use crate::support::sequence::Sequence;
use crate::tables::Values;
use crate::value::Fault;
use alloc::{collections::BTreeMap, collections::BTreeSet, vec::Vec};
use core::ops::Range;
use serde::Serialize;
use serde::ser::{SerializeMap, SerializeStruct, Serializer};

type Column<'a> = (Matched<'a>, Values);

struct Text<'a> {
    document: Document<'a>,
    /// The decoded columns of each of the document's tables.
    tables: Vec<Vec<Column<'a>>>,
    /// The decoded states, each with its position in the document.
    states: Vec<(usize, Column<'a>)>,
    children: BTreeMap<Entity, Vec<Entity>>,
    lifetimes: BTreeMap<Entity, u32>,
    /// The handles in its values that name none of its entities.
    dead: Vec<Entity>,
}

impl Schema {
    /// A save in a form that people can read and edit: entities with named components. Give the
    /// result to any self-describing serde format, and read it back with
    /// [`from_text`](Self::from_text).
    ///
    /// A value that one of JSON, RON, TOML, MessagePack and CBOR would lose is spelt in
    /// another way, which all of them hold. If a serializer refuses a value, its error names the entity and the
    /// component.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load).
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<u32>("health");
    /// let mut world = World::new();
    /// let ship = world.spawn((10_u32,));
    ///
    /// let json = serde_json::to_string(&schema.to_text(&schema.save(&world)?)?)?;
    /// let json = json.replace(r#""health":10"#, r#""health":99"#);
    ///
    /// let mut reader = serde_json::Deserializer::from_str(&json);
    /// let save = schema.from_text(&mut reader)?;
    /// reader.end()?;
    /// schema.load(&mut world, &save)?;
    /// assert_eq!(world.get::<u32>(ship), Some(&99));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn to_text<'a>(&'a self, save: &'a [u8]) -> Result<impl Serialize + use<'a>, Error> {
        self.validate()?;
        let document = Document::parse(save, &self.limits)?;
        let (entities, mut dead) = (SavedEntities::validate(&document)?, BTreeSet::new());
        let mut note_dead = |entity: Entity| {
            dead.extend((entities.number(entity).is_none() && entity != Entity::DANGLING).then_some(entity));
            entity
        };
        let mut reader = ValueReader::new(self, &document, self.limits);
        reader.remap = Some(&mut note_dead);
        let (mut tables, mut states) = (Vec::new(), Vec::new());
        for table in &document.tables {
            let columns = table.columns.iter().map(|column| reader.decode(column, table.entities.len()));
            tables.push(columns.filter_map(Result::transpose).collect::<Result<_, Error>>()?);
        }
        for (at, state) in document.states.iter().enumerate() {
            let column = reader.decode(&state.values, state.section.count())?;
            if let Some((Matched { entry, .. }, _)) = column
                && ![&RESOURCES, &EVENTS, &CHANGES, &SPARSE, &RELATIONS, &LIFECYCLE]
                    .contains(&state.typed_kind)
            {
                return Err(
                    entry.error(Fault::new(format_args!("a text cannot hold {}", state.typed_kind.noun)))
                );
            }
            states.extend(
                column
                    .filter(|(it, _)| {
                        it.entry.state.is_some() || it.entry.is_retired() || state.typed_kind == &SPARSE
                    })
                    .map(|column| (at, column)),
            );
        }
        let mut children: BTreeMap<Entity, Vec<Entity>> = BTreeMap::new();
        document
            .built_in::<Links>()
            .0
            .iter()
            .for_each(|&(parent, child)| children.entry(parent).or_default().push(child));
        let lifetimes = document.built_in::<TicksLeft>().0.iter().copied().collect();
        Ok(Text { document, tables, states, children, lifetimes, dead: dead.into_iter().collect() })
    }
}

/// A map from names to values, each given as a column and a row.
struct Named<'t, 'a>(Owner, Vec<(&'t Column<'a>, usize)>);

impl<'t, 'a> Named<'t, 'a> {
    fn one(owner: Owner, column: &'t Column<'a>, row: usize) -> Self {
        Self(owner, alloc::vec![(column, row)])
    }
}

impl Serialize for Named<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_readable = serializer.is_human_readable();
        let mut map = serializer.serialize_map(Some(self.1.len()))?;
        for &((matched, values), row) in &self.1 {
            write_value(&mut map, is_readable, self.0, *matched, values, row)?;
        }
        map.end()
    }
}

/// Some rows of each type of event. They are written one by one, since a small save can hold many.
struct Events<'t, 'a>(Vec<(&'t Column<'a>, Range<usize>)>);

impl Serialize for Events<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = || self.0.iter().flat_map(|(column, rows)| rows.clone().map(|row| (*column, row)));
        Sequence(|| rows().map(|(column, row)| Named::one(Owner::Event, column, row))).serialize(serializer)
    }
}

/// A struct that leaves some fields out. A binary format can write a struct as the list of its fields,
/// where a missing one would shift the others, so it is given a map.
enum Partial<S: Serializer> {
    Struct(S::SerializeStruct),
    Map(S::SerializeMap),
}

impl<S: Serializer> Partial<S> {
    fn start(serializer: S, name: &'static str, len: usize) -> Result<Self, S::Error> {
        match serializer.is_human_readable() {
            false => serializer.serialize_map(Some(len)).map(Self::Map),
            true => serializer.serialize_struct(name, len).map(Self::Struct),
        }
    }

    fn field(&mut self, key: &'static str, value: &impl Serialize) -> Result<(), S::Error> {
        match self {
            Self::Struct(out) => out.serialize_field(key, value),
            Self::Map(out) => out.serialize_entry(key, value),
        }
    }

    fn optional(&mut self, key: &'static str, value: Option<impl Serialize>) -> Result<(), S::Error> {
        value.map_or(Ok(()), |value| self.field(key, &value))
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        match self {
            Self::Struct(out) => out.end(),
            Self::Map(out) => out.end(),
        }
    }
}

struct EntityText<'t, 'a> {
    id: Entity,
    components: Named<'t, 'a>,
    disabled: bool,
    children: Option<&'t Vec<Entity>>,
    lifetime: Option<u32>,
}

impl Serialize for EntityText<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let extras = usize::from(self.disabled)
            + usize::from(self.children.is_some())
            + usize::from(self.lifetime.is_some());
        let mut out = Partial::start(serializer, "Entity", 2 + extras)?;
        out.field("id", &self.id)?;
        out.field("components", &self.components)?;
        out.optional("disabled", self.disabled.then_some(true))?;
        out.optional("children", self.children)?;
        out.optional("lifetime", self.lifetime)?;
        out.end()
    }
}

/// The kept events: for each tick of each type, its age and its rows.
struct KeptEvents<'t, 'a>(Vec<(&'t Column<'a>, u32, Range<usize>)>);

#[derive(Serialize)]
struct KeptText<'t, 'a> {
    age: u32,
    event: Named<'t, 'a>,
}

impl Serialize for KeptEvents<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows =
            || self.0.iter().flat_map(|(column, age, rows)| rows.clone().map(|row| (*column, *age, row)));
        let kept = |(column, age, row)| KeptText { age, event: Named::one(Owner::Event, column, row) };
        Sequence(|| rows().map(kept)).serialize(serializer)
    }
}

struct LifecycleText<'t, 'a> {
    age: u32,
    ends: Ends,
    event: Named<'t, 'a>,
}

impl Serialize for LifecycleText<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = Partial::start(serializer, "Lifecycle", 3 + self.ends.1.iter().len())?;
        out.field("age", &self.age)?;
        out.field("entity", &self.ends.0)?;
        out.optional("target", self.ends.1)?;
        out.field("event", &self.event)?;
        out.end()
    }
}

#[derive(Serialize)]
struct EdgeText<'t, 'a> {
    source: Entity,
    target: Entity,
    relation: Named<'t, 'a>,
}

impl<'t, 'a> EntityText<'t, 'a> {
    /// An entry that gives one value for each of these entities.
    fn one_each(entities: &'t [Entity], column: &'t Column<'a>) -> impl Iterator<Item = Self> {
        entities.iter().enumerate().map(move |(row, &id)| {
            let components = Named::one(Owner::Entity(id), column, row);
            Self { id, components, disabled: false, children: None, lifetime: None }
        })
    }
}

fn filled<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

impl<'a> Text<'a> {
    fn entities(&self) -> impl Iterator<Item = EntityText<'_, 'a>> {
        self.document.tables.iter().zip(&self.tables).flat_map(move |(table, columns)| {
            table.entities.iter().enumerate().map(move |(row, &id)| EntityText {
                id,
                components: Named(Owner::Entity(id), columns.iter().map(|column| (column, row)).collect()),
                disabled: row >= table.enabled,
                children: self.children.get(&id),
                lifetime: self.lifetimes.get(&id).copied(),
            })
        })
    }
}

/// A text's states, sorted under its keys.
#[derive(Default)]
struct Keys<'t, 'a> {
    resources: Vec<(&'t Column<'a>, usize)>,
    sparse: Vec<EntityText<'t, 'a>>,
    relations: Vec<EdgeText<'t, 'a>>,
    dropped_events: Vec<DroppedText>,
    kept_events: Vec<(&'t Column<'a>, u32, Range<usize>)>,
    events: Vec<(&'t Column<'a>, Range<usize>)>,
    pending_events: Vec<(&'t Column<'a>, Range<usize>)>,
    lifecycle: Vec<LifecycleText<'t, 'a>>,
    changes: Vec<ChangesText>,
    last_tick: Vec<EntityText<'t, 'a>>,
}

impl<'t, 'a> Keys<'t, 'a> {
    #[inline]
    fn add(&mut self, section: &'t dyn Section, column: &'t Column<'a>) {
        let name = || column.0.entry.name.clone();
        if let Some(EventCounts { kept, ready, pending }) = section.get::<EventCounts>() {
            let mut end = 0;
            let mut take = |count: usize| {
                end += count;
                end - count..end
            };
            self.dropped_events
                .extend((kept.dropped > 0).then(|| DroppedText { event: name(), count: kept.dropped }));
            self.kept_events.extend(kept.ages().map(|(age, count)| (column, age, take(count))));
            self.events.extend((*ready > 0).then(|| (column, take(*ready))));
            self.pending_events.extend((*pending > 0).then(|| (column, take(*pending))));
        } else if let Some(LifecycleEvents { counts: EventCounts { kept, ready, pending }, ends }) =
            section.get()
        {
            self.dropped_events
                .extend((kept.dropped > 0).then(|| DroppedText { event: name(), count: kept.dropped }));
            let ticks = kept.ages().chain([(1, *ready), (0, *pending)]);
            let events =
                ticks.flat_map(|(age, count)| core::iter::repeat_n(age, count)).zip(ends).enumerate();
            self.lifecycle.extend(events.map(|(row, (age, &ends))| LifecycleText {
                age,
                ends,
                event: Named::one(Owner::Event, column, row),
            }));
        } else if let Some(lists) = section.get::<ChangeLists>() {
            let [added, changed, removed] = [&lists.added, &lists.changed, &lists.removed].map(Vec::clone);
            self.changes.push(ChangesText { component: name(), added, changed, removed });
            self.last_tick.extend(EntityText::one_each(&lists.seen, column));
        } else if let Some(SparseEntities(entities)) = section.get() {
            self.sparse.extend(EntityText::one_each(entities, column));
        } else if let Some(lists) = section.get::<EdgeLists>() {
            let order = oldest_first(lists).expect("the save has been validated");
            self.relations.extend(order.into_iter().map(|row| {
                let (source, target) = lists.edges[row as usize];
                EdgeText {
                    source,
                    target,
                    relation: Named::one(Owner::Edge(source, target), column, row as usize),
                }
            }));
        } else {
            self.resources.push((column, 0));
        }
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys = Keys::default();
        self.states.iter().for_each(|(at, column)| keys.add(&*self.document.states[*at].section, column));
        let Keys {
            resources,
            sparse,
            relations,
            dropped_events,
            kept_events,
            events,
            pending_events,
            lifecycle,
            changes,
            last_tick,
        } = keys;
        let pools = self.document.built_in::<PoolDocs>().0.iter();
        let pools = pools.map(|it| PoolText {
            name: it.name.clone(),
            limit: it.limit as u32,
            members: it.members.clone(),
        });
        let pools: Vec<PoolText> = pools.collect();
        let world = self.document.world.as_ref();
        let slots = world.map(|it| SlotsText { count: self.document.slots() as u32, free: it.free.clone() });
        // A reader puts the unlisted tables that have no enabled entity last. That is the order of most scenes.
        let lists_tables = world.is_some() || !self.document.tables.is_sorted_by_key(|it| it.enabled == 0);
        let tables =
            self.tables.iter().map(|columns| columns.iter().map(|it| &it.0.entry.name).collect::<Vec<_>>());

        let valued = self.tables.iter().flatten().chain(self.states.iter().map(|(_, column)| column));
        let shapes: BTreeMap<&str, &str> = valued
            .clone()
            .map(|(it, _)| (&*it.entry.name, it.codec.map_or("", |codec| codec.shape().text())))
            .collect();
        let set_up = self.document.set_up.as_ref().map(|facts| {
            Vec::from_iter(facts.iter().map(|&(ref name, setting, value)| SettingText {
                name,
                setting: setting.name(),
                value,
            }))
        });
        let at_version_1 = valued.filter(|(it, _)| it.codec.is_some() && it.version == 1);
        let version_1 = Vec::from_iter(at_version_1.map(|(it, _)| &it.entry.name).collect::<BTreeSet<_>>());

        let lens = [
            version_1.len(),
            shapes.len(),
            set_up.iter().len(),
            self.dead.len(),
            resources.len(),
            sparse.len(),
            relations.len(),
            dropped_events.len(),
            kept_events.len(),
            events.len(),
            pending_events.len(),
            lifecycle.len(),
            pools.len(),
            changes.len(),
            last_tick.len(),
            usize::from(lists_tables),
        ];
        let fields = 3 + lens.iter().filter(|&&len| len > 0).count() + 2 * usize::from(world.is_some());
        let mut out = Partial::start(serializer, "World", fields)?;
        out.field("format", &TEXT_FORMAT)?;
        out.field("game_version", &self.document.game_version)?;
        out.optional("version_1", filled(version_1))?;
        out.optional("shapes", Some(shapes).filter(|shapes| !shapes.is_empty()))?;
        out.optional("dead", Some(&self.dead).filter(|dead| !dead.is_empty()))?;
        out.optional("ticks", world.map(|world| world.ticks))?;
        out.optional("resources", filled(resources).map(|values| Named(Owner::Resource, values)))?;
        out.field("entities", &Sequence(|| self.entities()))?;
        out.optional("sparse", filled(sparse))?;
        out.optional("relations", filled(relations))?;
        out.optional("dropped_events", filled(dropped_events))?;
        out.optional("kept_events", filled(kept_events).map(KeptEvents))?;
        out.optional("events", filled(events).map(Events))?;
        out.optional("pending_events", filled(pending_events).map(Events))?;
        out.optional("lifecycle", filled(lifecycle))?;
        out.optional("pools", filled(pools))?;
        out.optional("changes", filled(changes))?;
        out.optional("last_tick", filled(last_tick))?;
        out.optional("set_up", set_up)?;
        out.optional("tables", lists_tables.then(|| tables.collect::<Vec<_>>()))?;
        out.optional("slots", slots)?;
        out.end()
    }
}
