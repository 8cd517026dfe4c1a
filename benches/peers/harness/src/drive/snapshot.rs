//! Jobs that copy, save or checksum a world of bullets.

use super::world::Ecs;
use crate::contender::Trial;
use std::hint::black_box;

/// How many frames a [`History`] must hold.
pub const DEPTH: usize = 9;

/// Somewhere to keep a world's recent frames.
pub trait History<W>: 'static {
    fn write(&mut self, world: &mut W, frame: usize);
    fn read(&mut self, world: &mut W, frame: usize);
}

/// A history made of one reused `S` for each frame.
pub struct Ring<W, S> {
    frames: [S; DEPTH],
    write: fn(&mut W, &mut S),
    read: fn(&mut W, &S),
}

impl<W, S: Default> Ring<W, S> {
    pub fn new(write: fn(&mut W, &mut S), read: fn(&mut W, &S)) -> Self {
        Self { frames: Default::default(), write, read }
    }
}

impl<W: 'static, S: 'static> History<W> for Ring<W, S> {
    fn write(&mut self, world: &mut W, frame: usize) {
        (self.write)(world, &mut self.frames[frame % DEPTH]);
    }

    fn read(&mut self, world: &mut W, frame: usize) {
        (self.read)(world, &self.frames[frame % DEPTH]);
    }
}

/// A world of bullets.
pub fn bullets<W: Ecs>(size: u32) -> W {
    let mut world = W::new();
    world.spawn_bullets(0..size);
    world
}

/// Times writing a world that has moved on. The checksum is of what reads back.
pub fn write<W: Ecs>(size: u32, history: impl History<W>) -> Trial {
    Trial::prepared(
        (bullets::<W>(size), history),
        |(world, _)| world.step(),
        |(world, history)| history.write(world, 0),
        |(world, history)| {
            world.clear();
            history.read(world, 0);
            world.digest()
        },
    )
}

/// Times reading back into a world that has moved on.
pub fn read<W: Ecs>(size: u32, mut history: impl History<W>) -> Trial {
    let mut world = bullets::<W>(size);
    history.write(&mut world, 0);
    Trial::prepared(
        (world, history),
        |(world, _)| world.step(),
        |(world, history)| history.read(world, 0),
        |(world, _)| world.digest(),
    )
}

/// Times `hash` of a world that has moved on. Algorithms differ, so only the worlds are compared.
pub fn hash<W: Ecs>(size: u32, hash: fn(&mut W) -> u64) -> Trial {
    Trial::prepared(bullets::<W>(size), W::step, move |world| _ = black_box(hash(world)), W::digest)
}

/// Times a frame that goes back seven steps and plays eight, with a write and a hash after each.
pub fn rollback<W: Ecs>(mut world: W, mut history: impl History<W>, hash: fn(&mut W) -> u64) -> Trial {
    for frame in 0..DEPTH {
        world.step();
        history.write(&mut world, frame);
    }
    Trial::new(
        (world, DEPTH - 1),
        move |(world, newest)| {
            let confirmed = *newest - 7;
            history.read(world, confirmed);
            *newest += 1;
            for frame in confirmed + 1..=*newest {
                world.step();
                history.write(world, frame);
                black_box(hash(world));
            }
        },
        |(world, _)| world.digest(),
    )
}
