//! The order of a hash map is no part of the state, and that of an `IndexMap` is.

use crate::everywhere::*;
use indexmap::{IndexMap, IndexSet};
use slotworld::Difference;
use slotworld::{Checkpoint, Schema, World};
use std::collections::{HashMap, HashSet};
use std::hash::RandomState;

type Stock = HashMap<String, u32>;
type BrownStock = hashbrown::HashMap<String, u32, RandomState>;

fn stock<M: FromIterator<(String, u32)>>(first: u32) -> M {
    (first..first + 12).map(|n| (format!("item {n}"), n)).collect()
}

state! {
    #[serde(tag = "type")]
    enum Shop { Open { stock: Stock, days: HashSet<u8> } }

    enum Hashed {
        Map(Stock),
        Set(HashSet<i32>),
        BrownMap(BrownStock),
        BrownSet(hashbrown::HashSet<String, RandomState>),
        Nested(HashMap<u16, Vec<HashSet<u8>>>),
        Tagged(Shop),
    }
}

#[test]
fn hash_maps_and_sets_work() {
    assert_works_everywhere(|| {
        vec![
            Hashed::Map(Stock::new()),
            Hashed::Map(stock(0)),
            Hashed::Map(stock(1)),
            Hashed::Set((-150..150).step_by(7).collect()),
            Hashed::BrownMap(stock(0)),
            Hashed::BrownSet((0..12).map(|n| n.to_string()).collect()),
            Hashed::Nested((0..6).map(|n| (n * 100, vec![(0..n as u8).collect(); 2])).collect()),
            Hashed::Tagged(Shop::Open { stock: stock(0), days: (0..12).collect() }),
        ]
    });
}

state! {
    #[serde(tag = "type")]
    enum Store { Std(Stock), Brown(BrownStock) }

    enum Spilt {
        Std { id: u32, #[serde(flatten)] rest: Stock },
        Brown { #[serde(flatten)] rest: BrownStock },
        Nested { #[serde(flatten)] rest: HashMap<String, HashSet<u8>> },
        Variant(Store),
    }
}

#[test]
fn flattened_hash_maps_work() {
    assert_works_everywhere_in_any_order(|| {
        let swapped = |a, b| Spilt::Std { id: 7, rest: [("a".into(), a), ("b".into(), b)].into() };
        vec![
            Spilt::Std { id: 7, rest: stock(0) },
            swapped(1, 2),
            swapped(2, 1),
            Spilt::Brown { rest: stock(0) },
            Spilt::Nested { rest: (0..6).map(|n| (n.to_string(), (0..n).collect())).collect() },
            Spilt::Variant(Store::Std(stock(0))),
            Spilt::Variant(Store::Brown(stock(0))),
        ]
    });
}

/// Unlike an `IndexMap`, it is equal only to one in the same order.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Queue(IndexMap<String, u32>, IndexSet<u8>);

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().eq(&other.0) && self.1.iter().eq(&other.1)
    }
}

state! {
    #[serde(tag = "type")]
    enum Waiting { Line { queue: Queue } }
    enum Ordered { Bare(Queue), Tagged(Waiting) }
}

#[test]
fn an_index_map_keeps_its_order() {
    assert_works_everywhere(|| {
        let queues = [(["b", "a", "c"], [2, 1]), (["a", "b", "c"], [2, 1]), (["a", "b", "c"], [1, 2])]
            .map(|(keys, set)| Queue(keys.map(|key| (key.to_string(), 1)).into(), set.into()));
        let tagged = queues.clone().map(|queue| Ordered::Tagged(Waiting::Line { queue }));
        queues.map(Ordered::Bare).into_iter().chain(tagged).collect()
    });
}

/// Sells whatever `choose` picks among the names, which it gets in the map's order.
fn check_sale(mut start: Hashed, choose: fn(Vec<String>) -> String) -> Vec<Difference> {
    fn stock_of(shop: &mut Hashed) -> &mut Stock {
        let (Hashed::Map(stock) | Hashed::Tagged(Shop::Open { stock, .. })) = shop else { unreachable!() };
        stock
    }
    stock_of(&mut start).extend((0..500).map(|n| (n.to_string(), n)));
    let (mut world, shop) = holding(start);
    let step = |world: &mut slotworld::World| {
        let stock = stock_of(world.get_mut(shop).unwrap());
        for _ in 0..8 {
            stock.remove(&choose(stock.keys().cloned().collect()));
        }
    };
    schema_of::<Hashed>().check_step(&mut world, step).unwrap()
}

#[test]
fn check_step_finds_only_the_game_that_decides_by_a_maps_order() {
    let tagged = Hashed::Tagged(Shop::Open { stock: Stock::new(), days: HashSet::new() });
    for start in [Hashed::Map(Stock::new()), tagged] {
        assert_eq!(check_sale(start.clone(), |names| names.into_iter().min().unwrap()), []);
        let found = check_sale(start, |mut names| names.swap_remove(0));
        assert!(
            found.iter().any(|it| matches!(it, Difference::Component(_, name) if name == NAME)),
            "{found:?}"
        );
    }
}

#[test]
fn a_delta_brings_the_new_order_of_a_flattened_index_map() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Turns {
        #[serde(flatten)]
        order: indexmap::IndexMap<String, u8, std::hash::RandomState>,
    }
    let (schema, mut world, mut replica) =
        (Schema::new().resource::<Turns>("turns"), World::new(), World::new());
    world.insert_resource(Turns { order: ["a", "b"].map(String::from).into_iter().zip(0..).collect() });
    world.track_writes();
    schema.load(&mut replica, &schema.save(&world).unwrap()).unwrap();
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    schema.capture(&world, &mut base).unwrap();
    world.resource_mut::<Turns>().unwrap().order.reverse();
    schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
    schema.apply_delta(&mut replica, &delta).unwrap();
    assert!(replica.resource::<Turns>().unwrap().order.keys().eq(["b", "a"]));
}
