//! A game with every kind of state, and the steps that add, change, reorder and remove each kind.
//!
//! The golden files were written from these very steps, so they may change only by an upgrade step of the changelog.

use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::prelude::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pos(pub i8, pub i8);

/// It is tracked, and has version 2.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hp(pub u16);

/// A transient component.
#[derive(Clone, Debug, Default)]
pub struct Sprite;

/// A transient resource.
#[derive(Debug, Default, PartialEq)]
pub struct Cache(pub u8);

/// A local resource.
#[derive(Debug, PartialEq)]
pub struct Window(pub u8);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Score(pub u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit(pub Entity);

/// An event that is kept for three ticks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chat(pub u8);

/// A sparse component with an entity in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Burn(pub u8, pub Entity);

/// A sparse component with no data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stun;

/// A relation of many to many.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Likes(pub i8);

/// An exclusive relation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aims(pub Entity);

/// A relation that despawns its sources.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Needs(pub u8);

/// A relation with both rules, and no data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InBag;

pub const POOLS: [(&str, Overflow); 5] = [
    ("refuse", Overflow::Refuse),
    ("grow", Overflow::Grow),
    ("grow_to", Overflow::GrowTo(3)),
    ("oldest", Overflow::EvictOldest),
    ("least", Overflow::EvictLeastImportant),
];

pub fn schema() -> Schema {
    let mut schema = Schema::new()
        .component::<Pos>("pos")
        .component::<Hp>("hp")
        .version("hp", 2)
        .transient_component("sprite", Sprite::default)
        .transient_resource("cache", Cache::default)
        .local_resource::<Window>()
        .resource::<Score>("score")
        .resource::<EventCursor>("cursor")
        .resource::<Arena<char>>("letters")
        .pool_resource::<u8>("voices")
        .pool_resource::<u16>("decals")
        .event::<Hit>("hit")
        .event::<Chat>("chat")
        .sparse::<Burn>("burn")
        .sparse::<Stun>("stun")
        .relation::<Likes>("likes")
        .relation::<Aims>("aims")
        .relation::<Needs>("needs")
        .relation::<InBag>("in_bag");
    schema.define("mod.bite", 3, "{by:entity,harm/damage:u8,notes:[str]}").unwrap();
    schema.define("mod.mark", 1, "()").unwrap();
    schema
}

pub fn set_up() -> World {
    let mut world = World::new();
    world.track::<Hp>();
    world.keep_events::<Chat>(3);
    world.add_relation(Relation::<Likes>::new()).unwrap();
    world.add_relation(Relation::<Aims>::new().exclusive()).unwrap();
    world.add_relation(Relation::<Needs>::new().despawn_sources()).unwrap();
    world.add_relation(Relation::<InBag>::new().exclusive().despawn_sources()).unwrap();
    for (name, overflow) in POOLS {
        let pool = EntityPool::new(name, 2).with(Pos(0, 0)).overflow(overflow);
        let pool = match overflow {
            Overflow::Refuse => pool.lifetime(6),
            Overflow::EvictLeastImportant => pool.importance(|pos: &Pos| pos.0),
            _ => pool,
        };
        world.add_pool(pool).unwrap();
    }
    let voices = Pool::builder(2, u8::default, |voice| *voice = 0).overflow(Overflow::EvictOldest);
    world.insert_resource(voices.build().unwrap());
    let decals = Pool::builder(1, u16::default, |decal| *decal = 0).overflow(Overflow::Grow);
    world.insert_resource(decals.build().unwrap());
    world.insert_resource(Window(7));
    world
}

pub fn entity(index: u32, generation: u32) -> Entity {
    format!("{index}v{generation}").parse().unwrap()
}

/// The entities that the first step spawns first.
pub fn cast() -> [Entity; 8] {
    [1, 2, 3, 4, 5, 6, 7, 8].map(|index| entity(index, 1))
}

pub fn bite(world: &mut World, bitten: Entity, by: Entity, harm: u8, notes: &[&str]) {
    schema().set(world, bitten, "mod.bite", json!({ "by": by, "harm": harm, "notes": notes })).unwrap();
}

pub const STEPS: [fn(&mut World); 5] = [add, change, reorder, remove, empty];

/// The world after this many steps.
pub fn played(steps: usize) -> World {
    let mut world = set_up();
    STEPS[..steps].iter().for_each(|step| step(&mut world));
    world
}

fn add(world: &mut World) {
    let [a, b, c, d, e, f, g, h] = cast();
    for n in 1..=4 {
        world.spawn((Pos(n, -n), Hp(10 * n as u16)));
    }
    world.spawn((Pos(5, -5), Sprite));
    for _ in 0..3 {
        world.spawn(());
    }
    world.disable(d).unwrap();
    bite(world, f, a, 3, &["old"]);
    schema().set(world, g, "mod.mark", json!(null)).unwrap();
    for (child, parent) in [(b, a), (c, a), (e, c)] {
        world.set_parent(child, parent).unwrap();
    }
    world.set_lifetime(b, 50).unwrap();
    world.set_lifetime(d, u32::MAX).unwrap();
    for (name, _) in POOLS {
        for n in [2, 1] {
            world.spawn_from(PoolId::new(name), (Pos(n, 0),)).unwrap();
        }
    }
    for (n, burning) in [(1, c), (2, a), (3, d)] {
        world.sparse_mut().insert(burning, Burn(n, b)).unwrap();
    }
    world.sparse_mut().insert(b, Stun).unwrap();
    for (source, n, target) in [(a, 1, c), (a, 2, b), (b, 3, c), (c, 4, c), (d, 5, a)] {
        world.relate(source, Likes(n), target).unwrap();
    }
    world.relate(a, Aims(e), b).unwrap();
    world.relate(c, Aims(a), b).unwrap();
    world.relate(g, Needs(1), f).unwrap();
    world.relate(g, Needs(2), a).unwrap();
    world.relate(h, InBag, a).unwrap();
    world.insert_resource(Score(1));
    world.insert_resource(Cache(9));
    world.insert_resource(EventCursor::default());
    let mut letters = Arena::new();
    for letter in ['a', 'b', 'c'] {
        letters.insert(letter);
    }
    world.insert_resource(letters);
    for voice in [1, 2] {
        world.resource_mut::<Pool<u8>>().unwrap().insert(voice).unwrap();
    }
    world.resource_mut::<Pool<u16>>().unwrap().insert(100).unwrap();
    world.send(Hit(a));
    world.send(Chat(1));
    world.tick();
    world.send(Hit(b));
    world.send(Chat(2));
}

fn change(world: &mut World) {
    let [a, b, c, d, e, f, g, h] = cast();
    for n in [3, 4] {
        world.tick();
        world.send(Chat(n));
    }
    let mut cursor = world.remove_resource::<EventCursor>().unwrap();
    world.events::<Chat>().since(&mut cursor).for_each(drop);
    world.insert_resource(cursor);
    *world.get_mut(a).unwrap() = Pos(9, 9);
    *world.get_mut(b).unwrap() = Hp(21);
    world.insert(e, (Hp(50),)).unwrap();
    world.remove::<Hp>(c).unwrap();
    world.enable(d).unwrap();
    world.disable(e).unwrap();
    bite(world, f, c, 4, &["old", "new"]);
    world.set_parent(e, b).unwrap();
    world.set_lifetime(b, 20).unwrap();
    // Each policy meets a full pool, and the last spawn shows which of them then refuse.
    for (name, _) in POOLS {
        _ = world.spawn_from(PoolId::new(name), (Pos(3, 0),));
    }
    for name in ["refuse", "grow_to", "least"] {
        world.spawn_from(PoolId::new(name), ()).unwrap_err();
    }
    world.set_pool_limit(PoolId::new("refuse"), 1).unwrap();
    world.sparse_mut::<Burn>().get_mut(a).unwrap().0 = 7;
    world.sparse_mut().insert(h, Stun).unwrap();
    world.relations_mut::<Likes>().get_mut(a, b).unwrap().0 = -2;
    world.relate(a, Aims(f), c).unwrap();
    world.relations_mut::<Needs>().get_mut(g, f).unwrap().0 = 6;
    world.relate(h, InBag, g).unwrap();
    world.insert_resource(Score(2));
    let letters = world.resource_mut::<Arena<char>>().unwrap();
    letters.as_mut_slice()[2] = 'é';
    letters.remove(letters.handles()[0]);
    world.resource_mut::<Pool<u8>>().unwrap().insert(3).unwrap();
    world.resource_mut::<Pool<u16>>().unwrap().insert(200).unwrap();
    world.send(Hit(c));
    world.tick();
    // What comes after the tick is pending, or is a change that the record has not seen yet.
    world.send(Hit(d));
    world.send(Chat(5));
    *world.get_mut(a).unwrap() = Hp(11);
    let brief = [(); 2].map(|()| world.spawn((Hp(1),)));
    world.despawn_batch(brief);
}

fn reorder(world: &mut World) {
    let [a, b, c, _, _, f, g, _] = cast();
    let pos = world.remove::<Pos>(a).unwrap();
    world.insert(a, (pos,)).unwrap();
    world.set_parent(b, a).unwrap();
    let burn = world.sparse_mut::<Burn>().remove(c).unwrap();
    world.sparse_mut().insert(c, burn).unwrap();
    world.sparse_mut::<Stun>().remove(b).unwrap();
    world.sparse_mut().insert(b, Stun).unwrap();
    let likes = world.unrelate::<Likes>(a, c).unwrap();
    world.relate(a, likes, c).unwrap();
    let needs = world.unrelate::<Needs>(g, f).unwrap();
    world.relate(g, needs, f).unwrap();
    world.spawn_from(PoolId::new("oldest"), (Pos(4, 0),)).unwrap();
    world.resource_mut::<Pool<u8>>().unwrap().insert(4).unwrap();
    world.resource_mut::<Arena<char>>().unwrap().insert('d');
    let [first, second] = [(); 2].map(|()| world.spawn(()));
    world.despawn_batch([first, second]);
    world.compact();
}

fn remove(world: &mut World) {
    let [a, b, c, d, e, f, ..] = cast();
    assert!(schema().remove(world, f, "mod.bite").unwrap());
    // The relations' rules take two more entities with it.
    world.despawn(f);
    world.remove::<Hp>(a).unwrap();
    world.remove::<Sprite>(e).unwrap();
    world.remove_parent(c).unwrap();
    world.remove_lifetime(d).unwrap();
    let member = world.pool_members(PoolId::new("grow")).nth(1).unwrap();
    world.despawn(member);
    world.sparse_mut::<Burn>().remove(a).unwrap();
    world.sparse_mut::<Stun>().remove(b).unwrap();
    world.unrelate::<Likes>(c, c).unwrap();
    world.unrelate::<Aims>(a, c).unwrap();
    world.remove_resource::<Score>().unwrap();
    world.remove_resource::<Cache>().unwrap();
    world.remove_resource::<Arena<char>>().unwrap();
    world.resource_mut::<Pool<u8>>().unwrap().clear();
    // The members of `refuse` run out of ticks, and so do most events.
    world.tick();
    world.tick();
}

fn empty(world: &mut World) {
    world.clear();
    world.remove_resource::<EventCursor>().unwrap();
    world.remove_resource::<Pool<u16>>().unwrap();
    (0..4).for_each(|_| world.tick());
    world.compact();
}

/// Every part of the state that the typed calls show, in the order in which they give it.
pub fn state(world: &World) -> Vec<String> {
    let (schema, mut lines) = (schema(), vec![format!("ticks {}", world.ticks())]);
    let mut list = |name: &str, items: Vec<String>| {
        lines.extend((!items.is_empty()).then(|| format!("{name}: {}", items.join(", "))));
    };
    for it in world.query::<Entity>().filtered::<IncludeDisabled>().iter() {
        let defined = |name| {
            let value = schema.get(world, it, name).unwrap()?;
            Some(format!("{name} {}", serde_json::to_string(&value).unwrap()))
        };
        let children = names(world.hierarchy().children(it));
        let parts = [
            Some(if world.is_enabled(it) { "on" } else { "off" }.into()),
            world.get::<Pos>(it).map(shown),
            world.get::<Hp>(it).map(shown),
            world.get::<Sprite>(it).map(shown),
            defined("mod.bite"),
            defined("mod.mark"),
            world.lifetime(it).map(|ticks| format!("lives {ticks}")),
            (children != "[]").then(|| format!("children {children}")),
        ];
        list(&it.to_string(), parts.into_iter().flatten().collect());
    }
    for (name, _) in POOLS {
        let pool = PoolId::new(name);
        list(
            name,
            vec![format!("{} of {}", names(world.pool_members(pool)), world.pool_usage(pool).unwrap().limit)],
        );
    }
    list(
        "burn",
        world.sparse::<Burn>().iter().map(|(it, burn)| format!("{it} {} by {}", burn.0, burn.1)).collect(),
    );
    list("stun", world.sparse::<Stun>().iter().map(|(it, _)| it.to_string()).collect());
    list("likes", edges::<Likes>(world));
    let liked = cast().map(|it| (it, names(world.relations::<Likes>().sources(it))));
    list("liked", liked.iter().filter(|it| it.1 != "[]").map(|(it, by)| format!("{it} by {by}")).collect());
    list("aims", edges::<Aims>(world));
    list("needs", edges::<Needs>(world));
    list("in_bag", edges::<InBag>(world));
    let resources = [
        world.resource::<Score>().map(shown),
        // The value of a transient resource is not state.
        world.resource::<Cache>().map(|_| "Cache".into()),
        world.resource::<EventCursor>().map(|it| serde_json::to_string(it).unwrap()),
        world.resource::<Arena<char>>().map(|it| format!("letters {:?}", it.as_slice())),
        world.resource::<Pool<u8>>().map(|it| format!("voices {:?} of {}", it.as_slice(), it.usage().limit)),
        world.resource::<Pool<u16>>().map(|it| format!("decals {:?} of {}", it.as_slice(), it.usage().limit)),
    ];
    for resource in resources.into_iter().flatten() {
        list("resource", vec![resource]);
    }
    let hits = world.events::<Hit>();
    list(
        "hit",
        vec![format!(
            "{} then {}",
            names(hits.iter().map(|it| it.0)),
            names(hits.pending().iter().map(|it| it.0))
        )],
    );
    let (chat, mut cursor) = (world.events::<Chat>(), EventCursor::default());
    let kept: Vec<_> = chat.since(&mut cursor).map(|it| it.0).collect();
    list("chat", vec![format!("{kept:?}, {} ready, then {:?}", chat.len(), chat.pending())]);
    let hp = world.changes::<Hp>().unwrap();
    let [added, changed, removed] =
        [hp.added(), hp.changed(), hp.removed()].map(|it| names(it.iter().copied()));
    list("hp", vec![format!("added {added}, changed {changed}, removed {removed}")]);
    lines
}

fn shown(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

fn names(entities: impl Iterator<Item = Entity>) -> String {
    format!("[{}]", entities.map(|it| it.to_string()).collect::<Vec<_>>().join(" "))
}

fn edges<T: Serialize + Send + Sync + 'static>(world: &World) -> Vec<String> {
    let edge =
        |(source, value, target)| format!("{source} to {target} {}", serde_json::to_string(value).unwrap());
    world.relations::<T>().iter().map(edge).collect()
}
