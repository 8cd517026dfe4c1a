//! Textures, made from text and formulas.
//!
//! A craft is given as its left half. `1` to `4` are metal from dark to light, `a` to `c` are its
//! hue from dark to light, and `w` is white.

use arcade::state::{Hue, Model};
use macroquad::color::hsl_to_rgb;
use macroquad::prelude::*;

#[rustfmt::skip]
const FIGHTER: &[&str] = &[
    ".......4",
    "......34",
    "......34",
    ".....24c",
    "...c.3bc",
    "...3.3bw",
    "...324bc",
    "c..3344b",
    "3.234344",
    "323b4234",
    "34bb3234",
    "3b2.1223",
    "2....a11",
    ".....c..",
];

#[rustfmt::skip]
const TURRET: &[&str] = &[
    "....1111",
    "..113444",
    ".1343222",
    ".1421aaa",
    "1331abbb",
    "142abbcc",
    "142abcww",
    "142abcww",
    "132abbcc",
    "1221abbb",
    ".1221aaa",
    ".1122111",
    "..111232",
    "....113b",
    ".....13c",
];

#[rustfmt::skip]
const MOTHERSHIP: &[&str] = &[
    "...............................cc.........cc....",
    "..............................1bb1.......1bb1...",
    "..............................2332.....11233211.",
    "...................4.........123321..11344444444",
    "...................3.......112344321134433333333",
    "..................132...111344443321443322222222",
    "....4.............1331113444333332143322a2a2a2a2",
    "....3.........111134444443333222214332222222bbbb",
    "...132...11111344443333332222bb21433221111111111",
    "...1331113444443333322222bbbbaa21332211aaaaaaaaa",
    ".11344444433333222221bbbbaaaa222143211aaabbbbbbb",
    "134433333322222bbbb21aaaa222222314321aaabbbbcccc",
    "1332222222bbbbbaaaa212222233333314321aabbbcccccw",
    "132bb22221aaaaa22222133333322222143211abbccccwww",
    "132aa2222122222233331322222c2c22143211abbcccwwww",
    "13222222213333333222122222222222133211abbcccwwww",
    "1222222221222c2c22221222222222221332211abbcccwww",
    ".122222221222222222212222222221113322211abbccccc",
    ".1222211111122222222122222222211123322211abbbbbb",
    "..1221......1111222212222222221..123322211aaaaaa",
    "..1321..........111112222222221..112333222111111",
    "..131...............12222222221...11223333222222",
    "..1b1................122222221.....1122223333333",
    "...c..................1111111......1321122222222",
    "...................................1321.111222b2",
    "...................................131.....112b2",
    "...................................1b1.......1c1",
    "....................................c...........",
];

/// A bright colour of this hue.
pub fn tint(hue: Hue) -> Color {
    hsl_to_rgb(hue.0, 1.0, 0.62)
}

pub fn craft(model: Model, hue: Hue) -> Texture2D {
    let rows = match model {
        Model::Fighter => FIGHTER,
        Model::Mothership => MOTHERSHIP,
        Model::Turret => TURRET,
    };
    let mirrored = rows.iter().flat_map(|half| half.bytes().chain(half.bytes().rev()));
    let texture = texture(rows[0].len() * 2, mirrored.map(|symbol| paint(symbol, hue)));
    texture.set_filter(FilterMode::Nearest);
    texture
}

fn paint(symbol: u8, hue: Hue) -> Color {
    match symbol {
        b'1'..=b'4' => hsl_to_rgb(0.65, 0.22, [0.13, 0.28, 0.46, 0.72][usize::from(symbol - b'1')]),
        b'a'..=b'c' => hsl_to_rgb(hue.0, 0.9, [0.27, 0.5, 0.74][usize::from(symbol - b'a')]),
        b'w' => WHITE,
        _ => BLANK,
    }
}

/// A white disc that fades towards its rim.
pub fn glow() -> Texture2D {
    const SIDE: usize = 64;
    let pixels = (0..SIDE * SIDE).map(|index| {
        let from_centre =
            (vec2((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32 * 2.0 - 1.0;
        WHITE.with_alpha(((1.0 - from_centre.length()).max(0.0).powi(2) * 2.2).min(1.0))
    });
    texture(SIDE, pixels)
}

fn texture(width: usize, pixels: impl Iterator<Item = Color>) -> Texture2D {
    let bytes: Vec<u8> = pixels.flat_map(<[u8; 4]>::from).collect();
    Texture2D::from_rgba8(width as u16, (bytes.len() / 4 / width) as u16, &bytes)
}
