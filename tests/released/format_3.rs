//! What release 0.2.0 wrote: saves of format 3, and deltas and texts of format 2, with all that those formats added.

use crate::formats::{captured, delta, save_in, write_like};
use crate::pinned::{Golden, assert_digest};
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{HostLayout, PagedVec, Removed, RunTimeType, SavedKind, prelude::*};
use std::collections::HashMap;

const SAVE: Golden = golden_of!("0.2.0", "farm.sav");
const SCENE: Golden = golden_of!("0.2.0", "farm-scene.sav");
const BUDGET: Golden = golden_of!("0.2.0", "farm-budget.json");
/// It was typed, and not written by the library.
const LEVEL: Golden = golden_of!("0.2.0", "farm-level.ron");
const TEXTS: [Golden; 6] = [
    golden_of!("0.2.0", "farm.json"),
    golden_of!("0.2.0", "farm.ron"),
    golden_of!("0.2.0", "farm.toml"),
    golden_of!("0.2.0", "farm.cbor"),
    golden_of!("0.2.0", "farm.msgpack"),
    golden_of!("0.2.0", "farm.named-msgpack"),
];
/// Each delta, with the number of days in its base and in its result.
const DELTAS: [(Golden, [u32; 2]); 4] = [
    (golden_of!("0.2.0", "farm-0-to-1.delta"), [0, 1]),
    (golden_of!("0.2.0", "farm-1-to-2.delta"), [1, 2]),
    (golden_of!("0.2.0", "farm-2-to-3.delta"), [2, 3]),
    (golden_of!("0.2.0", "farm-3-to-1.delta"), [3, 1]),
];
/// The digest after each number of days. The save and its texts are of the second day.
const DIGESTS: [u64; 4] =
    [0xd60c_a54c_fb49_6475, 0x101f_d0ee_9c64_80c6, 0xd237_c56f_954d_8c6e, 0xf64f_6775_0a5f_f4b7];

const EGGS: PoolId = PoolId::new("eggs");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Weight(u32);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is")]
enum Chore {
    Resting,
    Feeding { hen: Entity, grams: f32 },
}
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Prices(HashMap<String, u16>);
#[derive(Clone, Serialize, Deserialize)]
struct Drought;
#[derive(Clone, Serialize, Deserialize)]
struct Laid(u32);
#[derive(Clone, Serialize, Deserialize)]
struct Roosts;

struct Farm {
    schema: Schema,
    /// A component with a host's layout, and then a sparse component, a resource, an event and a relation.
    defined: [RunTimeType; 5],
}

fn farm() -> Farm {
    let mut schema = Schema::new()
        .component::<Weight>("weight")
        .component::<Chore>("chore")
        .resource::<Prices>("prices")
        .resource::<Drought>("drought")
        .paged_resource::<u16>("field")
        .event::<Laid>("laid")
        .relation::<Roosts>("roosts")
        .game_version(2)
        .upgrade(1, |_| Ok(()))
        .set_up(|world| {
            world.add_pool(EntityPool::new("eggs", 4).with(Weight(1)).lifetime(9))?;
            world.keep_events::<Laid>(5);
            world.track::<Weight>();
            world.keep_changes::<Weight>(3);
            world.report_lifecycle::<Weight>();
            world.insert_resource(Drought);
            world.add_relation(Relation::<Roosts>::new().exclusive())
        });
    let perch = HostLayout::structure(12, 4).field("is_taken", 0, HostLayout::primitive("bool")).field(
        "at",
        4,
        HostLayout::primitive("u32").array(2),
    );
    let defined = [
        schema.define_with_layout(SavedKind::Component, "perch", 1, &perch),
        schema.define_as(SavedKind::Sparse, "note", 1, "any"),
        schema.define_as(SavedKind::Resource, "almanac", 3, "{ rain: [u8] }"),
        schema.define_as(SavedKind::Event, "crow", 1, "{ by: entity }"),
        schema.define_as(SavedKind::Relation, "pecks", 1, "u8"),
    ];
    Farm { schema, defined: defined.map(Result::unwrap) }
}

impl Farm {
    /// The world after some days, with its farmer and its hen.
    fn played(&self, days: u32) -> (World, [Entity; 2]) {
        let mut world = self.schema.new_world().unwrap();
        let cast = [world.spawn((Chore::Resting,)), world.spawn((Weight(900),))];
        world.insert_resource(Prices([("egg".into(), 2), ("hen".into(), 40), ("hay".into(), 7)].into()));
        world.insert_resource(PagedVec::from(vec![0_u16; 300]));
        (1..=days).for_each(|day| self.play(&mut world, cast, day).unwrap());
        (world, cast)
    }

