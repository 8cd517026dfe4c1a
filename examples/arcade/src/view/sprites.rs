//! The texture of each craft.
//!
//! Textures belong to the GL thread and cannot be saved, so they live beside the world in a
//! [`SideTable`]. An [`Observer`] keeps it right through spawns, deaths, rewinds and loads.

use super::art;
use arcade::state::{Hue, Model};
use macroquad::texture::Texture2D;
use slotworld::prelude::*;

pub struct Sprites {
    observer: Observer<With<Model>>,
    textures: SideTable<Texture2D>,
}

impl Sprites {
    pub fn new(observer: Observer<With<Model>>) -> Self {
        Self { observer, textures: SideTable::new() }
    }

    pub fn follow(&mut self, world: &World) {
        let looks = world.query::<(&Model, &Hue)>();
        self.observer.update(world, |observed| match observed {
            // After a load, the handle of this wave's boss may be that of another wave's turret.
            Observed::Appeared(craft) | Observed::Reissued(craft) => {
                if let Some((&model, &hue)) = looks.get(craft) {
                    self.textures.insert(craft, art::craft(model, hue));
                }
            }
            Observed::Vanished(craft) => drop(self.textures.remove(craft)),
        });
    }

    pub fn get(&self, craft: Entity) -> Option<&Texture2D> {
        self.textures.get(craft)
    }

    pub fn len(&self) -> usize {
        self.textures.len()
    }
}
