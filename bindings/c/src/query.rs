//! Queries: loops in which the host works on whole columns.

use crate::entities::sw_entity;
use crate::pointers::{Descriptor, Out, each_descriptor, handle, null};
use crate::status::{Outcome, SW_DONE, Stop, fail, guard, sw_status};
use crate::types::{Types, sw_type};
use crate::world::sw_world;
use slotworld::{Entity, QueryCursor, RunTimeColumn, RunTimeQuery, Term};
use smallvec::SmallVec;
use std::ffi::c_void;
use std::ptr::null_mut;

/// An open query of one world.
pub type sw_query = u64;

/// A term: the entity has the component, and its column is read.
pub const SW_READ: u32 = 1;
/// A term: the entity has the component, and its column is read or written.
pub const SW_WRITE: u32 = 2;
/// A term: as `SW_READ`, but the column is null where the entities lack the component.
pub const SW_MAYBE_READ: u32 = 3;
/// A term: as `SW_WRITE`, but the column is null where the entities lack the component.
pub const SW_MAYBE_WRITE: u32 = 4;
/// A term with no column: the entity has the component or the sparse component, or is a source of the relation.
pub const SW_WITH: u32 = 5;
/// A term with no column: the opposite of `SW_WITH`.
pub const SW_WITHOUT: u32 = 6;
/// A term with no type: its column is the rows' `sw_entity` handles.
pub const SW_ENTITIES: u32 = 7;
/// A term with no type and no column: disabled entities match too.
pub const SW_INCLUDE_DISABLED: u32 = 8;

/// One term of a query. `SW_TERM` and `SW_FILTER` fill it in.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sw_term {
    /// `sizeof(sw_term)`.
    pub struct_size: usize,
    /// The `sizeof` of the type, if the term has a column of it.
    pub size: usize,
    /// Its type, if it has one.
    pub type_id: sw_type,
    /// One of `SW_READ` to `SW_INCLUDE_DISABLED`.
    pub access: u32,
    /// It must be 0.
    pub reserved: u32,
}

// SAFETY: it starts with its size, and has only numbers.
unsafe impl Descriptor for sw_term {
    const NAME: &str = "sw_term";
}

/// The most rows of a chunk that has handles. Those are converted to the host's form, in a buffer that stays in the
/// cache.
const HANDLES_PER_CHUNK: usize = 256;

/// So many open queries can only come from loops that were left without closing them.
const MAX_OPEN: usize = 64;

/// Adds the host's terms to a query, and tells `note` each one's access. It asks for the crate's contract.
pub(crate) unsafe fn read_terms(
    types: &Types,
    (terms, count): (*const sw_term, usize),
    query: &mut RunTimeQuery,
    mut note: impl FnMut(u32),
) -> Outcome {
    let add = |sw_term { size, type_id, access, reserved, .. }| {
        match access {
            _ if reserved != 0 => {
                return Err(fail!(
                    SW_ERROR_UNSUPPORTED,
                    "the `reserved` of an sw_term is not 0; start each term as zeros"
                ));
            }
            SW_READ => _ = query.add(types.sized(type_id, size)?, Term::Read)?,
            SW_WRITE => _ = query.add(types.sized(type_id, size)?, Term::Write)?,
            SW_MAYBE_READ => _ = query.add(types.sized(type_id, size)?, Term::MaybeRead)?,
            SW_MAYBE_WRITE => _ = query.add(types.sized(type_id, size)?, Term::MaybeWrite)?,
            SW_WITH => _ = query.add(types.get(type_id)?, Term::With)?,
            SW_WITHOUT => _ = query.add(types.get(type_id)?, Term::Without)?,
            SW_INCLUDE_DISABLED => _ = query.include_disabled(),
            SW_ENTITIES => {}
            _ => {
                return Err(fail!(
                    SW_ERROR_ARGUMENT,
                    "an sw_term has the unknown access {access}; set it to one such as SW_READ"
                ));
            }
        }
        note(access);
        Ok(())
    };
    // SAFETY: the caller passes the contract on.
    unsafe { each_descriptor(terms, count, add) }
}

/// The place of one open query. It keeps its memory for the next.
#[derive(Default)]
struct Slot {
    /// 0 while it is free.
    token: sw_query,
    query: RunTimeQuery,
    cursor: QueryCursor,
    /// That of each of the host's terms.
    accesses: SmallVec<[u32; 16]>,
    handles: Vec<sw_entity>,
}

#[derive(Default)]
pub(crate) struct OpenQueries {
    slots: Vec<Slot>,
    last_token: sw_query,
    /// A value on its way into a column that the host may point into.
    pub(crate) value: Vec<u8>,
}

impl OpenQueries {
    fn find(&mut self, token: sw_query) -> Option<&mut Slot> {
        self.slots.iter_mut().find(|slot| slot.token == token && token != 0)
    }

