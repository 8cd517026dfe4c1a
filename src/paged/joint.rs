//! [`JointStamp`]: one stamp for several lists together, such as the entities and the columns of a table.
//!
//! It lies within its owner, so a pass over thousands of owners that stand still follows no pointer. Its numbers come
//! from the clock of one of the lists, the *lead*, and it knows that clock by its address. The lead keeps the clock
//! alive, and the owner marks the stamp when the lead gets another. So an address that is held here is never reused.

use super::stamps::Stamps;
use super::tree::{Clock, Tree};
use crate::support::atomic::{AtomicU32, AtomicUsize};
use alloc::sync::Arc;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Stands for the address of the clock once the lists have been written.
const MARKED: usize = 0;

#[derive(Debug, Default)]
pub(crate) struct JointStamp {
    clock: AtomicUsize,
    number: AtomicU32,
}

/// A joint stamp as it was at one time. It keeps its clock alive. The default is that of no lists.
#[derive(Debug, Default)]
pub(crate) struct Seal(Option<Clock>, u32);

fn address(clock: &Clock) -> usize {
    Arc::as_ptr(clock).addr()
}

impl JointStamp {
    #[inline]
    pub(crate) fn mark(&self) {
        self.clock.store(MARKED, Relaxed);
    }

    /// Does what `mark` does, with a store that the compiler is free to merge with others.
    #[inline]
    pub(crate) fn mark_mut(&mut self) {
        self.clock = AtomicUsize::new(MARKED);
    }

    #[inline]
    fn get(&self) -> Option<(usize, u32)> {
        let clock = self.clock.load(Acquire);
        (clock != MARKED).then(|| (clock, self.number.load(Relaxed)))
    }

    /// Gives it a number unless it has one. Two readers may each give it one, and both then name the same content.
    fn settle(&self, lead: &Stamps) -> Option<(usize, u32)> {
        self.get().or_else(|| {
            let (clock, number) = lead.tree().and_then(|tree| tree.clock().zip(tree.issue()))?;
            self.number.store(number, Relaxed);
            self.clock.store(address(clock), Release);
            Some((address(clock), number))
        })
    }

    /// Whether the lists of the two are known to be equal.
    #[inline]
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.get().is_some_and(|own| Some(own) == other.get())
    }

    /// Takes the stamp of lists that have just been copied. Each of the two comes with its lead.
    pub(crate) fn copy_from(&mut self, lead: &Stamps, (source, source_lead): (&Self, &Stamps)) {
        let own_clock = lead.tree().and_then(Tree::clock).map(address);
        let stamp = source.settle(source_lead).filter(|&(clock, _)| Some(clock) == own_clock);
        let (clock, number) = stamp.unwrap_or((MARKED, 0));
        *self = Self { clock: AtomicUsize::new(clock), number: AtomicU32::new(number) };
    }

    pub(crate) fn seal(&self, lead: &Stamps) -> Seal {
        let seal = |(_, number)| Seal(lead.tree().and_then(Tree::clock).cloned(), number);
        self.settle(lead).map(seal).unwrap_or_default()
    }

    /// Whether the lists still have the content that they had when they were sealed.
    #[inline]
    pub(crate) fn has_seal(&self, Seal(clock, number): &Seal) -> bool {
        clock.as_ref().is_some_and(|clock| self.get() == Some((address(clock), *number)))
    }
}
