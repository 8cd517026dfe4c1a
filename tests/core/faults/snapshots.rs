//! Panics inside saving, loading, merging, capturing and restoring.

use super::containers::builder;
use super::fuse::{Bomb, Point, at_each_point, callback};
use super::world::{Spare, all, busy_world, check_and_play_on};
use crate::support::{Frozen, Pos};
use slotworld::prelude::*;

/// A transient component.
struct Cache(#[expect(dead_code, reason = "it is there to be dropped")] Bomb);

struct Scene {
    schema: Schema,
    world: World,
    /// The checksum of `world` before the operation.
    present: u64,
    /// An earlier state in three forms.
    checkpoint: Checkpoint,
    bytes: Vec<u8>,
    past: u64,
}

fn scene() -> Scene {
    let schema = Schema::new()
        .component::<Bomb>("bomb")
        .component::<Spare>("spare")
        .component::<Pos>("pos")
        .component::<Frozen>("frozen")
        .transient_component::<Cache>("cache", || Cache(Bomb::new(callback(0))))
        .resource::<Bomb>("big bomb")
        .event::<Bomb>("bang")
        .pool_resource::<(Bomb, bool)>("objects");
    let (mut world, mut checkpoint) = (busy_world(), Checkpoint::new());
    let mut objects = builder(Overflow::EvictOldest).build().unwrap();
    objects.acquire().unwrap();
    world.insert_resource(objects);
    world.spawn((Cache(Bomb::new(0)),));
    schema.capture(&world, &mut checkpoint).unwrap();
    let (bytes, past) = (schema.save(&world).unwrap(), schema.checksum(&world).unwrap());

    world.tick();
    world.spawn_batch((0..2).map(|n| (Bomb::new(n), Cache(Bomb::new(n)))));
    world.resource_mut::<Pool<(Bomb, bool)>>().unwrap().acquire().unwrap();
    Scene { present: schema.checksum(&world).unwrap(), schema, world, checkpoint, bytes, past }
}

impl Scene {
    fn checksum(&self) -> u64 {
        self.world.check_invariants().unwrap();
        self.world.resource::<Pool<(Bomb, bool)>>().map(Pool::check_invariants).transpose().unwrap();
        self.schema.checksum(&self.world).unwrap()
    }

    /// Whatever state a panic left, it can be saved, and both ways back from it are exact.
    fn recover(mut self) {
        self.checksum();
        let left = self.schema.save(&self.world).unwrap();
        self.schema.restore(&mut self.world, &self.checkpoint).unwrap();
        assert_eq!(self.checksum(), self.past);
        self.schema.load(&mut self.world, &left).unwrap();
        check_and_play_on(&mut self.world);
        self.schema.load(&mut self.world, &self.bytes).unwrap();
        assert_eq!(self.checksum(), self.past);
    }
}

#[test]
fn reading_a_world_never_changes_it() {
    let operations: [fn(&mut Scene); 4] = [
        |it| drop(it.schema.save(&it.world).unwrap()),
        |it| _ = it.schema.checksum(&it.world).unwrap(),
        |it| {
            drop(
                it.schema.save_entities(&it.world, all(&it.world).into_iter().take(3).map(callback)).unwrap(),
            )
        },
        |it| drop(it.schema.diff(&it.world, it.checkpoint.world().unwrap()).unwrap()),
    ];
    for operation in operations {
        at_each_point(scene, operation, |scene, _| assert_eq!(scene.checksum(), scene.present));
    }
}

#[test]
fn a_broken_capture_never_passes_for_a_whole_one() {
    let check = |mut scene: Scene, _: Option<Point>| {
        assert_eq!(scene.checksum(), scene.present);
        if let Ok(held) = scene.checkpoint.world() {
            assert!([scene.past, scene.present].contains(&scene.schema.checksum(held).unwrap()));
        }
        scene.schema.capture(&scene.world, &mut scene.checkpoint).unwrap();
        scene.world.clear();
        scene.schema.restore(&mut scene.world, &scene.checkpoint).unwrap();
        assert_eq!(scene.checksum(), scene.present);
    };
    at_each_point(scene, |it| it.schema.capture(&it.world, &mut it.checkpoint).unwrap(), check);
}

#[test]
fn a_restore_survives() {
    at_each_point(
        scene,
        |it| it.schema.restore(&mut it.world, &it.checkpoint).unwrap(),
        |it, _| it.recover(),
    );
}

fn unchanged_if_decoding_failed(scene: Scene, point: Option<Point>) {
    if point == Some(Point::Deserialize) {
        assert_eq!(scene.checksum(), scene.present);
    } else {
        scene.recover();
    }
}

#[test]
fn a_load_survives() {
    at_each_point(
        scene,
        |it| it.schema.load(&mut it.world, &it.bytes).unwrap(),
        unchanged_if_decoding_failed,
    );
}

#[test]
fn a_merge_survives() {
    let merge = |it: &mut Scene| drop(it.schema.merge(&mut it.world, &it.bytes).unwrap());
    at_each_point(scene, merge, unchanged_if_decoding_failed);
}
