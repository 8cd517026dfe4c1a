//! One game, played with and without `track_writes`. A write that misses its stamp makes the two differ.

use super::batches::play_batched;
use super::calls::{Mix, Op, with_bundle};
use super::game::*;
use super::writes::{WAYS, write};
use slotworld::prelude::*;
use std::collections::BTreeMap;
use std::fmt::Debug;

/// The players share their checkpoints. The last one tracks writes only after [`Action::Track`].
const PLAYERS: usize = 3;
const CHECKPOINTS: usize = 3;

/// A crowd is left out if the world is as large as this, so that a long script stays quick.
const CROWDED: usize = LARGEST_CROWD * 5 / 2;

/// A fuzzer gains more by many games than by large ones, so its crowds fill only a few pages.
const LARGEST_CROWD: usize = if cfg!(fuzzing) { 80 } else { 600 };

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Play(Op),
    Batch(Op),
    Queue(Op),
    Write {
        way: usize,
        at: usize,
    },
    /// Spawns enough entities for many pages, and gives them each kind of state.
    Crowd(Mix, usize),
    Capture(usize),
    Restore(usize),
    /// Loads the save of a player.
    Load(usize),
    Duplicate(usize),
    /// Goes on with another player.
    Switch(usize),
    Track,
    /// Lets the watchers see a checkpoint.
    Watch(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub action: Action,
    /// A bit each for whether a digest, the watchers, the observers and a capture follow. Each settles stamps, so
    /// some steps must have none.
    pub looks: u8,
}

impl Step {
    pub fn decode([kind, a, b, c]: [u8; 4]) -> Self {
        let op = Op::decode([a, b, c, b ^ c.rotate_left(3)]);
        let (choice, at) = (usize::from(a), usize::from(u16::from_le_bytes([b, c])));
        let action = match kind % 32 {
            0..8 => Action::Play(op),
            8..10 => Action::Batch(op),
            10..12 => Action::Queue(op),
            12..18 => Action::Write { way: choice % WAYS, at },
            18 => Action::Crowd(
                [Mix::Health, Mix::HealthTrail, Mix::LinkTagHealth][choice % 3],
                at % LARGEST_CROWD,
            ),
            19..23 => Action::Capture(choice % CHECKPOINTS),
            23..27 => Action::Restore(choice % CHECKPOINTS),
            27 => Action::Load(choice % PLAYERS),
            28 => Action::Duplicate(at),
            29 | 30 => Action::Switch(choice % PLAYERS),
            _ if a < 64 => Action::Track,
            _ => Action::Watch(choice % CHECKPOINTS),
        };
        Self { action, looks: [0, 0, 1, 2, 4, 8, 15, 15][usize::from(kind / 32)] }
    }
}

pub fn crowd(world: &mut World, mix: Mix, count: usize) {
    let values = (0..count).map(|n| n as u8);
    let crowd: Vec<Entity> = with_bundle!(mix, |make| world.spawn_batch(values.map(make)).collect());
    for (n, &entity) in crowd.iter().enumerate() {
        world.sparse_mut().insert(entity, Burning(n as u8)).unwrap();
        world.relate(entity, Likes(n as u8), crowd[n * 5 % count]).unwrap();
        match n % 8 {
            1 | 2 => world.set_parent(entity, crowd[n / 16 * 8]).unwrap(),
            3 | 4 => world.set_lifetime(entity, n as u32 % 23 + 1).unwrap(),
            5 => world.relate(entity, InBag, crowd[n - 5]).unwrap(),
            6 => _ = world.spawn_from(pool_id(1), ()).unwrap(),
            _ => {}
        }
    }
}

/// An engine's copy of one type's values, kept up by a watcher alone.
pub struct Mirror<T> {
    watcher: Watcher<T>,
    values: BTreeMap<Entity, T>,
}

impl<T> Default for Mirror<T> {
    fn default() -> Self {
        Self { watcher: Watcher::new(), values: BTreeMap::new() }
    }
}

impl<T: slotworld::Component + Clone + Debug + PartialEq> Mirror<T> {
    /// Gives the entities that were reported, in order.
    pub fn update(&mut self, world: &World) -> Vec<Entity> {
        let mut reported = Vec::new();
        self.watcher.update(world, |entity, old, new| {
            assert_ne!(old, new);
            assert_eq!(self.values.remove(&entity).as_ref(), old);
            self.values.extend(new.map(|new| (entity, new.clone())));
            reported.push(entity);
        });
        let query = world.query::<(Entity, &T)>().filtered::<IncludeDisabled>();
        assert_eq!(self.values, query.iter().map(|(entity, value)| (entity, value.clone())).collect());
        reported
    }
}

struct Player {
    world: World,
    observers: (Observer<IncludeDisabled>, Observer<With<Health>>),
}

/// What a step let the game and its engine see.
#[derive(Debug, Default, PartialEq)]
pub struct Seen {
    checksums: Vec<u64>,
    digest: Option<u64>,
    watched: Vec<Vec<Entity>>,
    observed: Vec<Observed>,
}

