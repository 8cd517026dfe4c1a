//! Format 2, and the saves of format 1 whose shapes it corrects. Golden files are never regenerated.

use crate::game::assert_says;
use crate::odd::*;
use crate::raw::{Raw, sealed, sections_without, upgraded};
use slotworld::prelude::*;
use slotworld::{Error, inspect};
use std::collections::BTreeMap;

/// Written by release 0.1.0.
const RELEASED: &[u8] = include_bytes!("../golden/v1-shapes.sav");
const WORLD: &[u8] = include_bytes!("../golden/v2-shapes.sav");
const SCENE: &[u8] = include_bytes!("../golden/v2-scene.sav");
/// The ledger has an unseen part, and so is tagged. Release 0.1.1 stored it as plain, and gave 0x6182_0742_f995_0dd2.
const DIGEST: u64 = 0x50c7_b859_c9f3_a014;

fn shapes(save: &[u8]) -> (u32, Vec<String>) {
    let info = inspect(save).unwrap();
    (info.format_version, info.types.into_iter().map(|it| it.shape).collect())
}

#[test]
fn aliases_hidden_parts_and_false_recursion_load_from_both_formats() {
    let released =
        ["map<u16,?>", "{start:^1}", "<Asleep:()|Idle:()|move:to/fro:{pace:u8,speed:u8,laps:u16}>"];
    let corrected = [
        "map<u16,{crates:u32,fuel:u32}>",
        "{start:(i32,i32)}",
        r"<Asleep/Idle:()|move\:to\/fro:{pace/speed:u8,laps:u16}>",
    ];
    let today = odd_schema().save(&odd_world()).unwrap();
    for (file, format, expected) in [(RELEASED, 1, released), (WORLD, 2, corrected)] {
        assert_eq!(shapes(file), (format, expected.map(String::from).to_vec()));
        let mut world = World::new();
        odd_schema().load(&mut world, file).unwrap();
        assert_eq!(odd_schema().diff(&world, &odd_world()).unwrap(), []);
        assert_eq!(odd_schema().checksum(&world).unwrap(), DIGEST);
        assert_eq!(odd_schema().save(&world).unwrap(), today);
    }
    assert_eq!(shapes(&today), (3, ["map<u16,any>", corrected[1], corrected[2]].map(String::from).to_vec()));
    assert_eq!(sections_without(&today, "ledger"), sections_without(&upgraded(WORLD), "ledger"));
}

#[test]
fn the_golden_scene_merges() {
    let mut world = World::new();
    odd_schema().merge(&mut world, SCENE).unwrap();
    assert_eq!(world.query::<&Stance>().iter().next(), Some(&Stance::Patrol { speed: 3, laps: 400 }));
    assert_eq!(odd_schema().save_entities(&world, world.query::<Entity>().iter()).unwrap(), upgraded(SCENE));
}

#[test]
fn every_save_has_format_3_and_lists_only_the_types_that_it_uses() {
    let mut world = World::new();
    world.spawn((7_u8,));
    let plain = Schema::new().component::<u8>("n").save(&world).unwrap();
    assert_eq!(shapes(&odd_schema().component::<u8>("n").save(&world).unwrap()), shapes(&plain));
    assert_eq!(shapes(&plain).0, 3);
    assert_eq!(shapes(&save(Ledger::new())), (3, vec!["map<u16,any>".into()]));
    assert_eq!(shapes(&save(BTreeMap::<String, [u8; 2]>::new())), (3, vec!["map<str,(u8,u8)>".into()]));
}

#[test]
fn a_feature_of_a_later_release_is_refused_by_name() {
    for format in [2, 3] {
        let needing =
            |features: &[&str]| Raw::new(&[]).world(&[], &[]).ending(&[], &[]).needing(format, features);
        Schema::new().load(&mut World::new(), &needing(&[])).unwrap();
        for name in ["Sparse", "time-travel"] {
            let error = Schema::new().load(&mut World::new(), &needing(&[name])).unwrap_err();
            assert!(matches!(&error, Error::UnsupportedFeature { feature, .. } if feature == name));
            assert_says(inspect(&needing(&[name])).unwrap_err(), &[name, "later slotworld"]);
        }
    }
}

#[test]
fn a_changed_byte_is_an_error_or_a_sound_world() {
    let schema = odd_schema();
    let today = schema.save(&odd_world()).unwrap();
    let places = [WORLD, &today].into_iter().flat_map(|file| (8..file.len() - 8).map(move |at| (file, at)));
    for ((file, at), mask) in places.flat_map(|place| [1, 2, 0x40, 0x80].map(|mask| (place, mask))) {
        let (mut body, mut world) = (file[..file.len() - 8].to_vec(), World::new());
        body[at] ^= mask;
        if schema.load(&mut world, &sealed(body)).is_ok() {
            world.check_invariants().unwrap();
        }
    }
}
