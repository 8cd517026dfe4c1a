//! Reaching a world's values by their names in a schema, for editors and scripts.

mod access;
mod data;
mod edit;
mod part;
mod select;
mod value;

pub use data::Data;
pub use part::ValuePart;
pub use select::Selection;
pub use value::{DeclaredType, NamedValue, Value};
