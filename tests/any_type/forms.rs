//! serde's attributes.

use crate::everywhere::assert_works_everywhere;
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use uuid::Uuid;

state! {
    pub struct Place { pub x: i32, pub y: i32 }

    #[serde(tag = "type")]
    enum Layer {
        Empty,
        Tiles { width: u32, data: Vec<u16> },
        At(Place),
        Remote { id: Uuid, host: IpAddr, port: Option<SocketAddr> },
        #[serde(other)]
        Unknown,
    }

    #[serde(tag = "type", content = "value")]
    enum Property { Unset, Int(i32), Point(f32, f32), File { path: String }, Id(Uuid), Maybe(Option<u8>) }

    #[serde(untagged)]
    enum Field {
        Nothing,
        Flag(bool),
        Level(u8),
        Int(i64),
        Float(f64),
        Host(IpAddr),
        Id(Uuid),
        Text(String),
        List(Vec<Field>),
    }

    enum Partly { Named(u8), Bare, #[serde(untagged)] Number(u8), #[serde(untagged)] Place(Place) }

    #[serde(tag = "kind", rename = "door")]
    struct Door { locked: bool }

    enum Enums { Internal(Layer), Adjacent(Property), Untagged(Field), Partly(Partly), Struct(Door) }
}

const ID: Uuid = Uuid::from_u128(0x0123_4567_89ab_cdef_0011_2233_4455_6677);

fn host() -> IpAddr {
    IpAddr::from([192, 0, 2, 1])
}

#[test]
fn every_spelling_of_an_enum_works() {
    assert_works_everywhere(|| {
        let layers = [
            Layer::Empty,
            Layer::Tiles { width: 2, data: vec![1, 300] },
            Layer::At(Place { x: -1, y: 2 }),
            Layer::Remote { id: ID, host: host(), port: "[2001:db8::1]:80".parse().ok() },
            Layer::Unknown,
        ];
        let properties = [
            Property::Unset,
            Property::Int(-3),
            Property::Point(0.1, 2.0),
            Property::File { path: "a.tmx".into() },
            Property::Id(ID),
            Property::Maybe(None),
        ];
        let fields = [
            Field::Nothing,
            Field::Flag(true),
            Field::Level(1),
            Field::Float(1.0),
            Field::List(vec![Field::Int(-1), Field::Host(host()), Field::Id(ID), Field::Text("door".into())]),
        ];
        let partly = [Partly::Named(1), Partly::Bare, Partly::Number(1), Partly::Place(Place { x: 0, y: 0 })];
        (layers.map(Enums::Internal).into_iter())
            .chain(properties.map(Enums::Adjacent))
            .chain(fields.map(Enums::Untagged))
            .chain(partly.map(Enums::Partly))
            .chain([Enums::Struct(Door { locked: true })])
            .collect()
    });
}

state! {
    enum Outline { Circle(f32), Box { wide: u8 }, Line(i8, i8) }
    struct Owner { id: Uuid, host: IpAddr }

    struct Object {
        number: u32,
        #[serde(flatten)]
        outline: Outline,
        #[serde(flatten)]
        place: Place,
        #[serde(flatten)]
        owner: Option<Owner>,
    }
    struct Open { number: u32, #[serde(flatten)] rest: BTreeMap<String, Value> }

    enum Loose { Object(Object), Open(Open), Json(Value) }
}

#[test]
fn flattened_fields_and_json_values_work() {
    assert_works_everywhere(|| {
        let object = |outline, owner| {
            Loose::Object(Object { number: 7, outline, place: Place { x: -1, y: 2 }, owner })
        };
        let rest = BTreeMap::from([("class".into(), json!("chest")), ("".into(), json!(null))]);
        let values = [
            json!(null),
            json!([]),
            json!({}),
            json!({ "loot": ["key", 3, -1, 0.1, 1.0, -0.0, 1e300, null, u64::MAX, i64::MIN], "locked": true }),
            // These look like the escapes of a text, or like handles.
            json!(["$set", "$null", "$text:", "$hex:00", "1v1", "inf", "NaN", { "$map": 1, "1v1": 2, "3": 3 }]),
            json!((0..40).fold(json!(1), |inner, _| json!([inner]))),
            json!("long ".repeat(300)),
        ];
        let others = [
            object(Outline::Circle(0.1), None),
            object(Outline::Box { wide: 3 }, Some(Owner { id: ID, host: host() })),
            object(Outline::Line(-1, 1), None),
            Loose::Open(Open { number: 7, rest }),
            Loose::Open(Open { number: 7, rest: BTreeMap::new() }),
        ];
        others.into_iter().chain(values.map(Loose::Json)).collect()
    });
}

fn is_seven(number: &u8) -> bool {
    *number == 7
}

fn seven() -> u8 {
    7
}

fn evens<S: Serializer>(numbers: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(numbers.iter().filter(|&number| number % 2 == 0))
}

state! {
    /// With either field left out, the bytes of the other would be the same.
    struct Sevens {
        #[serde(default = "seven", skip_serializing_if = "is_seven")]
        left: u8,
        #[serde(default = "seven", skip_serializing_if = "is_seven")]
        right: u8,
    }
    struct Tile { #[serde(default, skip_serializing_if = "Option::is_none")] tint: Option<u32>, id: u16 }
    struct Tail(u8, #[serde(default = "seven", skip_serializing_if = "is_seven")] u8);

    enum Skipping { Sevens(Sevens), Tile(Tile), Tails(Vec<Tail>), Evens(#[serde(serialize_with = "evens")] Vec<u8>) }
}

/// Some values of this type fit its shape and others do not, so they meet in one column.
#[test]
fn fields_that_are_sometimes_skipped_work() {
    assert_works_everywhere(|| {
        let sevens =
            [(1, 1), (7, 1), (1, 7), (7, 7)].map(|(left, right)| Skipping::Sevens(Sevens { left, right }));
        let tiles = [Some(0xff00ff), None].map(|tint| Skipping::Tile(Tile { tint, id: 1 }));
        let others = [
            Skipping::Tails(vec![Tail(1, 2)]),
            Skipping::Tails(vec![Tail(1, 7), Tail(2, 7)]),
            Skipping::Evens(vec![]),
            Skipping::Evens(vec![2; 200]),
        ];
        sevens.into_iter().chain(tiles).chain(others).collect()
    });
}

#[test]
fn a_list_works_in_which_only_a_later_element_skips_a_field() {
    assert_works_everywhere(|| [2, 7].map(|last| Skipping::Tails(vec![Tail(1, 2), Tail(3, last)])).into());
}

fn or_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(0))
}

state! {
    struct Unwritten { #[serde(default, skip_serializing)] cache: u8, hp: u8 }
    struct Unread { #[serde(skip_deserializing)] cache: u8, hp: u8 }
    /// It writes as many fields as it reads, but other ones.
    struct Crossed { #[serde(skip_deserializing)] shown: u8, hp: u8, #[serde(default, skip_serializing)] given: u8 }
    struct Lenient { #[serde(deserialize_with = "or_zero")] hp: u8, mana: u8 }

    #[allow(dead_code)]
    enum Lopsided {
        First(u8),
        #[serde(skip)]
        Loading(String),
        Idle,
        Walking,
        #[serde(skip)]
        Falling { speed: u8 },
        Hurt(u8),
        Healed(u8),
        Unwritten(Unwritten),
        Unread(Unread),
        Crossed(Crossed),
        Lenient(Lenient),
    }
}

#[test]
fn types_that_read_other_things_than_they_write_work() {
    assert_works_everywhere(|| {
        vec![
            Lopsided::First(1),
            Lopsided::Idle,
            Lopsided::Walking,
            Lopsided::Hurt(1),
            Lopsided::Healed(1),
            Lopsided::Unwritten(Unwritten { cache: 0, hp: 9 }),
            Lopsided::Unread(Unread { cache: 0, hp: 9 }),
            Lopsided::Crossed(Crossed { shown: 0, hp: 9, given: 0 }),
            Lopsided::Lenient(Lenient { hp: 0, mana: 1 }),
            Lopsided::Lenient(Lenient { hp: 1, mana: 0 }),
        ]
    });
}
