//! The shapes that are found with no value at hand.

#![allow(dead_code)]

use super::tree::Shape;
use crate::arena::Arena;
use crate::handle::Entity;
use alloc::{boxed::Box, collections::BTreeMap, string::String, vec::Vec};
use serde::{Deserialize, de::DeserializeOwned};

fn shape_of<T: DeserializeOwned>() -> String {
    Shape::of::<T>().text().into()
}

#[derive(Deserialize)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Deserialize)]
enum Tree {
    Fork(Box<Tree>, Point),
    Named { at: Point },
    Leaf,
}

#[derive(Deserialize)]
#[serde(try_from = "u8")]
struct Picky;

impl TryFrom<u8> for Picky {
    type Error = &'static str;

    fn try_from(_: u8) -> Result<Self, &'static str> {
        Err("never")
    }
}

#[test]
fn shapes_reach_through_every_container() {
    assert_eq!(shape_of::<BTreeMap<String, Vec<Option<Point>>>>(), "map<str,[option<{x:f32,y:f32}>]>");
    assert_eq!(shape_of::<(Entity, [usize; 2], ())>(), "(entity,(u64,u64),())");
    assert_eq!(shape_of::<Arena<Point>>(), "{entries:[(handle,{x:f32,y:f32})],free:[handle],retired:[u32]}");
}

#[test]
fn recursion_is_a_reference_upwards() {
    assert_eq!(shape_of::<Tree>(), "<Fork:(^2,{x:f32,y:f32})|Named:{at:{x:f32,y:f32}}|Leaf:()>");
}

#[test]
fn a_type_that_refuses_made_up_values_keeps_only_later_tuple_elements_from_being_seen() {
    #[derive(Deserialize)]
    struct Named {
        first: Picky,
        then: Point,
    }
    assert_eq!(shape_of::<Named>(), "{first:u8,then:{x:f32,y:f32}}");
    assert_eq!(shape_of::<(Picky, Point)>(), "(u8,any)");
}

#[test]
fn no_made_up_text_reaches_a_conversion() {
    #[derive(Deserialize)]
    #[serde(from = "String")]
    struct Initial(u8);
    impl From<String> for Initial {
        fn from(text: String) -> Self {
            Self(text.as_bytes()[0])
        }
    }
    #[derive(Deserialize)]
    struct Wrapped<T>(T);
    assert_eq!(shape_of::<(Initial, u8)>(), "(str,any)");
    assert_eq!(shape_of::<(Wrapped<Box<Initial>>, u8)>(), "(str,any)");
    assert_eq!(shape_of::<(Wrapped<String>, Box<str>, Vec<Point>, u8)>(), "(str,str,[{x:f32,y:f32}],u8)");
}

#[test]
fn a_long_array_fits_the_text_that_format_1_cut_short() {
    struct Long;
    impl<'de> Deserialize<'de> for Long {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_tuple(5000, Long)
        }
    }
    impl<'de> serde::de::Visitor<'de> for Long {
        type Value = Self;

        fn expecting(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
            f.write_str("bytes")
        }

        fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut bytes: A) -> Result<Self, A::Error> {
            while bytes.next_element::<u8>()?.is_some() {}
            Ok(self)
        }
    }
    let shape = Shape::of::<Long>();
    let cut_short = |element: &str| alloc::format!("({}?)", element.repeat(4095));
    assert_eq!(shape.reads(&cut_short("u8,"), 1), Ok(()));
    assert_eq!(shape.reads(&cut_short("i8,"), 1), Err(".0".into()));
}