    fn play(&self, world: &mut World, [farmer, hen]: [Entity; 2], day: u32) -> Result<(), slotworld::Error> {
        let [perch, note, almanac, crow, pecks] = &self.defined;
        world.remove_resource::<Drought>();
        world.resource_mut::<PagedVec<u16>>().unwrap()[90 * day as usize] = 7;
        world.get_mut::<Weight>(hen).unwrap().0 += day;
        world.insert(farmer, (Chore::Feeding { hen, grams: day as f32 / 10.0 },))?;
        let (egg, cracked) = (world.spawn_from(EGGS, ())?.handle, world.spawn((Weight(50 + day),)));
        world.despawn(cracked);
        world.relate(hen, Roosts, egg)?;
        world.send(Laid(day));

        let mut host = world.run_time();
        // The numbers of a layout are in the platform's byte order, so these read the same from either end.
        host.set(hen, perch.bytes(&[1, 0, 0, 0, day as u8, 0, 0, day as u8, 5, 6, 6, 5])?)?;
        host.set(egg, note.read(json!({ "day": day, "by": hen, "tags": ["brown", null] }))?.as_ref())?;
        host.set_resource(almanac.read(json!({ "rain": [day, 0] }))?.as_ref())?;
        host.send(crow.read(json!({ "by": hen }))?.as_ref())?;
        host.relate(hen, pecks.read(json!(day))?.as_ref(), egg)?;
        world.tick();
        Ok(())
    }

    fn delta(&self, [from, to]: [u32; 2]) -> Vec<u8> {
        delta(&self.schema, &mut captured(&self.schema, &self.played(from).0), &mut self.played(to).0)
    }

    fn scene(&self) -> Vec<u8> {
        let (world, cast) = self.played(2);
        self.schema.save_entities(&world, cast.into_iter().chain(world.pool_members(EGGS))).unwrap()
    }
}

#[test]
fn the_save_and_its_texts_open_and_the_game_goes_on() {
    let farm @ Farm { schema, .. } = &farm();
    for file in TEXTS.iter().chain([&SAVE]) {
        let (mut world, cast @ [farmer, hen]) = farm.played(0);
        schema.load(&mut world, &save_in(schema, file)).unwrap();
        assert_digest(schema, &mut world, DIGESTS[2]);
        assert_eq!(world.get(farmer), Some(&Chore::Feeding { hen, grams: 0.2 }));
        assert_eq!(world.resource::<PagedVec<u16>>().unwrap()[180], 7);
        assert_eq!(Vec::from_iter(world.events::<Removed<Weight>>().iter().map(|it| it.value.0)), [52]);
        assert_eq!(json!(schema.get(&world, hen, "perch").unwrap())["at"][0], 0x0200_0002);
        assert!(world.resource::<Drought>().is_none());
        farm.play(&mut world, cast, 3).unwrap();
        assert_digest(schema, &mut world, DIGESTS[3]);
    }
}

#[test]
fn a_schema_with_no_rust_types_adopts_the_save() {
    let (mut schema, mut world) = (Schema::new(), World::new());
    schema.adopt(SAVE.bytes).unwrap();
    schema.load(&mut world, SAVE.bytes).unwrap();
    assert_digest(&schema, &mut world, DIGESTS[2]);
}

#[test]
fn the_deltas_apply() {
    let farm @ Farm { schema, .. } = &farm();
    let (mut replica, _) = farm.played(0);
    assert_digest(schema, &mut replica, DIGESTS[0]);
    for (file, [_, to]) in DELTAS {
        schema.apply_delta(&mut replica, file.bytes).unwrap();
        assert_digest(schema, &mut replica, DIGESTS[to as usize]);
    }
}

#[test]
fn the_scene_and_the_level_merge_and_the_budget_applies() {
    let Farm { schema, .. } = &farm();
    let mut world = schema.new_world().unwrap();
    schema.apply_budget(&mut world, &serde_json::from_slice(BUDGET.bytes).unwrap()).unwrap();
    for file in [SCENE, LEVEL] {
        schema.merge(&mut world, &save_in(schema, &file)).unwrap();
    }
    let weight_of = |chore: &Chore| match *chore {
        Chore::Feeding { hen, .. } => world.get::<Weight>(hen).unwrap().0,
        Chore::Resting => 0,
    };
    let mut fed = Vec::from_iter(world.query::<&Chore>().iter().map(weight_of));
    fed.sort_unstable();
    assert_eq!(fed, [903, 1500]);
    assert_eq!((world.pool_members(EGGS).count(), world.relations::<Roosts>().len()), (2, 3));
}

/// Once a later format is written, this test goes, and the others stay.
#[test]
fn the_same_files_are_written_today() {
    let farm @ Farm { schema, .. } = &farm();
    SAVE.assert_is(&schema.save(&farm.played(2).0).unwrap());
    SCENE.assert_is(&farm.scene());
    TEXTS.iter().for_each(|file| file.assert_is(&write_like(file, &schema.to_text(SAVE.bytes).unwrap())));
    DELTAS.iter().for_each(|(file, days)| file.assert_is(&farm.delta(*days)));
}
