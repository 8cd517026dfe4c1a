//! Loading and merging the saves of an earlier game version.
//!
//! ```text
//!             load or merge             upgrades             save            load or merge
//! old save ----------------> scratch ------------> scratch ------> new save ---------------> the running world
//! ```

use super::document::Document;
use super::merge::EntityMap;
use super::set_up::SavedSetUp;
use super::validation::SavedEntities;
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::Copier;
use crate::schema::Schema;
use crate::state::{Saved, Setting, States, ValueList};
use crate::value::Limits;
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeSet, format, string::String, vec::Vec};

/// Whether a resource has been written, inserted or removed in a world that tracks writes, since `before` was copied.
fn has_changed(saved: &dyn Saved, key: u64, [before, after]: [&States; 2]) -> bool {
    let is_present = |states: &States| states.by_key(key).is_some_and(|state| !state.is_empty());
    let values = |states| saved.paged_values(states).or_else(|| saved.values(states)).map(ValueList::stamps);
    let is_written =
        values(before).zip(values(after)).is_some_and(|((old, _), (new, len))| !old.is_same_as(new, len));
    is_present(before) != is_present(after) || is_written
}

/// Explains a lack of set-up that the running world may well have.
fn in_scratch_world(error: Error, from: u32) -> Error {
    if !matches!(error, Error::UnknownPool { .. } | Error::MissingSetUp { .. }) {
        return error;
    }
    let advice = format!("{error}. Upgrades run on a world from `new_world`, so do that in `Schema::set_up`");
    Error::Upgrade { from, source: Box::new(advice.into()) }
}

impl Schema {
    /// A world that takes a save's set-up if this one would.
    fn scratch_world(&self, like: &World) -> Result<World, Error> {
        let mut scratch = self.new_world()?;
        scratch.states.is_set_up = like.states.is_set_up;
        // What an upgrade moves about is no event of the game.
        scratch.states.reports = Default::default();
        Ok(scratch)
    }

    /// Brings a world from this game version to the current one, and saves it.
    fn run_upgrades(&self, scratch: &mut World, version: u32) -> Result<Vec<u8>, Error> {
        for (from, upgrade) in self.game.upgrades_from(version)? {
            let upgraded = (upgrade.call)(scratch).and_then(|()| self.check_whole(scratch));
            upgraded.map_err(|error| Error::Upgrade { from, source: Box::new(error) })?;
        }
        self.save(scratch)
    }

    pub(super) fn load_upgraded(&self, world: &mut World, document: Document<'_>) -> Result<(), Error> {
        let (version, set_up) = (document.game_version, SavedSetUp::new(self, &document)?);
        let mut scratch = self.scratch_world(world)?;
        self.load_document(&mut scratch, document, self.limits)
            .map_err(|it| in_scratch_world(it, version))?;

        // A resource that the save's game did not know stays as the running world has it, unless an upgrade writes to
        // it.
        let unknown =
            self.entries.iter().filter(|it| it.fallback.is_none() && set_up.spares(it, &scratch.states));
        let mut unknown: Vec<_> =
            unknown.filter_map(|entry| Some((&*entry.name, entry.state.as_ref()?))).collect();
        let mut before = States::default();
        scratch.track_writes();
        for (_, it) in unknown.iter().filter(|(_, it)| scratch.states.by_key(it.key).is_some()) {
            it.saved.capture(Some(&scratch.states), &mut before, &mut Copier::plain());
        }
        let save = self.run_upgrades(&mut scratch, version)?;
        unknown.retain(|(_, it)| !has_changed(&*it.saved, it.key, [&before, &scratch.states]));
        let spared: BTreeSet<&str> = unknown.into_iter().map(|(name, _)| name).collect();
        drop(scratch);

        // The new save is made to look as if its game had not known the spared ones.
        let mut document = Document::parse(&save, &Limits::OWN_VALUES)?;
        document.states.retain(|state| !spared.contains(&*document.types[state.values.declared].name));
        let is_spared = |name: &str, setting| setting == Setting::Declared && spared.contains(name);
        document
            .set_up
            .iter_mut()
            .for_each(|facts| facts.retain(|(name, setting, _)| !is_spared(name, *setting)));
        self.load_document(world, document, self.limits.for_saving())
    }

    pub(super) fn merge_upgraded(
        &self,
        world: &mut World,
        mut document: Document<'_>,
        saved: &SavedEntities,
        replacing: &BTreeSet<String>,
    ) -> Result<EntityMap, Error> {
        let (version, mut scratch) = (document.game_version, self.scratch_world(world)?);
        let is_world = document.world.is_some();
        let in_scratch = if is_world {
            // A merge takes no change records, and so needs no tracking.
            document.set_up.iter_mut().for_each(|facts| facts.retain(|fact| fact.1 != Setting::Track));
            let same = document.tables.iter().flat_map(|table| &table.entities).map(|&it| (it, it)).collect();
            self.load_document(&mut scratch, document, self.limits).map(|()| EntityMap::new(same))
        } else {
            let of_set_up: Vec<Entity> = scratch.storage.slots().live().collect();
            scratch.despawn_batch(of_set_up);
            self.add_document(&mut scratch, document, saved, replacing)
        };
        let in_scratch = in_scratch.map_err(|it| in_scratch_world(it, version))?;
        let save = self.run_upgrades(&mut scratch, version)?;
        drop(scratch);
        let document = Document::parse(&save, &Limits::OWN_VALUES)?;
        let upgraded = SavedEntities::validate(&document)?;
        let in_world = self.add_document(world, document, &upgraded, replacing)?;
        let pairs = in_scratch.iter().filter_map(|(saved, it)| Some((saved, in_world.get(it)?)));
        let mut map = EntityMap::new(pairs.collect());
        // A scene's own resources have all been merged. Any others are from the set-up of the scratch world.
        map.unmerged_resources.extend(in_world.unmerged_resources.into_iter().filter(|_| is_world));
        Ok(map)
    }
}
