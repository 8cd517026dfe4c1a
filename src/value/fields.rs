//! [`FieldRules`]: which of a saved value's fields its type may leave unread.
//!
//! Three places find such a field. `shape/changes.rs` compares two shapes, `tagged/lost.rs` looks into the parts that
//! have no shape, and a text's reader notes the keys that a type passes over. All three ask these rules.

use super::shape::Shape;
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use alloc::{format, string::String, vec::Vec};

#[derive(Clone, Copy)]
pub(crate) struct FieldRules<'a> {
    /// The type's name in the schema.
    pub(crate) name: &'a str,
    /// The shape of the Rust type or the run-time type that reads the value.
    pub(crate) shape: &'a Shape,
    /// The version that it is read as, if that is the current one. An earlier one is read by a migration's old type.
    pub(crate) current: Option<u32>,
    /// Whether a migration by name leads to that version.
    pub(crate) migrates: bool,
    /// Whether the value is in a text, where a person may have typed a whole number for a float.
    pub(crate) is_typed: bool,
    /// The paths that `Schema::dropped_field` has been given.
    pub(crate) dropped: &'a [String],
}

impl FieldRules<'_> {
    /// A path without its indexes, keys and variants, and with one name for a field that has several.
    pub(super) fn plain_path(&self, path: &str) -> String {
        let mut steps: Vec<&str> = path.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect();
        let last = steps.pop();
        let fields = steps.into_iter().filter_map(|step| self.shape.names_of_field(step).next());
        fields.chain(last).collect::<Vec<&str>>().join(".")
    }

    /// What to declare for a change that needs a migration of this kind.
    pub(crate) fn advice(&self, migration: &str, arguments: &str) -> String {
        let Some(version) = self.current else {
            return "make the old type of its migration what that version was".into();
        };
        let (name, next) = (self.name, u64::from(version) + 1);
        format!("add `.version({name:?}, {next}).{migration}({name:?}, {version}{arguments})`")
    }

    /// Fails unless the field at the path `lost` may go unread. `defaulted` is a field that has no saved value.
    pub(crate) fn admit(&self, lost: &str, defaulted: Option<&str>) -> Result<(), Fault> {
        let path = self.plain_path(lost);
        // In a type that contains itself, one field has paths without end.
        let is_meant = |it: &String| {
            let declared = self.plain_path(it);
            declared == path
                || self.shape.is_recursive() && declared.rsplit('.').next() == path.rsplit('.').next()
        };
        let needs_line = defaulted.is_some() && !self.dropped.iter().any(is_meant);
        if self.migrates && !needs_line {
            return Ok(());
        }
        let (field, path) = (Quoted(path.rsplit('.').next().unwrap_or_default()), Quoted(&path));
        let line = format!("`.dropped_field({:?}, \"{path}\")`", self.name);
        let removal = match (self.migrates, needs_line) {
            (true, _) => format!("add {line}"),
            (false, true) if self.current.is_some() => {
                format!("{} and {line}", self.advice("migration_by_name", ""))
            }
            (false, _) => self.advice("migration_by_name", ""),
        };
        let other = defaulted.map(|it| format!(", and `{}` has no value", Quoted(&self.plain_path(it))));
        Err(Fault::new(format_args!(
            "unknown field `{path}`{}. If it was renamed, give its new name `#[serde(alias = \"{field}\")]`. If it was \
             removed, {removal}",
            other.unwrap_or_default()
        )))
    }
}
