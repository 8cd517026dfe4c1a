//! Names in place of handles, while a text is read.
//!
//! A name can come before the entity that has it, so it is read as a *stand-in*: a handle beyond the last slot, made
//! from its hash. The text's reader replaces those at the end.
//!
//! serde buffers a `tag`, `untagged` or `flatten` type out of any deserializer's sight, so only `Entity` itself can
//! tell that a string is meant for it. That is why the thread knows whether names are being read.

#[cfg(feature = "std")]
use super::key::Key;
use super::typed::Entity;
#[cfg(feature = "std")]
use crate::support::{name::hash, unwind::Finally};
use alloc::{string::String, vec::Vec};

/// The names that have been read, each with its stand-in.
pub(crate) type Met = Vec<(Entity, String)>;

/// Lets `read` read names. Equal names of different scopes have different stand-ins.
#[cfg(feature = "std")]
pub(crate) fn with_names<R>(scope: &str, read: impl FnOnce() -> R) -> (R, Met) {
    let outer = READING.replace(Some((hash(scope), Met::new())));
    let _restore = Finally::new(outer, |outer| READING.set(outer.take()));
    (read(), READING.take().map(|(_, met)| met).unwrap_or_default())
}

/// The stand-in of a text that is a name, if names are being read.
#[cfg(feature = "std")]
pub(super) fn stand_in(text: &str) -> Option<Entity> {
    READING.with_borrow_mut(|reading| {
        let (scope, met) =
            reading.as_mut().filter(|_| text.starts_with(|it: char| it.is_alphabetic() || it == '_'))?;
        let hash = twox_hash::XxHash3_64::oneshot_with_seed(*scope, text.as_bytes());
        // The index is even, and so not that of `Entity::DANGLING`.
        let entity = Entity(Key::from_word((hash | 1 << 31) & !1));
        met.push((entity, text.into()));
        Some(entity)
    })
}

#[cfg(feature = "std")]
std::thread_local! {
    /// The hash of the scope, and the names so far.
    static READING: core::cell::RefCell<Option<(u64, Met)>> = const { core::cell::RefCell::new(None) };
}

#[cfg(not(feature = "std"))]
pub(crate) fn with_names<R>(_: &str, read: impl FnOnce() -> R) -> (R, Met) {
    (read(), Met::new())
}

#[cfg(not(feature = "std"))]
pub(super) fn stand_in(_: &str) -> Option<Entity> {
    None
}
