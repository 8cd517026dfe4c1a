//! `PagedVec`, and paged resources in saves, texts, deltas and access by name.

use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{Error, Limits, PagedVec, SavedKind, prelude::*, reseal};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

fn schema() -> Schema {
    Schema::new().paged_resource::<u16>("map")
}

fn world_of<T: slotworld::Component>(map: T) -> World {
    let mut world = World::new();
    world.insert_resource(map);
    world
}

fn map(world: &mut World) -> &mut PagedVec<u16> {
    world.resource_mut().unwrap()
}

/// Lets a replica follow some changes of a world by deltas, and checks each step.
fn follow(schemas: [&Schema; 2], mut world: World, changes: &[&dyn Fn(&mut World)]) {
    let ([server, client], mut replica, mut base, mut delta) =
        (schemas, World::new(), Checkpoint::new(), Vec::new());
    client.load(&mut replica, &server.save(&world).unwrap()).unwrap();
    for change in changes {
        server.capture(&world, &mut base).unwrap();
        change(&mut world);
        server.delta_into(&mut base, &mut world, &mut delta).unwrap();
        client.apply_delta(&mut replica, &delta).unwrap();
        assert!(client.save(&replica).unwrap() == server.save(&world).unwrap());
        assert_eq!(client.digest(&mut replica).unwrap(), server.checksum(&world).unwrap());
    }
}

const CHANGES: [&dyn Fn(&mut World); 8] = [
    &|world| map(world)[700] = 1,
    &|world| map(world)[20..300].fill(2),
    &|world| map(world).iter_mut().step_by(3).for_each(|cell| *cell += 1),
    &|world| (0..100).for_each(|cell| map(world).push(cell)),
    &|world| (0..500).for_each(|_| _ = map(world).pop()),
    &|world| *map(world) = PagedVec::new(),
    &|world| drop(world.remove_resource::<PagedVec<u16>>()),
    &|world| drop(world.insert_resource(PagedVec::from(vec![9_u16; 33]))),
];

#[test]
fn each_way_of_writing_reaches_a_replica() {
    follow([&schema(); 2], world_of(PagedVec::from_iter(0..1000_u16)), &CHANGES);
}

#[test]
fn a_schema_that_has_adopted_one_has_its_digest_and_takes_its_deltas() {
    let (world, mut stranger) = (world_of(PagedVec::from_iter(0..1000_u16)), Schema::new());
    stranger.adopt(&schema().save(&world).unwrap()).unwrap();
    follow([&schema(), &stranger], world, &CHANGES);
}

#[test]
fn its_items_can_be_tagged() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Tile {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sign: Option<String>,
    }
    let schema = Schema::new().paged_resource::<Tile>("map");
    let put = |sign: Option<&'static str>| {
        move |world: &mut World| {
            world.resource_mut::<PagedVec<Tile>>().unwrap()[40].sign = sign.map(String::from)
        }
    };
    let tiles = PagedVec::from(vec![Tile { sign: Some("inn".into()) }; 100]);
    follow([&schema; 2], world_of(tiles), &[&put(None), &put(Some("shop"))]);
}

#[test]
fn it_loads_the_save_of_a_vec_and_the_reverse() {
    let (plain, mut world) = (Schema::new().resource::<Vec<u16>>("map"), World::new());
    schema().load(&mut world, &plain.save(&world_of(vec![1_u16, 2])).unwrap()).unwrap();
    assert_eq!(map(&mut world)[..], [1, 2]);
    let (save, mut world) = (schema().save(&world).unwrap(), World::new());
    plain.load(&mut world, &save).unwrap();
    assert_eq!(world.resource::<Vec<u16>>().unwrap(), &[1, 2]);
    assert_eq!(slotworld::inspect(&save).unwrap().types[0].kind, SavedKind::PagedResource);
}

