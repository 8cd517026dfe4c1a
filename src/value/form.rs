//! [`Form`]: what is known of how one type's values are written.

use super::plain::Paths;
use super::shape::Shape;
use core::any::Any;

pub(crate) struct Form {
    pub(crate) shape: Shape,
    pub(super) paths: Paths,
    /// What writes one value that comes as a `dyn Any`. Only `list.rs` knows its type.
    pub(super) writer: &'static (dyn Any + Send + Sync),
}
