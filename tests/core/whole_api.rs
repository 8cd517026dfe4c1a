//! The main names of the prelude in one program, with a foreign type as a component.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Vel(Vec3);
#[derive(Clone, Serialize, Deserialize)]
struct Life(u32);
#[derive(Clone, Serialize, Deserialize)]
struct Score(u32);
struct Frozen;
struct Dt(f32);

fn fly(mut bullets: Query<(&mut Vec3, &Vel), Without<Frozen>>, dt: Res<Dt>) {
    bullets.par_for_each(|(pos, vel)| *pos += vel.0 * dt.0);
}

fn expire(bullets: Query<(Entity, &Life)>, mut score: ResMut<Score>, mut commands: Commands) {
    for (bullet, life) in bullets.iter() {
        score.0 += life.0;
        commands.despawn(bullet);
    }
}

#[test]
fn a_game_plays_saves_merges_and_rolls_back_with_glam_vectors() -> Result<(), slotworld::Error> {
    let mut world = World::new();
    world.reserve::<(Vec3, Vel)>(100);
    world.insert_resource(Score(0));
    world.insert_resource(Dt(0.5));
    let ship = world.spawn((Vec3::ZERO, Vel(Vec3::X)));
    let turrets: Vec<Entity> = world.spawn_batch((1..=2).map(|life| (Vec3::Y, Life(life)))).collect();
    world.set_parent(turrets[0], ship)?;

    let schema = Schema::new()
        .component::<Vec3>("pos")
        .component::<Vel>("vel")
        .component::<Life>("life")
        .resource::<Score>("score")
        .local_resource::<Dt>();
    let (before, mut checkpoint) = (schema.checksum(&world)?, Checkpoint::new());
    schema.capture(&world, &mut checkpoint)?;

    Schedule::new().add(fly).flush().add(expire).run(&mut world)?;
    world.tick();
    assert_eq!((world.len(), world.resource::<Score>().unwrap().0), (1, 3));
    let bytes = schema.save(&world)?;

    schema.restore(&mut world, &checkpoint)?;
    assert_eq!(schema.checksum(&world)?, before);
    let copy = schema.merge(&mut world, &bytes)?.get(ship).unwrap();
    assert_eq!((world.get(ship), world.get(copy)), (Some(&Vec3::ZERO), Some(&(Vec3::X * 0.5))));
    assert!(world.despawn(ship) && !world.contains(turrets[0]));

    schema.load(&mut world, &bytes)?;
    assert_eq!(world.query::<(Entity, &Vec3)>().single()?, (ship, &(Vec3::X * 0.5)));
    Ok(())
}
