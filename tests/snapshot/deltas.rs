//! What deltas carry, how large they are, and what they leave alone.

use crate::game::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::prelude::*;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wet(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aims(pub u8);

pub fn full_schema() -> Schema {
    schema().sparse::<Wet>("wet").relation::<Aims>("aims")
}

/// A server, and a replica that has loaded its save.
pub struct Link {
    pub schema: Schema,
    pub world: World,
    pub replica: World,
    pub base: Checkpoint,
}

impl Link {
    pub fn new(schema: Schema, mut world: World, mut replica: World) -> Self {
        world.track_writes();
        replica.track_writes();
        schema.load(&mut replica, &schema.save(&world).unwrap()).unwrap();
        let mut base = Checkpoint::new();
        schema.capture(&world, &mut base).unwrap();
        Self { schema, world, replica, base }
    }

    pub fn played() -> Self {
        Self::new(full_schema(), played(), set_up())
    }

    /// The delta since the last one.
    pub fn delta(&mut self) -> Vec<u8> {
        let mut delta = Vec::new();
        self.schema.delta_into(&mut self.base, &mut self.world, &mut delta).unwrap();
        self.schema.capture(&self.world, &mut self.base).unwrap();
        delta
    }

    /// Makes a change, brings the replica up to date, and gives the size of the delta.
    #[track_caller]
    fn send<R>(&mut self, change: impl FnOnce(&mut World) -> R) -> usize {
        change(&mut self.world);
        let delta = self.delta();
        self.schema.apply_delta(&mut self.replica, &delta).unwrap();
        self.replica.check_invariants().unwrap();
        assert!(self.schema.save(&self.replica).unwrap() == self.schema.save(&self.world).unwrap());
        delta.len()
    }
}

/// Scattered places among this many, each once.
fn scattered(count: usize, among: usize) -> impl Iterator<Item = usize> + Clone {
    (0..count).map(move |n| n * 7919 % among)
}

#[test]
fn the_size_is_the_changed_values_and_a_little_for_each_entity() {
    let mut world = set_up();
    let words = Order::Say("word ".repeat(200));
    let still: Vec<_> = world.spawn_batch((0..20_000).map(|n| (pos(n as f32), Health(9)))).collect();
    let speakers: Vec<_> = world.spawn_batch((0..300).map(|_| (pos(0.0), words.clone()))).collect();
    world.tick();
    world.tick();
    let mut link = Link::new(full_schema(), world, set_up());
    let mut check = |values: usize, touched: usize, change: &dyn Fn(&mut World)| {
        let size = link.send(change);
        assert!(size <= values + 8 * touched + 128, "{size} bytes for {values} in {touched} entities");
    };
    let some = scattered(200, still.len()).map(|at| still[at]);
    check(0, 0, &|_| {});
    check(0, 0, &|world| world.query_mut::<&mut Pos>().for_each(|pos| pos.x *= 1.0));
    check(8 * 20_300, 0, &|world| world.query_mut::<&mut Pos>().for_each(|pos| pos.x += 1.0));
    // A tracked value is in its change record too, but is sent once.
    check(12 * 200, 200, &|world| {
        some.clone().for_each(|it| world.insert(it, (pos(-1.0), Health(1))).unwrap());
        world.tick();
    });
    check(0, 0, &World::tick);
    // Moving an entity, or filling its row with another, sends none of their values.
    check(0, 100, &|world| speakers[..100].iter().for_each(|&it| world.insert(it, (Burning,)).unwrap()));
    check(0, 50, &|world| speakers[100..150].iter().for_each(|&it| _ = world.despawn(it)));
    check(0, 100, &|world| speakers[150..200].iter().for_each(|&it| world.disable(it).unwrap()));
    check(200, 200, &|world| some.clone().for_each(|it| world.sparse_mut().insert(it, Wet(1)).unwrap()));
    check(200, 200, &|world| some.clone().for_each(|it| world.relate(it, Aims(1), still[0]).unwrap()));
    check(0, 200, &|world| some.clone().for_each(|it| world.set_lifetime(it, 99).unwrap()));
    check(0, 0, &World::tick);
    check(8 * 200, 200, &|world| (0..200).for_each(|_| _ = world.spawn((pos(0.0),))));
}

#[test]
fn a_long_list_is_not_sent_again_when_a_few_of_its_items_come_go_or_move() {
    let mut world = set_up();
    world.set_pool_limit(BULLETS, 5000).unwrap();
    let hub = world.spawn(());
    let all: Vec<_> = (0..5000).map(|_| world.spawn_from(BULLETS, ()).unwrap().handle).collect();
    for &it in &all {
        world.set_parent(it, hub).unwrap();
        world.relate(it, Aims(0), hub).unwrap();
        world.relate(hub, Aims(0), it).unwrap();
    }
    let (mut link, mut before) = (Link::new(full_schema(), world, set_up()), Checkpoint::new());
    link.schema.capture(&link.world, &mut before).unwrap();
    assert!(link.send(|world| [0, 1, 2500].map(|at| world.despawn(all[at]))) < 200);
    assert!(link.send(|world| full_schema().restore(world, &before).unwrap()) < 400);
    let size = link.send(|world| {
        world.set_parent(all[7], hub).unwrap();
        world.unrelate::<Aims>(hub, all[7]);
        world.relate(hub, Aims(0), all[7]).unwrap();
        world.spawn_from(BULLETS, ()).unwrap();
    });
    assert!(size < 200, "{size}");
}

#[test]
fn an_event_is_sent_once_however_long_it_is_kept() {
    for window in [None, Some(1), Some(200)] {
        let [world, replica] = [(); 2].map(|()| {
            let mut world = set_up();
            window.into_iter().for_each(|ticks| world.keep_events::<Hit>(ticks));
            world
        });
        let mut link = Link::new(full_schema(), world, replica);
        for frame in 0..300 {
            let sent = link.send(|world| (0..20).for_each(|_| world.send(Hit(entity(frame + 1, 1), 0))));
            let ticked = link.send(World::tick);
            assert!(sent <= 20 * 9 + 128 && ticked <= 128, "{sent} and {ticked} in frame {frame}");
        }
    }
}

#[test]
fn resources_come_change_and_go() {
    let mut link = Link::played();
    link.send(|world| world.insert_resource(Player(entity(3, 1))));
    link.send(|world| world.resource_mut::<Arena<String>>().unwrap().insert("d".into()));
    link.send(|world| world.resource_mut::<Pool<Vec<u8>>>().unwrap().acquire_with(|it| it.push(9)).is_ok());
    link.send(|world| (world.remove_resource::<Player>(), world.remove_resource::<Cache>()));
    link.send(|world| world.insert_resource(Cache(3)));
    assert_eq!((link.replica.resource::<Player>(), link.replica.resource()), (None, Some(&Cache(0))));
    link.send(|world| world.remove_resource::<Pool<Vec<u8>>>());
}

#[test]
fn transient_values_and_local_resources_stay_on_the_replica() {
    let (mut link, ship) = (Link::played(), entity(1, 1));
    link.replica.insert(ship, (Sprite(5),)).unwrap();
    link.replica.insert_resource(Cache(6));
    link.replica.insert_resource(Volume(7));
    link.send(|world| {
        world.insert(ship, (Burning,)).unwrap();
        world.insert(entity(3, 1), (Sprite(1),)).unwrap();
    });
    assert_eq!([ship, entity(3, 1)].map(|it| link.replica.get(it)), [Some(&Sprite(5)), Some(&Sprite(0))]);
    assert_eq!((link.replica.resource(), link.replica.resource()), (Some(&Cache(6)), Some(&Volume(7))));
}

#[test]
fn observers_and_watchers_see_only_what_changed() {
    let (mut link, mut watcher) = (Link::played(), Watcher::<Health>::new());
    let mut observer = link.replica.observer::<()>();
    let mut look = |replica: &World| {
        let (mut observed, mut watched) = (Vec::new(), Vec::new());
        observer.update(replica, |it| observed.push(it));
        watcher.update(replica, |entity, old, new| watched.push((entity, old.copied(), new.copied())));
        (observed, watched)
    };
    look(&link.replica);
    link.send(|world| {
        world.insert(entity(1, 1), (Burning, Health(2))).unwrap();
        world.despawn(entity(7, 1));
        world.spawn(());
    });
    let (observed, watched) = look(&link.replica);
    assert_eq!(observed, [Observed::Vanished(entity(7, 1)), Observed::Appeared(entity(7, 2))]);
    assert_eq!(watched, [(entity(1, 1), Some(Health(9)), Some(Health(2)))]);
}

#[test]
fn any_frame_of_a_ring_is_a_base_and_a_late_joiner_needs_no_save() {
    let (schema, mut world, mut ring) = (full_schema(), set_up(), CheckpointRing::new(6));
    world.track_writes();
    let mut saves = Vec::new();
    for frame in 0..6 {
        ring.capture(&schema, &world, frame).unwrap();
        saves.push(schema.save(&world).unwrap());
        world.spawn_from(BULLETS, (Health(frame as u32),)).unwrap();
        world.tick();
    }
    assert!(ring.get_mut(6).is_none());
    for frame in [3, 0, 5, 1] {
        let (mut replica, mut delta) = (set_up(), Vec::new());
        if frame > 0 {
            schema.load(&mut replica, &saves[frame]).unwrap();
        }
        schema.delta_into(ring.get_mut(frame as u64).unwrap(), &mut world, &mut delta).unwrap();
        schema.apply_delta(&mut replica, &delta).unwrap();
        assert_same(&replica, &world);
    }
}

#[test]
fn slots_retire_and_come_back() {
    let mut world = set_up();
    schema().load(&mut world, include_bytes!("../golden/v1-retired.sav")).unwrap();
    let (mut link, mut before) = (Link::new(full_schema(), world, set_up()), Checkpoint::new());
    link.schema.capture(&link.world, &mut before).unwrap();
    link.send(|world| world.spawn(()));
    link.send(|world| world.despawn(entity(2, 1 << 31)));
    link.send(|world| full_schema().restore(world, &before).unwrap());
    link.send(|world| full_schema().load(world, &schema().save(&played()).unwrap()).unwrap());
    link.send(|world| full_schema().restore(world, &before).unwrap());
}

#[test]
fn a_nan_is_sent_once_and_a_replica_that_plays_on_still_counts_it_as_changed() {
    let [mut world, replica] = [(); 2].map(|()| {
        let mut world = World::new();
        world.track::<f32>();
        world
    });
    let all: Vec<_> = world.spawn_batch((0..1000).map(|_| (0.0_f32,))).collect();
    let mut link = Link::new(Schema::new().component::<f32>("x"), world, replica);
    link.send(|world| (world.query_mut::<&mut f32>().for_each(|x| *x = f32::NAN), world.tick()));
    assert!(link.send(|world| world.query_mut::<&mut f32>().for_each(|_| {})) < 128);
    link.replica.tick();
    assert_eq!(link.replica.changes::<f32>().unwrap().changed(), all);
}

#[test]
fn a_replica_with_no_game_code_follows_every_kind_of_state() {
    let mut link = Link::played();
    link.send(|world| world.sparse_mut().insert(entity(1, 1), Wet(1)));
    link.send(|world| world.relate(entity(1, 1), Aims(1), entity(3, 1)));
    link.send(|world| world.insert(entity(4, 1), (Burning,)));
    let (save, mut bare, mut replica) = (link.schema.save(&link.world).unwrap(), Schema::new(), World::new());
    bare.adopt(&save).unwrap();
    replica.track_writes();
    bare.load(&mut replica, &save).unwrap();
    for round in 0..4 {
        let world = &mut link.world;
        let unit = world.spawn((Health(round), Sprite(0), Order::Say("long ".repeat(20 * round as usize))));
        world.sparse_mut().insert(unit, Wet(2)).unwrap();
        world.sparse_mut().insert(entity(1, 1), Wet(round as u8)).unwrap();
        world.relate(unit, Aims(2), entity(3, 1)).unwrap();
        world.send(Hit(unit, 1));
        world.insert_resource(Player(unit));
        world.resource_mut::<Pool<Vec<u8>>>().unwrap().acquire().unwrap();
        world.remove_resource::<Cache>().is_none().then(|| world.insert_resource(Cache(0)));
        world.tick();
        world.get_mut::<Health>(entity(1, 1)).unwrap().0 += round % 2;
        bare.apply_delta(&mut replica, &link.delta()).unwrap();
        replica.check_invariants().unwrap();
        assert_eq!(bare.checksum(&replica).unwrap(), link.schema.checksum(&link.world).unwrap());
    }
    assert_eq!(json!(bare.get(&replica, entity(1, 1), "health").unwrap()), json!(11));
}

#[test]
fn a_chain_of_a_million_comes_and_goes_on_a_small_stack() {
    let work = || {
        let mut link = Link::new(full_schema(), set_up(), set_up());
        link.send(|world| {
            let all: Vec<_> = world
                .spawn_batch((0..if cfg!(debug_assertions) { 50_000 } else { 1_000_000 }).map(|_| ()))
                .collect();
            for pair in all.windows(2) {
                world.set_parent(pair[1], pair[0]).unwrap();
                world.relate(pair[1], Aims(0), all[0]).unwrap();
            }
        });
        link.send(World::clear);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

thread_local! {
    /// How many more calls of a `Fragile`'s code succeed.
    static FUSE: Cell<usize> = const { Cell::new(usize::MAX) };
}

fn burn() {
    assert!(FUSE.replace(FUSE.get().wrapping_sub(1)) != 0, "a user's panic");
}

#[derive(Debug, PartialEq)]
struct Fragile(u8);

impl Clone for Fragile {
    fn clone(&self) -> Self {
        burn();
        Self(self.0)
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        burn();
    }
}

impl Serialize for Fragile {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        burn();
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Fragile {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        burn();
        u8::deserialize(deserializer).map(Self)
    }
}

#[test]
fn a_panic_anywhere_in_a_users_code_leaves_the_old_state_or_the_new() {
    let schema = Schema::new().component::<Fragile>("c").sparse::<Fragile>("s").relation::<Fragile>("r");
    let schema = schema.event::<Fragile>("e").resource::<Fragile>("g");
    let play = |world: &mut World, value: u8| {
        let new = world.spawn((Fragile(value),));
        for it in [entity(1, 1), new] {
            world.insert(it, (Fragile(value),)).unwrap();
            world.sparse_mut().insert(it, Fragile(value)).unwrap();
            world.relate(it, Fragile(value), entity(1, 1)).unwrap();
        }
        world.send(Fragile(value));
        world.insert_resource(Fragile(value));
        world.tick();
        world.send(Fragile(value));
    };
    let mut outcomes = [0; 2];
    for fuse in 0.. {
        let [mut world, mut replica] = [(); 2].map(|()| World::new());
        world.track::<Fragile>();
        replica.track::<Fragile>();
        (1..4).for_each(|value| play(&mut world, value));
        let mut link = Link::new(schema.clone(), world, replica);
        link.world.despawn(entity(2, 1));
        play(&mut link.world, 9);
        let checksums = [&link.replica, &link.world].map(|it| schema.checksum(it).unwrap());
        let delta = link.delta();
        FUSE.set(fuse);
        let result =
            catch_unwind(AssertUnwindSafe(|| schema.apply_delta(&mut link.replica, &delta).unwrap()));
        FUSE.set(usize::MAX);
        link.replica.check_invariants().unwrap();
        let state = checksums.iter().position(|&it| it == schema.checksum(&link.replica).unwrap()).unwrap();
        if result.is_ok() {
            break;
        }
        outcomes[state] += 1;
        if state == 0 {
            schema.apply_delta(&mut link.replica, &delta).unwrap();
        }
        assert_eq!(schema.digest(&mut link.replica).unwrap(), schema.digest(&mut link.world).unwrap());
    }
    assert!(outcomes[0] > 20 && outcomes[1] > 2, "{outcomes:?}");
}
