//! Spawning, despawning, components, resources, disabling and capacity.

use crate::support::*;
use slotworld::{Error, prelude::*};

#[test]
fn components_come_and_go_and_the_others_keep_their_values() {
    let mut world = World::new();
    let [a, b, c] = spawn_row(&mut world);
    world.insert(a, (Vel(5), Frozen)).unwrap();
    world.insert(a, (Pos(7), Hits(vec![1]))).unwrap();
    assert_eq!(world.remove::<Vel>(a), Some(Vel(5)));
    assert_eq!((world.remove::<Vel>(a), world.remove::<String>(a)), (None, None));
    world.get_mut::<Pos>(b).unwrap().0 += 10;
    assert_eq!([a, b, c].map(|entity| world.get::<Pos>(entity).unwrap().0), [7, 11, 2]);
    assert_eq!((world.get::<Hits>(a), world.get::<Hits>(b)), (Some(&Hits(vec![1])), None));
    assert_eq!(world.remove::<Pos>(c), Some(Pos(2)));
    assert!(world.contains(c), "an entity outlives its last component");
    world.check_invariants().unwrap();
}

#[test]
fn a_despawned_entity_stays_dead_when_its_slot_is_reused() {
    let mut world = World::new();
    let [old] = spawn_row(&mut world);
    assert!(world.despawn(old));
    let new = world.spawn((Pos(1),));
    assert!(!world.despawn(old) && world.get::<Pos>(old).is_none());
    assert!(matches!(world.insert(old, (Vel(1),)), Err(Error::NoSuchEntity(entity)) if entity == old));
    assert_eq!((world.len(), world.get::<Vel>(new)), (1, None));
}

#[test]
fn every_way_to_spawn_gives_the_same_handles_and_order() {
    let routes: [fn(&mut World) -> Vec<Entity>; 5] = [
        |world| (10..15).map(|n| world.spawn((Pos(n), Vel(-n)))).collect(),
        |world| world.spawn_batch((10..15).map(|n| (Vel(-n), Pos(n)))).collect(),
        |world| world.spawn_batch((0..15).filter(|n| *n >= 10).map(|n| (Pos(n), Vel(-n)))).to_vec(),
        |world| world.spawn_columns(((10..15).map(Pos), (10..15).map(|n| Vel(-n)))).unwrap().collect(),
        |world| {
            let mut spawner = world.spawner();
            (10..15).map(|n| spawner.spawn((Pos(n), Vel(-n)))).collect()
        },
    ];
    let outcomes = routes.map(|spawn| {
        let mut world = World::new();
        let old: Vec<Entity> = (0..6).map(|n| world.spawn((Pos(n), Vel(-n)))).collect();
        world.despawn_batch([old[4], old[1]]);
        [old[0], old[3]].into_iter().for_each(|entity| world.disable(entity).unwrap());
        let new = spawn(&mut world);
        world.check_invariants().unwrap();
        assert!(new.iter().map(|&entity| world.get::<Vel>(entity).unwrap().0).eq((10..15).map(|n| -n)));
        let all = world.query::<(Entity, &Pos)>().filtered::<IncludeDisabled>();
        (new, all.iter().map(|(entity, pos)| (entity, *pos)).collect::<Vec<_>>())
    });
    outcomes.iter().for_each(|outcome| assert_eq!(outcome, &outcomes[0]));
}

#[test]
fn a_batch_spawns_even_if_its_result_is_ignored() {
    let mut world = World::new();
    world.spawn_batch((0..3).map(|n| (Pos(n),)));
    assert_eq!(positions(&world), [0, 1, 2]);
}

#[test]
fn uneven_columns_spawn_nothing() {
    let mut world = World::new();
    world.spawn((Pos(1), Vel(1)));
    assert!(matches!(world.spawn_columns((vec![Pos(2); 3], vec![Vel(2); 2])), Err(Error::UnevenColumns)));
    assert_eq!(positions(&world), [1]);
    world.check_invariants().unwrap();
}

#[test]
fn batches_count_what_they_did_and_skip_the_dead_and_the_repeated() {
    let mut world = World::new();
    let [a, b, c, gone] = spawn_row(&mut world);
    world.despawn(gone);
    assert_eq!(world.insert_batch([a, gone, b, a].into_iter().zip((1..).map(|n| (Vel(n),)))), 3);
    assert_eq!(world.get::<Vel>(a), Some(&Vel(4)));
    assert_eq!(world.remove_batch::<Vel>([a, a, c, gone, b]), 2);
    assert_eq!(world.despawn_batch([a, a, gone, c]), 2);
    assert_eq!(positions(&world), [1]);
}

