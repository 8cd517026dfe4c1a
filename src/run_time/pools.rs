//! Entity pools whose members have components of run-time types.

use super::types::RunTimeType;
use super::values::{RunTimeRef, RunTimeValue};
use crate::error::Error;
use crate::state::{EntityPool, Importance, Part, SavedKind, TypedPart};
use crate::tables::{NewRow, RawColumn, RawStore};
use alloc::{boxed::Box, sync::Arc};
use core::any::Any;

impl Part for RunTimeValue {
    fn push(&mut self, row: &mut NewRow<'_>) {
        let value = self.as_ref();
        let (store, table, row) = row.store(value.key());
        value.write(RawStore::of_mut(store), table, row..row + 1);
    }

    fn preview(&mut self) -> &dyn Any {
        &self.raw
    }
}

impl EntityPool {
    /// Does what [`with`](Self::with) does, for a run-time type.
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] unless it is a component.
    pub fn with_run_time(self, template: RunTimeRef<'_>) -> Result<Self, Error> {
        template.of.check_kind(SavedKind::Component)?;
        let (key, model) = (template.key(), template.model().sibling());
        Ok(self.with_part(TypedPart { key, model, recycled: false, part: Box::new(template.to_owned()) }))
    }

    /// Does what [`importance`](Self::importance) does, for a run-time type.
    pub fn run_time_importance(
        mut self,
        of: &RunTimeType,
        rate: impl Fn(RunTimeRef<'_>) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let shared = Arc::new((of.clone(), rate));
        let own = shared.clone();
        self.importance = Some(Importance {
            key: of.key,
            of_value: Box::new(move |value| {
                value.downcast_ref().map_or(f64::NAN, |raw| own.1(own.0.held(raw)))
            }),
            of_member: Box::new(move |storage, member| {
                let ((of, rate), place) = (&*shared, storage.slots().get(member)?);
                let store = RawStore::of(storage.store(storage.types().find(of.key)?));
                Some(rate(RunTimeRef { of, stored: store.get(place.table(), place.row())? }))
            }),
        });
        self
    }
}
