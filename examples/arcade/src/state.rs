//! The game's state, and the names under which it is saved.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use slotworld::{Prefab, prelude::*};

/// The size of the field in pixels. The y axis points down.
pub const FIELD: Vec2 = Vec2::new(680.0, 640.0);

/// The pool of what the boss fires.
pub const BULLETS: PoolId = PoolId::new("bullets");
/// The pool of what the player fires.
pub const SHOTS: PoolId = PoolId::new("shots");
/// The pool of what enemies drop.
pub const COINS: PoolId = PoolId::new("coins");

/// How many entities one wave can have.
pub const MOST_PARTS: usize = 12;

/// What each wave spawns. It comes from files, so it is not saved.
pub struct Waves(pub Vec<Prefab>);

/// The player's wishes. They are set before each step, so they are not saved.
#[derive(Clone, Copy, Default)]
pub struct Input {
    pub direction: Vec2,
    pub fire: bool,
    pub slow: bool,
    /// Starts again, once the game is over.
    pub restart: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pos(pub Vec2);

/// Pixels per step.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Vel(pub Vec2);

/// A place on the colour wheel, from 0 to 1.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Hue(pub f32);

/// What a craft looks like. The renderer makes a texture from this and its [`Hue`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Model {
    Fighter,
    Mothership,
    Turret,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Player {
    pub lives: u32,
    /// Steps for which bullets still pass through.
    pub shield: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Boss;

/// Where a turret sits on its parent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mount(pub Vec2);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Gun {
    Rings,
    /// Turns by this many radians per step.
    Spiral(f32),
    AimedFan,
}

/// The part of an enemy that shots can hit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hull {
    pub radius: f32,
    /// A prefab leaves it out, since an enemy arrives whole.
    #[serde(default)]
    pub left: u32,
    pub full: u32,
}

/// What an enemy drops when it goes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Loot {
    pub coins: u32,
    #[serde(default)]
    pub at: Vec2,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Coin;

#[derive(Clone, Serialize, Deserialize)]
pub struct Bullet;

#[derive(Clone, Serialize, Deserialize)]
pub struct Shot;

/// An event that throws out particles.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blast {
    pub at: Vec2,
    pub hue: Hue,
    pub particles: u32,
}

/// An object of a `Pool` resource.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Particle {
    pub pos: Vec2,
    pub vel: Vec2,
    pub hue: Hue,
    /// Falls from 1 to 0.
    pub glow: f32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub score: u32,
    pub wave: u32,
    /// Steps since this wave began.
    pub clock: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rng(pub u64);

impl Rng {
    /// A number from 0 to 1.
    pub fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 48) as f32 / 65536.0
    }
}

pub(crate) fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Hue>("hue")
        .component::<Model>("model")
        .component::<Player>("player")
        .component::<Boss>("boss")
        .component::<Mount>("mount")
        .component::<Gun>("gun")
        .component::<Hull>("hull")
        .component::<Bullet>("bullet")
        .component::<Shot>("shot")
        .component::<Loot>("loot")
        .component::<Coin>("coin")
        .event::<Blast>("blast")
        .pool_resource::<Particle>("particles")
        .resource::<Progress>("progress")
        .resource::<Rng>("rng")
        .local_resource::<Input>()
        .local_resource::<Waves>()
}
