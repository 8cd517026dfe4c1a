//! Sparks. They are part of the state, so they fly back together in a rewind.

use crate::state::*;
use glam::Vec2;
use slotworld::{Error, prelude::*};
use std::f32::consts::TAU;

pub fn emit(
    blasts: EventReader<Blast>,
    mut particles: ResMut<Pool<Particle>>,
    mut rng: ResMut<Rng>,
) -> Result<(), Error> {
    for blast in blasts {
        let top_speed = 2.0 + (blast.particles as f32).sqrt() * 0.4;
        for _ in 0..blast.particles {
            let vel = Vec2::from_angle(rng.unit() * TAU) * top_speed * rng.unit();
            let glow = 0.5 + rng.unit() * 0.5;
            particles.insert(Particle { pos: blast.at, vel, hue: blast.hue, glow })?;
        }
    }
    Ok(())
}

pub fn fade(mut particles: ResMut<Pool<Particle>>) {
    particles.retain(|_, particle| {
        particle.pos += particle.vel;
        particle.vel *= 0.96;
        particle.glow -= 0.016;
        particle.glow > 0.0
    });
}
