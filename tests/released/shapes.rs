//! Values of every odd shape, in saves, scenes, texts and deltas.

use crate::conversions::{sections_without, upgraded};
use crate::formats::*;
use crate::game::entity;
use crate::pinned::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use slotworld::prelude::*;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::{fmt, net::Ipv4Addr, num::NonZero, ops::Range, time::Duration};
use uuid::Uuid;

const SAVE: Golden = golden!("shapes.sav");
const TEXTS: [Golden; 6] = texts!("shapes");
const NAMED_RON: Golden = golden!("shapes.named-ron");
const SCENE: Golden = golden!("shapes-scene.sav");

/// `Hidden` has unseen parts, so it is tagged, where the release stored it as plain. The digests here of worlds that
/// have one are therefore not the release's. Those are in its deltas, which are checked against them as they are
/// applied.
const DIGEST: u64 = 0x47d6_91f2_859b_aab0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Unit;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Empty {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct EmptyTuple();

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Newtype(i16);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Structs {
    unit: Unit,
    empty: Empty,
    empty_tuple: EmptyTuple,
    newtype: Newtype,
    single: (u8,),
    array: [u8; 2],
    no_array: [u8; 0],
    #[serde(alias = "before")]
    aliased: bool,
    #[serde(skip)]
    skipped: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Scalars((u8, u16, u32, u64), (i8, i16, i32, i64), (f32, f64, f64), [char; 3], String, Bytes);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Form {
    Unit,
    Newtype(u8),
    Tuple(u8, bool),
    Struct { x: i8 },
    EmptyTuple(),
    EmptyStruct {},
    OfUnit(()),
}

/// TOML cannot leave a `None` out of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lists {
    absent: Option<u8>,
    holes: Vec<Option<u8>>,
    nested: Vec<VecDeque<BTreeSet<u8>>>,
    units: Vec<()>,
    forms: Vec<Form>,
}

/// Most formats cannot tell these from `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Options([Option<Option<u8>>; 3], Option<()>);

/// JSON can spell these keys as strings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PlainKeys(BTreeMap<i8, BTreeMap<String, u8>>, BTreeMap<bool, ()>, BTreeMap<char, u8>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OddKeys(BTreeMap<(i8, i8), u8>, BTreeMap<Form, u8>, BTreeMap<Vec<u8>, u8>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Leaf(Entity),
    Wrap(Box<Tree>),
    Fork { branches: Vec<Tree> },
}

/// They are compared by their bits, since a NaN equals nothing and the two zeros equal each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Floats([f32; 4], [f64; 3]);

