//! Random nests of serde's forms, with JSON as the oracle.

use crate::everywhere::*;
use crate::formats::FORMATS;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::Value;
use slotworld::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

state! {
    #[allow(dead_code)]
    enum Node {
        Unit,
        Bool(bool),
        Int(i64),
        Single(f32),
        Text(String),
        Entity(Entity),
        Maybe(Option<Box<Node>>),
        List(Vec<Node>),
        Sorted(BTreeMap<i8, Node>),
        Hashed(HashMap<String, Node>),
        Sparse(Box<Sparse>),
        Tail(Box<Node>, #[serde(default, skip_serializing_if = "Vec::is_empty")] Vec<Node>),
        Internal(Box<Internal>),
        Adjacent(Box<Adjacent>),
        Untagged(Box<Untagged>),
        Flat(Box<Flat>),
        #[serde(skip)]
        Skipped(u8),
        AfterSkipped(u8),
    }
    struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        left: Option<Node>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        right: Option<Node>,
    }
    #[serde(tag = "type")]
    enum Internal { Unit, Struct { node: Node }, Newtype(Sparse), Map(HashMap<String, Node>) }
    #[serde(tag = "t", content = "c")]
    enum Adjacent { Unit, Newtype(Option<Node>), Tuple(Node, Node), #[serde(untagged)] Other(Vec<Node>) }
    #[serde(untagged)]
    enum Untagged { Unit, Bool(bool), Byte(u8), Int(i64), Float(f64), Text(String), Pair(Node, Node), Node(Node) }
    struct Flat { #[serde(flatten)] sparse: Sparse, #[serde(flatten)] rest: BTreeMap<String, u8> }
}

/// The choices are few, so that values often differ in only one small part.
fn nodes() -> BoxedStrategy<Node> {
    let text = || {
        prop::sample::select(&["", "a", "1", "Unit", "1v1", "$null", "$set", "inf", "é\n"][..])
            .prop_map(String::from)
    };
    let int = || prop::sample::select(&[0, 1, -1, 127, 128, -129, 1 << 32 | 1, i64::MIN, i64::MAX][..]);
    let float = || prop::sample::select(&[0.0, -0.0, 1.0, 0.1, 0.1_f32 as f64, 1e-40, 1e30][..]);
    let scalar = prop_oneof![
        Just(Untagged::Unit).boxed(),
        any::<bool>().prop_map(Untagged::Bool).boxed(),
        (0..2_u8).prop_map(Untagged::Byte).boxed(),
        int().prop_map(|int| int.try_into().map_or(Untagged::Int(int), Untagged::Byte)).boxed(),
        float().prop_map(Untagged::Float).boxed(),
        text().prop_map(Untagged::Text).boxed(),
    ];
    let bare = vec![
        Node::Unit,
        Node::Bool(false),
        Node::Bool(true),
        Node::Entity(World::new().spawn(())),
        Node::Internal(Internal::Unit.into()),
        Node::Adjacent(Adjacent::Unit.into()),
        Node::AfterSkipped(1),
    ];
    let leaf = prop_oneof![
        prop::sample::select(bare).boxed(),
        int().prop_map(Node::Int).boxed(),
        float().prop_map(|float| Node::Single(float as f32)).boxed(),
        text().prop_map(Node::Text).boxed(),
        scalar.prop_map(|it| Node::Untagged(it.into())).boxed(),
    ];
    let branch = move |node: BoxedStrategy<Node>| {
        let parts = (0..16_u8, node.clone(), vec(node, 0..3), vec(text(), 2));
        let rest = btree_map(text(), 0..2_u8, 0..3);
        (parts, rest).prop_map(|((form, node, more, names), rest)| nest(form, node, more, names, rest))
    };
    leaf.prop_recursive(4, 24, 3, branch).boxed()
}

fn nest(form: u8, node: Node, more: Vec<Node>, names: Vec<String>, rest: BTreeMap<String, u8>) -> Node {
    let (first, second) = (more.first().cloned(), more.get(1).cloned());
    let sparse = Sparse { left: second, right: first.clone() };
    let hashed = names.into_iter().zip(more.clone()).collect();
    match form {
        0 => Node::Maybe(first.map(Box::new)),
        1 => Node::List(more),
        2 => Node::Sorted((-1..).zip(more).collect()),
        3 => Node::Hashed(hashed),
        4 => Node::Sparse(sparse.into()),
        5 => Node::Sparse(Sparse { left: first, right: None }.into()),
        6 => Node::Tail(node.into(), more),
        7 => Node::Internal(Internal::Struct { node }.into()),
        8 => Node::Internal(Internal::Newtype(sparse).into()),
        9 => Node::Internal(Internal::Map(hashed).into()),
        10 => Node::Adjacent(Adjacent::Newtype(first).into()),
        11 => Node::Adjacent(Adjacent::Tuple(node, first.unwrap_or(Node::Unit)).into()),
        12 => Node::Adjacent(Adjacent::Other(more).into()),
        13 => Node::Untagged(Untagged::Pair(node, first.unwrap_or(Node::Unit)).into()),
        14 => Node::Untagged(Untagged::Node(node).into()),
        _ => Node::Flat(Flat { sparse, rest }.into()),
    }
}

/// The value's JSON with sorted keys, and the value that JSON gives back, if that is an equal one.
fn through_json(node: &Node) -> Option<(String, Node)> {
    let json = serde_json::to_string(node).ok()?;
    let back = serde_json::from_str(&json).ok().filter(|back| back == node)?;
    let mut sorted: Value = serde_json::from_str(&json).ok()?;
    sorted.sort_all_objects();
    Some((sorted.to_string(), back))
}

#[test]
fn what_survives_json_survives_everything_and_has_a_digest_of_its_own() {
    let schema = schema_of::<Node>();
    let (digests, saves) = (RefCell::new(HashMap::new()), RefCell::new(HashMap::new()));
    let config = Config { cases: 600, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
    let result = runner.run(&(nodes(), 0..FORMATS.len()), |(node, format)| {
        let Some((json, twin)) = through_json(&node) else { return Err(TestCaseError::reject("not JSON")) };
        let (mut world, entity) = holding(node.clone());
        let (save, hash) = (schema.save(&world).unwrap(), digest(&schema, &mut world));
        assert_eq!(loaded(&schema, &save).get(entity), Some(&node));
        assert_eq!(digest(&schema, &mut holding(twin).0), hash);
        assert_eq!(digests.borrow_mut().entry(hash).or_insert(json.clone()), &json, "they share a digest");
        assert_eq!(
            saves.borrow_mut().entry(save.clone()).or_insert(json.clone()),
            &json,
            "they share a save"
        );

        let no_code = adopting(&save);
        assert_eq!(digest(&no_code, &mut loaded(&no_code, &save)), hash);
        for schema_of_text in [&schema, &no_code] {
            let mut later = loaded(&schema, &FORMATS[format].carry(&save, schema_of_text, schema_of_text));
            assert_eq!(later.get(entity), Some(&node));
            assert_eq!(digest(&schema, &mut later), hash);
        }

        let (mut replica, mut base, mut delta) = (holding(Node::Unit).0, Checkpoint::new(), Vec::new());
        schema.capture(&replica, &mut base).unwrap();
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        schema.apply_delta(&mut replica, &delta).unwrap();
        assert_eq!(replica.get(entity), Some(&node));
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
    assert!(digests.borrow().len() > 300, "only {} values differ", digests.borrow().len());
}
