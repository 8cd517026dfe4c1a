//! Finding the latest system that a new one conflicts with, and a name that no other has.

use super::access::{Access, Claim};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{format, string::String, vec::Vec};

/// A system's stage, and its number in order of adding. A later system compares as greater.
pub(super) type Standing = (usize, usize);

/// The latest system to borrow each thing in each way. Adding a system thus takes time for the
/// different ways in which its types are borrowed, and not for the systems before it.
#[derive(Default)]
pub(super) struct LatestBorrowers {
    /// By the key of the borrowed type.
    claims: BTreeMap<u64, Vec<(Claim, Standing)>>,
    any: Option<Standing>,
    writer: Option<Standing>,
    world_reader: Option<Standing>,
    world_writer: Option<Standing>,
    /// A system that may save the world runs after those whose commands it must know of, and not after any later one.
    saver: Option<Standing>,
    commander: Option<Standing>,
}

impl LatestBorrowers {
    /// The latest system that cannot run together with one that has this access.
    pub(super) fn conflicting(&self, access: &Access) -> Option<Standing> {
        let clashes = access.claims.iter().flat_map(|claim| {
            let others = self.claims.get(&claim.key()).into_iter().flatten();
            others.filter(|(other, _)| claim.clashes_with(other)).map(|(_, standing)| *standing)
        });
        let over_the_world = [
            self.world_writer,
            self.any.filter(|_| access.writes_world),
            self.writer.filter(|_| access.reads_world),
            self.commander.filter(|_| access.may_save),
            self.world_reader.filter(|_| access.written_type().is_some()),
        ];
        clashes.chain(over_the_world.into_iter().flatten()).max()
    }

    /// The first stage in which its commands are not taken for those of a system that was added before a saver.
    pub(super) fn earliest_stage(&self, access: &Access) -> usize {
        self.saver.filter(|_| access.commands > 0).map_or(0, |(stage, _)| stage)
    }

    pub(super) fn add(&mut self, access: &Access, standing: Standing) {
        for claim in &access.claims {
            let others = self.claims.entry(claim.key()).or_default();
            match others.iter_mut().find(|(other, _)| other.is_like(claim)) {
                Some((_, latest)) => *latest = standing.max(*latest),
                None => others.push((claim.clone(), standing)),
            }
        }
        let roles = [
            (&mut self.any, true),
            (&mut self.writer, access.written_type().is_some()),
            (&mut self.world_reader, access.reads_world),
            (&mut self.world_writer, access.writes_world),
            (&mut self.saver, access.may_save),
            (&mut self.commander, access.commands > 0),
        ];
        for (latest, _) in roles.into_iter().filter(|(_, has_role)| *has_role) {
            *latest = Some(standing).max(*latest);
        }
    }
}

/// The names of a schedule's systems.
#[derive(Default)]
pub(super) struct SystemNames {
    taken: BTreeSet<String>,
    /// How many names there are for each text before a `#`.
    stems: BTreeMap<String, usize>,
}

impl SystemNames {
    /// Takes this name, or `name#2` and so on if it is taken. Budgets depend on the numbering.
    pub(super) fn take(&mut self, wanted: &str) -> String {
        let stem = self.stems.entry(wanted.split('#').next().unwrap_or(wanted).into()).or_default();
        *stem += 1;
        let numbered = (*stem..).map(|number| format!("{wanted}#{number}"));
        let mut names = core::iter::once(wanted.into()).chain(numbered);
        names.find(|name| self.taken.insert(name.clone())).expect("the numbers never run out")
    }
}
