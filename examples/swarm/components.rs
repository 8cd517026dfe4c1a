//! The game's state, and the names under which it is saved.

use crate::common::rng::Rng;
use crate::grid::Grid;
use crate::math::Vec2;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

/// The side of the square field.
pub const FIELD: f32 = 2048.0;

pub const BULLETS: PoolId = PoolId::new("bullets");
pub const MISSILES: PoolId = PoolId::new("missiles");

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pos(pub Vec2);

/// Distance per frame.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Vel(pub Vec2);

#[derive(Clone, Serialize, Deserialize)]
pub struct Bullet;

/// Sprays a spiral of bullets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Emitter {
    pub aim: Vec2,
    /// How far the aim turns after each shot.
    pub turn: Vec2,
    pub shots_per_frame: usize,
}

/// Fires a missile whenever its countdown ends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Launcher {
    pub countdown: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Missile {
    /// A drone. It may have died since, and the handle then finds nothing.
    pub target: Entity,
}

/// What everything shoots at. A new one replaces each that dies.
#[derive(Clone, Serialize, Deserialize)]
pub struct Drone {
    pub hull: u32,
}

impl Drone {
    pub fn random(rng: &mut Rng) -> (Drone, Pos, Vel) {
        (Drone { hull: 40 + rng.below(160) }, Pos(rng.point(FIELD)), Vel(rng.direction() * 1.5))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Weapon {
    Bullet,
    Missile,
}

/// An event: a drone was struck.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hit {
    pub drone: Entity,
    pub weapon: Weapon,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Score {
    pub bullet_hits: u64,
    pub missile_hits: u64,
    pub kills: u64,
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Bullet>("bullet")
        .component::<Emitter>("emitter")
        .component::<Launcher>("launcher")
        .component::<Missile>("missile")
        .component::<Drone>("drone")
        .event::<Hit>("hit")
        .resource::<Rng>("rng")
        .resource::<Score>("score")
        .local_resource::<Grid>()
}
