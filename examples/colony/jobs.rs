//! How units choose what to do, and how their work changes the land.
//!
//! A loop over `&mut T` counts all its rows as written, and each capture would then copy them. So every
//! such loop is over units alone, and trees and walls are only ever changed one by one, with `get_mut`.

use crate::common::rng::Rng;
use crate::components::*;
use crate::grid::Grid;
use crate::land::{BAG, Land, UNITS, VILLAGE_RADIUS};
use slotworld::{MaybeSparse, RelationsMut, prelude::*};

const SIGHT: i16 = 5;
/// A unit rests for between this many frames and twice as many after each action.
const REST: u32 = 8;
const FATIGUE: Tired = Tired(40);

/// Nothing limits how many units do the same thing in one frame, so each system has room for them all.
pub fn add_to(schedule: &mut Schedule) {
    schedule
        .add_to("decide", decide)
        .add_to("act", plant.reserve_commands::<(Tree, Pos, Hp)>(UNITS))
        .add_to("act", chop.reserve_commands::<()>(UNITS).reserve_commands::<(Log, Pos)>(UNITS))
        .add_to("act", pick_up.reserve_commands::<()>(UNITS))
        .add_to("act", build.reserve_commands::<()>(UNITS * BAG).reserve_commands::<(Wall, Pos, Hp)>(UNITS))
        .add_to("act", smash.reserve_commands::<()>(UNITS))
        .add_to("act", walk)
        .add_to("settle", recover);
}

fn decide(
    mut minds: Query<(Entity, &Unit, &Pos, &mut Mind, &mut Action, MaybeSparse<Tired>)>,
    units: Query<&Unit>,
    trees: Query<&Tree>,
    walls: Query<&Wall>,
    logs: Query<&Log>,
    bags: Relations<InBag>,
    grid: Res<Grid>,
) {
    minds.par_for_each(|(entity, unit, &pos, mind, action, tired)| {
        if mind.rest > 0 {
            mind.rest -= 1;
            *action = Action::Rest;
            return;
        }
        let rng = &mut mind.rng;
        mind.rest = (REST + rng.below(REST)) as u8 * if tired.is_some() { 2 } else { 1 };

        let is_foe = |other| units.get(other).is_some_and(|other| other.is_raider() != unit.is_raider());
        let shoot = || grid.nearest(pos, SIGHT, is_foe).map(|(_, at)| Action::Shoot(at));
        let on_bare_ground =
            |action| grid.find(pos, |other| !units.contains(other)).is_none().then_some(action);
        let wish = match unit.job {
            _ if pos.distance(unit.home) > VILLAGE_RADIUS => Some(Action::Walk(pos.step_towards(unit.home))),
            // A random step now and then gets a unit around a wall, and out of a crowd.
            _ if rng.below(4) == 0 => None,
            Job::Forester if rng.below(2) == 0 => on_bare_ground(Action::Plant),
            Job::Forester => None,
            Job::Woodcutter => approach(&grid, pos, |other| trees.contains(other), Action::Chop),
            Job::Builder if bags.sources(entity).count() == BAG => on_bare_ground(Action::Build),
            Job::Builder => approach(&grid, pos, |other| logs.contains(other), Action::PickUp),
            Job::Guard => shoot(),
            Job::Raider => approach(&grid, pos, |other| walls.contains(other), Action::Smash).or_else(shoot),
        };
        let is_open = |action: &Action| match *action {
            Action::Walk(to) => grid.find(to, |other| walls.contains(other)).is_none(),
            _ => true,
        };
        *action =
            wish.filter(is_open).or_else(|| Some(wander(pos, rng)).filter(is_open)).unwrap_or(Action::Rest);
    });
}

/// Works on the nearest thing that fits if it is within reach, and otherwise walks towards it.
fn approach(
    grid: &Grid,
    pos: Pos,
    fits: impl Fn(Entity) -> bool,
    work: fn(Entity) -> Action,
) -> Option<Action> {
    let (thing, at) = grid.nearest(pos, SIGHT, fits)?;
    Some(if pos.distance(at) <= 1 { work(thing) } else { Action::Walk(pos.step_towards(at)) })
}

fn wander(pos: Pos, rng: &mut Rng) -> Action {
    Action::Walk(pos.offset(rng.below(3) as i16 - 1, rng.below(3) as i16 - 1))
}

fn plant(
    units: Query<(&Action, &Pos)>,
    trees: Query<&Tree>,
    land: Res<Land>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    let room = land.max_trees().saturating_sub(trees.count());
    for (_, pos) in units.iter().filter(|(action, _)| matches!(action, Action::Plant)).take(room) {
        commands.spawn(Tree::at(*pos));
        tally.planted += 1;
    }
}

/// When the land has all the logs that it can hold, a felled tree leaves none.
fn chop(
    units: Query<(Entity, &Action)>,
    mut trees: Query<(&mut Hp, &Pos), With<Tree>>,
    logs: Query<&Log, With<Pos>>,
    land: Res<Land>,
    mut tired: SparseMut<Tired>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) -> Result<(), slotworld::Error> {
    let mut room = land.max_logs().saturating_sub(logs.count());
    for (unit, action) in units {
        if let Action::Chop(tree) = *action
            && let Some((hp, pos)) = trees.get_mut(tree)
            && is_last_blow(hp)
        {
            commands.despawn(tree);
            if room > 0 {
                room -= 1;
                commands.spawn((Log, *pos));
            }
            tired.insert(unit, FATIGUE)?;
            tally.felled += 1;
        }
    }
    Ok(())
}

/// The edge is made at once, so of two units that reach for one log, the second sees that it is taken.
fn pick_up(
    units: Query<(Entity, &Action)>,
    mut bags: RelationsMut<InBag>,
    mut commands: Commands,
) -> Result<(), slotworld::Error> {
    for (unit, action) in units {
        if let Action::PickUp(log) = *action
            && bags.as_read_only().targets(log).next().is_none()
        {
            bags.relate(log, InBag, unit)?;
            commands.remove::<Pos>(log);
        }
    }
    Ok(())
}

fn build(
    units: Query<(Entity, &Action, &Pos)>,
    walls: Query<&Wall>,
    bags: Relations<InBag>,
    land: Res<Land>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    let room = land.max_walls().saturating_sub(walls.count());
    for (unit, _, pos) in units.iter().filter(|(_, action, _)| matches!(action, Action::Build)).take(room) {
        bags.sources(unit).for_each(|log| commands.despawn(log));
        commands.spawn(Wall::at(*pos));
        tally.built += 1;
    }
}

fn smash(
    actions: Query<&Action>,
    mut walls: Query<&mut Hp, With<Wall>>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    for action in actions {
        if let Action::Smash(wall) = *action
            && walls.get_mut(wall).is_some_and(is_last_blow)
        {
            commands.despawn(wall);
            tally.smashed += 1;
        }
    }
}

/// Strikes a tree or a wall. Several units can do so in one frame, but only one brings it down.
fn is_last_blow(hp: &mut Hp) -> bool {
    let last = hp.0 == 1;
    hp.0 = hp.0.saturating_sub(1);
    last
}

fn walk(mut units: Query<(&Action, &mut Pos)>) {
    units.for_each(|(action, pos)| {
        if let Action::Walk(to) = action {
            *pos = *to;
        }
    });
}

fn recover(mut tired: SparseMut<Tired>) {
    tired.retain(|_, Tired(frames)| {
        *frames -= 1;
        *frames > 0
    });
}
