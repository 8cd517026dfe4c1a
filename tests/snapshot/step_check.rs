//! The kit for testing a game: `check_step`, `Pick` and `reseal`.

use serde::{Deserialize, Serialize};
use slotworld::{Difference, Error, Pick, Rerun, prelude::*, reseal};
use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health(u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gun {
    shots: u32,
    #[serde(skip)]
    heat: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u64);

#[derive(Clone, Serialize, Deserialize)]
struct Prices(HashMap<u32, u32>);

struct Charge(u32);

fn schema() -> Schema {
    Schema::new()
        .component::<Health>("health")
        .component::<Gun>("gun")
        .resource::<Score>("score")
        .resource::<Prices>("prices")
        .transient_component::<Charge>("own_charge", || Charge(0))
        .transient_resource::<Charge>("charge", || Charge(0))
}

/// The entity has the only gun.
fn new_world() -> (World, Entity) {
    let mut world = World::new();
    world.insert_resource(Score(0));
    let gunner = world.spawn((Health(100), Gun { shots: 0, heat: 0 }));
    world.spawn_batch((0..40).map(|n| (Health(n),)));
    (world, gunner)
}

fn heal(mut units: Query<&mut Health>) {
    units.par_for_each(|health| health.0 += 1);
}

fn breed(mut units: Query<(Entity, &Health)>, mut commands: Commands) {
    units.par_for_each_with(&mut commands, |commands, (unit, health)| match health.0 % 9 {
        0 => commands.despawn(unit),
        // A child breeds in the next step, so without a bound a long game would overflow.
        4 => _ = commands.spawn((Health(health.0 * 3 % 900),)),
        _ => {}
    });
}

fn tally(mut units: Query<&Health>, mut score: ResMut<Score>) {
    let sum = units.par_fold(|| 0.0, |sum, health| sum + 1.0 / (health.0 as f32 + 1.0), |a, b| a + b);
    score.0 += u64::from(sum.to_bits());
}

/// A sound game, with one more system in its middle.
fn schedule_with<M>(system: impl IntoSystem<M>) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(heal).add(system).add(breed).add(tally);
    schedule
}

fn step(schedule: &mut Schedule, world: &mut World) -> Result<(), Error> {
    schedule.run(world)?;
    world.tick();
    Ok(())
}

fn check(world: &mut World, schedule: &mut Schedule) -> Vec<Difference> {
    schema().check_step(world, |world: &mut World| step(schedule, world)).unwrap()
}

fn blame(system: &str, rerun: Rerun) -> [Difference; 2] {
    [Difference::System(system.into()), Difference::Rerun(rerun)]
}

fn gun_of(gunner: Entity) -> Difference {
    Difference::Component(gunner, "gun".into())
}

#[test]
fn a_sound_game_passes_and_ends_where_an_unchecked_one_does() {
    // A skipped field that decides nothing is no desync, and the check must not wipe it.
    fn warm(mut guns: Query<&mut Gun>) {
        guns.for_each(|gun| gun.heat += 1);
    }
    for tracks_writes in [false, true] {
        let ((mut world, gunner), (mut plain, _)) = (new_world(), new_world());
        if tracks_writes {
            world.track_writes();
        }
        let (mut schedule, mut other) = (schedule_with(warm), schedule_with(warm));
        for _ in 0..5 {
            assert_eq!(check(&mut world, &mut schedule), []);
            step(&mut other, &mut plain).unwrap();
            assert_eq!(schema().save(&world).unwrap(), schema().save(&plain).unwrap());
        }
        assert_eq!(world.get::<Gun>(gunner).unwrap().heat, 5);
    }
}

#[test]
fn the_order_of_a_hash_map_in_a_system_is_found() {
    fn aim(units: Query<(Entity, &Health)>, mut guns: Query<&mut Gun>) {
        let threats: HashMap<Entity, u32> = units.iter().map(|(unit, health)| (unit, health.0)).collect();
        let plan = threats.values().fold(0_u32, |plan, threat| plan.wrapping_mul(31).wrapping_add(*threat));
        guns.for_each(|gun| gun.shots = plan);
    }
    let (mut world, gunner) = new_world();
    let found = check(&mut world, &mut schedule_with(aim));
    assert_eq!(found, [&[gun_of(gunner)][..], &blame("aim", Rerun::AfterRestore)].concat());
}

