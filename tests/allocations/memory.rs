//! Memory follows what is in use, room that was promised stays, and the report tells the truth.

use crate::counter::{THREAD_POOLS, assert_allocation, assert_no_allocation, bytes_in_use};
use crate::game::{self, Burning, Frame, Hit, Pos, Score, Spark, Vel};
use slotworld::{MemoryKind, prelude::*};

#[track_caller]
fn assert_keeps_under<R>(most: usize, work: impl FnOnce() -> R) -> R {
    let (before, result) = (bytes_in_use(), work());
    let kept = bytes_in_use().saturating_sub(before);
    assert!(kept < most, "it keeps {kept} bytes, and may keep {most}");
    result
}

fn captured(schema: &Schema, world: &World) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    schema.capture(world, &mut checkpoint).unwrap();
    checkpoint
}

pub fn one_link_and_one_lifetime_cost_little_among_many_entities() {
    const ENTITIES: usize = 700_000;
    let (schema, mut world) = (game::schema(), World::new());
    let all = world.spawn_batch((0..ENTITIES).map(|_| (Pos(0),)));
    let (first, last) = (all[0], all[ENTITIES - 1]);
    let mut checkpoint = captured(&schema, &world);
    assert_keeps_under(ENTITIES / 4, || {
        world.set_parent(first, last).unwrap();
        world.set_lifetime(last, 9).unwrap();
        schema.capture(&world, &mut checkpoint).unwrap();
    });
    // A pool's members can land in any slot, so each of the three kinds now has a whole index.
    assert_keeps_under(3 * 4 * ENTITIES + 100_000 + 12 * 100, || {
        world.add_pool(EntityPool::new("sparks", 100).with(Spark).lifetime(3)).unwrap();
    });
}

pub fn tracking_follows_the_tables_that_have_the_type() {
    type Large = [[u64; 32]; 2];
    let (schema, mut world) = (game::schema().component::<Large>("large"), World::new());
    world.reserve::<(Pos,)>(300_000);
    let mut checkpoint = captured(&schema, &world);
    assert_keeps_under(20_000, || {
        world.spawn((Large::default(),));
        world.track::<Large>();
        world.tick();
        schema.capture(&world, &mut checkpoint).unwrap();
    });

    let mut emptied = World::new();
    emptied.spawn_batch((0..300_000).map(|_| ()));
    emptied.clear();
    let save = schema.save(&emptied).unwrap();
    assert_keeps_under(20_000, || schema.load(&mut world, &save).unwrap());
}

pub fn a_tracked_type_takes_no_new_room_after_a_load_in_mid_tick() {
    let (schema, mut world, mut ring) = (game::schema(), World::new(), CheckpointRing::new(2));
    world.track::<Pos>();
    world.reserve::<(Pos,)>(50);
    world.reserve::<(Pos, Vel)>(50);
    let rocks: Vec<_> = world.spawn_batch((0..50).map(|n| (Pos(n),))).collect();
    world.spawn_batch((0..50).map(|n| (Pos(n), Vel(n))));
    world.tick();
    world.despawn_batch(rocks);
    ring.reserve(&schema, &world).unwrap();
    let save = schema.save(&world).unwrap();
    schema.load(&mut world, &save).unwrap();
    assert_no_allocation(|| {
        ring.capture(&schema, &world, 0).unwrap();
        world.tick();
        ring.restore(&schema, &mut world, 0).unwrap();
        world.tick();
    });
    assert_eq!(world.changes::<Pos>().unwrap().removed().len(), 50);
}

pub fn commands_take_their_room_once_on_any_number_of_threads() {
    const COMMANDS: usize = 80_000;
    /// A few rows issue all the commands, so any thread may have to take most of them.
    fn burst(mut rows: Query<&Pos>, mut commands: Commands) {
        rows.par_for_each_with(&mut commands, |commands, pos| {
            std::thread::sleep(std::time::Duration::from_millis(2));
            (0..[60_000, 0, 19_000, 1_000][pos.0 as usize]).for_each(|n| commands.send(Hit(n)));
        });
    }
    static MANY: std::sync::LazyLock<rayon::ThreadPool> =
        std::sync::LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(24).build().unwrap());
    MANY.broadcast(|_| ());
    for threads in [&THREAD_POOLS[0], &THREAD_POOLS[1], &*MANY] {
        threads.install(|| {
            let (mut world, mut schedule) = (World::new(), Schedule::new());
            world.spawn_batch((0..4).map(|n| (Pos(n),)));
            world.reserve_events::<Hit>(COMMANDS);
            schedule.add(burst.reserve_commands::<(Hit,)>(COMMANDS));
            assert_keeps_under(80 * COMMANDS, || schedule.prepare(&mut world).unwrap());
            assert_no_allocation(|| (0..3).for_each(|_| game::step(&mut world, &mut schedule)));
            assert_eq!(world.events::<Hit>().len(), COMMANDS);
        });
    }
}

