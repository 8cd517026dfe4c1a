//! The bound that `Limits::untrusted` promises, and what happens when memory runs out.

use crate::heap::{peak, with_blocks_up_to};
use crate::parts;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use slotworld::prelude::*;
use slotworld::{Error, Limits};
use std::collections::{BTreeMap, HashMap};

type Page = [[u64; 32]; 4];

/// It is saved as an `Option<Page>` is, but takes little memory, so that tests can afford many.
type Slim = Option<Box<Page>>;

trait Value: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Value for T {}

/// Checks the bound, and gives whether the input was accepted. Run with `--nocapture` for the figures.
#[track_caller]
fn bounded<E: ToString>(input_len: usize, work: impl FnOnce() -> Result<(), E>) -> bool {
    let (result, most) = peak(work);
    let refusal = result.err().map(|error| error.to_string());
    let place = std::panic::Location::caller().line();
    println!("line {place}: {input_len} bytes took {most}, accepted: {}", refusal.is_none());
    assert!(most <= 128 * input_len + (48 << 20), "{input_len} bytes took {most}");
    assert!(refusal.as_ref().is_none_or(|it| it.contains("`Limits::memory`")), "{refusal:?}");
    refusal.is_none()
}

/// Loads a save, merges it and opens it as a text, each within the bound. Gives whether it loads.
#[track_caller]
fn loads(schema: Schema, set_up: impl Fn() -> World, save: &[u8]) -> bool {
    let (schema, mut loaded, mut merged) = (schema.limits(Limits::untrusted()), set_up(), set_up());
    bounded(save.len(), || schema.merge(&mut merged, save).map(drop));
    bounded(save.len(), || schema.to_text(save).map(drop));
    bounded(save.len(), || schema.load(&mut loaded, save))
}

/// Saves a resource, and loads it as a `Large` over an older value.
#[track_caller]
fn loads_as<Large: Value + Default>(slim: impl Value) -> bool {
    fn save<T: Value>(value: T) -> Vec<u8> {
        let mut world = World::new();
        world.insert_resource(value);
        Schema::new().resource::<T>("it").save(&world).unwrap()
    }
    let set_up = || {
        let mut world = World::new();
        world.insert_resource(Large::default());
        world
    };
    loads(Schema::new().resource::<Large>("it"), set_up, &save(slim))
}

fn rows<T: Value>(value: T, count: usize) -> Vec<u8> {
    let mut world = World::new();
    world.spawn_batch((0..count).map(|_| (value.clone(),)));
    Schema::new().component::<T>("it").save(&world).unwrap()
}

#[test]
fn collections_of_values_that_are_larger_in_memory_stay_within_the_bound() {
    for (count, fits) in [(1000, true), (200_000, false)] {
        let nothing = || (0..count).map(|_| Slim::None);
        assert_eq!(loads_as::<Vec<Option<Page>>>(Vec::from_iter(nothing())), fits);
        assert_eq!(loads_as::<Vec<Box<Option<Page>>>>(Vec::from_iter(nothing())), fits);
        assert_eq!(
            loads_as::<HashMap<u32, Option<Page>>>(BTreeMap::from_iter((0_u32..).zip(nothing()))),
            fits
        );
        assert_eq!(loads_as::<Vec<Vec<Option<Page>>>>(Vec::from_iter(nothing().map(|it| vec![it]))), fits);
        let singles = nothing().map(|it| BTreeMap::from([(0_u8, it)]));
        assert_eq!(loads_as::<Vec<BTreeMap<u8, Option<Page>>>>(Vec::from_iter(singles)), fits);
    }
    // This is about the most that passes.
    assert!(loads_as::<Vec<Option<u32>>>(vec![None::<u32>; (1 << 20) + 1]));
}

#[test]
fn nested_size_hints_stay_within_the_bound() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Tree<T>(Vec<Vec<Tree<T>>>, T);
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Bulk<const N: usize>(#[serde(skip)] Option<[[u64; 1024]; N]>, ());
    let level = |inner| Tree(vec![[vec![inner], vec![Tree::default(); 31]].concat()], Bulk::<0>::default());
    let deep = (0..60).fold(Tree::default(), |inner, _| level(inner));
    let load = move || assert!(!loads_as::<Tree<Bulk<4>>>(deep));
    std::thread::Builder::new().stack_size(1 << 28).spawn(load).unwrap().join().unwrap();
}

