//! The digest: a hash of a world's state that can be kept up to date page by page. docs/file-format.md specifies it.

use crate::error::Error;
use crate::paged::{Hashed, SUM_ROWS};
use crate::schema::{ColumnOrder, Entry, Schema};
use crate::state::{BUILT_IN, States};
use crate::tables::{Storage, StoreId, TableId, TableSums};
use crate::value::{Fault, Fingerprint, Hasher, List, Mode, Summer};
use crate::world::World;
use core::ops::Range;

/// Is told the hash of each typed state that is not empty, with the position of its entry.
type OnHash<'a> = &'a mut dyn FnMut(usize, u64);

/// The sum for one of the library's own lists.
fn own(sum: Result<u64, Fault>) -> u64 {
    sum.expect("the library's own types always encode")
}

fn sum_vacant_slots(summer: &mut Summer, storage: &mut Hashed<'_, Storage>) -> u64 {
    own(storage.with_sums(Storage::slot_stamps_mut, |storage, sums| {
        let slots = storage.slots();
        summer.sum_words(sums, (slots.version(), slots.used()), |rows, visit| slots.each_vacant(rows, visit))
    }))
}

fn sum_entities(summer: &mut Summer, storage: &mut Hashed<'_, Storage>, table: TableId) -> u64 {
    own(storage.with_sums(
        |storage| storage.table_stamps_mut(table, None),
        |storage, sums| {
            let entities = storage.tables()[table].stamped_entities();
            let list = List { version: entities.version(), len: entities.len() };
            summer.sum(sums, list, 0, &mut |hasher, rows| hasher.hash_page_of_entities(entities, rows))
        },
    ))
}

/// `expected` is the sum that the column had, if its table has not been written since.
fn sum_column<'f>(
    summer: &mut Summer<'f>,
    storage: &mut Hashed<'_, Storage>,
    (table, store): (TableId, StoreId),
    entry: &'f Entry,
    expected: Option<u64>,
) -> Result<u64, Error> {
    summer.hasher.set_form(entry.form());
    let sum = storage.with_sums(
        |storage| storage.table_stamps_mut(table, Some(store)),
        |storage, sums| {
            let (rows, values) = (&storage.tables()[table], storage.store(store));
            // Each column is one list of the audit. One that keeps no hashes is looked at whole in any case.
            if !(sums.is_on() && entry.codec().is_some()) && summer.audit.takes_next_list() {
                summer.audit.spend(LEAST_COLUMN_BYTES + rows.len().min(SUM_ROWS) * entry.size);
            }
            let Some(codec) = entry.codec() else { return Ok(0) };
            let list = List { version: rows.column_version(store), len: rows.len() };
            let weigh = |rows: Range<usize>, most| match entry.needs_drop {
                true => codec.coder.fingerprint(values, table, rows, most),
                false => Fingerprint::weight_of(rows.len(), entry.size, most),
            };
            summer.audited_sum(sums, list, &weigh, &mut |hasher, rows| {
                codec.coder.hash_page(values, table, rows, hasher)
            })
        },
    );
    let check =
        |sum| if expected.is_none_or(|it| it == sum) { Ok(sum) } else { Err(Fault::untracked_write()) };
    sum.and_then(check).map_err(|fault| entry.error(fault))
}

/// What the audit counts a column as, beside its values.
const LEAST_COLUMN_BYTES: usize = 64;

