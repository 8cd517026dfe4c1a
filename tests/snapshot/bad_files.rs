//! A bad file is an error that says why, and leaves the world as it was.

use crate::game::*;
use crate::raw::{Raw, handle, sealed};
use slotworld::Error;

#[track_caller]
fn refused(file: &[u8], why: &str) {
    let mut world = played();
    assert_says(schema().load(&mut world, file).unwrap_err(), &[why]);
    assert_says(schema().merge(&mut world, file).unwrap_err(), &[why]);
    assert_same(&world, &played());
}

const A: u64 = 1 << 32 | 1;
const B: u64 = 1 << 32 | 2;
const C: u64 = 1 << 32 | 3;
const HEALTH: (&str, u8, u32, &str) = ("health", 0, 3, "u32");

fn three() -> Raw {
    Raw::new(&[]).world(&[], &[]).table(&[A, B, C])
}

#[test]
fn the_hand_written_base_of_these_tests_loads() {
    let mut world = set_up();
    let file =
        three().section("POOL", ("bullets", 2_u64, &[C][..])).ending(&[(A, B), (B, C)], &[(A, 1)]).file();
    schema().load(&mut world, &file).unwrap();
    assert_eq!(world.hierarchy().descendants(entity(1, 1)).count(), 2);
}

#[test]
fn what_is_not_a_save_never_gives_an_empty_world() {
    let good = schema().save(&played()).unwrap();
    for other in [&[][..], &[0; 4096], b"{\"entities\": []}", b"\x89PNG\r\n\x1a\n", &good[1..]] {
        refused(other, "not a slotworld save");
    }
    refused(&[&good[..], &[0]].concat(), "integrity");
    refused(&good.repeat(2), "integrity");
    refused(&sealed([&good[..good.len() - 8], &[0]].concat()), "bytes follow");
    refused(&sealed(b"SLOTWRLD\x04\0\0\0".to_vec()), "format version 4");
    refused(&sealed(b"SLOTWRLD\0\0\0\0".to_vec()), "no format version");
}

#[test]
fn every_truncation_and_every_flipped_byte_is_an_error() {
    let (schema, good, mut world) = (schema(), schema().save(&played()).unwrap(), played());
    for at in 0..good.len() {
        assert!(schema.load(&mut world, &good[..at]).is_err());
        assert!(at == good.len() - 8 || schema.load(&mut world, &sealed(good[..at].to_vec())).is_err());
        let mut flipped = good.clone();
        flipped[at] ^= 1;
        assert!(schema.load(&mut world, &flipped).is_err());
    }
    assert_same(&world, &played());
}

#[test]
fn a_changed_byte_with_a_valid_check_is_an_error_or_a_sound_world() {
    let (schema, good, mut loaded) = (schema(), schema().save(&played()).unwrap(), 0);
    for at in 12..good.len() - 8 {
        for mask in [1, 2, 0x80] {
            let (mut body, mut world) = (good[..good.len() - 8].to_vec(), set_up());
            body[at] ^= mask;
            if schema.load(&mut world, &sealed(body)).is_ok() {
                loaded += 1;
                world.check_invariants().unwrap();
                world.tick();
                world.clear();
                schema.save(&world).unwrap();
            }
        }
    }
    assert!(loaded > 100);
}

#[test]
fn each_slot_is_listed_once() {
    let file =
        |live: &[u64], free: &[u64], retired: &[u32]| Raw::new(&[]).world(free, retired).table(live).end();
    refused(&file(&[A, A], &[], &[]), "listed twice");
    refused(&file(&[A, handle(1, 2)], &[], &[]), "listed twice");
    refused(&file(&[A], &[handle(1, 2)], &[]), "both live and free");
    refused(&file(&[A], &[], &[1]), "both live and free");
    refused(&file(&[], &[A, A], &[]), "free twice");
    refused(&file(&[], &[A], &[1]), "free twice");
    refused(&file(&[A, C], &[], &[]), "outside the 2 slots");
    refused(&file(&[A], &[], &[0]), "outside");
    refused(&file(&[handle(1, 0)], &[], &[]), "not a handle");
    refused(&file(&[handle(1, (1 << 31) + 1)], &[], &[]), "not a handle");
}

#[test]
fn a_scene_lists_each_slot_once_too() {
    let merge = |live: &[u64]| schema().merge(&mut set_up(), &Raw::new(&[]).table(live).end());
    assert_says(merge(&[A, B, handle(1, 2)]).unwrap_err(), &["listed twice"]);
    assert_says(merge(&[handle(1 << 31, 1)]).unwrap_err(), &["beyond"]);
    assert_eq!(merge(&[handle((1 << 31) - 1, 1)]).unwrap().len(), 1);
}