struct Marker<const N: usize>;

fn marker_schema() -> Schema {
    macro_rules! declare {
        ($($n:literal)*) => { Schema::new()$(.transient_component(concat!("m", $n), || Marker::<$n>))* };
    }
    declare!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

fn toggle<const N: usize>(world: &mut World, entity: Entity) {
    if world.remove::<Marker<N>>(entity).is_none() {
        world.insert(entity, (Marker::<N>,)).unwrap();
    }
}

/// Takes an entity through this many mixes of markers, and more for a higher `start`.
fn visit_mixes(world: &mut World, start: usize, count: usize) {
    macro_rules! toggles {
        ($($n:literal)*) => { [$(toggle::<$n>),*] };
    }
    let (toggles, entity) = (toggles!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15), world.spawn(()));
    (0..16).filter(|bit| start >> bit & 1 == 1).for_each(|bit| toggles[bit](world, entity));
    (1..count).for_each(|step| toggles[step.trailing_zeros() as usize](world, entity));
}

pub fn compacting_frees_the_empty_tables_of_a_world_and_its_checkpoints() {
    let (schema, mut world, mut checkpoint) = (marker_schema(), World::new(), Checkpoint::new());
    assert_keeps_under(600_000, || {
        visit_mixes(&mut world, 0, 16_000);
        schema.capture(&world, &mut checkpoint).unwrap();
        world.compact();
        schema.capture(&world, &mut checkpoint).unwrap();
    });
    assert!(schema.save(&world).unwrap().len() < 1_000);
}

pub fn compacting_a_reserved_world_allocates_nothing() {
    let (schema, mut world, mut ring) = (game::schema(), World::new(), CheckpointRing::new(2));
    world.track::<Pos>();
    world.reserve::<(Pos,)>(9);
    world.reserve::<(Pos, Burning)>(9);
    ring.reserve(&schema, &world).unwrap();
    assert_no_allocation(|| {
        for frame in 0..9 {
            let entity = world.spawn((Pos(0), Burning(0)));
            world.tick();
            world.remove::<Burning>(entity);
            ring.capture(&schema, &world, frame).unwrap();
            world.compact();
            ring.restore(&schema, &mut world, frame).unwrap();
            world.compact();
        }
    });
}

pub fn the_tables_of_earlier_loads_do_not_pile_up() {
    let (schema, mut world) = (marker_schema(), World::new());
    let saves = [(1 << 12, 2048), (2 << 12, 2048), (3 << 12, 2048), (0, 1)].map(|(start, count)| {
        let mut level = World::new();
        visit_mixes(&mut level, start, count);
        schema.save(&level).unwrap()
    });
    assert_keeps_under(20_000, || {
        saves.iter().for_each(|save| schema.load(&mut world, save).unwrap());
        captured(&schema, &world)
    });
}

pub fn a_ring_gives_a_spike_back_and_a_restore_does_not_bring_it_again() {
    let (schema, mut world, mut ring) = (game::schema(), World::new(), CheckpointRing::new(3));
    world.track::<Pos>();
    assert_keeps_under(25_000, || {
        world.reserve::<(Pos,)>(100_000);
        world.reserve_events::<Hit>(100_000);
        world.reserve_hierarchy();
        ring.capture(&schema, &world, 0).unwrap();
        world.shrink_to_fit();
        assert_no_allocation(|| ring.restore(&schema, &mut world, 0).unwrap());
        ring.reserve(&schema, &world).unwrap();
    });
}

pub fn a_pool_keeps_its_room_from_other_entities() {
    let intruders: [fn(&mut World); 6] = [
        |world| (0..3000).for_each(|_| _ = world.spawn((Spark,))),
        |world| _ = world.spawn_batch((0..3000).map(|_| (Spark,))),
        |world| {
            let mut spawner = world.spawner();
            (0..3000).for_each(|_| _ = spawner.spawn((Spark,)));
        },
        |world| {
            for _ in 0..3000 {
                let spark = world.spawn((Spark,));
                world.set_lifetime(spark, 1).unwrap();
            }
        },
        |world| game::schema().load(world, &level()).unwrap(),
        |world| _ = game::schema().merge(world, &level()).unwrap(),
    ];
    fn level() -> Vec<u8> {
        let mut level = World::new();
        let sparks: Vec<_> = level.spawn_batch((0..3000).map(|_| (Spark,))).collect();
        sparks.into_iter().for_each(|spark| level.set_lifetime(spark, 1).unwrap());
        game::schema().save(&level).unwrap()
    }
    for intrude in intruders {
        let mut world = World::new();
        let pool = world.add_pool(EntityPool::new("bullets", 2000).with(Pos(0)).lifetime(1)).unwrap();
        intrude(&mut world);
        assert_no_allocation(|| {
            (0..2000).for_each(|_| _ = world.spawn_from(pool, ()).unwrap());
            world.tick();
        });
    }
}

