//! Loops of several bodies and types, through `for_each` and through the query's plain iterator.

use super::entities::Slotworld;
use glam::{Vec2, Vec3};
use harness::data::*;
use harness::drive::world::{Ecs, iterate, movers};
use harness::{Job, Loop, Trial};
use slotworld::prelude::*;
use slotworld::{QueryData, QueryFilter};

struct Place<V>(V);
struct Speed<V>(V);

/// Runs `visit` on each item, by the iterator if `PLAIN`. That compiles as the peers' loops do.
#[inline(always)]
fn each<const PLAIN: bool, D: QueryData, F: QueryFilter>(
    mut query: Query<'_, D, F>,
    visit: impl FnMut(D::Item<'_>),
) {
    if PLAIN { query.iter_mut().for_each(visit) } else { query.for_each(visit) }
}

pub fn enter<const PLAIN: bool>(job: Job, size: u32) -> Option<Trial> {
    let Job::Loop(kind) = job else { return None };
    let dt = time_step();
    Some(match kind {
        Loop::Scaled => iterate(size, move |world: &mut Slotworld| {
            each::<PLAIN, _, _>(world.movers(), |(pos, vel)| advance_by(pos, vel, dt));
        }),
        Loop::Steering => iterate(size, move |world: &mut Slotworld| {
            each::<PLAIN, _, _>(world.0.query_mut::<(&Pos, &mut Vel)>(), |(pos, vel)| {
                let away = Vec3::from(pos.0) - Vec3::ONE;
                vel.0 = (Vec3::from(vel.0) - away * (dt / away.length())).into();
            });
        }),
        Loop::OneField => iterate(size, |world: &mut Slotworld| {
            each::<PLAIN, _, _>(world.movers(), |(pos, vel)| pos.0[0] += vel.0[0]);
        }),
        Loop::Vec2 => {
            vectors::<PLAIN, Vec2>(size, Vec2::ONE, move |place, speed| place + speed * dt, |it| it.x)
        }
        Loop::Vec3 => {
            vectors::<PLAIN, Vec3>(size, Vec3::ONE, move |place, speed| place + speed * dt, |it| it.x)
        }
        Loop::Normalised => {
            let step = move |place: Vec3, speed: Vec3| (place + speed * dt).normalize_or_zero();
            vectors::<PLAIN, Vec3>(size, Vec3::ONE, step, |it| it.x)
        }
        Loop::TwoWrites => two_writes::<PLAIN>(size, move |vel| vel * 0.5 + Vec3::splat(dt)),
        Loop::TwoWritesNormalised => two_writes::<PLAIN>(size, Vec3::normalize_or_zero),
        Loop::Wide => iterate(size, move |world: &mut Slotworld| {
            let query = world.0.query_mut::<(Entity, (&mut Pos, Option<&Vel>), Option<&mut Life>)>();
            each::<PLAIN, _, _>(query.filtered::<Without<Rot>>(), |(_, (pos, vel), _)| {
                if let Some(vel) = vel {
                    advance_by(pos, vel, dt);
                }
            });
        }),
        Loop::InSystem => {
            let mut schedule = Schedule::new();
            schedule.add(move |mut movers: Query<(&mut Pos, &Vel)>| match PLAIN {
                true => movers.iter_mut().for_each(|(pos, vel)| advance_by(pos, vel, dt)),
                false => movers.par_for_each(|(pos, vel)| advance_by(pos, vel, dt)),
            });
            let run = move |world: &mut Slotworld| schedule.run(&mut world.0).expect("the system runs");
            Trial::new(movers::<Slotworld>(size).0, run, Slotworld::digest)
        }
    })
}

/// A loop that changes each velocity, and then moves by it.
fn two_writes<const PLAIN: bool>(size: u32, change: impl Fn(Vec3) -> Vec3 + 'static) -> Trial {
    let dt = time_step();
    iterate(size, move |world: &mut Slotworld| {
        each::<PLAIN, _, _>(world.0.query_mut::<(&mut Pos, &mut Vel)>(), |(pos, vel)| {
            vel.0 = change(vel.0.into()).into();
            advance_by(pos, vel, dt);
        });
    })
}

/// A loop that gives each place a new value. `read` takes a number from one, for the checksum.
fn vectors<const PLAIN: bool, V: Copy + Send + Sync + 'static>(
    size: u32,
    start: V,
    step: impl Fn(V, V) -> V + 'static,
    read: fn(V) -> f32,
) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..size).map(|_| (Place(start), Speed(start))));
    let pass = move |world: &mut World| {
        let query = world.query_mut::<(&mut Place<V>, &Speed<V>)>();
        each::<PLAIN, _, _>(query, |(place, speed)| place.0 = step(place.0, speed.0));
    };
    Trial::new(world, pass, move |world| {
        world.query::<&Place<V>>().iter().map(|it| u64::from(read(it.0).to_bits())).sum()
    })
}
