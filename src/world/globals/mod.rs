//! State of which a world has one per type: resources, event channels and change records.

mod changes;
mod events;
mod resources;

pub use changes::Changes;
#[cfg(feature = "serde")]
pub(crate) use changes::{ChangeLists, ChangeRecord};
pub(crate) use events::Channel;
pub use events::{EventReader, EventWriter};
pub(crate) use resources::Resource;
