//! What `diff` lists for each kind of state, and in which order.

use crate::game::*;
use crate::pinned::assert_lines;
use slotworld::prelude::*;

fn differences(first: &World, second: &World) -> Vec<String> {
    // The release told of a new parent only through that parent's children.
    let found = schema().diff(first, second).unwrap();
    found
        .iter()
        .filter(|it| !matches!(it, slotworld::Difference::Parent(_)))
        .map(ToString::to_string)
        .collect()
}

#[track_caller]
fn assert_diff<R>(change: impl FnOnce(&mut World) -> R, released: &str) {
    let mut world = played(2);
    change(&mut world);
    assert_lines(&differences(&played(2), &world), released);
}

#[test]
fn entities_and_their_components() {
    let [a, b, _, d, e, f, g, _] = cast();
    assert_diff(|it| it.spawn(()), "entity 22v2 is only in the second world");
    assert_diff(
        |it| it.despawn(d),
        "
        entity 4v1 is only in the first world
        entity 1v1 differs in its `likes` edges
        ",
    );
    assert_diff(
        |it| it.insert(a, (Pos(0, 0), Hp(0))),
        "
        entity 1v1 differs in `hp`
        entity 1v1 differs in `pos`
        ",
    );
    assert_diff(|it| it.remove::<Pos>(b), "entity 2v1 differs in `pos`");
    assert_diff(|it| it.remove::<Sprite>(e), "entity 5v1 differs in `sprite`");
    assert_diff(|it| bite(it, f, a, 4, &[]), "entity 6v1 differs in `mod.bite`");
    assert_diff(|it| schema().remove(it, g, "mod.mark"), "entity 7v1 differs in `mod.mark`");
    assert_diff(|it| it.enable(e), "entity 5v1 is disabled in only one world");
    assert_diff(|it| (it.disable(a), it.enable(a)), "the order of tables or rows differs");
    assert_diff(|it| [it.spawn(())].map(|brief| it.despawn(brief)), "the handles to come differ");
}

#[test]
fn the_hierarchy_lifetimes_and_entity_pools() {
    let [a, b, c, _, e, ..] = cast();
    assert_diff(|it| it.set_parent(b, a), "entity 1v1 differs in its children");
    assert_diff(
        |it| it.set_parent(e, c),
        "
        entity 2v1 differs in its children
        entity 3v1 differs in its children
        ",
    );
    assert_diff(
        |it| (it.remove_lifetime(b), it.set_lifetime(a, 1)),
        "
        entity 1v1 differs in its lifetime
        entity 2v1 differs in its lifetime
        ",
    );
    assert_diff(
        |it| POOLS.map(|(name, _)| it.set_pool_limit(PoolId::new(name), 9)),
        "
        the pool `grow` differs
        the pool `grow_to` differs
        the pool `least` differs
        the pool `oldest` differs
        the pool `refuse` differs
        ",
    );
    assert_diff(
        |it| it.spawn_from(PoolId::new("oldest"), ()),
        "
        entity 16v1 is only in the first world
        entity 16v2 is only in the second world
        the pool `oldest` differs
        ",
    );
}

#[test]
fn resources_events_and_change_records() {
    let [a, ..] = cast();
    assert_diff(|it| it.insert_resource(Score(0)), "the resource `score` differs");
    assert_diff(
        |it| (it.remove_resource::<Score>(), it.remove_resource::<Cache>()),
        "
        the resource `cache` differs
        the resource `score` differs
        ",
    );
    assert_diff(|it| (it.insert_resource(Cache(1)), it.remove_resource::<Window>()), "");
    assert_diff(|it| it.resource_mut::<Arena<char>>().unwrap().insert('z'), "the resource `letters` differs");
    assert_diff(|it| it.resource_mut::<Pool<u8>>().unwrap().set_limit(5), "the resource `voices` differs");
    assert_diff(
        |it| (it.send(Hit(a)), it.send(Chat(0))),
        "
        the `chat` events differ
        the `hit` events differ
        ",
    );
    assert_diff(
        World::tick,
        "
        entity 2v1 differs in its lifetime
        entity 4v1 differs in its lifetime
        entity 9v1 differs in its lifetime
        entity 10v1 differs in its lifetime
        the numbers of ticks differ
        the `chat` events differ
        the `hit` events differ
        the tracked changes of `hp` differ
        ",
    );
}