#[test]
fn a_hash_map_in_the_state_is_no_finding_until_its_order_decides() {
    let (mut world, gunner) = new_world();
    world.insert_resource(Prices((0..64).map(|n| (n, n)).collect()));
    let raise = |mut prices: ResMut<Prices>| prices.0.values_mut().for_each(|price| *price += 1);
    assert_eq!(check(&mut world, &mut schedule_with(raise)), []);

    fn aim(prices: Res<Prices>, mut guns: Query<&mut Gun>) {
        let plan = prices.0.keys().fold(0_u32, |plan, &item| plan.wrapping_mul(31).wrapping_add(item));
        guns.for_each(|gun| gun.shots = plan);
    }
    let found = check(&mut world, &mut schedule_with(aim));
    assert_eq!(found, [&[gun_of(gunner)][..], &blame("aim", Rerun::AfterLoad)].concat());
}

#[test]
fn state_in_a_closure_is_found_and_the_first_run_stands() {
    let (mut world, gunner) = new_world();
    let mut volleys = 0;
    let fire = move |mut guns: Query<&mut Gun>| {
        volleys += 1;
        guns.for_each(|gun| gun.shots += volleys);
    };
    let found = check(&mut world, &mut schedule_with(fire.named("fire")));
    assert_eq!(found, [&[gun_of(gunner)][..], &blame("fire", Rerun::AfterRestore)].concat());
    assert_eq!((world.get::<Gun>(gunner).unwrap().shots, world.ticks()), (1, 1));
}

fn fire_when_cool(mut guns: Query<&mut Gun>) {
    guns.for_each(|gun| match gun.heat {
        0 => *gun = Gun { shots: gun.shots + 1, heat: 3 },
        _ => gun.heat -= 1,
    });
}

#[test]
fn a_skipped_field_is_found_in_the_first_step_that_it_decides() {
    let ((mut world, gunner), mut schedule) = (new_world(), schedule_with(fire_when_cool));
    assert_eq!(check(&mut world, &mut schedule), []);
    let found = check(&mut world, &mut schedule);
    assert_eq!(found, [&[gun_of(gunner)][..], &blame("fire_when_cool", Rerun::AfterLoad)].concat());
    assert_eq!(world.get::<Gun>(gunner), Some(&Gun { shots: 1, heat: 2 }));
    assert_eq!(
        found[2].to_string(),
        "the step gives another result after a save and a load; \
         look for a field that serde skips, and for a hash map in the state"
    );
}

#[test]
fn two_faults_in_one_step_are_each_listed_under_their_own_rerun() {
    let (mut world, gunner) = new_world();
    world.get_mut::<Gun>(gunner).unwrap().heat = 1;
    let (mut schedule, mut bonus) = (schedule_with(fire_when_cool), 0);
    let found = schema().check_step(&mut world, |world| {
        bonus += 1;
        schedule.run(world).map(|()| world.resource_mut::<Score>().unwrap().0 += bonus)
    });
    let outside =
        [Difference::Resource("score".into()), Difference::Rerun(Rerun::AfterRestore), gun_of(gunner)];
    assert_eq!(found.unwrap(), [&outside[..], &blame("fire_when_cool", Rerun::AfterLoad)].concat());
}

#[test]
fn transient_values_are_kept_and_so_are_found_when_they_have_built_up() {
    fn discharge(mut own: Query<&mut Charge>, mut shared: ResMut<Charge>, mut score: ResMut<Score>) {
        shared.0 += 1;
        own.for_each(|charge| charge.0 += 1);
        score.0 += u64::from(shared.0 == 3) + own.iter_mut().filter(|charge| charge.0 == 15).count() as u64;
    }
    for tracks_writes in [false, true] {
        let ((mut world, gunner), mut schedule) = (new_world(), schedule_with(discharge));
        if tracks_writes {
            world.track_writes();
        }
        world.insert_resource(Charge(0));
        world.insert(gunner, (Charge(10),)).unwrap();
        for step in 1..=6 {
            let found = check(&mut world, &mut schedule);
            assert_eq!(found.ends_with(&blame("discharge", Rerun::AfterRestore)), [3, 5].contains(&step));
            let charges = [world.resource::<Charge>(), world.get(gunner)].map(|charge| charge.unwrap().0);
            assert_eq!(charges, [step, 10 + step]);
            world.check_invariants().unwrap();
        }
    }
}

#[test]
fn a_counter_that_acts_now_and_then_is_not_put_down_to_a_load_or_to_threads() {
    for period in [2, 3, 4, 5, 7, 60] {
        let mut frames = 0;
        let wave = move |mut score: ResMut<Score>| {
            frames += 1;
            score.0 += u64::from(frames % period == 0);
        };
        let ((mut world, _), mut schedule) = (new_world(), schedule_with(wave));
        let found =
            (0..20).map(|_| check(&mut world, &mut schedule)).find(|found| !found.is_empty()).unwrap();
        // The third call is the rerun after a load. With another period it may act in one of the first two.
        let Some(&Difference::Rerun(rerun)) = found.last() else { panic!("{found:?}") };
        assert!(
            rerun == Rerun::NowAndThen || rerun == Rerun::AfterRestore && period != 3,
            "{period}: {rerun}"
        );
    }
}

