//! `info`, `json` and `diff`, and what all the commands share.

use crate::harbour::{self, HOSTILE_NAME, entity};
use crate::tool::{Folder, golden};
use slotworld::prelude::*;
use std::fs;
use std::process::Stdio;

#[test]
fn info_lists_the_largest_type_first() {
    let out = Folder::new().output("info host.sav");
    let lines: Vec<Vec<&str>> = out.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(lines[4], ["crate", "component", "1", "120", "480", "u32"]);
    let bytes: Vec<usize> = lines[4..].iter().map_while(|line| line.get(4)?.parse().ok()).collect();
    assert!(bytes.len() >= 9 && bytes.is_sorted_by(|a, b| a >= b), "{out}");
    assert!(out.contains("entities: 123") && out.ends_with("pool buoys: 0 of 16\n"), "{out}");
}

#[test]
fn only_info_reads_an_old_save_with_values_in_an_unseen_part() {
    let folder = Folder::new();
    folder.write("old.sav", fs::read(golden().join("v1-shapes.sav")).unwrap());
    assert!(folder.output("info old.sav").contains("map<u16,?>"));
    for command in ["json old.sav", "diff host.sav old.sav", "view old.sav"] {
        folder.expect_trouble(command, "old.sav", "the shape of `ledger` cannot be used");
    }
}

#[test]
fn diff_gives_each_field_with_both_values() {
    let folder = Folder::new();
    assert_eq!(folder.output("diff host.sav host.sav"), "");
    let outcome = folder.run("diff host.sav guest.sav");
    assert_eq!(outcome.status, 1);
    assert_eq!(
        Vec::from_iter(outcome.out.lines()),
        [
            "1v1 pos.y: 0.1 -> 0.25",
            "2v1 order: Follow({leader: 4v1}) -> Anchor",
            "3v1 exact.seed: 18446744073709551615 -> 18446744073709551614",
            "5v1 is only in host.sav",
            "5v1 crate: 0 -> (absent)",
            "2v1 leak: 2 -> (absent)",
            "1v1 tows.to[2v1]: 30 -> 31",
            "resource weather.warnings[\"cold\"]: (absent) -> 2",
        ]
    );
}

#[test]
fn diff_shows_what_is_not_a_component() {
    let (folder, mut world) = (Folder::new(), harbour::world());
    world.tick();
    world.disable(entity("2v1")).unwrap();
    world.set_lifetime(entity("2v1"), 9).unwrap();
    world.remove_parent(entity("3v1"));
    world.get_mut::<harbour::Exact>(entity("3v1")).unwrap().ratio = -f64::NAN;
    world.set_pool_limit(PoolId::new("buoys"), 20).unwrap();
    folder.write("later.sav", harbour::schema().save(&world).unwrap());
    assert_eq!(
        Vec::from_iter(folder.run("diff host.sav later.sav").out.lines()),
        [
            "1v1 children[0]: 3v1 -> (absent)",
            "2v1 enabled: true -> false",
            "2v1 lifetime: (absent) -> 9",
            "3v1 exact.ratio: NaN -> NaN(0xfff8000000000000)",
            "3v1 parent: 1v1 -> (absent)",
            "world ticks: 0 -> 1",
            "pool buoys.limit: 16 -> 20",
        ]
    );
}

#[test]
fn scenes_are_compared_under_their_own_handles() {
    let folder = Folder::new();
    for (name, world) in [("a.sav", harbour::world()), ("b.sav", harbour::diverged_world())] {
        folder.write(name, harbour::schema().save_entities(&world, [entity("3v1"), entity("99v1")]).unwrap());
    }
    assert_eq!(
        folder.run("diff a.sav b.sav").out,
        "3v1 exact.seed: 18446744073709551615 -> 18446744073709551614\n"
    );
}

#[test]
fn trouble_names_the_file_and_the_cause() {
    let folder = Folder::new();
    folder.write("notes.txt", "hello");
    folder.write("empty.sav", "");
    folder.write("cut.sav", &folder.read("host.sav")[..300]);
    for (file, cause) in [
        ("lost.sav", "os error 2"),
        ("notes.txt", "not a slotworld save"),
        ("empty.sav", "save"),
        ("cut.sav", "damaged"),
    ] {
        for command in ["info", "json", "view", "diff host.sav"] {
            folder.expect_trouble(&format!("{command} {file}"), file, cause);
        }
    }
    let mut world = World::new();
    world.spawn((1_u64,));
    folder.write("newer.sav", Schema::new().component::<u64>("hp").save(&world).unwrap());
    folder.expect_trouble(
        "diff host.sav newer.sav",
        "newer.sav",
        "`hp` has another version or shape than in host.sav",
    );
    assert_eq!(folder.run("diff host.sav").status, 2);
}

#[test]
fn every_help_has_an_example() {
    let folder = Folder::new();
    for command in ["info", "json", "pack", "diff", "view"] {
        for help in ["--help".into(), format!("{command} --help")] {
            assert!(folder.output(&help).contains(&format!("\n  slotworld {command} ")), "{help}");
        }
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    for (command, status) in
        [("info host.sav", 0), ("json host.sav", 0), ("diff host.sav guest.sav", 1), ("--help", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(command).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(status), &b""[..]), "{command}");
    }
}

#[test]
fn nothing_from_a_save_can_command_the_terminal() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Odd {
        #[serde(rename = "field\u{202e}")]
        text: String,
    }
    let (folder, mut world) = (Folder::new(), World::new());
    world.spawn((Odd { text: HOSTILE_NAME.into() },));
    folder.write("odd.sav", Schema::new().component::<Odd>("odd\u{202e}").save(&world).unwrap());
    for command in ["info odd.sav", "json odd.sav", "diff odd.sav host.sav", "info lost\u{202e}\u{1b}.sav"] {
        let outcome = folder.run(command);
        let all = outcome.out + &outcome.error;
        assert!(
            all.contains("\\u202e") && !all.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{command}: {all:?}"
        );
    }
}

#[test]
fn diff_reports_a_new_parent_that_only_one_save_has() {
    let (folder, mut world) = (Folder::new(), harbour::world());
    let dock = world.spawn(());
    world.set_parent(entity("5v1"), dock).unwrap();
    folder.write("later.sav", harbour::schema().save(&world).unwrap());
    assert!(folder.run("diff host.sav later.sav").out.contains("\n5v1 parent: (absent) -> 4v2\n"));
}

#[test]
fn invisible_characters_are_spelt_out_and_accents_are_not() {
    let (folder, mut world) = (Folder::new(), World::new());
    world.spawn(("e\u{301}\u{200b}\u{a0}\u{3164}\u{e0001}हिं".to_string(),));
    folder.write("odd.sav", harbour::schema().save(&world).unwrap());
    for command in ["json odd.sav", "diff odd.sav host.sav"] {
        assert!(
            folder.run(command).out.contains("e\u{301}\\u200b\\u00a0\\u3164\\udb40\\udc01हिं"),
            "{command}"
        );
    }
}

#[test]
fn the_games_version_is_shown_and_two_versions_are_not_compared() {
    let folder = Folder::new();
    let patched = harbour::schema().game_version(2).upgrade(1, |_| Ok(()));
    folder.write("patched.sav", patched.save(&harbour::world()).unwrap());
    assert!(folder.output("info patched.sav").contains("game version 2"));
    folder.expect_trouble(
        "diff host.sav patched.sav",
        "patched.sav",
        "game version 2, and host.sav of version 1; load",
    );
}