    fn free_slot(&mut self) -> Outcome<&mut Slot> {
        let at = self.slots.iter().position(|slot| slot.token == 0).unwrap_or(self.slots.len());
        if at == MAX_OPEN {
            return Err(fail!(
                SW_ERROR_LOCKED,
                "{MAX_OPEN} queries are open; call sw_query_close when you leave a loop early"
            ));
        }
        self.slots.resize_with(self.slots.len().max(at + 1), Slot::default);
        Ok(&mut self.slots[at])
    }
}

impl sw_world {
    pub(crate) fn close_queries(&self) {
        self.queries.borrow_mut().slots.iter_mut().for_each(|slot| slot.token = 0);
        self.open.set(0);
    }

    fn close(&self, slot: &mut Slot) {
        slot.token = 0;
        self.open.set(self.open.get() - 1);
    }
}

/// Starts a loop over the entities that match all the terms. Until it ends, the world refuses to spawn, despawn or move
/// an entity, and to take a snapshot. Loops can be nested.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_query_open(
    world: *mut sw_world,
    terms: *const sw_term,
    term_count: usize,
    query: *mut sw_query,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written and the handle is live.
        let (out, own) =
            unsafe { (Out::new(query, "query").inspect(|out| out.set(0))?, handle(world, "world")?) };
        own.write(|world| {
            let mut queries = own.queries.borrow_mut();
            queries.last_token += 1;
            let (token, slot) = (queries.last_token, queries.free_slot()?);
            slot.query.clear();
            slot.accesses.clear();
            // SAFETY: by the contract, the array has that many terms.
            unsafe {
                read_terms(&own.game.types, (terms, term_count), &mut slot.query, |it| slot.accesses.push(it))
            }?;
            world.check_query(&slot.query)?;
            (slot.token, slot.cursor) = (token, QueryCursor::default());
            own.open.set(own.open.get() + 1);
            out.set(token);
            Ok(())
        })
    })
}

/// The host's pointer for a column. It stays valid while the query is open, since no row can move or be freed until
/// then.
fn pointer_to(column: Option<&mut RunTimeColumn<'_>>) -> *mut c_void {
    match column {
        Some(RunTimeColumn::Read(bytes)) => bytes.as_ptr().cast_mut().cast(),
        Some(RunTimeColumn::Write(bytes)) => bytes.as_mut_ptr().cast(),
        _ => null_mut(),
    }
}

/// Gives the next chunk of rows: their number, and for each term a pointer to that many values, or null if it has no
/// column. The pointers are aligned, and hold until the next call for this query. After the last chunk, this closes the
/// query and gives `SW_DONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_query_next(
    world: *mut sw_world,
    query: sw_query,
    columns: *mut *mut c_void,
    column_count: usize,
    rows: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written and the handle is live.
        let (out, own) =
            unsafe { (Out::new(rows, "rows").inspect(|out| out.set(0))?, handle(world, "world")?) };
        own.write(|world| {
            let mut queries = own.queries.borrow_mut();
            let slot = queries
                .find(query)
                .ok_or_else(|| fail!(SW_ERROR_ARGUMENT, "the query is not open in this world; open it again with sw_query_open"))?;
            let Slot { query, cursor, accesses, handles, .. } = &mut *slot;
            if column_count < accesses.len() {
                return Err(fail!(
                    SW_ERROR_SIZE,
                    "the query has {} terms, but `columns` has room for {column_count}; give one column for each term",
                    accesses.len()
                ));
            } else if columns.is_null() && !accesses.is_empty() {
                return Err(null("columns"));
            }
            let has_handles = accesses.contains(&SW_ENTITIES);
            let lend = &mut |entities: &[Entity], lent: &mut [RunTimeColumn<'_>]| {
                if has_handles {
                    handles.clear();
                    handles.reserve(HANDLES_PER_CHUNK);
                    handles.extend(entities.iter().map(|entity| entity.to_bits()));
                }
                let (mut lent, handles) = (lent.iter_mut(), handles.as_mut_ptr());
                for (at, access) in accesses.iter().enumerate() {
                    let pointer = match *access {
                        SW_ENTITIES => handles.cast(),
                        SW_INCLUDE_DISABLED => null_mut(),
                        _ => pointer_to(lent.next()),
                    };
                    // SAFETY: by the contract, the array has `column_count` places, which is enough.
                    unsafe { columns.add(at).write_unaligned(pointer) };
                }
                out.set(entities.len());
            };
            if world.next_chunk(
                query,
                (cursor, if has_handles { HANDLES_PER_CHUNK } else { usize::MAX }),
                lend,
            )? {
                return Ok(());
            }
            own.close(slot);
            Err(Stop(SW_DONE))
        })
    })
}

/// Ends a loop early. For a query that is closed already, it does nothing. A callback's queries close when it returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_query_close(world: *mut sw_world, query: sw_query) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        let own = unsafe { handle(world, "world") }?;
        own.write(|_| {
            own.queries.borrow_mut().find(query).into_iter().for_each(|slot| own.close(slot));
            Ok(())
        })
    })
}
