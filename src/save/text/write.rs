//! From a save to its text form.

use super::model::{ChangesText, HEX, PoolText, SlotsText};
use crate::error::Error;
use crate::handle::Entity;
use crate::save::format::{Document, FORMAT, SavedEntities};
use crate::save::values::ValueReader;
use crate::schema::codec::is_awkward;
use crate::schema::{GlobalHeader, Matched, Schema, Values};
use crate::support::sequence::Sequence;
use alloc::{collections::BTreeMap, format, string::String, vec::Vec};
use serde::ser::{self, Serialize, SerializeMap, SerializeStruct, Serializer};

type Column<'a> = (Matched<'a>, Values);

struct Text<'a> {
    document: Document<'a>,
    /// The decoded columns of each of the document's tables.
    tables: Vec<Vec<Column<'a>>>,
    /// The decoded globals, each with its position in the document.
    globals: Vec<(usize, Column<'a>)>,
    children: BTreeMap<Entity, Vec<Entity>>,
    lifetimes: BTreeMap<Entity, u32>,
}

impl Schema {
    /// A save in a form that people can read and edit: entities with named components. Give the
    /// result to any self-describing serde format, and read it back with
    /// [`from_text`](Self::from_text).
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
        SavedEntities::validate(&document)?;
        let mut reader = ValueReader::new(self, &document);
        let (mut tables, mut globals) = (Vec::new(), Vec::new());
        for table in &document.tables {
            let columns =
                table.columns.iter().map(|column| reader.decode(column, table.entities.len(), true));
            tables.push(columns.filter_map(Result::transpose).collect::<Result<_, Error>>()?);
        }
        for (at, (header, global)) in document.globals.iter().enumerate() {
            let column = reader.decode(global, header.count(), header.is_backed())?;
            globals.extend(
                column.filter(|(matched, _)| matched.entry.global.is_some()).map(|column| (at, column)),
            );
        }
        let mut children: BTreeMap<Entity, Vec<Entity>> = BTreeMap::new();
        document
            .attached
            .links
            .iter()
            .for_each(|&(parent, child)| children.entry(parent).or_default().push(child));
        let lifetimes = document.attached.lifetimes.iter().copied().collect();
        Ok(Text { document, tables, globals, children, lifetimes })
    }
}

/// A map from names to values, each given as a column and a row.
struct Named<'t, 'a>(Vec<(&'t Column<'a>, usize)>);

impl Serialize for Named<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        for &((Matched { entry, version, codec }, values), row) in &self.0 {
            let Some(codec) = codec else {
                map.serialize_entry(&entry.name, &())?;
                continue;
            };
            let key = if *version == 1 { entry.name.clone() } else { format!("{}@{version}", entry.name) };
            let (value, mut bytes) = ((codec.value)(&**values, row), Vec::new());
            if is_awkward(value, &mut bytes).map_err(ser::Error::custom)? {
                let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                map.serialize_entry(&(key + HEX), &digits)?;
            } else {
                map.serialize_entry(&key, value)?;
            }
        }
        map.end()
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
        let mut out = serializer.serialize_struct("Entity", 2 + extras)?;
        out.serialize_field("id", &self.id)?;
        out.serialize_field("components", &self.components)?;
        optional(&mut out, "disabled", self.disabled.then_some(true))?;
        optional(&mut out, "children", self.children)?;
        optional(&mut out, "lifetime", self.lifetime)?;
        out.end()
    }
}

fn optional<S: SerializeStruct>(
    out: &mut S,
    key: &'static str,
    value: Option<impl Serialize>,
) -> Result<(), S::Error> {
    value.map_or(Ok(()), |value| out.serialize_field(key, &value))
}

fn filled<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

impl<'a> Text<'a> {
    fn entities(&self) -> impl Iterator<Item = EntityText<'_, 'a>> {
        self.document.tables.iter().zip(&self.tables).flat_map(move |(table, columns)| {
            table.entities.iter().enumerate().map(move |(row, &id)| EntityText {
                id,
                components: Named(columns.iter().map(|column| (column, row)).collect()),
                disabled: row >= table.enabled,
                children: self.children.get(&id),
                lifetime: self.lifetimes.get(&id).copied(),
            })
        })
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut resources, mut events, mut pending_events) = (Vec::new(), Vec::new(), Vec::new());
        let (mut changes, mut last_tick) = (Vec::new(), Vec::new());
        for (at, column) in &self.globals {
            let one = |row| Named(alloc::vec![(column, row)]);
            match &self.document.globals[*at].0 {
                GlobalHeader::Resource => resources.push((column, 0)),
                &GlobalHeader::Events { ready, pending } => {
                    events.extend((0..ready).map(one));
                    pending_events.extend((ready..ready + pending).map(one));
                }
                GlobalHeader::Changes(lists) => {
                    let [added, changed, removed, seen] = lists.all().map(Vec::clone);
                    changes.push(ChangesText {
                        component: column.0.entry.name.clone(),
                        added,
                        changed,
                        removed,
                    });
                    last_tick.extend(seen.into_iter().enumerate().map(|(row, id)| EntityText {
                        id,
                        components: one(row),
                        disabled: false,
                        children: None,
                        lifetime: None,
                    }));
                }
            }
        }
        let pools = self.document.attached.pools.iter();
        let pools = pools.map(|it| PoolText {
            name: it.name.clone(),
            limit: it.limit as u32,
            members: it.members.clone(),
        });
        let pools: Vec<PoolText> = pools.collect();
        let world = self.document.world.as_ref();
        let live: usize = self.document.tables.iter().map(|table| table.entities.len()).sum();
        let slots = world.map(|it| SlotsText {
            count: Some((live + it.free.len() + it.retired.len()) as u32),
            free: it.free.clone(),
        });
        let tables =
            self.tables.iter().map(|columns| columns.iter().map(|it| &it.0.entry.name).collect::<Vec<_>>());

        let lens = [
            resources.len(),
            events.len(),
            pending_events.len(),
            pools.len(),
            changes.len(),
            last_tick.len(),
        ];
        let fields = 2 + lens.iter().filter(|&&len| len > 0).count() + 3 * usize::from(world.is_some());
        let mut out = serializer.serialize_struct("World", fields)?;
        out.serialize_field("format", &FORMAT)?;
        optional(&mut out, "ticks", world.map(|world| world.ticks))?;
        optional(&mut out, "resources", filled(resources).map(Named))?;
        out.serialize_field("entities", &Sequence(|| self.entities()))?;
        optional(&mut out, "events", filled(events))?;
        optional(&mut out, "pending_events", filled(pending_events))?;
        optional(&mut out, "pools", filled(pools))?;
        optional(&mut out, "changes", filled(changes))?;
        optional(&mut out, "last_tick", filled(last_tick))?;
        optional(&mut out, "tables", world.map(|_| tables.collect::<Vec<_>>()))?;
        optional(&mut out, "slots", slots)?;
        out.end()
    }
}
