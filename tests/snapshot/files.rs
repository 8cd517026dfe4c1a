//! Saves on disk, in writers and from readers.

use crate::game::*;
use slotworld::Error;
use slotworld::prelude::*;
use std::io::{BufRead, BufReader, ErrorKind};
use std::process::{Command, Stdio};

/// This test program again, running one test.
pub fn child(test: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture", "--test-threads=1"]);
    command
}

#[test]
fn files_writers_readers_and_reused_buffers_hold_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let (schema, world, path) = (schema(), played(), folder.path().join("spiel 1.sav"));
    let (mut written, mut reused) = (Vec::new(), vec![7; 100_000]);
    schema.save_file(&set_up(), &path).unwrap();
    schema.save_file(&world, &path).unwrap();
    schema.save_to(&world, &mut written).unwrap();
    schema.save_into(&world, &mut reused).unwrap();
    for bytes in [std::fs::read(&path).unwrap(), written, reused] {
        assert_eq!(bytes, schema.save(&world).unwrap());
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    let mut later = set_up();
    schema.load_file(&mut later, &path).unwrap();
    assert_same(&later, &world);
}

#[test]
fn a_writer_that_fails_at_any_offset_gives_its_error() {
    let (schema, world) = (schema(), set_up());
    for room in 0..schema.save(&world).unwrap().len() {
        let error = schema.save_to(&world, &mut vec![0; room][..]).unwrap_err();
        assert!(matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::WriteZero));
    }
}

#[test]
fn a_bad_path_is_named_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("nowhere/game.sav");
    assert_says(schema().save_file(&set_up(), &missing).unwrap_err(), &["nowhere"]);
    assert_says(schema().load_file(&mut set_up(), &missing).unwrap_err(), &["nowhere"]);
    let taken = folder.path().join("folder");
    std::fs::create_dir(&taken).unwrap();
    assert_says(schema().save_file(&set_up(), &taken).unwrap_err(), &["folder"]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_save_through_a_link_keeps_the_link_and_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real.sav"), folder.path().join("link.sav"));
    std::fs::write(&real, "old").unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    schema().save_file(&played(), &link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(std::fs::read(&real).unwrap(), schema().save(&played()).unwrap());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_save() {
    let schema = Schema::new().resource::<String>("text");
    let mut world = World::new();
    if let Some(path) = std::env::var_os("SLOTWORLD_SAVE_LOOP") {
        for letter in ('a'..='z').cycle().take(2000) {
            world.insert_resource(letter.to_string().repeat(1 << 18));
            schema.save_file(&world, &path).unwrap();
            println!("saved");
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.sav");
    for round in 0..30 {
        let mut command = child("files::a_kill_at_any_moment_leaves_a_whole_save");
        let mut saver = command.env("SLOTWORLD_SAVE_LOOP", &path).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(saver.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("saved")));
        std::thread::sleep(std::time::Duration::from_micros(round * 900));
        saver.kill().unwrap();
        saver.wait().unwrap();
        schema.load_file(&mut world, &path).unwrap();
        let text = world.resource::<String>().unwrap();
        assert_eq!(*text, text[..1].repeat(1 << 18));
    }
}

#[test]
fn a_checkpoint_saves_on_another_thread_while_the_game_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let (schema, path, mut world, mut checkpoint) =
        (schema(), folder.path().join("auto.sav"), played(), Checkpoint::new());
    schema.capture(&world, &mut checkpoint).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| schema.save_file(checkpoint.world().unwrap(), &path).unwrap());
        world.clear();
        world.tick();
    });
    schema.load_file(&mut world, &path).unwrap();
    assert_same(&world, &played());
}
