//! The ids of a text that are names. Each is read as a stand-in, and gets a slot once the whole text has been read.

use super::parsed::Parsed;
use crate::error::Error;
use crate::handle::{Entity, Key};
use crate::state::{ChangeLists, EdgeLists, LifecycleEvents, SparseEntities};
use crate::support::name::Quoted;
use alloc::{collections::BTreeMap, format, string::String, string::ToString, vec::Vec};

/// A message lists no more names than these.
const MOST_LISTED: usize = 12;

/// The end of the message for a name that is not among the known ones. Those that start most like it come first.
pub(super) fn expected<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut known = Vec::from_iter(known);
    let shared =
        |other: &str| name.chars().zip(other.chars()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
    known.sort_by_key(|&other| (core::cmp::Reverse(shared(other)), other));
    let listed = Vec::from_iter(known.iter().take(MOST_LISTED).map(|name| Quoted(name).to_string()));
    format!(
        ", expected one of [{}{}]",
        listed.join(", "),
        if known.len() > MOST_LISTED { ", ..." } else { "" }
    )
}

impl Parsed<'_> {
    /// The stand-in of an entity that an instance brings. Its index is odd, and so not that of a name.
    #[inline]
    pub(super) fn new_stand_in(&mut self) -> Entity {
        let stand_in = Entity(Key::new(1 << 31 | (self.named.len() as u32) << 1 | 1, 1));
        self.named.push(stand_in);
        stand_in
    }

    /// Fails if a name is no entity's id.
    #[inline]
    pub(super) fn check_names(&self) -> Result<(), Error> {
        let names = self.progress.notes.names.borrow();
        if let Some(unknown) = names.values().find(|name| !name.is_an_id) {
            let ids = names.values().filter(|name| name.is_an_id && name.place.scope == unknown.place.scope);
            return Err(Error::corrupt(format_args!(
                "{}no entity has the id `{}`{}{}",
                unknown.place,
                Quoted(&unknown.text),
                expected(&unknown.text, ids.map(|name| &*name.text)),
                if unknown.place.scope.is_some() { "; a prefab knows only its own ids" } else { "" }
            )));
        }
        Ok(())
    }

    /// Gives each stand-in of the top level a handle in a slot that the text does not speak of, and puts that in the
    /// text's own keys. The values follow when they are checked.
    #[inline]
    pub(super) fn replace_names(&mut self) -> Result<(), Error> {
        let mut handles = BTreeMap::new();
        let listed =
            self.free.iter().map(|key| key.index()).chain(self.taken.last().copied()).chain(self.slot_count);
        let mut last = listed.fold(self.highest_named, u32::max);
        for stand_in in core::mem::take(&mut self.named) {
            last = last.checked_add(1).ok_or_else(|| Error::corrupt("no slot is left for an entity"))?;
            self.new_slots = Some(self.new_slots.take().map_or(last, |slots| *slots.start())..=last);
            handles.insert(stand_in, Entity(Key::new(last, 1)));
        }
        let replace = |entity: &mut Entity| *entity = handles.get(entity).copied().unwrap_or(*entity);
        for rows in &mut self.rows {
            rows.entities.iter_mut().flat_map(|(id, _)| id).for_each(replace);
            rows.links.iter_mut().for_each(|(_, child)| replace(child));
        }
        self.pools.iter_mut().flat_map(|pool| &mut pool.members).for_each(replace);
        for section in self.states.values_mut().map(|state| &mut *state.section) {
            if let Some(EdgeLists { edges, .. }) = section.get_mut() {
                edges.iter_mut().flat_map(|(source, target)| [source, target]).for_each(replace);
            } else if let Some(SparseEntities(entities)) = section.get_mut() {
                entities.iter_mut().for_each(replace);
            } else if let Some(ChangeLists { added, changed, removed, seen }) = section.get_mut() {
                [added, changed, removed, seen].into_iter().flatten().for_each(replace);
            } else if let Some(LifecycleEvents { ends, .. }) = section.get_mut() {
                ends.iter_mut()
                    .flat_map(|(entity, target)| target.iter_mut().chain([entity]))
                    .for_each(replace);
            }
        }
        self.progress.notes.handles.replace(handles);
        Ok(())
    }
}
