//! [`RunTimeType`], and defining one.

use crate::error::Error;
use crate::schema::{Entry, Schema};
use crate::state::{SavedKind, StateId, TypedKind};
use crate::support::name::Quoted;
use crate::value::{HostLayout, Limits, Plan};
use alloc::{format, sync::Arc};
use core::fmt;

/// A type that a schema has [defined](Schema::define_as). It is cheap to clone, and serves any world.
#[derive(Clone)]
pub struct RunTimeType {
    // These are copies of what the definition has, so that a lookup need not go there.
    pub(super) key: u64,
    pub(super) kind: SavedKind,
    /// That of a value in its layout, if it has one.
    pub(super) size: Option<usize>,
    pub(super) definition: Arc<Definition>,
}

pub(super) struct Definition {
    pub(super) entry: Entry,
    pub(super) state: StateId,
    /// Those that the schema had, for reading values.
    pub(super) limits: Limits,
}

impl RunTimeType {
    /// Its name in the schema.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.definition.entry.name
    }

    /// What it was defined as.
    #[inline]
    #[must_use]
    pub fn kind(&self) -> SavedKind {
        self.kind
    }

    #[inline]
    pub(super) fn plan(&self) -> Result<&Plan, Error> {
        let advice =
            "has no layout, so its values have no bytes to lend; define it with `define_with_layout`";
        self.definition.entry.plan.as_deref().ok_or_else(|| self.wrong_use(format_args!("{advice}")))
    }

    /// Whether this many values in its layout take this many bytes.
    #[inline]
    pub(super) fn has_size(&self, count: usize, bytes: usize) -> bool {
        self.size.and_then(|size| size.checked_mul(count)) == Some(bytes)
    }

    /// Its plan, if a value in its layout takes this many bytes.
    #[inline]
    pub(super) fn plan_of_size(&self, bytes: usize) -> Result<&Plan, Error> {
        if self.has_size(1, bytes) { self.plan() } else { Err(self.wrong_size(1, bytes)) }
    }

    #[cold]
    pub(super) fn wrong_size(&self, count: usize, bytes: usize) -> Error {
        match (self.plan().map(|plan| plan.size), count) {
            (Err(no_layout), _) => no_layout,
            (Ok(size), 1) => self.wrong_use(format_args!("has {size} bytes, but was given {bytes}")),
            (Ok(size), _) => {
                self.wrong_use(format_args!("has {size} bytes, but was given {bytes} for {count} values"))
            }
        }
    }

    /// Fails unless it is of this kind.
    #[inline]
    pub(super) fn check_kind(&self, wanted: SavedKind) -> Result<(), Error> {
        if self.kind == wanted { Ok(()) } else { Err(self.wrong_kind(TypedKind::usual(wanted).noun)) }
    }

    #[cold]
    pub(super) fn wrong_kind(&self, wanted: &str) -> Error {
        let TypedKind { noun, advice, .. } = TypedKind::usual(self.kind);
        self.wrong_use(format_args!("is {noun}, but {wanted} is needed here{}", advice.at_run_time))
    }

    /// The error that tells something about this type.
    #[cold]
    pub(super) fn wrong_use(&self, predicate: fmt::Arguments<'_>) -> Error {
        Error::WrongUse { reason: format!("`{}` {predicate}", Quoted(self.name())) }
    }
}

/// Fails if a type comes twice.
pub(super) fn check_distinct<'a>(
    mut types: impl Iterator<Item = &'a RunTimeType> + Clone,
) -> Result<(), Error> {
    while let Some(first) = types.next() {
        if types.clone().any(|other| other.key == first.key) {
            return Err(first.wrong_use(format_args!("is listed twice; keep one")));
        }
    }
    Ok(())
}

impl fmt::Debug for RunTimeType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RunTimeType").field(&self.name()).field(&self.kind).finish()
    }
}

impl Schema {
    /// Does what [`define`](Self::define) does for a component, a sparse component, a resource, an event or a relation,
    /// and gives the type to use with a [`RunTimeWorld`](crate::RunTimeWorld).
    ///
    /// # Errors
    ///
    /// As `define`, or [`Error::InvalidSchema`] for any other kind.
    pub fn define_as(
        &mut self,
        kind: SavedKind,
        name: &str,
        version: u32,
        shape: &str,
    ) -> Result<RunTimeType, Error> {
        self.define_entry(kind, name, version, (shape, None)).map(|()| self.run_time_type(name))
    }

    /// Does what [`define_as`](Self::define_as) does, for a type whose values can also be given and taken as bytes in a
    /// host's layout. A component's columns are in that layout, and a query lends them whole.
    ///
    /// A layout holds numbers, `bool`s, entities, structs and arrays, and refuses a value that a save has tagged. An
    /// array of more than 32 elements is saved as a list. It refuses a longer list, and fills a shorter one with its
    /// [defaults](HostLayout::defaults), unless that comes in a delta.
    ///
    /// # Errors
    ///
    /// As `define_as`. [`Error::InvalidShape`] says what is wrong with the layout.
    pub fn define_with_layout(
        &mut self,
        kind: SavedKind,
        name: &str,
        version: u32,
        layout: &HostLayout,
    ) -> Result<RunTimeType, Error> {
        let (shape, plan) =
            layout.compile().map_err(|reason| Error::InvalidShape { name: name.into(), reason })?;
        self.define_entry(kind, name, version, (&shape, Some(plan))).map(|()| self.run_time_type(name))
    }

    fn run_time_type(&self, name: &str) -> RunTimeType {
        let entry = self.entry(name).expect("it was just defined").clone();
        let (key, kind, state) = (entry.key, entry.kind, entry.state_id());
        let size = entry.plan.as_ref().map(|plan| plan.size);
        RunTimeType {
            key,
            kind,
            size,
            definition: Arc::new(Definition { entry, state, limits: self.limits }),
        }
    }
}
