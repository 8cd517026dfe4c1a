//! Jobs on an exclusive relation, in which each source has one target.

use super::world::{Ecs, movers};
use crate::contender::Trial;
use crate::data::{Digest, Pos};
use crate::job::Job;
use crate::random::Random;

/// How many sources a target has on average.
const SOURCES_PER_TARGET: u32 = 10;

/// A source and its target.
pub type Edge<W> = (<W as Ecs>::Entity, <W as Ecs>::Entity);

/// Takes the positions of an edge's source and target, which tell the entities apart in every library.
pub type Visit<'a> = &'a mut dyn FnMut(&Pos, &Pos);

/// One library's calls for a relation.
pub struct Calls<W: Ecs> {
    pub set_up: fn(&mut W),
    /// Gives each source its target, in place of any that it had.
    pub relate: fn(&mut W, &[Edge<W>]),
    /// Despawns the given entities, which are all the targets.
    pub despawn: fn(&mut W, &[W::Entity]),
    /// Visits every edge twice, once from each end, so that the checksum covers both lookups.
    pub visit: fn(&mut W, Visit<'_>),
}

/// The trial for a job on relations, with `size` sources. Choosing the targets is not timed.
pub fn enter<W: Ecs>(job: Job, size: u32, calls: Calls<W>) -> Option<Trial> {
    Some(match job {
        Job::Retarget => {
            Trial::prepared(Graph::new(size, calls), Graph::choose, Graph::relate, Graph::digest)
        }
        Job::DespawnTargets => {
            let mut graph = Graph::new(size, calls);
            graph.despawn_targets();
            Trial::prepared(graph, Graph::add_targets, Graph::despawn_targets, |graph| {
                let without = graph.digest();
                graph.add_targets();
                without ^ graph.digest().rotate_left(1)
            })
        }
        _ => return None,
    })
}

struct Graph<W: Ecs> {
    world: W,
    calls: Calls<W>,
    sources: Vec<W::Entity>,
    targets: Vec<W::Entity>,
    /// Each source's target, as an index into `targets`.
    choices: Vec<usize>,
    edges: Vec<Edge<W>>,
    random: Random,
}

impl<W: Ecs> Graph<W> {
    fn new(size: u32, calls: Calls<W>) -> Self {
        let (mut world, sources) = movers::<W>(size);
        (calls.set_up)(&mut world);
        let (targets, choices, edges) = (Vec::new(), vec![0; sources.len()], Vec::new());
        let mut graph = Self { world, calls, sources, targets, choices, edges, random: Random::default() };
        graph.add_targets();
        graph
    }

    fn add_targets(&mut self) {
        let size = self.sources.len() as u32;
        self.world.spawn_movers(size..size + size / SOURCES_PER_TARGET, &mut self.targets);
        self.choose();
        self.relate();
    }

    /// Picks a random target for each source, and never the one that it has.
    fn choose(&mut self) {
        let count = self.targets.len();
        self.edges.clear();
        for (&source, choice) in self.sources.iter().zip(&mut self.choices) {
            *choice = (*choice + 1 + self.random.below(count - 1)) % count;
            self.edges.push((source, self.targets[*choice]));
        }
    }

    fn relate(&mut self) {
        (self.calls.relate)(&mut self.world, &self.edges);
    }

    fn despawn_targets(&mut self) {
        (self.calls.despawn)(&mut self.world, &self.targets);
        self.targets.clear();
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest(self.world.digest());
        (self.calls.visit)(&mut self.world, &mut |source, target| {
            digest.words([source, target].map(|pos| pos.0[0].to_bits()));
        });
        digest.0
    }
}
