//! The tree that `Schema::shape` gives says what the shape's text says.

use crate::odd::{Stance, Value, Year, schema_of};
use serde::{Deserialize, Serialize};
use slotworld::{Arena, Schema, ShapeKind, ShapePart};
use std::collections::BTreeMap;
use std::ffi::CString;

/// Spells a part as a shape's text does, but without escapes, and with an alias as a member of its own.
fn spell(part: ShapePart<'_>) -> String {
    let children = || (0..).map_while(|at| part.child(at)).map(spell).collect::<Vec<_>>().join(",");
    let members = || part.members().map(|(name, it)| format!("{name}:{}", spell(it))).collect::<Vec<_>>();
    match part.kind() {
        ShapeKind::Primitive(name) => format!("{name}{}", children()),
        ShapeKind::Option => format!("option<{}>", children()),
        ShapeKind::List => format!("[{}]", children()),
        ShapeKind::Map => format!("map<{}>", children()),
        ShapeKind::Tuple => format!("({})", children()),
        ShapeKind::Struct => format!("{{{}}}", members().join(",")),
        ShapeKind::Enum => format!("<{}>", members().join("|")),
        ShapeKind::Any => "any".into(),
        other => panic!("{other:?} is new"),
    }
}

#[track_caller]
fn has_shape<T: Value>(text: &str) {
    let schema = schema_of::<T>();
    assert_eq!(schema.types().next().unwrap().shape, text);
    assert_eq!(spell(schema.shape("it").unwrap()), text);
}

#[test]
fn the_tree_agrees_with_the_text() {
    has_shape::<()>("()");
    has_shape::<BTreeMap<String, Vec<Option<f32>>>>("map<str,[option<f32>]>");
    has_shape::<Arena<bool>>("{entries:[(handle,bool)],free:[handle],retired:[u32]}");
    has_shape::<Result<i8, char>>("<Ok:i8|Err:char>");
    // serde takes this as one run of bytes.
    has_shape::<CString>("[u8]");
    has_shape::<(Year, u8)>("(u16,any)");
}

#[test]
fn a_member_comes_under_each_of_its_names_but_is_one_child() {
    let schema = schema_of::<Stance>();
    let stance = schema.shape("it").unwrap();
    assert_eq!(spell(stance), "<Asleep:()|Idle:()|move:to/fro:{pace:u8,speed:u8,laps:u16}>");
    assert_eq!(stance.child(1).unwrap().kind(), ShapeKind::Struct);
    assert!(stance.child(2).is_none());
}

#[test]
fn a_recursion_leads_back_to_the_part_around_it() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Chain {
        next: Option<Box<Chain>>,
    }
    let schema = schema_of::<Chain>();
    let kinds = std::iter::successors(schema.shape("it"), |part| part.child(0)).map(ShapePart::kind);
    assert!(kinds.take(6).eq([ShapeKind::Struct, ShapeKind::Option].repeat(3)));
}

#[test]
fn a_transient_type_and_an_unknown_name_have_no_shape() {
    let schema = Schema::new().transient_component("cache", || 0_u32);
    assert!(schema.shape("cache").is_none() && schema.shape("other").is_none());
}