#[test]
fn sparse_components_and_relations() {
    let [a, b, c, d, _, f, g, h] = cast();
    assert_diff(|it| it.sparse_mut().insert(a, Burn(0, a)), "entity 1v1 differs in its sparse `burn`");
    assert_diff(
        |it| (it.sparse_mut::<Stun>().remove(h), it.sparse_mut().insert(a, Stun)),
        "
        entity 1v1 differs in its sparse `stun`
        entity 8v1 differs in its sparse `stun`
        ",
    );
    assert_diff(
        |it| (it.sparse_mut::<Stun>().remove(b), it.sparse_mut().insert(b, Stun)),
        "the order of the sparse `stun` differs",
    );
    assert_diff(
        |it| it.relations_mut::<Likes>().get_mut(d, a).unwrap().0 = 0,
        "entity 4v1 differs in its `likes` edges",
    );
    assert_diff(
        |it| (it.unrelate::<Likes>(a, c), it.relate(a, Likes(1), c)),
        "
        entity 1v1 differs in its `likes` edges
        entity 3v1 differs in its `likes` edges
        ",
    );
    assert_diff(
        |it| it.relate(c, Aims(a), d),
        "
        entity 2v1 differs in its `aims` edges
        entity 3v1 differs in its `aims` edges
        entity 4v1 differs in its `aims` edges
        ",
    );
    assert_diff(
        |it| it.unrelate::<Needs>(g, f),
        "
        entity 6v1 differs in its `needs` edges
        entity 7v1 differs in its `needs` edges
        ",
    );
    assert_diff(
        |it| it.despawn(g),
        "
        entity 7v1 is only in the first world
        entity 8v1 is only in the first world
        entity 1v1 differs in its `needs` edges
        entity 6v1 differs in its `needs` edges
        ",
    );
}

#[test]
fn many_differences_come_in_the_released_order() {
    assert_lines(
        &differences(&played(1), &played(2)),
        "
        entity 1v1 differs in `hp`
        entity 1v1 differs in `pos`
        entity 2v1 differs in `hp`
        entity 2v1 differs in its children
        entity 2v1 differs in its lifetime
        entity 3v1 differs in `hp`
        entity 3v1 differs in its children
        entity 4v1 is disabled in only one world
        entity 4v1 differs in its lifetime
        entity 5v1 differs in `hp`
        entity 5v1 is disabled in only one world
        entity 6v1 differs in `mod.bite`
        entity 9v1 differs in its lifetime
        entity 10v1 differs in its lifetime
        entity 15v1 is only in the first world
        entity 15v2 is only in the second world
        entity 18v1 is only in the first world
        entity 18v2 is only in the second world
        entity 19v1 is only in the second world
        entity 20v1 is only in the second world
        the numbers of ticks differ
        entity 1v1 differs in its `aims` edges
        entity 2v1 differs in its `aims` edges
        entity 3v1 differs in its `aims` edges
        entity 1v1 differs in its sparse `burn`
        the `chat` events differ
        the resource `cursor` differs
        the resource `decals` differs
        the `hit` events differ
        the tracked changes of `hp` differ
        entity 1v1 differs in its `in_bag` edges
        entity 7v1 differs in its `in_bag` edges
        entity 8v1 differs in its `in_bag` edges
        the resource `letters` differs
        entity 1v1 differs in its `likes` edges
        entity 7v1 differs in its `needs` edges
        the resource `score` differs
        entity 8v1 differs in its sparse `stun`
        the resource `voices` differs
        the pool `grow` differs
        the pool `grow_to` differs
        the pool `least` differs
        the pool `oldest` differs
        the pool `refuse` differs
        ",
    );
    assert_lines(
        &differences(&played(2), &played(3)),
        "
        entity 1v1 differs in its children
        entity 16v1 is only in the first world
        entity 16v2 is only in the second world
        the order of the sparse `burn` differs
        the resource `letters` differs
        entity 1v1 differs in its `likes` edges
        entity 3v1 differs in its `likes` edges
        entity 7v1 differs in its `needs` edges
        the order of the sparse `stun` differs
        the resource `voices` differs
        the pool `oldest` differs
        ",
    );
    assert_lines(
        &differences(&played(4), &played(3)),
        "
        entity 1v1 differs in `hp`
        entity 1v1 differs in its children
        entity 2v1 differs in its lifetime
        entity 4v1 differs in its lifetime
        entity 5v1 differs in `sprite`
        entity 6v1 is only in the second world
        entity 7v1 is only in the second world
        entity 8v1 is only in the second world
        entity 9v1 is only in the second world
        entity 10v1 is only in the second world
        entity 12v1 is only in the second world
        the numbers of ticks differ
        entity 1v1 differs in its `aims` edges
        entity 3v1 differs in its `aims` edges
        entity 1v1 differs in its sparse `burn`
        the resource `cache` differs
        the `chat` events differ
        the `hit` events differ
        the tracked changes of `hp` differ
        the resource `letters` differs
        entity 3v1 differs in its `likes` edges
        entity 1v1 differs in its `needs` edges
        the resource `score` differs
        entity 2v1 differs in its sparse `stun`
        the resource `voices` differs
        the pool `grow` differs
        the pool `refuse` differs
        ",
    );
}
