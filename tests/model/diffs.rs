//! `Schema::diff` against checksums, and against what a game can see of two worlds.

use super::calls::Op;
use super::game::*;
use slotworld::{Difference, prelude::*};
use std::collections::BTreeSet;

fn entity_differences(first: &World, second: &World, entity: Entity) -> Vec<Difference> {
    if !second.contains(entity) {
        return vec![Difference::OnlyInFirst(entity)];
    }
    if !first.contains(entity) {
        return vec![Difference::OnlyInSecond(entity)];
    }
    let (a, b) = (Record::read(first, entity), Record::read(second, entity));
    let component = |name: &str| Difference::Component(entity, name.into());
    let candidates = [
        (a.health != b.health, component("health")),
        (a.link != b.link, component("link")),
        (a.tag != b.tag, component("tag")),
        (a.trail != b.trail, component("trail")),
        (a.disabled != b.disabled, Difference::Enabled(entity)),
        (a.children != b.children, Difference::Children(entity)),
        (a.parent != b.parent, Difference::Parent(entity)),
        (a.lifetime != b.lifetime, Difference::Lifetime(entity)),
    ];
    candidates.into_iter().filter_map(|(differs, difference)| differs.then_some(difference)).collect()
}

fn names_an_entity(difference: &Difference) -> bool {
    use Difference::*;
    matches!(
        difference,
        OnlyInFirst(_) | OnlyInSecond(_) | Component(..) | Enabled(_) | Children(_) | Parent(_) | Lifetime(_)
    )
}

fn compare(schema: &Schema, first: &World, second: &World) {
    let found = schema.diff(first, second).unwrap();
    assert_eq!(schema.diff_written(first, second).unwrap(), found);
    let same_checksum = schema.checksum(first).unwrap() == schema.checksum(second).unwrap();
    assert_eq!(found.is_empty(), same_checksum, "{found:?}");

    let all: BTreeSet<Entity> = entities(first).into_iter().chain(entities(second)).collect();
    let expected = all.into_iter().flat_map(|entity| entity_differences(first, second, entity));
    let named = found.iter().filter(|difference| names_an_entity(difference)).cloned();
    assert_eq!(Vec::from_iter(named), Vec::from_iter(expected));

    let listed_if = |differs: bool, difference: Difference| {
        assert_eq!(found.contains(&difference), differs, "{difference}");
    };
    listed_if(first.ticks() != second.ticks(), Difference::Ticks);
    listed_if(first.resource::<Score>() != second.resource(), Difference::Resource("score".into()));
    let pings = |world: &World| {
        let (events, mut cursor) = (world.events::<Ping>(), EventCursor::default());
        format!("{events:?} {} {:?}", events.missed(&cursor), Vec::from_iter(events.since(&mut cursor)))
    };
    // The ages of kept events are state too, and no call shows them.
    let is_listed = found.contains(&Difference::Events("ping".into()));
    let older = |world: &World| {
        world.events::<Ping>().since(&mut EventCursor::default()).len() - world.events::<Ping>().len()
    };
    assert!(is_listed == (pings(first) != pings(second)) || is_listed && older(first) > 0);
    for entity in entities(first).into_iter().filter(|&entity| second.contains(entity)) {
        let (a, b) = (Record::read(first, entity), Record::read(second, entity));
        listed_if(a.burning != b.burning, Difference::Sparse(entity, "burning".into()));
        listed_if((a.likes, a.liked_by) != (b.likes, b.liked_by), Difference::Edges(entity, "likes".into()));
        listed_if((a.bag, a.items) != (b.bag, b.items), Difference::Edges(entity, "in_bag".into()));
    }
    for (name, _) in POOLS {
        let id = PoolId::new(name);
        let pool =
            |world: &World| (world.pool_usage(id).unwrap().limit, Vec::from_iter(world.pool_members(id)));
        listed_if(pool(first) != pool(second), Difference::Pool(name.into()));
    }
}

/// Compares each state with the one before it, and with that of a peer that misses some operations.
pub fn check(ops: &[Op]) {
    let (schema, mut world, mut peer, mut before) = (schema(), new_world(), new_world(), Checkpoint::new());
    for op in ops {
        schema.capture(&world, &mut before).unwrap();
        op.play(&mut world);
        compare(&schema, before.world().unwrap(), &world);
        if op.value % 16 != 15 {
            op.play(&mut peer);
        }
        compare(&schema, &world, &peer);
    }
}
