//! The command line, the server and the game's side. tests/browser has the tests of the page.

mod client;
mod command_line;
mod editing;
mod harbour;
mod listing;
mod packing;
mod polling;
mod safety;
mod tool;
