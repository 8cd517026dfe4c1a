//! The `slotworld` command. It reads a save through the shapes in the file, and so needs none of the game's code.

mod arguments;
mod diff;
mod files;
mod info;
mod saves;
mod terminal;
mod text;
mod view;

pub use arguments::run;
