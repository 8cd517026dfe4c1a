//! Components that are defined at run time. `tests/model/mods.rs` plays them beside Rust types.

use crate::game::assert_says;
use crate::text_formats::{FORMATS, Format};
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{Data, Error, Limits, prelude::*};
use std::collections::BTreeMap;

fn defining(shape: &str) -> Schema {
    let mut schema = Schema::new();
    schema.define("it", 1, shape).unwrap();
    schema
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Job {
    Idle,
    Haul(Entity, u8),
    Build { at: (i16, i16), name: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Plan {
    jobs: Vec<Job>,
    walls: BTreeMap<(i8, i8), bool>,
    done: (),
}

const PLAN: &str = "{jobs:[<Idle:()|Haul:(entity,u8)|Build:{at:(i16,i16),name:option<str>}>],walls:map<(i8,i8),bool>,done:()}";

fn planned(walls: &[(i8, i8)]) -> (Plan, Vec<u8>) {
    let (mut world, build) = (World::new(), |name| Job::Build { at: (-1, 2), name });
    let log = world.spawn(());
    let jobs = vec![Job::Idle, Job::Haul(log, 3), build(None), build(Some("hut".into()))];
    let plan = Plan { jobs, walls: walls.iter().map(|&at| (at, true)).collect(), done: () };
    world.insert(log, (plan.clone(),)).unwrap();
    (plan, Schema::new().component::<Plan>("it").save(&world).unwrap())
}

#[test]
fn every_text_format_gives_it_back_and_all_but_ron_share_it_with_a_rust_type() {
    let (native, defined) = (|| Schema::new().component::<Plan>("it"), || defining(PLAN));
    for (_, save) in [planned(&[]), planned(&[(1, 1), (-1, 0)])] {
        for format in FORMATS {
            let [theirs, ours] = [native(), defined()].map(|schema| format.write(&schema, &save).unwrap());
            assert!(!String::from_utf8_lossy(&ours).contains("@hex"), "{format:?}");
            assert_eq!(format.read(defined(), &ours), Ok(save.clone()), "{format:?}");
            if !matches!(format, Format::Ron | Format::NamedRon) {
                assert_eq!(format.read(native(), &ours), Ok(save.clone()), "{format:?}");
                assert_eq!(format.read(defined(), &theirs), Ok(save.clone()), "{format:?}");
            }
            assert!(format != Format::Json || ours == theirs);
        }
    }
}

#[test]
fn in_a_format_with_no_names_it_has_the_bytes_of_a_rust_type() {
    let ((plan, save), schema, mut world) = (planned(&[(1, 1)]), defining(PLAN), World::new());
    schema.load(&mut world, &save).unwrap();
    let (log, config) = (world.query::<Entity>().iter().next().unwrap(), bincode::config::standard());
    let bytes =
        bincode::serde::encode_to_vec(schema.get(&world, log, "it").unwrap().unwrap(), config).unwrap();
    assert_eq!(bytes, bincode::serde::encode_to_vec(plan, config).unwrap());
    let mut decoder = bincode::serde::BorrowedSerdeDecoder::from_slice(&bytes, config, ());
    schema.set(&mut world, log, "it", decoder.as_deserializer()).unwrap();
    assert_eq!(schema.save(&world).unwrap(), save);
}

#[test]
fn a_shape_may_be_typed_with_spaces_line_breaks_and_a_last_separator() {
    let typed = "\u{feff}{\r\n\tmax hp : u32 ,\r\n  by: option< entity >,\n  job: < Idle: ( ) | Go/Walk: [ i8 ] | >,\n}\n";
    assert_eq!(
        defining(typed).types().next().unwrap().shape,
        "{max hp:u32,by:option<entity>,job:<Idle:()|Go/Walk:[i8]>}"
    );
}

#[test]
fn a_bad_shape_or_name_is_refused_with_its_cause_and_the_schema_stays_usable() {
    let mut schema = Schema::new().component::<u8>("hp").dropped("old");
    let many = |item: &str, count: usize| format!("({})", vec![item; count].join(","));
    for (shape, words) in [
        ("", "at its end"),
        ("int", "expected one of bool"),
        ("{dmg:i32", "expected `,` or `}`"),
        ("{dmg i32}", "expected a name, and then `:`"),
        ("{dmg,by:i32}", "character 5"),
        ("{:i32}", "expected a name"),
        ("{a:u8,b/a:u8}", "`a` is there twice"),
        ("{a\u{1b}:u8}", "\\u{1b}"),
        ("u8 u8", "expected the end"),
        ("map<u8>", "expected `,`"),
        ("[any]", "whole shape"),
        ("{start:^1}", "without end"),
        ("[^2]", "number of levels"),
        ("[^0]", "number of levels"),
        (&"[".repeat(1_000_000), "256 levels"),
        (&many("u8", 70_000), "65536 parts"),
        (&many("()", 300), "hold no data"),
        (&" ".repeat(5_000_000), "longer than"),
    ] {
        let error = schema.define("it", 1, shape).unwrap_err();
        assert!(matches!(error, Error::InvalidShape { .. }) && error.to_string().len() < 400);
        assert_says(error, &["`it`", words]);
    }
    for (name, version, words) in [
        ("", 1, "empty"),
        ("a@2", 1, "`@`"),
        ("a\nb", 1, "`a\\nb`"),
        (&"x".repeat(100_000), 1, "1024 bytes"),
        ("it", 0, "version 0"),
        ("hp", 1, "both"),
        ("old", 1, "dropped"),
    ] {
        let error = schema.define(name, version, "u8").unwrap_err();
        assert!(matches!(error, Error::InvalidSchema { .. }) && error.to_string().len() < 400);
        assert_says(error, &[words]);
    }
    schema.define("it", 1, "{a:u8}").unwrap();
    schema.define("it", 1, "{ a: u8 }").unwrap();
    assert_says(schema.define("it", 1, "{a:u16}").unwrap_err(), &["{a:u8}", "{a:u16}"]);
    assert_says(schema.define("it", 2, "{a:u8}").unwrap_err(), &["version 1", "version 2"]);
    assert!(schema.types().map(|it| it.name).eq(["hp", "it"]) && schema.validate().is_ok());
}

#[test]
fn a_bad_value_names_its_place_and_changes_nothing() {
    let (schema, mut world) =
        (defining("{dmg:u8,jobs:[<Idle:()|Go:(i8,i8)>],by:option<entity>}"), World::new());
    let unit = world.spawn(());
    schema.set(&mut world, unit, "it", json!({ "jobs": ["Idle"], "dmg": 1 })).unwrap();
    let before = schema.save(&world).unwrap();
    for (value, words) in [
        (json!({ "dmg": 256, "jobs": [] }), &["at `dmg`", "256"][..]),
        (json!({ "jobs": [] }), &["missing field `dmg`"]),
        (json!({ "dmg": 1, "jobs": [], "dgm": 1 }), &["unknown field `dgm`", "`dmg`, `jobs`, `by`"]),
        (json!({ "dmg": 1, "jobs": ["Idle", "Fly"] }), &["at `jobs[1]`", "unknown variant `Fly`"]),
        (json!({ "dmg": 1, "jobs": ["Go"] }), &["`Go` needs a value"]),
        (json!({ "dmg": 1, "jobs": [{ "Go": [1] }] }), &["at `jobs[0].Go`", "a list of 2"]),
        (json!({ "dmg": 1, "jobs": [{ "Go": [1, 2, 3] }] }), &["at `jobs[0].Go`"]),
        (json!({ "dmg": 1, "jobs": [{ "Go": [1, 2], "Idle": null }] }), &["several variants"]),
        (json!({ "dmg": 1, "jobs": [], "by": "0v0" }), &["at `by`", "handle"]),
        (json!("poison"), &["a map with the fields"]),
    ] {
        assert_says(schema.set(&mut world, unit, "it", value).unwrap_err(), words);
    }
    assert_eq!(schema.save(&world).unwrap(), before);
}

#[test]
fn an_edit_sorts_maps_as_a_btree_map_would() {
    let (schema, mut world) = (defining("map<(i8,str),u8>"), World::new());
    let unit = world.spawn(());
    let entries = [((1, "b"), 1), ((-1, "z"), 2), ((1, "ab"), 3), ((1, "b"), 4), ((1, ""), 5)];
    let key =
        |number: i8, text: &str| Data::List(vec![Data::Integer(number.into()), Data::Text(text.into())]);
    let data =
        Data::Map(entries.map(|((a, b), value): (_, u8)| (key(a, b), Data::Integer(value.into()))).to_vec());
    schema.set(&mut world, unit, "it", &data).unwrap();

    type Map = BTreeMap<(i8, String), u8>;
    let mut typed = World::new();
    let unit = typed.spawn(());
    typed.insert(unit, (Map::from_iter(entries.map(|((a, b), value)| ((a, b.into()), value))),)).unwrap();
    assert_eq!(schema.save(&world).unwrap(), Schema::new().component::<Map>("it").save(&typed).unwrap());
}

/// Test threads have a stack of 2 MiB, and a debug build uses the most of it.
#[test]
fn the_deepest_values_fit_the_stack_and_deeper_ones_are_refused() {
    let field = |inner| Data::Map(vec![(Data::Text("a".into()), inner)]);
    let chain = |links: usize, wrap: &dyn Fn(Data) -> Data| {
        (0..links).fold(Data::List(vec![]), |inner, _| wrap(inner))
    };
    let thick = format!("[{}^159{}]", "{a:".repeat(158), "}".repeat(158));
    let cases: [(&str, &dyn Fn(Data) -> Data, usize); 3] = [
        ("[^1]", &|inner| Data::List(vec![inner]), 127),
        ("[{a:{a:^3}}]", &|inner| Data::List(vec![field(field(inner))]), 53),
        (&thick, &|inner| Data::List(vec![(0..158).fold(inner, |inner, _| field(inner))]), 1),
    ];
    for (shape, wrap, links) in cases {
        let (schema, mut world) = (defining(shape), World::new());
        let unit = world.spawn(());
        assert_says(
            schema.set(&mut world, unit, "it", &chain(links + 1, wrap)).unwrap_err(),
            &["`Limits::depth`"],
        );
        schema.set(&mut world, unit, "it", &chain(links, wrap)).unwrap();
        assert!(schema.get(&world, unit, "it").unwrap().unwrap().to_data().unwrap() == chain(links, wrap));
        let save = schema.save(&world).unwrap();
        schema.clone().version("it", 2).migration_by_name("it", 1).load(&mut world, &save).unwrap();
        assert_eq!(
            Format::Json.read(schema.clone(), Format::Json.write(&schema, &save).unwrap()),
            Ok(save.clone())
        );
        let shallow = schema.limits({
            let mut limits = Limits::default();
            limits.depth = 1;
            limits
        });
        assert!(matches!(shallow.load(&mut world, &save), Err(Error::LimitExceeded { limit: "depth", .. })));
    }
}

#[test]
fn diffs_reports_and_errors_call_it_by_its_name() {
    let (schema, mut worlds) = (defining("u8"), [World::new(), World::new()]);
    for (world, value) in worlds.iter_mut().zip(1..) {
        let unit = world.spawn(());
        schema.set(world, unit, "it", json!(value)).unwrap();
    }
    assert_eq!(schema.diff(&worlds[0], &worlds[1]).unwrap()[0].to_string(), "entity 1v1 differs in `it`");
    assert!(worlds[0].memory_report().entries().iter().any(|entry| entry.name == "(it)" && entry.len == 1));
    // A schema that gives the name another shape must not read these bytes.
    for other in [Schema::new(), defining("i8")] {
        assert_says(other.save(&worlds[0]).unwrap_err(), &["`it` is not in the schema", "`define`"]);
    }
    assert!(matches!(
        defining("i8").load(&mut World::new(), &schema.save(&worlds[0]).unwrap()),
        Err(Error::ShapeChanged { .. })
    ));
    assert_eq!(defining("u8").checksum(&worlds[0]).unwrap(), schema.checksum(&worlds[0]).unwrap());
}

#[test]
fn the_deepest_value_of_a_rust_type_can_be_adopted_shown_and_written_as_text() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Link {
        next: (Option<Box<Link>>,),
    }
    let (mut world, mut schema) = (World::new(), Schema::new());
    let last = Link { next: (None,) };
    let unit = world.spawn(((0..127).fold(last, |inner, _| Link { next: (Some(Box::new(inner)),) }),));
    let save = Schema::new().component::<Link>("it").save(&world).unwrap();
    schema.adopt(&save).unwrap();
    schema.load(&mut world, &save).unwrap();
    schema.get(&world, unit, "it").unwrap().unwrap().to_data().unwrap();
    for format in FORMATS {
        assert_eq!(format.read(schema.clone(), format.write(&schema, &save).unwrap()), Ok(save.clone()));
    }
}
