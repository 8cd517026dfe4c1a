//! The `slotworld` command. It reads a save through the shapes in the file, and so needs none of the game's code.

mod arguments;
mod diff;
mod files;
mod info;
mod json;
mod pack;
mod ron_text;
mod saves;
mod terminal;
mod view;

pub use arguments::run;
