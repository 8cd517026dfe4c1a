//! [`Shaped`]: writing and reading the values of a run-time type, by its shape alone.

use crate::handle::Entity;
use crate::paged::Allowance;
use crate::tables::{Coder, Item, RawStore, Shown, Source, Store, Stored, TableId, Values};
use crate::value::{
    Decoder, Encodings, Fault, Fingerprint, Form, Hasher, LazyHash, Mode, Pass, Plan, Purpose, Raw, RawRef,
    Rows, ValueWriter, tagged,
};
use alloc::{borrow::Cow, boxed::Box, sync::Arc, vec, vec::Vec};
use core::{any::Any, ops::Range};
use smallvec::SmallVec;

/// The memory that a packed row takes on top if it is tagged, in a tree that may be half empty.
const APART: u64 = 2 * size_of::<(usize, Raw)>() as u64;

/// The coder of a run-time type.
pub(super) struct Shaped {
    pub(super) form: Arc<Form>,
    pub(super) model: RawStore,
    /// If it has the layout of a host.
    pub(super) plan: Option<Arc<Plan>>,
}

impl Shaped {
    /// A store like the model that has these rows, which have been checked.
    fn filled(&self, rows: Rows<'_>) -> Result<Values, Fault> {
        let mut store = Box::new(self.model.emptied());
        store.reserve(TableId::ONLY, rows.count).map_err(|_| Fault::out_of_memory(rows.count))?;
        if rows.is_tagged || !store.push_plain_rows(TableId::ONLY, rows.count, rows.bytes) {
            rows.split(&self.form.shape).for_each(|value| RawStore::push_to(&mut *store, value));
        }
        Ok(store)
    }

    /// Fails unless the layout, if there is one, can hold these rows, which fit the shape.
    fn check_layout(&self, rows: Rows<'_>) -> Result<(), Fault> {
        let Some(plan) = &self.plan else { return Ok(()) };
        if !rows.is_tagged {
            return plan.check(&mut { rows.bytes }, rows.count);
        }
        rows.split(&self.form.shape).try_for_each(|value| match value.is_tagged {
            true => {
                Err(Fault::new("a value leaves out or renames a field, which a host's layout cannot hold"))
            }
            false => plan.check(&mut { value.bytes }, 1),
        })
    }

    /// A checked value as a column would give it back, with the defaults that fill its arrays.
    fn completed(&self, value: RawRef<'_>) -> Raw {
        let Some(plan) = self.plan.as_ref().filter(|plan| plan.width != value.bytes.len()) else {
            return Raw::new(value);
        };
        let mut host = vec![0; plan.size];
        plan.load(&mut { value.bytes }, &mut host);
        Stored::Host(plan, &host).to_raw()
    }

    /// An edit of a tagged value is given as that was shown, and so stays tagged.
    fn read_value(
        &self,
        Source { deserializer, reading, note_zero, .. }: Source<'_, '_>,
    ) -> Result<Raw, Fault> {
        let shape = &self.form.shape;
        let Purpose::EditOfTagged { is_checked } = reading.purpose else {
            let value = shape.read(reading, deserializer, note_zero).map_err(Fault::new)?;
            self.check_layout(Rows::one(value.get()))?;
            return Ok(if self.plan.is_some() { self.completed(value.get()) } else { value });
        };
        let bytes = tagged::parse(deserializer, reading.depth).map_err(Fault::new)?;
        if is_checked {
            shape.check_loosely(&bytes, reading.depth)?;
        }
        Ok(Raw::new(RawRef { bytes: &bytes, is_tagged: true }))
    }
}

impl Coder for Shaped {
    fn encode(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut ValueWriter<'_>,
    ) -> Result<(), Fault> {
        RawStore::of(store).write_rows(table, rows, to);
        Ok(())
    }

    fn hash_page(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Hasher<'_>,
    ) -> Result<u64, Fault> {
        to.hash_page(rows, |to, rows| to.put_payload(&|to| self.encode(store, table, rows.clone(), to)))
    }

