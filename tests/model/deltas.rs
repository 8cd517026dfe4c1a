//! Deltas between any two states of a random game, and what a replica does with changed ones.

use super::calls::Op;
use super::game::*;
use super::tracking::{self, Action, Game, Mirror};
use slotworld::{prelude::*, reseal};
use std::collections::BTreeSet;
use xxhash_rust::xxh3::xxh3_64;

// Where the header has these fields, and where it ends.
const RESULT: usize = 28;
const BODY: usize = 44;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Game(tracking::Step),
    /// Brings a client up to date.
    Send(usize),
    /// Sends the difference from one of the game's checkpoints, to a replica that has loaded it.
    SendFrom(usize),
    /// Makes and breaks this many links among a few entities, so that lists get other orders.
    Relink(u16, u8),
    /// Lets a client and the server make the same move.
    PlayOn(usize, Op),
}

impl Step {
    pub fn decode(bytes @ [kind, a, b, c]: [u8; 4]) -> Self {
        match (kind ^ c) % 16 {
            0 | 1 => Self::Send(0),
            2 => Self::Send(usize::from(a % 3)),
            3 => Self::SendFrom(usize::from(a % 3)),
            4 if b < 128 => Self::PlayOn(usize::from(a % 3), Op::decode([b, c, a, kind])),
            5..8 => Self::Relink(u16::from_le_bytes([a, b]), kind % 16),
            _ => Self::Game(tracking::Step::decode(bytes)),
        }
    }
}

fn relink(world: &mut World, seed: u16, count: u8) {
    let few: Vec<Entity> = entities(world).into_iter().take(6).collect();
    for round in 0..if few.is_empty() { 0 } else { count } {
        let [a, b, kind, ..] = xxh3_64(&[seed as u8, (seed >> 8) as u8, round]).to_le_bytes();
        let [a, b] = [a, b].map(|at| few[usize::from(at) % few.len()]);
        if kind % 8 < 4 {
            world.unrelate::<Likes>(a, b);
        }
        match kind % 8 {
            0 => _ = world.remove_parent(a),
            1..6 => world.relate(a, Likes(kind), b).unwrap(),
            // A link that would make a loop is refused.
            _ => _ = world.set_parent(a, few[0]),
        }
    }
}

fn with_result(delta: &[u8], result: u64) -> Vec<u8> {
    let mut changed = delta.to_vec();
    changed[RESULT..][..8].copy_from_slice(&result.to_le_bytes());
    reseal(&mut changed);
    changed
}

fn loaded(schema: &Schema, original: &World, tracks_writes: bool) -> World {
    let mut world = new_world();
    if tracks_writes {
        world.track_writes();
    }
    schema.load(&mut world, &schema.save(original).unwrap()).unwrap();
    world
}

/// A replica with an engine that follows it, and what the server with and the one without stamps know it to have.
struct Client {
    replica: World,
    bases: [Checkpoint; 2],
    mirror: Mirror<Health>,
    observer: Observer<IncludeDisabled>,
    shown: BTreeSet<Entity>,
}

impl Client {
    fn new(schema: &Schema, tracks_writes: bool) -> Self {
        let mut replica = loaded(schema, &new_world(), tracks_writes);
        let mut bases = <[Checkpoint; 2]>::default();
        bases.iter_mut().for_each(|base| schema.capture(&replica, base).unwrap());
        Self {
            observer: replica.observer(),
            replica,
            bases,
            mirror: Mirror::default(),
            shown: BTreeSet::new(),
        }
    }

    fn follow(&mut self) {
        self.mirror.update(&self.replica);
        self.observer.update(&self.replica, |observed| match observed {
            Observed::Appeared(entity) => assert!(self.shown.insert(entity)),
            Observed::Vanished(entity) => assert!(self.shown.remove(&entity)),
            Observed::Reissued(entity) => panic!("a delta reissued {entity}"),
        });
        assert_eq!(self.shown, entities(&self.replica).into_iter().collect());
    }

    fn capture(&mut self, schema: &Schema, games: &mut [Game; 2]) {
        self.bases
            .iter_mut()
            .zip(games)
            .for_each(|(base, game)| schema.capture(game.states().0, base).unwrap());
    }
}

fn delta(schema: &Schema, base: &mut Checkpoint, world: &mut World) -> Vec<u8> {
    let mut bytes = vec![7];
    schema.delta_into(base, world, &mut bytes).unwrap();
    bytes
}

/// Applies a delta, after a copy of it that is refused only when every edit has been made.
fn receive(
    schema: &Schema,
    replica: &mut World,
    deltas: [Vec<u8>; 2],
    [base, result]: [&World; 2],
    refuse_first: bool,
) {
    assert!(deltas[0] == deltas[1], "tracking writes changes the bytes");
    if refuse_first {
        let error = schema.apply_delta(replica, &with_result(&deltas[0], 0)).unwrap_err();
        assert!(error.to_string().contains("it gives the state"), "{error}");
        assert_same(schema, replica, base);
    }
    schema.apply_delta(replica, &deltas[0]).unwrap();
    assert_same(schema, replica, result);
}

fn send(schema: &Schema, games: &mut [Game; 2], client: &mut Client, refuse_first: bool) {
    let deltas = [0, 1].map(|at| delta(schema, &mut client.bases[at], games[at].states().0));
    let states = [client.bases[0].world().unwrap(), games[0].states().0];
    receive(schema, &mut client.replica, deltas, states, refuse_first);
    client.follow();
    client.capture(schema, games);
}

