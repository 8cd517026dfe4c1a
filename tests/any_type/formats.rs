//! The formats of texts.

use serde::{Deserialize, Deserializer};
use slotworld::Schema;
use std::cell::RefCell;
use std::error::Error;

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Json,
    Ron,
    Toml,
    /// `erased_serde` hides from the library which format it has.
    ErasedToml,
    MessagePack,
    Cbor,
}

use Format::*;

pub const FORMATS: [Format; 6] = [Json, Ron, Toml, ErasedToml, MessagePack, Cbor];

thread_local!(static CBOR_SCHEMA: RefCell<Schema> = RefCell::new(Schema::new()));

/// ciborium keeps its deserializer private, so a text is read through a type.
struct CborSave(Vec<u8>);

impl<'de> Deserialize<'de> for CborSave {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CBOR_SCHEMA.with_borrow(|schema| schema.from_text(deserializer).map(Self))
    }
}

impl Format {
    fn write(self, schema: &Schema, save: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
        let (text, mut cbor) = (schema.to_text(save)?, Vec::new());
        Ok(match self {
            Json => serde_json::to_vec(&text)?,
            Ron => ron::to_string(&text)?.into_bytes(),
            Toml => toml::to_string(&text)?.into_bytes(),
            ErasedToml => toml::to_string(&text as &dyn erased_serde::Serialize)?.into_bytes(),
            MessagePack => rmp_serde::to_vec(&text)?,
            Cbor => ciborium::into_writer(&text, &mut cbor).map(|()| cbor)?,
        })
    }

    fn read(self, schema: &Schema, text: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
        Ok(match self {
            Json => schema.from_text(&mut serde_json::Deserializer::from_slice(text))?,
            Ron => schema.from_text(&mut ron::Deserializer::from_bytes(text)?)?,
            Toml => schema.from_text(toml::Deserializer::parse(str::from_utf8(text)?)?)?,
            ErasedToml => {
                let reader = toml::Deserializer::parse(str::from_utf8(text)?)?;
                schema.from_text(&mut <dyn erased_serde::Deserializer>::erase(reader)
                    as &mut dyn erased_serde::Deserializer)?
            }
            MessagePack => schema.from_text(&mut rmp_serde::Deserializer::from_read_ref(text))?,
            Cbor => {
                CBOR_SCHEMA.set(schema.clone());
                ciborium::from_reader::<CborSave, _>(text)?.0
            }
        })
    }

    /// The save that `reader` makes of the text that `writer` has written.
    #[track_caller]
    pub fn carry(self, save: &[u8], writer: &Schema, reader: &Schema) -> Vec<u8> {
        let text = self.write(writer, save).unwrap_or_else(|error| panic!("writing {self:?}: {error}"));
        self.read(reader, &text)
            .unwrap_or_else(|error| panic!("reading {self:?}: {error}\n{}", String::from_utf8_lossy(&text)))
    }
}
