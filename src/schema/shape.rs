//! A type's shape: its fields, variants and primitives, as a text that saves record.
//!
//! The shape is found with no value at hand. Each run of the type's `Deserialize` is steered down
//! one path and stopped at its end, where it shows what it asks for. Saves depend on this text, so
//! it must never change for a given type.

use super::codec::Fault;
use crate::handle::{ENTITY_NAME, HANDLE_NAME};
use alloc::{format, string::String, vec::Vec};
use core::{any::type_name, cell::Cell};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

const MAX_DEPTH: usize = 32;
const MAX_NODES: usize = 4096;

type Names = &'static [&'static str];

#[derive(Clone, Copy)]
enum Node {
    Leaf(&'static str),
    Option,
    Sequence,
    Map,
    Tuple(usize),
    Struct(Names),
    Enum(Names),
}

/// Which child to enter. A struct's field is offered by name, which needs no values for the
/// fields before it, or else by position.
#[derive(Clone, Copy)]
struct Step {
    child: usize,
    by_name: bool,
}

/// A node, with the Rust type that asked for it.
type Found = Cell<Option<(Node, &'static str)>>;

pub(crate) fn shape_of<T: DeserializeOwned>() -> String {
    let run = |probe: Probe<'_>| drop(T::deserialize(probe));
    Tracer { run: &run, path: Vec::new(), types: Vec::new(), nodes: 0 }.describe().unwrap_or("?".into())
}

struct Tracer<'a> {
    run: &'a dyn Fn(Probe<'_>),
    path: Vec<Step>,
    /// The Rust types along the path, to notice recursion.
    types: Vec<&'static str>,
    nodes: usize,
}

impl Tracer<'_> {
    /// `None` if the path cannot be reached.
    fn describe(&mut self) -> Option<String> {
        if self.path.len() >= MAX_DEPTH || self.nodes >= MAX_NODES {
            return None;
        }
        let found = Found::new(None);
        (self.run)(Probe { path: Some(&self.path), found: &found, depth: 0 });
        let (node, rust) = found.get()?;
        self.nodes += 1;
        if let Some(levels) = self.types.iter().rev().position(|other| *other == rust && !rust.is_empty()) {
            return Some(format!("^{}", levels + 1));
        }
        self.types.push(rust);
        let text = match node {
            Node::Leaf(name) => name.into(),
            Node::Option => format!("option<{}>", self.child(0, false)),
            Node::Sequence => format!("[{}]", self.child(0, false)),
            Node::Map => format!("map<{},{}>", self.child(0, false), self.child(1, false)),
            Node::Tuple(len) => {
                format!(
                    "({})",
                    (0..len.min(MAX_NODES)).map(|at| self.child(at, false)).collect::<Vec<_>>().join(",")
                )
            }
            Node::Struct(fields) => format!("{{{}}}", self.named(fields, true).join(",")),
            Node::Enum(variants) => format!("<{}>", self.named(variants, false).join("|")),
        };
        self.types.pop();
        Some(text)
    }

    fn named(&mut self, names: Names, by_name: bool) -> Vec<String> {
        names.iter().enumerate().map(|(at, name)| format!("{name}:{}", self.child(at, by_name))).collect()
    }

    fn child(&mut self, child: usize, by_name: bool) -> String {
        self.path.push(Step { child, by_name });
        let text = self.describe();
        self.path.pop();
        text.unwrap_or_else(|| if by_name { self.child(child, false) } else { "?".into() })
    }
}

/// Follows `path`, or with no path makes up a value so that a later sibling can be reached.
#[derive(Clone, Copy)]
struct Probe<'a> {
    path: Option<&'a [Step]>,
    found: &'a Found,
    depth: usize,
}

impl<'a> Probe<'a> {
    /// Reports the node and stops if the path ends here. Otherwise gives the step to take, if any,
    /// and the probe for that child.
    fn meet(self, node: Node, rust: &'static str) -> Result<(Option<Step>, Self), Fault> {
        let deeper = self.deeper()?;
        match self.path {
            None => Ok((None, deeper)),
            Some([step, rest @ ..]) => Ok((Some(*step), Self { path: Some(rest), ..deeper })),
            Some([]) => {
                self.found.set(self.found.get().or(Some((node, rust))));
                Err(Fault::new("found"))
            }
        }
    }

    fn deeper(self) -> Result<Self, Fault> {
        if self.depth > MAX_DEPTH * 4 {
            Err(Fault::new("too deep"))
        } else {
            Ok(Self { depth: self.depth + 1, ..self })
        }
    }

    fn leaf(self, name: &'static str) -> Result<(), Fault> {
        self.meet(Node::Leaf(name), "").map(|_| ())
    }

