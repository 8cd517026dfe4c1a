//! The same operations give the same world, whatever came between.

use crate::game::*;
use slotworld::prelude::*;

#[test]
fn handles_to_come_survive_a_load() {
    let mut world = set_up();
    let six: Vec<Entity> = (0..6).map(|n| world.spawn((Health(n),))).collect();
    world.despawn_batch([six[4], six[1], six[3]]);
    let mut copy = reloaded(&world);
    let spawn_five = |world: &mut World| [(); 5].map(|()| world.spawn((Burning,)));
    assert_eq!(spawn_five(&mut copy), spawn_five(&mut world));
    assert!([4, 1, 3].iter().all(|&dead| !copy.contains(six[dead])));
}

#[test]
fn a_thousand_operations_agree_with_a_load_after_each() {
    let (schema, mut straight, mut hopping, mut seed) = (schema(), set_up(), set_up(), 7_u64);
    let mut handles = vec![Entity::DANGLING];
    for n in 0..1000 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let [a, b] = [20, 40]
            .map(|shift| handles[handles.len() - 1 - (seed >> shift) as usize % handles.len().min(40)]);
        let [made, made_too] = [&mut straight, &mut hopping].map(|world| {
            match seed >> 60 {
                0..=2 => return Some(world.spawn((pos(n as f32),))),
                3 | 4 => return Some(world.spawn((Health(n), pos(1.0)))),
                5 => return Some(world.spawn_from(BULLETS, ()).unwrap().handle),
                6..=8 => _ = world.despawn(a),
                9 => _ = world.insert(a, (Burning,)),
                10 => _ = world.remove::<Pos>(a),
                11 => _ = world.disable(a),
                12 => _ = world.enable(a),
                13 => _ = world.set_parent(a, b),
                14 => world.send(Hit(a, 1)),
                _ => world.tick(),
            }
            None
        });
        assert_eq!(made, made_too);
        handles.extend(made);
        let save = schema.save(&hopping).unwrap();
        hopping = set_up();
        schema.load(&mut hopping, &save).unwrap();
        assert_eq!(order_of(&straight), order_of(&hopping));
    }
    assert!(straight.len() > 50);
    assert_same(&straight, &hopping);
}

#[test]
fn a_joiner_and_a_mispredicting_peer_pick_the_same_winner() {
    let schema = schema();
    let mut first = set_up();
    first.spawn((Health(1),));
    let mut joiner = reloaded(&first);
    joiner.reserve::<(Pos, Order)>(10);

    let (mut wrong, mut checkpoint) = (reloaded(&first), Checkpoint::new());
    schema.capture(&wrong, &mut checkpoint).unwrap();
    wrong.spawn((pos(0.0), Order::Idle, Burning));
    wrong.spawn((pos(0.0), Order::Idle));
    wrong.spawn((pos(0.0),));
    schema.restore(&mut wrong, &checkpoint).unwrap();

    for world in [&mut first, &mut joiner, &mut wrong] {
        let bullets = [
            world.spawn((pos(1.0), Burning)),
            world.spawn((pos(2.0),)),
            world.spawn((pos(3.0), Order::Idle)),
        ];
        assert!(world.query::<(Entity, &Pos)>().iter().map(|(bullet, _)| bullet).eq(bullets));
    }
    assert_same(&first, &joiner);
    assert_same(&first, &wrong);
}

#[test]
fn capacity_padding_and_declaration_order_do_not_count() {
    let (plain, mut roomy) = (World::new(), World::new());
    roomy.reserve::<(Burning,)>(1000);
    roomy.reserve::<(Health, (u8, u64))>(1000);
    roomy.reserve_events::<Hit>(10);
    roomy.reserve_hierarchy();
    let [a, b] = [plain, roomy].map(|mut world| {
        world.spawn(((1_u8, 2_u64), Health(3)));
        world
    });
    let one = Schema::new().component::<Health>("health").component::<(u8, u64)>("padded");
    let other =
        Schema::new().component::<(u8, u64)>("padded").event::<Hit>("hit").component::<Health>("health");
    assert_eq!(one.checksum(&a).unwrap(), other.checksum(&b).unwrap());
    assert_eq!(one.save(&a).unwrap(), other.save(&b).unwrap());
}

#[test]
fn floats_count_by_their_bits() {
    let sum = |x: f32| {
        let mut world = set_up();
        world.spawn((Pos { x, y: 0.0 },));
        assert_same(&world, &reloaded(&world));
        schema().checksum(&world).unwrap()
    };
    assert_ne!(sum(0.0), sum(-0.0));
    assert_eq!(sum(f32::NAN), sum(f32::NAN));
    assert_ne!(sum(f32::NAN), sum(-f32::NAN));
}

#[test]
fn a_load_replaces_the_state_and_keeps_capacity_and_local_resources() {
    let mut world = played();
    world.reserve::<(Pos, Health)>(500);
    world.insert_resource(Volume(11));
    let capacities = |world: &World| {
        let mut all: Vec<_> =
            world.memory_report().entries().iter().map(|it| (it.name.clone(), it.capacity)).collect();
        all.retain(|(name, _)| name != "bullets");
        all.sort();
        all
    };
    let before = capacities(&world);
    schema().load(&mut world, &schema().save(&set_up()).unwrap()).unwrap();
    assert_same(&world, &set_up());
    assert_eq!((world.resource(), world.resource::<Player>()), (Some(&Volume(11)), None));
    assert_eq!(capacities(&world), before);
}

#[test]
fn the_order_of_adding_pools_does_not_count() {
    let play = |names: [&str; 3]| {
        let mut world = World::new();
        for name in names {
            let pool = EntityPool::new(name, 2);
            world.add_pool(if name == "a" { pool.with(Health(1)) } else { pool.with(Burning) }).unwrap();
        }
        let [a, _] = ["a", "c"].map(|name| world.spawn_from(PoolId::new(name), ()).unwrap().handle);
        assert_eq!((world.get(a), world.get::<Burning>(a)), (Some(&Health(1)), None));
        schema().save(&world).unwrap()
    };
    assert_eq!(play(["a", "b", "c"]), play(["c", "a", "b"]));
    assert_eq!(play(["a", "b", "c"]), play(["b", "c", "a"]));
}
