//! Entity pools in snapshots: their limits, and their members as ordered pairs. The rest of a pool is set-up.

use super::Pools;
use super::entry::PoolEntry;
use super::settings::EntityPool;
use crate::error::Error;
use crate::handle::{Entity, Key, PoolId};
use crate::paged::{Copier, Hashed, RecordId, Version};
use crate::state::difference::Difference;
use crate::state::kind::End;
use crate::state::registry::States;
use crate::state::saved::{BuiltIn, Saved};
use crate::state::section::{Chosen, LiveEntities, Loaded, Section};
use crate::state::spelling::{DeltaSpelling, Note, Receiving, Sending};
use crate::state::views::{Link, Pair, PairView, View, ViewMut};
use crate::support::reserve::MAX_RESERVE;
use crate::support::sequence::Sequence;
use crate::tables::{EntityTable, Stacks, Storage};
use crate::value::{Fault, SectionReader, Sections, Summer, Tag, ValueWriter, encode, invalid, require};
use alloc::{boxed::Box, collections::BTreeSet, string::String, vec::Vec};

const TAG: Tag = b"POOL";

pub(crate) const POOLS: BuiltIn = BuiltIn { saved: &PoolOps, read: read_sections, diff };

/// An entity pool in a save.
pub(crate) struct PoolDoc {
    pub(crate) name: String,
    pub(crate) limit: usize,
    /// Oldest first.
    pub(crate) members: Vec<Entity>,
}

/// The pools of a save, each of which has a section.
#[derive(Default)]
pub(crate) struct PoolDocs(pub(crate) Vec<PoolDoc>);

impl Section for PoolDocs {
    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        self.0.iter().try_for_each(|it| section(TAG, &|out| encode(&(&it.name, it.limit, &it.members), out)))
    }

    fn check(&self, entities: LiveEntities<'_>, _: &str) -> Result<(), Error> {
        entities.each_once(self.0.iter().flat_map(|pool| pool.members.iter().copied()), "a member of a pool")
    }
}

fn read_sections(file: &mut SectionReader<'_>) -> Result<Box<dyn Section>, Error> {
    let mut pools = Vec::new();
    while let Some(pool) = file.section(TAG, |it| match (it.text()?, it.size()?) {
        (name, limit @ ..=MAX_RESERVE) => Ok(PoolDoc { name: name.into(), limit, members: it.entities()? }),
        (name, _) => Err(Error::corrupt(format_args!("the limit of pool `{name}` is too large"))),
    })? {
        pools.push(pool);
    }
    Ok(Box::new(PoolDocs(pools)))
}

fn diff(states: [&States; 2]) -> Vec<Difference> {
    let names: BTreeSet<&str> = states.iter().flat_map(|it| &it.pools.list).map(PoolEntry::name).collect();
    let differs = |name: &&str| {
        let [a, b] = states.map(|States { pools, .. }| {
            let pool = &pools.list[pools.find(PoolId::new(name))?];
            Some((pool.limiter.usage.limit, pools.members(pool)))
        });
        a.zip(b).is_none_or(|(a, b)| a.0 != b.0 || a.1.ne(b.1))
    };
    let has_other_set_up = |name: &&str| {
        let [a, b] = states.map(|States { pools, .. }| {
            let PoolEntry { settings, is_adopted, .. } = &pools.list[pools.find(PoolId::new(name))?];
            Some((*is_adopted, (settings.limit, settings.overflow, settings.lifetime)))
        });
        a.zip(b).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    };
    let set_ups = names.iter().copied().filter(has_other_set_up).map(|name| Difference::SetUp(name.into()));
    set_ups.chain(names.iter().copied().filter(differs).map(|name| Difference::Pool(name.into()))).collect()
}

impl Pools {
    /// The name of a pool that `other` lacks.
    pub(crate) fn lacking_in(&self, other: &Self) -> Option<&str> {
        self.list.iter().find(|pool| other.find(pool.id).is_none()).map(PoolEntry::name)
    }

    /// Moves recycled values between the tables and the pools, just before the tables are replaced:
    /// by a copy of `next` in a restore, or by new ones in a load. Values that would be dropped go back
    /// to their pool, and the members to come get dormant values to be cloned into.
    pub(crate) fn exchange_recycled(&mut self, storage: &mut Storage, next: Option<(&Storage, &Self)>) {
        for pool in &mut self.list {
            let next_pool = next.and_then(|(_, pools)| Some(&pools.list[pools.find(pool.id)?]));
            let live = next_pool.map_or(0, |pool| pool.limiter.usage.live);
            let total = pool.stocked.max(pool.limiter.usage.limit) + pool.settings.spare();
            for it in pool.settings.parts.iter_mut().filter(|it| it.recycled) {
                let next = next.map(|(storage, _)| storage);
                storage.resize_columns_for(it.key, next, |store, table, rows| {
                    it.part.take_back(store, table, rows, total);
                });
                storage.resize_columns_for(it.key, next, |store, table, rows| {
                    it.part.hand_out(store, table, rows, total.saturating_sub(live));
                });
            }
        }
    }

