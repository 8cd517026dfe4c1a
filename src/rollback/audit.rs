//! Auditing a copy of a world for writes that went through a lock, an atomic or a shared `Arc`.
//!
//! Such a write does harm in two ways. It leaves a page's stamp as it was, so that a copy skips the page. And through
//! an `Arc` it changes the checkpoint too. `paged/audit.rs` chooses the rows that each call looks at.

use crate::error::Error;
use crate::paged::{AUDIT_BYTES, Allowance, Audit, Copied, Copier, PAGE_ROWS, Stamps, Taken, have_same_rows};
use crate::schema::{Entry, Schema};
use crate::state::ValueList;
use crate::support::reserve::{expect_room, reserve_total};
use crate::tables::{Store, StoreId, Table, TableId};
use crate::value::{Fault, Fingerprint};
use crate::world::World;
use alloc::vec::Vec;
use core::{convert::Infallible, ops::Range};

/// Names one list of a type's values in a world and in its copies.
#[derive(Clone, Copy)]
struct ListId {
    /// The key of a component or of a state.
    key: u64,
    home: Home,
}

#[derive(Clone, Copy)]
enum Home {
    /// The table that has this signature.
    Table(u64),
    State,
    /// The [second list](crate::state::Saved::paged_values) of a state.
    PagesOfState,
}

/// Visits the lists whose turn it is, of these tables and then of the states. A world's lists have an order that lasts
/// while its tables do.
fn each_due_list<E>(
    (world, tables): (&World, &[Table]),
    audit: &mut Audit,
    mut visit: impl FnMut(ListId, &mut Audit) -> Result<(), E>,
) -> Result<(), E> {
    let mut visit = |id, audit: &mut Audit| if audit.takes_next_list() { visit(id, audit) } else { Ok(()) };
    for table in tables {
        if audit.is_over() {
            return Ok(());
        }
        if !audit.skips(table.stores().len()) {
            let id = |store: &StoreId| ListId {
                key: world.storage.types()[*store].key,
                home: Home::Table(table.signature()),
            };
            table.stores().iter().try_for_each(|store| visit(id(store), audit))?;
        }
    }
    let states = world
        .states
        .typed()
        .flat_map(|(key, _)| [Home::State, Home::PagesOfState].map(|home| ListId { key, home }));
    states.into_iter().try_for_each(|id| visit(id, audit))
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
        let entry = schema
            .by_key(id.key)
            .filter(|it| it.size > 0 && it.codec().is_some() && it.can_be_written_unseen())?;
        let Home::Table(signature) = id.home else {
            let (saved, states) = (entry.saved_in(&world.states)?, &world.states);
            let values =
                if let Home::State = id.home { saved.values(states) } else { saved.paged_values(states) }?;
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

/// What a list that needs no look counts for, so that a turn is short in a world of many.
const PASSING_BYTES: usize = 4;

/// How many witnesses one audit can leave, unless it looks at everything. Each uses up its part of the share.
const MOST_WITNESSES: usize = 32;

/// Some rows of a checkpoint, with the fingerprint that they had when they were captured.
#[derive(Clone, Copy)]
struct Witness {
    list: ListId,
    rows: [usize; 2],
    largest: usize,
    hash: u64,
}

/// What a checkpoint remembers of its own values, to tell whether it shares any that have changed since.
#[derive(Default)]
pub(super) struct Witnesses {
    held: Vec<Witness>,
    /// The buffer in which a capture gathers the next.
    gathered: Vec<Witness>,
}

impl Witnesses {
    /// Replaces them with those of a world's new copy, or else with none.
    pub(super) fn capture(&mut self, source: Option<(&Schema, &World, &World)>, copier: &mut Copier<'_>) {
        self.gathered.clear();
        if let Some((schema, world, copy)) = source.filter(|(schema, ..)| schema.may_share_values) {
            self.gather(schema, world, copy);
        }
        copier.unstamped(&mut self.held, Some(&self.gathered), &Copied);
    }

    pub(super) fn cross(&mut self, copier: &mut Copier<'_>) {
        copier.unstamped(&mut self.held, None, &Copied);
    }

    /// Takes the fingerprints of the next few values that may hold an `Arc`.
    fn gather(&mut self, schema: &Schema, world: &World, copy: &World) {
        expect_room(reserve_total(&mut self.gathered, MOST_WITNESSES));
        let cursor = &world.audit_cursors.shared;
        let mut audit = cursor.start(world.storage.checks_writes());
        let Ok(()) =
            each_due_list::<Infallible>((world, world.storage.tables().ranked()), &mut audit, |id, audit| {
                let may_share = schema.by_key(id.key).is_some_and(|entry| entry.needs_drop);
                let Some(list) = may_share.then(|| List::find(schema, copy, id)).flatten() else {
                    audit.spend(PASSING_BYTES);
                    return Ok(());
                };
                audit.walk(list.len, list.len, |rows, allowance| {
                    let Fingerprint { hash, taken, .. } = list.fingerprint(rows.clone(), allowance);
                    let rows = [rows.start, rows.start + taken.rows];
                    self.gathered.push(Witness { list: id, rows, largest: allowance.largest, hash });
                    Ok(Taken { bytes: taken.bytes.max(AUDIT_BYTES / MOST_WITNESSES), ..taken })
                })
            });
        cursor.finish(&audit);
    }

    /// Fails if one of those values is no longer what was captured.
    pub(super) fn check(&self, schema: &Schema, copy: &World) -> Result<(), Error> {
        self.held.iter().try_for_each(|Witness { list, rows, largest, hash }| {
            List::find(schema, copy, *list)
                .map_or(Ok(()), |list| list.expect(rows[0]..rows[1], *largest, *hash))
        })
    }
}

impl Schema {
    /// Compares the next few of the pages that a copy from one world to another would skip. `game` is the one of the
    /// two that is not a checkpoint.
    pub(super) fn audit_skipped_pages(&self, from: &World, to: &World, game: &World) -> Result<(), Error> {
        if !from.storage.tracks_writes() && !self.has_paged_resources {
            return Ok(());
        }
        let cursor = &game.audit_cursors.skipped;
        let mut audit = cursor.start(game.storage.checks_writes());
        // Without stamps, no page of a table is skipped.
        let tables = if from.storage.tracks_writes() { game.storage.tables().ranked() } else { &[] };
        each_due_list((game, tables), &mut audit, |id, audit| {
            let Some((new, old)) = List::find(self, from, id).zip(List::find(self, to, id)) else {
                audit.spend(PASSING_BYTES);
                return Ok(());
            };
            let versions = (old.stamps.map(Stamps::tree), new.stamps.map(|stamps| stamps.settled(new.len)));
            audit.walk(versions.1[0].map_or(0, |_| new.len.min(old.len)), PAGE_ROWS, |rows, allowance| {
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
