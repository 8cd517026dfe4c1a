//! Entities and pools' ids inside types that serde buffers.

use crate::everywhere::*;
use crate::formats::FORMATS;
use serde_json::json;
use slotworld::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};

state! {
    #[serde(tag = "type")]
    enum Order {
        Guard { whom: Entity, seed: u64, note: String },
        Rank { by_key: BTreeMap<Entity, u8>, hashed: HashMap<Entity, Entity>, set: HashSet<Entity> },
        Fire { pool: PoolId },
    }
    #[serde(tag = "type", content = "value")]
    enum Signal { To(Entity, Option<Entity>) }
    #[serde(untagged)]
    enum Aim { Entity(Entity), Number(u64), At { target: Entity }, Pool { pool: PoolId } }
    struct Link { door: Entity }

    enum Holder {
        Plain(Entity, u64, String),
        Hashed(HashSet<Entity>),
        Internal(Order),
        Adjacent(Signal),
        Untagged(Aim),
        Flat { #[serde(flatten)] link: Link },
        Keys { #[serde(flatten)] ranks: BTreeMap<Entity, u8> },
        Skipping { #[serde(default, skip_serializing_if = "Option::is_none")] from: Option<Entity>, to: Entity },
        Json(serde_json::Value),
    }
}

/// The first entities of any new world.
fn first_entities() -> [Entity; 4] {
    let mut world = World::new();
    [(); 4].map(|()| world.spawn(()))
}

/// Values that refer to `all`. Their numbers and strings only look like the first entity.
fn holders(all: [Entity; 4]) -> Vec<Holder> {
    let ([a, b, ..], decoy) = (all, first_entities()[0]);
    let (seed, note) = (decoy.to_bits(), decoy.to_string());
    let ranks = BTreeMap::from_iter(all.into_iter().zip(0..));
    vec![
        Holder::Plain(a, seed, note.clone()),
        Holder::Hashed(all.into()),
        Holder::Internal(Order::Guard { whom: a, seed, note: note.clone() }),
        Holder::Internal(Order::Rank {
            by_key: ranks.clone(),
            hashed: all.map(|it| (it, a)).into(),
            set: all.into(),
        }),
        Holder::Adjacent(Signal::To(a, Some(b))),
        Holder::Untagged(Aim::Entity(a)),
        Holder::Untagged(Aim::Number(seed)),
        Holder::Untagged(Aim::At { target: b }),
        Holder::Flat { link: Link { door: a } },
        Holder::Keys { ranks },
        Holder::Skipping { from: None, to: b },
        Holder::Json(json!({ &note: [note, seed] })),
    ]
}

fn armed(pool: &str) -> Vec<Holder> {
    let pool = PoolId::new(pool);
    vec![Holder::Internal(Order::Fire { pool }), Holder::Untagged(Aim::Pool { pool })]
}

#[test]
fn handles_work() {
    assert_works_everywhere(|| [holders(first_entities()), armed("bullets")].concat());
}

/// Copies a world's entities in some way, and checks that the copies refer to each other.
fn assert_remaps(copy: fn(&Schema, &mut World, &[Entity]) -> slotworld::EntityMap) {
    let (typed, mut world) = (schema_of::<Holder>(), World::new());
    let targets = [(); 4].map(|()| world.spawn(()));
    let owners = Vec::from_iter(holders(targets).into_iter().map(|it| world.spawn((it,))));
    // The copies take these slots, last first, so their order is not that of the originals.
    for spare in [(); 300].map(|()| world.spawn(())) {
        world.despawn(spare);
    }
    let save = typed.save(&world).unwrap();
    let [with_code, without] = [&typed, &adopting(&save)].map(|schema| {
        let mut world = loaded(schema, &save);
        let new = copy(schema, &mut world, &[&targets[..], &owners].concat());
        let mut later = loaded(&typed, &schema.save(&world).unwrap());
        let values = |entities: &mut dyn Iterator<Item = Entity>| {
            Vec::from_iter(entities.map(|it| later.get::<Holder>(it).unwrap().clone()))
        };
        assert_eq!(values(&mut owners.iter().copied()), holders(targets));
        let copies = values(&mut owners.iter().map(|&it| new.get(it).unwrap()));
        assert_eq!(copies, holders(targets.map(|it| new.get(it).unwrap())));
        (digest(schema, &mut world), digest(&typed, &mut later))
    });
    assert_eq!(with_code.0, with_code.1);
    assert_eq!(with_code.1, without.1);
}

#[test]
fn a_merge_remaps_entities_and_nothing_else() {
    assert_remaps(|schema, world, all| {
        let scene = schema.save_entities(world, all.iter().copied()).unwrap();
        schema.merge(world, &scene).unwrap()
    });
}

#[test]
fn a_merge_of_a_text_remaps_entities_and_nothing_else() {
    assert_remaps(|schema, world, all| {
        let scene = schema.save_entities(world, all.iter().copied()).unwrap();
        let scene = FORMATS.iter().fold(scene, |scene, format| format.carry(&scene, schema, schema));
        schema.merge(world, &scene).unwrap()
    });
}

#[test]
fn duplicate_remaps_entities_and_nothing_else() {
    assert_remaps(|schema, world, all| schema.duplicate(world, all.iter().copied()).unwrap());
}

/// New handles sort in another way than the old ones, and a hash set is saved in sorted order.
#[test]
fn a_hash_set_that_is_remapped_with_no_code_has_the_digest_that_it_has_with_code() {
    for nth in [1, 3] {
        let (typed, mut world) = (schema_of::<Holder>(), World::new());
        let targets = [(); 4].map(|()| world.spawn(()));
        let mut value = holders(targets).swap_remove(nth);
        if let Holder::Internal(Order::Rank { by_key, .. }) = &mut value {
            by_key.clear();
        }
        world.spawn((value,));
        let save = typed.save(&world).unwrap();
        let [with_code, without] = [&typed, &adopting(&save)].map(|schema| {
            let mut world = World::new();
            for spare in [(); 9].map(|()| world.spawn(())) {
                world.despawn(spare);
            }
            schema.merge(&mut world, &save).unwrap();
            digest(schema, &mut world)
        });
        assert_eq!(with_code, without, "value {nth}");
    }
}

#[test]
fn a_pool_id_follows_its_renamed_pool() {
    let mut old = World::new();
    old.add_pool(EntityPool::new("bullets", 1)).unwrap();
    armed("bullets").into_iter().for_each(|it| _ = old.spawn((it,)));
    let save = schema_of::<Holder>().save(&old).unwrap();

    let (schema, mut world) = (schema_of::<Holder>().renamed_pool("bullets", "shots"), World::new());
    world.add_pool(EntityPool::new("shots", 1)).unwrap();
    schema.load(&mut world, &save).unwrap();
    schema.merge(&mut world, &save).unwrap();
    let found = Vec::from_iter(world.query::<&Holder>().iter().cloned());
    assert_eq!(found, [armed("shots"), armed("shots")].concat());
}

#[test]
fn a_json_number_is_not_taken_for_an_entity() {
    let (mut world, unit) = holding(Holder::Json(json!(null)));
    schema_of::<Holder>().set(&mut world, unit, NAME, json!({ "Untagged": unit.to_bits() })).unwrap();
    assert_eq!(world.get(unit), Some(&Holder::Untagged(Aim::Number(unit.to_bits()))));
}

#[test]
fn a_mistyped_handle_in_a_text_is_reported() {
    for value in [
        json!({ "Plain": ["11v1", 0, ""] }),
        json!({ "Flat": { "door": "11v1" } }),
        json!({ "Internal": { "type": "Guard", "whom": "11v1", "seed": 0, "note": "" } }),
    ] {
        let text = json!({ "entities": [{ "id": "1v1" }, { "id": "2v1", "components": { NAME: value } }] });
        let error = schema_of::<Holder>().from_text(&text).expect_err(&text.to_string());
        assert!(error.to_string().contains("11v1"), "{error}");
    }
}

/// A person writes plain JSON, in which only the type tells a handle from a string.
#[test]
fn a_handle_in_a_text_by_hand_is_remapped_and_a_string_is_not() {
    let value = json!({ "Internal": { "type": "Guard", "whom": "1v1", "seed": 0, "note": "1v1" } });
    let text = json!({ "entities": [{ "id": "1v1", "components": { NAME: value } }] });
    let (schema, mut world) = (schema_of::<Holder>(), World::new());
    let old = world.spawn(());
    let whom = schema.merge(&mut world, &schema.from_text(&text).unwrap()).unwrap().get(old).unwrap();
    assert_eq!(world.get(whom), Some(&Holder::Internal(Order::Guard { whom, seed: 0, note: "1v1".into() })));
}
