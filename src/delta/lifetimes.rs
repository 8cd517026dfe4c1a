//! The ticks, the lifetimes that end at another tick than before, and the limits of pools.

use super::receiver::{BYTES_PER_ITEM, Receiver};
use super::sender::Sender;
use super::undo::{Undo, set_ticks};
use super::wire::{invalid, require};
use crate::error::Error;
use crate::handle::Entity;
use crate::support::reserve::MAX_RESERVE;
use crate::support::stamps::Changed;
use crate::world::{RecordKind, Reservation, World};

/// The tick at which an entity goes, modulo 2³².
fn deadline(world: &World, entity: Entity) -> Option<u32> {
    world.lifetime(entity).map(|left| left.wrapping_add(world.ticks as u32))
}

impl Sender<'_> {
    pub(super) fn write_lifetimes(&mut self) {
        let worlds @ [base, world] = [self.base, self.world];
        let [old, new] = worlds.map(|it| it.attached.record_version(RecordKind::Lifetimes));
        let entities = &mut self.buffers.entities;
        entities.clear();
        // Only a load sets the ticks apart from the lifetimes' clock, and it writes every record anew. So a record that
        // has not been written means the same tick.
        for at in Changed::new(old.0, new.0, old.1.max(new.1)).flatten() {
            let [had, has] = worlds.map(|it| it.attached.lifetimes.entity_at(at));
            entities
                .extend(had.filter(|&it| had != has && world.contains(it) && world.lifetime(it).is_none()));
            entities.extend(has.filter(|&it| deadline(base, it) != deadline(world, it)));
        }
        entities.sort_unstable();
        self.out.change(base.ticks, world.ticks);
        self.out.size(entities.len());
        for &entity in entities.iter() {
            self.out.entity(entity);
            self.out.number(world.lifetime(entity).unwrap_or(0).into());
        }
    }

    pub(super) fn write_pool_limits(&mut self) {
        for (at, (old, new)) in
            self.base.attached.pools.list.iter().zip(&self.world.attached.pools.list).enumerate()
        {
            if old.limiter.usage.limit != new.limiter.usage.limit {
                self.out.size(1 + at);
                self.out.size(new.limiter.usage.limit);
            }
        }
        self.out.size(0);
    }
}

impl Receiver<'_> {
    pub(super) fn read_lifetimes(&mut self) -> Result<(), Error> {
        let ticks = self.input.reader.change(self.world.ticks)?;
        self.log(Undo::SetTicks(self.world.ticks));
        set_ticks(self.world, ticks);
        for &entity in self.buffers.journal.despawned.iter() {
            let left = self.world.attached.lifetimes.remove(entity);
            self.buffers.log.steps.extend(left.map(|left| Undo::SetLifetime(entity, Some(left))));
        }
        for _ in 0..self.input.reader.count()? {
            let (entity, left) = (self.input.reader.entity()?, self.input.reader.small()?);
            require(self.world.contains(entity), "it gives a lifetime to an entity that is not alive")?;
            self.input.spend(1, BYTES_PER_ITEM)?;
            let World { attached, storage, .. } = &mut *self.world;
            if attached.lifetime_reservation == Reservation::Unused {
                attached.start_lifetimes(storage);
            }
            self.buffers.log.steps.push(Undo::SetLifetime(entity, attached.lifetimes.remove(entity)));
            if left > 0 {
                attached.set_lifetime(entity, left);
            }
        }
        require(!self.world.attached.lifetimes.any_is_due(), "it leaves an entity with a lifetime of 0")
    }

    pub(super) fn read_pool_limits(&mut self) -> Result<(), Error> {
        while let Some(pool) = self.input.reader.item()? {
            let (pools, limit) = (&mut self.world.attached.pools.list, self.input.reader.size()?);
            let held = pools.get_mut(pool).ok_or_else(|| invalid("it names a pool that does not exist"))?;
            let held = &mut held.limiter.usage.limit;
            require(limit <= MAX_RESERVE, "the limit of a pool is too large")?;
            self.schema.limits.check_pool(limit, *held)?;
            self.buffers.log.steps.push(Undo::SetLimit { pool, limit: core::mem::replace(held, limit) });
        }
        Ok(())
    }
}
