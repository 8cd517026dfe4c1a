//! From parsed text to a document: tables get their order, and entities with no id get a slot.

use super::parsed::{Parsed, Rows, append};
use crate::error::Error;
use crate::handle::{Entity, Key, MAX_SLOTS};
use crate::save::{Document, Encoded, FORMAT, TableDoc, WorldDoc};
use crate::schema::{Declared, Matched};
use crate::state::{Links, PoolDocs, SavedKind, TicksLeft};
use crate::value::{Quota, Rows as List, legacy};
use alloc::{boxed::Box, collections::BTreeSet, vec, vec::Vec};
use core::mem::take;

/// How many more slots than it lists a text may leave out, such as those of deleted entities.
const MAX_GAP: usize = 1 << 14;

impl Parsed<'_> {
    #[inline]
    pub(super) fn assemble(mut self) -> Result<Document<'static>, Error> {
        let highest_id =
            take(&mut self.taken).pop_last().max(self.new_slots.as_ref().map(|slots| *slots.end()));
        let in_tables: BTreeSet<usize> = self.mixes.keys().flatten().copied().collect();
        let used: BTreeSet<usize> = in_tables.iter().chain(self.states.keys()).copied().collect();
        let used: Vec<usize> = used.into_iter().collect();
        let mut document = Document {
            format: FORMAT,
            types: used
                .iter()
                .map(|&at| self.declared(at, in_tables.contains(&at)))
                .collect::<Result<_, _>>()?,
            game_version: self.game_version.unwrap_or(1),
            set_up: self.set_up.take(),
            ..Document::default()
        };
        let declared = |position| used.partition_point(|&other| other < position);

        document
            .states
            .extend(take(&mut self.states).into_iter().map(|(at, state)| state.finish(declared(at))));
        let table_of = self.add_tables(&mut document, declared);
        let named = self.finish_values(&mut document, &used, &table_of)?;
        let listed = self.free.iter().map(|key| key.index()).chain(highest_id).chain(self.slot_count);
        let mut highest = listed.max().unwrap_or(0);
        // Where a person has left ids or the count of slots out, the slots of dead handles count as
        // used too, so that no new entity answers to one.
        let lacks_id = self.rows.iter().flat_map(|rows| &rows.entities).any(|(id, _)| id.is_none());
        if lacks_id || self.is_world && self.slot_count.is_none() {
            named.into_iter().for_each(|entity| self.mention(entity));
            highest = highest.max(self.highest_named);
        }
        let [enabled, disabled] = take(&mut self.rows);
        document.built_in =
            vec![Box::new(PoolDocs(self.pools)), Box::<Links>::default(), Box::<TicksLeft>::default()];
        add_entities(&mut document, &table_of, enabled, &mut highest)?;
        document.tables.iter_mut().for_each(|table| table.enabled = table.entities.len());
        add_entities(&mut document, &table_of, disabled, &mut highest)?;
        document.built_in_mut::<TicksLeft>().0.sort_unstable();
        if self.is_world {
            let retired = unlisted(&document, &self.free, highest)?;
            document.world = Some(WorldDoc { ticks: self.ticks, free: self.free, retired });
        }
        Ok(document)
    }

    /// A type that is only named, with no values, gets its current version. A component gets the kind that the text has
    /// it as, which a load may then change.
    #[inline]
    fn declared(&self, position: usize, is_in_tables: bool) -> Result<Declared, Error> {
        let entry = &self.schema.entries[position];
        let (version, codec) =
            self.valued.get(&position).map_or((entry.version, entry.codec()), |it| (it.version, it.codec));
        let shape = codec.map_or("", |codec| codec.shape().text()).into();
        let is_sparse =
            self.states.get(&position).is_some_and(|it| it.typed_kind.declared_as == SavedKind::Sparse);
        let kind = match entry.kind {
            _ if is_sparse && is_in_tables => {
                let name = &entry.name;
                return Err(Error::corrupt(format_args!(
                    "`{name}` is given both as a sparse component and in tables; keep to one"
                )));
            }
            _ if is_sparse => SavedKind::Sparse,
            SavedKind::Sparse => SavedKind::Component,
            kind => kind,
        };
        Ok(Declared { name: entry.name.clone(), kind, version, shape })
    }

    /// Makes the tables, with their values but no entities yet, and gives the table of each mix. The
    /// listed mixes come first, then those of enabled entities, then the rest.
    #[inline]
    fn add_tables(
        &mut self,
        document: &mut Document<'static>,
        declared: impl Fn(usize) -> usize,
    ) -> Vec<usize> {
        let mut types = vec![None; self.mixes.len()];
        take(&mut self.mixes).into_iter().for_each(|(mix, number)| types[number as usize] = Some(mix));
        let mut table_of = vec![0; types.len()];
        document.tables.reserve_exact(types.len());
        let of_entities = self.rows.iter().flat_map(|rows| &rows.entities).map(|&(_, mix)| mix);
        for mix in take(&mut self.listed).into_iter().chain(of_entities) {
            let Some(types) = types[mix as usize].take() else { continue };
            let columns = types.into_iter().map(|at| Encoded {
                declared: declared(at),
                bytes: Vec::new().into(),
                is_tagged: true,
            });
            table_of[mix as usize] = document.tables.len();
            document.tables.push(TableDoc { columns: columns.collect(), ..TableDoc::default() });
        }
        for (mix, columns) in self.rows.iter_mut().flat_map(|rows| take(&mut rows.columns)) {
            let table = &mut document.tables[table_of[mix as usize]];
            table.columns.iter_mut().zip(columns).for_each(|(to, bytes)| append(to.bytes.to_mut(), bytes));
        }
        table_of
    }

    /// Makes each list of values a plain one if it can be, replaces the names in it, and checks its handles. It gives
    /// the one with the highest slot. `used` gives the type of each declaration.
    #[inline]
    fn finish_values(
        &self,
        document: &mut Document<'_>,
        used: &[usize],
        table_of: &[usize],
    ) -> Result<Option<Entity>, Error> {
        let (known, mut lens, mut highest) =
            (self.known_handles()?, vec![0; document.tables.len()], None::<Entity>);
        self.rows
            .iter()
            .flat_map(|rows| &rows.entities)
            .for_each(|&(_, mix)| lens[table_of[mix as usize]] += 1);
        let (tables, handles) = (document.tables.iter_mut().zip(lens), self.progress.notes.handles.borrow());
        let columns =
            tables.flat_map(|(table, len)| table.columns.iter_mut().map(move |column| (column, len)));
        let states = document.states.iter_mut().map(|state| (&mut state.values, state.section.count()));
        for (values, count) in columns.chain(states) {
            let Some(&Matched { entry, codec: Some(codec), .. }) = self.valued.get(&used[values.declared])
            else {
                values.is_tagged = false;
                continue;
            };
            let untagged = List::untag(values.bytes.to_mut(), count, codec.shape());
            values.is_tagged = untagged.map_err(|fault| entry.error(fault))?;
            let mut unknown = None;
            let list = (&mut values.bytes.to_mut()[..], values.is_tagged);
            let checked =
                List::replace_entities(list, count, codec.shape(), &mut Quota::unlimited(), &mut |entity| {
                    let named = handles.get(&entity).copied();
                    let is_unknown = named.is_none()
                        && known.as_ref().is_some_and(|known| known.binary_search(&entity).is_err());
                    let entity = named.unwrap_or(entity);
                    if entity.0.index() as usize <= MAX_SLOTS
                        && highest.is_none_or(|it| it.0.index() < entity.0.index())
                    {
                        highest = Some(entity);
                    }
                    unknown = unknown.or(is_unknown.then_some(entity));
                    entity
                });
            checked.map_err(|fault| entry.error(fault))?;
            if let Some(entity) = unknown {
                return Err(Error::corrupt(format_args!(
                    "a value of `{}` holds {entity}, which no entity has as its `id`; correct it, or if it is meant to be \
                     dead, list it under the key `dead` at the top of the text",
                    entry.name
                )));
            }
        }
        Ok(highest)
    }

    /// The handles that values may hold, in order. `None` if they may hold any.
    #[inline]
    fn known_handles(&self) -> Result<Option<Vec<Entity>>, Error> {
        if !legacy::text_spells_all_out(self.format) {
            return Ok(None);
        }
        let mut known: Vec<Entity> =
            self.rows.iter().flat_map(|rows| &rows.entities).filter_map(|it| it.0).collect();
        // No text can have meant the handle that a name happens to get.
        known.retain(|id| self.new_slots.as_ref().is_none_or(|slots| !slots.contains(&id.0.index())));
        known.sort_unstable();
        if let Some(entity) = self.dead.iter().find(|entity| known.binary_search(entity).is_ok()) {
            return Err(Error::corrupt(format_args!(
                "{entity} is listed as `dead`, but an entity has it as its `id`"
            )));
        }
        known.extend(self.dead.iter().chain([&Entity::DANGLING]));
        known.sort_unstable();
        Ok(Some(known))
    }
}

/// Puts entities in their tables. One with no id gets the slot after `highest`, which moves up.
#[inline]
fn add_entities(
    document: &mut Document<'static>,
    table_of: &[usize],
    rows: Rows,
    highest: &mut u32,
) -> Result<(), Error> {
    let (mut links, mut lifetimes) =
        (rows.links.into_iter().peekable(), rows.lifetimes.into_iter().peekable());
    for (row, (id, mix)) in rows.entities.into_iter().enumerate() {
        if id.is_none() {
            *highest = highest
                .checked_add(1)
                .ok_or_else(|| Error::corrupt("no slot is left for an entity with no `id`"))?;
        }
        let id = id.unwrap_or(Entity(Key::new(*highest, 1)));
        document.tables[table_of[mix as usize]].entities.push(id);
        while let Some((_, child)) = links.next_if(|link| link.0 == row) {
            document.built_in_mut::<Links>().0.push((id, child));
        }
        if let Some((_, ticks)) = lifetimes.next_if(|it| it.0 == row) {
            document.built_in_mut::<TicksLeft>().0.push((id, ticks));
        }
    }
    Ok(())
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
