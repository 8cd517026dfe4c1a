//! The hierarchy in snapshots. It is ordered pairs.

use super::{Family, Hierarchy, RECORDS_PER_LINK};
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{Copier, Hashed, RecordId, Version};
use crate::state::difference::Difference;
use crate::state::kind::End;
use crate::state::kind::State;
use crate::state::registry::States;
use crate::state::saved::{BuiltIn, Saved};
use crate::state::section::{Chosen, LiveEntities, Loaded, Section, listed_twice};
use crate::state::views::{Link, Pair, PairView, View, ViewMut};
use crate::support::sequence::Sequence;
use crate::tables::{Stacks, Storage};
use crate::value::{Fault, SectionReader, Sections, Summer, Tag, ValueWriter, encode};
use alloc::{boxed::Box, vec, vec::Vec};

const TAG: Tag = b"TREE";

pub(crate) const HIERARCHY: BuiltIn = BuiltIn {
    saved: &HierarchyOps,
    read: |file| Ok(Box::new(Links(file.required(TAG, SectionReader::pairs)?))),
    diff: |states| diff(states.map(|it| &it.hierarchy)),
};

fn diff([a, b]: [&Hierarchy; 2]) -> Vec<Difference> {
    let mut linked = Vec::from_iter(a.links().chain(b.links()).flat_map(<[Entity; 2]>::from));
    linked.sort_unstable();
    linked.dedup();
    let differences = |entity| {
        let children = a.children(entity).ne(b.children(entity)).then_some(Difference::Children(entity));
        children
            .into_iter()
            .chain((a.parent(entity) != b.parent(entity)).then_some(Difference::Parent(entity)))
    };
    linked.into_iter().flat_map(differences).collect()
}

#[derive(Default)]
pub(crate) struct Links(pub(crate) Vec<(Entity, Entity)>);

impl Section for Links {
    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| encode(&self.0, out))
    }

    /// It walks up from each child, marking the way. Meeting the same walk's mark is a loop; meeting an earlier one
    /// ends the walk, so each entity is passed once.
    fn check(&self, entities: LiveEntities<'_>, _: &str) -> Result<(), Error> {
        let count = if self.0.is_empty() { 0 } else { entities.count };
        let (mut parents, mut marks) = (vec![None; count], vec![None; count]);
        for &(parent, child) in &self.0 {
            if parents[entities.live(child, "a child")?].replace(entities.live(parent, "a parent")?).is_some()
            {
                return Err(listed_twice(child, "a child"));
            }
        }
        for (walk, &(_, child)) in self.0.iter().enumerate() {
            let mut next = (entities.number)(child);
            while let Some(at) = next {
                match marks[at].replace(walk) {
                    None => next = parents[at],
                    Some(mark) if mark != walk => break,
                    Some(_) => {
                        return Err(Error::corrupt(format_args!("the parents of {child} go in a loop")));
                    }
                }
            }
        }
        Ok(())
    }
}

struct HierarchyOps;

