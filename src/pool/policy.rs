//! What a full pool does, and the figures that it keeps.

use crate::error::{Error, checked_reserve};
use crate::support::reserve::MAX_RESERVE;
use alloc::format;
use core::fmt;

/// What a pool does when it is asked for one more than its limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Overflow {
    /// Refuses.
    #[default]
    Refuse,
    /// Doubles the limit.
    Grow,
    /// Doubles the limit up to this maximum, and then refuses.
    GrowTo(usize),
    /// Evicts the member that was acquired first, in constant time.
    EvictOldest,
    /// Evicts the member of lowest importance, the oldest among equals, and refuses a newcomer
    /// that matters less than that one. NaN is lowest. It looks at every member.
    EvictLeastImportant,
}

impl Overflow {
    pub(crate) fn evicts(self) -> bool {
        matches!(self, Self::EvictOldest | Self::EvictLeastImportant)
    }
}

/// A pool's figures. Only `live` and `limit` are game state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUsage {
    /// How many are in use.
    pub live: usize,
    /// The most that have been in use at once.
    pub peak: usize,
    /// How many may be in use before the [`Overflow`] policy applies.
    pub limit: usize,
    /// How many requests were refused.
    pub refusals: u64,
    /// How many members were evicted.
    pub evictions: u64,
    /// How often the policy raised the limit.
    pub growths: u64,
}

impl fmt::Display for PoolUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { live, peak, limit, refusals, evictions, growths } = self;
        write!(
            f,
            "{live}/{limit} live, peak {peak}, {refusals} refused, {evictions} evicted, {growths} growths"
        )
    }
}

/// A place in a pool. `H` is a [`Handle`](crate::Handle) or an [`Entity`](crate::Entity).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Acquired<H> {
    /// The newcomer's handle.
    pub handle: H,
    /// The handle, now dead, of the member that made room.
    pub evicted: Option<H>,
}

/// A pool's refusal, with the value that was offered. `?` turns it into an [`Error`].
#[non_exhaustive]
pub struct Refused<T> {
    /// What the caller offered.
    pub value: T,
    /// [`Error::PoolFull`] or [`Error::UnknownPool`].
    pub error: Error,
}

impl<T> fmt::Debug for Refused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Refused").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for Refused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> core::error::Error for Refused<T> {}

impl<T> From<Refused<T>> for Error {
    fn from(refused: Refused<T>) -> Self {
        refused.error
    }
}

/// What a pool's policy decides about a newcomer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Admission {
    Free,
    ReplaceOldest,
    ReplaceLeast,
    Refused,
}

/// Holds a pool to its limit: its overflow policy, and the figures that the policy goes by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limiter {
    pub(crate) overflow: Overflow,
    pub(crate) usage: PoolUsage,
}

impl Limiter {
    pub(crate) fn new(limit: usize, overflow: Overflow, has_importance: bool) -> Result<Self, Error> {
        checked_reserve(limit as u64, |_| Ok(()))?;
        let reason = match overflow {
            Overflow::GrowTo(max) if max < limit => format!("its limit {limit} is above its maximum {max}"),
            Overflow::EvictLeastImportant if !has_importance => {
                "`EvictLeastImportant` needs an `importance` function".into()
            }
            _ => return Ok(Self { overflow, usage: PoolUsage { limit, ..PoolUsage::default() } }),
        };
        Err(Error::InvalidPool { reason })
    }

    /// Applies the policy, as far as it can without seeing the members.
    #[inline]
    pub(crate) fn admission(&mut self) -> Admission {
        if self.usage.live < self.usage.limit { Admission::Free } else { self.admission_when_full() }
    }

    fn admission_when_full(&mut self) -> Admission {
        let PoolUsage { live, limit, .. } = self.usage;
        let max = match self.overflow {
            Overflow::Grow => MAX_RESERVE,
            Overflow::GrowTo(max) => max.min(MAX_RESERVE),
            Overflow::EvictOldest if limit > 0 => return Admission::ReplaceOldest,
            Overflow::EvictLeastImportant if limit > 0 => return Admission::ReplaceLeast,
            _ => 0,
        };
        if live >= max {
            return Admission::Refused;
        }
        self.usage.limit = (live * 2).clamp(1, max);
        self.usage.growths += 1;
        Admission::Free
    }

    /// The limit at which it would refuse one of these newcomers, if they came one by one.
    #[cfg(feature = "serde")]
    pub(crate) fn refusal_of(mut self, newcomers: usize) -> Option<usize> {
        for _ in 0..newcomers {
            if let Admission::Refused = self.admission() {
                return Some(self.usage.limit);
            }
            self.usage.live += 1;
        }
        None
    }

    #[inline]
    pub(crate) fn set_live(&mut self, live: usize) {
        self.usage.live = live;
        self.usage.peak = self.usage.peak.max(live);
    }

    pub(crate) fn refuse<T>(&mut self, value: T) -> Refused<T> {
        self.usage.refusals += 1;
        Refused { value, error: Error::PoolFull { limit: self.usage.limit, pool: None } }
    }

    pub(crate) fn reset_usage(&mut self) {
        let PoolUsage { live, limit, .. } = self.usage;
        self.usage = PoolUsage { live, peak: live, limit, ..PoolUsage::default() };
    }
}

/// An importance as an integer that sorts the same way, with NaN lowest.
///
/// NaN's sign differs between processors, so its bits must not take part in a comparison.
#[inline]
pub(crate) fn importance_rank(importance: f64) -> u64 {
    // Adding zero turns -0.0 into 0.0, which it equals.
    match (importance + 0.0).to_bits() {
        _ if importance.is_nan() => 0,
        negative @ 0x8000_0000_0000_0000.. => !negative,
        positive => positive | 1 << 63,
    }
}

/// Of `members`, oldest first, the one that a newcomer of this importance replaces.
pub(crate) fn least_important<K>(members: impl Iterator<Item = (K, f64)>, newcomer: f64) -> Option<K> {
    let ranked = members.map(|(key, importance)| (key, importance_rank(importance)));
    let (key, least) = ranked.reduce(|least, next| if next.1 < least.1 { next } else { least })?;
    (least <= importance_rank(newcomer)).then_some(key)
}

#[cfg(test)]
mod tests {
    use super::importance_rank;

    #[test]
    fn ranks_sort_as_numbers_do_with_every_nan_lowest() {
        let rising = [f64::NAN, f64::NEG_INFINITY, -2.0, -1e-300, 0.0, 1e-300, 2.0, f64::INFINITY];
        assert!(rising.map(importance_rank).is_sorted_by(|a, b| a < b));
        assert_eq!([-0.0, -f64::NAN].map(importance_rank), [0.0, f64::NAN].map(importance_rank));
    }
}