#[test]
fn a_bundle_that_holds_a_type_twice_is_refused_by_name() {
    let attempts: [fn(&mut World, Entity); 6] = [
        |world, _| _ = world.spawn((Vel(1), Vel(2))),
        |world, _| _ = world.spawn_batch([(Vel(1), Vel(2))]),
        |world, _| _ = world.spawn_columns(([Vel(1)], [Vel(2)])),
        |world, _| world.reserve::<(Vel, Vel)>(1),
        |world, entity| _ = world.insert(entity, (Vel(1), Vel(2))),
        |world, entity| _ = world.insert_batch([(entity, (Vel(1), Vel(2)))]),
    ];
    for attempt in attempts {
        let mut world = World::new();
        let [entity] = spawn_row(&mut world);
        assert_mentions(panic_message(|| attempt(&mut world, entity)), &["Vel", "twice"]);
        world.check_invariants().unwrap();
        assert_eq!(world.len(), 1);
    }
}

#[test]
fn clear_kills_every_handle_and_keeps_slots_and_resources() {
    let mut world = World::new();
    world.insert_resource(Score(3));
    let old: [Entity; 6] = spawn_row(&mut world);
    world.insert(old[1], (Vel(1),)).unwrap();
    world.disable(old[2]).unwrap();
    world.clear();
    assert!(world.is_empty());
    let new: [Entity; 6] = spawn_row(&mut world);
    assert!(old.iter().all(|&entity| !world.contains(entity)));
    assert!(new.iter().all(|&entity| entity.to_bits() as u32 <= 6 && world.is_enabled(entity)));
    assert_eq!(world.resource(), Some(&Score(3)));
}

#[test]
fn two_bullets_bounce_off_each_other_and_one_cannot_bounce_off_itself() {
    let mut world = World::new();
    let (a, b, bare) = (world.spawn((Vel(1),)), world.spawn((Vel(-1), Frozen)), world.spawn(()));
    world.disable(b).unwrap();
    let [second, first] = world.get_disjoint_mut::<Vel, 2>([b, a]).unwrap();
    assert_eq!((first.0, second.0), (1, -1));
    std::mem::swap(first, second);
    assert_eq!(world.get(a), Some(&Vel(-1)));
    assert!(matches!(world.get_disjoint_mut::<Vel, 2>([a, a]), Err(Error::SameHandle)));
    assert!(matches!(world.get_disjoint_mut::<Vel, 2>([a, bare]), Err(Error::NoMatch(it)) if it == bare));
}

#[test]
fn a_resource_is_set_replaced_and_taken_apart_from_components_and_events() {
    let mut world = World::new();
    world.spawn((Score(8),));
    world.send(Score(9));
    assert_eq!(world.resource::<Score>(), None);
    assert_eq!(world.insert_resource(Score(1)), None);
    world.resource_mut::<Score>().unwrap().0 += 1;
    assert_eq!(world.insert_resource(Score(5)), Some(Score(2)));
    assert_eq!((world.remove_resource(), world.remove_resource::<Score>()), (Some(Score(5)), None));
}

#[test]
fn disabled_entities_keep_their_data_and_only_queries_that_ask_see_them() {
    let mut world = World::new();
    let bullets: Vec<Entity> = world.spawn_batch((0..1000).map(|n| (Pos(n),))).collect();
    bullets.iter().step_by(2).for_each(|&bullet| world.disable(bullet).unwrap());
    assert!(positions(&world).len() == 500 && positions(&world).iter().all(|n| n % 2 == 1));
    assert!(world.query::<&Pos>().filtered::<OnlyDisabled>().iter().all(|pos| pos.0 % 2 == 0));
    assert_eq!((world.query::<&Pos>().filtered::<IncludeDisabled>().count(), world.len()), (1000, 1000));
    assert!(bullets.iter().zip(0..).all(|(&bullet, n)| world.get(bullet) == Some(&Pos(n))));
    assert!(world.query::<&Pos>().get(bullets[0]).is_none());

    world.disable(bullets[0]).unwrap();
    world.insert(bullets[0], (Vel(1),)).unwrap();
    world.remove::<Pos>(bullets[0]);
    assert!(!world.is_enabled(bullets[0]), "moving between tables does not enable it");
    world.enable(bullets[0]).unwrap();
    assert_eq!(world.query::<&Vel>().single().unwrap(), &Vel(1));
}