#[test]
fn tables_and_columns_agree() {
    let one = || Raw::new(&[HEALTH, ("sprite", 3, 1, "")]).world(&[], &[]).table(&[A]);
    refused(&one().section("COLM", ("health", 1_u32, 2_u32)).end(), "left over");
    refused(&one().section("COLM", ("health", 1_u16)).end(), "end early");
    refused(&one().section("COLM", ("pos", 1_u64)).end(), "not in the manifest");
    refused(&one().section("COLM", ("health", 1_u32)).section("COLM", ("health", 1_u32)).end(), "repeated");
    refused(&one().section("COLM", ("sprite", 1_u32)).end(), "transient");
    refused(&one().section("RSRC", ("health", 1_u32)).end(), "as that kind");
    refused(&one().section("CHNG", ("sprite", [0_u64; 4])).end(), "as that kind");
    refused(&one().section("CHNG", ("health", &[A][..], [0_u64; 3])).end(), "more changes");
    refused(&one().section("CHNG", ("health", 0_u64, &[A][..], [0_u64; 2])).end(), "more changes");
    refused(&one().table(&[B]).end(), "same components");
    refused(&one().section("WHAT", ()).end(), "out of place");
    refused(&Raw::new(&[]).world(&[], &[]).section("TABL", (2_u64, &[A][..])).end(), "more enabled rows");
    refused(&Raw::new(&[]).world(&[], &[]).section("TABL", (1_u64, &[A][..], 0_u8)).end(), "left over");
    refused(&Raw::new(&[HEALTH, HEALTH]).world(&[], &[]).end(), "misplaced");
    refused(&Raw::new(&[("health", 9, 1, "")]).world(&[], &[]).end(), "no known kind");

    let both = Raw::new(&[HEALTH, ("hp", 0, 3, "u32")]).world(&[], &[]).table(&[A]);
    let both = both.section("COLM", ("health", 1_u32)).section("COLM", ("hp", 1_u32)).end();
    assert_says(
        schema().renamed("hp", "health").load(&mut set_up(), &both).unwrap_err(),
        &["old and a new name"],
    );
}

#[test]
fn a_list_of_format_3_is_marked_as_plain_or_tagged() {
    let one = || Raw::new(&[HEALTH]).world(&[], &[]).table(&[A]);
    let end = |raw: Raw| raw.ending(&[], &[]).needing(3, &[]);
    schema().load(&mut set_up(), &end(one().section("COLM", ("health", 0_u8, 1_u32)))).unwrap();
    refused(&end(one().section("COLM", ("health", 2_u8, 1_u32))), "neither plain nor tagged");
    refused(&end(one().section("CHNG", ("health", 2_u8, [0_u64; 4]))), "neither plain nor tagged");
    refused(&end(one().section("COLM", ("health", 0_u32))), "end early");
}

#[test]
fn a_hierarchy_has_no_loop_and_no_dead_member() {
    let links = |links: &[(u64, u64)]| three().ending(links, &[]).file();
    refused(&links(&[(A, A)]), "loop");
    refused(&links(&[(A, B), (B, C), (C, A)]), "loop");
    refused(&links(&[(B, A), (B, C), (C, B)]), "loop");
    refused(&links(&[(A, C), (B, C)]), "twice as a child");
    refused(&links(&[(handle(1, 2), B)]), "a parent, but is not alive");
    refused(&links(&[(A, handle(4, 1))]), "a child, but is not alive");
}

#[test]
fn pools_and_lifetimes_hold_live_entities_once() {
    let pool = |limit: u64, members: &[u64]| three().section("POOL", ("bullets", limit, members));
    refused(&pool(2, &[A, A]).end(), "twice as a member");
    refused(&pool(2, &[handle(2, 2)]).end(), "not alive");
    refused(&pool(1 << 40, &[A]).end(), "too large");
    refused(&pool(2, &[A]).section("POOL", ("bullets", 2_u64, &[B][..])).end(), "`bullets` is listed twice");
    refused(&three().ending(&[], &[(A, 1), (A, 2)]).file(), "twice as having a lifetime");
    refused(&three().ending(&[], &[(A, 0)]).file(), "lifetime of 0");
    refused(&three().ending(&[], &[(handle(9, 1), 1)]).file(), "not alive");
}

#[test]
fn a_bad_resource_changes_nothing() {
    let mut world = played();
    let file =
        Raw::new(&[("player", 1, 1, "entity")]).world(&[], &[]).section("RSRC", ("player", 0_u64)).end();
    assert!(matches!(schema().load(&mut world, &file), Err(Error::Value { name, .. }) if name == "player"));
    assert_same(&world, &played());
}
