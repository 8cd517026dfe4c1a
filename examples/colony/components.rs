//! The game's state, and the names under which it is saved. It is all integers, so every platform
//! plays the same game.

use crate::common::rng::Rng;
use crate::grid::Grid;
use crate::land::Land;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

pub const ARROWS: PoolId = PoolId::new("arrows");

/// A square of the map. Whatever has one is in the [`Grid`].
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Pos {
    pub x: i16,
    pub y: i16,
}

impl Pos {
    pub fn offset(self, x: i16, y: i16) -> Self {
        Self { x: self.x + x, y: self.y + y }
    }

    /// The number of steps, of which diagonal ones count like any other.
    pub fn distance(self, other: Self) -> i16 {
        (self.x - other.x).abs().max((self.y - other.y).abs())
    }

    pub fn step_towards(self, goal: Self) -> Self {
        self.offset((goal.x - self.x).signum(), (goal.y - self.y).signum())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hp(pub u8);

#[derive(Clone, Serialize, Deserialize)]
pub struct Tree;

impl Tree {
    pub fn at(pos: Pos) -> (Tree, Pos, Hp) {
        (Tree, pos, Hp(4))
    }
}

/// It stops units and arrows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wall;

impl Wall {
    pub fn at(pos: Pos) -> (Wall, Pos, Hp) {
        (Wall, pos, Hp(3))
    }
}

/// An item. It has a [`Pos`] while it lies on the ground, and is [`InBag`] otherwise.
#[derive(Clone, Serialize, Deserialize)]
pub struct Log;

/// A relation from an item to the unit that carries it.
#[derive(Clone, Serialize, Deserialize)]
pub struct InBag;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Job {
    /// Plants trees.
    Forester,
    /// Turns trees into logs.
    Woodcutter,
    /// Turns logs into walls.
    Builder,
    /// Shoots at raiders.
    Guard,
    /// Breaks walls, and shoots at everyone else.
    Raider,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub job: Job,
    /// The middle of its village.
    pub home: Pos,
}

impl Unit {
    pub fn recruit(self, rng: Rng) -> (Unit, Pos, Hp, Mind, Action) {
        let home = self.home;
        (self, home, Hp(60), Mind { rest: 0, rng }, Action::Rest)
    }

    pub fn is_raider(&self) -> bool {
        self.job == Job::Raider
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mind {
    /// Frames until its next action.
    pub rest: u8,
    /// Each unit has its own, so that all can decide in parallel.
    pub rng: Rng,
}

/// What a unit does in this frame.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Action {
    Rest,
    Walk(Pos),
    Shoot(Pos),
    Plant,
    Chop(Entity),
    PickUp(Entity),
    Build,
    Smash(Entity),
}

/// Nothing ever looks for an arrow, so it has no [`Pos`] and costs the grid nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Arrow {
    pub at: Pos,
    pub aim: Pos,
    pub from_raider: bool,
}

/// An event: an arrow struck this unit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hit(pub Entity);

/// A sparse effect: the unit loses health in each of these frames.
#[derive(Clone, Serialize, Deserialize)]
pub struct Burning(pub u8);

/// A sparse effect: for this many frames, the unit rests twice as long.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tired(pub u8);

/// What has happened so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub planted: u64,
    pub felled: u64,
    pub built: u64,
    pub smashed: u64,
    pub hits: u64,
    pub deaths: u64,
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Hp>("hp")
        .component::<Tree>("tree")
        .component::<Wall>("wall")
        .component::<Log>("log")
        .component::<Unit>("unit")
        .component::<Mind>("mind")
        .component::<Action>("action")
        .component::<Arrow>("arrow")
        .relation::<InBag>("in_bag")
        .sparse::<Burning>("burning")
        .sparse::<Tired>("tired")
        .event::<Hit>("hit")
        .resource::<Land>("land")
        .resource::<Tally>("tally")
        .local_resource::<Grid>()
}
