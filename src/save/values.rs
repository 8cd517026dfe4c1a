//! Decoding and migrating the values of a document.

use super::format::{Document, Encoded};
use crate::error::Error;
use crate::schema::codec::{Decoder, Fault, Quota, Remap};
use crate::schema::{
    Codec, Content, Declared, Entry, GlobalHeader, GlobalOps, Matched, Rows, SavedKind, Schema, Values,
};
use crate::storage::TableId;
use crate::world::{PoolDoc, PoolId, World};
use alloc::{collections::BTreeSet, vec, vec::Vec};

/// The memory that a table takes for each component type, even one that it lacks: an empty column, in a
/// list that may have as much spare room.
const BYTES_PER_TABLE_AND_TYPE: u64 = 48;

/// The memory that tracking takes for each row, besides a copy of the value.
const BYTES_PER_TRACKED_ROW: usize = 48;

/// Reads the values of one document.
pub(crate) struct ValueReader<'s, 'a> {
    schema: &'s Schema,
    document: &'a Document<'a>,
    /// The document's types that have been matched and checked, by their position in its manifest.
    matched: Vec<Option<Matched<'s>>>,
    quota: Quota,
    /// The world that the values are for, if there is one.
    pub(crate) world: Option<&'a World>,
    pub(crate) remap: Option<Remap<'a>>,
    pool_ids: Vec<(PoolId, PoolId)>,
    /// Whether to check that each value encodes again to the bytes that it came from.
    proves: bool,
}

pub(crate) struct DecodedGlobal<'s> {
    pub(crate) name: &'s str,
    pub(crate) ops: &'s dyn GlobalOps,
    pub(crate) header: GlobalHeader,
    pub(crate) values: Values,
}

impl<'s, 'a> ValueReader<'s, 'a> {
    pub(crate) fn new(schema: &'s Schema, document: &'a Document<'a>) -> Self {
        Self {
            schema,
            document,
            matched: vec![None; document.types.len()],
            quota: Quota::new(schema.limits, document.size),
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
        reader.globals().map(|_| ())
    }

    /// Matches a type of the manifest with the schema, and checks its shape the first time.
    fn matched(&mut self, declared: usize) -> Result<Option<Matched<'s>>, Error> {
        if self.matched[declared].is_none() {
            let (document, saved) = (self.document, &self.document.types[declared]);
            let Some(matched) = self.schema.matching(saved)? else { return Ok(None) };
            let needs_values = matched.codec.is_some_and(|codec| codec.shape.has_hidden_parts);
            let values = if needs_values { document.values_of(declared) } else { Vec::new() };
            matched.check_shape(&saved.shape, document.format, &values, self.quota)?;
            self.matched[declared] = Some(matched);
        }
        Ok(self.matched[declared])
    }

    /// Counts the memory of some rows, at each version that they pass through and as tracked copies.
    fn spend_rows(
        &mut self,
        Matched { entry, version, codec }: Matched<'_>,
        rows: Rows<'_>,
    ) -> Result<(), Fault> {
        let size = entry.codec().map_or(entry.size, |current| current.size);
        if entry.kind == SavedKind::Event {
            // Every other kind of row has a handle or a section of its own, and so takes bytes.
            self.quota.spend_empty_events(rows.count.saturating_sub(rows.bytes.len()), size)?;
        }
        if !self.quota.limits.caps_memory() {
            return Ok(());
        }
        let steps = entry.migrations.range(version..).filter(|_| codec.is_some());
        let older: usize = steps.map(|(_, step)| step.codec.size).sum();
        let record =
            self.world.zip(entry.global.as_ref()).and_then(|(world, ops)| world.globals.by_key(ops.key()));
        let is_tracked = entry.kind == SavedKind::Component && record.is_some();
        let each = size + older + if is_tracked { size + BYTES_PER_TRACKED_ROW } else { 0 };
        self.quota.spend_memory((rows.count as u64).saturating_mul(each as u64))
    }

