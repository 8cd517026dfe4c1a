//! Matching a save's entity pools with a world's.

use crate::error::Error;
use crate::handle::PoolId;
use crate::schema::Schema;
use crate::state::{EntityPool, PoolDoc, PoolDocs, PoolEntry};
use crate::world::World;
use alloc::{collections::BTreeMap, collections::BTreeSet, string::String};

impl Schema {
    /// The position of the world's pool that a name from outside means. `None` if it was dropped, or is adopted and
    /// has yet to be made.
    pub(crate) fn find_pool(&self, world: &World, name: &str) -> Result<Option<usize>, Error> {
        let Some(name) = self.old_pools.current(name)? else { return Ok(None) };
        match world.states.pools.find(PoolId::new(name)) {
            None if !self.adopted_pools.contains(name) => Err(world.states.pools.unknown(name)),
            found => Ok(found),
        }
    }

    /// Gives a save's pools today's names, and leaves out those that were dropped. `admit` checks each against the
    /// world's pool of that name. One that the world lacks must be adopted, and `add_adopted_pools` then makes it.
    pub(super) fn match_pools(
        &self,
        world: &World,
        PoolDocs(saved): &mut PoolDocs,
        admit: impl Fn(&mut PoolDoc, &PoolEntry) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut ids = BTreeSet::new();
        for mut pool in core::mem::take(saved) {
            let Some(name) = self.old_pools.current(&pool.name)?.map(String::from) else { continue };
            if !ids.insert(PoolId::new(&name)) {
                return Err(Error::corrupt(format_args!("pool `{}` is listed twice", pool.name)));
            }
            match self.find_pool(world, &name)? {
                Some(at) => admit(&mut pool, &world.states.pools.list[at])?,
                None => self.limits.check_pool(pool.limit, 0)?,
            }
            saved.push(PoolDoc { name, ..pool });
        }
        Ok(())
    }
}

/// Makes the matched pools that the world lacks. They have no components, and only keep their members.
pub(super) fn add_adopted_pools(world: &mut World, PoolDocs(saved): &PoolDocs) {
    for PoolDoc { name, .. } in saved {
        if world.states.pools.find(PoolId::new(name)).is_none() {
            let id =
                world.add_pool(EntityPool::new(name, 0)).expect("an empty pool of a new name can be added");
            let pools = &mut world.states.pools;
            pools.find(id).into_iter().for_each(|at| pools.list[at].is_adopted = true);
        }
    }
}

/// Says which limits the adopted pools were built with. It is 0 for any that is not listed.
pub(super) fn set_adopted_limits(world: &mut World, built: &BTreeMap<String, usize>) {
    for pool in world.states.pools.list.iter_mut().filter(|pool| pool.is_adopted) {
        pool.settings.limit = built.get(pool.name()).copied().unwrap_or(0);
    }
}
