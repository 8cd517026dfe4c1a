//! Saving from another thread.

use crate::files::child;
use crate::game::*;
use serde::{Deserialize, Serialize, Serializer};
use slotworld::{Autosave, Error, prelude::*};
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};

/// A resource that runs a test's code when it is written.
#[derive(Clone, Deserialize)]
struct Hook(u8, #[serde(skip)] Option<Arc<dyn Fn() + Send + Sync>>);

impl Serialize for Hook {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.1.iter().for_each(|hook| hook());
        (self.0,).serialize(serializer)
    }
}

fn hooked_schema() -> Schema {
    Schema::new().resource::<Hook>("hook")
}

fn hooked(number: u8, hook: impl Fn() + Send + Sync + 'static) -> World {
    let mut world = World::new();
    world.insert_resource(Hook(number, Some(Arc::new(hook))));
    world
}

fn saved_number(path: &Path) -> u8 {
    let mut world = World::new();
    hooked_schema().load_file(&mut world, path).unwrap();
    world.resource::<Hook>().unwrap().0
}

fn start(name: &str) -> (tempfile::TempDir, PathBuf, Autosave) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let autosave = Autosave::new(&hooked_schema(), &path).unwrap();
    (folder, path, autosave)
}

fn let_finish(autosave: &Autosave) {
    while autosave.is_saving() {
        std::thread::yield_now();
    }
}

#[test]
fn the_file_holds_the_world_as_it_was_at_the_call() {
    let folder = tempfile::tempdir().unwrap();
    let (schema, path) = (schema(), folder.path().join("auto.sav"));
    let mut autosave = Autosave::new(&schema, &path).unwrap();
    assert!(autosave.wait().is_ok() && autosave.poll().is_none() && !path.exists());
    for mut world in [played(), set_up()] {
        let bytes = schema.save(&world).unwrap();
        assert!(autosave.save(&world).unwrap());
        world.clear();
        autosave.wait().unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), bytes);
    }
}

/// Starts a save that stays busy until the sender is dropped, and then runs `rest`.
fn start_slowly(autosave: &mut Autosave, rest: fn()) -> mpsc::Sender<()> {
    let (gate, opened) = mpsc::channel();
    let opened = Mutex::new(opened);
    let wait = move || {
        let _ = opened.lock().unwrap().recv();
        rest();
    };
    assert!(autosave.save(&hooked(1, wait)).unwrap());
    gate
}

#[test]
fn a_busy_autosave_writes_the_newest_request_and_its_result_comes_once() {
    let (_folder, path, mut autosave) = start("auto.sav");
    let gate = start_slowly(&mut autosave, || ());
    assert!(!autosave.save(&hooked(2, || panic!("it has been overtaken"))).unwrap());
    assert!(!autosave.save(&hooked(3, || ())).unwrap());
    assert!(autosave.is_saving() && autosave.poll().is_none() && !path.exists());
    drop(gate);
    let_finish(&autosave);
    assert!(matches!((autosave.poll(), autosave.poll()), (Some(Ok(())), None)));
    assert_eq!(saved_number(&path), 3);
}

#[test]
fn waiting_and_dropping_both_finish_a_request_that_waits() {
    let ends: [fn(Autosave); 2] = [|mut autosave| autosave.wait().unwrap(), drop];
    for end in ends {
        let (_folder, path, mut autosave) = start("auto.sav");
        let gate = start_slowly(&mut autosave, || ());
        autosave.save(&hooked(2, || ())).unwrap();
        drop(gate);
        end(autosave);
        assert_eq!(saved_number(&path), 2);
    }
}

#[test]
fn neither_a_refused_request_nor_a_later_success_hides_anything() {
    let (_folder, path, mut autosave) = start("auto.sav");
    let gate = start_slowly(&mut autosave, || panic!("the first"));
    autosave.save(&hooked(2, || ())).unwrap();
    let mut undeclared = World::new();
    undeclared.spawn((1_u8,));
    let refused = autosave.save(&undeclared);
    drop(gate);
    assert!(matches!(refused, Err(Error::NotInSchema { .. })));
    assert_says(autosave.wait().unwrap_err(), &["the first"]);
    assert_eq!(saved_number(&path), 2);
}