    /// Gives each pool as many recycled values as it has stocked, after a load.
    pub(crate) fn restock(&mut self) {
        for pool in &mut self.list {
            let total = pool.stocked + pool.settings.spare();
            let dormant = total.saturating_sub(pool.limiter.usage.live);
            pool.settings.parts.iter_mut().for_each(|it| it.part.trim(dormant, usize::MAX));
            // If this fails, they are made as they are needed.
            let _ = pool.stock(pool.stocked);
        }
    }

    /// The position of the pool that a handle in a pair stands for.
    fn pool_named_by(&self, Entity(key): Entity) -> Option<usize> {
        Some(key.index() as usize - 1).filter(|&at| key.generation() == 1 && at < self.list.len())
    }

    fn pool_at(&self, member: RecordId) -> usize {
        self.find(self.members[member].pool).expect("a member's pool exists")
    }
}

struct PoolOps;

impl Saved for PoolOps {
    fn view<'a>(&self, states: &'a States) -> View<'a> {
        View::Pairs(&states.pools)
    }

    fn view_mut<'a>(&self, states: &'a mut States, _: &'a Storage) -> ViewMut<'a> {
        ViewMut::Pairs(&mut states.pools, None)
    }

    /// A pool that is missing is added with no components, which only a checkpoint may allow.
    fn restore(&self, from: &States, States { pools, .. }: &mut States, _: &Storage) {
        pools.reset_pools();
        for from in &from.pools.list {
            let at = pools.find(from.id);
            let at = at
                .unwrap_or_else(|| pools.add(PoolEntry::new(EntityPool::new(from.name(), 0), from.limiter)));
            let pool = &mut pools.list[at];
            (pool.members, pool.limiter.usage.limit) = (from.members, from.limiter.usage.limit);
            pool.limiter.set_live(from.limiter.usage.live);
        }
        pools.members.copy_from(&from.pools.members);
    }

    fn capture(&self, from: Option<&States>, States { pools, .. }: &mut States, copier: &mut Copier<'_>) {
        let from = from.map(|from| &from.pools);
        // The checkpoint may last have been filled from another world. One that has a history has the same pools.
        if let Some(from) = from.filter(|from| pools.lacking_in(from).or(from.lacking_in(pools)).is_some()) {
            (pools.list, pools.ids) = Default::default();
            for from in &from.list {
                pools.add(PoolEntry::new(EntityPool::new(from.name(), 0), from.limiter));
            }
        }
        let fields = |PoolEntry { members, limiter, settings, is_adopted, .. }: &PoolEntry| {
            let set_up = (settings.limit, settings.overflow, settings.lifetime, *is_adopted);
            (*members, limiter.usage.limit, limiter.usage.live, set_up)
        };
        for (at, pool) in pools.list.iter_mut().enumerate() {
            let mut own = fields(pool);
            copier.field(&mut own, from.map(|from| fields(&from.list[at])).as_ref());
            let (live, set_up);
            (pool.members, pool.limiter.usage.limit, live, set_up) = own;
            (pool.settings.limit, pool.settings.overflow, pool.settings.lifetime, pool.is_adopted) = set_up;
            pool.limiter.set_live(live);
        }
        pools.members.capture(from.map(|from| &from.members), copier);
    }

    fn check_restore(&self, from: &States, to: &States) -> Result<(), Error> {
        from.pools.lacking_in(&to.pools).map_or(Ok(()), |name| Err(to.pools.unknown(name)))
    }

    fn write(&self, States { pools, .. }: &States, section: Sections<'_>) -> Result<(), Fault> {
        pools.list.iter().try_for_each(|pool| {
            let members = Sequence(|| pools.members(pool));
            section(TAG, &|out| encode(&(pool.name(), pool.limiter.usage.limit, &members), out))
        })
    }

    fn list(
        &self,
        states: &States,
        chosen: Chosen<'_>,
        _: &mut ValueWriter<'_>,
    ) -> Result<Box<dyn Section>, Fault> {
        let pools = &states.pools;
        let member = |&entity: &Entity| {
            let id = pools.members.find(entity.0)?;
            Some((pools.pool_at(id), pools.members[id].order, entity))
        };
        let mut members: Vec<_> = chosen.entities.iter().filter_map(member).collect();
        members.sort_unstable();
        let listed = members.chunk_by(|a, b| a.0 == b.0).map(|members| {
            let (pool, members) = (&pools.list[members[0].0], members.iter().map(|it| it.2).collect());
            PoolDoc { name: pool.name().into(), limit: pool.limiter.usage.limit, members }
        });
        Ok(Box::new(PoolDocs(listed.collect())))
    }

    /// The schema has matched the save's pools with the world's, by `Schema::match_pools`.
    fn install(&self, loaded: Loaded<'_>, States { pools, .. }: &mut States, storage: &Storage) {
        let PoolDocs(saved) = loaded.section();
        // If this fails, the records grow as they are added.
        let _ = pools.fit_members(saved.iter().map(|pool| pool.members.len()).sum(), storage);
        for PoolDoc { name, limit, members } in saved {
            let at = pools.find(PoolId::new(name)).expect("the pools have been matched");
            pools.list[at].limiter.usage.limit = *limit;
            members.iter().for_each(|&member| pools.join(at, (loaded.map)(member)));
        }
    }

    /// The names and the limits go straight into the summary, ahead of the members' sum.
    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        summer.summary.put(states.pools.list.len());
        states.pools.list.iter().for_each(|pool| summer.summary.put((pool.name(), pool.limiter.usage.limit)));
        states.with_sums(
            |states| Some(states.pools.members.stamps_mut()),
            |States { pools: Pools { members, .. }, .. }, sums| {
                summer.sum_words(sums, members.version(), |rows, visit| {
                    members.held_in(rows).for_each(|id| visit(members.words(id, members[id].pool.0.get())));
                })
            },
        )
    }

    fn swap_sums(&self, [a, b]: [&mut States; 2]) {
        a.pools.members.stamps_mut().swap_sums(b.pools.members.stamps_mut());
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }
}

