//! Reading one of a game's values from a format that has names, such as JSON.
//!
//! Texts and `Schema::set` both read through the adapter in `strict.rs`. It enforces the limits, refuses
//! unknown and repeated keys, and finds the path to a fault.

mod alone;
mod asked;
mod floats;
mod keys;
mod progress;
mod spelling;
mod strict;
mod transcript;
mod value_state;
mod visitor;
mod whole;

pub(crate) use alone::{read_edit, style_for};
pub(crate) use floats::{name_of_f32, name_of_f64};
pub(crate) use progress::{Location, Place, Progress, refusal};
pub(crate) use spelling::Spelling;
pub(crate) use transcript::Transcript;
pub(crate) use value_state::ValueState;
