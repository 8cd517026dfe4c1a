//! One game played twice: with a `CheckpointRing`, and with a fresh whole copy of each frame.

use super::game::{self, assert_same, entities, new_world};
use super::lifecycle;
use super::tracking::{self, Action, Game};
use serde::{Deserialize, Serialize};
use slotworld::{Error, PagedVec, prelude::*};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;

thread_local! {
    /// How many clones of a `Fragile` succeed before one panics.
    static FUSE: Cell<Option<u8>> = const { Cell::new(None) };
}

/// A component, a sparse component, a resource, an event and an item of a paged resource.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Fragile(Box<u8>);

impl Clone for Fragile {
    fn clone(&self) -> Self {
        if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
            resume_unwind(Box::new("the fuse has burnt down"));
        }
        Self(self.0.clone())
    }
}

/// A transient component.
struct Scratch(u8);

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let schema = game::schema().component::<Fragile>("fragile").sparse::<Fragile>("sparse_fragile");
    let schema = schema.resource::<Fragile>("one_fragile").event::<Fragile>("sent_fragile");
    let schema = schema.paged_resource::<u8>("map").paged_resource::<Fragile>("fragiles");
    let mut schema = schema.transient_component("scratch", || Scratch(0));
    schema.define("mod.cell", 1, "(u8, u8, u8)").unwrap();
    schema
});

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Game(tracking::Step),
    /// Uses one of the kinds of state that the game lacks.
    Extra(u8, u16),
    /// Captures the present frame, and moves on by this many. A game moves on by one.
    Capture(u64),
    /// A capture in which a clone panics after this many.
    CaptureAndPanic(u8),
    /// These ask for the frame that lies this far from the present one.
    Restore(i64),
    RestoreAndPanic(i64, u8),
    Look(i64),
    SendFrom(i64),
    CaptureInto(i64),
    TakeOut(i64),
    Clear,
    Reserve(Option<usize>),
}

impl Step {
    pub fn decode([kind, a, b, c]: [u8; 4]) -> Self {
        let offset = i64::from(b % 9) - 6;
        match (kind ^ c) % 32 {
            0..10 => Self::Game(tracking::Step::decode([kind, a, b, c])),
            10..14 => Self::Extra(a, u16::from_le_bytes([b, c])),
            14..22 => Self::Capture(if a < 224 { 1 } else { u64::from(b % 8) }),
            22 => Self::CaptureAndPanic(a % 8),
            23..27 => Self::Restore(offset),
            27 | 28 => Self::Look(offset),
            29 => Self::SendFrom(offset),
            30 if a < 128 => Self::RestoreAndPanic(offset, a % 8),
            30 if a < 224 => Self::CaptureInto(offset),
            30 => Self::TakeOut(offset),
            _ if a < 32 => Self::Clear,
            _ if a < 128 => Self::Reserve(reservation(b)),
            _ => Self::Capture(1),
        }
    }
}

/// No budget, or one between what holds no frame and what holds them all.
fn reservation(choice: u8) -> Option<usize> {
    (!choice.is_multiple_of(3)).then(|| 1 << (10 + choice % 12))
}

fn extra(world: &mut World, kind: u8, at: u16) {
    let (all, byte, at) = (entities(world), at as u8, usize::from(at));
    let (some, fragile) =
        (all.iter().copied().skip(at % (all.len() + 1)).take(at % 40), || Fragile(Box::new(byte)));
    match kind % 14 {
        0 | 1 => some.for_each(|entity| world.insert(entity, (fragile(),)).unwrap()),
        2 if byte < 96 => some.for_each(|entity| drop(world.sparse_mut::<Fragile>().remove(entity))),
        2 => some.for_each(|entity| world.sparse_mut().insert(entity, fragile()).unwrap()),
        3 => some.for_each(|entity| world.insert(entity, (Scratch(byte),)).unwrap()),
        4 => some.for_each(|entity| {
            SCHEMA.set(world, entity, "mod.cell", serde_json::json!([byte, 1, 2])).unwrap()
        }),
        5 => drop(world.insert_resource(fragile())),
        6 => {
            world.keep_events::<Fragile>(4);
            (0..at % 50).for_each(|_| world.send(fragile()));
            world.tick();
        }
        7 if byte < 32 => drop(world.remove_resource::<PagedVec<u8>>()),
        7 => drop(world.insert_resource(PagedVec::from(vec![byte; at % 3000]))),
        8 => drop(world.insert_resource(PagedVec::from_iter((0..at % 40).map(|_| fragile())))),
        9 => world.track::<Fragile>(),
        // Many edges at both ends, so that they are indexed.
        10 => {
            let few = Vec::from_iter(all.into_iter().take(12));
            for (n, (&a, &b)) in few.iter().flat_map(|a| few.iter().map(move |b| (a, b))).enumerate() {
                match (n * 7 + at) % 9 {
                    0 => drop(world.unrelate::<game::Likes>(a, b)),
                    _ => world.relate(a, game::Likes(byte), b).unwrap(),
                }
            }
        }
        _ => {
            if let Some(map) = world.resource_mut::<PagedVec<u8>>() {
                match kind / 16 % 4 {
                    0 => (0..at % 300).for_each(|_| map.push(byte)),
                    1 => (0..at % 300).for_each(|_| _ = map.pop()),
                    _ => map.get_mut(at % (map.len() + 1)).into_iter().for_each(|cell| *cell ^= 1),
                }
            }
            if let Some(list) = world.resource_mut::<PagedVec<Fragile>>() {
                match list.get_mut(at % 40) {
                    Some(item) => *item = fragile(),
                    None => drop(list.pop()),
                }
            }
        }
    }
}

