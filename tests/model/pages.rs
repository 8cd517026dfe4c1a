//! Two peers whose lists span a few pages, played with and without `track_writes`.
//!
//! A missing mark shows only if nothing else marks the same page before the next look, and a list that changes its
//! length has its last page marked anyway. So where `tracking` plays everything on large worlds, this game makes one
//! small edit at a time, and most of them keep the lengths.
//!
//! The peers take the same steps at different rows, as if they had guessed an input differently. Their clocks then
//! issue the same numbers for different contents, which a copy from one peer to the other must not confuse.

use super::game::{Burning, Tag, entities};
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A little more than three pages.
const ROWS: usize = 100;
const CHECKPOINTS: usize = 3;

/// Its changes are tracked. A NaN counts as changed at every tick, whether or not it has been written.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Heat(f32);

impl Heat {
    /// Consecutive values give some pages with NaNs and some without.
    fn new(value: u8) -> Self {
        Self(if value % 64 < 8 { f32::NAN } else { value.into() })
    }
}

/// It can be written through a shared reference, which marks nothing.
#[derive(Default, Serialize, Deserialize)]
struct Hits(AtomicU8);

impl Clone for Hits {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

/// What each peer does to an entity of its own choice, or to its whole world.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Write,
    SetByName,
    Insert,
    /// Despawns the entity and spawns another.
    Replace,
    /// Moves the entity to the other table.
    Retag,
    /// Disables or enables it.
    Toggle,
    Stoke,
    /// Takes its sparse component away and gives it a new one, which goes to the end of the set.
    Reignite,
    /// Clears the world and spawns about as many entities as it had at the start.
    Refill,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Edit(Edit),
    Capture(usize),
    Restore(usize),
    /// Each peer restores a checkpoint of the other.
    Exchange(usize),
    /// Writes through a shared reference after a capture, and then goes back to that capture.
    Smuggle(usize),
    /// A peer loads the other's save. One that has no room to spare takes over the buffers of the load, and one that
    /// has some copies into its own.
    Load {
        to: usize,
        shrinks_first: bool,
    },
    /// This peer gets the other's state by a delta.
    Receive(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    action: Action,
    /// For each peer, the place of its entity in the visiting order. It also serves as the value to write.
    targets: [u8; 2],
    /// A bit each for whether a tick, a digest and a capture follow.
    looks: u8,
}

impl Step {
    pub fn decode([kind, choice, first, second]: [u8; 4]) -> Self {
        let (checkpoint, peer) = (usize::from(choice) % CHECKPOINTS, usize::from(choice % 2));
        let action = match kind % 32 {
            0..4 => Action::Edit(Edit::Write),
            4 => Action::Edit(Edit::SetByName),
            5 => Action::Edit(Edit::Insert),
            6 | 7 => Action::Edit(Edit::Replace),
            8 => Action::Edit(Edit::Retag),
            9 | 10 => Action::Edit(Edit::Toggle),
            11 | 12 => Action::Edit(Edit::Stoke),
            13 | 14 => Action::Edit(Edit::Reignite),
            15 => Action::Edit(Edit::Refill),
            16..20 => Action::Capture(checkpoint),
            20 | 21 => Action::Restore(checkpoint),
            22..25 => Action::Exchange(checkpoint),
            25 => Action::Smuggle(checkpoint),
            26..29 => Action::Load { to: peer, shrinks_first: choice >= 128 },
            _ => Action::Receive(peer),
        };
        Self { action, targets: [first, second], looks: kind / 32 }
    }
}

fn spawn(world: &mut World, value: u8) {
    let entity = world.spawn((Heat::new(value), Hits::default()));
    world.sparse_mut().insert(entity, Burning(value)).unwrap();
}

fn pick(world: &World, target: u8) -> Entity {
    entities(world)[usize::from(target) % world.len()]
}

impl Edit {
    fn apply(self, schema: &Schema, world: &mut World, value: u8) {
        let entity = pick(world, value);
        match self {
            Self::Write => *world.get_mut(entity).unwrap() = Heat::new(value),
            Self::SetByName => schema.set(world, entity, "heat", serde_json::json!(value)).unwrap(),
            Self::Insert => world.insert(entity, (Heat::new(value),)).unwrap(),
            Self::Replace => {
                world.despawn(entity);
                spawn(world, value);
            }
            Self::Retag if world.remove::<Tag>(entity).is_some() => {}
            Self::Retag => world.insert(entity, (Tag,)).unwrap(),
            Self::Toggle if world.is_enabled(entity) => world.disable(entity).unwrap(),
            Self::Toggle => world.enable(entity).unwrap(),
            Self::Stoke => world.sparse_mut::<Burning>().get_mut(entity).unwrap().0 ^= 1,
            Self::Reignite => {
                world.sparse_mut::<Burning>().remove(entity).unwrap();
                world.sparse_mut().insert(entity, Burning(value)).unwrap();
            }
            Self::Refill => {
                world.clear();
                (0..ROWS + usize::from(value % 8)).for_each(|n| spawn(world, n as u8 ^ value));
            }
        }
    }
}

struct Game {
    tracks_writes: bool,
    worlds: [World; 2],
    checkpoints: [[Checkpoint; CHECKPOINTS]; 2],
    probes: [Checkpoint; 2],
}

impl Game {
    fn new(tracks_writes: bool) -> Self {
        let worlds = [(); 2].map(|()| {
            let mut world = World::new();
            world.track::<Heat>();
            if tracks_writes {
                world.track_writes();
            }
            (0..ROWS).for_each(|n| spawn(&mut world, n as u8));
            world
        });
        Self { tracks_writes, worlds, checkpoints: Default::default(), probes: Default::default() }
    }

