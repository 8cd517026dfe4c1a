//! The step that loops over a query, and plays other steps inside the loop.

use crate::play::{Play, expect, ok};
use crate::types::*;
use slotworld::Entity;
use slotworld_c::*;
use std::ffi::c_void;
use std::slice;

const DEEPEST: usize = 3;

pub fn term(access: u32, type_id: sw_type, size: usize) -> sw_term {
    sw_term { struct_size: size_of::<sw_term>(), size, type_id, access, reserved: 0 }
}

/// An access, and its type if it has one.
type Term = (u32, Option<Of>);

impl Play<'_> {
    fn terms(&mut self) -> Vec<Term> {
        let mut terms = Vec::new();
        let declared =
            |play: &Self, of| play.system.is_none_or(|it| it.writes.contains(of) || it.reads.contains(of));
        for of in OF_AN_ENTITY.iter().chain(RELATIONS) {
            let (accesses, odds): (&[u32], _) = match of.is_component() {
                true => (
                    &[SW_READ, SW_WRITE, SW_MAYBE_READ, SW_MAYBE_WRITE, SW_MAYBE_WRITE, SW_WITH, SW_WITHOUT],
                    3,
                ),
                false => (&[SW_WITH, SW_WITHOUT, SW_WITHOUT], 6),
            };
            let odds = if declared(self, of) { odds } else { 20 };
            if self.dice.one_in(odds) {
                terms.push((self.dice.pick(accesses), Some(*of)));
            }
        }
        terms.extend((!self.dice.one_in(4)).then_some((SW_ENTITIES, None)));
        terms.extend(self.dice.one_in(3).then_some((SW_INCLUDE_DISABLED, None)));
        if self.slip(SW_ERROR_ARGUMENT) {
            let twice = terms.first().copied().filter(|(_, of)| of.is_some()).unwrap_or((0, None));
            terms.push(self.dice.pick(&[
                twice,
                (9, None),
                (SW_READ, Some(Of::Burn)),
                (SW_WITH, Some(Of::Hit)),
            ]));
        }
        (1..terms.len()).for_each(|at| terms.swap(at, self.dice.below(at + 1)));
        terms
    }

    fn host_term(&mut self, (access, of): Term) -> sw_term {
        let Some(of) = of else { return term(access, 0, 0) };
        let has_column = access <= SW_MAYBE_WRITE;
        if has_column || !of.is_component() {
            self.uses(of, matches!(access, SW_WRITE | SW_MAYBE_WRITE));
        }
        let size = if has_column { of.definition().size + usize::from(self.slip(SW_ERROR_SIZE)) } else { 0 };
        term(access, self.id(of), size)
    }

    fn matches(&self, terms: &[Term], entity: Entity) -> bool {
        let passes = |term: &Term| match *term {
            (SW_READ | SW_WRITE | SW_WITH, Some(of)) => of.is_on(&self.model, entity),
            (SW_WITHOUT, Some(of)) => !of.is_on(&self.model, entity),
            _ => true,
        };
        (self.model.is_enabled(entity) || terms.contains(&(SW_INCLUDE_DISABLED, None)))
            && terms.iter().all(passes)
    }

    /// Checks one column of a chunk, and writes to it if its term allows that.
    fn visit(&mut self, (access, of): Term, column: *mut c_void, rows: &[Entity]) {
        if access == SW_ENTITIES {
            assert!(column.cast::<u64>().is_aligned());
            let handles = unsafe { slice::from_raw_parts(column.cast::<u64>(), rows.len()) };
            return assert!(handles.iter().copied().eq(rows.iter().map(|entity| entity.to_bits())));
        }
        let Some(of) = of.filter(|of| access <= SW_MAYBE_WRITE && of.is_on(&self.model, rows[0])) else {
            return assert!(column.is_null(), "a term with no column has a pointer");
        };
        let Definition { size, align, .. } = *of.definition();
        assert!(
            !column.is_null() && column.addr().is_multiple_of(align),
            "the column of {of:?} is at {column:?}"
        );
        for (row, &entity) in rows.iter().enumerate() {
            let place = unsafe { column.cast::<u8>().add(row * size) };
            let old = unsafe { slice::from_raw_parts(place, size) };
            typed!(component of, T => assert_eq!(Some(&T::read(old)), self.model.get::<T>(entity)));
            if matches!(access, SW_WRITE | SW_MAYBE_WRITE) && self.dice.one_in(2) {
                let new = self.bytes(of, 1);
                unsafe { place.copy_from(new.as_ptr(), size) };
                typed!(component of, T => *self.model.get_mut::<T>(entity).unwrap() = T::read(&new));
            }
        }
    }

    pub fn query(&mut self) {
        if self.loops == DEEPEST {
            return;
        }
        let (terms, mut query) = (self.terms(), 0);
        let host: Vec<_> = terms.iter().map(|&term| self.host_term(term)).collect();
        let status = unsafe { sw_query_open(self.anywhere(), host.as_ptr(), host.len(), &mut query) };
        if !self.was_right(status) {
            return;
        }
        ok(status);
        self.loops += 1;
        let (world, mut left) = (self.world, self.entities().into_iter());
        let (mut columns, mut count) = (vec![std::ptr::dangling_mut(); terms.len()], 0);
        let mut next = |columns: &mut [*mut c_void]| {
            (unsafe { sw_query_next(world, query, columns.as_mut_ptr(), columns.len(), &mut count) }, count)
        };
        for chunk in 0.. {
            if !terms.is_empty() && self.dice.one_in(10) {
                expect(next(&mut columns[1..]).0, SW_ERROR_SIZE);
            }
            // A step inside the loop can change a sparse value or an edge, so each chunk's rows are found in its turn.
            let (status, count) = next(&mut columns);
            let matching = left.by_ref().filter(|&entity| self.matches(&terms, entity));
            let rows: Vec<_> = matching.take(count.max(1)).collect();
            expect(status, if rows.is_empty() { SW_DONE } else { SW_OK });
            assert_eq!(count, rows.len());
            if rows.is_empty() {
                break;
            }
            // The columns must stay valid through these steps, and show what they write.
            self.inner_steps(if chunk < 3 { 3 - self.loops.min(2) } else { 0 });
            terms.iter().zip(&columns).for_each(|(&term, &column)| self.visit(term, column, &rows));
            if self.dice.one_in(12) {
                ok(unsafe { sw_query_close(world, query) });
                break;
            }
        }
        self.loops -= 1;
        expect(next(&mut columns).0, SW_ERROR_ARGUMENT);
        ok(unsafe { sw_query_close(world, query) });
    }
}