/// Says whether the work has panicked.
fn with_fuse(clones: Option<u8>, work: impl FnOnce()) -> bool {
    FUSE.set(clones);
    let result = catch_unwind(AssertUnwindSafe(work));
    let has_burnt = FUSE.take().is_none() && clones.is_some();
    result.map_err(|panic| if has_burnt { drop(panic) } else { resume_unwind(panic) }).is_err()
}

fn whole_copy(world: &World) -> Checkpoint {
    let mut copy = Checkpoint::new();
    SCHEMA.capture(world, &mut copy).unwrap();
    copy
}

#[track_caller]
fn assert_equal(found: &World, expected: &World) {
    found.check_invariants().unwrap();
    assert!(
        SCHEMA.save(found).unwrap() == SCHEMA.save(expected).unwrap(),
        "{:?}",
        SCHEMA.diff(found, expected)
    );
}

struct Twins {
    /// The first uses the ring.
    games: [Game; 2],
    ring: CheckpointRing,
    copies: BTreeMap<u64, Checkpoint>,
    frame: u64,
    /// Whether the ring may drop frames before it is full.
    has_budget: bool,
}

impl Twins {
    fn capture(&mut self, fuse: Option<u8>) {
        let Self { games: [ringed, plain], ring, copies, frame, .. } = self;
        let has_panicked = with_fuse(fuse, || ring.capture(&SCHEMA, ringed.states().0, *frame).unwrap());
        copies.retain(|held, _| held < frame);
        if copies.len() == ring.capacity() {
            copies.pop_first();
        }
        if !has_panicked {
            copies.insert(*frame, whole_copy(plain.states().0));
            assert_eq!(ring.frames().last(), Some(*frame));
        }
        if self.has_budget {
            let oldest = ring.frames().next();
            copies.retain(|&held, _| oldest.is_some_and(|oldest| held >= oldest));
        }
    }

    fn restore(&mut self, wanted: u64) {
        let [ringed, plain] = &mut self.games;
        match (self.ring.restore(&SCHEMA, ringed.states().0, wanted), self.copies.get(&wanted)) {
            (Ok(()), Some(copy)) => {
                self.frame = wanted;
                SCHEMA.restore(plain.states().0, copy).unwrap();
            }
            (Err(Error::MissingFrame { .. }), None) => {}
            (result, copy) => panic!("frame {wanted}: {result:?} for {copy:?}"),
        }
        assert_equal(ringed.states().0, plain.states().0);
        assert!(
            ringed.states().0.query::<&Scratch>().iter().map(|it| it.0).eq(plain
                .states()
                .0
                .query::<&Scratch>()
                .iter()
                .map(|it| it.0))
        );
    }

    fn send_from(&mut self, wanted: u64) {
        let Some(copy) = self.copies.get_mut(&wanted) else { return };
        let ([ringed, plain], [mut delta, mut expected]) = (&mut self.games, [Vec::new(), Vec::new()]);
        SCHEMA.delta_into(self.ring.get_mut(wanted).unwrap(), ringed.states().0, &mut delta).unwrap();
        SCHEMA.delta_into(copy, plain.states().0, &mut expected).unwrap();
        assert!(delta == expected, "the delta from frame {wanted}");

        let mut replica = new_world();
        replica.track_writes();
        SCHEMA.restore(&mut replica, copy).unwrap();
        let mut wrong = delta.clone();
        wrong[28] ^= 1;
        slotworld::reseal(&mut wrong);
        if SCHEMA.apply_delta(&mut replica, &wrong).unwrap_err().to_string().contains("`track`") {
            return;
        }
        assert_eq!(SCHEMA.digest(&mut replica).unwrap(), SCHEMA.checksum(copy.world().unwrap()).unwrap());
        SCHEMA.apply_delta(&mut replica, &delta).unwrap();
        assert_same(&SCHEMA, &replica, plain.states().0);
    }

