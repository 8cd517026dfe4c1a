//! [`SetUp`]: the part of a state's set-up that is data, so that saves, deltas and texts can record it.

use crate::error::Error;
use crate::support::name::Quoted;
use alloc::string::ToString;

/// One thing that a game can have said about a type or an entity pool. docs/file-format.md lists them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    /// The game has a resource of this name, whether or not the world does.
    Declared,
    Exclusive,
    DespawnSources,
    /// For how many ticks.
    KeepEvents,
    Track,
    /// The limit that a `Pool` resource was built with.
    Limit,
    /// The same for an entity pool, whose name is not a type's.
    EntityPoolLimit,
    ReportLifecycle,
}

impl Setting {
    /// These two lists are in the order of the variants. A delta has a setting's position, and a save has its name.
    pub(crate) const ALL: [Self; 8] = [
        Self::Declared,
        Self::Exclusive,
        Self::DespawnSources,
        Self::KeepEvents,
        Self::Track,
        Self::Limit,
        Self::EntityPoolLimit,
        Self::ReportLifecycle,
    ];
    pub(crate) const NAMES: [&str; Self::ALL.len()] = [
        "resource",
        "exclusive",
        "despawn_sources",
        "keep_events",
        "track",
        "limit",
        "entity_pool_limit",
        "report_lifecycle",
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// A game that went on without a setting of a later release would play differently.
    pub(crate) fn named(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.into_iter().find(|known| known.name() == name);
        known.ok_or_else(|| Error::UnsupportedFeature { feature: Quoted(name).to_string() })
    }
}

/// The settings of one type, each with its number. One that is only on or off has the number 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct SetUp([Option<u32>; Setting::ALL.len()]);

impl SetUp {
    pub(crate) fn with(mut self, setting: Setting, number: Option<u32>) -> Self {
        self.0[setting as usize] = number;
        self
    }

    pub(crate) fn with_flag(self, setting: Setting, is_on: bool) -> Self {
        self.with(setting, is_on.then_some(0))
    }

    pub(crate) fn get(self, setting: Setting) -> Option<u32> {
        self.0[setting as usize]
    }

    pub(crate) fn has(self, setting: Setting) -> bool {
        self.get(setting).is_some()
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = (Setting, u32)> {
        Setting::ALL.into_iter().zip(self.0).filter_map(|(setting, number)| Some((setting, number?)))
    }
}
