//! State of which a world has one per type: resources, event channels and change records.

mod change_record;
mod changes;
mod events;
mod resources;
mod shadows;

#[cfg(feature = "serde")]
pub(crate) use change_record::{ChangeLists, ChangeRecord};
pub use changes::Changes;
pub(crate) use events::Channel;
pub use events::{EventReader, EventWriter};
pub(crate) use resources::Resource;
