//! Drawing. It only reads the world.

mod art;
mod field;
mod panel;
mod sprites;

use crate::meter::Meter;
use arcade::Game;
use arcade::state::{FIELD, Model, Player};
use macroquad::prelude::*;
use slotworld::prelude::*;
use sprites::Sprites;

/// The size of the window: the field, and the panel to its right.
pub const SIZE: Vec2 = vec2(FIELD.x + panel::WIDTH, FIELD.y);
const NOTICE_SECONDS: f64 = 2.0;

pub struct View {
    sprites: Sprites,
    glow: Texture2D,
    /// A message, and when it goes.
    notice: (String, f64),
}

impl View {
    pub fn new(observer: Observer<With<Model>>) -> Self {
        Self { sprites: Sprites::new(observer), glow: art::glow(), notice: (String::new(), 0.0) }
    }

    pub fn announce(&mut self, message: String) {
        self.notice = (message, get_time() + NOTICE_SECONDS);
    }

    pub fn draw(&mut self, game: &Game, meter: &Meter, rewinding: bool) {
        let world = game.world();
        self.sprites.follow(world);
        field::draw(world, &self.sprites, &self.glow);

        if rewinding {
            draw_rectangle(0.0, 0.0, FIELD.x, FIELD.y, Color::new(0.2, 0.5, 1.0, 0.14));
            caption("<< REWIND", FIELD.y / 2.0, 48);
        } else if world.query::<&Player>().is_empty() {
            caption("GAME OVER", FIELD.y / 2.0, 48);
            caption("hold R to take it back, or press Enter", FIELD.y / 2.0 + 44.0, 16);
        }
        if get_time() < self.notice.1 {
            caption(&self.notice.0, FIELD.y - 16.0, 16);
        }
        panel::draw(game, meter, self.sprites.len());
    }
}

/// Centred text on a dark plate.
fn caption(text: &str, baseline: f32, size: u16) {
    let measured = measure_text(text, None, size, 1.0);
    let (left, top) = (((FIELD.x - measured.width) / 2.0).round(), baseline - measured.offset_y);
    draw_rectangle(
        left - 12.0,
        top - 8.0,
        measured.width + 24.0,
        measured.height + 16.0,
        BLACK.with_alpha(0.7),
    );
    draw_text(text, left, baseline, size.into(), WHITE);
}
