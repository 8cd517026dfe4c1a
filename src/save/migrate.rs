//! Taking decoded values through the game's migrations, and to the place where their types are kept today.

use super::document::{Encoded, TableDoc};
use super::values::{BYTES_PER_TRACKED_ROW, Moved, ValueReader};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Declared, Entry, Matched, companion_of};
use crate::state::{CHANGES, Declaration, LIFECYCLE, SPARSE, SavedKind, SparseEntities, TypedKind};
use crate::tables::{Codec, RawStore, TableId, Values, bytes_for_places};
use crate::value::{Fault, FieldRules, Raw, Rows, within};
use alloc::{collections::BTreeSet, vec, vec::Vec};

/// No chain of splits is longer, unless it goes in a circle.
const MOST_SPLITS: usize = 64;

/// The most memory that a table takes for itself, beside its rows and its place in each store.
const BYTES_PER_TABLE: u64 = 4096;

/// Values at the current version of their type.
struct Current<'s> {
    entry: &'s Entry,
    values: Values,
    /// Whether a split has given them.
    is_part: bool,
}

/// The values of one of a document's typed states.
pub(crate) struct DecodedState<'s> {
    /// Its position among the document's states.
    pub(crate) at: usize,
    pub(crate) entry: &'s Entry,
    pub(crate) declared: &'s Declaration,
    pub(crate) values: Values,
}

