//! [`Form`]: what is known of how one type's values are written.

use super::plain::Paths;
use super::shape::Shape;

pub(crate) struct Form {
    pub(crate) shape: Shape,
    pub(super) paths: Paths,
}

impl Form {
    pub(crate) fn of_rust_type(shape: Shape) -> Self {
        Self { paths: Paths::new(Some(shape.choices())), shape }
    }

    /// Its values are [`Raw`](super::Raw), so none of them is ever checked.
    pub(crate) fn of_run_time_type(shape: Shape) -> Self {
        Self { paths: Paths::new(None), shape }
    }
}
