//! RON as JSON, line for line.
//!
//! ron shows the name of a variant, and the brackets of a newtype, only to a reader that has the Rust type. A save's
//! shapes do not tell a newtype from its value, nor a struct's name. So `pack` lets ron find where each value lies, and
//! spells it as JSON, in which those do not appear.

use ron::value::RawValue;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use slotworld::Schema;
use std::collections::HashSet;
use std::fmt::{self, Write};

pub(super) fn to_json(schema: &Schema, text: &str) -> Result<String, String> {
    let whole: &RawValue = ron::from_str(text).map_err(|error| {
        format!("{} at line {} column {}", error.code, error.span.end.line, error.span.end.col)
    })?;
    let shapes = || schema.types().map(|it| it.shape);
    // A shape has variants as in `<Idle:()|Go/Walk:f32>`.
    let variants =
        shapes().flat_map(|shape| shape.split(['<', '|']).skip(1).filter_map(|rest| rest.split_once(':')));
    let mut translator = Translator {
        text,
        done: 0,
        line: 1,
        variants: variants.flat_map(|(names, _)| names.split('/')).collect(),
        knows_all_variants: !shapes()
            .any(|shape| shape.split(|it: char| !it.is_alphanumeric()).any(|it| it == "any")),
        json: String::new(),
    };
    translator.value(whole).map_err(|cause| format!("{cause} at line {}", translator.line))?;
    Ok(translator.json)
}

enum Key<'a> {
    Field(String),
    Value(&'a RawValue),
}

/// Gives what is between two brackets, with the keys if there are any. It knows whether the brackets are those of a map.
struct Contents(bool);

impl<'a> Visitor<'a> for Contents {
    type Value = Vec<(Option<Key<'a>>, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("something in brackets")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| Ok((None, item?))).collect()
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) =
            if self.0 { map.next_key()?.map(Key::Value) } else { map.next_key()?.map(Key::Field) }
        {
            entries.push((Some(key), map.next_value()?));
        }
        Ok(entries)
    }
}

struct Translator<'a> {
    text: &'a str,
    /// How much of the text the JSON has the line ends of, and the line that this leads to.
    done: usize,
    line: usize,
    variants: HashSet<&'a str>,
    /// A tagged value can have variants that no shape shows.
    knows_all_variants: bool,
    json: String,
}

impl<'a> Translator<'a> {
    /// Goes on to the line at which a piece of the text starts.
    fn go_to(&mut self, piece: &str) {
        let at = (piece.as_ptr().addr() - self.text.as_ptr().addr()).max(self.done);
        let ends = self.text[std::mem::replace(&mut self.done, at)..at].matches('\n').count();
        self.json.extend(std::iter::repeat_n('\n', ends));
        self.line += ends;
    }

    fn put(&mut self, json: impl fmt::Display) {
        let _ = write!(self.json, "{json}");
    }

    fn value(&mut self, raw: &'a RawValue) -> Result<(), String> {
        let ron = raw.trim().get_ron();
        self.go_to(ron);
        let (name, rest) =
            ron.split_at(ron.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(ron.len()));
        let (is_a_name, rest) = (name.starts_with(|it: char| !it.is_ascii_digit()), rest.trim_start());
        match (name, rest.chars().next()) {
            ("" | "Some", Some('(' | '[' | '{')) => self.brackets(rest)?,
            ("None", None) => self.put("null"),
            ("true" | "false", None) => self.put(name),
            (_, None) if is_a_name => self.put(format_args!("\"{name}\"")),
            (_, Some('(')) if self.variants.contains(name) => {
                self.put(format_args!("{{\"{name}\":"));
                self.brackets(rest)?;
                self.put('}');
            }
            (_, Some('(')) if self.knows_all_variants => self.brackets(rest)?,
            (_, Some('(')) => {
                return Err(format!(
                    "the save does not say whether `{name}` is a struct or a variant; leave out a struct's name, and write \
                     a variant as {{\"{name}\": …}}"
                ));
            }
            _ => self.scalar(ron)?,
        }
        Ok(())
    }

    fn scalar(&mut self, ron: &str) -> Result<(), String> {
        // A number that JSON can read keeps its digits, so that it is rounded only once.
        if serde_json::from_str::<serde_json::Number>(ron).is_ok() {
            self.put(ron);
        } else {
            let value: ron::Value = ron::from_str(ron).map_err(|error| error.code.to_string())?;
            match serde_json::to_string(&value).map_err(|error| error.to_string())? {
                json if json == "null" => return Err(format!("`{ron}` has another spelling in a text")),
                json => self.put(json),
            }
        }
        Ok(())
    }

    fn brackets(&mut self, ron: &'a str) -> Result<(), String> {
        let mut reader = ron::Deserializer::from_str(ron).map_err(|error| error.code.to_string())?;
        let contents =
            reader.deserialize_any(Contents(ron.starts_with('{'))).map_err(|error| error.to_string())?;
        let [open, close] = match (ron.as_bytes()[0], &contents[..]) {
            (b'(', []) => ["{", "}"],
            (b'(', [(None, newtype)]) => return self.value(newtype),
            (b'{', _) | (_, [(Some(_), _), ..]) => ["{", "}"],
            _ => ["[", "]"],
        };
        self.put(open);
        for (at, (key, value)) in contents.into_iter().enumerate() {
            self.put(if at > 0 { "," } else { "" });
            key.map_or(Ok(()), |key| self.key(key, value))?;
            self.value(value)?;
        }
        self.put(close);
        Ok(())
    }

    /// JSON has any key as a string.
    fn key(&mut self, key: Key<'a>, value: &RawValue) -> Result<(), String> {
        match key {
            Key::Field(name) => {
                self.go_to(value.get_ron());
                self.put(serde_json::Value::from(name));
            }
            Key::Value(key) => {
                self.go_to(key.trim().get_ron());
                let start = self.json.len();
                self.value(key)?;
                if !self.json[start..].starts_with('"') {
                    let spelt = serde_json::Value::from(self.json.split_off(start));
                    self.put(spelt);
                }
            }
        }
        self.put(':');
        Ok(())
    }
}
