//! Comparing a shape with the text that format 1 has for it.

use super::escapes_names;
use crate::value::shape::{Comparison, Member, Mismatch, PartId, starts_with_a_shape};

/// Format 1 has no more elements of one tuple than this.
const LONGEST_TUPLE: usize = 4096;

impl Comparison<'_> {
    /// How many elements of a tuple the saved text has.
    pub(in crate::value) fn saved_len(&self, len: usize) -> usize {
        if escapes_names(self.format) { len } else { len.min(LONGEST_TUPLE) }
    }

    /// Whether format 1 has taken a part for the one that is this many levels up. It went by the Rust type that a visitor
    /// makes, and that of `RangeFrom<T>` makes a `T`.
    pub(in crate::value) fn is_false_recursion(&self, id: PartId, levels: usize) -> bool {
        let made = |id: PartId| self.shape.parts[id].made;
        let nearest = self.ancestors.iter().rev().position(|&ancestor| made(ancestor) == made(id));
        !escapes_names(self.format) && !made(id).is_empty() && nearest.map(|at| at + 1) == Some(levels)
    }

    /// Compares a member that is listed once under each of its names, in the order that serde has them in.
    pub(in crate::value) fn member_of_format_1(
        &mut self,
        member: &Member,
        between: &str,
    ) -> Result<(), Mismatch> {
        let mut is_found = false;
        for name in &member.names {
            let before = self.rest;
            if (!is_found || self.take(between))
                && self.take(name)
                && self.take(":")
                && starts_with_a_shape(self.rest)
            {
                self.part(member.part)?;
                is_found = true;
            } else {
                self.rest = before;
            }
        }
        if is_found { Ok(()) } else { Err(Mismatch::new()) }
    }
}