    fn act(&mut self, schema: &Schema, action: Action, peer: usize, target: u8) {
        let [world, other] = self.worlds.get_disjoint_mut([peer, 1 - peer]).unwrap();
        match action {
            Action::Edit(edit) => edit.apply(schema, world, target),
            Action::Capture(at) => schema.capture(world, &mut self.checkpoints[peer][at]).unwrap(),
            Action::Restore(at) => schema.restore(world, &self.checkpoints[peer][at]).unwrap(),
            Action::Exchange(at) => schema.restore(world, &self.checkpoints[1 - peer][at]).unwrap(),
            Action::Smuggle(at) => {
                let checkpoint = &mut self.checkpoints[peer][at];
                schema.capture(world, checkpoint).unwrap();
                world.get::<Hits>(pick(world, target)).unwrap().0.fetch_add(1, Relaxed);
                if self.tracks_writes {
                    // The audit refuses once, and the next restore must then copy the page.
                    world.set_write_checks(true);
                    assert!(matches!(schema.restore(world, checkpoint), Err(Error::UntrackedWrite { .. })));
                    world.set_write_checks(false);
                }
                schema.restore(world, checkpoint).unwrap();
            }
            Action::Load { to, shrinks_first } if to == peer => {
                if shrinks_first {
                    world.shrink_to_fit();
                    // Shrinking starts the stamps afresh, so the next copy is whole and could hide a missing mark.
                    schema.capture(world, &mut self.probes[peer]).unwrap();
                }
                schema.load(world, &schema.save(other).unwrap()).unwrap();
            }
            Action::Receive(to) if to == peer => {
                let (base, mut delta) = (&mut self.probes[peer], Vec::new());
                schema.capture(world, base).unwrap();
                schema.delta_into(base, other, &mut delta).unwrap();
                schema.apply_delta(world, &delta).unwrap();
            }
            Action::Load { .. } | Action::Receive(_) => {}
        }
    }

    /// Gives the hashes that a peer sees. A checksum covers the changes that the last tick has found.
    fn step(&mut self, schema: &Schema, Step { action, targets, looks }: Step, peer: usize) -> Vec<u64> {
        self.act(schema, action, peer, targets[peer]);
        let (world, probe, mut seen) = (&mut self.worlds[peer], &mut self.probes[peer], Vec::new());
        if looks & 1 != 0 {
            world.tick();
        }
        if looks & 2 != 0 {
            seen.push(schema.digest(world).unwrap());
        }
        if looks & 4 != 0 {
            schema.capture(world, probe).unwrap();
            // No hash covers the places in the entity table, so only this finds a stale page of those.
            probe.world().unwrap().check_invariants().unwrap();
            seen.push(schema.checksum(probe.world().unwrap()).unwrap());
        }
        seen
    }
}

/// Each game starts by filling its checkpoints, and ends with each peer going through those of the other.
pub fn check(steps: &[Step]) {
    let schema = Schema::new().component::<Heat>("heat").component::<Hits>("hits").component::<Tag>("tag");
    let schema = schema.sparse::<Burning>("burning");
    let (mut tracked, mut plain) = (Game::new(true), Game::new(false));
    let each_checkpoint = |action: fn(usize) -> Action, looks| {
        (0..CHECKPOINTS).map(move |at| Step { action: action(at), targets: [0; 2], looks })
    };
    let steps = each_checkpoint(Action::Capture, 0).chain(steps.iter().copied());
    for (number, step) in steps.chain(each_checkpoint(Action::Exchange, 2)).enumerate() {
        for peer in 0..2 {
            let seen = tracked.step(&schema, step, peer);
            assert_eq!(seen, plain.step(&schema, step, peer), "at step {number} of peer {peer}, {step:?}");
        }
    }
    for (tracked, plain) in tracked.worlds.iter().zip(&plain.worlds) {
        tracked.check_invariants().unwrap();
        assert_eq!(schema.checksum(tracked).unwrap(), schema.checksum(plain).unwrap());
    }
}