#[test]
fn reserving_and_empty_batches_do_not_change_the_visiting_order() {
    let mut world = World::new();
    world.reserve::<(Pos, Frozen)>(100);
    world.spawn_batch(Vec::<(Pos, Vel)>::new());
    world.spawn_columns((Vec::<Pos>::new(), Vec::<Hits>::new())).unwrap();
    let _ = world.spawner::<(Pos, Score)>();
    world.spawn((Pos(0),));
    world.spawn((Pos(1), Score(0)));
    world.spawn((Pos(2), Hits::default()));
    world.spawn((Pos(3), Vel(0)));
    world.spawn((Pos(4), Frozen));
    assert_eq!(positions(&world), [0, 1, 2, 3, 4]);
}

#[test]
fn shrinking_frees_memory_and_revives_nothing() {
    let bytes = |world: &World| world.memory_report().entries().iter().map(|it| it.bytes).sum::<usize>();
    let mut world = World::new();
    let old: Vec<Entity> = world.spawn_batch((0..1000).map(|n| (Pos(n), [0_u64; 16]))).collect();
    world.despawn_batch(old[1..].iter().copied());
    let before = bytes(&world);
    world.shrink_to_fit();
    assert!(bytes(&world) < before / 10);
    world.spawn_batch((0..1000).map(|n| (Pos(n),)));
    assert!(world.contains(old[0]) && old[1..].iter().all(|&entity| !world.contains(entity)));
}

#[test]
fn an_absurd_reservation_panics_and_leaves_the_world_usable() {
    let mut world = World::new();
    assert_mentions(panic_message(|| world.reserve::<(Pos,)>(usize::MAX)), &["cannot reserve"]);
    assert_mentions(panic_message(|| world.reserve::<(Frozen,)>(usize::MAX)), &["cannot reserve"]);
    assert_mentions(panic_message(|| world.reserve_events::<Hit>(usize::MAX)), &["cannot reserve"]);
    world.reserve::<(Vel,)>(4);
    spawn_row::<2>(&mut world);
    world.check_invariants().unwrap();
}

#[test]
fn debug_output_names_tables_resources_and_pools() {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.add_pool(EntityPool::new("sparks", 4)).unwrap();
    let [_, hidden] = [0, 1].map(|n| world.spawn((Pos(n), Vel(n))));
    world.disable(hidden).unwrap();
    let expected = ["entities: 2", "(Pos, Vel): 1 enabled, 1 disabled", "Score", "sparks: 0/4 live"];
    assert_mentions(format!("{world:?}"), &expected);
}

#[test]
fn a_scoped_resource_goes_back_also_on_a_panic() {
    let mut world = World::new();
    assert_eq!(world.resource_scope(|_, _: &mut u32| ()), None);
    world.insert_resource(1_u32);
    assert_eq!(world.resource_scope(|world, _: &mut u32| world.resource::<u32>().is_none()), Some(true));
    let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        world.resource_scope(|_, count: &mut u32| {
            *count += 1;
            panic!("in the scope");
        })
    }));
    assert_eq!((panicked.is_err(), world.resource()), (true, Some(&2_u32)));
}

#[test]
fn a_batch_whose_iterator_panics_has_done_what_it_gave() {
    let mut world = World::new();
    let fails_at = |end: u32| move |&n: &u32| assert!(n < end, "in the iterator");
    let panics =
        |work: &mut dyn FnMut()| std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err();
    assert!(panics(&mut || _ = world.spawn_batch((0..200).inspect(fails_at(150)).map(|n| (n, 'a')))));
    let all: Vec<Entity> = world.query::<Entity>().iter().collect();
    assert_eq!(all.len(), 150);
    assert!(panics(&mut || _ = world.despawn_batch((0..150).inspect(fails_at(70)).map(|n| all[n as usize]))));
    assert_eq!(all.iter().position(|&entity| world.contains(entity)), Some(70));
    assert_eq!(world.len(), 80);
    world.check_invariants().unwrap();
}
