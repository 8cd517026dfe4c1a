//! Completing a shape from the real values in a save.

use super::compare::Mismatch;
use super::probe::Runner;
use super::tracer::{CAN_CATCH, Samples, Tracer};
use super::tree::Shape;
use super::walk::{Rows, Stop, Walk};
use crate::value::limits::{Limits, Quota};
use alloc::{borrow::Cow, string::String, sync::Arc};

/// The shape of a type, and the means to find more of it.
#[derive(Clone)]
pub(crate) struct TypeShape {
    runner: Runner,
    /// As much as can be found with no value at hand.
    pub(crate) known: Arc<Shape>,
    pub(crate) has_hidden_parts: bool,
}

impl TypeShape {
    pub(crate) fn new(runner: Runner) -> Self {
        let quota = Quota::new(Limits::default(), 0);
        let known = Tracer::new(runner, &Samples::new(), quota, CAN_CATCH).trace();
        let has_hidden_parts = known.hidden().next().is_some();
        Self { runner, known: Arc::new(known), has_hidden_parts }
    }

    /// That of a run-time type, which hides nothing.
    pub(crate) fn whole(known: Arc<Shape>) -> Self {
        Self { runner: |_| {}, known, has_hidden_parts: false }
    }

    /// The shape with every part that these values reach.
    pub(crate) fn revealed(&self, values: &[Rows<'_>], quota: Quota) -> Cow<'_, Shape> {
        self.reveal_while(values, quota, |_| true)
    }

    /// Checks that the type can read values that were saved under this shape, in a save of this format.
    /// The error has the type's own shape, as far as it was found.
    pub(crate) fn check(
        &self,
        saved: &str,
        format: u32,
        values: &[Rows<'_>],
        quota: Quota,
    ) -> Result<(), (String, Mismatch)> {
        let shape = self.reveal_while(values, quota, |shape| shape.reads(saved, format).is_ok());
        shape.reads(saved, format).map_err(|mismatch| (shape.text(format).into(), mismatch))
    }

    /// Each round walks the values up to the first hidden part, and traces the type again with the bytes
    /// that came before it. Asking `fits` between rounds means that a type which has changed is never
    /// given bytes that are not its own.
    fn reveal_while(
        &self,
        values: &[Rows<'_>],
        quota: Quota,
        fits: impl Fn(&Shape) -> bool,
    ) -> Cow<'_, Shape> {
        let mut shape = Cow::Borrowed(&*self.known);
        if !self.has_hidden_parts {
            return shape;
        }
        let (mut samples, mut values) = (Samples::new(), values.iter().peekable());
        let mut fits_so_far = fits(&shape);
        while let Some(rows) = values.peek().filter(|_| fits_so_far && shape.hidden().next().is_some()) {
            match Walk::new(&shape, rows.bytes, quota.limits.depth).rows(rows.count) {
                Err(Stop::Hidden(path, before)) if !matches!(samples.get(path), Some(Some(_))) => {
                    for hidden in shape.hidden() {
                        samples.entry(hidden.clone()).or_default();
                    }
                    samples.insert(path.clone(), Some(before));
                    shape = Cow::Owned(Tracer::new(self.runner, &samples, quota, CAN_CATCH).trace());
                    fits_so_far = fits(&shape);
                }
                _ => _ = values.next(),
            }
        }
        shape
    }
}