    fn encode_each(
        &self,
        form: &Form,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        to: &mut Encodings,
    ) -> Result<(), Fault> {
        let store = RawStore::of(store);
        let saved = |row| match store.row(table, row) {
            Stored::Saved(value) => value,
            Stored::Host(..) => unreachable!("those have a plan"),
        };
        let Some(plan) = &self.plan else {
            to.copy(rows.map(saved));
            return Ok(());
        };
        let write = |out: &mut ValueWriter<'_>| self.encode(store, table, rows.clone(), out);
        to.encode_alike(form, (rows.len(), plan.width), &write).map(drop)
    }

    /// A host can write to a column that it was lent to read.
    fn fingerprint(
        &self,
        store: &dyn Store,
        table: TableId,
        rows: Range<usize>,
        most: Allowance,
    ) -> Fingerprint {
        let Some(plan) = &self.plan else { return Fingerprint::default() };
        let count = rows.len().min(most.bytes.div_ceil(plan.size.max(1)));
        let (weight, mut hash) = (Fingerprint::weight_of(count, plan.size, most), LazyHash::default());
        if !weight.is_partial {
            plan.save(RawStore::of(store).host_rows(table, rows.start..rows.start + count), &mut hash);
        }
        Fingerprint { hash: hash.finish(&[]), ..weight }
    }

    fn decode_onto(
        &self,
        decoder: Decoder<'_, '_>,
        count: usize,
        to: &mut dyn Store,
    ) -> Result<usize, Fault> {
        let (rows, quota, _) = decoder.into_parts(count);
        let left = rows.check_front(&self.form.shape, quota, &mut |_, _| {})?;
        if rows.is_tagged {
            quota.spend_memory(APART * count as u64)?;
        }
        self.check_layout(rows)?;
        rows.split(&self.form.shape).for_each(|value| match &self.plan {
            Some(plan) if plan.width != value.bytes.len() => {
                RawStore::push_to(to, self.completed(value).get())
            }
            _ => RawStore::push_to(to, value),
        });
        Ok(left)
    }

    fn decode(&self, decoder: Decoder<'_, '_>, count: usize) -> Result<Values, Fault> {
        let (saved, quota, mut remap) = decoder.into_parts(count);
        let mut bytes = Cow::Borrowed(saved.bytes);
        saved.check(&self.form.shape, quota, &mut |at, entity| {
            if let Some(new) = remap.as_mut().map(|remap| remap(entity)).filter(|&new| new != entity) {
                bytes.to_mut()[at..][..size_of::<Entity>()].copy_from_slice(&new.to_bits().to_le_bytes());
            }
        })?;
        if saved.is_tagged && self.form.shape.is_whole {
            quota.spend_memory(APART * count as u64)?;
        }
        self.check_layout(saved)?;
        self.filled(Rows { bytes: &bytes, ..saved })
    }

    fn decode_one(&self, decoder: Decoder<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault> {
        let (saved, quota, mut remap) = decoder.into_parts(1);
        let mut bytes = SmallVec::<[u8; 64]>::from_slice(saved.bytes);
        saved.check(&self.form.shape, quota, &mut |at, entity| {
            let new = remap.as_mut().map_or(entity, |remap| remap(entity));
            bytes[at..][..size_of::<Entity>()].copy_from_slice(&new.to_bits().to_le_bytes());
        })?;
        self.check_layout(saved)?;
        take(&mut Some(self.completed(RawRef { bytes: &bytes, is_tagged: saved.is_tagged })));
        Ok(())
    }

    fn show_row<'a>(&'a self, store: &'a dyn Store, table: TableId, row: usize) -> Shown<'a> {
        RawStore::of(store).row(table, row).shown(&self.form.shape)
    }

    fn show_item<'a>(&'a self, item: &'a dyn Item) -> Shown<'a> {
        let value = (item as &dyn Any).downcast_ref().map(Raw::get).expect("a state holds its own type");
        Stored::Saved(value).shown(&self.form.shape)
    }

    fn read(&self, source: Source<'_, '_>, take: &mut dyn FnMut(&mut dyn Any)) -> Result<(), Fault> {
        take(&mut Some(self.read_value(source)?));
        Ok(())
    }

    fn transcode(&self, form: &Form, source: Source<'_, '_>, list: &mut Vec<u8>) -> Result<(), Fault> {
        Pass::new(Some(form), Mode::Tagged).write_raw(self.read_value(source)?.get(), list);
        Ok(())
    }
}
