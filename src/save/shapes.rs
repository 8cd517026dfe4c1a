//! Giving a new save its shapes, and the lowest format that can hold them.

use super::format::Document;
use crate::error::Error;
use crate::schema::codec::Quota;
use crate::schema::{Schema, Shape};
use alloc::{borrow::Cow, vec::Vec};

impl Schema {
    /// Fills in the format and the shapes of a document whose types are the schema's own. Parts that
    /// made-up values cannot reach are taken from the document's values.
    pub(super) fn add_shapes(&self, document: &mut Document<'_>, quota: Quota) -> Result<(), Error> {
        let mut shapes: Vec<Option<Cow<'_, Shape>>> = Vec::new();
        for (at, declared) in document.types.iter().enumerate() {
            shapes.push(self.matching(declared)?.and_then(|matched| matched.codec).map(|codec| {
                match codec.shape.has_hidden_parts {
                    true => codec.shape.revealed(&document.values_of(at), quota),
                    false => Cow::Borrowed(&*codec.shape.known),
                }
            }));
        }
        document.format =
            shapes.iter().flatten().map(|shape| shape.format).fold(document.features().format(), u32::max);
        for (declared, shape) in document.types.iter_mut().zip(shapes) {
            declared.shape = shape.map(|shape| shape.text(document.format).into()).unwrap_or_default();
        }
        Ok(())
    }
}