    /// Decodes values at the version that they were saved in. `None` if their type was dropped.
    pub(crate) fn decode(
        &mut self,
        encoded: &Encoded<'_>,
        count: usize,
    ) -> Result<Option<(Matched<'s>, Values)>, Error> {
        let Some(matched) = self.matched(encoded.declared)? else { return Ok(None) };
        let values = self.read(matched, Rows { bytes: &encoded.bytes, count });
        Ok(Some((matched, values.map_err(|fault| matched.entry.error(fault))?)))
    }

    fn read(&mut self, matched: Matched<'_>, rows: Rows<'_>) -> Result<Values, Fault> {
        self.spend_rows(matched, rows)?;
        let codec = match (matched.codec, &matched.entry.content) {
            (Some(codec), _) => codec,
            (None, Content::Made(make)) => return make(rows.count),
            (None, Content::Saved(_)) => unreachable!("a saved type is matched with a codec"),
        };
        let (before, remap) = (self.quota, self.remap.as_mut().map(|remap| &mut **remap as Remap<'_>));
        let decoder = Decoder::new(rows.bytes, &mut self.quota).mapping(remap, &self.pool_ids);
        let values = (codec.decode)(decoder, rows.count)?;
        if self.proves {
            prove_values(codec, rows, &values, before)?;
        }
        Ok(values)
    }

    /// Decodes values, and migrates them to the current version.
    fn current(&mut self, encoded: &Encoded<'_>, count: usize) -> Result<Option<(&'s Entry, Values)>, Error> {
        let Some((Matched { entry, version, codec }, values)) = self.decode(encoded, count)? else {
            return Ok(None);
        };
        let mut steps = entry.migrations.range(version..).filter(|_| codec.is_some());
        let values = steps.try_fold(values, |values, (_, step)| (step.convert)(values));
        Ok(Some((entry, values.map_err(|fault| entry.error(fault))?)))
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
        let tables = document.tables.iter().map(|table| {
            let columns = table.columns.iter().map(|column| self.current(column, table.entities.len()));
            columns.filter_map(Result::transpose).map(|column| Ok(column?.1)).collect()
        });
        tables.collect()
    }

    pub(crate) fn globals(&mut self) -> Result<Vec<DecodedGlobal<'s>>, Error> {
        let mut globals = Vec::new();
        for (header, encoded) in &self.document.globals {
            let decoded = self.current(encoded, header.count())?;
            // A type that has become transient is not tracked any more.
            if let Some((Entry { name, global: Some(ops), .. }, values)) = decoded {
                globals.push(DecodedGlobal { name, ops: &**ops, header: header.clone(), values });
            }
        }
        Ok(globals)
    }
}

/// Checks that decoded values encode to the bytes that they came from, but for the order of hash maps.
fn prove_values(codec: &Codec, saved: Rows<'_>, values: &Values, quota: Quota) -> Result<(), Fault> {
    let mut again = Vec::with_capacity(saved.bytes.len());
    (codec.encode)(&**values, TableId::ONLY, 0..saved.count, &mut again)?;
    let advice = "it does not read back as it was written; look for `#[serde(skip)]` on a variant, or for \
        a `Deserialize` that does not mirror its `Serialize`";
    if codec.reads_back(saved, &again, quota) { Ok(()) } else { Err(Fault::new(advice)) }
}

impl Schema {
    /// The position of the world's pool that a name from outside means, unless it was dropped.
    pub(crate) fn find_pool(&self, world: &World, name: &str) -> Result<Option<usize>, Error> {
        let find =
            |name: &str| world.attached.pools.find(PoolId::new(name)).ok_or_else(|| world.unknown_pool(name));
        self.old_pools.current(name)?.map(find).transpose()
    }

    /// Each saved pool that was not dropped, with its position among the world's pools.
    pub(crate) fn match_pools<'d>(
        &self,
        world: &World,
        saved: impl IntoIterator<Item = &'d PoolDoc>,
    ) -> Result<Vec<(usize, &'d PoolDoc)>, Error> {
        let mut pools: Vec<(usize, &PoolDoc)> = Vec::new();
        for pool in saved {
            let Some(at) = self.find_pool(world, &pool.name)? else { continue };
            if pools.iter().any(|(other, _)| *other == at) {
                return Err(Error::corrupt(format_args!("pool `{}` is listed twice", pool.name)));
            }
            pools.push((at, pool));
        }
        Ok(pools)
    }
}
