//! Lifetimes in snapshots. Their order is not state, and what is saved of each is the ticks that it has left.

use super::Lifetimes;
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{Changed, Copier, Hashed};
use crate::state::difference::Difference;
use crate::state::kind::State;
use crate::state::registry::States;
use crate::state::saved::{BuiltIn, Saved};
use crate::state::section::{Chosen, LiveEntities, Loaded, Section};
use crate::state::spelling::{DeltaSpelling, Note, Receiving, Sending};
use crate::support::sequence::Sequence;
use crate::tables::{Stacks, Storage};
use crate::value::{BYTES_PER_ITEM, Fault, Sections, Summer, Tag, ValueWriter, encode, require};
use alloc::{boxed::Box, vec::Vec};

const TAG: Tag = b"LIFE";

pub(crate) const LIFETIMES: BuiltIn = BuiltIn {
    saved: &LifetimeOps,
    read: |file| {
        Ok(Box::new(TicksLeft(file.required(TAG, |it| it.list(12, |it| Ok((it.entity()?, it.u32()?))))?)))
    },
    diff: |states| {
        let [a, b] = states.map(|it| &it.lifetimes);
        let changed = a.iter().filter(|&(entity, ticks)| b.get(entity) != Some(ticks));
        let new = b.iter().filter(|&(entity, _)| a.get(entity).is_none());
        changed.chain(new).map(|(entity, _)| Difference::Lifetime(entity)).collect()
    },
};

/// The lifetimes of a save, in slot order.
#[derive(Default)]
pub(crate) struct TicksLeft(pub(crate) Vec<(Entity, u32)>);

impl Section for TicksLeft {
    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| encode(&self.0, out))
    }

    fn check(&self, entities: LiveEntities<'_>, _: &str) -> Result<(), Error> {
        entities.each_once(self.0.iter().map(|it| it.0), "having a lifetime")?;
        let over = self.0.iter().find(|it| it.1 == 0);
        over.map_or(Ok(()), |(entity, _)| Err(Error::corrupt(format_args!("{entity} has a lifetime of 0"))))
    }
}

struct LifetimeOps;

impl Saved for LifetimeOps {
    fn restore(&self, from: &States, States { lifetimes, .. }: &mut States, _: &Storage) {
        lifetimes.deadlines.copy_from(&from.lifetimes.deadlines);
        (lifetimes.roots, lifetimes.now) = (from.lifetimes.roots, from.lifetimes.now);
        if !lifetimes.is_empty() {
            lifetimes.reservation.note_use();
        }
    }

    fn capture(&self, from: Option<&States>, States { lifetimes, .. }: &mut States, copier: &mut Copier<'_>) {
        let (from, was_empty) = (from.map(|from| &from.lifetimes), lifetimes.is_empty());
        lifetimes.deadlines.capture(from.map(|from| &from.deadlines), copier);
        if !copier.passes(from.map(|from| was_empty && from.is_empty())) {
            copier.field(&mut lifetimes.roots, from.map(|from| &from.roots));
        }
        copier.number(&mut lifetimes.now, from.map(|from| from.now));
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| encode(&Sequence(|| states.lifetimes.iter()), out))
    }

    fn list(
        &self,
        states: &States,
        chosen: Chosen<'_>,
        _: &mut ValueWriter<'_>,
    ) -> Result<Box<dyn Section>, Fault> {
        let timed =
            chosen.entities.iter().filter_map(|&entity| Some((entity, states.lifetimes.get(entity)?)));
        Ok(Box::new(TicksLeft(timed.collect())))
    }

    fn install(&self, loaded: Loaded<'_>, States { lifetimes, .. }: &mut States, storage: &Storage) {
        let TicksLeft(saved) = loaded.section();
        if !saved.is_empty() {
            lifetimes.reservation.note_use();
        }
        // If these two fail, the room is taken as it is needed.
        let _ = lifetimes.reservation.fit(&mut lifetimes.deadlines, 1, saved.len(), storage);
        saved.iter().for_each(|&(entity, ticks)| lifetimes.set((loaded.map)(entity), ticks));
        let _ = lifetimes.fit_due();
    }

    /// It has the tick at which each entity goes, which stays the same from frame to frame.
    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        states.with_sums(
            |states| Some(states.lifetimes.deadlines.stamps_mut()),
            |States { lifetimes: Lifetimes { deadlines, now, .. }, .. }, sums| {
                // How far the world's ticks are ahead of the clock here changes only when the state is replaced.
                let offset = (summer.ticks as u32).wrapping_sub(*now);
                sums.set_context(offset.into());
                summer.sum_words(sums, deadlines.version(), |rows, visit| {
                    for id in deadlines.held_in(rows) {
                        visit([
                            deadlines.key(id).to_bits(),
                            deadlines[id].tick.wrapping_add(offset).into(),
                            0,
                        ]);
                    }
                })
            },
        )
    }

    fn swap_sums(&self, [a, b]: [&mut States; 2]) {
        a.lifetimes.deadlines.stamps_mut().swap_sums(b.lifetimes.deadlines.stamps_mut());
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }
}

