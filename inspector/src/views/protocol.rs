//! What the page asks for. page/types.d.ts describes the answers.

use crate::failure::Failure;
use crate::values::{Edit, Role};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slotworld::{Entity, Schema, World};
use std::collections::BTreeMap;

/// Whatever has the world. It is called on a thread that may wait.
pub(crate) trait Backend: Send + Sync + 'static {
    fn answer(&self, request: Request) -> Result<Value, Failure>;
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Request {
    Status,
    /// Reads the present, or some other moment.
    Read {
        frame: Option<Moment>,
        query: Query,
    },
    /// Makes the first copies of the world, which take all of it, before a frame is asked for.
    PrepareRecall,
    /// Copies the frame that is nearest to this one out of the ring, and gives its number.
    Recall(u64),
    Systems,
    /// Measures what a save takes for each type.
    SavedSizes,
    Pause(bool),
    Step,
    Edit(Edit),
}

/// A frame's number, or `"step"` for the last single step.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(untagged)]
pub(crate) enum Moment {
    Frame(u64),
    Named(MomentName),
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MomentName {
    Step,
}

impl Moment {
    pub(crate) const STEP: Self = Self::Named(MomentName::Step);
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Query {
    Entities(Listing),
    /// Finds the listing nearest to this one that shows an entity.
    Locate {
        id: String,
        listing: Listing,
    },
    /// `rows` is the number of fields to give of each value.
    Entity {
        id: String,
        rows: usize,
    },
    Resources,
    Resource {
        name: String,
        rows: usize,
    },
    Changes {
        page: usize,
        #[serde(default)]
        filter: String,
    },
    Memory,
}

/// Which entities to list. Pages count from 0.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Listing {
    pub(super) with: Vec<String>,
    pub(super) without: Vec<String>,
    pub(super) page: usize,
    /// The entities whose children are listed, each with its page of them.
    pub(super) open: BTreeMap<Entity, usize>,
}

/// What the page's header shows, and what the page may offer.
#[derive(Default, Serialize)]
pub(crate) struct Status {
    /// The saves that are open. A game has none.
    pub(crate) files: Vec<String>,
    /// It changes when they have been read again.
    pub(crate) revision: u64,
    /// Why they could not be, if that is so.
    pub(crate) problem: Option<String>,
    pub(crate) game_version: u32,
    pub(crate) tick: String,
    pub(crate) entities: usize,
    /// The names that entities can be filtered by.
    pub(crate) filters: Vec<String>,
    pub(crate) can_edit: bool,
    pub(crate) can_pause: bool,
    pub(crate) is_paused: bool,
    pub(crate) has_schedule: bool,
    /// The frames of the ring, each with the id of its capture.
    pub(crate) frames: Vec<(u64, u64)>,
}

impl Status {
    pub(crate) fn of(schema: &Schema, world: &World) -> Self {
        let filters =
            schema.types().filter(|it| Role::of(it.kind).is_some_and(|role| role != Role::Resource));
        Self {
            game_version: schema.current_game_version(),
            tick: world.ticks().to_string(),
            entities: world.len(),
            filters: filters.map(|it| it.name.into()).collect(),
            ..Self::default()
        }
    }
}
