//! Matching a save's entity pools with a world's, and holding them to their policies when members are added.

use crate::error::Error;
use crate::pool::PoolUsage;
use crate::schema::Schema;
use crate::world::{EntityPool, PoolDoc, PoolId, World};
use alloc::{collections::BTreeMap, vec::Vec};

/// The figures that some pools are to have once their policies have taken a document's members.
pub(super) struct Admissions(Vec<(PoolId, PoolUsage)>);

impl Admissions {
    /// Grows the pools and evicts from them, after the members have joined. Evicting comes last, so that it can take
    /// along whatever depends on a member, old or new.
    pub(super) fn enforce(self, world: &mut World) {
        let position = |world: &World, id| world.attached.pools.find(id).expect("no pool is ever removed");
        for &(id, planned) in &self.0 {
            let at = position(world, id);
            let usage = &mut world.attached.pools.list[at].limiter.usage;
            (usage.limit, usage.growths) = (planned.limit, planned.growths);
        }
        for (id, planned) in self.0 {
            let at = position(world, id);
            let is_over = |world: &World| world.attached.pools.list[at].limiter.usage.live > planned.live;
            if is_over(world) {
                let mut victims = world.attached.pools.eviction_order(at, &world.storage).into_iter();
                while let Some(victim) = victims.next().filter(|_| is_over(world)) {
                    let was_alive = world.despawn(victim);
                    world.attached.pools.list[at].limiter.usage.evictions += u64::from(was_alive);
                }
            }
        }
    }
}

impl Schema {
    /// Asks each of the world's pools to take its saved members, and changes nothing yet.
    pub(super) fn admit<'d>(
        &self,
        world: &World,
        saved: impl IntoIterator<Item = &'d PoolDoc>,
    ) -> Result<Admissions, Error> {
        let admit = |(at, saved): (usize, &PoolDoc)| {
            let pool = &world.attached.pools.list[at];
            match pool.limiter.usage_after(saved.members.len()) {
                Ok(usage) => Ok((pool.id, usage)),
                Err(limit) => Err(Error::PoolFull { limit, pool: Some(pool.name().into()) }),
            }
        };
        self.match_pools(world, saved)?.into_iter().map(admit).collect::<Result<_, _>>().map(Admissions)
    }

    /// The position of the world's pool that a name from outside means. `None` if it was dropped, or is adopted and
    /// has yet to be made.
    pub(crate) fn find_pool(&self, world: &World, name: &str) -> Result<Option<usize>, Error> {
        let Some(name) = self.old_pools.current(name)? else { return Ok(None) };
        match world.attached.pools.find(PoolId::new(name)) {
            None if !self.adopted_pools.contains(name) => Err(world.unknown_pool(name)),
            found => Ok(found),
        }
    }

    /// The adopted pools that the world lacks, by name, each with its saved limit. It also checks the other pools.
    pub(super) fn missing_pools<'d>(
        &'d self,
        world: &World,
        saved: impl IntoIterator<Item = &'d PoolDoc> + Clone,
    ) -> Result<Vec<(&'d str, usize)>, Error> {
        self.match_pools(world, saved.clone())?;
        let mut missing = BTreeMap::new();
        for pool in saved {
            if let (Some(name), None) =
                (self.old_pools.current(&pool.name)?, self.find_pool(world, &pool.name)?)
            {
                self.limits.check_pool(pool.limit, 0)?;
                if missing.insert(PoolId::new(name), (name, pool.limit)).is_some() {
                    return Err(Error::corrupt(format_args!("pool `{}` is listed twice", pool.name)));
                }
            }
        }
        Ok(missing.into_values().collect())
    }

    /// Makes the pools that [`missing_pools`](Self::missing_pools) has found, and then matches all the saved ones.
    /// They have no prefab, and only keep their members.
    pub(super) fn complete_pools<'d>(
        &self,
        world: &mut World,
        missing: &[(&str, usize)],
        saved: impl IntoIterator<Item = &'d PoolDoc>,
    ) -> Vec<(usize, &'d PoolDoc)> {
        for &(name, limit) in missing {
            let id =
                world.add_pool(EntityPool::new(name, 0)).expect("an empty pool of a new name can be added");
            let at = world.attached.pools.find(id).expect("it has been added");
            world.attached.pools.list[at].limiter.usage.limit = limit;
        }
        self.match_pools(world, saved).expect("the pools have been checked")
    }

    /// Each saved pool that was not dropped, with its position among the world's pools.
    pub(crate) fn match_pools<'d>(
        &self,
        world: &World,
        saved: impl IntoIterator<Item = &'d PoolDoc>,
    ) -> Result<Vec<(usize, &'d PoolDoc)>, Error> {
        let mut pools: Vec<(usize, &PoolDoc)> = Vec::new();
        for pool in saved {
            let Some(at) = self.find_pool(world, &pool.name)? else { continue };
            if pools.iter().any(|(other, _)| *other == at) {
                return Err(Error::corrupt(format_args!("pool `{}` is listed twice", pool.name)));
            }
            pools.push((at, pool));
        }
        Ok(pools)
    }
}