/// A delta names the entities whose lifetimes end at another tick than before.
///
/// A note is an entity with the ticks that it had left, or `NONE`. One with no entity has the clock as it was.
impl DeltaSpelling for LifetimeOps {
    fn write_delta(
        &self,
        Sending { states, ticks, storage, out, entities, .. }: Sending<'_, '_>,
    ) -> Result<(), Fault> {
        let both @ [_, new] = states.map(|states| &states.lifetimes);
        let end_of =
            |entity| [0, 1].map(|at| both[at].get(entity).map(|left| left.wrapping_add(ticks[at] as u32)));
        let [(old_version, old_len), (version, len)] = both.map(|it| it.deadlines.version());
        entities.clear();
        // Only a load sets the ticks apart from the lifetimes' clock, and it writes every record anew. So a record that
        // has not been written means the same tick.
        for at in Changed::new(old_version, version, old_len.max(len)).flatten() {
            let [had, has] = both.map(|it| it.deadlines.held_at(at).map(|id| Entity(it.deadlines.key(id))));
            let lives_on =
                |&it: &Entity| had != has && storage.slots().get(it).is_some() && new.get(it).is_none();
            entities.extend(had.filter(lives_on));
            entities.extend(has.filter(|&it| matches!(end_of(it), [old, new] if old != new)));
        }
        entities.sort_unstable();
        out.size(entities.len());
        for &entity in entities.iter() {
            out.entity(entity);
            out.number(new.get(entity).unwrap_or(0).into());
        }
        Ok(())
    }

    fn read_delta(&self, from: Receiving<'_, '_>) -> Result<(), Error> {
        let Receiving { states: States { lifetimes, pools, .. }, storage, input, note, .. } = from;
        // A lifetime that the delta does not name ends at the same tick as before.
        note([0, lifetimes.now.into()]);
        lifetimes.now = lifetimes.now.wrapping_add(from.ticks as u32);
        for &entity in from.despawned {
            lifetimes.remove(entity).into_iter().for_each(|left| note([entity.to_bits(), left.into()]));
        }
        for _ in 0..input.reader.count()? {
            let (entity, left) = (input.reader.entity()?, input.reader.small()?);
            require(
                storage.slots().get(entity).is_some(),
                "it gives a lifetime to an entity that is not alive",
            )?;
            input.spend(1, BYTES_PER_ITEM)?;
            note([entity.to_bits(), lifetimes.remove(entity).map_or(NONE, u64::from)]);
            if left > 0 {
                lifetimes.set_beside(pools, storage, entity, left);
            }
        }
        require(!lifetimes.any_is_due(), "it leaves an entity with a lifetime of 0")
    }

    fn undo(&self, [entity, ticks]: Note, [States { lifetimes, .. }, _]: [&mut States; 2], _: &mut Stacks) {
        match Entity::from_bits(entity) {
            Some(entity) if ticks == NONE => _ = lifetimes.remove(entity),
            Some(entity) => lifetimes.set_exactly(entity, ticks as u32),
            None => lifetimes.now = ticks as u32,
        }
    }
}

const NONE: u64 = u64::MAX;
