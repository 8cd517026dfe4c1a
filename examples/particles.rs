//! A fixed pool of particles. Each counts down its frames, and a full pool skips new ones.

use slotworld::prelude::*;

const LIMIT: usize = 100;
const FRAMES_TO_LIVE: u32 = 10;
const SPARKS_PER_FRAME: u32 = 15;
const FRAMES: u32 = 60;

#[derive(Default)]
struct Particle {
    pos: [f32; 2],
    vel: [f32; 2],
    frames_left: u32,
}

fn animate(particles: &mut Pool<Particle>) {
    particles.retain(|_, particle| {
        particle.pos[0] += particle.vel[0];
        particle.pos[1] += particle.vel[1];
        particle.frames_left -= 1;
        particle.frames_left > 0
    });
}

fn main() -> Result<(), slotworld::Error> {
    let mut particles = Pool::builder(LIMIT, Particle::default, |old| *old = Particle::default()).build()?;

    let (mut shown, mut skipped) = (0, 0);
    for _ in 0..FRAMES {
        for spark in 0..SPARKS_PER_FRAME {
            let acquired = particles.acquire_with(|particle| {
                assert_eq!(particle.pos, [0.0; 2], "a reused particle starts afresh");
                particle.vel = [spark as f32 - 7.0, 2.0];
                particle.frames_left = FRAMES_TO_LIVE;
            });
            // With the screen this full, nobody misses one more spark.
            match acquired {
                Ok(_) => shown += 1,
                Err(_) => skipped += 1,
            }
        }
        animate(&mut particles);
    }
    println!("{shown} sparks shown and {skipped} skipped: {}", particles.usage());

    assert_eq!(shown, LIMIT as u32 * FRAMES / FRAMES_TO_LIVE, "each place is reused as soon as it is free");
    assert_eq!((particles.usage().peak, particles.usage().refusals), (LIMIT, skipped));
    for _ in 0..FRAMES_TO_LIVE {
        animate(&mut particles);
    }
    assert!(particles.is_empty(), "every particle burns out");
    Ok(())
}
