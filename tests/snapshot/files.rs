//! Saves on disk, in writers and from readers.

use crate::game::*;
use slotworld::Error;
use slotworld::prelude::*;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

/// This test program again, running one test.
pub fn child(test: &str) -> Command {
    let program = std::env::current_exe().unwrap();
    // A program for another processor cannot start itself without its emulator.
    let emulator = std::env::var_os("SLOTWORLD_EMULATOR");
    let mut command = Command::new(emulator.as_deref().unwrap_or(program.as_os_str()));
    command.args(emulator.map(|_| program));
    command.args(["--exact", test, "--nocapture", "--test-threads=1"]);
    command
}

/// An empty folder, which is removed when it is dropped.
pub fn scratch() -> tempfile::TempDir {
    // WASI has no folder for temporary files, and asking for one panics.
    let parent =
        if cfg!(target_os = "wasi") { env!("CARGO_TARGET_TMPDIR").into() } else { std::env::temp_dir() };
    tempfile::tempdir_in(parent).unwrap()
}

#[test]
fn files_writers_readers_and_reused_buffers_hold_the_same_bytes() {
    let folder = scratch();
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
fn only_the_bytes_of_a_save_replace_a_file() {
    let folder = scratch();
    let (path, scene) =
        (folder.path().join("ship.sav"), schema().save_entities(&played(), [entity(1, 1)]).unwrap());
    slotworld::write_save(&scene, &path).unwrap();
    assert!(matches!(slotworld::write_save(b"a text by mistake", &path), Err(Error::NotASave)));
    assert_eq!(std::fs::read(&path).unwrap(), scene);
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
    let folder = scratch();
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
    let folder = scratch();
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
    let folder = scratch();
    let path = folder.path().join("game.sav");
    for round in 0..30 {
        let mut command = child("files::a_kill_at_any_moment_leaves_a_whole_save");
        let mut saver = command.env("SLOTWORLD_SAVE_LOOP", &path).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(saver.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("saved")));
        std::thread::sleep(Duration::from_micros(round * 900));
        saver.kill().unwrap();
        saver.wait().unwrap();
        schema.load_file(&mut world, &path).unwrap();
        let text = world.resource::<String>().unwrap();
        assert_eq!(*text, text[..1].repeat(1 << 18));
    }
    schema.save_file(&world, &path).unwrap();
    assert_eq!(names(folder.path()), ["game.sav"]);
}

#[test]
fn a_checkpoint_saves_on_another_thread_while_the_game_goes_on() {
    let folder = scratch();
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

fn names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_save_removes_abandoned_temporary_files_and_no_others() {
    let folder = scratch();
    let (folder, save) = (folder.path(), schema().save(&played()).unwrap());
    let plant = |name: &str, bytes: &[u8], hours: u64| {
        std::fs::write(folder.join(name), bytes).unwrap();
        let file = std::fs::File::options().write(true).open(folder.join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
        file
    };
    std::fs::create_dir(folder.join(".slotworld-tmp")).unwrap();
    plant(".slotworld-tmp/.slotworld-00000000000000aa.tmp", &save[..20], 0);
    plant(".slotworld-00000000000000bb.tmp", b"", 0);
    let live = plant(".slotworld-tmp/.slotworld-00000000000000cc.tmp", &save, 2);
    live.lock().unwrap();
    plant(".slotworld-00000000000000dd.tmp", b"a user's notes", 2);
    plant(".slotworld-old.tmp", &save, 2);

    schema().save_file(&played(), folder.join("game.sav")).unwrap();
    assert_eq!(
        names(folder),
        [".slotworld-00000000000000dd.tmp", ".slotworld-old.tmp", ".slotworld-tmp", "game.sav"]
    );
    assert_eq!(names(&folder.join(".slotworld-tmp")), [".slotworld-00000000000000cc.tmp"]);
}

#[test]
fn a_file_with_the_name_of_the_temporary_folder_stops_no_save() {
    let folder = scratch();
    std::fs::write(folder.path().join(".slotworld-tmp"), "mine").unwrap();
    schema().save_file(&played(), folder.path().join("game.sav")).unwrap();
    assert_eq!(names(folder.path()), [".slotworld-tmp", "game.sav"]);
}

#[test]
fn savers_in_one_folder_do_not_disturb_each_other() {
    let folder = scratch();
    let path = folder.path().join("game.sav");
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| (0..100).for_each(|_| Schema::new().save_file(&World::new(), &path).unwrap()));
        }
    });
    assert_eq!(names(folder.path()), ["game.sav"]);
}

