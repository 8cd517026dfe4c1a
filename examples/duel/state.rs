//! The duel's state, and the names under which it is saved.

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

pub const SHOTS: PoolId = PoolId::new("shots");

/// One player's buttons in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// -1, 0 or 1.
    pub steer: i8,
    pub fire: bool,
}

/// Both players' buttons. It is set before each frame, so it is not saved.
pub struct Inputs(pub [Input; 2]);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pos {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Vel {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ship {
    pub player: usize,
}

/// A child of a ship. It goes when its ship does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Turret {
    pub player: usize,
    pub offset: f32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Shot {
    pub player: usize,
}

/// Its changes are tracked.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u32);

/// On a ship or turret while it is badly hurt. A burning turret holds its fire.
#[derive(Clone, Serialize, Deserialize)]
pub struct Burning;

/// An event.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hit {
    pub victim: Entity,
}

/// An object of a `Pool` resource.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Spark {
    pub heat: f64,
}

/// What has happened so far. Every feature of the game leaves a mark here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub hits: usize,
    pub wrecks: usize,
    pub health_added: usize,
    pub health_changed: usize,
    pub health_removed: usize,
    pub shot_energy: f32,
    pub spark_heat: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rng(pub u64);

impl Rng {
    /// A number from -1 to 1.
    pub fn signed(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 48) as f32 / 32768.0 - 1.0
    }
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Ship>("ship")
        .component::<Turret>("turret")
        .component::<Shot>("shot")
        .component::<Health>("health")
        .component::<Burning>("burning")
        .event::<Hit>("hit")
        .pool_resource::<Spark>("sparks")
        .resource::<Tally>("tally")
        .resource::<Rng>("rng")
        .local_resource::<Inputs>()
}
