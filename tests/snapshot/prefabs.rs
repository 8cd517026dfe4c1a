//! Prefabs, pools of them, and what a duplicate clones.

use serde::{Deserialize, Serialize};
use slotworld::{Error, Prefab, prelude::*};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pos(f32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Aim {
    At(Entity),
    Away(bool),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wields(Entity);

/// Its `Deserialize` makes a new `Arc`, and it has a field that serde skips.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Mesh {
    #[serde(skip)]
    vertices: Arc<Vec<u8>>,
    owner: Option<Entity>,
}

fn schema() -> Schema {
    let schema = Schema::new().component::<Pos>("pos").component::<Aim>("aim").component::<Mesh>("mesh");
    let mut schema =
        schema.sparse::<Wields>("wields").relation::<u8>("guards").transient_component("cache", || 7_u64);
    schema.define("mod.friend", 1, "entity").unwrap();
    schema
}

/// A goblin with two children and a grandchild, and every kind of thing that a scene can hold.
fn scene(schema: &Schema) -> (Vec<u8>, Entity) {
    let mut world = World::new();
    let outsider = world.spawn(());
    let gem = world.spawn((Pos(3.0),));
    let goblin = world.spawn((Pos(0.0), Aim::At(gem), 0_u64));
    let [club, hat] = [Aim::At(outsider), Aim::Away(true)].map(|aim| world.spawn((Pos(1.0), aim)));
    [(hat, goblin), (club, goblin), (gem, hat)]
        .into_iter()
        .for_each(|(child, it)| world.set_parent(child, it).unwrap());
    [(hat, gem), (club, gem), (hat, club)]
        .into_iter()
        .zip(0_u8..)
        .for_each(|((a, b), n)| world.relate(a, n, b).unwrap());
    world.sparse_mut().insert(goblin, Wields(club)).unwrap();
    schema.set(&mut world, gem, "mod.friend", serde_json::json!(hat)).unwrap();
    world.set_lifetime(hat, 50).unwrap();
    world.disable(club).unwrap();
    (schema.save_entities(&world, world.dependents(goblin).chain([goblin])).unwrap(), goblin)
}

fn goblin() -> Prefab {
    schema().prefab(&scene(&schema()).0).unwrap()
}

#[test]
fn a_spawn_gives_the_world_that_a_merge_gives() {
    let (schema, prefab) = (schema(), goblin());
    let ((scene, saved_root), [mut spawned, mut merged]) = (scene(&schema), [World::new(), World::new()]);
    for round in 0..6 {
        let root = spawned.spawn_prefab(&prefab, ()).unwrap();
        assert_eq!(schema.merge(&mut merged, &scene).unwrap().get(saved_root), Some(root));
        assert_eq!(spawned.get::<u64>(root), Some(&7));
        if round % 3 == 1 {
            assert!(spawned.despawn(root) && merged.despawn(root));
        }
        spawned.check_invariants().unwrap();
        assert!(
            schema.save(&spawned).unwrap() == schema.save(&merged).unwrap(),
            "{:?}",
            schema.diff(&spawned, &merged)
        );
    }
}

#[test]
fn overrides_replace_or_join_the_components_of_the_root_alone() {
    let mut world = World::new();
    let root = world.spawn_prefab(&goblin(), (Pos(9.0), 'x')).unwrap();
    assert_eq!((world.get(root), world.get(root)), (Some(&Pos(9.0)), Some(&'x')));
    assert!(matches!(world.get(root), Some(&Aim::At(gem)) if world.get(gem) == Some(&Pos(3.0))));
    assert!(
        world.dependents(root).all(|it| world.get::<char>(it).is_none() && world.get(it) != Some(&Pos(9.0)))
    );
}

#[test]
fn commands_spawn_it_as_the_world_does_on_any_number_of_threads() {
    let (schema, prefab, [mut direct, mut queued]) = (schema(), goblin(), [World::new(), World::new()]);
    let camps = [&mut direct, &mut queued]
        .map(|it| Vec::from_iter(it.spawn_batch((0..3000_u16).map(|x| (Pos(x.into()),)))));
    for (x, &camp) in (0_u16..).zip(&camps[0]) {
        let root = direct.spawn_prefab(&prefab, (Pos(x.into()),)).unwrap();
        direct.set_parent(root, camp).unwrap();
    }
    let mut schedule = Schedule::new();
    schedule.add(move |mut camps: Query<(Entity, &Pos)>, mut commands: Commands| {
        camps.par_for_each_with(&mut commands, |commands, (camp, pos)| {
            let root = commands.spawn_prefab(&prefab, (pos.clone(),));
            commands.set_parent(root, camp);
        });
    });
    schedule.run(&mut queued).unwrap();
    assert_eq!(schema.diff(&direct, &queued).unwrap(), []);
}

#[test]
fn a_large_prefab_has_all_its_links() {
    let (schema, mut world) = (schema(), World::new());
    let chain = Vec::from_iter(world.spawn_batch((0..100).map(|_| ())));
    for pair in chain.windows(2) {
        world.set_parent(pair[1], pair[0]).unwrap();
        world.insert(pair[0], (Aim::At(pair[1]),)).unwrap();
    }
    let root = world.spawn_prefab(&schema.prefab(&schema.save(&world).unwrap()).unwrap(), ()).unwrap();
    let next =
        |&it: &Entity| world.get(it).and_then(|aim| if let Aim::At(next) = *aim { Some(next) } else { None });
    assert!(std::iter::successors(Some(root), next).skip(1).eq(world.dependents(root)));
    assert_eq!(world.dependents(root).count(), 99);
}

#[test]
fn values_are_cloned_unless_a_handle_in_them_changes() {
    let (schema, mut world) = (schema(), World::new());
    let (vertices, outsider) = (Arc::new(vec![1, 2, 3]), world.spawn(()));
    let all =
        [None, Some(outsider), None].map(|owner| world.spawn((Mesh { vertices: vertices.clone(), owner },)));
    world.get_mut::<Mesh>(all[2]).unwrap().owner = Some(all[0]);
    let copies = schema.duplicate(&mut world, all).unwrap();
    let meshes = all.map(|it| world.get::<Mesh>(copies.get(it).unwrap()).unwrap().clone());
    assert_eq!(meshes.each_ref().map(|it| it.owner), [None, Some(outsider), copies.get(all[0])]);
    assert!(meshes[..2].iter().all(|mesh| Arc::ptr_eq(&mesh.vertices, &vertices)));

    let prefab = schema.prefab(&schema.save_entities(&world, [all[0]]).unwrap()).unwrap();
    let [a, b] = [(); 2].map(|()| world.spawn_prefab(&prefab, ()).unwrap());
    assert!(Arc::ptr_eq(&world.get::<Mesh>(a).unwrap().vertices, &world.get::<Mesh>(b).unwrap().vertices));
    assert!(schema.duplicate(&mut world, []).unwrap().is_empty());
}

#[test]
fn a_pool_of_prefabs_has_its_limit_its_policy_and_its_own_components() {
    let mut world = World::new();
    let pool = EntityPool::new("goblins", 2).prefab(&goblin()).with('g').lifetime(9);
    let pool =
        world.add_pool(pool.overflow(Overflow::EvictLeastImportant).importance(|pos: &Pos| pos.0)).unwrap();
    let [high, low] = [5.0, -1.0].map(|x| world.spawn_from(pool, (Pos(x),)).unwrap().handle);
    let plain = world.spawn_from(pool, ()).unwrap();
    assert_eq!((plain.evicted, world.len(), world.lifetime(plain.handle)), (Some(low), 8, Some(9)));
    assert_eq!((world.get(plain.handle), world.get(plain.handle)), (Some(&Pos(0.0)), Some(&'g')));
    assert!(
        world.spawn_from(pool, (Pos(-3.0),)).is_err() && world.pool_members(pool).eq([high, plain.handle])
    );
    world.check_invariants().unwrap();
}

#[test]
fn a_scene_is_migrated_and_upgraded_once() {
    let mut world = World::new();
    let pool = world.add_pool(EntityPool::new("pool", 1).with(4_u8)).unwrap();
    let root = world.spawn_from(pool, ()).unwrap().handle;
    let scene = Schema::new().component::<u8>("x").save_entities(&world, [root]).unwrap();
    let schema = Schema::new().component::<Pos>("x").version("x", 2).migration("x", 1, |x: u8| Pos(x.into()));
    let schema = schema.game_version(2).upgrade(1, |world| {
        world.query_mut::<&mut Pos>().for_each(|pos| pos.0 *= 2.0);
        Ok(())
    });
    let root = world.spawn_prefab(&schema.prefab(&scene).unwrap(), ()).unwrap();
    assert_eq!((world.get(root), world.pool_of(root)), (Some(&Pos(8.0)), None));
}

#[test]
fn a_scene_with_no_single_root_or_with_a_resource_is_refused() {
    let (schema, mut world) = (Schema::new().resource::<u8>("weather"), World::new());
    let refusal = |world: &World| match schema.prefab(&schema.save(world).unwrap()) {
        Err(error @ Error::InvalidPrefab { .. }) => error.to_string(),
        other => panic!("{other:?}"),
    };
    assert!(refusal(&world).contains("no entities"));
    world.spawn_batch([(), ()]);
    assert!(refusal(&world).contains("but 2 of its entities"));
    world.insert_resource(1_u8);
    assert!(refusal(&world).contains("`weather`"));
}

#[test]
fn a_panic_in_a_clone_leaves_no_part_of_the_prefab() {
    #[derive(Serialize, Deserialize)]
    struct Brittle(#[serde(skip)] u8);
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            assert!(self.0 == 0, "a clone of a clone");
            Self(1)
        }
    }
    let (schema, mut world) = (schema().sparse::<Brittle>("brittle"), World::new());
    let [root, child] = [(); 2].map(|()| world.spawn((Pos(0.0),)));
    world.set_parent(child, root).unwrap();
    world.sparse_mut().insert(child, Brittle(0)).unwrap();
    let prefab = schema.prefab(&schema.save(&world).unwrap()).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| world.spawn_prefab(&prefab, ()))).is_err());
    world.check_invariants().unwrap();
    assert_eq!(world.len(), 2);
}

