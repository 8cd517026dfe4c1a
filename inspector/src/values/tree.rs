//! [`Tree`]: a value whose parts are spelt out as text.

use super::number::spell_float;
use serde::Serialize;
use slotworld::{Data, Entity, ShapeKind, ShapePart, World};

/// A value that is spelt on one line ends with an ellipsis after this many tokens.
pub(super) const MAX_LINE_TOKENS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Bool,
    Integer,
    F32,
    F64,
    Text,
    Variant,
    Entity,
    /// An entity that is not alive.
    Dead,
    /// A handle into an arena or a pool. Which one is not known, so it cannot be followed.
    Handle,
    /// A field's name.
    Name,
    /// Punctuation, an index, or a value with no data.
    Plain,
}

/// The smallest piece that is shown.
#[derive(Clone, Serialize)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) text: String,
}

impl Token {
    pub(crate) fn new(kind: Kind, text: impl ToString) -> Self {
        Self { kind, text: text.to_string() }
    }

    pub(crate) fn entity(entity: Entity, world: &World) -> Self {
        Self::new(if world.contains(entity) { Kind::Entity } else { Kind::Dead }, entity)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    List,
    /// A struct or a map.
    Map,
    /// A variant and its value.
    Variant,
}

pub(crate) enum Tree {
    Leaf(Token),
    /// Each child has a label: its index, its key or its name. They are in the order of the [`Data`]'s children.
    Branch(Group, Vec<(Token, Tree)>),
}

impl Tree {
    pub(crate) fn leaf(kind: Kind, text: impl ToString) -> Self {
        Self::Leaf(Token::new(kind, text))
    }

    pub(crate) fn list(items: impl Iterator<Item = Self>) -> Self {
        Self::Branch(
            Group::List,
            items.enumerate().map(|(at, it)| (Token::new(Kind::Plain, at), it)).collect(),
        )
    }

    pub(crate) fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Branch(
            Group::Map,
            fields.into_iter().map(|(name, it)| (Token::new(Kind::Name, name), it)).collect(),
        )
    }

    /// The world says which entities are alive.
    pub(super) fn of(data: &Data, shape: Option<ShapePart<'_>>, world: &World) -> Self {
        Speller { world }.tree(data, shape)
    }

    /// The whole value on one line.
    pub(crate) fn line(&self) -> Vec<Token> {
        let mut tokens = Vec::new();
        self.add_to_line(&mut tokens);
        tokens
    }

    fn add_to_line(&self, tokens: &mut Vec<Token>) {
        let (group, children) = match self {
            Self::Leaf(token) => return tokens.push(token.clone()),
            Self::Branch(group, children) => (*group, children),
        };
        let sign = |text| Token::new(Kind::Plain, text);
        tokens.extend((group != Group::Variant).then(|| sign(if group == Group::List { "[" } else { "{" })));
        for (at, (label, child)) in children.iter().enumerate() {
            tokens.extend((at > 0).then(|| sign(", ")));
            if at > 0 && tokens.len() > MAX_LINE_TOKENS {
                tokens.push(sign("…"));
                break;
            }
            match group {
                Group::List => {}
                Group::Map => tokens.extend([label.clone(), sign(": ")]),
                Group::Variant => tokens.extend([label.clone(), sign("(")]),
            }
            child.add_to_line(tokens);
        }
        tokens.push(sign(match group {
            Group::List => "]",
            Group::Map => "}",
            Group::Variant => ")",
        }));
    }
}

/// The shape of a value that has children. A `Some` around such a value is just that value.
pub(super) fn inside_options(part: Option<ShapePart<'_>>) -> Option<ShapePart<'_>> {
    // A type can be an option of itself.
    std::iter::successors(part, |it| it.child(0)).take(MAX_OPTIONS).find(|it| it.kind() != ShapeKind::Option)
}

const MAX_OPTIONS: usize = 128;

/// Walks a value and its shape together. Where the shape is `any`, the value is still spelt exactly.
pub(super) struct Speller<'a> {
    pub(super) world: &'a World,
}

