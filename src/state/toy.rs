//! A kind of state that exists only in unit tests. It is the model for a new kind: this file and one line in
//! `list.rs` are all that saves, checkpoints, digests, diffs, deltas, budgets and `adopt` know of it.

use super::difference::Difference;
use super::kind::{MemoryKind, State};
use super::registry::States;
use super::saved::{Advice, Declaration, Ops, Saved, TypedKind};
use super::section::{Loaded, SavedKind, Section};
use crate::error::{Error, checked_reserve};
use crate::paged::Copier;
use crate::support::reserve::{BufferUsage, heap_bytes, reserve_total};
use crate::tables::{Component, Storage};
use crate::value::{Cloned, Fault, Raw, SectionReader, Sections, Tag, encode};
use alloc::{boxed::Box, vec::Vec};
use serde::Serialize;

/// Cards, of which each tick puts the top one at the bottom.
struct Deck<T>(Vec<T>);

impl<T> Default for Deck<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Component> State for Deck<T> {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Resource
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn tick(&mut self, _: &Storage) {
        if !self.is_empty() {
            self.0.rotate_left(1);
        }
    }

    fn usage(&self) -> BufferUsage {
        let (len, capacity) = (self.0.len(), self.0.capacity());
        BufferUsage { len, peak: len, capacity, bytes: heap_bytes(&self.0), growths: 0 }
    }
}

const TAG: Tag = b"DECK";

pub(super) static DECKS: TypedKind = TypedKind {
    declared_as: SavedKind::Resource,
    noun: "a deck",
    advice: Advice { by_name: "; it is a deck, which this call does not take", ..Advice::NONE },
    is_set: false,
    tags: &[(TAG, Some("decks"))],
    read: read_section,
    run_time: Declaration::of::<Raw, Deck<Raw>>,
    difference: |name, _| Difference::Resource(name),
};

/// A deck's section has the number of its cards before them.
struct CardCount(usize);

impl Section for CardCount {
    fn count(&self) -> usize {
        self.0
    }

    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| encode(&self.0, out))
    }
}

fn read_section(_: Tag, _: &str, from: &mut SectionReader<'_>) -> Result<Box<dyn Section>, Error> {
    Ok(Box::new(CardCount(from.size()?)))
}

impl<T: Component + Clone + Serialize> Saved for Ops<Deck<T>> {
    fn restore(&self, from: &States, to: &mut States, _: &Storage) {
        self.make(to).0.clone_from(&self.of(from).0);
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (deck, copy) = self.pair(from, to);
        copier.unstamped(&mut copy.0, deck.map(|deck| &deck.0), &Cloned);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        let cards = &self.of(states).0;
        section(TAG, &|out| encode(&cards.len(), out).and_then(|()| out.values(cards)))
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        self.make(to).0.extend(loaded.values());
    }

    fn reserve(&self, states: &mut States, cards: u64) -> Result<(), Error> {
        checked_reserve(cards, |cards| reserve_total(&mut self.make(states).0, cards))
    }

    /// A delta installs a whole value aside, and then exchanges it with the world's.
    fn exchange(&self, states: [&mut States; 2]) {
        let [a, b] = states.map(|states| self.make(states));
        core::mem::swap(a, b);
    }
}

mod tests {
    use super::{DECKS, Deck, Difference, Error};
    use crate::rollback::Checkpoint;
    use crate::schema::{Schema, entry_of};
    use crate::world::World;
    use alloc::{string::ToString, vec, vec::Vec};

    fn schema() -> Schema {
        Schema::new().declare(entry_of::<u8, Deck<u8>>("deck", &DECKS))
    }

    fn cards(world: &mut World) -> &mut Vec<u8> {
        &mut world.states.make::<Deck<u8>>().0
    }

    fn dealt(deck: &[u8]) -> World {
        let mut world = World::new();
        cards(&mut world).extend(deck);
        world
    }

    #[test]
    fn it_is_saved_and_loaded() {
        let mut loaded = dealt(&[9]);
        schema().load(&mut loaded, &schema().save(&dealt(&[1, 2, 3])).unwrap()).unwrap();
        assert_eq!(cards(&mut loaded), &[1, 2, 3]);
    }

    #[test]
    fn it_is_adopted_by_a_schema_that_lacks_it() {
        let save = schema().save(&dealt(&[1, 2, 3])).unwrap();
        let (mut stranger, mut world) = (Schema::new(), World::new());
        stranger.adopt(&save).unwrap();
        stranger.load(&mut world, &save).unwrap();
        assert_eq!(stranger.save(&world).unwrap(), save);
    }

    #[test]
    fn it_is_rolled_back() {
        let (mut world, mut past) = (dealt(&[1, 2, 3]), Checkpoint::new());
        schema().capture(&world, &mut past).unwrap();
        world.tick();
        assert_eq!(cards(&mut world), &[2, 3, 1]);
        schema().restore(&mut world, &past).unwrap();
        assert_eq!(cards(&mut world), &[1, 2, 3]);
    }

    #[test]
    fn it_is_hashed() {
        let digest = |deck| schema().digest(&mut dealt(deck)).unwrap();
        assert_ne!(digest(&[1, 2]), digest(&[2, 1]));
        assert_eq!(digest(&[1, 2]), schema().checksum(&dealt(&[1, 2])).unwrap());
        assert_eq!(digest(&[]), schema().checksum(&World::new()).unwrap());
    }

    #[test]
    fn it_is_diffed() {
        let diff = |other| schema().diff(&dealt(&[1, 2]), &dealt(other)).unwrap();
        assert_eq!(diff(&[1, 2]), []);
        assert_eq!(diff(&[2, 1]), [Difference::Resource("deck".into())]);
    }

    #[test]
    fn it_is_sent_as_a_delta() {
        let (mut world, mut replica) = (dealt(&[]), World::new());
        let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
        for next in [vec![1, 2, 3], vec![4], vec![]] {
            schema().capture(&world, &mut base).unwrap();
            cards(&mut world).clone_from(&next);
            schema().delta_into(&mut base, &mut world, &mut delta).unwrap();
            schema().apply_delta(&mut replica, &delta).unwrap();
            assert_eq!(cards(&mut replica), &next);
        }
    }

    #[test]
    fn a_budget_makes_room_for_it() {
        let (budget, mut world) = (schema().budget(&dealt(&[0; 40]), 0.0).unwrap(), World::new());
        schema().apply_budget(&mut world, &budget).unwrap();
        assert!(cards(&mut world).capacity() >= 40);
    }

    #[test]
    fn no_snapshot_leaves_it_out_in_silence() {
        assert!(matches!(Schema::new().save(&dealt(&[1])), Err(Error::NotInSchema { .. })));
        let save = schema().save(&dealt(&[1])).unwrap();
        let refusal = schema().to_text(&save).map(drop).unwrap_err().to_string();
        assert!(refusal.contains("a text cannot hold a deck"), "{refusal}");
    }
}
