//! A save's structure, with the game's values still as bytes. It needs no schema.

use super::layout::Features;
use crate::error::Error;
use crate::handle::{Entity, Key};
use crate::schema::codec::{Cause, Quota};
use crate::schema::{Declared, GlobalHeader, Grammar, Rows, Shape, parse_shape};
use crate::world::AttachedDoc;
use alloc::{borrow::Cow, format, vec, vec::Vec};

/// Encoded values of the type at this position in the manifest.
pub(crate) struct Encoded<'a> {
    pub(crate) declared: usize,
    pub(crate) bytes: Cow<'a, [u8]>,
}

#[derive(Default)]
pub(crate) struct TableDoc<'a> {
    pub(crate) enabled: usize,
    pub(crate) entities: Vec<Entity>,
    pub(crate) columns: Vec<Encoded<'a>>,
}

/// What only the save of a whole world has.
#[derive(Default)]
pub(crate) struct WorldDoc {
    pub(crate) ticks: u64,
    pub(crate) free: Vec<Key>,
    pub(crate) retired: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Document<'a> {
    /// The version of the file format, which says how its shapes are spelt.
    pub(crate) format: u32,
    /// The size of the save that it was parsed from.
    pub(crate) size: usize,
    pub(crate) types: Vec<Declared>,
    pub(crate) world: Option<WorldDoc>,
    pub(crate) tables: Vec<TableDoc<'a>>,
    pub(crate) globals: Vec<(GlobalHeader, Encoded<'a>)>,
    pub(crate) attached: AttachedDoc,
}

impl Document<'_> {
    /// How many slots it lists: live, free and retired. It takes time per table.
    pub(crate) fn slots(&self) -> usize {
        let live: usize = self.tables.iter().map(|table| table.entities.len()).sum();
        live + self.world.as_ref().map_or(0, |world| world.free.len() + world.retired.len())
    }

    /// The bytes that its values and their handles take in a save, by which limits go before it is written.
    pub(crate) fn least_size(&self) -> usize {
        let columns = self.tables.iter().flat_map(|table| &table.columns);
        let values =
            columns.chain(self.globals.iter().map(|(_, values)| values)).map(|values| values.bytes.len());
        let members =
            self.globals.iter().filter(|(header, _)| header.is_set()).map(|(header, _)| header.count());
        values.sum::<usize>() + size_of::<Entity>() * (self.slots() + members.sum::<usize>())
    }

    pub(crate) fn features(&self) -> Features {
        Features::of(self.globals.iter().map(|(header, _)| header.section()))
    }

    /// Each list of values, with the position of its type in the manifest, in the order of the file.
    fn all_values(&self) -> impl Iterator<Item = (usize, Rows<'_>)> {
        let columns =
            self.tables.iter().flat_map(|table| table.columns.iter().map(|it| (it, table.entities.len())));
        let globals = self.globals.iter().map(|(header, values)| (values, header.count()));
        columns.chain(globals).map(|(values, count)| (values.declared, Rows { bytes: &values.bytes, count }))
    }

    /// All values of the type at this position in the manifest, in the order of the file.
    pub(crate) fn values_of(&self, declared: usize) -> Vec<Rows<'_>> {
        self.all_values().filter(|(at, _)| *at == declared).map(|(_, rows)| rows).collect()
    }

    /// The same for every type at once.
    pub(crate) fn values_by_type(&self) -> Vec<Vec<Rows<'_>>> {
        let mut lists = vec![Vec::new(); self.types.len()];
        self.all_values().for_each(|(at, rows)| lists[at].push(rows));
        lists
    }

    /// The shape of one of its types, if that is whole and describes exactly the bytes of all the type's `values`.
    pub(crate) fn usable_shape(
        &self,
        saved: &Declared,
        values: &[Rows<'_>],
        quota: &mut Quota,
    ) -> Result<Shape, Error> {
        let shape = parse_shape(&saved.name, &saved.shape, Grammar::Saved(self.format))?;
        let Err(fault) = values.iter().try_for_each(|&rows| shape.check(rows, quota, &mut |_, _| {})) else {
            return Ok(shape);
        };
        if let Cause::Limit(limit, max) = *fault.0 {
            return Err(Error::LimitExceeded { limit, max });
        }
        let advice = match self.format {
            1 => {
                ". Format 1 lists an alias as one more field; load the save with its Rust type, and save it again"
            }
            _ => "",
        };
        let reason = format!("it does not describe the saved values: {fault}{advice}");
        Err(Error::InvalidShape { name: saved.name.clone(), reason })
    }
}
