//! The components, their starting values and the work that is done to them.

use crate::random::mix;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};

macro_rules! components {
    ($($name:ident($inner:ty);)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
        #[cfg_attr(feature = "components", derive(bevy_ecs::component::Component))]
        #[repr(transparent)]
        pub struct $name(pub $inner);

        #[cfg(feature = "components")]
        impl shipyard::Component for $name {
            type Tracking = shipyard::track::Untracked;
        }
    )*};
}

components! {
    Pos([f32; 3]);
    Vel([f32; 3]);
    Rot([f32; 4]);
    Life(u32);
    Hp(u32);
}

/// As many distinct component types as a workload needs.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "components", derive(bevy_ecs::component::Component))]
pub struct Counter<const N: usize>(pub u32);

#[cfg(feature = "components")]
impl<const N: usize> shipyard::Component for Counter<N> {
    type Tracking = shipyard::track::Untracked;
}

/// Repeats a block with a constant that counts from 0 to below 10, 20 or 26.
#[macro_export]
macro_rules! repeat {
    ($name:ident < 10, $body:block) => { $crate::repeat!($name [0 1 2 3 4 5 6 7 8 9] $body) };
    ($name:ident < 20, $body:block) => {
        $crate::repeat!($name < 10, $body);
        $crate::repeat!($name [10 11 12 13 14 15 16 17 18 19] $body)
    };
    ($name:ident < 26, $body:block) => {
        $crate::repeat!($name < 20, $body);
        $crate::repeat!($name [20 21 22 23 24 25] $body)
    };
    ($name:ident [$($value:literal)*] $body:block) => {$({
        const $name: usize = $value;
        $body
    })*};
}

pub type Mover = (Pos, Vel);
pub type Bullet = (Pos, Vel, Life);
pub type Still = (Pos, Hp);
pub type Body = (Pos, Vel, Rot, Life);

#[inline]
pub fn pos(id: u32) -> Pos {
    Pos([id as i32 as f32, 1.0, 2.0])
}

#[inline]
pub fn vel(id: u32) -> Vel {
    Vel([1.0, (id & 7) as f32, 0.5])
}

#[inline]
pub fn rot(_id: u32) -> Rot {
    Rot([0.0, 0.0, 0.0, 1.0])
}

#[inline]
pub fn mover(id: u32) -> Mover {
    (pos(id), vel(id))
}

#[inline]
pub fn bullet(id: u32) -> Bullet {
    (pos(id), vel(id), Life(id))
}

#[inline]
pub fn body(id: u32) -> Body {
    (pos(id), vel(id), rot(id), Life(id))
}

#[inline]
pub fn still(id: u32) -> Still {
    (pos(id), Hp(100))
}

#[inline]
pub fn wound(hp: &mut Hp) {
    hp.0 = hp.0.wrapping_sub(1);
}

/// `pos += vel`.
#[inline]
pub fn advance(pos: &mut Pos, vel: &Vel) {
    let ([x, y, z], [dx, dy, dz]) = (pos.0, vel.0);
    pos.0 = [x + dx, y + dy, z + dz];
}

/// A time step that the compiler cannot see.
#[inline]
pub fn time_step() -> f32 {
    std::hint::black_box(1.0 / 64.0)
}

#[inline]
pub fn advance_by(pos: &mut Pos, vel: &Vel, dt: f32) {
    let ([x, y, z], [dx, dy, dz]) = (pos.0, vel.0);
    pos.0 = [x + dx * dt, y + dy * dt, z + dz * dt];
}

/// `pos += vel` over two columns, as flat `f32`.
#[inline]
pub fn advance_flat(pos: &mut [Pos], vel: &[Vel]) {
    for (pos, vel) in cast_slice_mut::<_, f32>(pos).iter_mut().zip(cast_slice::<_, f32>(vel)) {
        *pos += vel;
    }
}

/// A long chain of dependent arithmetic. It is never inlined, so all contenders run the same code.
#[inline(never)]
pub fn steer(pos: &mut Pos, vel: &Vel) {
    for _ in 0..32 {
        let [x, y, z] = pos.0;
        let pull = 1.0 / (x * x + y * y + z * z + 1.0).sqrt();
        pos.0 = [x + vel.0[0] * pull, y + vel.0[1] * pull, z + vel.0[2] * pull];
    }
}

/// What a lookup reads.
#[inline]
pub fn read(pos: &Pos) -> u64 {
    pos.0[0].to_bits().into()
}

/// A checksum of rows that does not depend on their order.
#[derive(Default)]
pub struct Digest(pub u64);

impl Digest {
    pub fn row(&mut self, pos: &Pos, vel: &Vel, rot: Option<&Rot>, life: Option<&Life>) {
        let floats = pos.0.iter().chain(&vel.0).chain(rot.iter().flat_map(|rot| &rot.0));
        self.words(floats.map(|float| float.to_bits()).chain(life.map(|life| life.0)));
    }

    pub fn still(&mut self, pos: &Pos, hp: &Hp) {
        self.words(pos.0.map(f32::to_bits).into_iter().chain([hp.0]));
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        let hash = words.into_iter().fold(1, |hash: u64, word| mix(hash.wrapping_add(word.into())));
        self.0 = self.0.wrapping_add(hash);
    }

    pub fn counter<const N: usize>(&mut self, counter: &Counter<N>) {
        self.words([N as u32, counter.0]);
    }
}