/// The limits that have changed come before the pairs. A note is a pool's position, and the limit that it had.
impl DeltaSpelling for PoolOps {
    fn write_delta(&self, Sending { states: [base, world], out, .. }: Sending<'_, '_>) -> Result<(), Fault> {
        for (at, (old, new)) in base.pools.list.iter().zip(&world.pools.list).enumerate() {
            if old.limiter.usage.limit != new.limiter.usage.limit {
                out.size(1 + at);
                out.size(new.limiter.usage.limit);
            }
        }
        out.size(0);
        Ok(())
    }

    fn read_delta(&self, Receiving { states, input, note, .. }: Receiving<'_, '_>) -> Result<(), Error> {
        while let Some(at) = input.reader.item()? {
            let limit = input.reader.size()?;
            let pool = states
                .pools
                .list
                .get_mut(at)
                .ok_or_else(|| invalid("it names a pool that does not exist"))?;
            require(limit <= MAX_RESERVE, "the limit of a pool is too large")?;
            input.quota.limits.check_pool(limit, pool.limiter.usage.limit)?;
            note([at as u64, core::mem::replace(&mut pool.limiter.usage.limit, limit) as u64]);
        }
        Ok(())
    }

    fn undo(&self, [at, limit]: Note, [states, _]: [&mut States; 2], _: &mut Stacks) {
        states.pools.list[at as usize].limiter.usage.limit = limit as usize;
    }
}

/// A pair is a member and a handle that stands for its pool: that of the first entity for the first pool, and so on.
impl PairView for Pools {
    fn version(&self) -> (Version<'_>, usize) {
        self.members.version()
    }

    fn pair_at(&self, at: usize) -> Option<Pair> {
        let id = self.members.held_at(at)?;
        Some([self.members.key(id), Key::new(self.pool_at(id) as u32 + 1, 1)].map(Entity))
    }

    fn position_of(&self, pair: Pair) -> Option<usize> {
        self.any_pair_of(pair[0]).filter(|&at| self.pair_at(at) == Some(pair))
    }

    fn link_at(&self, at: usize, _: End) -> Link {
        let id = RecordId::from_index(at);
        Link::of_record(&self.members, id, self.members[id].order)
    }

    fn list_of(&self, pool: Entity, _: End) -> Option<[usize; 2]> {
        self.list[self.pool_named_by(pool)?].members.positions()
    }

    fn any_pair_of(&self, entity: Entity) -> Option<usize> {
        self.members.find(entity.0).map(RecordId::index)
    }

    fn can_exist(&self, [member, pool]: Pair, slots: &EntityTable) -> bool {
        slots.get(member).is_some() && self.pool_named_by(pool).is_some()
    }

    fn admits(&self, [member, _]: Pair) -> Result<(), &'static str> {
        self.pool_of(member).map_or(Ok(()), |_| Err("it gives an entity a second pool"))
    }

    fn add_pair(&mut self, [member, pool]: Pair, _: &mut Stacks) -> usize {
        self.join(self.pool_named_by(pool).expect("the pair can exist"), member);
        self.any_pair_of(member).expect("it has joined")
    }

    fn remove_pair(&mut self, at: usize, _: &mut Stacks) {
        self.remove_member(RecordId::from_index(at));
    }

    fn move_after(&mut self, at: usize, _: End, previous: Option<usize>) {
        let (member, pool) = (RecordId::from_index(at), self.pool_at(RecordId::from_index(at)));
        let list = &mut self.list[pool].members;
        *list = self.members.move_after(*list, member, previous.map(RecordId::from_index));
    }

    fn set_order(&mut self, at: usize, _: End, order: u64) {
        self.members[RecordId::from_index(at)].order = order;
    }
}
