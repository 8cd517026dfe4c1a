//! Types whose `Serialize` and `Deserialize` are odd either work or fail to save.

use crate::game::assert_says;
use crate::odd::{Value, Year, holding, load, save, schema_of};
use serde::de::{DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use slotworld::prelude::*;
use std::collections::{HashMap, HashSet};
use std::{cell::RefCell, fmt};

/// Checks that the value cannot be saved, and that the save before it stays.
#[track_caller]
fn refused<T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static>(value: T, why: &str) {
    let folder = crate::files::scratch();
    let (schema, path) = (Schema::new().component::<T>("odd"), folder.path().join("game.sav"));
    let mut world = World::new();
    schema.save_file(&world, &path).unwrap();
    let before = std::fs::read(&path).unwrap();
    world.spawn((value,));
    assert_says(schema.save(&world).unwrap_err(), &["`odd`", std::any::type_name::<T>(), why]);
    assert_says(schema.save_file(&world, &path).unwrap_err(), &["`odd`", why]);
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn a_field_that_would_not_come_back_fails_to_save() {
    #[derive(Clone, Serialize, Deserialize)]
    struct WriteOnly {
        #[serde(skip_deserializing)]
        shield: u8,
    }
    #[derive(Clone, Serialize, Deserialize)]
    #[allow(dead_code)]
    struct ReadOnly {
        #[serde(skip_serializing)]
        shield: u8,
    }
    refused(WriteOnly { shield: 2 }, "does not read back");
    refused(ReadOnly { shield: 2 }, "missing field `shield`");
}

/// The encoder checks only what it has not met before, so the odd value comes after one that is plain.
#[test]
fn a_value_that_writes_another_shape_is_noticed_after_one_that_does_not() {
    fn check<T: Value + PartialEq + fmt::Debug>(values: [T; 2]) {
        let values = [vec![values[0].clone(); 9], values.to_vec()].concat();
        assert_eq!(load::<Vec<T>>(&save(values.clone())).unwrap(), values);
        let (schema, mut world) = (Schema::new().component::<T>("it"), World::new());
        for value in values.iter().cycle().take(32) {
            let unit = world.spawn((value.clone(),));
            let save = schema.save(&world).unwrap();
            schema.load(&mut world, &save).unwrap();
            assert_eq!(world.get(unit), Some(value));
        }
    }
    fn bare<S: Serializer>(value: &Option<u8>, out: S) -> Result<S::Ok, S::Error> {
        match value {
            Some(number) => out.serialize_u8(*number),
            None => out.serialize_none(),
        }
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Bare(#[serde(serialize_with = "bare")] Option<u8>);
    check([Bare(None), Bare(Some(0))]);

    #[derive(Clone, Debug, PartialEq, Deserialize)]
    struct Short {
        #[serde(default)]
        level: u8,
    }
    impl Serialize for Short {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            use serde::ser::SerializeStruct;
            let mut fields = out.serialize_struct("Short", usize::from(self.level > 0))?;
            (self.level > 0).then(|| fields.serialize_field("level", &self.level)).transpose()?;
            fields.end()
        }
    }
    check([Short { level: 1 }, Short { level: 0 }]);
}

#[test]
fn a_hash_map_behind_an_iterator_has_one_digest() {
    #[derive(Clone, Deserialize)]
    struct Stock(HashMap<u8, u8>);
    impl Serialize for Stock {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            out.collect_map(self.0.iter().map(|(&item, &count)| (item, count)))
        }
    }
    let saves = [(); 2].map(|()| save(Stock((0..50).zip(0..).collect())));
    assert_eq!(saves[0], saves[1]);
}

#[test]
fn a_shortened_tuple_struct_is_told_from_a_whole_one_of_its_length() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Vec2(u8, u8);
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Vec3(u8, u8, #[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>);
    #[derive(Clone, Serialize, Deserialize)]
    struct Both {
        flat: Vec2,
        deep: Vec3,
    }
    let (schema, mut world) = (Schema::new().component::<Both>("it"), World::new());
    let units = [Some(5), None].map(|z| world.spawn((Both { flat: Vec2(1, 2), deep: Vec3(3, 4, z) },)));
    let save = schema.save(&world).unwrap();
    schema.load(&mut world, &save).unwrap();
    assert_eq!(units.map(|unit| world.get::<Both>(unit).unwrap().deep.2), [Some(5), None]);
}

#[test]
fn hash_maps_skipped_fields_aliases_and_std_types_work() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Mixed {
        #[serde(alias = "bag")]
        items: HashMap<u32, String>,
        #[serde(skip)]
        cached: u8,
        time: std::time::Duration,
        pool: PoolId,
        result: Result<std::num::NonZeroU8, std::ops::Range<usize>>,
    }
    let items = (0..50).map(|n| (n, n.to_string())).collect();
    let value = Mixed {
        items,
        cached: 0,
        time: std::time::Duration::from_millis(1500),
        pool: PoolId::new("x"),
        result: Err(1..4),
    };
    let (schema, mut world) = (Schema::new().resource::<Mixed>("mixed"), World::new());
    world.insert_resource(value.clone());
    let mut later = World::new();
    schema.load(&mut later, &schema.save(&world).unwrap()).unwrap();
    assert_eq!(later.resource(), Some(&value));
}

#[test]
fn values_that_read_back_in_another_order_fail_to_save() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(from = "(u16, u16)")]
    struct Crossed(u16, u16);
    impl From<(u16, u16)> for Crossed {
        fn from((first, second): (u16, u16)) -> Self {
            Self(second, first)
        }
    }
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(from = "Vec<u8>")]
    struct Stack(Vec<u8>);
    impl From<Vec<u8>> for Stack {
        fn from(items: Vec<u8>) -> Self {
            Self(items.into_iter().rev().collect())
        }
    }
    let why = "does not read back";
    refused(Crossed(1, 2), why);
    refused(Stack(vec![1, 2, 3]), why);
    refused((0..30).map(|n| (Year(2000 + n), Crossed(n, 99))).collect::<HashMap<_, _>>(), why);
    refused((0..30).map(|n| (n, Stack(vec![n, 99]))).collect::<HashMap<_, _>>(), why);
    // The two rows have each other's bytes.
    refused(vec![Crossed(1, 2), Crossed(2, 1)], why);
}