#[test]
fn large_rows_stay_within_the_bound_however_they_are_made() {
    let tracking = || {
        let mut world = World::new();
        world.track::<Option<Page>>();
        world
    };
    let large = || Schema::new().component::<Option<Page>>("it");
    for (count, fits) in [(5000, true), (200_000, false)] {
        let (empty, bytes) = (rows(Slim::None, count), rows(0_u8, count));
        assert_eq!(loads(large(), World::new, &empty), fits);
        assert_eq!(loads(large(), tracking, &empty), fits);
        let migrated = large().version("it", 2).migration("it", 1, |_: u8| None::<Page>);
        assert_eq!(loads(migrated, World::new, &bytes), fits);
        assert_eq!(loads(Schema::new().transient_component("it", Page::default), World::new, &bytes), fits);
    }
    let save = rows(Slim::None, 8000);
    assert!(loads(large(), World::new, &save) && !loads(large(), tracking, &save));
}

#[test]
fn events_stay_within_the_bound() {
    let mut world = World::new();
    for _ in 0..200_000 {
        world.send(Slim::None);
        world.send(());
    }
    let save = Schema::new().event::<Slim>("big").event::<()>("unit").save(&world).unwrap();
    assert!(!loads(Schema::new().event::<Option<Page>>("big").dropped("unit"), World::new, &save));
    let schema = Schema::new().event::<()>("unit").dropped("big");
    let text = schema.to_text(&save).unwrap();
    assert!(peak(|| serde_json::to_writer(std::io::sink(), &text).unwrap()).1 < 10_000);
}

#[test]
fn tables_times_types_stay_within_the_bound() {
    struct Flag<const ROW: u8, const COLUMN: u8>;
    fn row<const ROW: u8>(schema: Schema) -> Schema {
        macro_rules! columns {
            ($($n:literal)*) => {schema$(.transient_component(&format!("{}", ROW * 10 + $n), || Flag::<ROW, $n>))*};
        }
        columns!(0 1 2 3 4 5 6 7 8 9)
    }
    let rows: [fn(Schema) -> Schema; 12] = [
        row::<0>, row::<1>, row::<2>, row::<3>, row::<4>, row::<5>, row::<6>, row::<7>, row::<8>, row::<9>,
        row::<10>, row::<11>,
    ];
    let schema = || rows.iter().fold(Schema::new(), |schema, row| row(schema));
    let triples = (0..120).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    for (count, fits) in [(3000, true), (35_000, true)] {
        let tables = triples.clone().step_by(8).take(count).map(|mix| mix.map(|n| n.to_string()));
        let text =
            serde_json::json!({"entities": [], "slots": {}, "tables": Vec::from_iter(tables)}).to_string();
        let save = schema().from_text(&mut serde_json::Deserializer::from_str(&text)).unwrap();
        assert_eq!(loads(schema(), World::new, &save), fits);
    }
}

#[test]
fn free_slots_cost_nothing_for_a_large_tracked_type() {
    let (schema, mut world) = (|| Schema::new().component::<Page>("page"), World::new());
    world.spawn_batch((0..4_000_000).map(|_| ()));
    world.clear();
    let (save, mut world) = (schema().save(&world).unwrap(), World::new());
    world.track::<Page>();
    let (result, most) = peak(|| schema().limits(Limits::untrusted()).load(&mut world, &save));
    assert!(result.is_ok() && most < 4 * save.len(), "{result:?}, {most}");
}

