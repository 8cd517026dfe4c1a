//! Parents and children.

use crate::support::*;
use slotworld::{Error, prelude::*};

fn children(world: &World, parent: Entity) -> Vec<Entity> {
    world.hierarchy().children(parent).collect()
}

#[test]
fn turrets_keep_their_order_and_go_with_the_boss_while_their_bullets_live_on() {
    struct FiredBy(Entity);
    let mut world = World::new();
    let [boss, left, middle, right] = spawn_row(&mut world);
    let bullets = [left, middle, right].map(|turret| {
        world.set_parent(turret, boss).unwrap();
        world.spawn((FiredBy(turret),))
    });
    world.despawn(middle);
    assert_eq!(children(&world, boss), [left, right]);
    world.despawn(boss);
    assert_eq!(world.len(), 3);
    assert!(bullets.iter().all(|&bullet| !world.contains(world.get::<FiredBy>(bullet).unwrap().0)));
}

#[test]
fn a_new_parent_takes_the_child_from_the_old_one_and_puts_it_last() {
    let mut world = World::new();
    let [old, new, a, b, c] = spawn_row(&mut world);
    for (child, parent) in [(a, old), (b, old), (c, new), (a, new), (c, new)] {
        world.set_parent(child, parent).unwrap();
    }
    assert_eq!((children(&world, old), children(&world, new)), (vec![b], vec![a, c]));
    assert_eq!((world.remove_parent(a), world.remove_parent(a)), (Some(new), None));
    world.despawn(new);
    assert!(world.contains(a) && !world.contains(c));
}

#[test]
fn self_parenting_and_loops_are_refused_with_nothing_changed() {
    let mut world = World::new();
    let [root, a, b, c] = spawn_row(&mut world);
    let links = [(root, a), (a, b), (b, c)];
    links.iter().for_each(|&(parent, child)| world.set_parent(child, parent).unwrap());
    for (child, parent) in [(a, a), (a, b), (a, c), (root, c)] {
        assert!(matches!(world.set_parent(child, parent), Err(Error::HierarchyLoop { .. })));
        assert!(world.hierarchy().links().eq(links));
    }
}

#[test]
fn a_chain_100_000_deep_is_built_from_either_end_walked_and_despawned() {
    for from_the_leaf in [false, true] {
        let mut world = World::new();
        let chain: Vec<Entity> = world.spawn_batch((0..100_000).map(|_| ())).collect();
        let mut links: Vec<&[Entity]> = chain.windows(2).collect();
        if from_the_leaf {
            links.reverse();
        }
        links.iter().for_each(|link| world.set_parent(link[1], link[0]).unwrap());
        assert!(world.set_parent(chain[0], chain[99_999]).is_err());
        assert_eq!(world.hierarchy().links().count(), 99_999);
        assert!(world.despawn(chain[0]) && world.is_empty());
    }
}

#[test]
fn traversals_give_parents_before_children_whatever_their_slots() {
    let mut world = World::new();
    let [leaf, sibling, branch, root, _loner] = spawn_row(&mut world);
    for (child, parent) in [(leaf, branch), (branch, root), (sibling, root)] {
        world.set_parent(child, parent).unwrap();
    }
    let tree = world.hierarchy();
    assert!(tree.roots().eq([root]) && tree.ancestors(leaf).eq([branch, root]));
    assert!(tree.descendants(root).eq([branch, leaf, sibling]) && tree.descendants(branch).eq([leaf]));
    assert!(tree.links().eq([(root, branch), (branch, leaf), (root, sibling)]));
}

#[test]
fn children_follow_their_parent_whichever_way_it_goes() {
    const POOL: PoolId = PoolId::new("bosses");
    let routes: [fn(&mut World, Entity); 4] = [
        |world, boss| assert!(world.despawn(boss)),
        |world, boss| assert_eq!(world.despawn_batch([boss, boss]), 1),
        |world, boss| assert_eq!(world.spawn_from(POOL, ()).unwrap().evicted, Some(boss)),
        |world, _| world.tick(),
    ];
    for remove in routes {
        let mut world = World::new();
        world.add_pool(EntityPool::new("bosses", 1).overflow(Overflow::EvictOldest).lifetime(1)).unwrap();
        let [level, turret, barrel] = spawn_row(&mut world);
        let boss = world.spawn_from(POOL, ()).unwrap().handle;
        for (child, parent) in [(boss, level), (turret, boss), (barrel, turret)] {
            world.set_parent(child, parent).unwrap();
        }
        world.disable(turret).unwrap();
        remove(&mut world, boss);
        assert!([boss, turret, barrel].iter().all(|&entity| !world.contains(entity)));
        spawn_row::<3>(&mut world);
        assert_eq!(world.hierarchy().links().count(), 0, "reused slots start with no relatives");
        world.check_invariants().unwrap();
    }
}

#[test]
fn parents_make_no_tables_and_move_no_rows() {
    let mut world = World::new();
    let row: [Entity; 20] = spawn_row(&mut world);
    let lines = world.memory_report().entries().len();
    row.chunks(2).for_each(|pair| world.set_parent(pair[0], pair[1]).unwrap());
    assert_eq!(world.memory_report().entries().len(), lines);
    assert!(positions(&world).into_iter().eq(0..20));
}
