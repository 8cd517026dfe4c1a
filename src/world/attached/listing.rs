//! Attached state as the plain lists that saves and scenes hold.

use super::state::Attached;
use crate::handle::Entity;
use crate::storage::Storage;
use alloc::{collections::BTreeSet, string::String, vec::Vec};

/// An entity pool in a save.
pub(crate) struct PoolDoc {
    pub(crate) name: String,
    pub(crate) limit: usize,
    /// Oldest first.
    pub(crate) members: Vec<Entity>,
}

/// The state that is attached to a save's entities.
#[derive(Default)]
pub(crate) struct AttachedDoc {
    pub(crate) pools: Vec<PoolDoc>,
    /// Parent and child, with siblings in order.
    pub(crate) links: Vec<(Entity, Entity)>,
    pub(crate) lifetimes: Vec<(Entity, u32)>,
}

impl Attached {
    /// Lists what is attached to some entities, with their links to the parents that `keeps` agrees to. Its
    /// time follows their number.
    pub(crate) fn list(&self, chosen: &BTreeSet<Entity>, keeps: impl Fn(Entity) -> bool) -> AttachedDoc {
        let (mut members, mut links, mut listed) = (Vec::new(), Vec::new(), AttachedDoc::default());
        for &entity in chosen {
            if let Some(member) = self.pools.members.find(entity.0).map(|id| self.pools.members[id]) {
                members.extend(self.pools.find(member.pool).map(|pool| (pool, member.order, entity)));
            }
            let place = self.hierarchy.place_among_siblings(entity);
            links.extend(place.filter(|(parent, _)| keeps(*parent)).map(|place| (place, entity)));
            listed.lifetimes.extend(self.lifetimes.get(entity).map(|ticks| (entity, ticks)));
        }
        links.sort_unstable();
        listed.links.extend(links.into_iter().map(|((parent, _), child)| (parent, child)));
        members.sort_unstable();
        for members in members.chunk_by(|a, b| a.0 == b.0) {
            let (pool, members) = (&self.pools.list[members[0].0], members.iter().map(|it| it.2).collect());
            listed.pools.push(PoolDoc { name: pool.name().into(), limit: pool.limiter.usage.limit, members });
        }
        listed
    }

    /// Adds what a save lists. `pools` are those of its pools that this world has, with their
    /// positions here, and `map` finds its entities in this world.
    pub(crate) fn add_listed(
        &mut self,
        storage: &Storage,
        listed: &AttachedDoc,
        pools: &[(usize, &PoolDoc)],
        map: impl Fn(Entity) -> Entity,
    ) {
        self.note_use(!listed.links.is_empty(), !listed.lifetimes.is_empty());
        let members = pools.iter().map(|(_, pool)| pool.members.len()).sum();
        // If this fails, the records grow as they are added.
        let _ = self.fit_beside(storage, [2 * listed.links.len(), listed.lifetimes.len(), members]);
        for &(at, pool) in pools {
            pool.members.iter().for_each(|&member| self.pools.join(at, map(member)));
        }
        listed.links.iter().for_each(|&(parent, child)| self.hierarchy.attach(map(child), map(parent)));
        listed.lifetimes.iter().for_each(|&(entity, ticks)| self.lifetimes.set(map(entity), ticks));
        // If this fails, the tick allocates when it needs to.
        let _ = self.fit_due();
    }
}