    fn fields<'de, V: Visitor<'de>>(
        self,
        node: Node,
        rust: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let (step, probe) = self.meet(node, rust)?;
        let mut children =
            Children { probe, target: step.map(|step| step.child), next: 0, len: 0, name: None };
        match (node, step) {
            (Node::Struct(names), Some(Step { child, by_name: true })) => {
                visitor.visit_map(Children { name: Some(names[child]), target: Some(0), len: 1, ..children })
            }
            (Node::Map, _) => {
                visitor.visit_map(Children { len: if step.is_some() { 2 } else { 0 }, ..children })
            }
            _ => {
                children.len = match node {
                    Node::Struct(names) => names.len(),
                    Node::Tuple(len) => len,
                    _ => usize::from(step.is_some()),
                };
                visitor.visit_seq(children)
            }
        }
    }
}

macro_rules! leaves {
    ($($method:ident $name:literal $visit:ident($($value:expr)?),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.leaf($name)?;
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Probe<'_> {
    type Error = Fault;

    leaves! {
        deserialize_bool "bool" visit_bool(false), deserialize_char "char" visit_char('a'),
        deserialize_u8 "u8" visit_u8(1), deserialize_u16 "u16" visit_u16(1),
        deserialize_u32 "u32" visit_u32(1), deserialize_u64 "u64" visit_u64(1),
        deserialize_i8 "i8" visit_i8(1), deserialize_i16 "i16" visit_i16(1),
        deserialize_i32 "i32" visit_i32(1), deserialize_i64 "i64" visit_i64(1),
        deserialize_u128 "u128" visit_u128(1), deserialize_i128 "i128" visit_i128(1),
        deserialize_f32 "f32" visit_f32(1.0), deserialize_f64 "f64" visit_f64(1.0),
        deserialize_str "str" visit_str(""), deserialize_string "str" visit_str(""),
        deserialize_bytes "[u8]" visit_bytes(&[]), deserialize_byte_buf "[u8]" visit_bytes(&[]),
        deserialize_unit "()" visit_unit(), deserialize_any "?" visit_unit(),
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match name {
            ENTITY_NAME => self.leaf("entity")?,
            HANDLE_NAME => self.leaf("handle")?,
            _ => return visitor.visit_newtype_struct(self.deeper()?),
        }
        visitor.visit_u64(1 << 32 | 1)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.meet(Node::Option, type_name::<V::Value>())? {
            (Some(_), inner) => visitor.visit_some(inner),
            (None, _) => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.fields(Node::Sequence, type_name::<V::Value>(), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.fields(Node::Map, type_name::<V::Value>(), visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.fields(Node::Tuple(len), type_name::<V::Value>(), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.fields(Node::Struct(fields), type_name::<V::Value>(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let (step, payload) = self.meet(Node::Enum(variants), type_name::<V::Value>())?;
        // A made-up value takes the variants in turn as it goes down, so that recursion can end.
        let at = step.map_or(self.depth % variants.len().max(1), |step| step.child);
        visitor.visit_enum(Variant { name: variants.get(at).copied().unwrap_or(""), payload })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Made-up values up to the child at `target`, which the probe then enters.
struct Children<'a> {
    probe: Probe<'a>,
    target: Option<usize>,
    next: usize,
    len: usize,
    /// The only field to offer to a struct.
    name: Option<&'static str>,
}

impl<'de> de::SeqAccess<'de> for Children<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.next >= self.len {
            return Ok(None);
        }
        let path = self.probe.path.filter(|_| self.target == Some(self.next));
        self.next += 1;
        seed.deserialize(Probe { path, ..self.probe }).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Children<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        match self.name.take() {
            Some(name) => seed.deserialize(name.into_deserializer()).map(Some),
            None => de::SeqAccess::next_element_seed(self, seed),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        de::SeqAccess::next_element_seed(self, seed)?.ok_or_else(|| Fault::new("no value"))
    }
}

struct Variant<'a> {
    name: &'static str,
    payload: Probe<'a>,
}

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = Fault;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Fault> {
        Ok((seed.deserialize(IntoDeserializer::<Fault>::into_deserializer(self.name))?, self.payload))
    }
}

// A variant's visitor makes the enum itself, so its type must not count as recursion.
impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        self.leaf("()")
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.fields(Node::Tuple(len), "", visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Fault> {
        self.fields(Node::Struct(fields), "", visitor)
    }
}

#[cfg(test)]
#[allow(dead_code)]
mod tests {
    use super::shape_of;
    use crate::{Arena, Entity};
    use alloc::{boxed::Box, collections::BTreeMap, string::String, vec::Vec};
    use serde::Deserialize;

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
        assert_eq!(
            shape_of::<Arena<Point>>(),
            "{entries:[(handle,{x:f32,y:f32})],free:[handle],retired:[u32]}"
        );
    }

    #[test]
    fn recursion_is_a_reference_upwards() {
        assert_eq!(shape_of::<Tree>(), "<Fork:(^2,{x:f32,y:f32})|Named:{at:{x:f32,y:f32}}|Leaf:()>");
    }

    #[test]
    fn a_type_that_refuses_made_up_values_hides_only_later_tuple_elements() {
        #[derive(Deserialize)]
        struct Named {
            first: Picky,
            then: Point,
        }
        assert_eq!(shape_of::<Named>(), "{first:u8,then:{x:f32,y:f32}}");
        assert_eq!(shape_of::<(Picky, Point)>(), "(u8,?)");
    }
}
