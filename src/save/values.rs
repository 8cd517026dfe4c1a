//! Decoding and migrating the values of a document.

use super::document::{Document, Encoded, TableDoc};
use super::readable::read_by_name;
use crate::error::Error;
use crate::handle::PoolId;
use crate::paged::PAGE_SLOTS;
use crate::schema::{Content, Declared, Entry, Matched, Migration, Schema};
use crate::state::{Declaration, SavedKind, TypedKind, shadow_bytes};
use crate::support::name::Quoted;
use crate::tables::{BYTES_PER_TABLE_AND_TYPE, Codec, InStyle, RawStore, TableId, Values};
use crate::value::{
    Cause, Decoder, Fault, Limits, Purpose, Quota, Raw, Remap, Rows, Shape, Style, fits, legacy,
};
use crate::world::World;
use alloc::{collections::BTreeMap, collections::BTreeSet, format, vec, vec::Vec};

/// The memory that tracking takes for each row, besides a copy of the value.
const BYTES_PER_TRACKED_ROW: usize = 48;

/// The most memory that a set takes for each row or pair, besides the value, in lists that may be half empty.
const BYTES_PER_SET_ROW: u64 = 128;

/// The same for each page of slots that a set reaches: a page in each of two indexes.
const BYTES_PER_INDEX_PAGE: u64 = 4 * 4 * PAGE_SLOTS as u64;

const NOT_AS_WRITTEN: &str = "it does not read back as it was written; look for \
    a `Deserialize` that does not mirror its `Serialize`";

/// Reads the values of one document.
pub(crate) struct ValueReader<'s, 'a> {
    schema: &'s Schema,
    document: &'a Document<'a>,
    /// The document's types that have been matched and checked, by their position in its manifest.
    matched: Vec<Option<Matched<'s>>>,
    /// The saved shapes of those that are read by name: to be migrated, or because their own shapes say less.
    old_shapes: BTreeMap<usize, Shape>,
    quota: Quota,
    /// The world that the values are for, if there is one.
    pub(crate) world: Option<&'a World>,
    pub(crate) remap: Option<Remap<'a>>,
    pool_ids: Vec<(PoolId, PoolId)>,
    /// Whether to check that each value encodes again to the bytes that it came from.
    proves: bool,
}

/// The values of one of a document's typed states.
pub(crate) struct DecodedState<'s> {
    /// Its position among the document's states.
    pub(crate) at: usize,
    pub(crate) declared: &'s Declaration,
    pub(crate) values: Values,
}

impl<'s, 'a> ValueReader<'s, 'a> {
    pub(crate) fn new(schema: &'s Schema, document: &'a Document<'a>, limits: Limits) -> Self {
        Self {
            schema,
            document,
            matched: vec![None; document.types.len()],
            old_shapes: BTreeMap::new(),
            quota: Quota::new(limits, document.size),
            world: None,
            remap: None,
            pool_ids: schema.old_pools.pool_ids(),
            proves: false,
        }
    }

    /// Decodes every value as it was saved, and checks that it encodes again to the same bytes.
    pub(crate) fn prove(self, input_len: usize) -> Result<(), Error> {
        let quota = self.quota.earning_memory_for(input_len);
        let mut reader = Self { pool_ids: Vec::new(), proves: true, quota, ..self };
        reader.tables()?;
        reader.states(|_| true).map(|_| ())
    }

