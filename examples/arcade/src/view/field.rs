//! The playing field.

use super::art::tint;
use super::sprites::Sprites;
use arcade::state::*;
use macroquad::prelude::*;
use slotworld::prelude::*;

const SPACE: Color = Color::from_hex(0x070818);
/// Screen pixels per pixel of a craft's texture.
const ZOOM: f32 = 3.0;

pub fn draw(world: &World, sprites: &Sprites, glow: &Texture2D) {
    clear_background(SPACE);
    draw_stars(world.ticks());
    for (pos, &hue, hull) in world.query::<(&Pos, &Hue, &Hull)>() {
        stamp(glow, pos.0, Vec2::splat(hull.radius * 9.0), tint(hue).with_alpha(0.13));
    }
    for (pos, &hue, player) in world.query::<(&Pos, &Hue, &Player)>() {
        let flame = 40.0 + (world.ticks() % 3) as f32 * 6.0;
        stamp(glow, pos.0 + vec2(0.0, 24.0), vec2(22.0, flame), ORANGE);
        if player.shield > 0 {
            let fading = tint(hue).with_alpha((player.shield as f32 / 60.0).min(0.8));
            draw_poly_lines(pos.0.x, pos.0.y, 40, 36.0, 0.0, 2.0, fading);
        }
    }
    draw_crafts(world, sprites);
    draw_lights(world, glow);
}

/// The stars follow from the tick alone, so they run backwards in a rewind.
fn draw_stars(tick: u64) {
    let mut rng = Rng(99);
    for _ in 0..160 {
        let (x, y, nearness) = (rng.unit() * FIELD.x, rng.unit() * FIELD.y, rng.unit().powi(2));
        let y = (y + tick as f32 * (0.2 + nearness * 1.6)) % FIELD.y;
        let colour = Color::new(0.7, 0.8, 1.0, 0.15 + nearness * 0.45);
        draw_rectangle(x.round(), y, 1.0, 2.0 + nearness * 5.0, colour);
    }
}

fn draw_crafts(world: &World, sprites: &Sprites) {
    let crafts = || world.query::<(Entity, &Pos)>().filtered::<With<Model>>();
    let (bodies, turrets) = (crafts().filtered::<Without<Mount>>(), crafts().filtered::<With<Mount>>());
    for (craft, pos) in bodies.iter().chain(turrets) {
        if let Some(texture) = sprites.get(craft) {
            stamp(texture, pos.0.round(), texture.size() * ZOOM, WHITE);
        }
    }
    for (pos, &hue, hull) in world.query::<(&Pos, &Hue, &Hull)>() {
        let (corner, width) = (pos.0 - vec2(hull.radius, hull.radius + 12.0), hull.radius * 2.0);
        draw_rectangle(corner.x - 1.0, corner.y - 1.0, width + 2.0, 6.0, SPACE);
        draw_rectangle(corner.x, corner.y, width, 4.0, WHITE.with_alpha(0.2));
        draw_rectangle(corner.x, corner.y, width * hull.left as f32 / hull.full as f32, 4.0, tint(hue));
    }
}

/// These all use one texture, so they take few draw calls.
fn draw_lights(world: &World, glow: &Texture2D) {
    for particle in world.resource::<Pool<Particle>>().into_iter().flat_map(Pool::values) {
        let size = Vec2::splat(4.0 + particle.glow * 12.0);
        stamp(glow, particle.pos, size, tint(particle.hue).with_alpha(particle.glow));
    }
    for pos in world.query::<&Pos>().filtered::<With<Shot>>() {
        stamp(glow, pos.0, vec2(14.0, 46.0), Color::from_hex(0x30d8ff));
        stamp(glow, pos.0, vec2(5.0, 30.0), WHITE);
    }
    for pos in world.query::<&Pos>().filtered::<With<Coin>>() {
        let turn = (pos.0.y * 0.06).sin().abs();
        stamp(glow, pos.0, vec2(10.0 + turn * 20.0, 30.0), GOLD);
    }
    for (pos, &hue) in world.query::<(&Pos, &Hue)>().filtered::<With<Bullet>>() {
        stamp(glow, pos.0, Vec2::splat(20.0), tint(hue));
        stamp(glow, pos.0, Vec2::splat(9.0), WHITE);
    }
}

fn stamp(texture: &Texture2D, centre: Vec2, size: Vec2, colour: Color) {
    let corner = centre - size / 2.0;
    let params = DrawTextureParams { dest_size: Some(size), ..DrawTextureParams::default() };
    draw_texture_ex(texture, corner.x, corner.y, colour, params);
}
