//! Jobs on a world that mostly stands still.
//!
//! The still entities have `Pos` and `Hp`, and the units have `Pos` and `Vel`. A step moves every unit,
//! writes some random `Hp`, and replaces some random still entities with new ones.

use super::snapshot::{DEPTH, History};
use super::world::Ecs;
use crate::contender::Trial;
use crate::data::{Still, still};
use crate::random::Random;
use std::array;
use std::hint::black_box;

const UNITS: u32 = 2_000;
/// How many `Hp` a step writes.
const WOUNDED: usize = 50;
/// How many still entities a step despawns, and how many it spawns.
const REPLACED: usize = 20;

/// The calls for still entities, each on that library's best path. Those of [`Ecs`] see only the units.
pub trait StillEcs: Ecs {
    fn spawn_still(&mut self, still: Still) -> Self::Entity;
    /// Calls [`wound`](crate::data::wound) on the `Hp` of each entity, and panics if one has none.
    fn wound_all(&mut self, entities: &[Self::Entity]);
    /// A [`Digest`](crate::data::Digest) of every still entity.
    fn digest_still(&mut self) -> u64;
}

/// A world, and the handles that its steps choose from.
pub struct Game<W: Ecs> {
    pub world: W,
    /// The handles of the still entities. A new one takes the place of the one that it replaces.
    still: Vec<W::Entity>,
    /// The places that each recent step changed, with their old handles. A rollback undoes these, because
    /// copying the whole list would take longer than the frame that is being measured.
    replaced: [Vec<(usize, W::Entity)>; DEPTH],
    /// The number of the last step.
    frame: usize,
}

impl<W: StillEcs> Game<W> {
    /// A world of `size` still entities and the units.
    pub fn new(size: u32) -> Self {
        let mut world = W::new();
        let still = (0..size).map(|id| world.spawn_still(still(id))).collect();
        world.spawn_movers(0..UNITS, &mut Vec::new());
        Self { world, still, replaced: array::from_fn(|_| Vec::with_capacity(REPLACED)), frame: 0 }
    }

    /// The choices depend on the frame's number alone, so that a replay repeats them, as a game's does.
    fn step(&mut self) {
        self.frame += 1;
        let (mut random, size) = (Random::seeded(self.frame as u64), self.still.len());
        self.world.step();
        self.world.wound_all(&array::from_fn::<_, WOUNDED, _>(|_| self.still[random.below(size)]));

        let replaced = &mut self.replaced[self.frame % DEPTH];
        replaced.clear();
        while replaced.len() < REPLACED {
            let place = random.below(size);
            if replaced.iter().all(|&(taken, _)| taken != place) {
                replaced.push((place, self.still[place]));
            }
        }
        self.world.despawn_all(&array::from_fn::<_, REPLACED, _>(|i| replaced[i].1));
        for (&(place, _), id) in replaced.iter().zip(size + self.frame * REPLACED..) {
            self.still[place] = self.world.spawn_still(still(id as u32));
        }
    }

    fn go_back(&mut self, history: &mut impl History<W>, steps: usize) {
        for _ in 0..steps {
            self.replaced[self.frame % DEPTH].iter().for_each(|&(place, old)| self.still[place] = old);
            self.frame -= 1;
        }
        history.read(&mut self.world, self.frame);
    }

    fn digest(&mut self) -> u64 {
        self.world.digest() ^ self.world.digest_still()
    }
}

/// Times a frame that goes back seven steps and plays eight, with a write and a hash after each.
pub fn rollback<W: StillEcs>(
    mut game: Game<W>,
    mut history: impl History<W>,
    hash: fn(&mut W) -> u64,
) -> Trial {
    for _ in 0..DEPTH {
        game.step();
        history.write(&mut game.world, game.frame);
        black_box(hash(&mut game.world));
    }
    let frame = move |game: &mut Game<W>| {
        game.go_back(&mut history, 7);
        for _ in 0..8 {
            game.step();
            history.write(&mut game.world, game.frame);
            black_box(hash(&mut game.world));
        }
    };
    Trial::new(game, frame, Game::digest)
}

/// Times the eight steps of a [`rollback`] frame, and nothing else.
pub fn steps<W: StillEcs>(game: Game<W>) -> Trial {
    Trial::new(game, |game| (0..8).for_each(|_| game.step()), Game::digest)
}

/// Times a step and then `look`, which counts the changes that it finds. The counts go into the checksum.
pub fn follow<W: StillEcs>(mut game: Game<W>, mut look: impl FnMut(&mut W) -> u64 + 'static) -> Trial {
    // The first look finds the whole world, and is no part of a frame.
    look(&mut game.world);
    Trial::new(
        (game, 0),
        move |(game, found)| {
            game.step();
            *found += look(&mut game.world);
        },
        |(game, found)| game.digest() ^ *found,
    )
}

/// Times a step and then `send`, which makes a replica equal to the world. The checksum is that of the replica.
pub fn send<W: StillEcs>(
    mut game: Game<W>,
    mut replica: W,
    mut send: impl FnMut(&mut W, &mut W) + 'static,
) -> Trial {
    send(&mut game.world, &mut replica);
    Trial::new(
        (game, replica),
        move |(game, replica)| {
            game.step();
            send(&mut game.world, replica);
        },
        |(_, replica)| replica.digest() ^ replica.digest_still(),
    )
}
