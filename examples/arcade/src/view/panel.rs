//! The panel beside the field: score, pools, times, allocations and keys.

use crate::meter::Meter;
use arcade::state::{BULLETS, FIELD, Particle, Player, Progress, SHOTS};
use arcade::{Game, HISTORY};
use macroquad::prelude::*;
use slotworld::prelude::*;
use std::fmt::Display;

pub const WIDTH: f32 = 240.0;
const LEFT: f32 = FIELD.x + 20.0;
const INNER_WIDTH: f32 = WIDTH - 40.0;
const TEXT_SIZE: u16 = 16;

const BACKGROUND: Color = Color::from_hex(0x12142a);
const TRACK: Color = Color::from_hex(0x2a2e52);
const LABEL: Color = Color::from_hex(0xa4abd6);
const ACCENT: Color = Color::from_hex(0x4fdcff);

const KEYS: [(&str, &str); 6] = [
    ("move", "arrows, WASD"),
    ("fire", "Space, Z"),
    ("slow", "Shift"),
    ("rewind", "hold R"),
    ("save, load", "F5, F9"),
    ("quit", "Esc"),
];

pub fn draw(game: &Game, meter: &Meter, textures: usize) {
    let world = game.world();
    draw_rectangle(FIELD.x, 0.0, WIDTH, FIELD.y, BACKGROUND);
    draw_rectangle(FIELD.x, 0.0, 2.0, FIELD.y, TRACK);

    let progress = world.resource::<Progress>().cloned().unwrap_or_default();
    draw_text(format!("{:08}", progress.score), LEFT, 52.0, 48.0, WHITE);
    let mut pen = Pen { y: 82.0 };
    pen.row("wave", progress.wave);
    pen.row("lives", world.query::<&Player>().single().map_or(0, |player| player.lives));

    pen.heading("POOLS");
    let pools = [
        ("bullets", world.pool_usage(BULLETS), 0xff4fa8),
        ("shots", world.pool_usage(SHOTS), 0x4fdcff),
        ("particles", world.resource::<Pool<Particle>>().map(Pool::usage), 0xffb340),
    ];
    for (name, usage, colour) in pools {
        let usage = usage.unwrap_or_default();
        pen.gauge(name, usage.live, usage.limit, Color::from_hex(colour));
    }
    pen.gauge("checkpoints", game.rewindable(), HISTORY, Color::from_hex(0x9d7bff));

    pen.heading("ENGINE");
    pen.row("frame", format_args!("{:.1} ms", meter.frame_ms));
    pen.row("step", format_args!("{:.3} ms", meter.step_ms));
    pen.row("step allocations", meter.allocations);
    pen.row("tick", world.ticks());
    pen.row("entities", world.len());
    pen.row("textures", textures);

    pen.heading("KEYS");
    for (action, keys) in KEYS {
        pen.row(action, keys);
    }
}

/// Writes rows from the top down.
struct Pen {
    y: f32,
}

impl Pen {
    fn heading(&mut self, text: &str) {
        self.y += 16.0;
        let end = draw_text(text, LEFT, self.y, TEXT_SIZE.into(), ACCENT).width + 8.0;
        draw_rectangle(LEFT + end, self.y - 4.0, INNER_WIDTH - end, 1.0, TRACK);
        self.y += 24.0;
    }

    fn row(&mut self, label: &str, value: impl Display) {
        let value = value.to_string();
        let width = measure_text(&value, None, TEXT_SIZE, 1.0).width;
        draw_text(label, LEFT, self.y, TEXT_SIZE.into(), LABEL);
        draw_text(&value, (LEFT + INNER_WIDTH - width).round(), self.y, TEXT_SIZE.into(), WHITE);
        self.y += 20.0;
    }

    fn gauge(&mut self, label: &str, used: usize, limit: usize, colour: Color) {
        self.row(label, format_args!("{used}/{limit}"));
        draw_rectangle(LEFT, self.y - 13.0, INNER_WIDTH, 6.0, TRACK);
        draw_rectangle(LEFT, self.y - 13.0, INNER_WIDTH * used as f32 / limit.max(1) as f32, 6.0, colour);
        self.y += 16.0;
    }
}