#[test]
fn it_is_a_list_in_texts_diffs_and_access_by_name() {
    let (schema, mut world) = (schema(), world_of(PagedVec::from(vec![1_u16, 2])));
    let save = schema.save(&world).unwrap();
    let text = serde_json::to_value(schema.to_text(&save).unwrap()).unwrap();
    assert_eq!(text["resources"]["map"], json!([1, 2]));
    assert_eq!(schema.from_text(text).unwrap(), save);

    schema.set_resource(&mut world, "map", json!([3, 4, 5])).unwrap();
    assert_eq!(map(&mut world)[..], [3, 4, 5]);
    let differences = schema.diff(&world, &world_of(PagedVec::from(vec![3_u16]))).unwrap();
    assert_eq!(differences, [slotworld::Difference::Resource("map".into())]);
}

#[test]
fn a_changed_delta_is_refused_and_leaves_the_list_as_it_was() {
    let (schema, start) =
        (schema().limits(Limits::untrusted()), || world_of(PagedVec::from_iter(0..100_u16)));
    for change in [CHANGES[3], &|world| map(world)[20..30].fill(2), &|world| _ = map(world).pop()] {
        let (mut world, mut base, mut delta) = (start(), Checkpoint::new(), Vec::new());
        schema.capture(&world, &mut base).unwrap();
        change(&mut world);
        map(&mut world)[3] = 0;
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        for (at, byte) in (44..delta.len() - 8).flat_map(|at| [0, 1, 2, 0x7f, 0xff].map(|byte| (at, byte))) {
            let (mut changed, mut replica) = (delta.clone(), start());
            changed[at] = byte;
            reseal(&mut changed);
            let expected = if schema.apply_delta(&mut replica, &changed).is_ok() {
                &world
            } else {
                base.world().unwrap()
            };
            assert_eq!(replica.resource::<PagedVec<u16>>(), expected.resource(), "byte {at} as {byte}");
        }
    }
}

#[test]
fn a_clone_is_written_apart_from_its_source() {
    let mut first = PagedVec::from(vec![0_u8; 5000]);
    let mut second = first.clone();
    (first[10], second[4000]) = (1, 2);
    second.clone_from(&first);
    assert_eq!((second[10], second[4000]), (1, 0));
    assert_eq!(Vec::from(second), first[..]);
}

#[test]
fn the_audit_finds_a_write_through_a_shared_reference_without_tracking() {
    #[derive(Default, Serialize, Deserialize)]
    struct Heat(AtomicU8);
    impl Clone for Heat {
        fn clone(&self) -> Self {
            Self(self.0.load(Relaxed).into())
        }
    }
    let (schema, mut checkpoint) = (Schema::new().paged_resource::<Heat>("map"), Checkpoint::new());
    let mut world = world_of(PagedVec::from(vec![Heat::default(); 100]));
    schema.capture(&world, &mut checkpoint).unwrap();
    schema.digest(&mut world).unwrap();
    world.resource::<PagedVec<Heat>>().unwrap()[50].0.store(1, Relaxed);
    assert!(matches!(schema.digest(&mut world), Err(Error::UntrackedWrite { .. })));
    assert!(matches!(schema.capture(&world, &mut checkpoint), Err(Error::UntrackedWrite { .. })));
}

#[test]
fn an_upgrade_that_writes_to_a_new_one_is_seen() {
    let old = Schema::new().save(&World::new()).unwrap();
    let schema = schema().set_up(|world| {
        world.insert_resource(PagedVec::from(vec![0_u16; 100]));
        Ok(())
    });
    for (writes, cell) in [(false, 7), (true, 1)] {
        let schema = schema.clone().game_version(2).upgrade(1, move |world| {
            map(world)[5..5 + usize::from(writes)].fill(1);
            Ok(())
        });
        let mut world = schema.new_world().unwrap();
        map(&mut world)[5] = 7;
        schema.load(&mut world, &old).unwrap();
        assert_eq!(map(&mut world)[5], cell);
    }
}
