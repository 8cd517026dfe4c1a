//! Every way in which a game can get a `&mut` to its state.

use super::game::*;
use slotworld::{Named, Parallelism, ParamSet, RelationsMut, WithSparse, prelude::*};

slotworld::query_struct! {
    struct Patient<'a> {
        entity: Entity,
        health: &'a mut Health,
        trail: Option<&'a mut Trail>,
    }
}

/// What a write is aimed at. A way that visits many values changes only those of `entity`, so that the write
/// shows only if the very page that holds it is marked.
#[derive(Clone, Copy)]
struct Aim {
    entity: Entity,
    other: Entity,
}

impl Aim {
    fn hit(self, entity: Entity, value: &mut u8) {
        if entity == self.entity {
            bump(value);
        }
    }

    fn hit_row(self, (entity, health): (Entity, &mut Health)) {
        self.hit(entity, &mut health.0);
    }
}

fn bump(value: &mut u8) {
    *value = value.wrapping_add(1);
}

fn heal(health: &mut Health) {
    bump(&mut health.0);
}

type Healths<'a> = Query<'a, (Entity, &'static mut Health)>;

/// Each is tried on a query of the world, on that of a system, and on one of a `ParamSet`.
const QUERY_WAYS: [fn(Healths, Aim); 13] = [
    |mut query, aim| query.iter_mut().for_each(|row| aim.hit_row(row)),
    |mut query, aim| query.iter_mut().find(|row| row.0 == aim.entity).into_iter().for_each(|row| heal(row.1)),
    |mut query, aim| {
        query.iter_mut().nth(aim.entity.index() as usize).into_iter().for_each(|row| heal(row.1))
    },
    |mut query, _| query.iter_mut().last().into_iter().for_each(|row| heal(row.1)),
    |mut query, aim| (&mut query).into_iter().for_each(|row| aim.hit_row(row)),
    |query, aim| query.into_iter().for_each(|row| aim.hit_row(row)),
    |mut query, aim| query.for_each(|row| aim.hit_row(row)),
    |query, aim| query.filtered::<IncludeDisabled>().for_each(|row| aim.hit_row(row)),
    |mut query, aim| {
        for (entities, healths) in query.slices_mut() {
            entities.iter().copied().zip(healths).for_each(|row| aim.hit_row(row));
        }
    },
    |mut query, aim| query.get_mut(aim.entity).into_iter().for_each(|row| heal(row.1)),
    |mut query, aim| {
        query.get_disjoint_mut([aim.entity, aim.other]).into_iter().flatten().for_each(|row| heal(row.1))
    },
    |mut query, aim| query.par_for_each(|row| aim.hit_row(row)),
    |mut query, aim| query.par_fold(|| (), |(), row| aim.hit_row(row), |(), ()| ()),
];

/// Each is tried on the set of the world, and on that of a system.
const SPARSE_WAYS: [fn(SparseMut<Burning>, Aim); 4] = [
    |mut set, aim| set.get_mut(aim.entity).into_iter().for_each(|burning| bump(&mut burning.0)),
    |mut set, aim| set.iter_mut().for_each(|(entity, burning)| aim.hit(entity, &mut burning.0)),
    |mut set, aim| {
        set.retain(|entity, burning| {
            aim.hit(entity, &mut burning.0);
            entity != aim.other
        })
    },
    |mut set, aim| _ = set.insert(aim.entity, Burning(aim.other.index() as u8)),
];

fn bump_edge(mut likes: RelationsMut<Likes>, aim: Aim) {
    let target = likes.as_read_only().targets(aim.entity).next().unwrap_or(aim.other);
    likes.get_mut(aim.entity, target).into_iter().for_each(|likes| bump(&mut likes.0));
}

/// Runs a system beside another, so that it is lent what it writes.
fn run<Marker>(world: &mut World, system: impl IntoSystem<Marker>) {
    let mut schedule = Schedule::new();
    schedule.set_parallelism(Parallelism::Always);
    // A run fails if the game has removed a resource that the system needs, and then it writes nothing.
    _ = schedule.add(system).add(|_: Query<&Link>| {}).run(world);
}

const OTHER_WAYS: [fn(&mut World, Aim); 24] = [
    |world, aim| world.get_mut(aim.entity).into_iter().for_each(heal),
    |world, aim| world.get_mut::<Trail>(aim.entity).into_iter().for_each(|trail| trail.0.push(1)),
    |world, aim| world.get_disjoint_mut([aim.entity, aim.other]).into_iter().flatten().for_each(heal),
    |world, aim| _ = world.insert(aim.entity, (Health(aim.other.index() as u8),)),
    |world, aim| _ = world.insert_batch([aim.entity, aim.other].map(|it| (it, (Health(1), Trail(vec![2]))))),
    |world, aim| _ = world.insert(aim.entity, (Health(aim.other.index() as u8),).and((Tag,))),
    |world, aim| {
        let mut builder = slotworld::EntityBuilder::new();
        _ = world.insert_built(aim.entity, builder.add(Health(aim.other.index() as u8)));
    },
    |world, aim| _ = world.remove_bundle::<(Health, Trail)>(aim.entity),
    |world, aim| {
        let mut query = world.query_mut::<(Entity, Option<&mut Health>)>();
        query
            .for_each(|(entity, health)| health.into_iter().for_each(|health| aim.hit_row((entity, health))));
    },
    |world, aim| {
        world.query_mut::<Option<&mut Health>>().get_mut(aim.entity).into_iter().flatten().for_each(heal)
    },
    |world, aim| {
        world.query_mut::<Named<Patient>>().for_each(|patient| {
            aim.hit(patient.entity, &mut patient.health.0);
            patient
                .trail
                .into_iter()
                .filter(|_| patient.entity == aim.other)
                .for_each(|trail| trail.0.push(3));
        })
    },
    |world, aim| {
        let mut query = world.query_mut::<Named<Patient>>();
        query
            .get_mut(aim.entity)
            .and_then(|patient| patient.trail)
            .into_iter()
            .for_each(|trail| trail.0.push(4));
    },
    |world, aim| {
        let mut query = world.query_mut::<(Entity, &mut Health)>().filtered::<OnlyDisabled>();
        query.for_each(|row| aim.hit_row(row));
    },
    |world, _| {
        world.query_mut::<&mut Health>().filtered::<OnlyDisabled>().single_mut().into_iter().for_each(heal)
    },
    |world, aim| {
        let mut query = world.query_mut::<(Entity, &mut Health)>().filtered::<WithSparse<Burning>>();
        query.for_each(|row| aim.hit_row(row));
    },
    |world, aim| world.join::<Burning, (Entity, &mut Health)>(|_, row| aim.hit_row(row)),
    |world, aim| world.join::<Burning, Entity>(|burning, entity| aim.hit(entity, &mut burning.0)),
    |world, aim| {
        run(world, move |set: Sparse<Burning>, mut query: Healths| {
            set.join(&mut query, |_, row| aim.hit_row(row))
        })
    },
    |world, aim| {
        run(world, move |mut set: SparseMut<Burning>, mut query: Query<Entity>| {
            set.join(&mut query, |burning, entity| aim.hit(entity, &mut burning.0))
        })
    },
    |world, aim| {
        run(world, move |mut query: Healths, mut commands: Commands| {
            query.par_for_each_with(&mut commands, |_, row| aim.hit_row(row))
        })
    },
    |world, aim| {
        run(world, move |mut commands: Commands| {
            commands.queue(move |world: &mut World| world.get_mut(aim.entity).into_iter().for_each(heal))
        })
    },
    |world, _| world.resource_mut::<Score>().into_iter().for_each(|score| bump(&mut score.0)),
    |world, _| _ = world.resource_scope(|_, listener: &mut Listener| listener.missed ^= 1),
    |world, _| run(world, |mut listener: ResMut<Listener>| listener.missed ^= 2),
];

/// How many ways there are.
pub const WAYS: usize = 3 * QUERY_WAYS.len() + 2 * SPARSE_WAYS.len() + 2 + OTHER_WAYS.len();

/// Writes in one way to the entity at some place in the visiting order.
pub fn write(world: &mut World, way: usize, at: usize) {
    let live = entities(world);
    let pick = |at: usize| live.get(at % live.len().max(1)).copied().unwrap_or(Entity::DANGLING);
    let aim = Aim { entity: pick(at), other: pick(at * 7 + 40) };

    let mut ways = Vec::<Box<dyn Fn(&mut World)>>::new();
    for way in QUERY_WAYS {
        ways.push(Box::new(move |world| way(world.query_mut(), aim)));
        ways.push(Box::new(move |world| run(world, move |query: Healths| way(query, aim))));
        ways.push(Box::new(move |world| {
            run(world, move |mut set: ParamSet<(Query<&Health>, Healths)>| way(set.p1(), aim))
        }));
    }
    for way in SPARSE_WAYS {
        ways.push(Box::new(move |world| way(world.sparse_mut(), aim)));
        ways.push(Box::new(move |world| run(world, move |set: SparseMut<Burning>| way(set, aim))));
    }
    ways.push(Box::new(move |world| bump_edge(world.relations_mut(), aim)));
    ways.push(Box::new(move |world| run(world, move |likes: RelationsMut<Likes>| bump_edge(likes, aim))));
    for way in OTHER_WAYS {
        ways.push(Box::new(move |world| way(world, aim)));
    }
    assert_eq!(ways.len(), WAYS);
    ways[way](world);
}