pub struct Game {
    tracks_writes: bool,
    players: [Player; PLAYERS],
    current: usize,
    checkpoints: [Checkpoint; CHECKPOINTS],
    probe: Checkpoint,
    mirrors: (Mirror<Health>, Mirror<Trail>),
}

impl Game {
    pub fn new(tracks_writes: bool) -> Self {
        let players = std::array::from_fn(|player| {
            let mut world = new_world();
            if tracks_writes && player < PLAYERS - 1 {
                world.track_writes();
            }
            Player { observers: (world.observer(), world.observer()), world }
        });
        let (checkpoints, probe, mirrors) =
            (Default::default(), Checkpoint::new(), (Mirror::default(), Mirror::default()));
        Self { tracks_writes, players, current: 0, checkpoints, probe, mirrors }
    }

    pub fn worlds(&mut self) -> impl Iterator<Item = &mut World> {
        self.players.iter_mut().map(|player| &mut player.world)
    }

    /// The current player's world, and the checkpoints.
    pub fn states(&mut self) -> (&mut World, &mut [Checkpoint]) {
        (&mut self.players[self.current].world, &mut self.checkpoints)
    }

    fn act(&mut self, schema: &Schema, action: Action, seen: &mut Seen) {
        let world = &mut self.players[self.current].world;
        match action {
            Action::Play(op) => drop(op.play(world)),
            Action::Batch(op) => drop(play_batched(op, world)),
            Action::Queue(op) => {
                let calls = op.calls(world);
                let queue = move |mut commands: Commands| calls.iter().for_each(|it| it.queue(&mut commands));
                Schedule::new().add(queue).run(world).unwrap();
            }
            Action::Write { way, at } => write(world, way, at),
            Action::Crowd(mix, count) => crowd(world, mix, if world.len() < CROWDED { count } else { 0 }),
            Action::Capture(at) => {
                schema.capture(world, &mut self.checkpoints[at]).unwrap();
                seen.checksums.push(schema.checksum(self.checkpoints[at].world().unwrap()).unwrap());
            }
            Action::Restore(at) => {
                let checkpoint = &self.checkpoints[at];
                assert_eq!(schema.restore(world, checkpoint).is_ok(), checkpoint.world().is_ok());
            }
            Action::Load(player) => {
                let save = schema.save(&self.players[player].world).unwrap();
                schema.load(&mut self.players[self.current].world, &save).unwrap();
            }
            Action::Duplicate(at) => {
                let chosen = entities(world).into_iter().skip(at % (world.len() + 1)).take(3);
                // A pool that is full refuses the copies.
                _ = schema.duplicate(world, chosen);
            }
            Action::Switch(player) => self.current = player,
            Action::Track if self.tracks_writes => world.track_writes(),
            Action::Track => {}
            Action::Watch(at) => {
                if let Ok(world) = self.checkpoints[at].world() {
                    seen.watched.extend([self.mirrors.0.update(world), self.mirrors.1.update(world)]);
                }
            }
        }
    }

    pub fn step(&mut self, schema: &Schema, Step { action, looks }: Step) -> Seen {
        let mut seen = Seen::default();
        self.act(schema, action, &mut seen);
        let Player { world, observers } = &mut self.players[self.current];
        seen.checksums.push(schema.checksum(world).unwrap());
        if looks & 1 != 0 {
            seen.digest = Some(schema.digest(world).unwrap());
        }
        if looks & 2 != 0 {
            seen.watched.extend([self.mirrors.0.update(world), self.mirrors.1.update(world)]);
        }
        if looks & 4 != 0 {
            observers.0.update(world, |observed| seen.observed.push(observed));
            observers.1.update(world, |observed| seen.observed.push(observed));
        }
        if looks & 8 != 0 {
            schema.capture(world, &mut self.probe).unwrap();
            seen.checksums.push(schema.checksum(self.probe.world().unwrap()).unwrap());
        }
        seen
    }
}

/// Also requires that each digest is the checksum, which uses no cache.
pub fn check(steps: &[Step]) {
    let (schema, mut tracked, mut plain) = (schema(), Game::new(true), Game::new(false));
    let ends = (0..PLAYERS).map(|player| Step { action: Action::Switch(player), looks: 15 });
    for (number, step) in steps.iter().copied().chain(ends).enumerate() {
        let seen = tracked.step(&schema, step);
        assert_eq!(seen, plain.step(&schema, step), "at step {number}, {step:?}");
        let world = &tracked.players[tracked.current].world;
        world.check_invariants().unwrap();
        if let Some(digest) = seen.digest {
            assert_eq!(schema.checksum(world).unwrap(), digest, "at step {number}, {step:?}");
        }
    }
    for (tracked, plain) in tracked.players.iter_mut().zip(&plain.players) {
        assert_same(&schema, &tracked.world, &plain.world);
        let mut loaded = new_world();
        schema.load(&mut loaded, &schema.save(&plain.world).unwrap()).unwrap();
        assert_eq!(schema.digest(&mut loaded).unwrap(), schema.digest(&mut tracked.world).unwrap());
    }
}
