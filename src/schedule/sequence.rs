//! The systems of one phase: placing them in stages, and running those.

use super::access::{Access, Claim};
use super::stage::{Node, Parallelism, Stage};
use super::system::System;
use crate::error::Error;
use crate::support::name::Short;
use crate::world::World;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{format, string::String, vec::Vec};

/// Where a system stands, and why.
struct Placement {
    stage: usize,
    node: usize,
    /// The earlier system, by order of adding, and the type that keep it out of the stage before.
    after: Option<(usize, &'static str)>,
}

/// Systems in stages. All their commands have applied when a run of it ends.
#[derive(Default)]
pub(super) struct Sequence {
    stages: Vec<Stage>,
    /// In order of adding.
    placements: Vec<Placement>,
    borrowers: LatestBorrowers,
    /// The first stage after the last flush. A new system can go no earlier.
    first_open_stage: usize,
}

impl Sequence {
    fn node(&self, number: usize) -> &Node {
        let Placement { stage, node, .. } = self.placements[number];
        &self.stages[stage].nodes[node]
    }

    /// In order of adding.
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Node> {
        (0..self.placements.len()).map(|number| self.node(number))
    }

    /// The systems of each stage.
    pub(super) fn stages(&self) -> impl Iterator<Item = &[Node]> {
        self.stages.iter().map(|stage| &*stage.nodes)
    }

    /// Stage by stage.
    pub(super) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.stages.iter_mut().flat_map(|stage| &mut stage.nodes)
    }

    /// Puts a system in the first stage after those that it conflicts with.
    pub(super) fn add(&mut self, system: System) {
        let latest =
            self.borrowers.conflicting(&system.access).filter(|&(stage, _)| stage >= self.first_open_stage);
        let stage = latest.map_or(self.first_open_stage, |(stage, _)| stage + 1);
        let stage = stage.max(self.borrowers.earliest_stage(&system.access));
        let after = latest
            .and_then(|(_, other)| Some((other, system.access.conflict(&self.node(other).system.access)?)));
        self.borrowers.add(&system.access, (stage, self.placements.len()));
        if stage == self.stages.len() {
            self.stages.push(Stage::new());
        }
        self.placements.push(Placement { stage, node: self.stages[stage].nodes.len(), after });
        self.stages[stage].nodes.push(Node::new(system));
    }

    pub(super) fn flush(&mut self) {
        if let Some(last) = self.stages.last_mut() {
            last.flushes = true;
        }
        self.first_open_stage = self.stages.len();
    }

    #[inline]
    fn flushes_after(&self, stage: usize) -> bool {
        self.stages[stage].flushes || stage + 1 == self.stages.len()
    }

    /// Runs the systems and applies their commands. It adds to `skipped`, and keeps an earlier error.
    #[inline]
    pub(super) fn run(
        &mut self,
        world: &mut World,
        parallelism: Parallelism,
        timed: bool,
        skipped: &mut usize,
        first_error: &mut Option<Error>,
    ) {
        let (mut done, mut has_results) = (0, false);
        for at in 0..self.stages.len() {
            has_results |= self.stages[at].run(world, parallelism, timed);
            if self.flushes_after(at) && core::mem::take(&mut has_results) {
                while let Some(next) = self.placements.get(done).filter(|next| next.stage <= at) {
                    let node = &mut self.stages[next.stage].nodes[next.node];
                    *skipped += node.apply_commands(world);
                    if node.error.is_some() {
                        *first_error = first_error.take().or(node.error.take());
                    }
                    done += 1;
                }
            }
        }
    }

    /// The text of each stage in a plan, where `earlier` stages come before these.
    pub(super) fn plan(&self, earlier: usize, indent: &str) -> Vec<String> {
        let mut texts: Vec<String> =
            (1..=self.stages.len()).map(|stage| format!("{indent}stage {}\n", earlier + stage)).collect();
        for (node, Placement { stage, after, .. }) in self.nodes().zip(&self.placements) {
            let name = &node.system.name;
            texts[*stage] += &match *after {
                Some((other, by)) => {
                    format!("{indent}  {name} (after {}: {})\n", self.node(other).system.name, Short(by))
                }
                None => format!("{indent}  {name}\n"),
            };
        }
        for (_, text) in texts.iter_mut().enumerate().filter(|(at, _)| self.flushes_after(*at)) {
            *text += &format!("{indent}flush\n");
        }
        texts
    }
}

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