impl PartialEq for Floats {
    fn eq(&self, other: &Self) -> bool {
        let bits = |it: &Self| (it.0.map(f32::to_bits), it.1.map(f64::to_bits));
        bits(self) == bits(other)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Links {
    live: Entity,
    dead: Entity,
    dangling: Entity,
    maybe: Option<Entity>,
    keys: BTreeMap<Entity, Entity>,
    handle: Handle<char>,
    pool: PoolId,
}

/// Several of these have one form for people and another for machines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Foreign(Uuid, NonZero<u16>, Ipv4Addr, Duration, Range<u8>, Result<u8, String>, glam::Vec2);

/// It refuses every made-up value, and so hides what follows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u16", into = "u16")]
struct Year(u16);

impl From<Year> for u16 {
    fn from(year: Year) -> Self {
        year.0
    }
}

impl TryFrom<u16> for Year {
    type Error = &'static str;

    fn try_from(year: u16) -> Result<Self, Self::Error> {
        if year > 1900 { Ok(Self(year)) } else { Err("too early") }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hidden {
    by_id: BTreeMap<Uuid, (NonZero<u8>, Entity)>,
    by_year: BTreeMap<Year, Newtype>,
    never_shown: BTreeMap<Year, bool>,
}

/// It uses serde's own form for bytes, which a `Vec<u8>` does not.
#[derive(Clone, Debug, PartialEq)]
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_byte_buf(Self(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Bytes {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.to_vec()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(byte) = list.next_element()? {
            self.0.push(byte);
        }
        Ok(self)
    }
}

/// A run-time type with each compound shape, and a value of it in JSON.
const DEFINED: (&str, &str) = (
    "{by:entity,jobs:[<Idle:()|Go:(i8,f32)|Say:{text:option<str>}>],cost:map<u8,char>,more:[^2]}",
    r#"{"by":"1v1","jobs":["Idle",{"Go":[-1,0.5]},{"Say":{"text":"hi"}}],"cost":{"2":"x"},"more":[{"by":"2v1","jobs":[],"cost":{},"more":[]}]}"#,
);

fn schema() -> Schema {
    let mut schema = Schema::new()
        .component::<Unit>("unit")
        .component::<Structs>("structs")
        .component::<Scalars>("scalars")
        .component::<Lists>("lists")
        .component::<Options>("options")
        .component::<PlainKeys>("plain_keys")
        .component::<OddKeys>("odd_keys")
        .component::<Tree>("tree")
        .component::<Floats>("floats")
        .component::<Links>("links")
        .component::<Foreign>("foreign")
        .component::<Hidden>("hidden");
    schema.define("defined", 1, DEFINED.0).unwrap();
    schema
}

fn plain() -> (Unit, Structs, Scalars, Lists, Options, PlainKeys, OddKeys, Floats, Foreign) {
    let forms = vec![
        Form::Unit,
        Form::Newtype(1),
        Form::Tuple(2, true),
        Form::Struct { x: -3 },
        Form::EmptyTuple(),
        Form::EmptyStruct {},
        Form::OfUnit(()),
    ];
    let odd_keys = OddKeys(
        [((-1, 2), 3)].into(),
        forms.iter().cloned().zip(0..4).collect(),
        [(vec![], 0), (vec![1], 1)].into(),
    );
    (
        Unit,
        Structs {
            unit: Unit,
            empty: Empty {},
            empty_tuple: EmptyTuple(),
            newtype: Newtype(-7),
            single: (1,),
            array: [2, 3],
            no_array: [],
            aliased: true,
            skipped: 0,
        },
        Scalars(
            (u8::MAX, u16::MAX, u32::MAX, u64::MAX),
            (i8::MIN, i16::MIN, i32::MIN, i64::MIN),
            (0.1, -0.0, 5e-324),
            ['\0', 'é', '🦀'],
            "\"quoted\"\\\r\n日本".into(),
            Bytes(vec![0, 128, 255]),
        ),
        Lists {
            absent: None,
            holes: vec![Some(1), None],
            nested: vec![[].into(), [[].into(), [2, 1].into()].into()],
            units: vec![(); 2],
            forms,
        },
        Options([None, Some(None), Some(Some(1))], Some(())),
        PlainKeys(
            [(-1, [(String::new(), 1), ("a.b".into(), 2)].into()), (2, [].into())].into(),
            [(true, ())].into(),
            [('k', 3)].into(),
        ),
        odd_keys,
        Floats(
            [f32::from_bits(0x7fc0_1234), f32::INFINITY, f32::NEG_INFINITY, -0.0],
            [f64::from_bits(0xfff8_0000_0000_0001), f64::NEG_INFINITY, f64::MAX],
        ),
        Foreign(
            Uuid::from_u128(0x0123_4567_89ab_cdef_0011_2233_4455_6677),
            NonZero::new(9).unwrap(),
            Ipv4Addr::new(192, 0, 2, 1),
            Duration::new(3, 4),
            1..5,
            Err("no".into()),
            glam::Vec2::new(1.5, -2.0),
        ),
    )
}

/// The values that hold entities, which a merge has to change.
fn linked([a, b, dead]: [Entity; 3]) -> (Tree, Links, Hidden) {
    (
        Tree::Fork { branches: vec![Tree::Wrap(Box::new(Tree::Leaf(b))), Tree::Fork { branches: vec![] }] },
        Links {
            live: a,
            dead,
            dangling: Entity::DANGLING,
            maybe: Some(b),
            keys: [(a, b), (b, a)].into(),
            handle: Arena::new().insert('h'),
            pool: PoolId::new("bullets"),
        },
        Hidden {
            by_id: [(Uuid::from_u128(7), (NonZero::<u8>::MAX, a))].into(),
            by_year: [(Year(1999), Newtype(5))].into(),
            never_shown: [].into(),
        },
    )
}

fn cast() -> [Entity; 3] {
    [1, 2, 3].map(|index| entity(index, 1))
}

fn fill(world: &mut World) {
    let (a, _, dead) = (world.spawn(plain()), world.spawn(linked(cast())), world.spawn(()));
    world.despawn(dead);
    schema().set(world, a, "defined", &mut serde_json::Deserializer::from_str(DEFINED.1)).unwrap();
}

fn filled() -> World {
    let mut world = World::new();
    fill(&mut world);
    world
}

#[track_caller]
fn assert_values(world: &World, [a, b, dead]: [Entity; 3]) {
    macro_rules! assert_has {
        ($entity:expr, $values:expr, $($at:tt)*) => {
            let values = $values;
            $(assert_eq!(world.get($entity), Some(&values.$at));)*
        };
    }
    assert_has!(a, plain(), 0 1 2 3 4 5 6 7 8);
    assert_has!(b, linked([a, b, dead]), 0 1 2);
    let defined = serde_json::to_string(&schema().get(world, a, "defined").unwrap()).unwrap();
    assert_eq!(defined, DEFINED.1.replace("2v1", &b.to_string()).replace("1v1", &a.to_string()));
}

#[test]
fn saves_scenes_and_texts_hold_what_the_released_ones_do() {
    let save = schema().save(&filled()).unwrap();
    let scene = schema().save_entities(&filled(), cast().into_iter().take(2)).unwrap();
    for (today, file) in [(&save, SAVE), (&scene, SCENE)] {
        assert_eq!(sections_without(today, "hidden"), sections_without(&upgraded(file.bytes), "hidden"));
    }
    assert_spell(&schema(), &save, &[NAMED_RON]);
    assert_spell(&schema(), &save, &TEXTS);
}

#[test]
fn the_save_and_its_texts_open() {
    for file in [SAVE, NAMED_RON].into_iter().chain(TEXTS) {
        let (mut world, save) = (World::new(), save_in(&schema(), &file));
        schema().load(&mut world, &save).unwrap();
        assert_values(&world, cast());
        assert_digest(&schema(), &mut world, DIGEST);
        let today = schema().save(&filled()).unwrap();
        assert!(schema().save(&world).unwrap() == today, "{}", file.name);
        assert!(
            extension(&file) == "sav" || save == crate::conversions::without_set_up(&today),
            "{}",
            file.name
        );
    }
}

#[test]
fn a_merge_finds_the_entities_in_every_shape() {
    let mut world = World::new();
    world.spawn_batch([(Unit,), (Unit,), (Unit,)]);
    let map = schema().merge(&mut world, SCENE.bytes).unwrap();
    assert_eq!(cast().map(|it| map.get(it)), [Some(entity(5, 1)), Some(entity(4, 1)), None]);
    assert_values(&world, [entity(5, 1), entity(4, 1), entity(6, 1)]);
    assert!(!world.contains(entity(6, 1)));
    assert_digest(&schema(), &mut world, 0x61ab_dfac_2697_d975);
}

#[test]
fn the_whole_shapes_are_spelt_as_released() {
    let info = slotworld::inspect(&schema().save(&filled()).unwrap()).unwrap();
    let shapes: Vec<_> = info.types.iter().map(|it| format!("{} {}", it.name, it.shape)).collect();
    assert_lines(&shapes, "
        defined {by:entity,jobs:[<Idle:()|Go:(i8,f32)|Say:{text:option<str>}>],cost:map<u8,char>,more:[^2]}
        floats ((f32,f32,f32,f32),(f64,f64,f64))
        foreign ([u8],u16,(u8,u8,u8,u8),{secs:u64,nanos:u32},{start:u8,end:u8},<Ok:u8|Err:str>,(f32,f32))
        hidden {by_id:map<[u8],(u8,entity)>,by_year:map<u16,any>,never_shown:map<u16,any>}
        links {live:entity,dead:entity,dangling:entity,maybe:option<entity>,keys:map<entity,entity>,handle:handle,pool:u64}
        lists {absent:option<u8>,holes:[option<u8>],nested:[[[u8]]],units:[()],forms:[<Unit:()|Newtype:u8|Tuple:(u8,bool)|Struct:{x:i8}|EmptyTuple:()|EmptyStruct:{}|OfUnit:()>]}
        odd_keys (map<(i8,i8),u8>,map<<Unit:()|Newtype:u8|Tuple:(u8,bool)|Struct:{x:i8}|EmptyTuple:()|EmptyStruct:{}|OfUnit:()>,u8>,map<[u8],u8>)
        options ((option<option<u8>>,option<option<u8>>,option<option<u8>>),option<()>)
        plain_keys (map<i8,map<str,u8>>,map<bool,()>,map<char,u8>)
        scalars ((u8,u16,u32,u64),(i8,i16,i32,i64),(f32,f64,f64),(char,char,char),str,[u8])
        structs {unit:(),empty:{},empty_tuple:(),newtype:i16,single:(u8),array:(u8,u8),no_array:(),aliased/before:bool}
        tree <Leaf:entity|Wrap:^1|Fork:{branches:[^3]}>
        unit ()
        ");
}

/// It changes the lengths of values, a sign that `==` cannot see, and a part that no value had shown before.
fn alter(world: &mut World) {
    let [a, b, _] = cast();
    world.get_mut::<Floats>(a).unwrap().0[3] = 0.0;
    world.get_mut::<Lists>(a).unwrap().forms.reverse();
    world.get_mut::<Scalars>(a).unwrap().4.clear();
    *world.get_mut(b).unwrap() = Tree::Leaf(a);
    world.get_mut::<Hidden>(b).unwrap().never_shown.insert(Year(2001), true);
}

#[test]
fn the_released_chain_replays() {
    assert_chain_replays(|file, _| file.bytes.to_vec());
}

#[test]
fn todays_chain_replays_to_the_same_states() {
    assert_chain_replays(|_, today| today);
}

/// `choose` is given the release's delta and today's for each step.
fn assert_chain_replays(choose: fn(&Golden, Vec<u8>) -> Vec<u8>) {
    let (schema, mut world, mut replica) = (schema(), World::new(), World::new());
    let mut send = |file: Golden, step: &dyn Fn(&mut World), replica: &mut World, digest| {
        let mut base = captured(&schema, &world);
        step(&mut world);
        let chosen = choose(&file, delta(&schema, &mut base, &mut world));
        schema.apply_delta(replica, &chosen).expect(file.name);
        assert_digest(&schema, replica, digest);
        assert!(schema.save(replica).unwrap() == schema.save(&world).unwrap(), "{}", file.name);
    };
    let [a, b, _] = cast();
    send(golden!("shapes-add.delta"), &fill, &mut replica, DIGEST);
    assert_values(&replica, cast());
    send(golden!("shapes-change.delta"), &alter, &mut replica, 0x39a5_3704_f1d3_8f8b);
    assert_eq!((replica.get::<Floats>(a).unwrap().0[3].to_bits(), replica.get(b)), (0, Some(&Tree::Leaf(a))));
    assert_eq!(replica.get::<Hidden>(b).unwrap().never_shown, [(Year(2001), true)].into());
    send(golden!("shapes-remove.delta"), &World::clear, &mut replica, 0x119f_fa52_e8b9_ecb6);
    assert!(replica.is_empty());
    let rewind = |world: &mut World| schema.restore(world, &captured(&schema, &filled())).unwrap();
    send(golden!("shapes-back.delta"), &rewind, &mut replica, DIGEST);
    assert_values(&replica, cast());
}

/// They have files of their own, because RON refuses them without its feature `integer128`.
#[test]
fn integers_of_128_bits_keep_their_bytes_and_open() {
    const WIDE: ([u128; 2], [i128; 2]) = ([1, u128::MAX], [-1, i128::MIN]);
    let files = [
        golden!("wide.sav"),
        golden!("wide.json"),
        golden!("wide.toml"),
        golden!("wide.cbor"),
        golden!("wide.msgpack"),
    ];
    let (schema, mut world) = (Schema::new().resource::<([u128; 2], [i128; 2])>("wide"), World::new());
    world.insert_resource(WIDE);
    let save = schema.save(&world).unwrap();
    files[0].assert_upgrades_to(&save);
    assert_spell(&schema, &save, &files[1..]);
    for file in files {
        let mut world = World::new();
        schema.load(&mut world, &save_in(&schema, &file)).unwrap();
        assert_eq!(world.resource(), Some(&WIDE));
        assert_digest(&schema, &mut world, 0x0e28_707d_dbdb_7851);
    }
}