impl Saved for HierarchyOps {
    fn view<'a>(&self, states: &'a States) -> View<'a> {
        View::Pairs(&states.hierarchy)
    }

    fn view_mut<'a>(&self, states: &'a mut States, _: &'a Storage) -> ViewMut<'a> {
        ViewMut::Pairs(&mut states.hierarchy, None)
    }

    fn restore(&self, from: &States, States { hierarchy, .. }: &mut States, _: &Storage) {
        hierarchy.families.copy_from(&from.hierarchy.families);
        if !hierarchy.is_empty() {
            hierarchy.reservation.note_use();
        }
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        to.hierarchy.families.capture(from.map(|from| &from.hierarchy.families), copier);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| encode(&Sequence(|| states.hierarchy.links()), out))
    }

    fn list(
        &self,
        states: &States,
        chosen: Chosen<'_>,
        _: &mut ValueWriter<'_>,
    ) -> Result<Box<dyn Section>, Fault> {
        let hierarchy = &states.hierarchy;
        let link_of = |&child: &Entity| {
            let Family { parent, order, .. } = hierarchy.families[hierarchy.find(child)?];
            Some((hierarchy.entity(parent?), order, child)).filter(|link| chosen.keeps_link_to(link.0))
        };
        let mut links: Vec<_> = chosen.entities.iter().filter_map(link_of).collect();
        links.sort_unstable();
        Ok(Box::new(Links(links.into_iter().map(|(parent, _, child)| (parent, child)).collect())))
    }

    fn install(&self, loaded: Loaded<'_>, States { hierarchy, .. }: &mut States, storage: &Storage) {
        let (Links(links), map) = (loaded.section(), loaded.map);
        if !links.is_empty() {
            hierarchy.reservation.note_use();
        }
        let arriving = RECORDS_PER_LINK * links.len();
        // If this fails, the records grow as they are added.
        let _ = hierarchy.reservation.fit(&mut hierarchy.families, RECORDS_PER_LINK, arriving, storage);
        links.iter().for_each(|&(parent, child)| hierarchy.attach(map(child), map(parent)));
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        states.with_sums(
            |states| Some(states.hierarchy.families.stamps_mut()),
            |States { hierarchy: Hierarchy { families, .. }, .. }, sums| {
                summer.sum_words(sums, families.version(), |rows, visit| {
                    let children = families.held_in(rows).filter_map(|id| Some((id, families[id].parent?)));
                    children
                        .for_each(|(id, parent)| visit(families.words(id, families.key(parent).to_bits())));
                })
            },
        )
    }

    fn swap_sums(&self, [a, b]: [&mut States; 2]) {
        a.hierarchy.families.stamps_mut().swap_sums(b.hierarchy.families.stamps_mut());
    }
}

/// A pair is a child and its parent, at the position of the child's record.
impl PairView for Hierarchy {
    fn version(&self) -> (Version<'_>, usize) {
        self.families.version()
    }

    fn pair_at(&self, at: usize) -> Option<Pair> {
        let child = self.families.held_at(at)?;
        Some([child, self.families[child].parent?].map(|id| Entity(self.families.key(id))))
    }

    fn position_of(&self, pair: Pair) -> Option<usize> {
        self.families.find(pair[0].0).map(RecordId::index).filter(|&at| self.pair_at(at) == Some(pair))
    }

    fn link_at(&self, at: usize, _: End) -> Link {
        let id = RecordId::from_index(at);
        Link::of_record(&self.families, id, self.families[id].order)
    }

    fn list_of(&self, parent: Entity, _: End) -> Option<[usize; 2]> {
        self.families[self.families.find(parent.0)?].children.positions()
    }

    fn any_pair_of(&self, entity: Entity) -> Option<usize> {
        let id = self.families.find(entity.0)?;
        Some(self.families[id].children.last.unwrap_or(id).index())
    }

    /// A child with no children of its own is in no loop, so the way up from it need not be followed.
    fn successors(&self, at: usize) -> [Option<usize>; 2] {
        let family = &self.families[RecordId::from_index(at)];
        [family.children.first.and(family.parent).map(RecordId::index), None]
    }

    fn admits(&self, [child, parent]: Pair) -> Result<(), &'static str> {
        match self.parent(child) {
            Some(_) => Err("it gives an entity a second parent"),
            None if child == parent => Err("it makes an entity its own parent"),
            None => Ok(()),
        }
    }

    fn add_pair(&mut self, [child, parent]: Pair, _: &mut Stacks) -> usize {
        self.attach(child, parent);
        self.families.find(child.0).expect("it has been attached").index()
    }

    fn remove_pair(&mut self, at: usize, _: &mut Stacks) {
        self.detach_record(RecordId::from_index(at));
    }

    fn move_after(&mut self, at: usize, _: End, previous: Option<usize>) {
        let (families, child) = (&mut self.families, RecordId::from_index(at));
        let parent = families[child].parent.expect("a pair has a parent");
        families[parent].children =
            families.move_after(families[parent].children, child, previous.map(RecordId::from_index));
    }

    fn set_order(&mut self, at: usize, _: End, order: u64) {
        self.families[RecordId::from_index(at)].order = order;
    }
}
