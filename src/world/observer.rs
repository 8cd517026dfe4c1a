//! Telling code outside the snapshot what appeared, vanished or had its handle reissued.

use super::state::World;
use super::timeline::Era;
use crate::handle::{Entity, SideTable};
use crate::query::QueryFilter;
use crate::support::reserve::{expect_room, reserve_total};
use crate::support::stamps::{Changed, Stamps};
use alloc::vec::Vec;
use core::{fmt, marker::PhantomData};

/// What an [`Observer`] found. These three are all that can happen, so a `match` needs no wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Observed {
    /// The entity passes the filter now, and did not at the last update.
    Appeared(Entity),
    /// The entity passed the filter at the last update, and does not now.
    Vanished(Entity),
    /// The handle passed both times, but a restore or a load has given it to another entity. Where
    /// that cannot be ruled out, it is reported: for every such handle after a load, and after a restore
    /// of a checkpoint from a future that was abandoned, or from many rollbacks ago, before anything was observed.
    Reissued(Entity),
}

/// Lets a renderer or a physics engine follow a world through spawns, despawns, restores and
/// loads. It comes from [`World::observer`], and is no part of the game's state.
///
/// ```
/// use slotworld::prelude::*;
/// struct Sprite(&'static str);
///
/// let mut world = World::new();
/// let mut observer = world.observer::<With<Sprite>>();
/// let mut textures = SideTable::new();
///
/// let ship = world.spawn((Sprite("ship.png"),));
/// observer.update(&world, |observed| match observed {
///     Observed::Appeared(entity) | Observed::Reissued(entity) => {
///         textures.insert(entity, world.get::<Sprite>(entity).unwrap().0);
///     }
///     Observed::Vanished(entity) => drop(textures.remove(entity)),
/// });
/// assert_eq!(textures.get(ship), Some(&"ship.png"));
/// ```
pub struct Observer<F: QueryFilter = ()> {
    births: SideTable<Era>,
    /// The versions of the entity table and of the world's records of births at the last update.
    seen: [Stamps; 2],
    /// During an update, the entities in the pages that have changed.
    candidates: Vec<Entity>,
    filter: PhantomData<fn() -> F>,
}

impl<F: QueryFilter> Observer<F> {
    /// Reports how the world that made this observer differs from the last update: first what has
    /// vanished, then the rest. It takes time in proportion to the number of slots, or after
    /// [`World::track_writes`] to the entities that have come, gone or moved.
    pub fn update(&mut self, world: &World, mut report: impl FnMut(Observed)) {
        self.fit(world);
        let (slots, matching) = (world.storage.slots(), world.query::<Entity>().filtered::<F>());
        let version = [slots.version()[0], world.timeline.births.version()[0]];
        let changed = Changed::new(
            self.seen.each_ref().map(Stamps::tree),
            version,
            slots.used().max(self.births.slots()),
        );
        for positions in changed.clone() {
            self.births.retain_in(positions, |entity, _| {
                let stays = matching.contains(entity);
                if !stays {
                    report(Observed::Vanished(entity));
                }
                stays
            });
        }
        let is_news =
            |births: &SideTable<Era>, entity| births.get(entity) != Some(&world.timeline.birth(entity));
        let mut meet = |births: &mut SideTable<Era>, entity| {
            let birth = world.timeline.birth(entity);
            match births.insert(entity, birth) {
                None => report(Observed::Appeared(entity)),
                Some((_, known)) if known != birth => report(Observed::Reissued(entity)),
                Some(_) => {}
            }
        };
        if slots.tracks_writes() {
            let live = changed.flat_map(|positions| slots.live_in(positions));
            self.candidates.clear();
            self.candidates
                .extend(live.filter(|&entity| is_news(&self.births, entity) && matching.contains(entity)));
            self.candidates
                .sort_unstable_by_key(|&entity| slots.get(entity).map(|place| (place.table(), place.row())));
            self.candidates.iter().for_each(|&entity| meet(&mut self.births, entity));
        } else {
            matching.into_iter().for_each(|entity| meet(&mut self.births, entity));
        }
        self.seen.iter_mut().zip(version).for_each(|(seen, tree)| seen.copy_from(tree));
    }

    /// Makes the room that following the world's stamps takes, if it has any.
    fn fit(&mut self, world: &World) {
        let slots = world.storage.slots();
        self.seen[0].reserve_like(slots.stamps());
        self.seen[1].reserve_like(world.timeline.births.stamps());
        if slots.tracks_writes() {
            expect_room(reserve_total(&mut self.candidates, slots.slot_capacity()));
        }
    }
}

impl<F: QueryFilter> fmt::Debug for Observer<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").field("entities", &self.births.len()).finish()
    }
}

impl World {
    /// An observer of the entities that pass `F`; `()` is all enabled ones. Make it after
    /// reserving and [`track_writes`](Self::track_writes), so that it has its room from the start.
    ///
    /// An observed world records when its entities were born. So does a world whose checkpoints it restores. That one
    /// makes room for the records at its next restore or [`reserve`](Self::reserve), and each of its checkpoints at the
    /// next capture.
    #[must_use]
    pub fn observer<F: QueryFilter>(&mut self) -> Observer<F> {
        let slots = self.storage.slots();
        expect_room(self.timeline.observe(slots));
        let births = SideTable::with_capacity(slots.slot_capacity());
        let mut observer =
            Observer { births, seen: Default::default(), candidates: Vec::new(), filter: PhantomData };
        observer.fit(self);
        observer
    }
}
