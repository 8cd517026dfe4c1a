//! Lifecycle events, effects, kept changes, sparse filters and prefabs.

use crate::counter::assert_no_allocation;
use slotworld::{Added, Prefab, Removed, WithSparse, prelude::*};

fn schema() -> Schema {
    let schema = Schema::new().component::<u32>("hp").component::<Entity>("owner").sparse::<u8>("burning");
    schema.relation::<i8>("holds").resource::<EventCursor>("cursor").set_up(|world| {
        world.report_lifecycle::<u32>();
        world.report_lifecycle::<u8>();
        world.report_lifecycle::<i8>();
        world.keep_events::<Removed<u32>>(5);
        world.keep_changes::<u32>(10);
        world.insert_resource(EventCursor::default());
        world.track_writes();
        Ok(())
    })
}

/// A root that lives for five ticks and holds a dead handle, and this many children.
fn prefab(children: usize) -> Prefab {
    let mut world = World::new();
    let root = world.spawn((9_u32,));
    world.set_lifetime(root, 5).unwrap();
    for _ in 0..children {
        let child = world.spawn((1_u32, root));
        world.set_parent(child, root).unwrap();
        world.relate(root, 1_i8, child).unwrap();
        world.sparse_mut().insert(child, 2_u8).unwrap();
    }
    let outsider = world.spawn(());
    world.insert(root, (outsider,)).unwrap();
    world.despawn(outsider);
    schema().prefab(&schema().save(&world).unwrap()).unwrap()
}

fn schedule(prefab: Prefab, spawns: Option<usize>) -> Schedule {
    let spawn =
        move |mut commands: Commands| (0..4).for_each(|hp: u32| _ = commands.spawn_prefab(&prefab, (hp,)));
    let mut schedule = Schedule::new();
    schedule.add(spawn.reserve_commands::<(Prefab, u32)>(spawns.unwrap_or(0)));
    schedule.add(|mut burning: Query<&mut u32, WithSparse<u8>>| burning.for_each(|hp| *hp += 1));
    schedule.add(|mut burning: SparseMut<u8>| {
        burning.retain(|_, left| {
            *left -= 1;
            *left > 0
        });
    });
    schedule.add(|changes: Changes<u32>, mut cursor: ResMut<EventCursor>| {
        changes.since(&mut cursor).for_each(drop)
    });
    schedule
}

fn play(world: &mut World, schedule: &mut Schedule, frames: usize) {
    for _ in 0..frames {
        schedule.run(world).unwrap();
        world.tick();
    }
}

fn assert_rollbacks_allocate_nothing(mut world: World, mut schedule: Schedule) {
    let (schema, mut ring) = (schema(), CheckpointRing::new(4));
    schedule.prepare(&mut world).unwrap();
    ring.reserve(&schema, &world).unwrap();
    schema.digest(&mut world).unwrap();
    assert_no_allocation(|| {
        for frame in 0..40 {
            ring.capture(&schema, &world, frame).unwrap();
            play(&mut world, &mut schedule, 1);
            ring.restore(&schema, &mut world, frame).unwrap();
            play(&mut world, &mut schedule, 1);
            schema.digest(&mut world).unwrap();
        }
    });
    assert!(!world.events::<Removed<i8>>().is_empty() && !world.events::<Removed<u8>>().is_empty());
}

pub fn reserved_by_hand_from_the_first_frame() {
    let (mut world, prefab) = (schema().new_world().unwrap(), prefab(20));
    world.reserve_prefab(&prefab, 20);
    world.reserve_events::<Added<u32>>(84);
    world.reserve_events::<Removed<u32>>(84);
    world.reserve_events::<Added<u8>>(80);
    world.reserve_events::<Removed<u8>>(80);
    world.reserve_events::<Added<i8>>(80);
    world.reserve_events::<Removed<i8>>(80);
    world.reserve_changes::<u32>(400);
    assert_rollbacks_allocate_nothing(world, schedule(prefab, Some(4)));
}

pub fn a_budget_covers_them() {
    let (schema, prefab) = (schema(), prefab(20));
    let [mut tested, mut world] = [(); 2].map(|()| schema.new_world().unwrap());
    play(&mut tested, &mut schedule(prefab.clone(), None), 40);
    schema.apply_budget(&mut world, &schema.budget(&tested, 0.0).unwrap()).unwrap();
    assert_rollbacks_allocate_nothing(world, schedule(prefab, None));
}

pub fn a_pool_has_room_for_whole_prefabs() {
    let mut world = World::new();
    let pools =
        ["a", "b"].map(|name| EntityPool::new(name, 10).prefab(&prefab(20)).overflow(Overflow::EvictOldest));
    let pools = pools.map(|pool| world.add_pool(pool).unwrap());
    world.set_pool_limit(pools[1], 30).unwrap();
    assert_no_allocation(|| {
        for _ in 0..20 {
            pools.iter().cycle().take(30).for_each(|&pool| _ = world.spawn_from(pool, ()).unwrap());
            world.tick();
        }
    });
    assert_eq!(world.len(), 40 * 21);
}

pub fn deltas_carry_them_once_the_buffers_have_room() {
    let (schema, mut schedule) = (schema(), schedule(prefab(3), None));
    let [mut world, mut replica] = [(); 2].map(|()| schema.new_world().unwrap());
    let (mut base, mut delta) = (Checkpoint::new(), Vec::with_capacity(1 << 16));
    let mut send = || {
        schema.capture(&world, &mut base).unwrap();
        play(&mut world, &mut schedule, 1);
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        schema.apply_delta(&mut replica, &delta).unwrap();
    };
    (0..40).for_each(|_| send());
    assert_no_allocation(|| (0..40).for_each(|_| send()));
}

/// Each frame replays eight ticks, in which every event differs from the last time.
pub fn effects_that_are_all_cancelled_in_each_frame() {
    let schema = Schema::new().event::<u64>("sound");
    let [mut tested, mut world] = [(); 2].map(|()| World::new());
    (0..50_u64).for_each(|sound| tested.send(sound));
    let (mut sounds, mut ring) = (world.effects::<u64>(), CheckpointRing::new(9));
    sounds.reserve(&mut world, 8);
    schema.apply_budget(&mut world, &schema.budget(&tested, 0.0).unwrap()).unwrap();
    ring.reserve(&schema, &world).unwrap();
    ring.capture(&schema, &world, 0).unwrap();
    sounds.update(&world, 0, |_| ());
    let mut reports = 0;
    assert_no_allocation(|| {
        for frame in 0..20 {
            ring.restore(&schema, &mut world, frame).unwrap();
            for _ in 0..8 {
                (0..50).for_each(|sound| world.send(frame * 50 + sound));
                world.tick();
                ring.capture(&schema, &world, world.ticks()).unwrap();
            }
            sounds.update(&world, frame + 1, |_| reports += 1);
        }
    });
    assert_eq!(reports, 50 * (20 * 8 + 19 * 7 + 20));
    assert_eq!(world.memory_report().grown().count(), 0);
}
