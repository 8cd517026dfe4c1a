//! [`Past`]: one checkpoint, with the history that takes it to each frame of a ring.
//!
//! A state is known here by its serial number, which counts the states that the history has ever begun with or added.

use super::checkpoint::{Checkpoint, Routines};
use crate::error::Error;
use crate::paged::{Copier, History, Measures};
use crate::schema::Schema;
use crate::state::{Saved, SavedKind};
use crate::tables::{CopyColumn, IdMap};
use crate::world::World;
use alloc::{sync::Arc, vec::Vec};
use core::mem;

/// What a ring keeps of the schemas that it has met, so that it can go to a frame without one.
#[derive(Default)]
struct Known {
    fingerprint: u64,
    /// Positions in `list`, by the keys of components and states.
    keys: IdMap,
    list: Vec<(SavedKind, Option<Arc<CopyColumn>>, Option<Arc<dyn Saved>>)>,
}

impl Known {
    /// Says whether all that it knew still holds. A type that is declared as another kind has other parts.
    fn learn(&mut self, schema: &Schema) -> bool {
        if mem::replace(&mut self.fingerprint, schema.entries.fingerprint()) == self.fingerprint {
            return true;
        }
        let mut holds = true;
        for entry in schema.entries.iter().filter(|entry| !entry.is_retired()) {
            let known = entry.keys().find_map(|key| self.keys.get(key));
            if known.is_none_or(|at| self.list[at].0 != entry.kind) {
                holds &= known.is_none();
                entry.keys().for_each(|key| self.keys.set(key, self.list.len()));
                self.list.push((
                    entry.kind,
                    entry.copy.clone(),
                    entry.state.as_ref().map(|it| it.saved.clone()),
                ));
            }
        }
        holds
    }
}

impl Routines for Known {
    fn column(&self, key: u64) -> Option<&CopyColumn> {
        self.list[self.keys.get(key)?].1.as_deref()
    }

    fn state(&self, key: u64) -> Option<&dyn Saved> {
        self.list[self.keys.get(key)?].2.as_deref()
    }
}

#[derive(Default)]
pub(super) struct Past {
    copy: Checkpoint,
    history: History,
    known: Known,
    /// Where no patch can lead from a state to the next, as to a world with other pools, the two have a checkpoint
    /// each. This has the one that is not `copy`, with the earlier state's number.
    breaks: Vec<(u64, Checkpoint)>,
    /// What the game has captured into a checkpoint that it was lent, with the number of the state that this stands
    /// for.
    replaced: Vec<(u64, Checkpoint)>,
    /// Tells `copy` from any checkpoint that the game may have put in its place.
    token: Arc<()>,
    is_lent: bool,
    /// Whether an audit has found that `copy` has skipped a write.
    is_doubted: bool,
    /// If room has been reserved, how many tables `copy` had when it last allocated to free others.
    reserved_with: Option<usize>,
}

impl Past {
    /// The number of the oldest state that it holds, or else of the next that it will.
    pub(super) fn first(&self) -> u64 {
        self.history.dropped()
    }

    fn current(&self) -> u64 {
        self.first() + self.history.position() as u64
    }

    /// Forgets every state.
    pub(super) fn clear(&mut self) {
        self.mend();
        self.forget();
    }

    fn forget(&mut self) {
        self.history.clear();
        self.breaks.clear();
        self.replaced.clear();
    }

    /// Deals with what a panic, or the game, has done to the checkpoint since the last call.
    pub(super) fn mend(&mut self) {
        if mem::take(&mut self.is_lent) {
            let state = self.current();
            match self.copy.end_loan(&self.token) {
                Some(own) => self.replaced.extend(own.map(|own| (state, mem::replace(&mut self.copy, own)))),
                None => {
                    self.token = Arc::default();
                    self.forget();
                }
            }
        }
        if self.history.is_torn() {
            self.history.finish();
            self.cross(false);
            self.history.drop_later();
            self.copy.filled = true;
        }
    }

    fn cross(&mut self, is_forward: bool) {
        let earlier = self.current() - u64::from(!is_forward);
        let copier = &mut Copier::crossing(&mut self.history, is_forward);
        match self.breaks.iter_mut().find(|(state, _)| *state == earlier) {
            Some((_, other)) => mem::swap(&mut self.copy, other),
            None => self.copy.cross(&self.known, copier),
        }
        debug_assert!(copier.is_at_end(), "a patch is crossed as it was recorded");
    }

    fn go_to(&mut self, state: u64) {
        while self.current() != state {
            self.cross(self.current() < state);
        }
    }

