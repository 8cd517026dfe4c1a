//! The command line, the server and the game's side. tests/browser has the tests of the page.

mod client;
mod command_line;
#[path = "../../../tests/common/conversions.rs"]
mod conversions;
mod editing;
mod harbour;
mod kinds;
mod large;
mod levels;
mod listing;
mod packing;
mod polling;
mod safety;
mod tagged;
mod tool;
