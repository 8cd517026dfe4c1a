//! The digest: a hash of a world's state that is kept up to date page by page. docs/file-format.md specifies it.

use crate::error::Error;
use crate::schema::codec::{Fault, Fingerprint, Hasher};
use crate::schema::{Entry, List, Schema, Summer, in_order};
use crate::storage::{Storage, StoreId, TableId};
use crate::support::stamps::{PageSums, Stamps, Version};
use crate::world::{RecordKind, World};
use core::ops::Range;
use twox_hash::XxHash3_64;

/// Is told the hash of each global that is not empty, with the position of its entry.
type Note<'a> = &'a mut dyn FnMut(usize, u64);

/// The sum for one of the library's own lists.
fn own(sum: Result<u64, Fault>) -> u64 {
    sum.expect("the library's own types always encode")
}

/// The sum for a list whose positions are not state. `each` visits the items in some of its rows.
fn sum_words(
    summer: &mut Summer,
    sums: &mut PageSums,
    (version, len): (Version<'_>, usize),
    each: impl Fn(Range<usize>, &mut dyn FnMut([u64; 3])),
) -> u64 {
    own(summer.sum(sums, List { version, len }, 0, &mut |_, rows| {
        let mut sum = 0_u64;
        each(rows, &mut |words| {
            sum = sum.wrapping_add(XxHash3_64::oneshot(words.map(u64::to_le_bytes).as_flattened()));
        });
        Ok(sum)
    }))
}

fn sum_vacant_slots(summer: &mut Summer, storage: &mut Storage) -> u64 {
    Stamps::with_sums(storage, Storage::slot_stamps_mut, |storage, sums| {
        let slots = storage.slots();
        sum_words(summer, sums, (slots.version(), slots.used()), |rows, visit| slots.each_vacant(rows, visit))
    })
}

fn sum_entities(summer: &mut Summer, storage: &mut Storage, table: TableId) -> u64 {
    Stamps::with_sums(
        storage,
        |storage| storage.table_stamps_mut(table, None),
        |storage, sums| {
            let entities = storage.tables()[table].stamped_entities();
            let list = List { version: entities.version(), len: entities.len() };
            own(summer.sum(sums, list, 0, &mut in_order(|hasher, rows| hasher.put_slice(&entities[rows]))))
        },
    )
}

fn sum_column(
    summer: &mut Summer,
    storage: &mut Storage,
    table: TableId,
    store: StoreId,
    entry: &Entry,
) -> Result<u64, Error> {
    let Some(codec) = entry.codec() else { return Ok(0) };
    let sum = Stamps::with_sums(
        storage,
        |storage| storage.table_stamps_mut(table, Some(store)),
        |storage, sums| {
            let (rows, values) = (&storage.tables()[table], storage.store(store));
            let list = List { version: rows.column_version(store), len: rows.len() };
            let mut hash = in_order(|hasher, rows| codec.coder.hash(values, table, rows, hasher));
            let weigh = |rows: Range<usize>, most| match entry.needs_drop {
                true => codec.coder.fingerprint(values, table, rows, most),
                false => Fingerprint::weight_of(rows.len(), entry.size, most),
            };
            summer.audited_sum(sums, list, &weigh, &mut hash)
        },
    );
    sum.map_err(|fault| entry.error(fault))
}

fn sum_records(summer: &mut Summer, world: &mut World, kind: RecordKind) -> u64 {
    let ticks = world.ticks as u32;
    Stamps::with_sums(
        &mut world.attached,
        |attached| Some(attached.record_stamps_mut(kind)),
        |attached, sums| {
            if let RecordKind::Lifetimes = kind {
                sums.set_context(attached.lifetimes.clock_offset(ticks).into());
            }
            sum_words(summer, sums, attached.record_version(kind), |rows, visit| {
                attached.each_record(kind, rows, ticks, visit)
            })
        },
    )
}

impl Schema {
    /// A hash of the same state as [`checksum`](Self::checksum), for finding desyncs in every frame of a large game.
    /// After [`World::track_writes`] it takes time only for what has been written since the last call.
    ///
    /// Equal states have equal digests, on every platform and in every release, whatever their history and whether
    /// they track writes or not. It differs from the checksum, so all peers must use the same one of the two. The
    /// world is borrowed mutably only for its cache. It allocates no more than a checksum does.
    ///
    /// # Errors
    ///
    /// As [`checksum`](Self::checksum), and [`Error::UntrackedWrite`] if its [audit](World::set_write_checks) finds a
    /// write.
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

    /// The digest of a copy of `world` from another time. It borrows the hashes that `world` keeps, so that a
    /// checkpoint needs none of its own, and the time follows what differs between the two.
    pub(crate) fn digest_beside(
        &self,
        copy: &mut World,
        world: &mut World,
        note: Note<'_>,
    ) -> Result<u64, Error> {
        self.swap_sums(copy, world);
        let digest = self.digest_noting(copy, note);
        self.swap_sums(copy, world);
        digest
    }

    fn swap_sums(&self, a: &mut World, b: &mut World) {
        a.storage.swap_sums(&mut b.storage);
        for kind in RecordKind::ALL {
            a.attached.record_stamps_mut(kind).swap_sums(b.attached.record_stamps_mut(kind));
        }
        for (key, global) in a.globals.iter_mut() {
            let ops = self.by_key(key).and_then(|entry| entry.global.as_deref());
            ops.zip(b.globals.by_key_mut(key))
                .into_iter()
                .for_each(|(ops, other)| ops.swap_sums(global, other));
        }
    }

    pub(crate) fn digest_noting(&self, world: &mut World, note: Note<'_>) -> Result<u64, Error> {
        self.check(world)?;
        let audit = world.audit_cursors.hashed.start(world.storage.checks_writes());
        let (summary, summer) = (&mut Hasher::new(), &mut Summer { hasher: Hasher::new(), audit });
        let first_free = world.storage.slots().free_keys().next().map_or(0, |key| key.index());
        summary.put((world.ticks, u64::from(first_free), sum_vacant_slots(summer, &mut world.storage)));
        self.summarise_tables(&mut world.storage, summary, summer)?;

        summary.put(self.entries.iter().filter(|entry| entry.global_in(world).is_some()).count());
        for (at, entry) in self.entries.iter().enumerate() {
            let Some(ops) = entry.global.as_deref() else { continue };
            if let Some(global) = world.globals.by_key_mut(ops.key()).filter(|global| !global.is_empty()) {
                let hash = ops.digest(global, summer).map_err(|fault| entry.error(fault))?;
                summary.put((&entry.name, hash));
                note(at, hash);
            }
        }

        summary.put(world.attached.pools.list.len());
        world
            .attached
            .pools
            .list
            .iter()
            .for_each(|pool| summary.put((pool.name(), pool.limiter.usage.limit)));
        RecordKind::ALL.into_iter().for_each(|kind| summary.put(sum_records(summer, world, kind)));
        world.audit_cursors.hashed.finish(&summer.audit);
        Ok(summary.take_hash())
    }

    fn summarise_tables(
        &self,
        storage: &mut Storage,
        summary: &mut Hasher,
        summer: &mut Summer,
    ) -> Result<(), Error> {
        summary.put(storage.tables().ranked().len());
        for id in (0..storage.tables().ranked().len()).map(TableId::new) {
            let table = &storage.tables()[id];
            let (enabled, rows, columns) = (table.enabled(), table.len(), table.stores().len());
            summary.put((enabled, rows, sum_entities(summer, storage, id), columns));
            // Summing needs the storage mutably, so the walk over the columns starts anew after each.
            let mut next = 0;
            while let Some((at, store)) = self.first_column_from(storage, id, next) {
                let entry = &self.entries[at];
                summary.put((&entry.name, sum_column(summer, storage, id, store, entry)?));
                next = at + 1;
            }
        }
        Ok(())
    }

    /// The first of a table's columns in order of name whose entry is at this position or later.
    fn first_column_from(&self, storage: &Storage, table: TableId, first: usize) -> Option<(usize, StoreId)> {
        let stores = storage.tables()[table].stores().iter();
        let columns =
            stores.filter_map(|&store| Some((self.positions.get(storage.types()[store].key)?, store)));
        columns.filter(|&(at, _)| at >= first).min()
    }
}
