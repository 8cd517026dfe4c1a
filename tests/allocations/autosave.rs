//! What an autosave costs the frame.

use crate::counter::{allocations_in, assert_no_allocation};
use crate::game::{self, Pos};
use slotworld::{Autosave, prelude::*};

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
