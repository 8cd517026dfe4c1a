//! Auditing a copy of a world for writes that went through a lock, an atomic or a shared `Arc`.
//!
//! Such a write does harm in two ways. It leaves a page's stamp as it was, so that a copy skips the page. And through
//! an `Arc` it changes the checkpoint too. `paged/audit.rs` chooses the rows that each call looks at.

use crate::error::Error;
use crate::paged::{AUDIT_BYTES, Allowance, PAGE_ROWS, Stamps, Taken, have_same_rows};
use crate::schema::{Entry, Schema};
use crate::state::ValueList;
use crate::support::reserve::{expect_room, reserve_total};
use crate::tables::{Store, TableId};
use crate::value::{Fault, Fingerprint};
use crate::world::World;
use alloc::vec::Vec;
use core::{convert::Infallible, ops::Range};

/// Names one list of a type's values in a world and in its copies.
#[derive(Clone, Copy)]
struct ListId {
    /// The key of a component or of a state.
    key: u64,
    /// For a component, the signature of its table.
    table: Option<u64>,
}

/// The lists of a world, in an order that lasts while its tables do.
fn each_list<E>(world: &World, mut visit: impl FnMut(ListId) -> Result<(), E>) -> Result<(), E> {
    for table in world.storage.tables().ranked() {
        for &store in table.stores() {
            visit(ListId { key: world.storage.types()[store].key, table: Some(table.signature()) })?;
        }
    }
    world.states.typed().try_for_each(|(key, _)| visit(ListId { key, table: None }))
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Column(&'a dyn Store, TableId),
    State(&'a dyn ValueList),
}

/// One list of one world.
#[derive(Clone, Copy)]
struct List<'a> {
    entry: &'a Entry,
    values: Values<'a>,
    stamps: [&'a Stamps; 2],
    len: usize,
}

impl<'a> List<'a> {
    /// `None` if the world lacks the list, or if no write can hide in it: its type is transient, empty or run-time.
    fn find(schema: &'a Schema, world: &'a World, id: ListId) -> Option<Self> {
        let entry =
            schema.by_key(id.key).filter(|it| it.size > 0 && it.codec().is_some() && !it.is_run_time())?;
        let Some(signature) = id.table else {
            let values = entry.saved_in(&world.states)?.values(&world.states)?;
            let (stamps, len) = values.stamps();
            return Some(Self { entry, values: Values::State(values), stamps: [stamps; 2], len });
        };
        let (at, store) = (world.storage.tables().find(signature)?, world.storage.types().find(id.key)?);
        let table = &world.storage.tables()[at];
        let stamps = [table.stamped_entities().stamps(), table.column_stamps(store)];
        Some(Self { entry, values: Values::Column(world.storage.store(store), at), stamps, len: table.len() })
    }

    fn fingerprint(&self, rows: Range<usize>, allowance: Allowance) -> Fingerprint {
        match (self.values, self.entry.codec()) {
            (Values::Column(store, table), Some(codec)) => {
                codec.coder.fingerprint(store, table, rows, allowance)
            }
            (Values::State(values), _) => values.fingerprint(rows, allowance),
            (_, None) => Fingerprint::default(),
        }
    }

    /// Fails unless these rows have this fingerprint. They are all looked at, but for values that are too large.
    fn expect(&self, rows: Range<usize>, largest: usize, hash: u64) -> Result<(), Error> {
        let found = self.fingerprint(rows, Allowance { bytes: usize::MAX, largest });
        if found.hash == hash { Ok(()) } else { Err(self.entry.error(Fault::untracked_write())) }
    }
}

/// How many witnesses one audit can leave, unless it looks at everything. Each uses up its part of the share.
const MOST_WITNESSES: usize = 32;

/// Some rows of a checkpoint, with the fingerprint that they had when they were captured.
struct Witness {
    list: ListId,
    rows: Range<usize>,
    largest: usize,
    hash: u64,
}

/// What a checkpoint remembers of its own values, to tell whether it shares any that have changed since.
#[derive(Default)]
pub(super) struct Witnesses(Vec<Witness>);

impl Witnesses {
    /// Takes the fingerprints of the next few values of a world's new copy that may hold an `Arc`.
    pub(super) fn record(&mut self, schema: &Schema, world: &World, copy: &World) {
        self.0.clear();
        if !schema.may_share_values {
            return;
        }
        expect_room(reserve_total(&mut self.0, MOST_WITNESSES));
        let cursor = &world.audit_cursors.shared;
        let mut audit = cursor.start(world.storage.checks_writes());
        let Ok(()) = each_list::<Infallible>(world, |id| {
            let may_share = || schema.by_key(id.key).is_some_and(|entry| entry.needs_drop);
            let list = (audit.takes_next_list() && may_share()).then(|| List::find(schema, copy, id));
            let Some(list) = list.flatten() else { return Ok(()) };
            audit.walk(list.len, list.len, |rows, allowance| {
                let Fingerprint { hash, taken, .. } = list.fingerprint(rows.clone(), allowance);
                let rows = rows.start..rows.start + taken.rows;
                self.0.push(Witness { list: id, rows, largest: allowance.largest, hash });
                Ok(Taken { bytes: taken.bytes.max(AUDIT_BYTES / MOST_WITNESSES), ..taken })
            })
        });
        cursor.finish(&audit);
    }

    /// Fails if one of those values is no longer what was captured.
    pub(super) fn check(&self, schema: &Schema, copy: &World) -> Result<(), Error> {
        self.0.iter().try_for_each(|Witness { list, rows, largest, hash }| {
            List::find(schema, copy, *list).map_or(Ok(()), |list| list.expect(rows.clone(), *largest, *hash))
        })
    }
}

impl Schema {
    /// Compares the next few of the pages that a copy from one world to another would skip. `game` is the one of the
    /// two that is not a checkpoint.
    pub(super) fn audit_skipped_pages(&self, from: &World, to: &World, game: &World) -> Result<(), Error> {
        if !from.storage.tracks_writes() {
            return Ok(());
        }
        let cursor = &game.audit_cursors.skipped;
        let mut audit = cursor.start(game.storage.checks_writes());
        each_list(game, |id| {
            let lists =
                audit.takes_next_list().then(|| List::find(self, from, id).zip(List::find(self, to, id)));
            let Some((new, old)) = lists.flatten() else { return Ok(()) };
            let versions = (old.stamps.map(Stamps::tree), new.stamps.map(|stamps| stamps.settled(new.len)));
            audit.walk(new.len.min(old.len), PAGE_ROWS, |rows, allowance| {
                if !have_same_rows(versions.0, versions.1, &rows) {
                    return Ok(Taken::nothing_of(&rows));
                }
                let Fingerprint { hash, taken, .. } = new.fingerprint(rows.clone(), allowance);
                old.expect(rows.start..rows.start + taken.rows, allowance.largest, hash)
                    .map(|()| taken.twice())
            })
        })?;
        cursor.finish(&audit);
        Ok(())
    }
}