    fn step(&mut self, step: Step) {
        let now = self.frame;
        let near = |offset| now.saturating_add_signed(offset);
        match step {
            // The players would have to agree on what they track.
            Step::Game(tracking::Step { action: Action::Load(_), looks }) => {
                self.games.iter_mut().for_each(|game| {
                    let save = SCHEMA.save(game.states().0).unwrap();
                    SCHEMA.load(game.states().0, &save).unwrap();
                    game.step(&SCHEMA, tracking::Step { action: Action::Duplicate(0), looks });
                })
            }
            Step::Game(step) => {
                let [ringed, plain] = self.games.each_mut().map(|game| game.step(&SCHEMA, step));
                assert_eq!(ringed, plain);
            }
            Step::Extra(kind, at) => {
                self.games.iter_mut().for_each(|game| extra(game.states().0, kind, at));
                let world = self.games[0].states().0;
                assert_eq!(SCHEMA.digest(world).unwrap(), SCHEMA.checksum(world).unwrap());
            }
            Step::Capture(advance) => {
                self.capture(None);
                self.frame += advance;
            }
            Step::CaptureAndPanic(clones) => self.capture(Some(clones)),
            Step::Restore(offset) => self.restore(near(offset)),
            Step::RestoreAndPanic(offset, clones) => {
                let (ring, [ringed, plain]) = (&mut self.ring, &mut self.games);
                // Observers would tell one restore from two.
                if let Some(copy) = self.copies.get(&near(offset)) {
                    with_fuse(Some(clones), || {
                        ring.restore(&SCHEMA, ringed.states().0, near(offset)).unwrap()
                    });
                    ringed.states().0.check_invariants().unwrap();
                    SCHEMA.restore(plain.states().0, copy).unwrap();
                }
                self.restore(near(offset));
            }
            Step::Look(offset) => {
                let mut copy = Checkpoint::new();
                let found = self.ring.copy_frame(&SCHEMA, &mut copy, near(offset));
                assert_eq!(found.is_ok(), self.copies.contains_key(&near(offset)), "{found:?}");
                self.copies
                    .get(&near(offset))
                    .into_iter()
                    .for_each(|it| assert_equal(copy.world().unwrap(), it.world().unwrap()));
            }
            Step::SendFrom(offset) => self.send_from(near(offset)),
            Step::CaptureInto(offset) => {
                if let Some(lent) = self.ring.get_mut(near(offset)) {
                    SCHEMA.capture(self.games[0].states().0, lent).unwrap();
                    self.copies.insert(near(offset), whole_copy(self.games[1].states().0));
                }
            }
            Step::TakeOut(offset) => {
                if let Some(taken) = self.ring.get_mut(near(offset)).map(std::mem::take) {
                    assert_equal(taken.world().unwrap(), self.copies[&near(offset)].world().unwrap());
                    // It forgets all its frames, or only this one if a capture had replaced it.
                    let left = Vec::from_iter(self.ring.frames());
                    assert!(left.is_empty() || left.len() + 1 == self.copies.len());
                    for (frame, copy) in &self.copies {
                        let found = self.ring.get(*frame);
                        assert_eq!(found.is_some(), left.contains(frame) && *frame != near(offset));
                        found
                            .into_iter()
                            .for_each(|it| assert_equal(it.world().unwrap(), copy.world().unwrap()));
                    }
                    if !left.is_empty() {
                        self.ring.clear();
                    }
                    self.copies.clear();
                }
            }
            Step::Clear => {
                self.ring.clear();
                self.copies.clear();
            }
            Step::Reserve(bytes) => {
                let (ring, world) = (&mut self.ring, self.games[0].states().0);
                match bytes {
                    Some(bytes) => ring.reserve_bytes(&SCHEMA, world, bytes).unwrap(),
                    None => ring.reserve(&SCHEMA, world).unwrap(),
                }
                self.copies.clear();
                self.has_budget = bytes.is_some();
            }
        }
    }
}

/// The bits of `kind` choose the ring's length, whether its game tracks writes and reports, and what it reserves at the
/// start.
pub fn check(kind: u8, steps: &[Step]) {
    let (games, ring) =
        ([Game::new(kind & 3 != 0), Game::new(false)], CheckpointRing::new(usize::from(kind >> 2 & 7) + 1));
    let mut twins = Twins { games, ring, copies: BTreeMap::new(), frame: 0, has_budget: false };
    // A world takes `Fragile` both in tables and as sparse only once it has met a schema that declares both.
    let nothing = SCHEMA.save_entities(&World::new(), []).unwrap();
    twins
        .games
        .iter_mut()
        .flat_map(Game::worlds)
        .for_each(|world| drop(SCHEMA.merge(world, &nothing).unwrap()));
    let reports = kind & 32 != 0;
    twins.games.iter_mut().filter(|_| reports).flat_map(Game::worlds).for_each(lifecycle::set_up);
    let reserve = (kind >= 128).then(|| Step::Reserve(reservation(kind)));
    for (number, step) in reserve.into_iter().chain(steps.iter().copied()).enumerate() {
        twins.step(step);
        if reports {
            lifecycle::check(twins.games[0].states().0);
        }
        assert!(
            twins.ring.frames().eq(twins.copies.keys().copied()),
            "{:?} after step {number}, {step:?}",
            twins.ring
        );
    }
    for (&frame, expected) in twins.copies.iter().chain(twins.copies.iter().rev().step_by(3)) {
        assert_equal(twins.ring.get(frame).unwrap().world().unwrap(), expected.world().unwrap());
    }
    let world = twins.games[0].states().0;
    assert_eq!(SCHEMA.digest(world).unwrap(), SCHEMA.checksum(world).unwrap());
}