#[test]
fn a_read_only_save_is_refused_and_stands() {
    let folder = scratch();
    let path = folder.path().join("game.sav");
    std::fs::write(&path, "old").unwrap();
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    assert_says(schema().save_file(&played(), &path).unwrap_err(), &["game.sav", "read-only"]);
    assert_eq!((std::fs::read(&path).unwrap(), names(folder.path()).len()), (b"old".into(), 1));
}

#[cfg(windows)]
#[test]
fn a_save_waits_for_a_reader_of_the_old_one_but_not_for_ever() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_WRITE: u32 = 3;
    let folder = scratch();
    let (schema, world, path) = (schema(), played(), folder.path().join("game.sav"));
    std::fs::write(&path, "old").unwrap();
    // Like most programs, this reader does not let its file be replaced.
    let reader = std::fs::File::options().read(true).share_mode(SHARE_READ_AND_WRITE).open(&path).unwrap();
    assert_says(schema.save_file(&world, &path).unwrap_err(), &["game.sav"]);
    assert_eq!((std::fs::read(&path).unwrap(), names(folder.path()).len()), (b"old".into(), 1));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(200));
            drop(reader);
        });
        schema.save_file(&world, &path).unwrap();
    });
    assert_eq!(std::fs::read(&path).unwrap(), schema.save(&world).unwrap());
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::fs;
    use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};

    /// Only root can give a file away, and other users need a second group. Without either, only the mode differs
    /// from that of a new file.
    #[test]
    fn a_save_keeps_its_owner_its_group_and_its_mode() {
        let folder = scratch();
        let path = folder.path().join("game.sav");
        let access = || path.metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
        fs::write(&path, "old").unwrap();
        let (owner, group, _) = access();
        let listed = Command::new("id").arg("-G").output().map(|it| it.stdout).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let groups = listed.split_whitespace().filter_map(|it| it.parse().ok()).chain([group + 1]);
        groups.filter(|&it| it != group).for_each(|it| _ = chown(&path, None, Some(it)));
        let _ = chown(&path, Some(owner + 1), None);
        fs::set_permissions(&path, PermissionsExt::from_mode(0o660)).unwrap();

        let before = access();
        schema().save_file(&played(), &path).unwrap();
        assert_eq!(access(), before);
    }

    #[test]
    fn a_new_save_has_the_mode_of_any_new_file() {
        let folder = scratch();
        let [save, plain] = ["game.sav", "plain"].map(|name| folder.path().join(name));
        schema().save_file(&played(), &save).unwrap();
        fs::write(&plain, "").unwrap();
        assert_eq!(save.metadata().unwrap().mode(), plain.metadata().unwrap().mode());
    }

    #[test]
    fn a_chain_of_relative_links_leads_to_a_save_that_does_not_exist_yet() {
        let folder = scratch();
        let at = |name| folder.path().join(name);
        std::fs::create_dir_all(at("cloud/deep")).unwrap();
        symlink("cloud/deep", at("short")).unwrap();
        symlink("short/next.sav", at("game.sav")).unwrap();
        symlink("../real.sav", at("cloud/deep/next.sav")).unwrap();
        schema().save_file(&played(), at("game.sav")).unwrap();
        assert!(at("game.sav").is_symlink() && at("cloud/deep/next.sav").is_symlink());
        assert_eq!(std::fs::read(at("cloud/real.sav")).unwrap(), schema().save(&played()).unwrap());
    }

    #[test]
    fn a_link_that_leads_nowhere_is_refused_and_stays() {
        let folder = scratch();
        let links = [("a", "b"), ("b", "a"), ("self", "self"), ("lost", "nowhere/game.sav"), ("up", ".")];
        links.iter().for_each(|(link, target)| symlink(target, folder.path().join(link)).unwrap());
        for path in links.map(|(link, _)| folder.path().join(link)) {
            assert!(schema().save_file(&played(), &path).is_err() && path.is_symlink());
        }
        assert_eq!(names(folder.path()).len(), links.len());
    }

    #[test]
    fn a_pipe_is_refused_and_stays() {
        let folder = scratch();
        let (pipe, link) = (folder.path().join("pipe"), folder.path().join("link"));
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        symlink(&pipe, &link).unwrap();
        for path in [&pipe, &link] {
            assert_says(schema().save_file(&played(), path).unwrap_err(), &["not a regular file"]);
        }
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
    }

    /// Root may list any folder, so only another user's run reaches the refusal to open it.
    #[test]
    fn a_folder_that_cannot_be_listed_takes_a_save() {
        let folder = scratch();
        let path = folder.path().join("game.sav");
        let set_mode = |mode| std::fs::set_permissions(&folder, PermissionsExt::from_mode(mode)).unwrap();
        set_mode(0o300);
        let saved = schema().save_file(&played(), &path);
        set_mode(0o700);
        saved.unwrap();
        assert_eq!(names(folder.path()), ["game.sav"]);
    }
}
