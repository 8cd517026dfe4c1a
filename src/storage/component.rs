//! What can be stored.

/// Any `Send + Sync + 'static` type: all of them can be components, resources and events.
///
/// ```compile_fail,E0277
/// slotworld::World::new().spawn((std::rc::Rc::new(1),));
/// ```
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}