#[test]
fn dependents_are_just_what_a_despawn_takes_along() {
    let mut random = random_numbers(7);
    for _ in 0..200 {
        let mut world = World::new();
        world.add_relation(Relation::<u8>::new().despawn_sources()).unwrap();
        let all = Vec::from_iter(world.spawn_batch((0..12).map(|_| ())));
        for _ in 0..5 {
            let mut any = || all[random() % all.len()];
            _ = world.set_parent(any(), any());
            world.relate(any(), 0_u8, any()).unwrap();
            world.relate(any(), 'x', any()).unwrap();
        }
        let listed = Vec::from_iter(world.dependents(all[0]));
        world.despawn(all[0]);
        let gone = BTreeSet::from_iter(all[1..].iter().filter(|&&it| !world.contains(it)));
        assert_eq!((listed.len(), BTreeSet::from_iter(&listed)), (gone.len(), gone));
        assert_eq!(world.dependents(all[0]).count(), 0);
    }
}

fn random_numbers(mut state: u64) -> impl FnMut() -> usize {
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as usize
    }
}

#[test]
fn a_spawn_that_would_lose_an_edge_or_have_a_type_twice_is_refused() {
    let (mut world, wields) = (World::new(), Wields(Entity::DANGLING));
    let settings = EntityPool::new("goblins", 1).prefab(&goblin());
    let with_own =
        world.add_pool(EntityPool::new("own", 1).prefab(&goblin()).with(wields.clone())).unwrap_err();
    let pool = world.add_pool(settings).unwrap();
    let from_pool = world.spawn_from(pool, (wields.clone(),)).unwrap_err().error;
    for error in [with_own, from_pool, world.spawn_prefab(&goblin(), (wields,)).unwrap_err()] {
        assert!(error.to_string().contains("`wields` is a sparse component"), "{error}");
    }
    world.add_relation(Relation::<u8>::new().exclusive()).unwrap();
    assert!(world.spawn_prefab(&goblin(), ()).unwrap_err().to_string().contains("`guards` is exclusive"));
    assert!(world.is_empty());
}

