//! A relation's section in a save, which has two orders of its edges, and the one order that a text has in their place.
//!
//! ```text
//! edges: [(source, target)]    by source, and oldest first for each
//! sources: [entity]            each edge's source again, by target, and oldest first for each
//! values                       one for each of `edges`
//! ```

use super::edges::{EdgeLists, EdgeSet};
use crate::error::Error;
use crate::handle::Entity;
use crate::state::kind::End::{Source, Target};
use crate::state::kind::Ends;
use crate::state::section::{LiveEntities, Section};
use crate::support::sequence::Sequence;
use crate::value::{Fault, SectionReader, Sections, Tag, encode, encode_all};
use alloc::{boxed::Box, format, vec, vec::Vec};
use serde::Serialize;

pub(super) const TAG: Tag = b"RELN";

pub(super) fn read(_: Tag, name: &str, from: &mut SectionReader<'_>) -> Result<Box<dyn Section>, Error> {
    Ok(Box::new(from_sources(name, from.pairs()?, &from.entities()?)?))
}

/// Writes a world's edges as their `EdgeLists` would be written, without making those, and then their values.
pub(super) fn write<T: Serialize + 'static>(set: &EdgeSet<T>, section: Sections<'_>) -> Result<(), Fault> {
    section(TAG, &|out| {
        encode(&set.len(), out)?;
        encode_all(set.iter(Source).map(|(source, target, _)| (source, target)), out)?;
        encode(&set.len(), out)?;
        encode_all(set.iter(Target).map(|(source, ..)| source), out)?;
        out.values(set.iter(Source).map(|(.., value)| value))
    })
}

impl Section for EdgeLists {
    fn count(&self) -> usize {
        self.edges.len()
    }

    fn owners(&self) -> Vec<(usize, Ends)> {
        let order = oldest_first(self).expect("the section has been checked").into_iter();
        order.map(|at| at as usize).map(|at| (at, (self.edges[at].0, Some(self.edges[at].1)))).collect()
    }

    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        let sources = Sequence(|| self.by_target.iter().map(|&at| self.edges[at as usize].0));
        section(TAG, &|out| encode(&(&self.edges, &sources), out))
    }

    fn check(&self, entities: LiveEntities<'_>, name: &str) -> Result<(), Error> {
        let role = format!("an end of a `{name}` edge");
        let mut ends = self.edges.iter().flat_map(|&(source, target)| [source, target]);
        ends.try_for_each(|end| entities.live(end, &role).map(drop))?;
        let impossible =
            || Error::corrupt(format_args!("the ages of the `{name}` edges contradict each other"));
        oldest_first(self).map(drop).ok_or_else(impossible)
    }
}

/// The positions of `edges`, sorted by a key and then by position.
pub(crate) fn sorted_positions<K: Ord>(
    edges: &[(Entity, Entity)],
    key: fn((Entity, Entity)) -> K,
) -> Vec<u32> {
    let mut positions: Vec<u32> = (0..edges.len() as u32).collect();
    positions.sort_unstable_by_key(|&at| (key(edges[at as usize]), at));
    positions
}

/// The lists of the relation `name`, from the form that a file has: its edges, and their sources again in order of
/// target.
fn from_sources(name: &str, edges: Vec<(Entity, Entity)>, sources: &[Entity]) -> Result<EdgeLists, Error> {
    let mismatch = || Error::corrupt(format_args!("the two lists of the `{name}` edges differ"));
    if sources.len() != edges.len() || u32::try_from(edges.len()).is_err() {
        return Err(mismatch());
    }
    let (sorted, edge) =
        (sorted_positions(&edges, |(source, target)| (target, source)), |at: u32| edges[at as usize]);
    if let Some(pair) = sorted.windows(2).find(|pair| edge(pair[0]) == edge(pair[1])) {
        let (source, target) = edge(pair[0]);
        return Err(Error::corrupt(format_args!(
            "the `{name}` edge from {source} to {target} is listed twice"
        )));
    }
    let (mut by_target, mut is_listed) = (Vec::with_capacity(edges.len()), vec![false; edges.len()]);
    for group in sorted.chunk_by(|&a, &b| edge(a).1 == edge(b).1) {
        for source in &sources[by_target.len()..][..group.len()] {
            let at = group[group.binary_search_by_key(source, |&at| edge(at).0).map_err(|_| mismatch())?];
            if core::mem::replace(&mut is_listed[at as usize], true) {
                return Err(mismatch());
            }
            by_target.push(at);
        }
    }
    Ok(EdgeLists { edges, by_target })
}

/// The positions of the edges, in an order in which they can have been made: adding them in it gives each source
/// and each target its order. `None` if those orders contradict each other, as no game can make them do.
pub(crate) fn oldest_first(EdgeLists { edges, by_target }: &EdgeLists) -> Option<Vec<u32>> {
    let by_source = sorted_positions(edges, |edge| edge.0);
    // This is a topological sort. An edge waits for the one before it at each end.
    let (mut followers, mut waits_for) = (vec![[None; 2]; edges.len()], vec![0_u8; edges.len()]);
    for (end, order) in [&by_source, by_target].into_iter().enumerate() {
        let entity = |at: u32| <[Entity; 2]>::from(edges[at as usize])[end];
        for pair in order.windows(2).filter(|pair| entity(pair[0]) == entity(pair[1])) {
            followers[pair[0] as usize][end] = Some(pair[1]);
            waits_for[pair[1] as usize] += 1;
        }
    }
    let mut free: Vec<u32> = by_source.into_iter().rev().filter(|&at| waits_for[at as usize] == 0).collect();
    let mut order = Vec::with_capacity(edges.len());
    while let Some(at) = free.pop() {
        order.push(at);
        for follower in followers[at as usize].into_iter().rev().flatten() {
            waits_for[follower as usize] -= 1;
            free.extend((waits_for[follower as usize] == 0).then_some(follower));
        }
    }
    (order.len() == edges.len()).then_some(order)
}