    /// Does the same for a save that was written just now, under [`Limits::for_saving`]. It passes over the values that
    /// cannot be read back safely: those that are too deep, or have billions of elements with no bytes.
    pub(crate) fn prove_own(self) -> Result<(), Error> {
        let document = self.document;
        let mut reader = Self { pool_ids: Vec::new(), proves: true, ..self };
        for (values, count) in document.all_values() {
            match reader.decode(values, count) {
                Ok(_) | Err(Error::LimitExceeded { limit: "depth" | "empty_elements", .. }) => {}
                // No world reaches the other limits, so the type has taken some other bytes for a length.
                Err(Error::LimitExceeded { .. }) => {
                    let matched = reader.matched[values.declared].expect("its values were being read");
                    return Err(matched.entry.error(Fault::new(NOT_AS_WRITTEN)));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Matches a type of the manifest with the schema, and checks its shape the first time.
    fn matched(&mut self, declared: usize) -> Result<Option<Matched<'s>>, Error> {
        if self.matched[declared].is_none() {
            let (document, saved) = (self.document, &self.document.types[declared]);
            let Some(matched) = self.schema.matching(saved)? else { return Ok(None) };
            let old = match matched.codec {
                Some(codec) if matched.is_by_name => Some(self.shape_to_migrate(declared, codec)?),
                Some(codec) => matched
                    .check_shape(&saved.shape, document.format)
                    .map(|()| self.fuller_shape(declared, codec))?,
                None => None,
            };
            self.old_shapes.extend(old.map(|shape| (declared, shape)));
            self.matched[declared] = Some(matched);
        }
        Ok(self.matched[declared])
    }

    fn shape_to_migrate(&self, declared: usize, codec: &Codec) -> Result<Shape, Error> {
        let (document, saved) = (self.document, &self.document.types[declared]);
        let shape = document.usable_shape(saved, &document.values_of(declared), &mut { self.quota })?;
        let Some([a, b]) = legacy::possible_alias(&shape, document.format, codec.shape()) else {
            return Ok(shape);
        };
        let reason = format!(
            "`{a}` and `{b}` may be one variant or two, which format 1 does not tell; use a `migration`"
        );
        Err(Error::InvalidShape { name: saved.name.clone(), reason })
    }

    /// The saved shape of plain values, if it has parts that are `any` in their Rust type's own. The comparison of the two
    /// shapes has passed over those.
    fn fuller_shape(&self, declared: usize, codec: &Codec) -> Option<Shape> {
        let (document, saved) = (self.document, &self.document.types[declared]);
        if codec.shape().is_whole || codec.is_run_time() || saved.shape == codec.shape().text() {
            return None;
        }
        let lists = document.values_of(declared);
        let shape = document.usable_shape(saved, &lists, &mut { self.quota }).ok()?;
        (shape.is_whole || lists.iter().any(|rows| !rows.is_tagged)).then_some(shape)
    }

    /// Counts the memory of some rows, at each version that they pass through and as tracked copies.
    fn spend_rows(
        &mut self,
        Matched { entry, version, codec, .. }: Matched<'_>,
        rows: Rows<'_>,
    ) -> Result<(), Fault> {
        let size = entry.codec().map_or(entry.size, |current| current.size);
        let is_set = entry.typed_kind().map(|typed_kind| typed_kind.is_set);
        if is_set == Some(false) && rows.count > 1 {
            // Every other kind of row has a handle or a section of its own, and so takes bytes.
            self.quota.spend_empty_events(rows.count.saturating_sub(rows.bytes.len()), size)?;
        }
        let steps = entry.steps_from(version).filter(|_| codec.is_some());
        // The parts of a split are counted as if each were tracked.
        let parts = |step: &Migration| {
            step.split_size.map_or(0, |size| 2 * size + step.outputs.len() * BYTES_PER_TRACKED_ROW)
        };
        let older: usize = steps
            .map(|(_, step)| step.codec.size + step.via.as_ref().map_or(0, |via| via.size) + parts(step))
            .sum();
        if is_set == Some(true) {
            let pages = rows.count.min(self.document.slots() / PAGE_SLOTS + 1) as u64;
            self.quota.spend_memory(
                pages * BYTES_PER_INDEX_PAGE + rows.count as u64 * (2 * size as u64 + BYTES_PER_SET_ROW),
            )?;
        }
        let record =
            self.world.zip(entry.state.as_ref()).and_then(|(world, state)| world.states.by_key(state.key));
        let is_tracked = entry.kind == SavedKind::Component && record.is_some();
        let each = size + older + if is_tracked { size + BYTES_PER_TRACKED_ROW } else { 0 };
        let shadow = self
            .world
            .filter(|_| is_tracked && rows.count > 0)
            .map_or(0, |world| shadow_bytes(&world.storage));
        self.quota.spend_memory((rows.count as u64).saturating_mul(each as u64).saturating_add(shadow as u64))
    }

    /// Decodes values at the version that they were saved in, or at the one that reads them by name. `None` if their
    /// type was dropped.
    pub(crate) fn decode(
        &mut self,
        encoded: &Encoded<'_>,
        count: usize,
    ) -> Result<Option<(Matched<'s>, Values)>, Error> {
        let Some(matched) = self.matched(encoded.declared)? else { return Ok(None) };
        let values = self.read(matched, encoded.declared, encoded.rows(count));
        Ok(Some((matched, values.map_err(|fault| matched.entry.error(fault))?)))
    }

    fn read(&mut self, matched: Matched<'_>, declared: usize, rows: Rows<'_>) -> Result<Values, Fault> {
        self.spend_rows(matched, rows)?;
        let codec = match (matched.codec, &matched.entry.content) {
            (Some(codec), _) => codec,
            (None, Content::Made(make)) => return matched.entry.make_values(&*make.call, rows.count),
            (None, Content::Saved(_)) => unreachable!("a saved type is matched with a codec"),
        };
        let Some(old) = self.old_shapes.get(&declared) else { return self.read_as_saved(codec, rows) };
        let (saved, format) = (&self.document.types[declared], self.document.format);
        let purpose = if matched.is_by_name { Purpose::OldSave } else { Purpose::Text };
        let has_names = matched.is_by_name || !legacy::may_list_an_alias(old, format);
        let by_name =
            has_names.then(|| read_by_name((old, rows), codec, purpose, &mut self.quota, self.document.size));
        match by_name {
            Some(Ok(bytes)) => self.read_as_saved(codec, Rows { bytes: &bytes, is_tagged: true, ..rows }),
            Some(Err(fault)) if matched.is_by_name => Err(explain_by_name(fault, saved)),
            // A type that takes no names is given the bytes, and must then write the shape that they were saved in.
            refusal => {
                let values = self.read_as_saved(codec, rows);
                let fit = |values: &Values| {
                    let shown =
                        |row| InStyle(codec.coder.show_row(&**values, TableId::ONLY, row), Style::Positional);
                    (0..rows.count)
                        .all(|row| fits(&shown(row), &self.old_shapes[&declared], legacy::names_in(format)))
                };
                match values {
                    Ok(values) if fit(&values) => Ok(values),
                    Err(fault) if !matches!(*fault.0, Cause::Message(_)) => Err(fault),
                    _ => Err(has_changed(refusal.and_then(Result::err), saved)),
                }
            }
        }
    }

    fn read_as_saved(&mut self, codec: &Codec, rows: Rows<'_>) -> Result<Values, Fault> {
        let (before, remap) = (self.quota, self.remap.as_mut().map(|remap| &mut **remap as Remap<'_>));
        let decoder =
            Decoder::new(rows.bytes, rows.is_tagged, &mut self.quota).mapping(remap, &self.pool_ids);
        let values = codec.coder.decode(decoder, rows.count)?;
        if self.proves {
            prove_values(codec, rows, &values, before)?;
        }
        Ok(values)
    }

    /// Decodes values, and migrates them to the current version. That gives one column, or any number after a
    /// split, of which the flag tells.
    fn current(
        &mut self,
        encoded: &Encoded<'_>,
        count: usize,
    ) -> Result<Option<(&'s Entry, Vec<Values>, bool)>, Error> {
        let Some((Matched { entry, version, codec, .. }, values)) = self.decode(encoded, count)? else {
            return Ok(None);
        };
        let (mut columns, mut is_split) = (vec![values], false);
        for (from, step) in entry.steps_from(version).filter(|_| codec.is_some()) {
            columns = (step.convert.call)(columns.remove(0)).map_err(|fault| entry.error(fault))?;
            is_split = step.split_size.is_some();
            if let Some(via) = &step.via
                && let Some(next) = entry.reader_of(from + 1).filter(|next| next.key != via.key)
            {
                columns[0] = self.hand_over(&columns[0], via, next).map_err(|fault| entry.error(fault))?;
            }
        }
        Ok(Some((entry, columns, is_split)))
    }

    /// Lets the codec of the next version read the values that a migration has given, by name.
    fn hand_over(&mut self, values: &Values, via: &Codec, next: &Codec) -> Result<Values, Fault> {
        let (count, mut bytes) = (values.len(TableId::ONLY), Vec::new());
        let is_tagged = via.encode(&**values, TableId::ONLY, 0..count, &mut bytes)?;
        self.quota.spend_memory(bytes.capacity() as u64)?;
        let rows = Rows { bytes: &bytes, count, is_tagged };
        rows.check(via.shape(), &mut { self.quota }, &mut |_, _| {})?;
        let bytes =
            read_by_name((via.shape(), rows), next, Purpose::OldSave, &mut self.quota, self.document.size)?;
        next.decode(Rows { bytes: &bytes, count, is_tagged: true }, &mut self.quota)
    }

    /// A table's columns. Where a split gives a type that the table has already, that column stays.
    fn columns(&mut self, table: &TableDoc<'_>) -> Result<Vec<Values>, Error> {
        let (mut columns, mut parts) = (Vec::with_capacity(table.columns.len()), Vec::new());
        for column in &table.columns {
            if let Some((_, values, is_split)) = self.current(column, table.entities.len())? {
                if is_split { &mut parts } else { &mut columns }.extend(values);
            }
        }
        for part in parts {
            if columns.iter().all(|column: &Values| column.identity().0 != part.identity().0) {
                columns.push(part);
            }
        }
        Ok(columns)
    }

    /// The columns of each table.
    pub(crate) fn tables(&mut self) -> Result<Vec<Vec<Values>>, Error> {
        let (document, mut names) = (self.document, BTreeSet::new());
        for Declared { name, .. } in &document.types {
            if self.schema.old_types.current(name)?.is_some_and(|name| !names.insert(name)) {
                return Err(Error::corrupt(format_args!("it has `{name}` under an old and a new name")));
            }
        }
        let components = self.schema.entries.iter().filter(|entry| entry.copy.is_some()).count() as u64;
        let spent =
            self.quota.spend_memory(document.tables.len() as u64 * components * BYTES_PER_TABLE_AND_TYPE);
        spent.map_err(|_| Error::LimitExceeded { limit: "memory", max: self.quota.limits.memory })?;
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
        let mut states = Vec::new();
        for (at, saved) in self.document.states.iter().enumerate().filter(|(_, it)| wanted(it.typed_kind)) {
            let decoded = self.current(&saved.values, saved.section.count())?;
            // A type that has become transient, or has been split, is not tracked any more.
            let Some((entry @ Entry { state: Some(declared), .. }, mut columns, false)) = decoded else {
                continue;
            };
            if declared.typed_kind != saved.typed_kind {
                let (was, is) = (saved.typed_kind.noun, declared.typed_kind.noun);
                return Err(
                    entry.error(Fault::new(format_args!("it was saved as {was}, and is declared as {is}")))
                );
            }
            if entry.is_run_time() && entry.kind == SavedKind::Component {
                let record = saved.section.count() * (size_of::<Raw>() + entry.size + BYTES_PER_TRACKED_ROW);
                self.quota.spend_memory(record as u64).map_err(|fault| entry.error(fault))?;
            }
            states.push(DecodedState { at, declared, values: RawStore::unpacked(columns.remove(0)) });
        }
        Ok(states)
    }
}

/// Says which migration failed. The obvious cure for a missing field is a default, which would lose a renamed one.
#[cold]
fn explain_by_name(mut fault: Fault, Declared { version, shape, .. }: &Declared) -> Fault {
    if let Cause::Message(message) = &mut *fault.0 {
        *message += &format!(
            "; it was saved at version {version} as {}. To be read by name, a renamed field or variant needs its \
             old name as an `alias`, and a new field needs `#[serde(default)]`",
            Quoted(shape)
        );
    }
    fault
}

#[cold]
fn has_changed(cause: Option<Fault>, Declared { shape, .. }: &Declared) -> Fault {
    let cause = cause.map_or_else(Default::default, |fault| format!(" ({fault})"));
    Fault::new(format_args!(
        "it was saved as {}, and has changed{cause}; give it a new version and a migration",
        Quoted(shape)
    ))
}

/// Checks that decoded values encode to the bytes that they came from, but for orders that are not state.
fn prove_values(codec: &Codec, saved: Rows<'_>, values: &Values, quota: Quota) -> Result<(), Fault> {
    let mut bytes = Vec::with_capacity(saved.bytes.len());
    let is_tagged = codec.encode(&**values, TableId::ONLY, 0..saved.count, &mut bytes)?;
    let again = Rows { bytes: &bytes, is_tagged, ..saved };
    if codec.reads_back(saved, again, quota) { Ok(()) } else { Err(Fault::new(NOT_AS_WRITTEN)) }
}