    /// Whether it still holds a state that it has been given. The game can have emptied what it was lent.
    pub(super) fn holds(&self, state: u64) -> bool {
        let is_emptied =
            |(replaced, checkpoint): &(u64, Checkpoint)| *replaced == state && !checkpoint.filled;
        let is_intact = !self.is_lent
            || self.copy.is_lent_by(&self.token) && (self.copy.filled || state != self.current());
        state >= self.first() && is_intact && !self.replaced.iter().any(is_emptied)
    }

    /// The checkpoint of a state that it has been given, unless it has lost that. The game may change it if it is
    /// `lent`.
    pub(super) fn get(&mut self, state: u64, is_lent: bool) -> Option<&mut Checkpoint> {
        self.mend();
        self.holds(state).then_some(())?;
        if let Some(at) = self.replaced.iter().position(|(replaced, _)| *replaced == state) {
            return Some(&mut self.replaced[at].1);
        }
        self.go_to(state);
        if is_lent {
            self.is_lent = true;
            self.copy.lend(&self.token);
        }
        Some(&mut self.copy)
    }

    /// Fails if the audit finds a write that a capture after this state would skip.
    pub(super) fn audit(&mut self, schema: &Schema, world: &World, after: Option<u64>) -> Result<(), Error> {
        after.into_iter().for_each(|state| self.go_to(state));
        if self.is_doubted {
            Ok(())
        } else {
            self.copy.audit_capture(schema, world).inspect_err(|_| self.is_doubted = true)
        }
    }

    /// Adds the world's state after the one that `audit` was given, or else as the only one. It then holds `most` at
    /// most.
    pub(super) fn capture(&mut self, schema: &Schema, world: &World, follows: bool, most: usize) {
        if !follows && self.known.fingerprint != schema.entries.fingerprint() {
            // Each version of a mod has types of its own, which would otherwise pile up.
            self.known = Known::default();
        }
        let is_known = self.known.learn(schema);
        let can_patch = !self.is_doubted && self.copy.can_follow(world);
        if !follows || most == 1 || !is_known || !can_patch && self.history.has_budget() {
            self.forget();
            if mem::take(&mut self.is_doubted) {
                self.copy = Checkpoint::new();
            }
            return self.copy.fill(schema, world, true);
        }
        self.history.drop_later();
        if self.history.len() + 1 >= most {
            self.history.drop_oldest();
        }
        let (first, last) = (self.first(), self.current());
        self.breaks.retain(|(state, _)| (first..last).contains(state));
        self.replaced.retain(|(state, _)| (first..=last).contains(state));
        if can_patch {
            self.copy.record(schema, world, &self.known, &mut Copier::recording(&mut self.history));
            self.history.finish();
            self.sweep(world);
        } else {
            let mut next = Checkpoint::new();
            next.fill(schema, world, true);
            self.breaks.push((last, mem::replace(&mut self.copy, next)));
            self.history.skip();
            self.is_doubted = false;
        }
    }

    /// Frees what no frame has needed for a lap. That can allocate, so a ring that is reserved waits for a new table,
    /// which has allocated anyway.
    fn sweep(&mut self, world: &World) {
        let tables = |world: &World| world.storage.tables().len();
        let copy = &mut self.copy.world;
        if self.history.wants_sweep() && self.reserved_with.is_none_or(|known| tables(copy) > known) {
            self.history.sweep();
            if tables(copy) > tables(world) {
                let named = self.history.keys();
                copy.storage.drop_tables_beyond(&world.storage, |signature| named.contains(&signature));
            }
            self.reserved_with = self.reserved_with.map(|_| tables(copy));
        }
    }

    /// Forgets every state, and makes room for this many, or for as many as fit some bytes. Gives their number.
    pub(super) fn reserve(
        &mut self,
        schema: &Schema,
        world: &World,
        most: usize,
        bytes: Option<usize>,
    ) -> Result<usize, Error> {
        self.clear();
        (self.copy, self.known, self.is_doubted) = (Checkpoint::new(), Known::default(), false);
        self.known.learn(schema);
        self.copy.fill(schema, world, true);
        let mut measures = Measures::new(bytes);
        self.copy.record(schema, world, &self.known, &mut Copier::measuring(&mut measures));
        let too_large = |_| Error::TooLarge { requested: bytes.unwrap_or(most) as u64 };
        let patches = self.history.reserve(&measures, most - 1).map_err(too_large)?;
        self.copy.record(schema, world, &self.known, &mut Copier::stocking(&mut self.history));
        self.reserved_with = Some(self.copy.world.storage.tables().len());
        Ok(patches + 1)
    }

    pub(super) fn bytes(&self) -> usize {
        let others = self.breaks.iter().chain(&self.replaced).map(|(_, checkpoint)| checkpoint);
        let worlds = others.chain([&self.copy]).map(|checkpoint| checkpoint.world.memory_report());
        worlds.map(|report| report.entries().iter().map(|entry| entry.bytes).sum::<usize>()).sum::<usize>()
            + self.history.bytes()
    }
}