#[test]
fn an_observer_sees_only_the_step() {
    let ((mut world, _), mut seen) = (new_world(), Vec::new());
    let mut observer = world.observer::<()>();
    observer.update(&world, |_| ());
    assert_eq!(schema().check_step(&mut world, |world| _ = world.spawn(())).unwrap(), []);
    observer.update(&world, |observed| seen.push(observed));
    assert!(matches!(seen[..], [Observed::Appeared(_)]), "{seen:?}");
}

#[test]
fn commands_and_conditions_are_put_down_to_their_system_or_phase() {
    let every_other_time = || {
        let mut is_due = false;
        move || {
            is_due = !is_due;
            is_due
        }
    };
    let mut health = 0;
    let recruit = move |mut commands: Commands| {
        health += 1;
        commands.spawn((Health(health),));
    };
    let mut phased = schedule_with(|| ());
    phased.add_phase("rest").add_to("rest", heal).run_phase_if("rest", every_other_time());
    for (mut schedule, name) in [
        (schedule_with(recruit.named("recruit")), "recruit"),
        (schedule_with(fire_when_cool.run_if(every_other_time())), "fire_when_cool"),
        (phased, "phase rest"),
    ] {
        let found = check(&mut new_world().0, &mut schedule);
        assert!(found.ends_with(&blame(name, Rerun::AfterRestore)), "{found:?}");
    }
}

#[test]
fn no_system_is_blamed_for_what_the_step_did_before_the_schedule() {
    let ((mut world, _), mut schedule, mut input) = (new_world(), schedule_with(|| ()), Some(5));
    let found = schema().check_step(&mut world, |world| {
        world.insert_resource(Score(input.take().unwrap_or(0)));
        schedule.run(world)
    });
    assert_eq!(
        found.unwrap(),
        [Difference::Resource("score".into()), Difference::Rerun(Rerun::AfterRestore)]
    );
}

#[test]
#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
fn an_atomic_in_a_parallel_loop_is_put_down_to_threads_whether_the_loop_is_short_or_long() {
    for pause in [0, 200].map(std::time::Duration::from_micros) {
        let number = move |mut units: Query<&mut Health>| {
            let next = AtomicU32::new(0);
            units.par_for_each(|health| {
                std::thread::sleep(pause);
                health.0 = next.fetch_add(1, Relaxed);
            });
        };
        let found = check(&mut new_world().0, &mut schedule_with(number.named("number")));
        let end = found.iter().position(|it| matches!(it, Difference::Rerun(_))).unwrap();
        assert_eq!(found[end - 1..=end], blame("number", Rerun::OnSeveralThreads));
    }
}

#[test]
#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
fn systems_that_share_a_lock_within_a_stage_are_found() {
    let (order, mut schedule) = (Arc::new(Mutex::new(Vec::new())), Schedule::new());
    for number in 0..12 {
        let order = order.clone();
        schedule.add(move || order.lock().unwrap().push(number));
    }
    schedule.add(move |world: &mut World| {
        world
            .insert_resource(Score(order.lock().unwrap().drain(..).fold(0, |all, number| all * 12 + number)));
    });
    let found = check(&mut new_world().0, &mut schedule);
    assert_eq!(found, [Difference::Resource("score".into()), Difference::Rerun(Rerun::OnSeveralThreads)]);
}

