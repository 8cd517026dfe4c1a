//! The text form in each supported format, with the values that some of them cannot hold as they are.

use crate::game::*;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use slotworld::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    NamedRon,
    Toml,
    MessagePack,
    NamedMessagePack,
    Cbor,
}

use Format::*;

pub const FORMATS: [Format; 7] = [Json, Ron, NamedRon, Toml, MessagePack, NamedMessagePack, Cbor];

fn message<T>(result: Result<T, impl Display>) -> Result<T, String> {
    result.map_err(|error| error.to_string())
}

thread_local!(static CBOR_SCHEMA: RefCell<Schema> = RefCell::new(Schema::new()));

/// ciborium keeps its deserializer private, so a text is read through a type.
struct CborSave(Vec<u8>);

impl<'de> Deserialize<'de> for CborSave {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CBOR_SCHEMA.with_borrow(|schema| schema.from_text(deserializer).map(Self))
    }
}

impl Format {
    pub fn write(self, schema: &Schema, save: &[u8]) -> Result<Vec<u8>, String> {
        let (text, mut cbor) = (schema.to_text(save).unwrap(), Vec::new());
        let named = ron::ser::PrettyConfig::new().struct_names(true);
        match self {
            Json => message(serde_json::to_vec(&text)),
            Ron => message(ron::to_string(&text)).map(String::into_bytes),
            NamedRon => message(ron::ser::to_string_pretty(&text, named)).map(String::into_bytes),
            Toml => message(toml::to_string(&text)).map(String::into_bytes),
            MessagePack => message(rmp_serde::to_vec(&text)),
            NamedMessagePack => message(rmp_serde::to_vec_named(&text)),
            Cbor => message(ciborium::into_writer(&text, &mut cbor)).map(|()| cbor),
        }
    }

    pub fn read(self, schema: Schema, text: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
        let text = text.as_ref();
        match self {
            Json => message(schema.from_text(&mut serde_json::Deserializer::from_slice(text))),
            Ron | NamedRon => {
                let mut reader = ron::Deserializer::from_bytes(text).unwrap();
                message(schema.from_text(&mut reader).map_err(|error| reader.span_error(error)))
            }
            Toml => message(
                toml::Deserializer::parse(str::from_utf8(text).unwrap()).and_then(|it| schema.from_text(it)),
            ),
            MessagePack | NamedMessagePack => {
                message(schema.from_text(&mut rmp_serde::Deserializer::from_read_ref(text)))
            }
            Cbor => {
                CBOR_SCHEMA.set(schema);
                message(ciborium::from_reader(text)).map(|CborSave(save)| save)
            }
        }
    }

    /// Takes a world to text and back, and gives the text.
    #[track_caller]
    fn round_trip(self, schema: impl Fn() -> Schema, world: &World) -> String {
        let save = schema().save(world).unwrap();
        let text = self.write(&schema(), &save).unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let shown = String::from_utf8_lossy(&text).into_owned();
        assert_eq!(self.read(schema(), text), Ok(save), "{self:?}: {shown}");
        shown
    }
}

pub trait Saved: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Saved for T {}

fn one<T: Saved>() -> Schema {
    Schema::new().component::<T>("it")
}

fn holding<T: Saved>(value: T) -> World {
    let mut world = World::new();
    world.spawn((value,));
    world
}

/// Takes a component through every format, and checks that its key has this suffix in each.
#[track_caller]
fn assert_spelt<T: Saved>(value: T, suffix: &str) {
    let world = holding(value);
    for text in FORMATS.map(|format| format.round_trip(one::<T>, &world)) {
        assert_eq!(
            [DATA, TAGGED, HEX].into_iter().find(|it| text.contains(it)).unwrap_or(OWN),
            suffix,
            "{text}"
        );
    }
}

const OWN: &str = "";
const DATA: &str = "@data";
const TAGGED: &str = "@tagged";
const HEX: &str = "@hex";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    x: i8,
    y: i8,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Side {
    Top,
    Door(u8),
    Span(u8, u8),
    Wall { high: bool },
    Maybe(Option<u8>),
    Nothing(()),
}

fn keyed<K: Ord>(keys: impl IntoIterator<Item = K>) -> BTreeMap<K, u8> {
    keys.into_iter().zip(1..).collect()
}

