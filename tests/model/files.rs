//! Saves to a file, against the world that was saved.

use super::calls::Op;
use super::game::*;
use std::fs;

/// Saves twice to one path, so that the second save replaces the first, and loads each into one world.
pub fn check(ops: &[Op]) {
    let (schema, mut world, mut loaded) = (schema(), new_world(), new_world());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    let (early, late) = ops.split_at(ops.len() / 2);
    for part in [early, late] {
        part.iter().for_each(|op| drop(op.play(&mut world)));
        schema.save_file(&world, &path).unwrap();
        assert!(fs::read(&path).unwrap() == schema.save(&world).unwrap(), "the file is not the save");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a temporary file was left behind");
        schema.load_file(&mut loaded, &path).unwrap();
        assert_same(&schema, &loaded, &world);
    }

    let bytes = fs::read(&path).unwrap();
    let kept = bytes.len() * ops.last().map_or(0, |op| usize::from(op.value)) / 256;
    fs::write(&path, &bytes[..kept]).unwrap();
    assert!(schema.load_file(&mut loaded, &path).is_err(), "a file that was cut short has loaded");
    assert_same(&schema, &loaded, &world);
}