#[test]
#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
fn a_result_that_goes_by_the_number_of_threads_is_found_from_any_pool() {
    for (threads, rerun) in [(1, Rerun::OnSeveralThreads), (4, Rerun::OnOneThread)] {
        let count = |world: &mut World| _ = world.insert_resource(Score(rayon::current_num_threads() as u64));
        let (mut world, pool) =
            (new_world().0, rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        let found = pool.install(|| schema().check_step(&mut world, count)).unwrap();
        assert_eq!(found, [Difference::Resource("score".into()), Difference::Rerun(rerun)]);
        assert_eq!(world.resource(), Some(&Score(threads as u64)));
    }
}

#[test]
fn an_error_names_its_cause_and_leaves_the_world_where_it_started() {
    let (schema, (mut world, gunner)) = (schema(), new_world());
    world.get_mut::<Gun>(gunner).unwrap().heat = 1;
    let before = schema.save(&world).unwrap();
    let mut fails_with = |step: fn(&mut World) -> Result<(), Box<dyn std::error::Error + Send + Sync>>| {
        let error = schema.check_step(&mut world, |world| {
            world.tick();
            step(world)
        });
        assert_eq!(schema.save(&world).unwrap(), before);
        assert_eq!(world.get::<Gun>(gunner).unwrap().heat, 1);
        error.unwrap_err()
    };
    assert!(matches!(fails_with(|world| Ok(world.disable(Entity::DANGLING)?)), Error::NoSuchEntity(_)));
    assert_eq!(
        fails_with(|_| Err("out of ammunition".into())).to_string(),
        "system `the step` failed: out of ammunition"
    );
    assert!(matches!(fails_with(|world| Ok(_ = world.spawn((1_u8,)))), Error::NotInSchema { .. }));
    let only_when_loaded = fails_with(|world| match world.query::<&Gun>().single()?.heat {
        0 => Err("the gun is cold".into()),
        _ => Ok(()),
    });
    assert_eq!(
        only_when_loaded.to_string(),
        "system `the step, after a save and a load` failed: the gun is cold"
    );
}

#[test]
#[cfg(panic = "unwind")]
fn a_panic_in_the_step_leaves_no_log_behind() {
    static HASHED: AtomicU32 = AtomicU32::new(0);
    #[derive(Clone, Deserialize)]
    struct Counted;
    impl Serialize for Counted {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            HASHED.fetch_add(1, Relaxed);
            serializer.serialize_unit_struct("Counted")
        }
    }
    let (schema, (mut world, _)) = (schema().resource::<Counted>("counted"), new_world());
    world.insert_resource(Counted);
    let crash = |_: &mut World| -> () { panic!("the game crashed") };
    assert!(catch_unwind(AssertUnwindSafe(|| schema.check_step(&mut world, crash))).is_err());
    let before = HASHED.load(Relaxed);
    schedule_with(|| ()).run(&mut world).unwrap();
    assert_eq!(HASHED.load(Relaxed), before);
}

#[test]
fn a_pick_reaches_every_live_entity_and_no_other_after_many_respawns() {
    let mut world = World::new();
    for _ in 0..5 {
        world.clear();
        world.spawn_batch((0..1000).map(|n| (Health(n),)));
    }
    let mut live: BTreeSet<Entity> = world.query::<Entity>().iter().collect();
    live.retain(|&entity| entity.index() % 3 != 0 || !world.despawn(entity));
    world.disable(*live.first().unwrap()).unwrap();
    for start in [0, u32::MAX - 1000] {
        assert_eq!(BTreeSet::from_iter((start..start + 1000).map(|n| Pick(n).entity(&world).unwrap())), live);
    }
    assert_eq!([0, 1, 2].map(|n| Pick(n).among(['a', 'b'])), [Some('a'), Some('b'), Some('a')]);
    assert_eq!(Pick(1).among(0..0), None);
}

#[test]
fn a_resealed_save_reaches_the_games_own_migration() {
    let (old, mut world) = (Schema::new().component::<u32>("health"), World::new());
    let unit = world.spawn((0xAABB_CCDD_u32,));
    let mut save = old.save(&world).unwrap();
    let untouched = save.clone();
    reseal(&mut save);
    assert_eq!(save, untouched);

    let value = save.windows(4).position(|bytes| bytes == 0xAABB_CCDD_u32.to_le_bytes()).unwrap();
    save[value..][..4].copy_from_slice(&7_u32.to_le_bytes());
    let schema = schema().version("health", 2).migration("health", 1, |old: u32| Health(old * 2));
    assert!(matches!(schema.load(&mut world, &save), Err(Error::Corrupt { .. })));
    reseal(&mut save);
    schema.load(&mut world, &save).unwrap();
    assert_eq!(world.get(unit), Some(&Health(14)));
}

#[test]
fn bytes_of_any_length_can_be_resealed_and_meet_the_checks_behind_the_seal() {
    let (schema, (mut world, gunner), mut base) = (schema(), new_world(), Checkpoint::new());
    schema.capture(&world, &mut base).unwrap();
    world.despawn(gunner);
    let (save, mut delta) = (schema.save(&world).unwrap(), Vec::new());
    schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
    schema.restore(&mut world, &base).unwrap();
    let resealed = |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        reseal(&mut bytes);
        bytes
    };
    assert_eq!(resealed(&save[..7]), save[..7]);
    for len in 0..save.len() {
        let error = schema.load(&mut world, &resealed(&save[..len])).unwrap_err().to_string();
        assert!(len < 20 || !error.contains("integrity"), "{len}: {error}");
    }
    for len in 0..delta.len() {
        let error = schema.apply_delta(&mut world, &resealed(&delta[..len])).unwrap_err().to_string();
        assert!(
            len < 52 || !["integrity", "cut short", "header"].iter().any(|it| error.contains(it)),
            "{len}: {error}"
        );
    }
    schema.apply_delta(&mut world, &resealed(&delta)).unwrap();
}
