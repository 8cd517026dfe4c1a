//! The results as text, as Markdown and as a chart.

mod chart;
mod figures;
mod headlines;
mod markdown;
mod results;
mod text;

pub use results::Report;
