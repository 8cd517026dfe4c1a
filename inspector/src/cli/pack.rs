//! `slotworld pack`.

use super::files::{in_file, read_bytes, read_text};
use super::ron_text;
use super::saves::adopt;
use super::terminal::printable;
use crate::failure::Failure;
use serde::{Deserialize, Deserializer};
use slotworld::Schema;
use std::cell::RefCell;
use std::io::{self, Write};
use std::path::Path;

/// A message points to no more lines than these.
const MOST_LINES: usize = 5;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Json,
    Ron,
    Toml,
    Msgpack,
    Cbor,
}

impl Format {
    /// The one that a file's extension names, or else JSON.
    fn of(path: &Path) -> Self {
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        clap::ValueEnum::from_str(extension, true).unwrap_or(Self::Json)
    }
}

/// A save, and each type and field that its text leaves out.
type Packed = (Vec<u8>, Vec<(String, String)>);

pub(super) fn pack(text: &Path, format: Option<Format>, like: &Path, output: &Path) -> Result<(), Failure> {
    let mut schema = Schema::new();
    adopt(&mut schema, like, like)?;
    if output.canonicalize().is_ok_and(|output| text.canonicalize().is_ok_and(|text| text == output)) {
        return Err(in_file(output)("it is the text itself, which the save would replace"));
    }
    let packed = match format.unwrap_or(Format::of(text)) {
        Format::Json => from_json(&schema, &read_text(text)?),
        Format::Ron => from_ron(&schema, &read_text(text)?),
        Format::Toml => from_toml(&schema, &read_text(text)?),
        Format::Msgpack => from_message_pack(&schema, &read_bytes(text)?),
        Format::Cbor => from_cbor(schema, &read_bytes(text)?),
    };
    let (save, omitted) = packed.map_err(in_file(text))?;
    slotworld::write_save(&save, output)?;
    for (name, field) in omitted {
        let note = format!(
            "`{name}` leaves out `{field}`, so the game will give it its default, or refuse the save"
        );
        let _ = writeln!(io::stderr(), "slotworld: note: {}", printable(&note));
    }
    Ok(())
}

fn from_json(schema: &Schema, text: &str) -> Result<Packed, String> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let packed = schema.from_text_omitting(&mut reader).and_then(|packed| reader.end().map(|()| packed));
    packed.map_err(
        |error| if error.line() == 0 { with_lines(&error.to_string(), text) } else { error.to_string() },
    )
}

/// The JSON has the lines of the RON, but other columns.
fn from_ron(schema: &Schema, text: &str) -> Result<Packed, String> {
    from_json(schema, &ron_text::to_json(schema, text)?).map_err(|message| {
        match message.rsplit_once(" column ") {
            Some((rest, column)) if column.parse::<usize>().is_ok() => rest.into(),
            _ => message,
        }
    })
}

fn from_toml(schema: &Schema, text: &str) -> Result<Packed, String> {
    let packed = toml::Deserializer::parse(text).and_then(|reader| schema.from_text_omitting(reader));
    packed.map_err(|error| match error.span().and_then(|span| text.get(..span.start)) {
        Some(before) => format!("{} at line {}", error.message(), before.split('\n').count()),
        None => with_lines(error.message(), text),
    })
}

fn from_message_pack(schema: &Schema, mut bytes: &[u8]) -> Result<Packed, String> {
    let packed = schema.from_text_omitting(&mut rmp_serde::Deserializer::new(&mut bytes));
    whole(packed.map_err(|error| error.to_string())?, bytes)
}

/// ciborium lends its deserializer only to a `Deserialize`, which takes no argument.
fn from_cbor(schema: Schema, mut bytes: &[u8]) -> Result<Packed, String> {
    thread_local!(static SCHEMA: RefCell<Schema> = RefCell::default());
    struct Text(Packed);

    impl<'de> Deserialize<'de> for Text {
        fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
            SCHEMA.take().from_text_omitting(reader).map(Self)
        }
    }

    SCHEMA.set(schema);
    match ciborium::from_reader(&mut bytes) {
        Ok(Text(packed)) => whole(packed, bytes),
        Err(ciborium::de::Error::Semantic(_, message)) => Err(message),
        Err(_) => Err("it is not CBOR, or is cut short".into()),
    }
}

fn whole(packed: Packed, rest: &[u8]) -> Result<Packed, String> {
    if rest.is_empty() { Ok(packed) } else { Err(format!("{} bytes follow the end of the text", rest.len())) }
}

/// Some mistakes show only once the whole text has been read, such as a name that is no entity's id. The parser then has
/// no line to give. But the message names what is wrong, so this adds the lines of the rarest word that it names.
fn with_lines(message: &str, text: &str) -> String {
    let is_handle = |word: &&str| word.parse::<slotworld::Entity>().is_ok();
    let handles = message.split(|it: char| !it.is_alphanumeric()).filter(is_handle);
    // What follows is a list of what would have been right.
    let cause = message.split(", expected one of").next().unwrap_or_default();
    let quoted = Vec::from_iter(cause.split('`').skip(1).step_by(2).chain(handles));
    let lines_of = |word: &&str| {
        let is_in =
            |line: &str| line.match_indices(word).any(|(at, _)| stands_alone(line, at..at + word.len()));
        Vec::from_iter(text.lines().zip(1_usize..).filter(|(line, _)| is_in(line)).map(|it| it.1.to_string()))
    };
    // Of equally rare words, the last is nearest to the cause.
    match quoted.iter().rev().map(lines_of).filter(|lines| !lines.is_empty()).min_by_key(Vec::len) {
        None => message.into(),
        Some(lines) if lines.len() == 1 => format!("{message} at line {}", lines[0]),
        Some(lines) if lines.len() <= MOST_LINES => format!("{message} at lines {}", lines.join(", ")),
        Some(lines) => format!("{message} at lines {} and more", lines[..MOST_LINES].join(", ")),
    }
}

fn stands_alone(line: &str, word: std::ops::Range<usize>) -> bool {
    let is_of_a_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    !line[..word.start].ends_with(is_of_a_word) && !line[word.end..].starts_with(is_of_a_word)
}
