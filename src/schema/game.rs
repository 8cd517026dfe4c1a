//! [`Game`]: what a schema holds for the game as a whole, which is its set-up, its version and its upgrades.

use super::entry::{Function, Identity};
use crate::error::Error;
use crate::world::World;
use alloc::{collections::BTreeMap, format, string::String, sync::Arc, vec::Vec};

pub(crate) type WorldFunction = Function<dyn Fn(&mut World) -> Result<(), Error> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Game {
    /// In the order in which they run.
    pub(super) set_ups: Vec<WorldFunction>,
    pub(super) version: Option<u32>,
    /// The version of the last save that a schema with no Rust types has adopted, so that such a tool opens it.
    pub(crate) adopted_version: Option<u32>,
    /// By the version that they read.
    pub(super) upgrades: BTreeMap<u32, WorldFunction>,
}

pub(super) fn function(
    call: impl Fn(&mut World) -> Result<(), Error> + Send + Sync + 'static,
) -> WorldFunction {
    let address = |pointer: fn(&mut World) -> Result<(), Error>| pointer as usize;
    Function::new(Identity::of(&call, address), Arc::new(call))
}

impl Game {
    pub(crate) fn version(&self) -> u32 {
        self.version.or(self.adopted_version).unwrap_or(1)
    }

    /// The upgrades that a save of this version needs, each with the version that it reads.
    pub(crate) fn upgrades_from(&self, saved: u32) -> Result<Vec<(u32, &WorldFunction)>, Error> {
        let current = self.version();
        let step = |from| self.upgrades.get(&from).map(|step| (from, step)).ok_or(from);
        let steps = if saved > current { Err(saved) } else { (saved..current).map(step).collect() };
        steps.map_err(|unread| Error::GameVersion { saved, current, unread })
    }

    /// Describes an upgrade that no save could need.
    pub(super) fn stray_upgrade(&self) -> Option<String> {
        let (from, version) =
            (self.upgrades.keys().find(|&&from| from == 0 || from >= self.version())?, self.version());
        Some(format!(
            "there is an upgrade from game version {from}, but the game is at version {version}; an upgrade takes the \
             version that was saved, which starts at 1, so give the game a later one with `game_version`"
        ))
    }

    /// Takes what a plug-in's schema adds, or describes how the two contradict each other.
    pub(super) fn include(&mut self, other: Self) -> Result<(), String> {
        if let Some((own, theirs)) = self.version.zip(other.version).filter(|(own, theirs)| own != theirs) {
            return Err(format!(
                "the `game_version` is set to both {} and {}",
                own.min(theirs),
                own.max(theirs)
            ));
        }
        (self.version, self.adopted_version) =
            (self.version.or(other.version), self.adopted_version.or(other.adopted_version));
        let known = self.set_ups.len();
        for set_up in other.set_ups {
            // Two plug-ins may both have included a third.
            if !self.set_ups[..known].iter().any(|own| own.is_same(&set_up)) {
                self.set_ups.push(set_up);
            }
        }
        other.upgrades.into_iter().try_for_each(|(from, step)| {
            let is_same = self.upgrades.entry(from).or_insert_with(|| step.clone()).is_same(&step);
            if is_same { Ok(()) } else { Err(two_upgrades(from)) }
        })
    }
}

pub(super) fn two_upgrades(from: u32) -> String {
    format!("there are two upgrades from game version {from}; call both from one")
}
