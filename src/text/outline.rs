//! Reading the keys of a text that describe its game: the shapes of its types, and its set-up.

use super::structure::{Fields, Items, read_struct};
use crate::error::Error;
use crate::save::{Fact, Progress, refusal};
use crate::state::Setting;
use alloc::{collections::BTreeSet, string::String, vec::Vec};
use core::{fmt, mem::take};
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};

/// Reads a map from names to shapes, and hands each entry to `add`.
pub(super) fn read_shapes<'de, D: Deserializer<'de>>(
    progress: &Progress,
    map: D,
    add: impl FnMut(String, String) -> Result<(), Error>,
) -> Result<(), D::Error> {
    map.deserialize_map(Shapes(progress, add))
}

struct Shapes<'p, F>(&'p Progress, F);

impl<'de, F: FnMut(String, String) -> Result<(), Error>> Visitor<'de> for Shapes<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from type names to shapes")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let mut names = BTreeSet::new();
        while let Some((name, shape)) = map.next_entry::<String, String>()? {
            self.0.note_text(name.len() + shape.len() + 2);
            if !names.insert(name.clone()) {
                return Err(de::Error::custom(format_args!("`{}` is given twice", name.escape_debug())));
            }
            self.1(name, shape).map_err(refusal)?;
        }
        Ok(())
    }
}

/// Takes the items of the list `set_up`.
pub(super) struct Settings<'a>(pub(super) &'a Progress, pub(super) &'a mut Vec<Fact>);

impl Items for Settings<'_> {
    fn item<'de, D: Deserializer<'de>>(&mut self, _: usize, item: D) -> Result<(), D::Error> {
        read_struct(
            self.0,
            SettingFields { to: Settings(self.0, self.1), fact: (String::new(), Setting::Declared, 0) },
            item,
        )
    }
}

struct SettingFields<'a> {
    to: Settings<'a>,
    fact: Fact,
}

impl Fields for SettingFields<'_> {
    const EXPECTED: &'static str = "a setting with `name`, `setting` and an optional `value`";
    const FIELDS: &'static [&'static str] = &["name", "setting", "value"];
    const REQUIRED: &'static [&'static str] = &["name", "setting"];
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        match name {
            "name" => self.fact.0 = String::deserialize(value)?,
            "setting" => {
                let name = String::deserialize(value)?;
                let unknown = |_| de::Error::unknown_variant(&name, &Setting::NAMES);
                self.fact.1 = Setting::named(&name).map_err(unknown)?;
            }
            _ => self.fact.2 = u32::deserialize(value)?,
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        let (Settings(progress, facts), (name, setting, value)) = (&mut self.to, &mut self.fact);
        progress
            .spend(2 * size_of::<u64>() + name.len() + setting.name().len() + size_of::<u32>())
            .map_err(refusal)?;
        facts.push((take(name), *setting, *value));
        Ok(())
    }
}
