//! A diff names what differs.

use crate::game::*;
use slotworld::Difference::{self, *};
use slotworld::prelude::*;

#[test]
fn one_altered_value_among_twenty_thousand_is_named() {
    let (mut world, mut checkpoint) = (World::new(), Checkpoint::new());
    let odd = world.spawn_batch((0..20_000).map(|n| (pos(n as f32), Health(n))))[12_345];
    schema().capture(&world, &mut checkpoint).unwrap();
    world.get_mut::<Pos>(odd).unwrap().y += 1.0;
    let found = schema().diff(checkpoint.world().unwrap(), &world).unwrap();
    assert_eq!(found, [Component(odd, "pos".into())]);
    assert_eq!(found[0].to_string(), "entity 12346v1 differs in `pos`");
}

#[test]
fn every_kind_of_state_shows_in_the_diff_and_the_checksum() {
    let [ship, turret, sleeper] = [1, 3, 4].map(|index| entity(index, 1));
    let check = |change: &dyn Fn(&mut World), expected: &[Difference]| {
        let mut world = played();
        change(&mut world);
        assert_eq!(schema().diff(&played(), &world).unwrap(), expected);
        assert_ne!(schema().checksum(&played()).unwrap(), schema().checksum(&world).unwrap());
    };
    check(&|it| _ = it.despawn(sleeper), &[OnlyInFirst(sleeper)]);
    check(&|it| _ = it.spawn(()), &[OnlyInSecond(entity(2, 2))]);
    check(&|it| it.insert(turret, (Burning,)).unwrap(), &[Component(turret, "burning".into())]);
    check(&|it| it.enable(sleeper).unwrap(), &[Enabled(sleeper)]);
    // It is the ship's child already, so only the order of the children changes.
    check(&|it| it.set_parent(entity(6, 1), ship).unwrap(), &[Children(ship)]);
    check(&|it| it.set_parent(sleeper, ship).unwrap(), &[Children(ship), Parent(sleeper)]);
    check(&|it| it.set_lifetime(ship, 4).unwrap(), &[Lifetime(ship)]);
    check(&|it| _ = it.insert_resource(Player(turret)), &[Resource("player".into())]);
    check(&|it| _ = it.remove_resource::<Cache>(), &[Resource("cache".into())]);
    check(&|it| it.send(Hit(ship, 0)), &[Events("hit".into())]);
    check(&|it| it.set_pool_limit(BULLETS, 9).unwrap(), &[Difference::Pool("bullets".into())]);
    let burn = |world: &mut World| {
        world.insert(ship, (Burning,)).unwrap();
        world.remove::<Burning>(ship);
    };
    check(&burn, &[Difference::Order]);
    let recycle = |world: &mut World| {
        let brief = world.spawn((pos(0.0),));
        world.despawn(brief);
    };
    check(&recycle, &[NextHandles]);

    let (mut a, mut b) = (set_up(), set_up());
    a.spawn((Health(1),));
    b.spawn((Health(1),));
    b.tick();
    assert_eq!(schema().diff(&a, &b).unwrap(), [Ticks, Difference::Changes("health".into())]);
}

#[test]
fn a_converted_hash_map_in_another_order_is_told_from_a_real_difference() {
    type Map = std::collections::HashMap<u8, Vec<u8>>;
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    #[serde(from = "Vec<(u8, Vec<u8>)>", into = "Vec<(u8, Vec<u8>)>")]
    struct Stock(Map);
    impl From<Vec<(u8, Vec<u8>)>> for Stock {
        fn from(entries: Vec<(u8, Vec<u8>)>) -> Self {
            Self(entries.into_iter().collect())
        }
    }
    impl From<Stock> for Vec<(u8, Vec<u8>)> {
        fn from(stock: Stock) -> Self {
            stock.0.into_iter().collect()
        }
    }
    let schema = Schema::new().component::<Stock>("bag").resource::<Stock>("shop").event::<Stock>("trade");
    let world = |list: [u8; 2]| {
        let (stock, mut world) =
            (|| Stock((0..40).map(|item| (item, list.to_vec())).collect()), World::new());
        world.spawn((stock(),));
        world.insert_resource(stock());
        world.send(stock());
        world
    };
    let real = [Component(entity(1, 1), "bag".into()), Resource("shop".into()), Events("trade".into())];
    assert_eq!(schema.diff(&world([1, 2]), &world([1, 3])).unwrap(), real);
    assert_eq!(schema.diff(&world([1, 2]), &world([2, 1])).unwrap(), real);
    let found = schema.diff(&world([1, 2]), &world([1, 2])).unwrap();
    assert_eq!(found, real.map(|it| HashOrder(Box::new(it))));
    assert_says(&found[1], &["`shop`", "only in the order", "sort it"]);
}