#[test]
fn hash_maps_and_sets_save_at_any_depth_and_behind_a_list() {
    type Fixed = std::hash::BuildHasherDefault<std::hash::DefaultHasher>;
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(from = "Vec<(u8, u8)>", into = "Vec<(u8, u8)>")]
    struct Grid(HashMap<u8, u8, Fixed>);
    impl From<Vec<(u8, u8)>> for Grid {
        fn from(cells: Vec<(u8, u8)>) -> Self {
            Self(cells.into_iter().collect())
        }
    }
    impl From<Grid> for Vec<(u8, u8)> {
        fn from(grid: Grid) -> Self {
            grid.0.into_iter().collect()
        }
    }
    let set = |len: u16| (0..len).map(|n| format!("é{n}")).collect::<HashSet<_>>();
    let nested: HashMap<_, _> = (0..20).map(|n| (Year(2000 + n), vec![Some((set(n), 'é')), None])).collect();
    assert_eq!(nested, load(&save(nested.clone())).unwrap());
    let grids: Vec<_> = (0..200).map(|n| Grid((n / 2..n).map(|cell| (cell, n)).collect())).collect();
    assert_eq!(load::<Vec<Grid>>(&save(grids.clone())).unwrap(), grids);
    // The set beside each makes it tagged.
    for grid in grids {
        let tagged = (grid, set(2));
        assert_eq!(tagged, load(&save(tagged.clone())).unwrap());
    }
}

#[test]
fn a_size_hint_is_exact_or_absent() {
    #[derive(Clone, Serialize)]
    struct Checked<T>(Vec<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for Checked<T> {
        type Value = Self;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a sequence")
        }

        fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<Self, A::Error> {
            let hint = elements.size_hint();
            while let Some(element) = elements.next_element()? {
                self.0.push(element);
            }
            assert!(hint.is_none_or(|hint| hint == self.0.len()));
            Ok(self)
        }
    }
    impl<'de, T: Deserialize<'de>> Deserialize<'de> for Checked<T> {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_seq(Self(Vec::new()))
        }
    }
    for len in [0, 5, 32, 33, 1000] {
        save(Checked(vec![7_u8; len]));
        save(Checked(vec![(); len]));
    }
}

#[test]
fn a_collected_text_is_formatted_once_whatever_its_length() {
    struct Draining<'a>(RefCell<std::str::Chars<'a>>);
    impl fmt::Display for Draining<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0.borrow_mut().try_for_each(|letter| write!(f, "{letter}"))
        }
    }
    #[derive(Clone, Deserialize)]
    struct Streamed(String);
    impl Serialize for Streamed {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            out.collect_str(&Draining(RefCell::new(self.0.chars())))
        }
    }
    fn written<T: Value>(text: T) -> (Vec<u8>, u64) {
        let value = (1_u8, text, 2_u8);
        (save(value.clone()), schema_of::<(u8, T, u8)>().checksum(&holding(value)).unwrap())
    }
    for len in [0, 3, 1023, 1024, 1025, 9000] {
        assert_eq!(written(Streamed("ß".repeat(len))), written("ß".repeat(len)));
    }
}

#[test]
fn handles_read_back_from_tagged_and_untagged_enums_in_binary_formats() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Fire { at: Entity, sound: Handle<u8>, pool: PoolId },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Who(Entity),
        Count(u64),
    }
    let at = World::new().spawn(());
    let value =
        (Tagged::Fire { at, sound: Arena::new().insert(1), pool: PoolId::new("shots") }, Untagged::Who(at));
    let mut cbor = Vec::new();
    ciborium::into_writer(&value, &mut cbor).unwrap();
    assert_eq!(value, ciborium::from_reader(&cbor[..]).unwrap());
    assert_eq!(value, rmp_serde::from_slice(&rmp_serde::to_vec_named(&value).unwrap()).unwrap());
    assert_eq!(value, serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap());
    assert_eq!(Untagged::Count(at.to_bits()), serde_json::from_str(&at.to_bits().to_string()).unwrap());
}

#[test]
fn long_columns_come_back_though_a_late_value_needs_the_tagged_encoding() {
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    struct Purse {
        coins: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        debt: u32,
    }
    fn is_zero(number: &u32) -> bool {
        *number == 0
    }
    let schema = Schema::new().component::<[u16; 3]>("at").component::<Purse>("purse");
    let row = |at: u32| ([at as u16, 1, 2], Purse { coins: at, debt: at.abs_diff(70_000) });
    let (mut world, mut loaded) = (World::new(), World::new());
    world.spawn_batch((0..80_001).map(row));
    schema.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
    let rows = loaded.query::<(&[u16; 3], &Purse)>();
    assert!(rows.iter().map(|(at, purse)| (*at, *purse)).eq((0..80_001).map(row)));
}
