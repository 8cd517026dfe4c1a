//! Set-up, such as tracking, hooks and observers, stays with the world that it was done to.

use crate::support::*;
use slotworld::{MemoryKind, prelude::*};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

fn captured(world: &World) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    schema().capture(world, &mut checkpoint).unwrap();
    checkpoint
}

fn news(observer: &mut Observer, world: &World) -> Vec<Observed> {
    let mut news = Vec::new();
    observer.update(world, |observed| news.push(observed));
    news
}

#[test]
fn a_reused_checkpoint_brings_no_tracking_from_its_last_world() {
    let (mut tracking, mut plain) = (World::new(), World::new());
    tracking.track::<Pos>();
    let mut checkpoint = captured(&tracking);
    schema().capture(&plain, &mut checkpoint).unwrap();
    schema().restore(&mut plain, &checkpoint).unwrap();
    assert!(plain.changes::<Pos>().is_none() && checkpoint.world().unwrap().changes::<Pos>().is_none());
}

#[test]
fn entities_of_another_history_or_another_world_are_reissued() {
    let (mut world, mut stranger) = (World::new(), World::new());
    let start = captured(&world);
    let (entity, abandoned) = (world.spawn(()), captured(&world));
    schema().restore(&mut world, &start).unwrap();
    assert_eq!([world.spawn(()), stranger.spawn(())], [entity; 2]);
    let mut observer = world.observer();
    news(&mut observer, &world);
    for checkpoint in [abandoned, captured(&stranger)] {
        schema().restore(&mut world, &checkpoint).unwrap();
        assert_eq!(news(&mut observer, &world), [Observed::Reissued(entity)]);
    }
}

#[test]
fn a_pools_hooks_never_run_on_a_checkpoints_copies() {
    let (next, resets, destroyed) =
        (AtomicU32::new(0), Arc::new(AtomicU32::new(0)), Arc::new(Mutex::new(Vec::new())));
    let (count, log) = (resets.clone(), destroyed.clone());
    let voices =
        Pool::builder(2, move || next.fetch_add(1, Relaxed), move |_| _ = count.fetch_add(1, Relaxed));
    let mut voices = voices.destroy(move |voice| log.lock().unwrap().push(voice)).build().unwrap();
    let playing = voices.acquire().unwrap().handle;
    let (schema, mut world, mut past) =
        (Schema::new().pool_resource::<u32>("voices"), World::new(), Checkpoint::new());
    world.insert_resource(voices);
    schema.capture(&world, &mut past).unwrap();
    world.resource_mut::<Pool<u32>>().unwrap().release(playing);
    schema.capture(&world, &mut past).unwrap();
    drop(past);
    assert_eq!((resets.load(Relaxed), destroyed.lock().unwrap().len()), (3, 0));
    drop(world);
    assert_eq!(*destroyed.lock().unwrap(), [0, 1]);
}

#[test]
fn rollbacks_and_loads_give_recycled_values_back_to_their_pool() {
    let (made, mut world) = (Arc::new(AtomicU32::new(0)), World::new());
    let count = made.clone();
    let create = move || (count.fetch_add(1, Relaxed), Hits(Vec::with_capacity(8))).1;
    let pool =
        world.add_pool(EntityPool::new("bullets", 20).with_recycled(create, |hits| hits.0.clear())).unwrap();
    let fire = |world: &mut World, shots| {
        for shot in 0..shots {
            let bullet = world.spawn_from(pool, ()).unwrap().handle;
            assert_eq!(world.get(bullet), Some(&Hits::default()));
            world.get_mut::<Hits>(bullet).unwrap().0.push(shot);
            if shot % 2 == 0 {
                world.insert(bullet, (Frozen,)).unwrap();
            }
        }
    };
    fire(&mut world, 5);
    let (past, save) = (captured(&world), schema().save(&world).unwrap());
    for round in 0..30 {
        fire(&mut world, 15);
        if round % 2 == 0 {
            world.clear();
        }
        match round % 3 {
            0 => schema().load(&mut world, &save).unwrap(),
            _ => schema().restore(&mut world, &past).unwrap(),
        }
        assert_eq!(schema().save(&world).unwrap(), save);
    }
    assert_eq!(made.load(Relaxed), 20);
}

#[test]
fn a_budget_covers_resources_that_commands_insert() {
    struct Speaker;
    let (schema, mut tested) = (schema().local_resource::<Speaker>(), World::new());
    fn start(mut commands: Commands) {
        commands.insert_resource(Score(1));
        commands.insert_resource(Speaker);
    }
    Schedule::new().add(start).run(&mut tested).unwrap();
    let budget = serde_json::to_value(schema.budget(&tested, 0.0).unwrap()).unwrap();
    assert_eq!(budget["commands"]["start"]["values"], serde_json::json!({"score": 1}));
}

fn emit(mut commands: Commands) {
    (0..9).for_each(|n| _ = commands.spawn((Pos(n),)));
}

#[test]
fn shrinking_keeps_every_peak_of_a_budget() {
    let mut world = World::new();
    let empty = captured(&world);
    Schedule::new().add(emit).run(&mut world).unwrap();
    world.reserve_hierarchy();
    world.send(Hit(0));
    schema().restore(&mut world, &empty).unwrap();
    let before = schema().budget(&world, 0.0).unwrap();
    world.shrink_to_fit();
    assert_eq!(schema().budget(&world, 0.0).unwrap(), before);
}

#[test]
fn the_report_marks_a_budgeted_system_that_no_schedule_has() {
    let (mut tested, mut world) = (World::new(), World::new());
    Schedule::new().add(emit).add(emit.named("old name")).run(&mut tested).unwrap();
    schema().apply_budget(&mut world, &schema().budget(&tested, 0.0).unwrap()).unwrap();
    Schedule::new().add(emit).prepare(&mut world).unwrap();
    let report = world.memory_report();
    let unclaimed = report.entries().iter().filter(|entry| entry.is_unclaimed);
    assert!(unclaimed.map(|entry| (entry.kind, &*entry.name)).eq([(MemoryKind::Commands, "old name")]));
    assert_mentions(report, &["old name  <- no schedule has this system"]);
}

#[test]
fn an_unknown_pool_is_reported_with_the_pools_that_exist() {
    let (mut world, typo) = (World::new(), PoolId::new("bulets"));
    ["bullets", "sparks"].into_iter().for_each(|name| _ = world.add_pool(EntityPool::new(name, 1)).unwrap());
    let errors = [
        world.spawn_from(typo, ()).unwrap_err().error,
        world.set_pool_limit(typo, 1).unwrap_err(),
        Schedule::new()
            .add(move |mut commands: Commands| _ = commands.spawn_from(typo, ()))
            .run(&mut world)
            .unwrap_err(),
    ];
    errors.into_iter().for_each(|error| assert_mentions(error, &[&typo.to_string(), "`bullets`, `sparks`"]));
}
