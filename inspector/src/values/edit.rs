//! Changing a value to what the user has typed.

use super::number::{parse_float, parse_integer};
use super::reader::Reader;
use super::tree::{Kind, Tree};
use crate::failure::Failure;
use serde::{Deserialize, Deserializer, de::IgnoredAny};
use slotworld::{Data, Entity, Error, Schema, World};

const MOVED: &str = "the value has changed, and no longer has this field";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    /// The frame of the ring or the step that the page was showing, or `None` for the present.
    frame: Option<serde_json::Value>,
    /// `None` for a resource.
    entity: Option<Entity>,
    name: String,
    /// The labels that lead to one field. Without them, `text` is the whole value in JSON.
    path: Option<Vec<String>>,
    text: String,
}

impl Edit {
    /// Changes the field in the value that the world has now, so the other fields do not go back to what the page last
    /// saw. After an error the world is unchanged.
    pub(crate) fn apply(&self, schema: &Schema, world: &mut World, limit: usize) -> Result<(), Failure> {
        if let Some(frame) = &self.frame {
            let shown = frame.as_u64().map_or("that step".into(), |frame| format!("frame {frame}"));
            return Err(format!("{shown} is in the past, and cannot be edited; press Present first").into());
        }
        let reader = Reader::new(schema, Some(limit));
        let data = reader.data(world, self.entity, &self.name)?;
        let mut data = data.ok_or_else(|| format!("`{}` is no longer there", self.name))?;
        let Some(path) = &self.path else {
            // `set` would stop at the end of the value, and accept whatever follows it.
            serde_json::from_str::<IgnoredAny>(&self.text)?;
            return self.set(schema, world, &mut serde_json::Deserializer::from_str(&self.text));
        };
        let tree = reader.spell(world, &self.name, &data);
        let (field, kind) = find(&mut data, &tree, path).ok_or(MOVED)?;
        *field = parse(kind, &self.text)?;
        self.set(schema, world, &data)
    }

    fn set<'de>(
        &self,
        schema: &Schema,
        world: &mut World,
        value: impl Deserializer<'de>,
    ) -> Result<(), Failure> {
        let result = match self.entity {
            Some(entity) => schema.set(world, entity, &self.name, value),
            None => schema.set_resource(world, &self.name, value),
        };
        result.map_err(|error| match error {
            // The page shows it beside the value, which names the type already.
            Error::Value { reason, .. } => reason.into(),
            other => other.into(),
        })
    }
}

fn find<'d>(data: &'d mut Data, tree: &Tree, path: &[String]) -> Option<(&'d mut Data, Kind)> {
    match (tree, path) {
        (Tree::Leaf(token), []) => Some((data, token.kind)),
        (Tree::Branch(_, children), [label, rest @ ..]) => {
            let at = children.iter().position(|(it, _)| it.text == *label)?;
            let child = match data {
                Data::List(items) => &mut items[at],
                Data::Map(entries) => &mut entries[at].1,
                Data::Some(inner) => &mut **inner,
                _ => return None,
            };
            find(child, &children[at].1, rest)
        }
        _ => None,
    }
}

fn parse(kind: Kind, typed: &str) -> Result<Data, Failure> {
    let text = typed.trim();
    Ok(match kind {
        Kind::Bool => Data::Bool(text.parse().map_err(|_| "expected `true` or `false`")?),
        Kind::Integer => parse_integer(text).ok_or("expected a whole number that fits the field")?,
        Kind::F32 | Kind::F64 => Data::Float(
            parse_float(text, kind == Kind::F32)
                .ok_or("expected a number that fits the field, `inf` or `NaN`")?,
        ),
        Kind::Text if text.starts_with('"') => Data::Text(serde_json::from_str(text)?),
        Kind::Text => Data::Text(typed.into()),
        Kind::Variant => Data::Text(text.into()),
        Kind::Entity | Kind::Dead => Data::Entity(text.parse()?),
        Kind::Handle => Data::Integer(text.parse::<Entity>()?.to_bits().into()),
        Kind::Name | Kind::Plain => return Err(MOVED.into()),
    })
}
