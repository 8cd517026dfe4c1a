//! Telling code outside the snapshot what has changed: an [`Observer`] of entities, and a [`Watcher`] of values.

use super::definition::World;
use super::timeline::Era;
use crate::handle::{Entity, SideTable};
use crate::paged::{Changed, Stamps};
use crate::query::QueryFilter;
use crate::state::Shadows;
use crate::support::reserve::{expect_room, reserve_total};
use crate::support::unwind::Finally;
use crate::tables::{Asked, Component};
use alloc::vec::Vec;
use core::{any::type_name, fmt, marker::PhantomData};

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
    /// [`World::track_writes`] to the entities that have come, gone or moved. A sparse filter always looks at
    /// every slot.
    pub fn update(&mut self, world: &World, report: impl FnMut(Observed)) {
        let matching = world.query::<Entity>().filtered::<F>();
        self.update_by(world, (|entity| matching.contains(entity), F::BY_ROW), matching.iter(), report);
    }

    /// Does that for any filter. It is given as a test, whether that looks into sets, and all that pass it in order.
    #[inline]
    pub(crate) fn update_by(
        &mut self,
        world: &World,
        (passes, is_by_row): (impl Fn(Entity) -> bool, bool),
        matching: impl Iterator<Item = Entity>,
        mut report: impl FnMut(Observed),
    ) {
        self.fit(world);
        let slots = world.storage.slots();
        let version = [slots.version()[0], world.timeline.births.version()[0]];
        // No stamp tells that an entity has gained or lost a sparse component.
        let changed = Changed::new(
            self.seen.each_ref().map(|seen| seen.tree().filter(|_| !is_by_row)),
            version,
            slots.used().max(self.births.slots()),
        );
        for positions in changed.clone() {
            self.births.retain_in(positions, |entity, _| {
                let stays = passes(entity);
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
            self.candidates.extend(live.filter(|&entity| is_news(&self.births, entity) && passes(entity)));
            self.candidates
                .sort_unstable_by_key(|&entity| slots.get(entity).map(|place| (place.table(), place.row())));
            self.candidates.iter().for_each(|&entity| meet(&mut self.births, entity));
        } else {
            matching.for_each(|entity| meet(&mut self.births, entity));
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

/// Keeps a spatial index, a physics engine or a renderer in step with one type of component, through writes,
/// spawns, despawns, restores and loads. It is no part of the game's state.
///
/// It holds a copy of each value, and compares that with the world's. Only the net difference between two updates
/// counts: writing an equal value is no change, and a NaN has always changed. Disabled entities are included.
/// After [`World::track_writes`], an update takes time only for what has been written.
///
/// ```
/// use slotworld::prelude::*;
/// use std::collections::BTreeSet;
///
/// #[derive(Clone, PartialEq)]
/// struct Tile(u32);
///
/// let (mut world, mut watcher, mut grid) = (World::new(), Watcher::<Tile>::new(), BTreeSet::new());
/// let mut follow = |world: &World| {
///     watcher.update(world, |entity, old, new| {
///         old.map(|old| grid.remove(&(old.0, entity)));
///         new.map(|new| grid.insert((new.0, entity)));
///     });
/// };
///
/// let unit = world.spawn((Tile(3),));
/// follow(&world);
/// world.get_mut::<Tile>(unit).unwrap().0 = 4;
/// follow(&world);
/// assert_eq!(grid, BTreeSet::from([(4, unit)]));
/// ```
pub struct Watcher<T>(pub(crate) Shadows<T>);

impl<T> Watcher<T> {
    /// A watcher that has seen nothing, so that its first update reports every value as added.
    #[must_use]
    pub fn new() -> Self {
        Self(Shadows::default())
    }
}

impl<T: Component + Clone + PartialEq> Watcher<T> {
    /// Reports each entity whose value differs from that at the last update, with the old and the new value. `None`
    /// stands for having none. Removals come first, and then the others in the order of queries.
    ///
    /// What is reported depends on when the updates were made, and so differs between peers. Let the game's state
    /// depend only on what the reports add up to.
    ///
    /// An update makes room for as many values as the world has room for, so make the first one during set-up.
    ///
    /// # Panics
    ///
    /// If `report` or the type's `PartialEq` does; the next update then reports the same again. If its `Clone` or
    /// `Drop` does, or [`World::set_write_checks`] finds a change; the next update then reports every value as added.
    /// Also if there is no memory for that room, and as [`World::query`] if `T` is sparse, a bundle or a reference.
    #[track_caller]
    pub fn update(&mut self, world: &World, report: impl FnMut(Entity, Option<&T>, Option<&T>)) {
        Asked::plain::<T>().expect_no_slip(world.storage.layout(), &world.states);
        expect_room(self.0.fit(&world.storage).map(|_| ()));
        self.0.compare(&world.storage, report);
        let mut shadows = Finally::new(&mut self.0, |shadows| shadows.clear_from(0));
        shadows.copy_tables(&world.storage);
        shadows.cancel();
    }
}

impl<T> Default for Watcher<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Component> fmt::Debug for Watcher<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").field("type", &type_name::<T>()).field("values", &self.0.rows()).finish()
    }
}
