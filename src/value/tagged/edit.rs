//! Replacing single fields of a tagged value.

use super::sink::{Options, enclose};
use super::token::{Token, split_off};
use super::write::write;
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{string::String, vec::Vec};

/// New values for some fields, by name.
#[derive(Default)]
pub(crate) struct FieldEdits(BTreeMap<String, Edit>);

enum Edit {
    /// The tagged bytes of the new value.
    Whole(Vec<u8>),
    Fields(FieldEdits),
}

impl FieldEdits {
    /// Adds the new value of the field at the end of a path. `None` if that field, a part of it or all of it has one.
    pub(crate) fn add(&mut self, path: &[&str], value: Vec<u8>) -> Option<()> {
        match path.split_first()? {
            (&last, []) => self.0.insert(last.into(), Edit::Whole(value)).is_none().then_some(()),
            (&first, rest) => {
                match self.0.entry(first.into()).or_insert_with(|| Edit::Fields(Self::default())) {
                    Edit::Fields(inner) => inner.add(rest, value),
                    Edit::Whole(_) => None,
                }
            }
        }
    }

    /// Appends a value that has been checked, with the edits made. A field that it has left out is added.
    pub(crate) fn apply(&self, mut value: &[u8], to: &mut Vec<u8>) -> Result<(), Fault> {
        let (Token::Group(group, len), start) = (Token::take(&mut value), to.len()) else {
            return Err(no_fields());
        };
        if group.arity() != 2 {
            return Err(no_fields());
        }
        let mut met = BTreeSet::new();
        for _ in 0..len {
            let (key, old) = (split_off(&mut value), split_off(&mut value));
            to.extend_from_slice(key);
            match Token::take(&mut { key }).key_text().and_then(|name| self.0.get_key_value(&*name)) {
                None => to.extend_from_slice(old),
                Some((name, edit)) => {
                    met.insert(name);
                    edit.apply(name, Some(old), to)?;
                }
            }
        }
        for (name, edit) in self.0.iter().filter(|(name, _)| !met.contains(name)) {
            write(name, Options::STORED, to)?;
            edit.apply(name, None, to)?;
        }
        enclose(to, start, group);
        Ok(())
    }
}

impl Edit {
    fn apply(&self, name: &str, old: Option<&[u8]>, to: &mut Vec<u8>) -> Result<(), Fault> {
        match self {
            Self::Whole(new) => {
                to.extend_from_slice(new);
                Ok(())
            }
            Self::Fields(edits) => {
                old.ok_or_else(no_fields).and_then(|old| edits.apply(old, to)).map_err(|mut fault| {
                    fault.add_step(Quoted(name));
                    fault
                })
            }
        }
    }
}

fn no_fields() -> Fault {
    Fault::new("the prefab's value has no named fields there; give it whole")
}
