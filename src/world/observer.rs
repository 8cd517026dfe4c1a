//! Telling code outside the snapshot what appeared, vanished or had its handle reissued.

use super::state::World;
use super::timeline::Era;
use crate::handle::{Entity, SideTable};
use crate::query::QueryFilter;
use crate::support::reserve::expect_room;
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
    /// in a world that had no observer.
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
    filter: PhantomData<fn() -> F>,
}

impl<F: QueryFilter> Observer<F> {
    /// Reports how the world that made this observer differs from the last update: first what has
    /// vanished, then the rest. It takes time in proportion to the number of slots.
    pub fn update(&mut self, world: &World, mut report: impl FnMut(Observed)) {
        let matching = world.query::<Entity>().filtered::<F>();
        self.births.retain(|entity, _| {
            let stays = matching.contains(entity);
            if !stays {
                report(Observed::Vanished(entity));
            }
            stays
        });
        for entity in matching {
            let birth = world.timeline.birth(entity);
            match self.births.insert(entity, birth) {
                None => report(Observed::Appeared(entity)),
                Some((_, known)) if known != birth => report(Observed::Reissued(entity)),
                Some(_) => {}
            }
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
    /// reserving, and before the first checkpoint.
    ///
    /// If this world follows another through that one's checkpoints, call this on the other world too.
    /// Otherwise each rollback there makes every entity [`Reissued`](Observed::Reissued) here.
    #[must_use]
    pub fn observer<F: QueryFilter>(&mut self) -> Observer<F> {
        self.timeline.is_observed = true;
        let slots = self.storage.slots().slot_capacity();
        expect_room(self.timeline.reserve(slots));
        Observer { births: SideTable::with_capacity(slots), filter: PhantomData }
    }
}
