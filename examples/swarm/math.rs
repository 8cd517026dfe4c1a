//! Vectors that are the same on every machine.
//!
//! IEEE 754 fixes the results of `+ - * /` and `sqrt`. It does not fix `sin` and `cos`, so a
//! rotation here is a multiplication by a unit vector.

use crate::common::rng::Rng;
use serde::{Deserialize, Serialize};
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Vec2 {
    pub x: f32,
    pub y: f32,
}

impl Vec2 {
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    pub fn length_squared(self) -> f32 {
        self.x * self.x + self.y * self.y
    }

    /// The same direction at length 1. The zero vector gives the x axis.
    pub fn unit(self) -> Self {
        let length = self.length_squared().sqrt();
        if length > 0.0 { self * (1.0 / length) } else { Self::new(1.0, 0.0) }
    }

    /// Turned by the angle between the x axis and the unit vector `turn`.
    pub fn rotated(self, turn: Self) -> Self {
        Self::new(self.x * turn.x - self.y * turn.y, self.x * turn.y + self.y * turn.x)
    }
}

impl Add for Vec2 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Vec2 {
    type Output = Self;
    fn mul(self, scale: f32) -> Self {
        Self::new(self.x * scale, self.y * scale)
    }
}

impl Rng {
    /// A point in the square from the origin to `(side, side)`.
    pub fn point(&mut self, side: f32) -> Vec2 {
        const STEPS: u32 = 1 << 16;
        Vec2::new(self.below(STEPS) as f32, self.below(STEPS) as f32) * (side / STEPS as f32)
    }

    pub fn direction(&mut self) -> Vec2 {
        (self.point(2.0) - Vec2::new(1.0, 1.0)).unit()
    }
}
