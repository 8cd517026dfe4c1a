//! Queries, lookups and systems where a type is in few of many tables, so that its store leaves the others out.

use slotworld::{EntityBuilder, ParamSet, prelude::*};

struct Bit<const N: usize>;
#[derive(Clone, Debug, PartialEq)]
struct Rare(usize);

const RARE: [usize; 5] = [3, 64, 130, 131, 400];

fn spawn(world: &mut World, mix: usize) -> Entity {
    let mut builder = EntityBuilder::new();
    macro_rules! bits {
        ($($n:literal)*) => {$(if mix >> $n & 1 == 1 { builder.add(Bit::<$n>); })*};
    }
    bits!(0 1 2 3 4 5 6 7 8);
    if RARE.contains(&mix) {
        builder.add(Rare(mix));
    }
    world.spawn_built(&mut builder)
}

fn world() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let all = (0..512).map(|mix| spawn(&mut world, mix)).collect();
    (world, all)
}

fn values(world: &World) -> Vec<usize> {
    world.check_invariants().unwrap();
    world.query::<&Rare>().iter().map(|rare| rare.0).collect()
}

#[test]
fn lookups_find_exactly_the_entities_that_have_it() {
    let (mut world, all) = world();
    for (mix, &entity) in all.iter().enumerate() {
        let expected = RARE.contains(&mix).then_some(Rare(mix));
        assert_eq!(world.get::<Rare>(entity), expected.as_ref());
        assert_eq!(world.get_mut::<Rare>(entity).cloned(), expected);
        assert_eq!(world.query::<Option<&Rare>>().get(entity), Some(expected.as_ref()));
        assert_eq!(world.query_mut::<&mut Rare>().get_mut(entity).cloned(), expected);
    }
    let mut query = world.query_mut::<&mut Rare>();
    assert_eq!(query.get_disjoint_mut([all[400], all[3]]).unwrap().map(|rare| rare.0), [400, 3]);
}

#[test]
fn loops_and_systems_write_each_value_once() {
    type Odd = With<Bit<0>>;
    let (mut world, _) = world();
    world.query_mut::<Option<&mut Rare>>().iter_mut().flatten().for_each(|rare| rare.0 += 1000);
    world.query_mut::<&mut Rare>().par_for_each(|rare| rare.0 += 1000);
    let mut schedule = Schedule::new();
    schedule.add(|mut all: Query<&mut Rare>| all.for_each(|rare| rare.0 += 1000));
    schedule.add(|mut odd: Query<&mut Rare, Odd>, mut even: Query<&mut Rare, Without<Bit<0>>>| {
        odd.iter_mut().chain(even.iter_mut()).for_each(|rare| rare.0 += 1000);
    });
    schedule.add(|mut set: ParamSet<(Query<&mut Rare>, Query<&Rare, Odd>)>| {
        set.p0().for_each(|rare| rare.0 += 1000)
    });
    schedule.run(&mut world).unwrap();
    assert_eq!(values(&world), RARE.map(|mix| mix + 5000));

    // The schedule goes on to a world in which the type is common, and back.
    let mut small = World::new();
    small.spawn((Rare(0),));
    schedule.run(&mut small).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!((values(&small), values(&world)), (vec![3000], RARE.map(|mix| mix + 8000).to_vec()));
}

#[test]
fn it_follows_its_tables_as_they_move_and_as_it_becomes_common() {
    let (mut world, all) = world();
    for mix in (0..512).filter(|mix| mix % 3 == 0 && !RARE.contains(mix)).chain([64]) {
        world.despawn(all[mix]);
    }
    world.compact();
    assert_eq!(values(&world), [3, 130, 131, 400]);
    world.reserve::<(Rare, u8)>(1);
    world.spawn((0_u16,));
    world.spawn((Rare(7), 0_u8));
    assert_eq!(values(&world), [3, 130, 131, 400, 7]);

    let others = Vec::from_iter(world.query::<Entity>().filtered::<Without<Rare>>().iter());
    others.iter().for_each(|&entity| world.insert(entity, (Rare(0),)).unwrap());
    assert_eq!(values(&world).len(), world.len());
    assert_eq!(world.get::<Rare>(all[400]), Some(&Rare(400)));
}
