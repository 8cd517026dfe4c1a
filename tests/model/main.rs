//! Random operations, checked against plain models and against other routes to the same state.
//!
//! Each module decodes its operations from four bytes, so the fuzz targets run the same checks.
#![cfg(all(feature = "parallel", feature = "serde"))]

mod arena;
mod batches;
mod budgets;
mod calls;
mod deltas;
mod diffs;
mod files;
mod game;
mod lifecycle;
mod marks;
mod mods;
mod pages;
mod policy;
mod pool;
mod report;
mod ring;
mod rollback;
mod scenes;
mod schedules;
mod shapes;
mod slots;
mod steps;
mod tracking;
mod world;
mod writes;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::fmt::Debug;

/// The same cases on every run, unless `PROPTEST_RNG_SEED` picks others. `PROPTEST_CASES` sets how many.
fn seeded(cases: u32) -> ProptestConfig {
    let usual = ProptestConfig::default();
    let is_set = |name: &str| std::env::var_os(name).is_some();
    ProptestConfig {
        cases: if is_set("PROPTEST_CASES") { usual.cases } else { cases },
        rng_seed: if is_set("PROPTEST_RNG_SEED") { usual.rng_seed } else { RngSeed::Fixed(1) },
        failure_persistence: None,
        ..usual
    }
}

fn script<Op: Debug>(decode: fn([u8; 4]) -> Op, longest: usize) -> impl Strategy<Value = Vec<Op>> {
    prop::collection::vec(any::<[u8; 4]>().prop_map(decode), 0..longest)
}

fn any_overflow() -> impl Strategy<Value = slotworld::Overflow> {
    prop::sample::select(&policy::POLICIES[..])
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_arena_agrees_with_a_list(worn: bool, ops in script(arena::Op::decode, 100)) {
        arena::check(worn, &ops);
    }

    #[test]
    fn a_value_of_any_shape_is_kept_and_a_changed_one_is_kept_or_refused(
        noise in prop::collection::vec(any::<u8>(), 0..200),
        (at, byte, sign) in (any::<usize>(), any::<u8>(), "[<>(){},:|^?/1 ]?"),
    ) {
        let (mut shape, mut value) = shapes::Maker(noise.iter()).make(3);
        assert!(shapes::check(&shape, &value), "{shape}");
        let place = at % value.len().max(1);
        value.get_mut(place).into_iter().for_each(|it| *it = byte);
        shapes::check(&shape, &value);
        shape.replace_range(at % shape.len()..=at % shape.len(), &sign);
        shapes::check(&shape, &value);
    }

    #[test]
    fn a_pool_agrees_with_its_policy(overflow in any_overflow(), ops in script(pool::Op::decode, 100)) {
        pool::check(overflow, &ops);
    }

    #[test]
    fn a_shared_pool_agrees_with_its_policy(
        overflow in prop::sample::select(&policy::POLICIES[..3]),
        ops in script(pool::Op::decode, 100),
    ) {
        pool::check_shared(overflow, &ops);
    }
}

