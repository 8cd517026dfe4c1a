//! Changes that stay for more than one tick. They are the kept events of a channel that each tracked type can have.

use super::{Change, ChangeRecord, Changes, kept_changes_id};
use crate::handle::Entity;
use crate::state::events::{Channel, EventReader, kept::EventCursor};
use crate::state::registry::States;
use crate::support::name::Short;
use crate::tables::Component;

/// The change at a position among those of one tick: the removed, the added, and then the changed.
pub(crate) fn change_at([added, changed, removed]: [&[Entity]; 3], at: usize) -> Option<Change> {
    let (first_added, first_changed) = (removed.len(), removed.len() + added.len());
    Some(match at {
        _ if at < first_added => Change::Removed(removed[at]),
        _ if at < first_changed => Change::Added(added[at - first_added]),
        _ => Change::Changed(*changed.get(at - first_changed)?),
    })
}

impl States {
    /// Hands the changes of the last tick to the channels that keep them, before a new tick replaces them. A channel
    /// has them as its ready events only for that moment, so that no change is held twice.
    pub(crate) fn keep_last_changes(&mut self) {
        self.each_change_keeper(|lists, channel: &mut Channel<Change>| {
            channel.make_ready((0..).map_while(|at| change_at(lists, at)));
        });
    }
}

impl<'a, T: Component> Changes<'a, T> {
    pub(crate) fn new(record: &'a ChangeRecord<T>, states: &'a States, ticks: u64) -> Self {
        Self { record, kept: EventReader::new(states.get_as(kept_changes_id::<T>().key), ticks) }
    }

    /// The changes that a cursor has not seen, oldest tick first. The cursor moves past each one that is taken.
    ///
    /// They end with those of the last tick, and reach as far back as
    /// [`World::keep_changes`](crate::World::keep_changes) allows. An entity comes once for each tick in which it has
    /// changed. Within a tick the removed come first, then the added, and then the changed.
    ///
    /// # Panics
    ///
    /// If `keep_changes` has not been called for the type.
    ///
    /// ```
    /// use slotworld::{Change, prelude::*};
    /// #[derive(Clone, PartialEq)]
    /// struct Hp(u32);
    ///
    /// let (mut world, mut cursor) = (World::new(), EventCursor::default());
    /// world.keep_changes::<Hp>(30);
    /// let unit = world.spawn((Hp(9),));
    /// world.tick();
    /// world.get_mut::<Hp>(unit).unwrap().0 -= 1;
    /// (0..10).for_each(|_| world.tick());
    ///
    /// let changes = world.changes::<Hp>().unwrap();
    /// assert_eq!(changes.missed(&cursor), 0);
    /// assert!(changes.since(&mut cursor).eq([Change::Added(unit), Change::Changed(unit)]));
    /// ```
    #[track_caller]
    pub fn since<'c>(
        &self,
        cursor: &'c mut EventCursor,
    ) -> impl ExactSizeIterator<Item = Change> + use<'a, 'c, T> {
        let lists = [self.added(), self.changed(), self.removed()];
        let unseen = self.kept().unseen(lists.iter().map(|list| list.len()).sum(), cursor);
        unseen
            .map(move |at| at.copied().unwrap_or_else(|at| change_at(lists, at).expect("the lists have it")))
    }

    /// How many changes were dropped before a cursor saw them. Ask before [`since`](Self::since), which moves the
    /// cursor past them.
    ///
    /// # Panics
    ///
    /// As `since`.
    #[must_use]
    #[track_caller]
    pub fn missed(&self, cursor: &EventCursor) -> u64 {
        self.kept().missed(cursor)
    }

    #[track_caller]
    fn kept(&self) -> &EventReader<'a, Change> {
        let name = Short(core::any::type_name::<T>());
        assert!(
            self.kept.is_kept(),
            "the changes of `{name}` are not kept for a cursor; call `World::keep_changes::<{name}>` in set-up"
        );
        &self.kept
    }
}