pub fn check(steps: &[Step]) {
    let (schema, mut games) = (schema(), [true, false].map(Game::new));
    let mut clients = [true, true, false].map(|tracks_writes| Client::new(&schema, tracks_writes));
    for (number, step) in steps.iter().copied().chain((0..3).map(Step::Send)).enumerate() {
        let refuse_first = number % 3 == 0;
        match step {
            Step::Game(step) => games.iter_mut().for_each(|game| drop(game.step(&schema, step))),
            Step::Relink(seed, count) => {
                games.iter_mut().for_each(|game| relink(game.states().0, seed, count))
            }
            Step::Send(client) => send(&schema, &mut games, &mut clients[client], refuse_first),
            Step::SendFrom(at) if games[0].states().1[at].world().is_ok() => {
                let deltas = games.each_mut().map(|game| {
                    let (world, checkpoints) = game.states();
                    delta(&schema, &mut checkpoints[at], world)
                });
                let (world, checkpoints) = games[0].states();
                let base = checkpoints[at].world().unwrap();
                receive(
                    &schema,
                    &mut loaded(&schema, base, number % 2 == 0),
                    deltas,
                    [base, world],
                    refuse_first,
                );
            }
            Step::SendFrom(_) => {}
            Step::PlayOn(client, op) => {
                let client = &mut clients[client];
                send(&schema, &mut games, client, false);
                let [tracked, plain] = &mut games;
                for world in [&mut client.replica, tracked.states().0, plain.states().0] {
                    drop(op.play(world));
                    world.tick();
                }
                assert_same(&schema, &client.replica, games[0].states().0);
                client.follow();
                client.capture(&schema, &mut games);
            }
        }
    }
}

/// Changes a delta between two states of a game, as someone would who can compute both of its hashes. Each attempt
/// has some changes, each with a position, a kind and a byte. Counts the attempts that a replica accepts.
pub fn check_changed(steps: &[tracking::Step], is_backwards: bool, attempts: &[&[[u8; 4]]]) -> usize {
    let (schema, mut game, mut states) = (schema(), Game::new(true), <[Checkpoint; 2]>::default());
    for (state, steps) in states.iter_mut().zip(<[_; 2]>::from(steps.split_at(steps.len() * 3 / 4))) {
        for &step in steps.iter().filter(|step| !matches!(step.action, Action::Switch(_))) {
            game.step(&schema, step);
        }
        relink(game.states().0, steps.len() as u16, 12);
        schema.capture(game.states().0, state).unwrap();
    }
    states.rotate_left(is_backwards.into());
    let [mut base, result] = states;
    schema.restore(game.states().0, &result).unwrap();
    let bytes = delta(&schema, &mut base, game.states().0);
    let (base, schema) = (base.world().unwrap(), schema.limits(slotworld::Limits::untrusted()));
    let new_replica = || loaded(&schema, base, steps.len().is_multiple_of(2));
    let (mut replica, mut accepted) = (new_replica(), 0);
    for changes in attempts {
        if accepts(&schema, &mut replica, base, &changed(bytes.clone(), changes)) {
            check_sound(&schema, std::mem::replace(&mut replica, new_replica()));
            accepted += 1;
        }
    }
    accepted
}

fn changed(mut bytes: Vec<u8>, changes: &[[u8; 4]]) -> Vec<u8> {
    for &[low, high, kind, byte] in changes {
        let at = BODY + usize::from(u16::from_le_bytes([low, high])) % (bytes.len() - BODY - 7);
        match kind % 8 {
            0 => bytes[at] = byte,
            1 => bytes[at] = byte % 8,
            2 | 3 => bytes[at] = bytes[at].wrapping_add(byte % 5).wrapping_sub(2),
            4 => bytes[at] ^= 1 << (byte % 8),
            5 => bytes.insert(at, byte % 4),
            6 if bytes.len() > BODY + 8 => drop(bytes.remove(at)),
            _ => bytes.swap(at, at + usize::from(byte % 8)),
        }
    }
    reseal(&mut bytes);
    bytes
}

/// If only the digest of its result is wrong, the delta is tried again with the right one.
fn accepts(schema: &Schema, replica: &mut World, base: &World, delta: &[u8]) -> bool {
    let Err(error) = schema.apply_delta(replica, delta) else { return true };
    assert_same(schema, replica, base);
    let message = error.to_string();
    let Some((_, digest)) = message.split_once("it gives the state with digest ") else { return false };
    schema
        .apply_delta(replica, &with_result(delta, u64::from_str_radix(&digest[..16], 16).unwrap()))
        .unwrap();
    true
}

/// A world is sound if it can be saved and loaded, and then plays as the loaded one does.
fn check_sound(schema: &Schema, mut replica: World) {
    let mut copy = loaded(schema, &replica, false);
    assert_eq!(schema.digest(&mut replica).unwrap(), schema.digest(&mut copy).unwrap());
    assert_same(schema, &replica, &copy);
    for world in [&mut replica, &mut copy] {
        entities(world).into_iter().step_by(3).for_each(|entity| _ = world.despawn(entity));
        world.spawn((Health(1),));
    }
    assert_same(schema, &replica, &copy);
    replica.tick();
    replica.check_invariants().unwrap();
}
