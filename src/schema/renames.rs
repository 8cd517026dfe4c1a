//! What became of the names that old saves use.

use crate::error::Error;
use crate::handle::PoolId;
use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

/// For each old name: a newer name, or `None` if it was dropped.
#[derive(Clone, Default)]
pub(crate) struct Renames(BTreeMap<String, Option<String>>);

impl Renames {
    /// `false` if `old` is here already.
    pub(crate) fn add(&mut self, old: &str, new: Option<&str>) -> bool {
        self.0.insert(old.into(), new.map(Into::into)).is_none()
    }

    pub(crate) fn has(&self, old: &str) -> bool {
        self.0.contains_key(old)
    }

    /// Adds those of `other`, or describes an old name on which the two disagree.
    pub(crate) fn include(&mut self, other: Self) -> Result<(), String> {
        other.0.into_iter().try_for_each(|(old, new)| match self.0.insert(old.clone(), new.clone()) {
            Some(own) if own != new => Err(format!("`{old}` is renamed or dropped in two ways")),
            _ => Ok(()),
        })
    }

    /// What a name from a save is called now, or `None` if it was dropped. Fails on a circle.
    #[inline]
    pub(crate) fn current<'a>(&'a self, mut name: &'a str) -> Result<Option<&'a str>, Error> {
        for _ in 0..=self.0.len() {
            match self.0.get(name) {
                None => return Ok(Some(name)),
                Some(None) => return Ok(None),
                Some(Some(newer)) => name = newer,
            }
        }
        Err(Error::InvalidSchema { reason: format!("the renamings of `{name}` go in a circle") })
    }

    /// Describes an old name that is `in_use`, or that a renaming leads back to.
    pub(crate) fn reused(&self, in_use: impl Fn(&str) -> bool) -> Option<String> {
        let old = self.0.keys().find(|old| in_use(old) || self.current(old).is_err())?;
        Some(format!("`{old}` is renamed or dropped, but is still in use"))
    }

    /// The old and the current id of each renamed pool.
    pub(crate) fn pool_ids(&self) -> Vec<(PoolId, PoolId)> {
        self.0
            .keys()
            .filter_map(|old| Some((PoolId::new(old), PoolId::new(self.current(old).ok()??))))
            .collect()
    }
}