fn one_entity(schema: &Schema, bundle: impl slotworld::Bundle) -> Prefab {
    let mut world = World::new();
    world.spawn(bundle);
    schema.prefab(&schema.save(&world).unwrap()).unwrap()
}

#[test]
fn a_pool_takes_a_new_prefab_unless_it_cannot_rank_its_members() {
    let mut world = World::new();
    let pool = EntityPool::new("goblins", 2).prefab(&one_entity(&schema(), (Pos(5.0),)));
    let pool = world.add_pool(pool.importance(|pos: &Pos| pos.0)).unwrap();
    assert!(world.set_pool_prefab(pool, &one_entity(&schema(), ())).is_err());
    let old = world.spawn_from(pool, ()).unwrap().handle;
    world.set_pool_prefab(pool, &goblin()).unwrap();
    let new = world.spawn_from(pool, ()).unwrap().handle;
    assert_eq!(
        [old, new].map(|it| (world.get::<Pos>(it).unwrap().0, world.dependents(it).count())),
        [(5.0, 0), (0.0, 3)]
    );
    assert!(world.spawn_from(pool, ()).is_err());
    world.check_invariants().unwrap();
}

#[test]
fn a_type_of_two_kinds_stays_both_in_a_spawn() {
    let (schema, mut world) = (Schema::new().component::<Pos>("pos").sparse::<Pos>("offset"), World::new());
    world.spawn_prefab(&one_entity(&schema, (Pos(1.0),)), ()).unwrap();
    assert!(world.sparse::<Pos>().is_empty());
}

#[test]
fn a_duplicate_whose_value_refuses_its_new_handles_changes_nothing() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(try_from = "[Entity; 2]")]
    struct Ordered([Entity; 2]);

    impl TryFrom<[Entity; 2]> for Ordered {
        type Error = &'static str;

        fn try_from(pair: [Entity; 2]) -> Result<Self, Self::Error> {
            pair.is_sorted().then_some(Self(pair)).ok_or("out of order")
        }
    }
    let (schema, mut world) = (Schema::new().component::<Ordered>("pair"), World::new());
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    let joint = world.spawn((Ordered([a, b]),));
    let before = schema.checksum(&world).unwrap();
    assert!(schema.duplicate(&mut world, [a, joint]).unwrap_err().to_string().contains("out of order"));
    assert_eq!(schema.checksum(&world).unwrap(), before);
}
