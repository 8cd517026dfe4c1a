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
}

/// All that one system borrows.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub(super) claims: Vec<Claim>,
    pub(super) reads_world: bool,
    pub(super) writes_world: bool,
    pub(super) commands: usize,
    /// A type that one query borrows twice.
    pub(super) aliased: Option<&'static str>,
}

impl Access {
    pub(super) fn component(&mut self, borrow: Borrow, clauses: Vec<Clause>) {
        let advice = "borrow it once, or separate the queries with `With` and `Without`";
        self.claims.push(Claim { borrow, clauses, advice });
    }

    /// Claims the global `C`, which holds the user's type `T`.
    pub(super) fn global<C: 'static, T>(&mut self, writes: bool, advice: &'static str) {
        let borrow = Borrow { name: core::any::type_name::<T>(), ..Borrow::of::<C>(writes) };
        self.claims.push(Claim { borrow, clauses: alloc::vec![Clause::new()], advice });
    }

    /// Adds a run condition's reads.
    pub(super) fn include(&mut self, condition: Self) {
        self.claims.extend(condition.claims);
        self.reads_world |= condition.reads_world;
    }

    pub(super) fn written_type(&self) -> Option<&'static str> {
        self.claims.iter().find(|claim| claim.borrow.writes).map(|claim| claim.borrow.name)
    }

    /// Something that this writes, commands included.
    pub(super) fn any_write(&self) -> Option<&'static str> {
        self.written_type().or((self.commands > 0).then_some("Commands"))
    }

    /// A type on which this system's own parameters conflict, and the way out.
    pub(super) fn inner_conflict(&self) -> Option<(&'static str, &'static str)> {
        let mut claims = self.claims.iter().enumerate();
        let twice =
            claims.find(|(at, claim)| self.claims[..*at].iter().any(|other| claim.clashes_with(other)));
        let beside_world = self.written_type().filter(|_| self.reads_world);
        (self.aliased.map(|name| (name, "name it once in the query")))
            .or(twice.map(|(_, claim)| (claim.borrow.name, claim.advice)))
            .or(beside_world.map(|name| (name, "`&World` reads everything, so write through `Commands`")))
            .or((self.commands > 1).then_some(("Commands", "take one `Commands`")))
    }

    /// A type that keeps the two systems from running together.
    pub(super) fn conflict(&self, other: &Self) -> Option<&'static str> {
        if self.writes_world || other.writes_world {
            return Some("World");
        }
        let clash = self.claims.iter().find(|claim| other.claims.iter().any(|it| claim.clashes_with(it)));
        clash
            .map(|claim| claim.borrow.name)
            .or(self.written_type().filter(|_| other.reads_world))
            .or(other.written_type().filter(|_| self.reads_world))
    }
}
