//! The values of one entity or one resource.

use super::subject::Subject;
use crate::failure::Failure;
use crate::values::{Reader, Role, Row, Rows, Section};
use serde_json::{Value, json};
use slotworld::Entity;
use std::collections::BTreeSet;

/// The most fields of one value that the page is given.
const MAX_ROWS: usize = 12_800;

pub(super) fn entity(subject: &Subject<'_>, entity: Entity, rows: usize) -> Result<Value, Failure> {
    let (reader, mut sections) = (subject.reader(), BTreeSet::new());
    for (_, world) in &subject.sides {
        sections.extend(reader.sections(world, entity)?);
    }
    let sections = sections.into_iter().map(|it| section(subject, &reader, Some(entity), it, rows));
    let exists: Vec<_> = subject.sides.iter().map(|(_, world)| world.contains(entity)).collect();
    Ok(json!({ "titles": subject.titles(), "exists": exists, "sections": Vec::from_iter(sections) }))
}

pub(super) fn resource(subject: &Subject<'_>, name: &str, rows: usize) -> Value {
    let section = section(subject, &subject.reader(), None, Section { role: Role::Resource, name }, rows);
    let exists = subject
        .sides
        .iter()
        .map(|(_, world)| matches!(subject.schema.get_resource(world, name), Ok(Some(_))));
    json!({ "titles": subject.titles(), "exists": Vec::from_iter(exists), "sections": [section] })
}

/// The names of the resources that either side has.
pub(super) fn resources(subject: &Subject<'_>) -> Result<Value, Failure> {
    let mut list = Vec::new();
    for declared in subject.schema.types().filter(|it| Role::of(it.kind) == Some(Role::Resource)) {
        let values = subject.sides.iter().map(|(_, world)| subject.schema.get_resource(world, declared.name));
        if values.collect::<Result<Vec<_>, _>>()?.iter().any(Option::is_some) {
            let differs = subject.comparison.is_some_and(|it| it.touches_resource(declared.name));
            list.push(json!({ "name": declared.name, "differs": differs }));
        }
    }
    Ok(list.into())
}

/// A value that cannot be read has its error in its own place, so that the others are still shown.
fn section(
    subject: &Subject<'_>,
    reader: &Reader<'_>,
    owner: Option<Entity>,
    section: Section<'_>,
    rows: usize,
) -> Value {
    let Section { role, name } = section;
    let most = rows.min(MAX_ROWS);
    let (worlds, mut shown) = (Vec::from_iter(subject.sides.iter().map(|side| side.1)), Vec::new());
    let mut keep = |row: Row<'_>| shown.push(row.spelt());
    let mut rows = Rows::new([most; 2], &mut keep);
    if let Err(error) = reader.add_rows(&worlds, owner, section, &mut rows) {
        return json!({ "role": role, "name": name, "rows": [], "error": error.to_string() });
    }
    let left_out: usize = rows.left_out.iter().sum();
    let is_editable = subject.is_editable && !matches!(role, Role::Relation | Role::State);
    let json = (is_editable && left_out == 0).then(|| reader.json(subject.world(), owner, name));
    json!({
        "role": role,
        "name": name,
        "rows": shown,
        "left_out": left_out,
        "can_show_more": left_out > 0 && most < MAX_ROWS,
        "is_editable": is_editable,
        "json": json,
    })
}