#[test]
fn texts_stay_within_the_bound() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    #[serde(default)]
    struct Defaulted {
        page: Page,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Fork {
        page: Option<Page>,
        a: Option<Box<Fork>>,
        b: Option<Box<Fork>>,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Level {
        tiles: Vec<u8>,
        rooms: Vec<Page>,
    }
    #[track_caller]
    fn reads<T: Value>(value: &str, entities: usize) -> bool {
        let entities = vec![format!(r#"{{"components":{{"it":{value}}}}}"#); entities];
        let text = format!(r#"{{"entities":[{}]}}"#, entities.join(","));
        let schema = Schema::new().component::<T>("it").limits(Limits::untrusted());
        bounded(text.len(), || schema.from_text(&mut serde_json::Deserializer::from_str(&text)).map(drop))
    }
    let list = |item: &str, count| format!("[{}]", vec![item; count].join(","));
    for (count, fits) in [(1000, true), (200_000, false)] {
        assert_eq!(reads::<Vec<Option<Page>>>(&list("null", count), 1), fits);
        assert_eq!(reads::<Vec<Defaulted>>(&list("{}", count), 1), fits);
        assert_eq!(reads::<Option<[Page; 2]>>("null", count), fits);
        assert_eq!(reads::<Defaulted>("{}", count), fits);
    }
    let tree = (0..17).fold("{}".to_string(), |half, _| format!(r#"{{"a":{half},"b":{half}}}"#));
    assert!(!reads::<Fork>(&tree, 1));
    assert!(reads::<Level>(&format!(r#"{{"rooms":[],"tiles":{}}}"#, list("0", 500_000)), 1));
}

#[test]
fn running_out_of_memory_for_a_column_is_an_error_and_no_change() {
    let large = || Schema::new().component::<Option<Page>>("it");
    for (schema, save) in [
        (large(), rows(Slim::None, 20_000)),
        (large().version("it", 2).migration("it", 1, |_: u8| None::<Page>), rows(0_u8, 20_000)),
        (Schema::new().transient_component("it", Page::default), rows(0_u8, 20_000)),
    ] {
        let mut world = World::new();
        let survivor = world.spawn(());
        let result = with_blocks_up_to(4 << 20, || schema.load(&mut world, &save));
        assert!(matches!(result, Err(Error::TooLarge { requested: 20_000, .. })), "{result:?}");
        assert!(world.contains(survivor) && world.len() == 1);
    }
}

#[test]
fn saving_into_a_buffer_allocates_nothing_for_uuid_keys_aliases_or_collected_text() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Player {
        #[serde(alias = "nick", serialize_with = "displayed")]
        name: String,
    }
    fn displayed<S: serde::Serializer>(text: &str, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(text)
    }
    let (schema, mut world) = (Schema::new().resource::<BTreeMap<uuid::Uuid, Player>>("it"), World::new());
    world.insert_resource(BTreeMap::from([(uuid::Uuid::nil(), Player { name: "n".repeat(2000) })]));
    let mut buffer = schema.save(&world).unwrap();
    assert_eq!(peak(|| schema.save_into(&world, &mut buffer).and_then(|()| schema.checksum(&world))).1, 0);
}

#[test]
fn sparse_values_and_edges_stay_within_the_bound() {
    let pages = || Schema::new().sparse::<Option<Page>>("held").relation::<Option<Page>>("edge");
    let slim = Schema::new().sparse::<Slim>("held").relation::<Slim>("edge");
    for (count, fits) in [(1000, true), (100_000, false)] {
        for has_edges in [false, true] {
            let mut world = World::new();
            for entity in Vec::from_iter(world.spawn_batch((0..count).map(|_| ()))) {
                match has_edges {
                    true => world.relate(entity, Slim::None, entity).unwrap(),
                    false => world.sparse_mut().insert(entity, Slim::None).unwrap(),
                }
            }
            assert_eq!(loads(pages(), World::new, &slim.save(&world).unwrap()), fits);
        }
    }
}

/// Sends a change to an empty replica, within the bound. Gives whether it is accepted.
#[track_caller]
fn applies(sender: Schema, receiver: Schema, change: impl FnOnce(&mut World)) -> bool {
    let (mut world, mut replica, mut base, mut delta) =
        (World::new(), World::new(), Checkpoint::new(), Vec::new());
    sender.capture(&world, &mut base).unwrap();
    change(&mut world);
    sender.delta_into(&mut base, &mut world, &mut delta).unwrap();
    let receiver = receiver.limits(Limits::untrusted());
    bounded(delta.len(), || receiver.apply_delta(&mut replica, &delta))
}

#[test]
fn a_small_delta_cannot_take_much_memory() {
    let slim =
        || Schema::new().component::<Slim>("c").sparse::<Slim>("s").relation::<Slim>("r").event::<Slim>("e");
    let large = || {
        let schema = Schema::new().component::<Option<Page>>("c").sparse::<Option<Page>>("s");
        schema.relation::<Option<Page>>("r").event::<Option<Page>>("e")
    };
    let changes: [fn(&mut World, Entity); 4] = [
        |world, it| world.insert(it, (Slim::None,)).unwrap(),
        |world, it| world.sparse_mut().insert(it, Slim::None).unwrap(),
        |world, it| world.relate(it, Slim::None, it).unwrap(),
        |world, _| world.send(Slim::None),
    ];
    for (change, count) in changes.into_iter().flat_map(|change| [(change, 4000), (change, 100_000)]) {
        let fill = |world: &mut World| {
            for _ in 0..count {
                let entity = world.spawn(());
                change(world, entity);
            }
        };
        assert_eq!(applies(slim(), large(), fill), count == 4000);
    }
    assert!(applies(slim(), slim(), |world| _ = world.spawn_batch((0..300_000).map(|_| ()))));
}

#[test]
fn the_stamps_and_tracked_copies_of_many_tables_stay_within_the_bound() {
    let strict = parts::schema().limits(Limits::untrusted());
    for (tables, tracks_changes, fits) in
        [(500, false, true), (10_000, false, false), (300, true, true), (1400, true, false)]
    {
        let set_up = || {
            let mut world = World::new();
            if tracks_changes {
                parts::track_all(&mut world);
            }
            world
        };
        let tracking_writes = || {
            let mut world = set_up();
            world.track_writes();
            world
        };
        let (mut world, mut base, mut delta) = (set_up(), Checkpoint::new(), Vec::new());
        strict.capture(&world, &mut base).unwrap();
        (0..tables).for_each(|n| _ = parts::spawn_mix(&mut world, 65_535 - n));
        world.tick();
        strict.delta_into(&mut base, &mut world, &mut delta).unwrap();
        let mut replica = tracking_writes();
        assert_eq!(bounded(delta.len(), || strict.apply_delta(&mut replica, &delta)), fits, "{tables}");
        assert_eq!(replica.len(), if fits { tables } else { 0 });
        assert!(loads(parts::schema(), tracking_writes, &strict.save(&world).unwrap()) || !fits);
    }
}

#[test]
fn a_delta_does_not_pay_again_for_tables_that_only_move() {
    let (schema, mut world, mut replica) = (parts::schema(), World::new(), World::new());
    let first = parts::spawn_mix(&mut world, 0);
    (0..3000).for_each(|n| _ = parts::spawn_mix(&mut world, 65_535 - n));
    replica.track_writes();
    schema.load(&mut replica, &schema.save(&world).unwrap()).unwrap();
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    schema.capture(&world, &mut base).unwrap();
    world.despawn(first);
    world.compact();
    schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
    schema.limits(Limits::untrusted()).apply_delta(&mut replica, &delta).unwrap();
    assert_eq!(replica.len(), 3000);
}

#[test]
fn a_collection_that_trusts_its_hint_stays_within_the_bound() {
    #[derive(Clone, Default, Serialize)]
    struct Eager(Vec<Option<Page>>);
    impl<'de> Deserialize<'de> for Eager {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_seq(Self::default())
        }
    }
    impl<'de> serde::de::Visitor<'de> for Eager {
        type Value = Self;
        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list")
        }
        fn visit_seq<A: serde::de::SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
            self.0.reserve(list.size_hint().unwrap_or(0));
            while let Some(element) = list.next_element()? {
                self.0.push(element);
            }
            Ok(self)
        }
    }
    for (count, fits) in [(1000, true), (200_000, false)] {
        assert_eq!(loads_as::<Eager>(vec![Slim::None; count]), fits);
        let text = serde_json::json!({"entities": [{"components": {"it": vec![(); count]}}]});
        let (text, schema) = (rmp_serde::to_vec(&text).unwrap(), Schema::new().component::<Eager>("it"));
        let schema = schema.limits(Limits::untrusted());
        let read = || schema.from_text(&mut rmp_serde::Deserializer::new(&text[..])).map(drop);
        assert_eq!(bounded(text.len(), read), fits);
    }
}

#[test]
fn changed_types_and_upgrades_stay_within_the_bound() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Old {
        id: u8,
        pages: Vec<Slim>,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Reordered {
        pages: Vec<Option<Page>>,
        id: u8,
    }
    for (count, fits) in [(1000, true), (200_000, false)] {
        let save = rows(Old { id: 0, pages: vec![None; count] }, 1);
        assert_eq!(loads(Schema::new().component::<Reordered>("it"), World::new, &save), fits);
    }
    // The largest of these that is accepted takes nearly all that its bytes have earned.
    let upgraded = || Schema::new().component::<Option<Page>>("it").game_version(2).upgrade(1, |_| Ok(()));
    let accepted = [9000, 10_000].map(|count| loads(upgraded(), World::new, &rows(Slim::None, count)));
    assert_eq!(accepted, [true, false]);
}

#[test]
fn the_search_for_lost_fields_stays_within_the_bound() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Chest {
        Empty,
    }
    let inner = serde_json::Map::from_iter((0..50_000).map(|n| (format!("{n}"), true.into())));
    let mut junk = serde_json::Map::from_iter((0..20).map(|n| (format!("{n}"), true.into())));
    junk.extend([("type".into(), "Empty".into()), ("x".repeat(300_000), inner.into())]);
    let save = rows(serde_json::Value::Object(junk), 1);
    let schema = Schema::new().component::<Chest>("it").version("it", 2).migration_by_name("it", 1);
    assert!(bounded(save.len(), || schema.limits(Limits::untrusted()).load(&mut World::new(), &save)));
}
