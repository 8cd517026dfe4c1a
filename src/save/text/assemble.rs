//! From parsed text to a document: entities are sorted into tables, and values into columns.

use super::model::SlotsText;
use super::parsed::{Parsed, ParsedEntity, Value};
use crate::error::Error;
use crate::handle::{Entity, Key, MAX_SLOTS};
use crate::save::format::{Document, Encoded, TableDoc, WorldDoc};
use crate::schema::codec::{Allowance, Decoder};
use crate::schema::{Declared, Entry, GlobalHeader, Matched, SavedKind, Schema};
use crate::world::{ChangeLists, PoolDoc};
use alloc::{collections::BTreeMap, vec, vec::Vec};

/// How many more slots than it lists a text may leave out, such as those of deleted entities.
const MAX_GAP: usize = 1 << 14;

/// The types that a text uses, by name, each with its position in the manifest.
struct Manifest<'a>(BTreeMap<&'a str, (Matched<'a>, usize)>);

impl<'a> Manifest<'a> {
    /// Types that are only `named`, with no values, get their current version.
    fn new(
        valued: impl Iterator<Item = Matched<'a>>,
        named: impl Iterator<Item = &'a Entry>,
    ) -> Result<Self, Error> {
        let mut types = BTreeMap::new();
        for matched in valued {
            let name = &*matched.entry.name;
            let (Matched { version, .. }, _) = *types.entry(name).or_insert((matched, 0));
            if version != matched.version {
                let other = matched.version;
                return Err(Error::corrupt(format_args!(
                    "`{name}` is given at two versions, {version} and {other}"
                )));
            }
        }
        for entry in named {
            types
                .entry(&*entry.name)
                .or_insert((Matched { entry, version: entry.version, codec: entry.codec() }, 0));
        }
        types.values_mut().enumerate().for_each(|(at, (_, position))| *position = at);
        Ok(Self(types))
    }

    fn position(&self, entry: &Entry) -> usize {
        self.0[&*entry.name].1
    }

    fn declared(&self) -> impl Iterator<Item = Declared> {
        self.0.values().map(|(Matched { entry, version, codec }, _)| Declared {
            name: entry.name.clone(),
            kind: entry.kind,
            version: *version,
            shape: codec.map(|codec| codec.shape.clone()).unwrap_or_default(),
        })
    }
}

impl Schema {
    /// The highest slot that the text has used. Where a person has left ids or the count of slots
    /// out, that includes the slots of dead handles, so that no new entity answers to one.
    #[inline]
    fn highest_slot(&self, text: &Parsed<'_>) -> Result<u32, Error> {
        let count = text.slots.as_ref().map(|slots| slots.count);
        let free = text.slots.iter().flat_map(|slots| &slots.free).copied();
        let listed = text.entities.iter().filter_map(|entity| Some(entity.id?.0)).chain(free);
        let mut highest = listed.map(Key::index).chain(count.flatten()).max().unwrap_or(0);
        if count != Some(None) && text.entities.iter().all(|entity| entity.id.is_some()) {
            return Ok(highest);
        }
        let mut note = |entity: Entity| {
            if entity.0.index() as usize <= MAX_SLOTS {
                highest = highest.max(entity.0.index());
            }
            entity
        };
        let children = text.entities.iter().flat_map(|entity| &entity.children);
        let members = text.pools.iter().flat_map(|pool| &pool.members);
        let changes = text.changes.iter().flat_map(|it| [&it.added, &it.changed, &it.removed]).flatten();
        let seen = text.last_tick.iter().flat_map(|entity| &entity.id);
        children.chain(members).chain(changes).chain(seen).for_each(|&entity| _ = note(entity));
        for (Matched { entry, codec, .. }, bytes) in text.values() {
            let Some(codec) = codec else { continue };
            let mut allowance = Allowance::new(self.limits, bytes.len());
            let decoder = Decoder::new(bytes, &mut allowance).mapping(Some(&mut note), &[]);
            (codec.decode)(decoder, 1, true).map_err(|fault| entry.error(fault))?;
        }
        Ok(highest)
    }

    #[inline]
    pub(super) fn assemble<'a>(&'a self, mut text: Parsed<'a>) -> Result<Document<'static>, Error> {
        let highest = self.highest_slot(&text)?;
        let component = |name: &str| self.lookup(name, |entry| entry.kind.role() == SavedKind::Component);
        let mut mixes: Vec<Vec<&Entry>> = Vec::new();
        for names in &text.tables {
            mixes.push(
                names.iter().filter_map(|name| component(name).transpose()).collect::<Result<_, Error>>()?,
            );
        }
        let mut tracked = Vec::new();
        for changes in core::mem::take(&mut text.changes) {
            tracked.extend(component(&changes.component)?.map(|entry| (entry, changes)));
        }
        let named = mixes.iter().flatten().copied().chain(tracked.iter().map(|(entry, _)| *entry));
        let manifest = Manifest::new(text.values().map(|value| value.0), named)?;

        let mut document = Document { types: manifest.declared().collect(), ..Document::default() };
        let highest = add_entities(&mut document, &manifest, &mixes, text.entities, highest)?;
        if let Some(SlotsText { free, .. }) = text.slots {
            let retired = unlisted(&document, &free, highest)?;
            document.world = Some(WorldDoc { ticks: text.ticks, free, retired });
        }
        let pools = text.pools.into_iter();
        document.attached.pools = pools
            .map(|it| PoolDoc { name: it.name, limit: it.limit as usize, members: it.members })
            .collect();

        let mut globals: BTreeMap<usize, (GlobalHeader, Vec<u8>)> = BTreeMap::new();
        for (entry, changes) in tracked {
            let lists = ChangeLists {
                added: changes.added,
                changed: changes.changed,
                removed: changes.removed,
                seen: Vec::new(),
            };
            if globals.insert(manifest.position(entry), (GlobalHeader::Changes(lists), Vec::new())).is_some()
            {
                return Err(Error::corrupt(format_args!("the changes of `{}` are given twice", entry.name)));
            }
        }
        let mut add =
            |(matched, bytes): Value<'_>, first: GlobalHeader, count: &dyn Fn(&mut GlobalHeader)| {
                let (header, column) =
                    globals.entry(manifest.position(matched.entry)).or_insert((first, Vec::new()));
                count(header);
                column.extend(bytes);
            };
        text.resources.into_iter().for_each(|value| add(value, GlobalHeader::Resource, &|_| ()));
        for (events, is_ready) in [(text.events, true), (text.pending_events, false)] {
            for value in events.into_iter().flatten() {
                add(value, GlobalHeader::Events { ready: 0, pending: 0 }, &|header| {
                    if let GlobalHeader::Events { ready, pending } = header {
                        *if is_ready { ready } else { pending } += 1;
                    }
                });
            }
        }
        for ParsedEntity { id, components, .. } in text.last_tick {
            let id = id.ok_or_else(|| Error::corrupt("an entry of `last_tick` has no `id`"))?;
            for value in components {
                add(value, GlobalHeader::Changes(ChangeLists::default()), &|header| {
                    if let GlobalHeader::Changes(lists) = header {
                        lists.seen.push(id);
                    }
                });
            }
        }
        let globals = globals
            .into_iter()
            .map(|(declared, (header, bytes))| (header, Encoded { declared, bytes: bytes.into() }));
        document.globals = globals.collect();
        Ok(document)
    }
}

