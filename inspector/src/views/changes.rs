//! What differs between two worlds, down to the field and with both values.

use super::comparison::locate;
use super::subject::Subject;
use crate::failure::Failure;
use crate::values::{Kind, Reader, Tree, each_row};
use serde_json::{Value, json};
use slotworld::{Difference, PoolId, World};

const PAGE_SIZE: usize = 50;

/// The page lists this many fields of one difference. The entity's own view has the rest.
const MAX_ROWS: usize = 20;

/// One difference, with the values on both sides.
pub(crate) struct Change<'a> {
    /// The entity, or a word for what else it is in.
    pub(crate) owner: String,
    /// Whether the owner is an entity that only one of the worlds has.
    pub(crate) only_in: Option<usize>,
    /// Each value's name, and what the two worlds have. A difference of order or of events has none.
    pub(crate) values: Vec<(&'a str, [Option<Tree>; 2])>,
}

impl<'a> Change<'a> {
    pub(crate) fn read(
        reader: &Reader<'a>,
        worlds: [&'a World; 2],
        difference: &'a Difference,
    ) -> Result<Self, Failure> {
        let (entity, section) = locate(difference);
        let only_in = match difference {
            Difference::OnlyInFirst(_) => Some(0),
            Difference::OnlyInSecond(_) => Some(1),
            _ => None,
        };
        let sections = match entity.zip(only_in) {
            Some((entity, side)) => reader.sections(worlds[side], entity)?,
            None => Vec::from_iter(section),
        };
        let mut values = Vec::new();
        for section in sections {
            let [first, second] = worlds.map(|world| reader.tree(world, entity, section));
            values.push((section.name, [first?, second?]));
        }
        let owner = match difference {
            Difference::Ticks => {
                values.push(("ticks", worlds.map(|world| Some(Tree::leaf(Kind::Integer, world.ticks())))));
                "world"
            }
            Difference::Pool(name) => {
                let [first, second] = worlds.map(|world| pool(reader, world, PoolId::new(name)));
                values.push((name, [first?, second?]));
                "pool"
            }
            _ if section.is_some() => "resource",
            _ => "world",
        };
        Ok(Self { owner: entity.map_or(owner.into(), |it| it.to_string()), only_in, values })
    }
}

fn pool(reader: &Reader<'_>, world: &World, id: PoolId) -> Result<Option<Tree>, Failure> {
    let Some(usage) = world.pool_usage(id) else { return Ok(None) };
    let members = reader.entities(world, world.pool_members(id))?;
    Ok(Some(Tree::record([("limit", Tree::leaf(Kind::Integer, usage.limit)), ("members", members)])))
}

pub(super) fn list(subject: &Subject<'_>, wanted: usize) -> Result<Value, Failure> {
    let differences = subject.comparison.map_or(&[][..], |it| &it.differences);
    let page = wanted.min(differences.len().saturating_sub(1) / PAGE_SIZE);
    let (reader, worlds) = (subject.reader(), [subject.sides[0].1, subject.world()]);
    let changes = differences.iter().skip(page * PAGE_SIZE).take(PAGE_SIZE).map(|difference| {
        let (mut rows, mut count) = (Vec::new(), 0);
        let change = Change::read(&reader, worlds, difference);
        for (name, [first, second]) in change.iter().flat_map(|it| &it.values) {
            each_row(&[first.as_ref(), second.as_ref()], &mut |row| {
                count += usize::from(row.differs());
                if row.differs() && count <= MAX_ROWS {
                    rows.push(json!({ "name": name, "row": row.spelt() }));
                }
            });
        }
        json!({
            "entity": locate(difference).0,
            "owner": change.as_ref().map_or("", |it| &it.owner),
            "only_in": change.as_ref().ok().and_then(|it| it.only_in),
            "text": change.as_ref().map_or_else(|error| format!("{difference}: {error}"), |_| difference.to_string()),
            "left_out": count - rows.len(),
            "fields": rows,
        })
    });
    let rows: Vec<_> = changes.collect();
    Ok(
        json!({ "titles": subject.titles(), "page": page, "size": PAGE_SIZE, "total": differences.len(), "rows": rows }),
    )
}
