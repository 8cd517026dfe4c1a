//! The systems of one phase: placing them in stages, and running those.

use super::placement::LatestBorrowers;
use super::stage::{Node, Parallelism, Stage};
use super::system::System;
use crate::error::Error;
use crate::support::name::Short;
use crate::world::World;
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
