//! State of which a world has one per type: resources, event channels, change records, sparse components
//! and relations.

mod change_record;
mod changes;
mod events;
mod kept_events;
#[cfg(feature = "serde")]
mod record_builder;
mod relations;
mod resources;
mod shadow;
mod shadows;
mod sparse;
mod watcher;

#[cfg(feature = "serde")]
pub(crate) use change_record::{ChangeLists, ChangeRecord};
pub use changes::Changes;
pub(crate) use events::Channel;
pub use events::{EventReader, EventWriter};
pub use kept_events::EventCursor;
#[cfg(feature = "serde")]
pub(crate) use kept_events::KeptTicks;
#[cfg(feature = "serde")]
pub(crate) use record_builder::RecordBuilder;
#[cfg(feature = "serde")]
pub(crate) use relations::not_exclusive;
pub use relations::{Relation, Relations, RelationsMut};
pub(crate) use resources::Resource;
pub use sparse::{Sparse, SparseMut};
pub use watcher::Watcher;