#[test]
fn a_whole_world_goes_through_every_format() {
    for format in FORMATS {
        format.round_trip(schema, &played());
        format.round_trip(schema, &World::new());
    }
}

#[test]
fn keys_that_have_a_string_form_keep_it() {
    assert_spelt(keyed(['a', '"', 'é']), OWN);
    assert_spelt(keyed([false, true]), OWN);
    assert_spelt(keyed([-1_i64, 2, 3]), OWN);
    assert_spelt(keyed([Side::Top]), OWN);
    assert_spelt(keyed([entity(1, 1), entity(2, 2)]), OWN);
    assert_spelt(keyed([String::new(), "a.b c".into()]), OWN);
    assert_spelt(keyed::<Cell>([]), OWN);
}

#[test]
fn a_map_with_other_keys_is_a_list_where_keys_must_be_strings() {
    assert_spelt(keyed([(1, 2), (-3, 4)]), DATA);
    assert_spelt(keyed([Cell { x: 1, y: 2 }]), DATA);
    assert_spelt(keyed([vec![1_u8], vec![]]), DATA);
    assert_spelt(keyed([()]), DATA);
    assert_spelt(keyed([2, 10]), DATA);
    assert_spelt(keyed([Some(1)]), DATA);
    assert_spelt(keyed([None, Some(1)]), DATA);
    assert_spelt(keyed([Side::Top, Side::Door(1), Side::Span(1, 2), Side::Wall { high: true }]), DATA);
    assert_spelt(keyed([keyed([(1, 2)])]), DATA);
    assert_spelt(vec![Some((Burning, BTreeMap::from([("a".to_owned(), keyed([[1, 2]]))])))], DATA);
    assert_says(
        Json.round_trip(one::<BTreeMap<(i8, i8), u8>>, &holding(keyed([(1_i8, 2_i8)]))),
        &[r#""it@data":["$map",[1,2],1]"#],
    );
}

#[test]
fn a_hash_map_stays_readable_in_any_order() {
    type Tiles = HashMap<(u8, u8), u8>;
    let tiles: Tiles = (0..40).map(|n| ((n, 1), n)).collect();
    assert_spelt(tiles, TAGGED);
}

/// A map that keeps its order.
#[derive(Clone)]
struct Ordered<K>(Vec<(K, u8)>);

impl<K: Serialize> Serialize for Ordered<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de, K: Deserialize<'de>> Visitor<'de> for Ordered<K> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

impl<'de, K: Deserialize<'de>> Deserialize<'de> for Ordered<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

#[test]
fn a_map_keeps_an_order_of_its_own() {
    assert_spelt(Ordered(vec![('a', 1), ('b', 2)]), OWN);
    assert_spelt(Ordered(vec![('b', 1), ('a', 2)]), DATA);
    assert_spelt(Ordered(vec![('a', 1), ('a', 2)]), DATA);
}

#[test]
fn units_and_nones_survive_at_any_depth() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Aim {
        at: Option<u8>,
        mark: Burning,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Fuse {
        #[serde(default = "lit")]
        left: Option<u8>,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Lock {
        key: Option<u8>,
    }
    fn lit() -> Option<u8> {
        Some(3)
    }
    assert_spelt(Burning, OWN);
    assert_spelt(vec![((), Burning, Side::Nothing(()), [0_u8; 0])], DATA);
    assert_spelt(vec![Aim { at: None, mark: Burning }], DATA);
    assert_spelt(vec![Lock { key: None }], OWN);
    assert_spelt(None::<u8>, DATA);
    assert_spelt(vec![Some(1), None], DATA);
    assert_spelt(Side::Maybe(None), DATA);
    assert_spelt(BTreeMap::from([('a', None), ('b', Some(1))]), DATA);
    assert_spelt(Fuse { left: None }, DATA);
    assert_spelt(Some(Burning), DATA);
}

#[test]
fn a_typed_marker_is_an_empty_table_or_true() {
    let read = |value| Toml.read(one::<Burning>(), format!("[[entities]]\ncomponents.it = {value}"));
    let expected = Json.read(one::<Burning>(), r#"{"entities": [{"components": {"it": null}}]}"#).unwrap();
    for value in ["{}", "true", "[]"] {
        assert_eq!(read(value).unwrap(), expected);
    }
    assert_says(read("false").unwrap_err(), &["`it`", "false"]);
    assert_says(read("{ heat = 1 }").unwrap_err(), &["`it`", "`heat`"]);
    assert_says(read("[1]").unwrap_err(), &["`it`", "too many"]);
}

#[test]
fn extreme_numbers_and_long_strings_survive() {
    assert_spelt((u64::MAX, i64::MIN, f64::MIN_POSITIVE, f32::MAX, -0.0_f32), OWN);
    // Read as an `f64` first, the digits of this number round to its neighbour.
    assert_spelt(7.038531e-26_f32, DATA);
    assert_spelt("\0'\"\n".repeat(2000), OWN);
    assert_spelt(("\0'\"\n".repeat(2000), std::ffi::CString::new([7; 5000]).unwrap()), DATA);
    assert_spelt((u128::MAX, i128::MIN, u64::MAX), DATA);
    assert_spelt((f32::NAN, ["$null", "$map", "1v1", "$text:"].map(String::from)), DATA);
    assert_spelt(vec![f32::NAN; 2000], DATA);
}

#[test]
fn a_writer_that_fails_keeps_the_kind_of_its_error() {
    let (schema, save) = (one::<String>(), one::<String>().save(&holding("x".repeat(500))).unwrap());
    let error = serde_json::to_writer(&mut [0; 200][..], &schema.to_text(&save).unwrap()).unwrap_err();
    assert!(error.is_io());
}

#[test]
fn a_type_whose_readable_form_loses_something_is_written_as_bytes() {
    #[derive(Clone, Deserialize)]
    struct Rounded(f32);
    impl Serialize for Rounded {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let value = if serializer.is_human_readable() { self.0.round() } else { self.0 };
            serializer.serialize_newtype_struct("Rounded", &value)
        }
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Spaced {
        #[serde(rename = "hit points")]
        hp: u8,
    }
    assert_spelt(Rounded(2.0), OWN);
    for format in FORMATS {
        let is_readable = matches!(format, Json | Ron | NamedRon | Toml);
        assert_eq!(format.round_trip(one::<Rounded>, &holding(Rounded(2.5))).contains(HEX), is_readable);
    }
    assert_spelt(Spaced { hp: 1 }, DATA);
    // RON would write a newtype, which this type does not read.
    assert_spelt(crate::odd::Year(1999), DATA);
}

#[derive(Clone, Serialize, Deserialize)]
enum Tree {
    Leaf,
    Boxed(Box<Tree>),
    Listed(Vec<Tree>),
    Forked(u8, Option<Box<Tree>>),
    Named { below: Box<Tree> },
}

/// It is tried as a component, a resource and an event.
#[test]
fn a_value_comes_back_from_every_depth_that_a_load_allows() {
    let steps: [fn(Tree) -> Tree; 4] = [
        |tree| Tree::Boxed(tree.into()),
        |tree| Tree::Listed(vec![tree]),
        |tree| Tree::Forked(0, Some(tree.into())),
        |tree| Tree::Named { below: tree.into() },
    ];
    let roles: [(fn() -> Schema, fn(&mut World, Tree)); 3] = [
        (one::<Tree>, |world, tree| _ = world.spawn((tree,))),
        (|| Schema::new().resource::<Tree>("it"), |world, tree| _ = world.insert_resource(tree)),
        (|| Schema::new().event::<Tree>("it"), |world, tree| world.send(tree)),
    ];
    let check = move |step: fn(Tree) -> Tree, (schema, add): (fn() -> Schema, fn(&mut World, Tree))| {
        let holding = |tree| {
            let mut world = World::new();
            add(&mut world, tree);
            world
        };
        for tree in std::iter::successors(Some(Tree::Leaf), |tree| Some(step(tree.clone()))) {
            let world = holding(tree.clone());
            if schema().load(&mut World::new(), &schema().save(&world).unwrap()).is_err() {
                break;
            }
            FORMATS.into_iter().for_each(|format| _ = format.round_trip(schema, &world));
        }
    };
    let all = move || {
        steps.into_iter().for_each(|step| check(step, roles[0]));
        roles[1..].iter().for_each(|&role| check(steps[1], role));
    };
    // The frames of a debug build are large.
    std::thread::Builder::new().stack_size(64 << 20).spawn(all).unwrap().join().unwrap();
}

#[test]
fn a_deep_tagged_value_comes_back_and_a_deeper_text_is_refused() {
    use serde_json::{Value, json};
    let nest = |levels| {
        (0..levels).fold(json!(1), |inner, n| if n % 2 == 0 { json!([inner]) } else { json!({ "a": inner }) })
    };
    [47, 48, 49, 128].into_iter().for_each(|levels| assert_spelt(nest(levels), TAGGED));
    let mut shaped = Schema::new();
    shaped.define("it", 1, "[{a:^2}]").unwrap();
    for (schema, levels) in [(one::<Value>(), 129), (one::<Value>(), 401), (shaped, 401)] {
        for key in ["it", "it@tagged", "it@data"] {
            let text = json!({ "entities": [{ "components": { key: nest(levels) } }] });
            assert_says(schema.from_text(text).unwrap_err(), &["`Limits::depth`"]);
        }
    }
}

#[test]
fn the_golden_spellings_are_read() {
    type Tiles = BTreeMap<(i8, i8), Side>;
    let schema = || {
        let schema = Schema::new().component::<Tiles>("tiles").version("tiles", 2);
        schema.component::<Vec<Option<u8>>>("bag").component::<Burning>("burning")
    };
    let mut world = World::new();
    world.spawn((
        Tiles::from([((0, 1), Side::Top), ((2, -3), Side::Door(4))]),
        vec![Some(7_u8), None],
        Burning,
    ));
    for (format, golden) in [
        (Json, include_str!("../golden/v1-spellings.json")),
        (Toml, include_str!("../golden/v1-spellings.toml")),
    ] {
        assert_eq!(
            format.read(schema(), golden),
            Ok(crate::raw::without_set_up(&schema().save(&world).unwrap()))
        );
    }
}

#[test]
fn a_typing_mistake_gives_its_cause_its_entity_its_field_and_its_line() {
    let json =
        |entity: &str| Json.read(schema(), format!("{{\"entities\": [{{\"id\": \"1v1\"}},\n{entity}\n\n]}}"));
    let with = |values: &str| json(&format!("{{\"id\": \"2v1\", \"components\": {{{values}\n\n}}}}"));
    let toml =
        |value: &str| Toml.read(schema(), format!("[[entities]]\n[[entities]]\nid = \"2v1\"\n{value}\n\n"));
    let mistakes: [(_, &[&str]); 13] = [
        (Ron.read(schema(), "[]"), &["a world with `entities`"]),
        (
            Json.read(
                one::<BTreeMap<Cell, u8>>(),
                r#"{"entities": [{"components": {"it@pairs": [[1, 2]]}}]}"#,
            ),
            &["`it@pairs`", "no value"],
        ),
        (Ron.read(schema(), "(entities: [],\nslots: 7)"), &["2:", "`slots`", "`count`"]),
        (Ron.read(schema(), "(entities: [], slots: (cuont: 1))"), &["`slots`", "`cuont`", "`count`"]),
        (Ron.read(schema(), "(entities: [], pools: [(name: \"a\")])"), &["pools[0]", "`limit`"]),
        (Json.read(schema(), r#"{"format": 0, "entities": []}"#), &["`format`", "no format 0", "write 2"]),
        (with(r#""pos": [1, 2, 3]"#), &["entities[1] (2v1)", "`pos`", "too many", "expected 2", "line 2"]),
        (
            with("\"pos\": {\"x\": 1, \"z\": 2,\n\"y\": 3\n}"),
            &["(2v1)", "`pos`", "unknown field `z`", "line 2"],
        ),
        (with(r#""links": {"leader": "1v1", "squad": ["1v1", 5]}"#), &["`links`, at `squad[1]`", "line 2"]),
        (json(r#"{"id": "1v2"}"#), &["entities[1]", "`id`", "1v2 is listed twice", "line 2"]),
        (json(r#"{"id": "2v1", "lifetime": "9"}"#), &["entities[1] (2v1), `lifetime`", "line 2"]),
        (json(r#"{"id": "2v1", "children": ["3v1"]}"#), &["3v1", "not alive"]),
        (toml("components.pos = { x = 1, y = \"far\" }"), &["entities[1]", "`pos`, at `y`", "line 4"]),
    ];
    for (read, parts) in mistakes {
        let error = read.unwrap_err();
        assert_says(&error, parts);
        assert!(
            ["Text", "later slotworld", "trailing", "damaged save"].iter().all(|it| !error.contains(it)),
            "{error}"
        );
    }
}
