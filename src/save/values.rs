//! Decoding and migrating the values of a document.

use super::format::{Document, Encoded};
use crate::error::Error;
use crate::schema::codec::{Allowance, Decoder, Fault, Remap};
use crate::schema::{Content, Declared, Entry, GlobalHeader, GlobalOps, Matched, Schema, Values};
use crate::storage::TableId;
use crate::world::{PoolDoc, PoolId, World};
use alloc::{collections::BTreeSet, vec::Vec};

/// Reads the values of one document.
pub(crate) struct ValueReader<'s, 'a> {
    schema: &'s Schema,
    types: &'a [Declared],
    allowance: Allowance,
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
    pub(crate) fn new(schema: &'s Schema, document: &'a Document<'_>) -> Self {
        let allowance = Allowance::new(schema.limits, document.size);
        let pool_ids = schema.old_pools.pool_ids();
        Self { schema, types: &document.types, allowance, remap: None, pool_ids, proves: false }
    }

    /// Decodes every value as it was saved, and checks that it encodes again to the same bytes.
    pub(crate) fn prove(self, document: &Document<'_>) -> Result<(), Error> {
        let mut reader = Self { pool_ids: Vec::new(), proves: true, ..self };
        reader.tables(document)?;
        reader.globals(document).map(|_| ())
    }

    /// Decodes values at the version that they were saved in. `None` if their type was dropped.
    pub(crate) fn decode(
        &mut self,
        encoded: &Encoded<'_>,
        count: usize,
        backed: bool,
    ) -> Result<Option<(Matched<'s>, Values)>, Error> {
        let Some(matched) = self.schema.matching(&self.types[encoded.declared])? else { return Ok(None) };
        let values = match (matched.codec, &matched.entry.content) {
            (Some(codec), _) => {
                let remap = self.remap.as_mut().map(|remap| &mut **remap as Remap<'_>);
                let decoder =
                    Decoder::new(&encoded.bytes, &mut self.allowance).mapping(remap, &self.pool_ids);
                let values =
                    (codec.decode)(decoder, count, backed).map_err(|fault| matched.entry.error(fault))?;
                if self.proves {
                    let mut again = Vec::with_capacity(encoded.bytes.len());
                    let proof = (codec.encode)(&*values, TableId::ONLY, 0..count, &mut again)
                        .and_then(|()| same(&encoded.bytes, &again));
                    proof.map_err(|fault| matched.entry.error(fault))?;
                }
                values
            }
            (None, Content::Made(make)) => make(count),
            (None, Content::Saved(_)) => unreachable!("a saved type is matched with a codec"),
        };
        Ok(Some((matched, values)))
    }

    fn current(
        &mut self,
        encoded: &Encoded<'_>,
        count: usize,
        backed: bool,
    ) -> Result<Option<(&'s Entry, Values)>, Error> {
        Ok(self.decode(encoded, count, backed)?.map(|(Matched { entry, version, codec }, values)| {
            let steps = entry.migrations.range(version..).filter(|_| codec.is_some());
            (entry, steps.fold(values, |values, (_, step)| (step.convert)(values)))
        }))
    }

    /// The columns of each table.
    pub(crate) fn tables(&mut self, document: &Document<'_>) -> Result<Vec<Vec<Values>>, Error> {
        let mut names = BTreeSet::new();
        for Declared { name, .. } in self.types {
            if self.schema.old_types.current(name)?.is_some_and(|name| !names.insert(name)) {
                return Err(Error::corrupt(format_args!("it has `{name}` under an old and a new name")));
            }
        }
        let tables = document.tables.iter().map(|table| {
            let columns = table.columns.iter().map(|column| self.current(column, table.entities.len(), true));
            columns.filter_map(Result::transpose).map(|column| Ok(column?.1)).collect()
        });
        tables.collect()
    }

    pub(crate) fn globals(&mut self, document: &Document<'_>) -> Result<Vec<DecodedGlobal<'s>>, Error> {
        let mut globals = Vec::new();
        for (header, encoded) in &document.globals {
            let decoded = self.current(encoded, header.count(), header.is_backed())?;
            // A type that has become transient is not tracked any more.
            if let Some((Entry { name, global: Some(ops), .. }, values)) = decoded {
                globals.push(DecodedGlobal { name, ops: &**ops, header: header.clone(), values });
            }
        }
        Ok(globals)
    }
}

/// A hash map comes back in another order, so the same bytes in any order also pass. A skipped
/// variant does not: it shifts the numbers of those after it.
fn same(saved: &[u8], again: &[u8]) -> Result<(), Fault> {
    let tally = |bytes: &[u8]| {
        let mut counts = [0_usize; 256];
        bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        counts
    };
    if saved == again || tally(saved) == tally(again) {
        return Ok(());
    }
    Err(Fault::new("it does not read back as it was written; look for `#[serde(skip)]` on a variant"))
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
