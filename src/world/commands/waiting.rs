//! Knowing that a running schedule holds commands, which a save would lose.

use alloc::sync::Arc;

/// Tells a world that commands wait to apply to it. A schedule holds this, rather than set a flag in the world, so
/// that nothing is left set if a system panics or puts another world in its place.
#[derive(Clone, Default)]
#[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only saves ask"))]
pub(crate) struct Waiting(Arc<()>);

impl Waiting {
    /// Whether anyone else has a clone.
    #[cfg(feature = "serde")]
    pub(super) fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}
