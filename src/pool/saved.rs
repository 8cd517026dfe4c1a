//! Saving a [`Pool`], and loading into one that exists.

use super::objects::Pool;
use crate::arena::Arena;
use crate::handle::Handle;
use crate::support::reserve::MAX_RESERVE;
use crate::support::sequence::Sequence;
use alloc::vec::Vec;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Pool", deny_unknown_fields)]
struct Saved<Live, Ages> {
    limit: u64,
    live: Live,
    /// Oldest first. Empty unless the pool evicts.
    ages: Ages,
}

/// What a serialized [`Pool`] reads back as: its limit, live objects, handles and ages. Hooks and
/// policy are set-up, so the state goes into an existing pool with [`Pool::load`].
///
/// ```
/// use slotworld::{PoolState, prelude::*};
///
/// let make = || Pool::builder(4, String::new, String::clear).build();
/// let mut pool = make()?;
/// let name = pool.acquire_with(|name| name.push_str("ace"))?.handle;
/// let json = serde_json::to_string(&pool)?;
///
/// let mut later = make()?;
/// later.load(serde_json::from_str::<PoolState<String>>(&json)?);
/// assert_eq!(later[name], "ace");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct PoolState<T>(Saved<Arena<T>, Vec<Handle<T>>>);

impl<T> PoolState<T> {
    pub(crate) fn limit(&self) -> usize {
        self.0.limit as usize
    }

    pub(crate) fn with_limit(self, limit: usize) -> Self {
        Self(Saved { limit: limit as u64, ..self.0 })
    }

    /// The same state with each object converted: for migrating a pool to a new version.
    #[must_use]
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> PoolState<U> {
        let Saved { limit, live, ages } = self.0;
        let ages = ages.into_iter().map(|handle| Handle::new(handle.key)).collect();
        PoolState(Saved { limit, live: live.map(convert), ages })
    }
}

impl<T: Serialize> Serialize for Pool<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ages = Sequence(|| self.ages.iter::<T>());
        Saved { limit: self.usage().limit as u64, live: self.rows.saved(&self.objects), ages }
            .serialize(serializer)
    }
}

impl<T: Serialize> Serialize for PoolState<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for PoolState<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved: Saved<Arena<T>, Vec<Handle<T>>> = Saved::deserialize(deserializer)?;
        if saved.limit > MAX_RESERVE as u64 {
            return Err(de::Error::custom(format_args!("a pool's limit of {} is too large", saved.limit)));
        }
        let (mut aged, mut live) = (saved.ages.clone(), saved.live.handles().to_vec());
        aged.sort_unstable();
        live.sort_unstable();
        if !aged.is_empty() && aged != live {
            return Err(de::Error::custom("a pool's ages do not list each live object once"));
        }
        Ok(Self(saved))
    }
}

impl<T> Pool<T> {
    pub(crate) fn built_limit(&self) -> usize {
        self.hooks.limit
    }

    /// Goes back to the state that it was built in: for a save that does not have this pool.
    pub(crate) fn restart(&mut self) {
        self.load(PoolState(Saved { limit: self.hooks.limit as u64, live: Arena::new(), ages: Vec::new() }));
    }

    /// Replaces the live objects, their handles and the limit with saved ones. The objects that
    /// were live are released. Hooks, policy, counters and capacity stay.
    ///
    /// The loaded objects have the buffers that deserializing gave them.
    pub fn load(&mut self, state: PoolState<T>) {
        let Saved { limit, live, ages } = state.0;
        let (rows, objects) = live.into_parts();
        self.clear();
        // The loaded objects stand in for as many dormant ones.
        self.destroy_dormant(self.dormant().saturating_sub(objects.len()).max(self.spare()));
        self.objects.splice(..0, objects);
        self.rows.copy_from(&rows);
        for &handle in if ages.is_empty() { rows.handles() } else { &ages } {
            self.ages.add(handle);
        }
        self.limiter.usage.limit = limit as usize;
        self.limiter.set_live(self.len());
    }
}