proptest! {
    // Some marks matter in only one game of ten. `.ci/write-marks.sh` checks that these games are enough.
    #![proptest_config(seeded(80))]

    #[test]
    fn each_small_edit_marks_its_pages(steps in script(pages::Step::decode, 32)) {
        pages::check(&steps);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_world_agrees_with_a_map_of_records(ops in script(calls::Op::decode, 100)) {
        world::check(&ops);
    }

    #[test]
    fn an_entity_pool_agrees_with_its_policy(
        pool in 0..game::POOLS.len(),
        ops in script(calls::Op::decode, 100),
    ) {
        world::check(&ops.into_iter().map(|op| op.aimed_at_pool(pool)).collect::<Vec<_>>());
    }

    #[test]
    fn batches_equal_single_calls(ops in script(calls::Op::decode, 80)) {
        batches::check_batches(&ops);
    }

    #[test]
    fn commands_equal_single_calls(ops in script(calls::Op::decode, 80)) {
        batches::check_commands(&ops);
    }

    #[test]
    fn rollbacks_and_loads_equal_the_straight_run(steps in script(rollback::Step::decode, 80)) {
        rollback::check(&steps);
    }

    #[test]
    fn a_delta_turns_any_state_into_any_other(steps in script(deltas::Step::decode, 120)) {
        deltas::check(&steps);
    }

    #[test]
    fn a_changed_delta_is_refused_or_gives_a_sound_world(
        steps in script(tracking::Step::decode, 40),
        is_backwards: bool,
        attempts in prop::collection::vec(prop::collection::vec(any::<[u8; 4]>(), 1..3), 24),
    ) {
        let attempts: Vec<_> = attempts.iter().map(Vec::as_slice).chain([&[][..]]).collect();
        assert_ne!(deltas::check_changed(&steps, is_backwards, &attempts), 0);
    }

    #[test]
    fn tracking_writes_changes_no_result(
        crowd in 0..600_usize,
        steps in script(tracking::Step::decode, 80),
    ) {
        let start = tracking::Step { action: tracking::Action::Crowd(calls::Mix::HealthTrail, crowd), looks: 0 };
        tracking::check(&[&[start], &steps[..]].concat());
    }

    #[test]
    fn run_time_components_equal_rust_types(tracks_writes: bool, steps in script(mods::Step::decode, 80)) {
        mods::check(tracks_writes, &steps);
    }

    #[test]
    fn a_parallel_schedule_equals_its_systems_one_by_one(
        setup in script(calls::Op::decode, 30),
        entries in script(schedules::Entry::decode, 16),
    ) {
        schedules::check(&setup, &entries);
    }

    #[test]
    fn a_file_holds_the_world_that_was_last_saved_to_it(ops in script(calls::Op::decode, 60)) {
        files::check(&ops);
    }

    #[test]
    fn a_merged_scene_equals_its_chosen_entities(
        choice: u32,
        source in script(calls::Op::decode, 80),
        target in script(calls::Op::decode, 30),
    ) {
        scenes::check(choice, &source, &target);
    }

    #[test]
    fn a_ring_agrees_with_whole_copies(kind: u8, steps in script(ring::Step::decode, 100)) {
        ring::check(kind, &steps);
    }

    #[test]
    fn a_diff_lists_what_differs(ops in script(calls::Op::decode, 60)) {
        diffs::check(&ops);
    }

    #[test]
    fn a_checked_step_equals_an_unchecked_one(ops in script(calls::Op::decode, 40)) {
        steps::check(&ops);
    }

    #[test]
    fn nothing_grows_under_the_budget_of_the_same_play(ops in script(calls::Op::decode, 100)) {
        budgets::check(&ops);
    }

    #[test]
    fn the_memory_report_agrees_with_the_world(ops in script(calls::Op::decode, 100)) {
        report::check(&ops);
    }
}

#[test]
fn a_load_after_each_of_a_thousand_operations_changes_nothing() {
    let bytes = |n: u32| (xxhash_rust::xxh3::xxh3_64(&n.to_le_bytes()) as u32).to_le_bytes();
    let play = |n: u32| rollback::Step::Play(calls::Op::decode(bytes(n)));
    rollback::check(&(0..1000).flat_map(|n| [play(n), rollback::Step::Load]).collect::<Vec<_>>());
}

/// The world has more rows than the largest group of stamps covers, and its last entity is disabled.
#[test]
fn each_way_of_writing_reaches_captures_restores_digests_ticks_and_watchers() {
    let (schema, mut world) = (game::schema(), game::new_world());
    world.track_writes();
    world.set_write_checks(true);
    world.insert_resource(game::Score(0));
    world.spawn_batch((0..8_200).map(|_| (game::Health(0),)));
    tracking::crowd(&mut world, calls::Mix::HealthTrail, 200);
    world.disable(*game::entities(&world).last().unwrap()).unwrap();
    let (mut start, mut after, mut watcher) = Default::default();
    schema.capture(&world, &mut start).unwrap();
    let unwritten = schema.digest(&mut world).unwrap();
    let disabled = game::entities(&world).len() - 1;
    for way in 0..writes::WAYS {
        let has_written = [8_300, disabled].into_iter().any(|at| {
            schema.capture(&world, &mut after).unwrap();
            slotworld::Watcher::<game::Health>::update(&mut watcher, &world, |_, _, _| {});
            writes::write(&mut world, way, at);
            // Under `set_write_checks`, each of these fails if it has skipped a page that differs.
            let digest = schema.digest(&mut world).unwrap();
            schema.capture(&world, &mut after).unwrap();
            watcher.update(&world, |_, _, _| {});
            world.tick();
            schema.restore(&mut world, &start).unwrap();
            assert_eq!(schema.digest(&mut world).unwrap(), unwritten, "way {way}");
            digest != unwritten
        });
        assert!(has_written, "way {way} wrote nothing");
    }
}
