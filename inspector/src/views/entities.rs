//! The tree of entities, a page at a time.

use super::protocol::Listing;
use super::subject::Subject;
use crate::failure::Failure;
use crate::values::{Reader, Role};
use serde_json::{Value, json};
use slotworld::{Entity, Selection, SideTable};
use std::collections::BTreeSet;

const PAGE_SIZE: usize = 50;

// These bound the work that one request can ask of a game.
const MAX_OPEN: usize = 200;
const MAX_ROWS: usize = 2000;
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

/// The entities at the top level of a listing. With no filter, they are those that have no parent. With one, they are
/// all its matches.
struct TopLevel<'a> {
    subject: &'a Subject<'a>,
    selection: Selection<'a>,
    /// For each filter by a relation: the entities at either end of an edge, and whether they are wanted.
    ends: Vec<(SideTable<()>, bool)>,
    is_a_tree: bool,
    /// Whether each entity of the selection has to be looked at.
    needs_a_walk: bool,
}

impl<'a> TopLevel<'a> {
    fn new(subject: &'a Subject<'a>, Listing { with, without, open, .. }: &Listing) -> Result<Self, Failure> {
        if open.len() > MAX_OPEN || with.len() + without.len() > MAX_FILTERS {
            return Err(format!(
                "a list can have at most {MAX_FILTERS} filters and {MAX_OPEN} open entities"
            )
            .into());
        }
        let (schema, world) = (subject.schema, subject.world());
        let (mut others, mut ends, mut names_a_set) = ([Vec::new(), Vec::new()], Vec::new(), false);
        for (name, is_wanted) in with.iter().map(|it| (it, true)).chain(without.iter().map(|it| (it, false)))
        {
            match schema.types().find(|it| it.name == name).and_then(|it| Role::of(it.kind)) {
                Some(Role::Relation) => ends.push((ends_of(subject, name)?, is_wanted)),
                Some(role @ (Role::Component | Role::Sparse)) => {
                    names_a_set |= role == Role::Sparse;
                    others[usize::from(!is_wanted)].push(&**name);
                }
                _ => return Err(format!("no component is called “{name}”; remove that filter").into()),
            }
        }
        let ([with_types, without_types], is_a_tree) = (others, with.is_empty() && without.is_empty());
        let selection = schema.select(world, with_types, without_types)?.include_disabled();
        let needs_a_walk =
            names_a_set || !ends.is_empty() || is_a_tree && world.hierarchy().roots().next().is_some();
        Ok(Self { subject, selection, ends, is_a_tree, needs_a_walk })
    }

    fn entities(&self) -> impl Iterator<Item = Entity> {
        let tree = self.subject.world().hierarchy();
        self.selection.clone().filter(move |&entity| {
            (!self.is_a_tree || tree.parent(entity).is_none())
                && self.ends.iter().all(|(ends, is_wanted)| ends.contains(entity) == *is_wanted)
        })
    }

    fn page(&self, number: usize) -> Page {
        match self.needs_a_walk {
            true => Page::by_walking(self.entities(), number),
            false => Page::by_skipping(self.selection.clone(), number),
        }
    }
}

/// The entities that are labelled with a relation: the sources of its edges, and their targets.
fn ends_of(subject: &Subject<'_>, relation: &str) -> Result<SideTable<()>, Failure> {
    let (schema, world, mut ends) = (subject.schema, subject.world(), SideTable::new());
    for source in schema.select(world, [relation], [])?.include_disabled() {
        for value in schema.values(world, source)?.iter().filter(|it| it.name == relation) {
            value.edge.into_iter().flat_map(<[Entity; 2]>::from).for_each(|end| _ = ends.insert(end, ()));
        }
    }
    Ok(ends)
}

pub(super) fn list(subject: &Subject<'_>, listing: &Listing) -> Result<Value, Failure> {
    let (top, names) = (TopLevel::new(subject, listing)?, Reader::new(subject.schema, Some(MAX_NAME_BYTES)));
    Lister { subject, listing, names, expanded: BTreeSet::new(), rows: 0 }.page(top.page(listing.page))
}

/// The listing that has an entity on its page. It keeps the filters if the entity matches, and otherwise opens the
/// entity's ancestors in the tree. For one that is dead or too deep, it is the listing as it was.
pub(super) fn locate(subject: &Subject<'_>, entity: Entity, listing: &Listing) -> Result<Value, Failure> {
    let (tree, mut found) = (subject.world().hierarchy(), listing.clone());
    let page_in = |listing: &Listing, wanted| {
        Ok::<_, Failure>(
            TopLevel::new(subject, listing)?.entities().position(|it| it == wanted).map(|at| at / PAGE_SIZE),
        )
    };
    let ancestors = Vec::from_iter(tree.ancestors(entity).take(MAX_OPEN + 1));
    if let Some(page) = page_in(listing, entity)? {
        found.page = page;
    } else if subject.world().contains(entity) && ancestors.len() <= MAX_OPEN {
        let mut open =
            if listing.open.len() + ancestors.len() <= MAX_OPEN { found.open } else { Default::default() };
        let mut child = entity;
        for parent in ancestors {
            open.insert(parent, tree.children(parent).position(|it| it == child).unwrap_or(0) / PAGE_SIZE);
            child = parent;
        }
        found = Listing { open, ..Listing::default() };
        found.page = page_in(&found, child)?.unwrap_or(0);
    }
    Ok(json!(found))
}

struct Lister<'a> {
    subject: &'a Subject<'a>,
    listing: &'a Listing,
    names: Reader<'a>,
    /// A match can also be below another match. Its children are listed only once.
    expanded: BTreeSet<Entity>,
    /// How many it has listed.
    rows: usize,
}

impl Lister<'_> {
    fn page(&mut self, Page { number, total, entities }: Page) -> Result<Value, Failure> {
        self.rows += entities.len();
        let rows = entities.into_iter().map(|it| self.row(it)).collect::<Result<Vec<_>, _>>()?;
        Ok(json!({ "page": number, "size": PAGE_SIZE, "total": total, "rows": rows }))
    }

    fn row(&mut self, entity: Entity) -> Result<Value, Failure> {
        let world = self.subject.world();
        let children = world.hierarchy().children(entity);
        let open = self.listing.open.get(&entity).filter(|_| self.expanded.insert(entity));
        let is_cut_off = open.is_some() && self.rows >= MAX_ROWS;
        let below = open
            .filter(|_| !is_cut_off)
            .map(|&page| self.page(Page::by_walking(children.clone(), page)))
            .transpose()?;
        let sections = self.names.sections(world, entity)?;
        let types: Vec<_> = sections.iter().filter(|it| it.role != Role::State).map(|it| it.name).collect();
        Ok(json!({
            "id": entity,
            "name": self.names.label(world, entity),
            "types": types,
            "is_enabled": world.is_enabled(entity),
            "differs": self.subject.comparison.is_some_and(|it| it.touches(entity)),
            "has_children": children.clone().next().is_some(),
            "children": below,
            "is_cut_off": is_cut_off,
        }))
    }
}
