//! Matching a save's entity pools with a world's.

use crate::error::Error;
use crate::schema::Schema;
use crate::world::{EntityPool, PoolDoc, PoolId, World};
use alloc::{collections::BTreeMap, vec::Vec};

impl Schema {
    /// Fails if one of the world's pools refuses the members that are to be added to it.
    pub(super) fn check_room<'d>(
        &self,
        world: &World,
        saved: impl IntoIterator<Item = &'d PoolDoc>,
    ) -> Result<(), Error> {
        self.match_pools(world, saved)?.into_iter().try_for_each(|(at, saved)| {
            let pool = &world.attached.pools.list[at];
            let refusal = pool.limiter.refusal_of(saved.members.len());
            refusal.map_or(Ok(()), |limit| Err(Error::PoolFull { limit, pool: Some(pool.name().into()) }))
        })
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