pub fn a_budget_covers_a_resource_that_first_comes_in_mid_game() {
    let (schema, mut tested, mut world) = (game::schema(), World::new(), World::new());
    let play = |world: &mut World, ring: &mut CheckpointRing| {
        for frame in 0..6 {
            world.tick();
            if frame == 2 {
                world.insert_resource(Score(0));
            }
            ring.capture(&schema, world, frame).unwrap();
        }
    };
    play(&mut tested, &mut CheckpointRing::new(3));
    schema.apply_budget(&mut world, &schema.budget(&tested, 0.0).unwrap()).unwrap();
    let mut ring = CheckpointRing::new(3);
    ring.reserve(&schema, &world).unwrap();
    assert_no_allocation(|| play(&mut world, &mut ring));
}

pub fn a_resource_keeps_its_room_through_a_load() {
    let (schema, mut world) = (Schema::new().resource::<Arena<u32>>("arena"), World::new());
    world.insert_resource(Arena::<u32>::with_capacity(100));
    let save = schema.save(&world).unwrap();
    schema.load(&mut world, &save).unwrap();
    assert_no_allocation(|| world.resource_mut::<Arena<u32>>().unwrap().extend(0..100));
}

pub fn a_budget_that_a_system_applies_reaches_the_queues_that_are_in_use() {
    fn emit(frame: Res<Frame>, mut commands: Commands) {
        (0..frame.0).for_each(|n| _ = commands.spawn((Pos(n),)));
    }
    let [mut tested, mut world] = [500, 1].map(|count| {
        let mut world = World::new();
        world.insert_resource(Frame(count));
        world
    });
    Schedule::new().add(emit).run(&mut tested).unwrap();
    let (mut budget, mut schedule) = (game::schema().budget(&tested, 0.1).ok(), Schedule::new());
    schedule.add(emit).add(move |world: &mut World| {
        budget.take().map_or(Ok(()), |it| game::schema().apply_budget(world, &it))
    });
    schedule.run(&mut world).unwrap();
    world.insert_resource(Frame(500));
    assert_no_allocation(|| schedule.run(&mut world).unwrap());
    assert_eq!(world.len(), 501);
}

pub fn the_report_adds_up_to_the_heap_of_the_world() {
    let (schema, mut schedule) = (game::schema(), game::new_schedule());
    THREAD_POOLS[1].install(|| {
        let mut world = game::new_world(false);
        world.remove_resource::<Pool<u32>>();
        drop(world.observer::<()>());
        game::add_guns(&mut world, 2000);
        for _ in 0..30 {
            // The system that needs the pool of sounds is left out, and the others run.
            assert!(schedule.run(&mut world).is_err());
            world.tick();
        }
        let past = captured(&schema, &world);
        schema.restore(&mut world, &past).unwrap();
        let reported: usize = world.memory_report().entries().iter().map(|entry| entry.bytes).sum();
        let before = bytes_in_use();
        drop(world);
        let held = before - bytes_in_use();
        assert!(reported.abs_diff(held) < held / 1000, "{reported} bytes are reported, and {held} held");
    });
}

pub fn whatever_grows_is_named_in_the_report() {
    let growths: [(MemoryKind, fn(&mut World, &[Entity])); 5] = [
        (MemoryKind::Slots, |world, _| _ = world.spawn_batch((0..100).map(|_| (Pos(0),)))),
        (MemoryKind::Hierarchy, |world, all| world.set_parent(all[0], all[1]).unwrap()),
        (MemoryKind::Lifetimes, |world, all| world.set_lifetime(all[0], 1).unwrap()),
        (MemoryKind::Changes, |world, _| world.tick()),
        (MemoryKind::Resource, |world, _| _ = world.insert_resource(Score(0))),
    ];
    for (kind, grow) in growths {
        let mut world = World::new();
        world.track::<Pos>();
        let all: Vec<_> = world.spawn_batch((0..100).map(|_| (Pos(0),))).collect();
        world.insert_batch(all.iter().map(|&entity| (entity, (Vel(0),))));
        world.reset_usage();
        assert_allocation(|| grow(&mut world, &all));
        assert_eq!(world.memory_report().grown().map(|entry| entry.kind).collect::<Vec<_>>(), [kind]);
    }
}
