//! What a system borrows, and when two borrows conflict.

use crate::query::{Borrow, Clause};
use alloc::vec::Vec;

/// A borrow of one type, in some tables.
#[derive(Clone, Debug)]
pub(super) struct Claim {
    borrow: Borrow,
    /// The tables concerned: those that pass any clause.
    clauses: Vec<Clause>,
    /// The way out of a clash within one system.
    advice: &'static str,
    /// The `ParamSet` that it belongs to, known by the position of the set's first claim.
    set: Option<usize>,
    /// Whether the write comes when the system has ended, so that the system itself may read meanwhile.
    is_afterwards: bool,
}

impl Claim {
    pub(super) fn key(&self) -> u64 {
        self.borrow.key
    }

    /// Whether two claims on one type clash with the same others.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.borrow.writes == other.borrow.writes && self.clauses == other.clauses
    }

    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        let apart = |a: &Clause, b: &Clause| a.iter().any(|&(key, has)| b.contains(&(key, !has)));
        self.borrow.clashes_with(other.borrow)
            && !self.clauses.iter().all(|a| other.clauses.iter().all(|b| apart(a, b)))
    }

    /// Whether two claims of one system are in one set, and so never clash.
    fn takes_turns_with(&self, other: &Self) -> bool {
        self.set.is_some() && self.set == other.set
    }

    /// The way out, if two claims of one system clash.
    fn advice_beside(&self, earlier: &Self) -> Option<&'static str> {
        let advice = if earlier.set.is_some() { earlier.advice } else { self.advice };
        let writes_now = |claim: &Self| claim.borrow.writes && !claim.is_afterwards;
        (!self.takes_turns_with(earlier)
            && (writes_now(self) || writes_now(earlier))
            && self.clashes_with(earlier))
        .then_some(advice)
    }
}

/// All that one system borrows.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub(super) claims: Vec<Claim>,
    pub(super) reads_world: bool,
    /// Whether the system itself takes `&World`, and not just a condition. It may then save the world.
    pub(super) may_save: bool,
    pub(super) writes_world: bool,
    pub(super) commands: usize,
    /// A type that one query borrows twice.
    pub(super) aliased: Option<&'static str>,
}

impl Access {
    pub(super) fn component(&mut self, borrow: Borrow, clauses: Vec<Clause>) {
        let advice =
            "borrow it once, or separate the queries with `With` and `Without`, or put them in a `ParamSet`";
        self.claims.push(Claim { borrow, clauses, advice, set: None, is_afterwards: false });
    }

    /// Makes one set of the claims that `members` adds. A set is lent the columns of a type that it writes
    /// wherever it borrows that type, so its reads of the type count as writes.
    pub(super) fn set(&mut self, members: impl FnOnce(&mut Self)) {
        let first = self.claims.len();
        members(self);
        let claims = &mut self.claims[first..];
        let written: Vec<u64> = claims.iter().filter(|claim| claim.borrow.writes).map(Claim::key).collect();
        for claim in claims {
            claim.borrow.writes = written.contains(&claim.key());
            claim.advice = "put all the queries that borrow it in one `ParamSet`";
            claim.set = Some(first);
        }
    }

    /// Claims the state `C`, which holds the user's type `T`.
    pub(super) fn state<C: 'static, T>(&mut self, writes: bool, advice: &'static str) {
        self.whole(Borrow { name: core::any::type_name::<T>(), ..Borrow::of::<C>(writes) }, advice);
    }

    /// Claims something that is in no table.
    pub(super) fn whole(&mut self, borrow: Borrow, advice: &'static str) {
        self.claims.push(Claim {
            borrow,
            clauses: alloc::vec![Clause::new()],
            advice,
            set: None,
            is_afterwards: false,
        });
    }

    /// Claims the channel `C` of the event `T`, to which the system sends when it has ended.
    pub(super) fn sends_afterwards<C: 'static, T>(&mut self) {
        self.state::<C, T>(true, "the world sends that event itself");
        self.claims.last_mut().into_iter().for_each(|claim| claim.is_afterwards = true);
    }

    /// Adds a run condition's reads.
    pub(super) fn include(&mut self, condition: Self) {
        self.claims.extend(condition.claims);
        self.reads_world |= condition.reads_world;
    }

    pub(super) fn written_type(&self) -> Option<&'static str> {
        self.claims.iter().find(|claim| claim.borrow.writes).map(|claim| claim.borrow.name)
    }

    /// Whether two parameters divide the tables of a type that one of them writes.
    pub(super) fn divides_a_type(&self) -> bool {
        let mut claims = self.claims.iter().enumerate();
        claims.any(|(at, claim)| {
            self.claims[..at]
                .iter()
                .any(|earlier| claim.borrow.clashes_with(earlier.borrow) && !claim.takes_turns_with(earlier))
        })
    }

    /// Something that this writes, commands included.
    pub(super) fn any_write(&self) -> Option<&'static str> {
        self.written_type().or((self.commands > 0).then_some("Commands"))
    }

    /// A type on which this system's own parameters conflict, and the way out.
    pub(super) fn inner_conflict(&self) -> Option<(&'static str, &'static str)> {
        let mut claims = self.claims.iter().enumerate();
        let twice = claims.find_map(|(at, claim)| {
            Some((
                claim.borrow.name,
                self.claims[..at].iter().find_map(|earlier| claim.advice_beside(earlier))?,
            ))
        });
        let beside_world = self.written_type().filter(|_| self.reads_world);
        (self.aliased.map(|name| (name, "name it once in the query")))
            .or(twice)
            .or(beside_world.map(|name| (name, "`&World` reads everything, so write through `Commands`")))
            .or((self.commands > 1).then_some(("Commands", "take one `Commands`")))
    }

    /// A type that keeps this system from running together with an earlier one.
    pub(super) fn conflict(&self, other: &Self) -> Option<&'static str> {
        if self.writes_world || other.writes_world {
            return Some("World");
        }
        let clash = self.claims.iter().find(|claim| other.claims.iter().any(|it| claim.clashes_with(it)));
        clash
            .map(|claim| claim.borrow.name)
            .or(self.written_type().filter(|_| other.reads_world))
            .or(other.written_type().filter(|_| self.reads_world))
            .or((self.may_save && other.commands > 0).then_some("Commands"))
    }
}
