//! Migrations by name between the two encodings.

use crate::everywhere::*;
use crate::formats::FORMATS;
use crate::forms::Place;
use serde_json::json;
use slotworld::prelude::*;
use std::collections::BTreeMap;
use uuid::Uuid;

state! {
    #[derive(Eq, PartialOrd, Ord)]
    #[serde(try_from = "String")]
    struct ItemId(String);

    enum Gait { Idle, Walk(u8) }

    struct Plain { hp: u8, x: i32, y: i32, gait: Gait, home: Option<Entity>, id: Uuid }
    struct Flat { hp: u16, #[serde(flatten)] place: Place, gait: Gait, home: Option<Entity>, id: Uuid }
    struct Wider {
        id: Uuid,
        #[serde(alias = "hp")]
        health: u32,
        #[serde(default)]
        mana: u8,
        home: Option<Entity>,
        gait: Gait,
        #[serde(flatten)]
        place: Place,
    }

    struct OldBag { bag: BTreeMap<ItemId, u32>, hp: u8 }
    struct NewBag { bag: BTreeMap<ItemId, u32>, hp: u32 }
}

impl TryFrom<String> for ItemId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        if id.starts_with("item:") { Ok(Self(id)) } else { Err("not an item's id") }
    }
}

fn by_name(schema: Schema) -> Schema {
    schema.version(NAME, 2).migration_by_name(NAME, 1)
}

/// The world that an old one becomes. Its texts must give the same.
#[track_caller]
fn migrated(world: &World, old: Schema, new: Schema) -> World {
    let (save, new) = (old.save(world).unwrap(), by_name(new));
    let mut world = loaded(&new, &save);
    // Compact MessagePack gives a plain value no names to migrate by.
    for format in FORMATS.into_iter().filter(|format| format!("{format:?}") != "MessagePack") {
        let mut from_text = loaded(&new, &format.carry(&save, &old, &new));
        assert_eq!(digest(&new, &mut from_text), digest(&new, &mut world), "{format:?}");
    }
    world
}

#[track_caller]
fn assert_migrates<Old: State, New: State>(old: Old, new: New) {
    let (world, entity) = holding(old);
    assert_eq!(migrated(&world, schema_of::<Old>(), schema_of::<New>()).get(entity), Some(&new));
}

const ID: Uuid = Uuid::from_u128(77);

fn home() -> Option<Entity> {
    Some(World::new().spawn(()))
}

fn plain() -> Plain {
    Plain { hp: 9, x: -1, y: 2, gait: Gait::Walk(3), home: home(), id: ID }
}

fn flat(hp: u16) -> Flat {
    Flat { hp, place: Place { x: -1, y: 2 }, gait: Gait::Walk(3), home: home(), id: ID }
}

#[test]
fn a_plain_value_migrates_to_a_tagged_one() {
    assert_migrates(plain(), flat(9));
}

#[test]
fn a_tagged_value_migrates_to_a_tagged_one() {
    let Flat { place, gait, home, id, .. } = flat(300);
    assert_migrates(flat(300), Wider { id, health: 300, mana: 0, home, gait, place });
}

#[test]
fn a_tagged_value_migrates_to_a_plain_one() {
    assert_migrates(flat(9), plain());
}

#[test]
fn a_tagged_value_that_does_not_fit_is_refused_by_its_fields_name() {
    let save = schema_of::<Flat>().save(&holding(flat(300)).0).unwrap();
    let error = by_name(schema_of::<Plain>()).load(&mut World::new(), &save).unwrap_err().to_string();
    assert!(error.contains("hp") && error.contains("300"), "{error}");
}

#[test]
fn a_map_whose_key_checks_itself_migrates_even_when_empty() {
    for bag in [BTreeMap::from([(ItemId("item:rope".into()), 2)]), BTreeMap::new()] {
        assert_migrates(OldBag { bag: bag.clone(), hp: 9 }, NewBag { bag, hp: 9 });
    }
}

#[test]
fn a_text_by_hand_must_say_which_version_it_means() {
    let schema = by_name(schema_of::<NewBag>());
    let text = |name: &str| json!({ "entities": [{ "components": { name: { "bag": {}, "hp": 9 } } }] });
    let error = schema.from_text(text("it")).unwrap_err().to_string();
    assert!(error.contains("it@2"), "{error}");
    schema.merge(&mut World::new(), &schema.from_text(text("it@2")).unwrap()).unwrap();
}