impl<'s> ValueReader<'s, '_> {
    /// Decodes values and migrates them. That gives one list, or none if their type was dropped, or any number after a
    /// split.
    fn current(&mut self, encoded: &Encoded<'_>, count: usize) -> Result<Vec<Current<'s>>, Error> {
        match self.decode(encoded, count)? {
            Some((Matched { entry, version, .. }, values)) => self.migrate(entry, version, values, 0),
            None => Ok(Vec::new()),
        }
    }

    /// `splits` says how many have led to these values.
    fn migrate(
        &mut self,
        entry: &'s Entry,
        version: u32,
        mut values: Values,
        splits: usize,
    ) -> Result<Vec<Current<'s>>, Error> {
        for (from, step) in entry.steps_from(version) {
            let mut columns = (step.convert.call)(values).map_err(|fault| entry.error(fault))?;
            if step.split_size.is_some() {
                let parts =
                    columns.into_iter().map(|column| self.migrate_part((entry, from), column, splits + 1));
                return parts
                    .collect::<Result<Vec<_>, _>>()
                    .map(|parts| parts.into_iter().flatten().collect());
            }
            values = columns.remove(0);
            if let Some(via) = &step.via
                && let Some(next) = entry.reader_of(from + 1).filter(|next| next.key != via.key)
            {
                let rules = FieldRules { migrates: true, ..entry.field_rules(next, from + 1) };
                values = self.hand_over(&values, [via, next], &rules).map_err(|fault| entry.error(fault))?;
            }
        }
        Ok(vec![Current { entry, values, is_part: splits > 0 }])
    }

    fn migrate_part(
        &mut self,
        split: (&Entry, u32),
        values: Values,
        splits: usize,
    ) -> Result<Vec<Current<'s>>, Error> {
        let (entry, version) = self.schema.part_of(split, values.identity())?;
        if splits > MOST_SPLITS {
            return Err(entry.error(Fault::new("its splits go in a circle")));
        }
        if version != entry.version {
            entry.codec_at(version)?;
            let rows = values.len(TableId::ONLY);
            self.spend_rows(Matched::new(entry, version)?, Rows::plain(&[], rows))
                .map_err(|fault| entry.error(fault))?;
        }
        self.migrate(entry, version, values, splits)
    }

    /// Lets the codec of the next version read the values that a migration has given, by name.
    fn hand_over(
        &mut self,
        values: &Values,
        [via, next]: [&Codec; 2],
        rules: &FieldRules<'_>,
    ) -> Result<Values, Fault> {
        via.shape().check_changes(rules)?;
        let (count, mut bytes) = (values.len(TableId::ONLY), Vec::new());
        let is_tagged = via.encode(&**values, TableId::ONLY, 0..count, &mut bytes)?;
        self.quota.spend_memory(bytes.capacity() as u64)?;
        let rows = Rows { bytes: &bytes, count, is_tagged };
        rows.check(via.shape(), &mut { self.quota }, &mut |_, _| {})?;
        next.decode_under((rules, Some(via.shape())), rows, &mut self.quota, (None, &[]))
    }

    fn set_aside(&mut self, Current { entry, values, is_part }: Current<'s>, entities: &[Entity]) {
        let moved = Moved { entry, entities: SparseEntities(entities.to_vec()), values, is_part };
        // The later of two values for one entity stays, and a saved one is to win over a split's.
        if is_part { self.moved.push_front(moved) } else { self.moved.push_back(moved) }
    }

    /// A table's columns. Where a split gives a type that the table has already, that column stays.
    fn columns(&mut self, table: &TableDoc<'_>) -> Result<Vec<Values>, Error> {
        let (mut columns, mut parts) = (Vec::with_capacity(table.columns.len()), Vec::new());
        for column in &table.columns {
            for current in self.current(column, table.entities.len())? {
                match current {
                    _ if current.entry.kind == SavedKind::Sparse => self.set_aside(current, &table.entities),
                    Current { values, is_part: true, .. } => parts.push(values),
                    Current { values, .. } => columns.push(values),
                }
            }
        }
        for part in parts {
            if columns.iter().all(|column: &Values| column.identity().0 != part.identity().0) {
                columns.push(part);
            }
        }
        Ok(columns)
    }

    /// Counts the memory of some tables that have this many columns in all. Each table takes `each` bytes beside its
    /// places in the stores.
    fn spend_tables(&mut self, tables: usize, columns: usize, each: u64) -> Result<(), Error> {
        let components = self.schema.entries.iter().filter(|entry| entry.copy.is_some()).count();
        let spent =
            self.quota.spend_memory(tables as u64 * each + bytes_for_places(components, tables, columns));
        spent.map_err(|_| Error::LimitExceeded { limit: "memory", max: self.quota.limits.memory })
    }

    /// The columns of each table.
    pub(crate) fn tables(&mut self) -> Result<Vec<Vec<Values>>, Error> {
        let (document, mut names) = (self.document, BTreeSet::new());
        for Declared { name, .. } in &document.types {
            if self.schema.old_types.current(name)?.is_some_and(|name| !names.insert(name)) {
                return Err(Error::corrupt(format_args!("it has `{name}` under an old and a new name")));
            }
        }
        self.spend_tables(document.tables.len(), document.tables.iter().map(|it| it.columns.len()).sum(), 0)?;
        let tables =
            document.tables.iter().map(|table| self.columns(table)).collect::<Result<Vec<_>, _>>()?;
        let mixes = tables.iter().map(|columns| columns.iter().map(|column| column.identity().0).collect());
        if self.schema.entries.iter().any(Entry::is_run_time)
            && self.world.is_some_and(|world| world.storage.confuses(mixes))
        {
            return Err(Error::corrupt("the names of its types make two tables look alike"));
        }
        Ok(tables)
    }

    /// The typed states whose kinds are `wanted`.
    pub(crate) fn states(&mut self, wanted: fn(&TypedKind) -> bool) -> Result<Vec<DecodedState<'s>>, Error> {
        let (document, mut states, mut tables) = (self.document, Vec::new(), self.document.tables.len());
        for (at, saved) in document.states.iter().enumerate().filter(|(_, it)| wanted(it.typed_kind)) {
            let count = saved.section.count();
            for current @ Current { entry, is_part, .. } in self.current(&saved.values, count)? {
                match (&entry.state, saved.section.get()) {
                    (_, Some(SparseEntities(entities))) if is_part || entry.kind != SavedKind::Sparse => {
                        // Each table can get a twin that has this component too.
                        let columns = tables.min(count) * document.types.len();
                        self.spend_tables(tables.min(count), columns, BYTES_PER_TABLE)?;
                        tables += tables.min(count);
                        within(tables as u64, self.quota.limits.tables, "tables")?;
                        self.set_aside(current, entities);
                    }
                    // A split can give the type itself again, whose `Removed` events then stay.
                    _ if is_part && saved.typed_kind == &LIFECYCLE => {
                        let own =
                            self.schema.matching(&document.types[saved.values.declared])?.map(|it| it.entry);
                        let own = own.filter(|own| companion_of(&own.name) == Some(&entry.name));
                        states.extend(own.and_then(|entry| {
                            Some(DecodedState {
                                at,
                                entry,
                                declared: entry.state.as_ref()?,
                                values: current.values,
                            })
                        }));
                    }
                    // A type that has become transient or sparse, or has been split, is not tracked any more.
                    (None, _) => {}
                    (Some(it), _) if is_part || saved.typed_kind == &CHANGES && it.typed_kind == &SPARSE => {}
                    (Some(declared), _) if declared.typed_kind != saved.typed_kind => {
                        let (was, is) = (saved.typed_kind.noun, declared.typed_kind.noun);
                        return Err(entry.error(Fault::new(format_args!(
                            "it was saved as {was}, and is declared as {is}"
                        ))));
                    }
                    (Some(declared), _) => {
                        if entry.is_run_time() && entry.kind == SavedKind::Component {
                            let record = count * (size_of::<Raw>() + entry.size + BYTES_PER_TRACKED_ROW);
                            self.quota.spend_memory(record as u64).map_err(|fault| entry.error(fault))?;
                        }
                        states.push(DecodedState {
                            at,
                            entry,
                            declared,
                            values: RawStore::unpacked(current.values),
                        });
                    }
                }
            }
        }
        Ok(states)
    }
}
