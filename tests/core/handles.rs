//! Handle bits, stale handles, and slots that run out of generations.

use crate::support::*;
use serde_json::json;
use slotworld::prelude::*;
use std::collections::HashSet;

const LAST_GENERATION: u64 = 1 << 31;

#[test]
fn handles_are_eight_bytes_also_in_an_option() {
    assert_eq!([size_of::<Entity>(), size_of::<Option<Entity>>()], [8, 8]);
    assert_eq!([size_of::<Handle<String>>(), size_of::<Option<Handle<String>>>()], [8, 8]);
}

#[test]
fn handle_bits_depend_only_on_the_operations() {
    for capacity in [0, 1000] {
        let (mut world, mut arena) = (World::new(), Arena::with_capacity(capacity));
        world.reserve::<(Vel,)>(capacity);
        let (entities, handles) = (spawn_row::<2>(&mut world), [arena.insert(0), arena.insert(1)]);
        world.despawn(entities[0]);
        arena.remove(handles[0]);
        let expected = [1 << 32 | 1, 1 << 32 | 2, 2 << 32 | 1];
        assert_eq!([entities[0], entities[1], world.spawn(())].map(Entity::to_bits), expected);
        assert_eq!([handles[0], handles[1], arena.insert(2)].map(Handle::to_bits), expected);
    }
}

#[test]
fn a_handle_prints_and_serializes_as_index_and_generation() {
    let entity = Entity::from_bits(2 << 32 | 7).unwrap();
    assert_eq!(format!("{entity} {entity:?}"), "7v2 Entity(7v2)");
    assert_eq!(serde_json::to_string(&entity).unwrap(), "\"7v2\"");
    assert_eq!(serde_json::from_str::<Entity>("\"7v2\"").unwrap(), entity);
    for bad in ["0v1", "1v0", "1v2147483649", "4294967296v1", "7", "v", "-1v1", ""] {
        assert!(serde_json::from_value::<Entity>(json!(bad)).is_err(), "{bad}");
    }
}

#[test]
fn a_handle_is_send_and_copy_whatever_it_points_to() {
    fn copy_across_threads<T: Copy + Send + Sync>(value: T) -> T {
        std::thread::scope(|scope| scope.spawn(|| value).join().unwrap())
    }
    let handle = Arena::new().insert(std::rc::Rc::new(1));
    assert_eq!(copy_across_threads(handle), handle);
}

/// Every pairing of small, middling and extreme indexes and generations.
fn odd_bits() -> impl Iterator<Item = u64> {
    let halves = || (0..8).chain([255, 1 << 16, (1 << 31) - 1, 1 << 31, (1 << 31) + 1, u64::from(u32::MAX)]);
    halves().flat_map(move |generation| halves().map(move |index| generation << 32 | index))
}

#[test]
fn made_up_entities_find_nothing_and_change_nothing() {
    let mut world = World::new();
    let pool = world.add_pool(EntityPool::new("pool", 2).with(Pos(9)).lifetime(5)).unwrap();
    let [parent, child, first_freed, last_freed] = spawn_row(&mut world);
    let member = world.spawn_from(pool, ()).unwrap().handle;
    world.set_parent(child, parent).unwrap();
    world.despawn_batch([first_freed, last_freed]);
    let mut side = SideTable::new();
    side.insert(parent, ());

    let made_up = odd_bits().filter_map(Entity::from_bits).chain([Entity::DANGLING]);
    for entity in made_up.filter(|entity| ![parent, child, member].contains(entity)) {
        assert!(!world.contains(entity) && !world.is_enabled(entity), "{entity}");
        assert!(world.get::<Pos>(entity).is_none() && world.get_mut::<Pos>(entity).is_none());
        assert!(world.query::<(Entity, Option<&Pos>)>().get(entity).is_none());
        assert!(world.query_mut::<&mut Pos>().filtered::<IncludeDisabled>().get_mut(entity).is_none());
        assert!(!world.query::<Entity>().contains(entity));
        assert!(world.get_disjoint_mut::<Pos, 2>([parent, entity]).is_err());
        assert!(world.insert(entity, (Vel(1),)).is_err() && world.remove::<Pos>(entity).is_none());
        assert!(world.enable(entity).is_err() && world.disable(entity).is_err());
        assert!(world.set_parent(entity, parent).is_err() && world.set_parent(child, entity).is_err());
        assert!(world.remove_parent(entity).is_none() && world.hierarchy().parent(entity).is_none());
        assert_eq!(
            world.hierarchy().children(entity).chain(world.hierarchy().descendants(entity)).count(),
            0
        );
        assert!(world.set_lifetime(entity, 1).is_err() && world.lifetime(entity).is_none());
        assert!(world.remove_lifetime(entity).is_none() && world.pool_of(entity).is_none());
        assert_eq!(world.insert_batch([(entity, (Vel(1),))]) + world.remove_batch::<Pos>([entity]), 0);
        assert!(!world.despawn(entity) && world.despawn_batch([entity]) == 0);
        assert!(
            side.get(entity).is_none() && side.get_mut(entity).is_none() && side.remove(entity).is_none()
        );
    }
    world.check_invariants().unwrap();
    assert_eq!(positions(&world), [0, 1, 9]);
}