impl Speller<'_> {
    fn tree(&self, data: &Data, part: Option<ShapePart<'_>>) -> Tree {
        let kind = part.map_or(ShapeKind::Any, ShapePart::kind);
        let is = |name| kind == ShapeKind::Primitive(name);
        let child = |at| part.and_then(|it| it.child(at));
        match (data, kind) {
            (Data::Null, ShapeKind::Option) => Tree::leaf(Kind::Plain, "None"),
            (Data::Null, _) => Tree::leaf(Kind::Plain, "()"),
            (Data::Some(inner), _) => {
                let inner = self.tree(inner, child(0).filter(|_| kind == ShapeKind::Option));
                Tree::Branch(Group::Variant, vec![(Token::new(Kind::Name, "Some"), inner)])
            }
            // Any other `Some` is just its value.
            (_, ShapeKind::Option) => self.tree(data, child(0)),
            (Data::Bool(value), _) => Tree::leaf(Kind::Bool, value),
            (Data::Integer(value), _) => {
                let handle = u64::try_from(*value).ok().and_then(Entity::from_bits).filter(|_| is("handle"));
                handle.map_or_else(|| Tree::leaf(Kind::Integer, value), |it| Tree::leaf(Kind::Handle, it))
            }
            (Data::LargeInteger(value), _) => Tree::leaf(Kind::Integer, value),
            (Data::Float(value), _) => {
                Tree::leaf(if is("f32") { Kind::F32 } else { Kind::F64 }, spell_float(*value, is("f32")))
            }
            (Data::Text(name), ShapeKind::Enum) => Tree::leaf(Kind::Variant, name),
            (Data::Text(text), _) => Tree::leaf(Kind::Text, serde_json::Value::from(text.as_str())),
            (Data::Entity(entity), _) => Tree::Leaf(Token::entity(*entity, self.world)),
            (Data::List(items), _) => {
                Tree::list(items.iter().enumerate().map(|(at, item)| self.tree(item, Self::item(at, part))))
            }
            (Data::Map(entries), _) => {
                let entry = |(key, value): &(Data, Data)| {
                    let (label, part) = self.entry(key, part);
                    (label, self.tree(value, part))
                };
                let group = if kind == ShapeKind::Enum { Group::Variant } else { Group::Map };
                Tree::Branch(group, entries.iter().map(entry).collect())
            }
            // A later release of the library may add kinds of data.
            (other, _) => Tree::leaf(Kind::Plain, format!("{other:?}")),
        }
    }

    /// The shape of the item at some position of a list.
    pub(super) fn item(at: usize, list: Option<ShapePart<'_>>) -> Option<ShapePart<'_>> {
        match list?.kind() {
            ShapeKind::List => list?.child(0),
            ShapeKind::Tuple => list?.child(at),
            _ => None,
        }
    }

    /// The label of an entry of a map, a struct or a variant, and the shape of its value.
    pub(super) fn entry<'s>(
        &self,
        key: &Data,
        part: Option<ShapePart<'s>>,
    ) -> (Token, Option<ShapePart<'s>>) {
        match (key, part.map(|it| (it, it.kind()))) {
            (_, Some((map, ShapeKind::Map))) => (self.label(key, map.child(0)), map.child(1)),
            (Data::Text(name), Some((part, ShapeKind::Struct | ShapeKind::Enum))) => (
                Token::new(Kind::Name, name),
                part.members().find(|(it, _)| it == name).map(|(_, member)| member),
            ),
            _ => (self.label(key, None), None),
        }
    }

    fn label(&self, key: &Data, part: Option<ShapePart<'_>>) -> Token {
        match self.tree(key, part) {
            Tree::Leaf(token) => token,
            branch => Token::new(Kind::Plain, String::from_iter(branch.line().into_iter().map(|it| it.text))),
        }
    }
}
