//! The tree of entities, a page at a time.

use super::protocol::Listing;
use super::subject::Subject;
use crate::failure::Failure;
use crate::values::{Kind, Reader, Role, Section, Tree};
use serde_json::{Value, json};
use slotworld::Entity;
use std::collections::BTreeSet;

const PAGE_SIZE: usize = 50;

// These bound the work that one request can ask of a game.
const MAX_OPEN: usize = 32;
const MAX_FILTERS: usize = 32;
const MAX_NAME_BYTES: usize = 256;

/// One page of some entities.
struct Page {
    number: usize,
    total: usize,
    entities: Vec<Entity>,
}

impl Page {
    /// For entities that can be counted and skipped without a walk. A page past the end gives the last one.
    fn by_skipping(all: impl Iterator<Item = Entity> + Clone, wanted: usize) -> Self {
        let total = all.clone().count();
        let number = wanted.min(total.saturating_sub(1) / PAGE_SIZE);
        Self { number, total, entities: all.skip(number * PAGE_SIZE).take(PAGE_SIZE).collect() }
    }

    /// Gives the same in one walk.
    fn by_walking(all: impl Iterator<Item = Entity>, wanted: usize) -> Self {
        let mut page = Self { number: 0, total: 0, entities: Vec::new() };
        let end = wanted.saturating_add(1).saturating_mul(PAGE_SIZE);
        // A selection folds faster than it steps.
        all.for_each(|entity| {
            if page.total < end {
                if page.entities.len() == PAGE_SIZE {
                    page.entities.clear();
                    page.number += 1;
                }
                page.entities.push(entity);
            }
            page.total += 1;
        });
        page
    }
}

/// With no filter, the top level has the entities that have no parent. With one, it has every match.
pub(super) fn list(subject: &Subject<'_>, listing: &Listing) -> Result<Value, Failure> {
    let Listing { with, without, page, open } = listing;
    if open.len() > MAX_OPEN || with.len() + without.len() > MAX_FILTERS {
        return Err(
            format!("a list can have at most {MAX_FILTERS} filters and {MAX_OPEN} open entities").into()
        );
    }
    let (schema, world) = (subject.schema, subject.world());
    let all =
        schema.select(world, with.iter().map(|it| &**it), without.iter().map(|it| &**it))?.include_disabled();

    let mut sets =
        schema.types().filter(|it| matches!(Role::of(it.kind), Some(Role::Sparse | Role::Relation)));
    let names_a_set = sets.any(|it| with.iter().chain(without).any(|name| name == it.name));
    let tree = world.hierarchy();
    let top = if with.is_empty() && without.is_empty() && tree.roots().next().is_some() {
        Page::by_walking(all.filter(|&it| tree.parent(it).is_none()), *page)
    } else if names_a_set {
        Page::by_walking(all, *page)
    } else {
        Page::by_skipping(all, *page)
    };
    let names = Reader::new(schema, MAX_NAME_BYTES);
    Lister { subject, listing, names, expanded: BTreeSet::new() }.page(top)
}

struct Lister<'a> {
    subject: &'a Subject<'a>,
    listing: &'a Listing,
    names: Reader<'a>,
    /// A match can also be below another match. Its children are listed only once.
    expanded: BTreeSet<Entity>,
}

impl Lister<'_> {
    fn page(&mut self, Page { number, total, entities }: Page) -> Result<Value, Failure> {
        let rows = entities.into_iter().map(|it| self.row(it)).collect::<Result<Vec<_>, _>>()?;
        Ok(json!({ "page": number, "size": PAGE_SIZE, "total": total, "rows": rows }))
    }

    fn row(&mut self, entity: Entity) -> Result<Value, Failure> {
        let world = self.subject.world();
        let children = world.hierarchy().children(entity);
        let open = self.listing.open.get(&entity).filter(|_| self.expanded.insert(entity));
        let below = open.map(|&page| self.page(Page::by_walking(children.clone(), page))).transpose()?;
        let sections = self.names.sections(world, entity)?;
        let types: Vec<_> = sections.iter().filter(|it| it.role != Role::State).map(|it| it.name).collect();
        let name = match self.names.tree(world, Some(entity), Section { role: Role::Component, name: "name" })
        {
            Ok(Some(Tree::Leaf(token))) if token.kind == Kind::Text => Some(token.text),
            _ => None,
        };
        Ok(json!({
            "id": entity,
            "name": name,
            "types": types,
            "is_enabled": world.is_enabled(entity),
            "differs": self.subject.comparison.is_some_and(|it| it.touches(entity)),
            "has_children": children.clone().next().is_some(),
            "children": below,
        }))
    }
}
