//! Arrows, fire and death.

use crate::components::*;
use crate::grid::Grid;
use crate::land::{MAX_ARROWS, UNITS};
use slotworld::prelude::*;

const ARROW_DAMAGE: u8 = 3;
const FIRE: Burning = Burning(5);

pub fn add_to(schedule: &mut Schedule) {
    schedule
        .add_to("act", shoot.reserve_commands::<(Arrow,)>(UNITS))
        .add_to("decide", fly.reserve_commands::<()>(MAX_ARROWS).reserve_commands::<(Hit,)>(MAX_ARROWS))
        .add_to("settle", wound)
        .add_to("settle", burn)
        .add_to(
            "settle",
            bury.reserve_commands::<()>(UNITS).reserve_commands::<(Unit, Pos, Hp, Mind, Action)>(UNITS),
        );
}

/// An arrow that the full pool refuses is lost.
fn shoot(units: Query<(&Unit, &Action, &Pos)>, mut commands: Commands) {
    for (unit, action, &at) in units {
        if let Action::Shoot(aim) = *action {
            commands.spawn_from(ARROWS, (Arrow { at, aim, from_raider: unit.is_raider() },));
        }
    }
}

/// An arrow flies until it meets a foe or a wall, or lands where it was aimed.
fn fly(
    mut arrows: Query<(Entity, &mut Arrow)>,
    units: Query<&Unit>,
    walls: Query<&Wall>,
    grid: Res<Grid>,
    mut commands: Commands,
) {
    arrows.par_for_each_with(&mut commands, |commands, (entity, arrow)| {
        arrow.at = arrow.at.step_towards(arrow.aim);
        let is_foe = |other| units.get(other).is_some_and(|unit| unit.is_raider() != arrow.from_raider);
        if let Some(foe) = grid.find(arrow.at, is_foe) {
            commands.send(Hit(foe));
            commands.despawn(entity);
        } else if arrow.at == arrow.aim || grid.find(arrow.at, |other| walls.contains(other)).is_some() {
            commands.despawn(entity);
        }
    });
}

/// An event is read a tick after it is sent, so its unit may have died since.
fn wound(
    hits: EventReader<Hit>,
    mut units: Query<&mut Hp, With<Unit>>,
    mut burning: SparseMut<Burning>,
    mut tally: ResMut<Tally>,
) -> Result<(), slotworld::Error> {
    for &Hit(unit) in hits {
        if let Some(hp) = units.get_mut(unit) {
            hp.0 = hp.0.saturating_sub(ARROW_DAMAGE);
            burning.insert(unit, FIRE)?;
            tally.hits += 1;
        }
    }
    Ok(())
}

fn burn(mut burning: SparseMut<Burning>, mut units: Query<&mut Hp, With<Unit>>) {
    burning.join(&mut units, |Burning(frames), hp| {
        hp.0 = hp.0.saturating_sub(1);
        *frames -= 1;
    });
    burning.retain(|_, Burning(frames)| *frames > 0);
}

/// A recruit takes the place of each unit that dies. The bag and the effects go with the dead.
fn bury(units: Query<(Entity, &Unit, &Hp, &Mind)>, mut tally: ResMut<Tally>, mut commands: Commands) {
    for (entity, unit, hp, mind) in units {
        if hp.0 == 0 {
            commands.despawn(entity);
            commands.spawn(unit.clone().recruit(mind.rng.clone()));
            tally.deaths += 1;
        }
    }
}