/// Fills the tables, the listed `mixes` first. An entity with no id gets a slot after `highest`.
/// Returns the highest index in use.
#[inline]
fn add_entities(
    document: &mut Document<'static>,
    manifest: &Manifest<'_>,
    mixes: &[Vec<&Entry>],
    mut entities: Vec<ParsedEntity<'_>>,
    mut highest: u32,
) -> Result<u32, Error> {
    let mut positions: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
    let mut table_of = |tables: &mut Vec<TableDoc<'static>>, mut mix: Vec<usize>| {
        mix.sort_unstable();
        mix.dedup();
        *positions.entry(mix).or_insert_with_key(|mix| {
            let columns =
                mix.iter().map(|&declared| Encoded { declared, bytes: Vec::new().into() }).collect();
            tables.push(TableDoc { columns, ..TableDoc::default() });
            tables.len() - 1
        })
    };
    for mix in mixes {
        table_of(&mut document.tables, mix.iter().map(|entry| manifest.position(entry)).collect());
    }
    // Enabled rows come first, and the sort is stable.
    entities.sort_by_key(|entity| entity.disabled);
    for ParsedEntity { id, components, disabled, children, lifetime } in entities {
        if id.is_none() {
            highest = highest
                .checked_add(1)
                .ok_or_else(|| Error::corrupt("no slot is left for an entity with no `id`"))?;
        }
        let id = id.unwrap_or(Entity(Key::new(highest, 1)));
        let position = table_of(
            &mut document.tables,
            components.iter().map(|it| manifest.position(it.0.entry)).collect(),
        );
        let table = &mut document.tables[position];
        table.entities.push(id);
        table.enabled += usize::from(!disabled);
        for (column, (_, bytes)) in table.columns.iter_mut().zip(components) {
            column.bytes.to_mut().extend(bytes);
        }
        document.attached.links.extend(children.into_iter().map(|child| (id, child)));
        document.attached.lifetimes.extend(lifetime.map(|ticks| (id, ticks)));
    }
    document.attached.lifetimes.sort_unstable();
    Ok(highest)
}

/// The slots up to `highest` that are neither live nor free. They retire, so that handles to a
/// deleted entity stay dead.
#[inline]
fn unlisted(document: &Document<'_>, free: &[Key], highest: u32) -> Result<Vec<u32>, Error> {
    let live = document.tables.iter().flat_map(|table| &table.entities).map(|entity| entity.0);
    let listed = live.chain(free.iter().copied());
    let count = listed.clone().count();
    if highest as usize > count * 2 + MAX_GAP {
        return Err(Error::corrupt(format_args!(
            "its handles reach slot {highest}, far beyond the {count} slots that are listed; number them from 1"
        )));
    }
    let mut used = vec![false; highest as usize + 1];
    listed.for_each(|key| used[key.index() as usize] = true);
    Ok((1..=highest).filter(|&index| !used[index as usize]).collect())
}
