//! A small game that uses every feature of a world, and ways to look at its state.

use super::policy::{LIMIT, POLICIES, importance};
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::sync::LazyLock;

/// Its changes are tracked, and it sets a pooled entity's importance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u8);

/// Pools recycle it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail(pub Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tag;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link(pub Entity);

impl Link {
    /// A link to one of the first slots, which may be live or not.
    pub fn near(value: u8) -> Self {
        Self(Entity::from_bits(u64::from(value % 3 + 1) << 32 | u64::from(value % 7 + 1)).unwrap())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ping(pub u8);

/// A sparse component.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Burning(pub u8);

/// A relation with no rules.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likes(pub u8);

/// An exclusive relation whose sources go with their target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InBag;

/// A resource that reads the pings now and then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listener {
    pub cursor: EventCursor,
    pub heard: Vec<Ping>,
    pub missed: u64,
}

/// For how many ticks a ping is kept.
pub const PING_TICKS: usize = 3;

/// One entity pool for each of [`POLICIES`], with its lifetime.
pub const POOLS: [(&str, Option<u32>); 5] =
    [("refuse", None), ("grow", Some(2)), ("grow_to", None), ("ring", Some(4)), ("least", None)];

pub const PREFAB_HEALTH: Health = Health(3);

pub fn pool_id(pool: usize) -> PoolId {
    PoolId::new(POOLS[pool].0)
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.track::<Health>();
    world.keep_events::<Ping>(PING_TICKS as u32);
    world.insert_resource(Listener::default());
    world.add_relation(Relation::<InBag>::new().exclusive().despawn_sources()).unwrap();
    for ((name, lifetime), overflow) in POOLS.into_iter().zip(POLICIES) {
        let pool = EntityPool::new(name, LIMIT).overflow(overflow).with(PREFAB_HEALTH);
        let pool = pool.with_recycled(Trail::default, |trail| trail.0.clear());
        let pool = pool.importance(|health: &Health| importance(health.0));
        world.add_pool(lifetime.into_iter().fold(pool, EntityPool::lifetime)).unwrap();
    }
    let voices = Pool::builder(LIMIT, Trail::default, |trail| trail.0.clear());
    world.insert_resource(voices.overflow(Overflow::EvictOldest).build().unwrap());
    world
}

pub fn schema() -> Schema {
    // Finding the types' shapes takes longer than a short game.
    static SCHEMA: LazyLock<Schema> = LazyLock::new(declare);
    SCHEMA.clone()
}

fn declare() -> Schema {
    Schema::new()
        .component::<Health>("health")
        .component::<Trail>("trail")
        .component::<Tag>("tag")
        .component::<Link>("link")
        .resource::<Score>("score")
        .event::<Ping>("ping")
        .pool_resource::<Trail>("voices")
        .sparse::<Burning>("burning")
        .relation::<Likes>("likes")
        .relation::<InBag>("in_bag")
        .resource::<Listener>("listener")
}

/// Every entity, enabled or not, in visiting order.
pub fn entities(world: &World) -> Vec<Entity> {
    world.query::<Entity>().filtered::<IncludeDisabled>().iter().collect()
}

/// All there is to know of one entity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub health: Option<Health>,
    pub trail: Option<Trail>,
    pub tag: Option<Tag>,
    pub link: Option<Link>,
    pub disabled: bool,
    pub parent: Option<Entity>,
    pub children: Vec<Entity>,
    pub lifetime: Option<u32>,
    pub pool: Option<PoolId>,
    pub burning: Option<Burning>,
    pub likes: Vec<(Entity, Likes)>,
    pub liked_by: Vec<Entity>,
    pub bag: Option<Entity>,
    pub items: Vec<Entity>,
}

impl Record {
    pub fn read(world: &World, entity: Entity) -> Self {
        Self {
            health: world.get(entity).copied(),
            trail: world.get(entity).cloned(),
            tag: world.get(entity).copied(),
            link: world.get(entity).copied(),
            disabled: world.contains(entity) && !world.is_enabled(entity),
            parent: world.hierarchy().parent(entity),
            children: world.hierarchy().children(entity).collect(),
            lifetime: world.lifetime(entity),
            pool: world.pool_of(entity),
            burning: world.sparse().get(entity).copied(),
            likes: world.relations().outgoing(entity).map(|(target, likes)| (target, *likes)).collect(),
            liked_by: world.relations::<Likes>().sources(entity).collect(),
            bag: world.relations::<InBag>().targets(entity).last(),
            items: world.relations::<InBag>().sources(entity).collect(),
        }
    }
}

/// Every entity with its record, in visiting order.
pub fn records(world: &World) -> Vec<(Entity, Record)> {
    entities(world).into_iter().map(|entity| (entity, Record::read(world, entity))).collect()
}

/// Compares two worlds as a game sees them, and then as the schema does.
#[track_caller]
pub fn assert_same(schema: &Schema, world: &World, expected: &World) {
    let view = |world: &World| {
        let pools = [0, 1, 2, 3, 4].map(pool_id).map(|pool| {
            (world.pool_usage(pool).unwrap().limit, world.pool_members(pool).collect::<Vec<_>>())
        });
        let voices =
            world.resource::<Pool<Trail>>().map(|pool| (pool.handles().to_vec(), pool.as_slice().to_vec()));
        let notices = format!("{:?} {:?}", world.changes::<Health>(), world.events::<Ping>());
        let kept = Vec::from_iter(world.events::<Ping>().since(&mut EventCursor::default()).copied());
        let sets = format!("{:?} {:?}", world.sparse::<Burning>(), world.relations::<Likes>());
        (
            records(world),
            pools,
            voices,
            notices,
            kept,
            sets,
            world.resource::<Listener>().cloned(),
            world.resource::<Score>().copied(),
            world.ticks(),
        )
    };
    world.check_invariants().unwrap();
    assert_eq!(view(world), view(expected));
    assert_eq!(schema.checksum(world).unwrap(), schema.checksum(expected).unwrap());
}
