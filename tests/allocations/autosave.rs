//! What an autosave costs the frame.

use crate::counter::{allocations_in, assert_no_allocation};
use crate::game::{self, Pos};
use serde::{Deserialize, Serialize, Serializer};
use slotworld::{Autosave, prelude::*};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::yield_now;

/// The count covers the worker too, so it is compared with that of the same save made directly.
pub fn it_allocates_only_what_its_worker_needs_for_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let (schema, mut world, path) = (game::schema(), World::new(), folder.path().join("auto.sav"));
    world.spawn_batch((0..1000).map(|n| (Pos(n),)));
    let mut autosave = Autosave::new(&game::schema(), &path).unwrap();
    let mut in_background = || {
        assert!(autosave.save(&world).unwrap());
        autosave.wait().unwrap();
    };
    let directly = || schema.save_file(&world, &path).unwrap();
    in_background();
    directly();
    assert_eq!(allocations_in(in_background), allocations_in(directly));
    assert_no_allocation(|| assert!(autosave.poll().is_none() && !autosave.is_saving()));
}

/// The worker is held in the middle of a save, so whatever is counted comes from the game's thread.
pub fn a_request_while_it_is_busy_allocates_nothing() {
    static IS_SLOW: AtomicBool = AtomicBool::new(false);
    static IS_HELD: AtomicBool = AtomicBool::new(false);
    fn slowly<S: Serializer>(value: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        while IS_SLOW.load(SeqCst) {
            IS_HELD.store(true, SeqCst);
            yield_now();
        }
        value.serialize(serializer)
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Slow(#[serde(serialize_with = "slowly")] u8);

    let folder = tempfile::tempdir().unwrap();
    let (schema, mut world) = (game::schema().resource::<Slow>("slow"), World::new());
    let mut autosave = Autosave::new(&schema, folder.path().join("auto.sav")).unwrap();
    world.insert_resource(Slow(0));
    for level in [10, 1000] {
        world.spawn_batch((0..level).map(|n| (Pos(n),)));
        IS_HELD.store(false, SeqCst);
        IS_SLOW.store(true, SeqCst);
        autosave.save(&world).unwrap();
        while !IS_HELD.load(SeqCst) {
            yield_now();
        }
        let allocations = allocations_in(|| (0..3).for_each(|_| _ = autosave.save(&world).unwrap()));
        IS_SLOW.store(false, SeqCst);
        autosave.wait().unwrap();
        assert_eq!(allocations, 0);
    }
}
