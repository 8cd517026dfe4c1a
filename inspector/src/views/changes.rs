//! What differs between two worlds, down to the field and with both values.

use super::comparison::{locate, name_of};
use super::subject::Subject;
use crate::advice::without_rust;
use crate::failure::Failure;
use crate::values::{Kind, Reader, Role, Row, Rows, Tree};
use serde_json::{Value, json};
use slotworld::{Difference, Entity, PoolId, World};

const PAGE_SIZE: usize = 50;

/// The page lists this many fields of one difference. The view of the entity or the resource has the rest.
const MAX_ROWS: usize = 20;

/// One difference, and the two worlds that it is between.
pub(crate) struct Change<'a> {
    reader: &'a Reader<'a>,
    worlds: [&'a World; 2],
    difference: &'a Difference,
}

impl<'a> Change<'a> {
    pub(crate) fn new(reader: &'a Reader<'a>, worlds: [&'a World; 2], difference: &'a Difference) -> Self {
        Self { reader, worlds, difference }
    }

    /// The entity, or a word for what else it is in.
    pub(crate) fn owner(&self) -> String {
        match (locate(self.difference), self.difference) {
            ((Some(entity), _), _) => entity.to_string(),
            ((_, Some(_)), _) => "resource".into(),
            (_, Difference::Pool(_)) => "pool".into(),
            _ => "world".into(),
        }
    }

    /// The world that has the entity, if only one does.
    pub(crate) fn only_in(&self) -> Option<usize> {
        match self.difference {
            Difference::OnlyInFirst(_) => Some(0),
            Difference::OnlyInSecond(_) => Some(1),
            _ => None,
        }
    }

    /// It in words.
    pub(crate) fn text(&self) -> String {
        without_rust(&self.difference.to_string())
    }

    /// Adds the fields of its values. A difference of order or of events has none.
    pub(crate) fn add_to(&self, rows: &mut Rows<'_>) -> Result<(), Failure> {
        let Self { reader, worlds, difference } = *self;
        let (entity, section) = locate(difference);
        let sections = match entity.zip(self.only_in()) {
            Some((entity, side)) => reader.sections(worlds[side], entity)?,
            None => Vec::from_iter(section),
        };
        sections.into_iter().try_for_each(|section| reader.add_rows(&worlds, entity, section, rows))?;
        let (name, [first, second]) = match difference {
            Difference::Ticks => {
                ("ticks", worlds.map(|world| Ok(Some(Tree::leaf(Kind::Integer, world.ticks())))))
            }
            Difference::Pool(name) => (&**name, worlds.map(|world| pool(reader, world, PoolId::new(name)))),
            _ => return Ok(()),
        };
        rows.start(name).add_trees(&[first?.as_ref(), second?.as_ref()]);
        Ok(())
    }
}

fn pool(reader: &Reader<'_>, world: &World, id: PoolId) -> Result<Option<Tree>, Failure> {
    let Some(usage) = world.pool_usage(id) else { return Ok(None) };
    let members = reader.entities(world, world.pool_members(id))?;
    Ok(Some(Tree::record([("limit", Tree::leaf(Kind::Integer, usage.limit)), ("members", members)])))
}

/// What a user has typed to narrow the list: handles and parts of names, each of which can have a `!` in front.
struct Filter<'a> {
    wanted: Vec<(&'a str, Option<Entity>)>,
    unwanted: Vec<(&'a str, Option<Entity>)>,
}

impl<'a> Filter<'a> {
    fn new(text: &'a str) -> Self {
        let (unwanted, wanted): (Vec<_>, Vec<_>) =
            text.split_whitespace().partition(|word| word.starts_with('!'));
        let terms = |words: Vec<&'a str>| {
            let words =
                words.into_iter().map(|word| word.trim_start_matches('!')).filter(|word| !word.is_empty());
            words.map(|word| (word, word.parse().ok())).collect()
        };
        Self { wanted: terms(wanted), unwanted: terms(unwanted) }
    }

    /// An entity that only one world has counts as having a difference in each of its sections.
    fn admits(&self, change: &Change<'_>) -> bool {
        let entity = locate(change.difference).0;
        let has_name = |word: &str| match entity.zip(change.only_in()) {
            Some((entity, side)) => {
                let sections = change.reader.sections(change.worlds[side], entity);
                sections.is_ok_and(|sections| sections.iter().any(|it| it.name.contains(word)))
            }
            None => name_of(change.difference).is_some_and(|name| name.contains(word)),
        };
        let matches = |&(word, handle): &(&str, Option<Entity>)| {
            handle.map_or_else(|| has_name(word), |_| handle == entity)
        };
        self.wanted.iter().all(matches) && !self.unwanted.iter().any(matches)
    }
}

pub(super) fn list(subject: &Subject<'_>, wanted: usize, filter: &str) -> Value {
    let differences = subject.comparison.map_or(&[][..], |it| &it.differences);
    let (reader, worlds, filter) =
        (subject.reader(), [subject.sides[0].1, subject.world()], Filter::new(filter));
    let changes =
        || differences.iter().map(|it| Change::new(&reader, worlds, it)).filter(|it| filter.admits(it));
    let total = changes().count();
    let page = wanted.min(total.saturating_sub(1) / PAGE_SIZE);
    let rows = Vec::from_iter(changes().skip(page * PAGE_SIZE).take(PAGE_SIZE).map(|change| spelt(&change)));
    json!({
        "titles": subject.titles(),
        "page": page,
        "size": PAGE_SIZE,
        "total": total,
        "unfiltered": differences.len(),
        "rows": rows,
    })
}

fn spelt(change: &Change<'_>) -> Value {
    let mut fields = Vec::new();
    let mut keep = |row: Row<'_>| fields.push(json!({ "name": row.name, "row": row.spelt() }));
    let mut rows = Rows::new([0, MAX_ROWS], &mut keep);
    let (read, [_, left_out]) = (change.add_to(&mut rows), rows.left_out);
    let (entity, section) = locate(change.difference);
    json!({
        "entity": entity,
        "resource": section.filter(|it| it.role == Role::Resource).map(|it| it.name),
        "owner": change.owner(),
        "only_in": change.only_in(),
        "text": read.map_or_else(|error| format!("{}: {error}", change.text()), |()| change.text()),
        "left_out": left_out,
        "fields": fields,
    })
}
