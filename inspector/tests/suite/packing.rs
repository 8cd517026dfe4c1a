//! `pack`.

use crate::conversions::{sections, upgraded};
use crate::harbour::{self, entity};
use crate::tool::{Folder, golden};
use slotworld::World;
use std::fs;

const PACK: &str = "pack text.json --like host.sav -o out.sav";

/// Its values reach a part that its shape does not show. Its refusal has a test of its own.
const UNREADABLE: &str = "v1-shapes.sav";
/// Their manifests have a `?`, which is now spelt `any`.
const WITH_AN_UNSEEN_PART: [&str; 2] = ["0.1.1-shapes.sav", "0.1.1-shapes-scene.sav"];
/// A save lists parents root by root, and a packed one row by row. That order is not state.
const WITH_PARENTS_IN_ANOTHER_ORDER: [&str; 2] = ["0.1.1-kinds-2.sav", "0.1.1-kinds-4.sav"];

#[test]
fn json_and_then_pack_gives_each_golden_save_back_in_todays_format() {
    let (folder, mut tried) = (Folder::new(), 0);
    for path in fs::read_dir(golden()).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if name.ends_with(".sav") && name != UNREADABLE {
            folder.write("host.sav", fs::read(&path).unwrap());
            let text = folder.output("json host.sav");
            folder.write("text.json", &text);
            folder.output(PACK);
            assert!(folder.output("json out.sav") == text, "{name}");
            let (packed, host) = (folder.read("out.sav"), folder.read("host.sav"));
            let expected =
                if name.starts_with("v3") || name.starts_with("0.2.0") { host } else { upgraded(&host) };
            let is_identical = match WITH_AN_UNSEEN_PART.contains(&name) {
                true => sections(&packed)[2..] == sections(&expected)[2..],
                false => packed == expected,
            };
            assert!(is_identical || WITH_PARENTS_IN_ANOTHER_ORDER.contains(&name), "{name}");
            tried += 1;
        }
    }
    assert!(tried >= 8);
}

#[test]
fn the_game_loads_an_edited_text() {
    let folder = Folder::new();
    folder.write("text.json", folder.output("json host.sav").replace("\"hp\": 100", "\"hp\": 7"));
    folder.output("pack text.json --like host.sav -o host.sav");
    let (schema, mut world) = (harbour::schema(), harbour::world());
    schema.load(&mut world, &folder.read("host.sav")).unwrap();
    let mut expected: World = harbour::world();
    *expected.get_mut::<u8>(entity("1v1")).unwrap() = 7;
    assert_eq!(schema.checksum(&world).unwrap(), schema.checksum(&expected).unwrap());
}

#[test]
fn a_text_from_a_windows_editor_reads_like_a_clean_one() {
    let folder = Folder::new();
    let text = format!("\u{feff}{}", folder.output("json host.sav").replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        folder.write("text.json", bytes);
        folder.write("out.sav", "older");
        folder.output(PACK);
        assert!(folder.read("out.sav") == folder.read("host.sav"));
    }
}

#[test]
fn a_bad_text_is_named_and_leaves_the_output_as_it_was() {
    let folder = Folder::new();
    let text = folder.output("json host.sav");
    folder.write("out.sav", "precious");
    for (bytes, cause) in [
        (text.replace("\"hp\": 100", "\"hp\": 300").into_bytes(), "300"),
        (text.replace("\"hp\"", "\"mana\"").into(), "mana"),
        (text.replace("\"fog\"", "\"fog\": 9, \"fog\"").into(), "`fog` is given twice"),
        (text[..text.len() / 2].into(), "EOF"),
        (format!("{text}}}").into(), "trailing characters"),
        (format!("{{\"resources\": {{\"weather\": {}", "[".repeat(100_000)).into(), "line 1"),
        (b"{\n\"caf\xe9\"".into(), "line 2 is not UTF-8"),
        (text.encode_utf16().flat_map(u16::to_le_bytes).collect(), "line 1 is not UTF-8"),
        (Vec::new(), "EOF"),
        (folder.read("host.sav"), "it is a save, not a text"),
    ] {
        folder.write("text.json", bytes);
        folder.expect_trouble(PACK, "text.json", cause);
        assert_eq!(folder.read("out.sav"), b"precious");
    }
}

#[test]
fn an_output_that_must_not_or_cannot_be_written_is_refused() {
    let folder = Folder::new();
    let text = folder.output("json host.sav");
    folder.write("text.json", &text);
    let mut locked = fs::metadata(folder.path("guest.sav")).unwrap().permissions();
    locked.set_readonly(true);
    fs::set_permissions(folder.path("guest.sav"), locked).unwrap();
    for (output, cause) in [
        ("text.json", "the text itself"),
        ("guest.sav", "read-only"),
        (".", "a folder"),
        ("lost/out.sav", "os error"),
    ] {
        folder.expect_trouble(&format!("pack text.json --like host.sav -o {output}"), output, cause);
    }
    assert_eq!(
        (folder.read("text.json"), fs::read_dir(folder.path(".")).unwrap().count()),
        (text.into_bytes(), 3)
    );
}

#[cfg(unix)]
#[test]
fn a_link_stays_and_the_file_behind_it_is_replaced() {
    let folder = Folder::new();
    folder.write("text.json", folder.output("json host.sav"));
    std::os::unix::fs::symlink("guest.sav", folder.path("out.sav")).unwrap();
    folder.output(PACK);
    assert!(folder.path("out.sav").is_symlink() && folder.read("guest.sav") == folder.read("host.sav"));
}

/// Only root may give a file any group. For other users this checks the mode alone.
#[cfg(unix)]
#[test]
fn the_output_keeps_its_group_and_its_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let folder = Folder::new();
    let access = || folder.path("out.sav").metadata().map(|it| (it.gid(), it.mode())).unwrap();
    folder.write("text.json", folder.output("json host.sav"));
    folder.write("out.sav", "older");
    let _ = chown(folder.path("out.sav"), None, Some(access().0 + 1));
    fs::set_permissions(folder.path("out.sav"), PermissionsExt::from_mode(0o640)).unwrap();
    let before = access();
    folder.output(PACK);
    assert_eq!(access(), before);
}

#[cfg(unix)]
#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let folder = Folder::new();
    // The file is one hole, and takes no room on the disk.
    fs::File::create(folder.path("text.json")).unwrap().set_len(9 << 30).unwrap();
    folder.expect_trouble(PACK, "text.json", "limit of 4 GiB");
    folder.expect_trouble("info text.json", "text.json", "limit of 8 GiB");
}