#[test]
fn made_up_handles_find_nothing_in_arenas_and_pools() {
    let mut arena: Arena<u8> = (0..4).collect();
    let mut pool = Pool::builder(4, || 0_u8, |_| ()).overflow(Overflow::EvictOldest).build().unwrap();
    (0..4).for_each(|value| drop(pool.insert(value)));
    arena.retain(|_, value| *value == 1);
    pool.retain(|_, value| *value == 1);
    let live = arena.handles()[0];
    for handle in odd_bits().filter_map(Handle::from_bits).chain([Handle::DANGLING]).filter(|it| *it != live)
    {
        assert!(arena.get(handle).is_none() && arena.get_mut(handle).is_none(), "{handle}");
        assert!(!arena.contains(handle) && arena.remove(handle).is_none());
        assert!(arena.get_disjoint_mut([live, handle]).is_err());
        assert!(pool.get(handle).is_none() && !pool.release(handle));
    }
    assert_eq!((arena.as_slice(), pool.as_slice()), (&[1][..], &[1][..]));
}

fn worn_arena() -> serde_json::Value {
    json!({ "entries": [], "free": [format!("1v{}", LAST_GENERATION - 2)], "retired": [] })
}

#[test]
fn an_arena_retires_a_slot_after_its_last_generation() {
    let mut arena: Arena<u8> = serde_json::from_value(worn_arena()).unwrap();
    let mut old = Vec::new();
    for round in 0..5 {
        old.push(arena.insert(round));
        assert_eq!(arena.remove(old[old.len() - 1]), Some(round));
        arena = serde_json::from_value(serde_json::to_value(&arena).unwrap()).unwrap();
        arena.check_invariants().unwrap();
    }
    let printed: Vec<String> = old.iter().map(Handle::to_string).collect();
    assert_eq!(printed, ["1v2147483646", "1v2147483647", "1v2147483648", "2v1", "2v2"]);
    arena.extend(0..10);
    assert!(old.iter().all(|&handle| arena.get(handle).is_none() && !arena.contains(handle)));
}

#[test]
fn a_fixed_pool_keeps_its_full_capacity_when_a_slot_retires() {
    for overflow in [Overflow::Refuse, Overflow::EvictOldest] {
        let mut pool = Pool::builder(3, || 0_u8, |_| ()).overflow(overflow).build().unwrap();
        pool.load(serde_json::from_value(json!({ "limit": 3, "live": worn_arena(), "ages": [] })).unwrap());
        let mut old = HashSet::new();
        for _ in 0..5 {
            let handle = pool.acquire().unwrap().handle;
            assert!(old.insert(handle) && pool.release(handle));
            pool.load(serde_json::from_value(serde_json::to_value(&pool).unwrap()).unwrap());
        }
        assert!((0..3).all(|_| pool.acquire().unwrap().evicted.is_none()));
        assert!(old.iter().all(|&handle| pool.get(handle).is_none()));
        pool.check_invariants().unwrap();
    }
}

#[test]
fn a_handle_parses_from_what_it_prints_and_shows_its_index() {
    for (index, generation) in [(1, 1), (7, 2), (u32::MAX, LAST_GENERATION)] {
        let bits = generation << 32 | u64::from(index);
        let (entity, handle) = (Entity::from_bits(bits).unwrap(), Handle::<u8>::from_bits(bits).unwrap());
        assert_eq!((entity.to_string().parse(), handle.to_string().parse()), (Ok(entity), Ok(handle)));
        assert_eq!((entity.index(), handle.index()), (index, index));
    }
    for text in
        ["", "v", "7", "7v", "v2", "0v1", "1v0", "-1v1", "7v2v3", " 7v2", "4294967296v1", "1v2147483649"]
    {
        assert_mentions(text.parse::<Entity>().unwrap_err(), &["\"7v2\"", "2147483648"]);
        assert!(
            text.parse::<Handle<u8>>().is_err() && serde_json::from_value::<Entity>(json!(text)).is_err()
        );
    }
}