#[test]
fn dropping_it_prints_a_failure_that_nobody_has_been_given() {
    if let Ok(name) = std::env::var("SLOTWORLD_DROP_AUTOSAVE") {
        let (_folder, _, mut autosave) = start(&name);
        autosave.save(&hooked(1, || ())).unwrap();
        return assert!(!name.starts_with("reported") || autosave.wait().is_err());
    }
    let printed = |name| {
        let mut game = child("autosave::dropping_it_prints_a_failure_that_nobody_has_been_given");
        let output = game.env("SLOTWORLD_DROP_AUTOSAVE", name).output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).into_owned()
    };
    assert_says(printed("nowhere/auto.sav"), &["autosave", "nowhere"]);
    assert!(!printed("reported/auto.sav").contains("autosave") && !printed("auto.sav").contains("autosave"));
}

#[test]
fn a_failure_is_reported_once_by_whichever_call_comes_next() {
    let (folder, path, mut autosave) = start("nowhere/auto.sav");
    let fail = |autosave: &mut Autosave| {
        assert!(autosave.save(&hooked(1, || ())).unwrap());
        let_finish(autosave);
    };
    fail(&mut autosave);
    assert_says(autosave.wait().unwrap_err(), &["nowhere"]);
    fail(&mut autosave);
    assert!(matches!(autosave.poll(), Some(Err(Error::Io { .. }))) && autosave.wait().is_ok());

    fail(&mut autosave);
    let mut undeclared = World::new();
    undeclared.spawn((1_u8,));
    assert!(matches!(autosave.save(&undeclared), Err(Error::NotInSchema { .. })) && !autosave.is_saving());
    std::fs::create_dir(folder.path().join("nowhere")).unwrap();
    assert!(matches!(autosave.save(&hooked(2, || ())), Err(Error::Io { .. })));
    autosave.wait().unwrap();
    assert_eq!(saved_number(&path), 2);
}

#[test]
fn a_panic_in_the_worker_is_an_error_and_the_next_save_works() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in a drop");
        }
    }
    let panics: [(fn(), &str); 3] = [
        (|| panic!("plain"), "plain"),
        (|| panic_any(String::from("owned")), "owned"),
        (|| panic_any(Bomb), "no message"),
    ];
    let (_folder, path, mut autosave) = start("auto.sav");
    for (number, (panic, message)) in (1..).zip(panics) {
        autosave.save(&hooked(number, || ())).and_then(|_| autosave.wait()).unwrap();
        autosave.save(&hooked(0, panic)).unwrap();
        assert_says(autosave.wait().unwrap_err(), &["autosave panicked", message]);
        assert_eq!(saved_number(&path), number);
    }
    autosave.save(&hooked(9, || ())).and_then(|_| autosave.wait()).unwrap();
}

#[test]
fn a_panic_in_the_capture_leaves_it_usable() {
    #[derive(Serialize, Deserialize)]
    struct Unique;
    impl Clone for Unique {
        fn clone(&self) -> Self {
            panic!("in a clone");
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (schema, path) = (Schema::new().component::<Unique>("unique"), folder.path().join("auto.sav"));
    let (mut autosave, mut world) = (Autosave::new(&schema, &path).unwrap(), World::new());
    world.spawn((Unique,));
    assert!(catch_unwind(AssertUnwindSafe(|| autosave.save(&world))).is_err() && !autosave.is_saving());
    world.clear();
    assert!(autosave.save(&world).unwrap() && autosave.wait().is_ok() && path.exists());
}

#[test]
fn dropping_it_finishes_the_running_save() {
    for number in 0..10 {
        let (_folder, path, mut autosave) = start("auto.sav");
        autosave.save(&hooked(number, || ())).unwrap();
        drop(autosave);
        assert_eq!(saved_number(&path), number);
    }
}

#[test]
fn a_system_can_keep_it_in_a_local_resource() {
    let folder = tempfile::tempdir().unwrap();
    let (mut world, path) = (hooked(5, || ()), folder.path().join("auto.sav"));
    world.insert_resource(Autosave::new(&hooked_schema().local_resource::<Autosave>(), &path).unwrap());
    let save = |world: &mut World| {
        world.resource_scope(|world, autosave: &mut Autosave| assert!(autosave.save(world).unwrap()));
    };
    Schedule::new().add(save).run(&mut world).unwrap();
    drop(world);
    assert_eq!(saved_number(&path), 5);
}
