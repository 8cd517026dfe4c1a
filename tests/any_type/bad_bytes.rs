//! Tagged bytes that are damaged, or nested too deeply.

use crate::everywhere::*;
use serde_json::{Value, json};
use slotworld::{Error, Limits, prelude::*, reseal};

const MARKER: &str = "marker";

/// A save of one value, and where the bytes of the string that starts with [`MARKER`] start in it.
fn save_of(value: Value) -> (Vec<u8>, usize) {
    let save = schema_of::<Value>().save(&holding(value).0).unwrap();
    let at = save.windows(MARKER.len()).position(|bytes| bytes == MARKER.as_bytes()).unwrap();
    (save, at)
}

/// Loads and merges a save with the type's code and without, and gives the errors. None may change the world.
fn refusals(save: &mut [u8]) -> Vec<Error> {
    reseal(save);
    let (good, typed) = (save_of(json!(MARKER)).0, schema_of::<Value>());
    let mut errors = Vec::new();
    for schema in [&typed, &adopting(&good)] {
        for merges in [false, true] {
            let mut world = loaded(schema, &good);
            let result =
                if merges { schema.merge(&mut world, save).map(drop) } else { schema.load(&mut world, save) };
            digest(schema, &mut world);
            let after = schema.save(&world).unwrap();
            if let Err(error) = result {
                assert!(after == good, "the world was changed before `{error}`");
                errors.push(error);
            }
        }
    }
    errors
}

#[test]
fn a_damaged_value_is_refused_by_its_types_name() {
    let (save, at) = save_of(json!([MARKER, 1]));
    // The list's tag and its length come before the string's tag.
    let (list, count, string) = (at - 3, at - 2, at - 1);
    for (place, byte, damage) in [
        (list, 0x3f, "an unknown tag"),
        (count, 0x7f, "a list that is longer than its bytes"),
        (string, 0x00, "the mark of a plain value inside a tagged one"),
        (string, 0x7f, "a string that is longer than its bytes"),
        (at, 0xff, "a string that is not UTF-8"),
    ] {
        let mut save = save.clone();
        save[place] = byte;
        let errors = refusals(&mut save);
        assert_eq!(errors.len(), 4, "{damage}: {errors:?}");
        errors.iter().for_each(|error| assert!(error.to_string().contains("`it`"), "{damage}: {error}"));
    }
}

#[test]
fn no_damage_to_a_value_panics_or_half_loads() {
    let (save, at) = save_of(json!([MARKER, { "a": -300, "b": 0.5 }, null, 70_000]));
    for place in at - 3..save.len() - 8 {
        for byte in (0..=0x1d).chain([0x40, 0x7f, 0x80, 0xff]) {
            let mut save = save.clone();
            save[place] = byte;
            refusals(&mut save);
        }
    }
}

#[test]
fn bytes_that_nest_without_end_are_past_the_limit_on_depth() {
    // A `Some`, a list of one, and a record of one whose key is the empty string.
    for level in [&[0x04][..], &[0x0a, 1], &[0x0d, 1, 0x40]] {
        // With its tag and three bytes of length, the string has room for whole levels and a null.
        let (mut save, at) = save_of(json!(MARKER.to_owned() + &" ".repeat(119_991)));
        let value = &mut save[at - 4..][..120_001];
        value.copy_from_slice(&[level.repeat(120_000 / level.len()), vec![0x01]].concat());
        let errors = refusals(&mut save);
        assert_eq!(errors.len(), 4, "{level:?}: {errors:?}");
        for error in errors {
            assert!(matches!(error, Error::LimitExceeded { .. }), "{level:?}: {error}");
            assert!(error.to_string().contains("depth"), "{level:?}: {error}");
        }
    }
}

#[test]
fn a_deep_value_saves_and_loads_once_the_limit_is_raised() {
    let deep = (0..140).fold(json!(MARKER), |inner, _| Value::Array(vec![inner]));
    let (mut save, _) = save_of(deep.clone());
    assert!(matches!(refusals(&mut save)[..], [Error::LimitExceeded { .. }, _, _, _]));

    let mut limits = Limits::default();
    limits.depth = 150;
    let world: World = loaded(&schema_of::<Value>().limits(limits), &save);
    assert!(world.query::<&Value>().iter().eq([&deep]));
}