impl Schema {
    /// A hash of the world's whole state, for finding desyncs. After [`World::track_writes`] it takes time only for
    /// what has been written since the last call. The world is borrowed mutably only for that cache.
    ///
    /// Equal states have equal digests on every platform, whatever their history and whether they track writes or not.
    /// A release changes a digest only where its changelog says so. Floats count by their bits, so `0.0` and `-0.0`
    /// differ, as do two NaNs with different bits. It does not allocate, unless a value writes more than 2 KiB with one
    /// `collect_str`.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`], [`Error::Value`] if a value cannot be written, or [`Error::UntrackedWrite`] if its
    /// [audit](World::set_write_checks) finds a write.
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let schema = Schema::new().component::<u32>("health");
    /// let (mut ours, mut theirs) = (World::new(), World::new());
    /// ours.track_writes();
    /// let ship = ours.spawn((10_u32,));
    /// schema.load(&mut theirs, &schema.save(&ours)?)?;
    /// assert_eq!(schema.digest(&mut ours)?, schema.digest(&mut theirs)?);
    ///
    /// *ours.get_mut::<u32>(ship).unwrap() -= 1;
    /// assert_ne!(schema.digest(&mut ours)?, schema.digest(&mut theirs)?);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn digest(&self, world: &mut World) -> Result<u64, Error> {
        self.digest_noting(world, &mut |_, _| {})
    }

    /// The same number as [`digest`](Self::digest), for a world that is only shared, such as a checkpoint's. It uses no
    /// cache, and so takes time for all that exists.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`], or [`Error::Value`] if a value cannot be written.
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let (schema, mut world, mut past) = (Schema::new().component::<u32>("health"), World::new(), Checkpoint::new());
    /// world.spawn((10_u32,));
    /// schema.capture(&world, &mut past)?;
    /// assert_eq!(schema.checksum(past.world()?)?, schema.digest(&mut world)?);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn checksum(&self, world: &World) -> Result<u64, Error> {
        self.checksum_in(Mode::Plain, world)
    }

    /// `mode` is that of the first attempt at each list of values.
    pub(crate) fn checksum_in(&self, mode: Mode, world: &World) -> Result<u64, Error> {
        self.check(world)?;
        // With no kept hash to doubt, the audit is never asked, and its cursor stays where it is.
        let summer = &mut start(world, mode);
        self.summarise(
            Hashed::Afresh(&world.storage),
            Hashed::Afresh(&world.states),
            None,
            summer,
            &mut |_, _| {},
        )
    }

    pub(crate) fn digest_noting(&self, world: &mut World, on_hash: OnHash<'_>) -> Result<u64, Error> {
        self.cached_digest(world, None, on_hash)
    }

    fn cached_digest(
        &self,
        world: &mut World,
        lender: Option<&mut Storage>,
        on_hash: OnHash<'_>,
    ) -> Result<u64, Error> {
        self.check(world)?;
        let summer = &mut start(world, Mode::Plain);
        let (storage, states) = (Hashed::Cached(&mut world.storage), Hashed::Cached(&mut world.states));
        let digest = self.summarise(storage, states, lender, summer, on_hash)?;
        world.audit_cursors.hashed.finish(&summer.audit);
        Ok(digest)
    }

    /// The digest of a copy of `world` from another time. It borrows the hashes that `world` keeps, so that a
    /// checkpoint needs none of its own. The time follows what differs between the copy and the last state that was
    /// hashed.
    pub(crate) fn digest_beside(
        &self,
        copy: &mut World,
        world: &mut World,
        on_hash: OnHash<'_>,
    ) -> Result<u64, Error> {
        self.swap_sums(copy, world);
        let digest = self.cached_digest(copy, Some(&mut world.storage), on_hash);
        self.swap_sums(copy, world);
        digest
    }

    /// Exchanges all the kept hashes but those of tables.
    fn swap_sums(&self, a: &mut World, b: &mut World) {
        a.storage
            .slot_stamps_mut()
            .zip(b.storage.slot_stamps_mut())
            .into_iter()
            .for_each(|(a, b)| a.swap_sums(b));
        let typed = self.entries.iter().filter_map(|entry| Some(&*entry.state.as_ref()?.saved));
        for saved in BUILT_IN.iter().map(|kind| kind.saved).chain(typed) {
            saved.swap_sums([&mut a.states, &mut b.states]);
        }
    }

    /// `lender` has the hashes of the tables, if `storage` is a checkpoint's.
    fn summarise<'f>(
        &'f self,
        mut storage: Hashed<'_, Storage>,
        mut states: Hashed<'_, States>,
        mut lender: Option<&mut Storage>,
        summer: &mut Summer<'f>,
        on_hash: OnHash<'_>,
    ) -> Result<u64, Error> {
        let first_free = storage.slots().free_keys().next().map_or(0, |key| key.index());
        let vacant = sum_vacant_slots(summer, &mut storage);
        summer.summary.put((summer.ticks, u64::from(first_free), vacant));
        summer.summary.put(storage.tables().ranked().len());
        let mut next = 0;
        while let Some(id) = self.put_still_tables(&storage, lender.as_deref(), next, summer) {
            next = id.index() + 1;
            let mut swap = |storage: &mut Hashed<'_, Storage>| {
                storage
                    .cached()
                    .zip(lender.as_deref_mut())
                    .into_iter()
                    .for_each(|(own, it)| own.swap_table_sums(id, it));
            };
            swap(&mut storage);
            let summed = self.summarise_table(&mut storage, id, summer);
            swap(&mut storage);
            summed?;
        }

        summer.summary.put(self.entries.iter().filter_map(|entry| entry.saved_in(&states)).count());
        for (at, entry) in self.entries.iter().enumerate() {
            if let Some(saved) = entry.saved_in(&states) {
                summer.hasher.set_form(entry.form());
                let hash = saved.digest(&mut states, summer).map_err(|fault| entry.error(fault))?;
                summer.summary.put((&entry.name, hash));
                on_hash(at, hash);
            }
        }
        for kind in &BUILT_IN {
            let sum = own(kind.saved.digest(&mut states, summer));
            summer.summary.put(sum);
        }
        Ok(summer.summary.take_hash())
    }

    /// Adds the tables from position `first` on whose sums are known. It stops at the first one that has changed
    /// or is due for the audit, and gives that.
    fn put_still_tables(
        &self,
        storage: &Hashed<'_, Storage>,
        lender: Option<&Storage>,
        mut first: usize,
        Summer { summary, audit, .. }: &mut Summer<'_>,
    ) -> Option<TableId> {
        let (tables, context) = (storage.tables().ranked(), self.entries.fingerprint());
        let mut kept = |at: usize| match (storage, lender) {
            (Hashed::Afresh(_), _) => None,
            (_, None) => tables.get(at)?.kept_sums(context).filter(|sums| audit.skips(sums.columns.len())),
            (_, Some(lender)) => {
                let (table, like) = tables.get(at).zip(lender.tables().ranked().get(at))?;
                like.kept_sums(context).filter(|_| table.is_same_as(like))
            }
        };
        loop {
            // Sums lie all over the heap. In a loop that does nothing else, the processor fetches several at once.
            let mut run = [None; 16];
            let len = run
                .iter_mut()
                .zip(first..)
                .map_while(|(sums, at)| kept(at).map(|it| *sums = Some(it)))
                .count();
            for (table, TableSums { entities, columns, .. }) in
                tables[first..].iter().zip(run.iter().flatten())
            {
                summary.put_words([
                    table.enabled() as u64,
                    table.len() as u64,
                    *entities,
                    columns.len() as u64,
                ]);
                columns.iter().for_each(|&(at, sum)| summary.put_named(&self.entries[at].name, sum));
            }
            first += len;
            if len < run.len() {
                return (first < tables.len()).then(|| TableId::new(first));
            }
        }
    }

    fn summarise_table<'f>(
        &'f self,
        storage: &mut Hashed<'_, Storage>,
        id: TableId,
        summer: &mut Summer<'f>,
    ) -> Result<(), Error> {
        let (context, entities) = (self.entries.fingerprint(), sum_entities(summer, storage, id));
        let table = &storage.tables()[id];
        summer.summary.put((table.enabled(), table.len(), entities, table.stores().len()));
        let is_still = table.kept_sums(context).is_some();
        let (mut order, mut column) = (ColumnOrder::default(), 0);
        while let Some((at, store)) = order.next(self, storage, id) {
            let expected = kept(storage, id).filter(|_| is_still).map(|sums| sums.columns[column].1);
            let sum = sum_column(summer, storage, (id, store), &self.entries[at], expected)?;
            summer.summary.put_named(&self.entries[at].name, sum);
            kept(storage, id).into_iter().for_each(|sums| sums.columns[column] = (at, sum));
            column += 1;
        }
        kept(storage, id).into_iter().for_each(|sums| sums.entities = entities);
        storage.cached().into_iter().for_each(|storage| storage.keep_sums(id, context));
        Ok(())
    }
}

/// A table's sums, to be made anew.
fn kept<'a>(storage: &'a mut Hashed<'_, Storage>, table: TableId) -> Option<&'a mut TableSums> {
    storage.cached()?.sums_mut(table)
}

#[inline]
fn start<'f>(world: &World, mode: Mode) -> Summer<'f> {
    let audit = world.audit_cursors.hashed.start(world.storage.checks_writes());
    Summer { summary: Hasher::new(mode), hasher: Hasher::new(mode), audit, ticks: world.ticks }
}
