//! Counts heap allocations.
//!
//! The count covers the whole process, so the tests run one after another without the usual
//! harness, whose threads would add to it. An argument picks the tests whose names contain it.

mod autosave;
mod bundles;
mod by_name;
mod containers;
mod counter;
mod deltas;
mod frames;
mod game;
mod gameplay;
mod history;
mod memory;
mod schedules;
mod scratch;
mod sets;
mod soak;
mod tagged;
mod tracking;

use std::process::ExitCode;

macro_rules! tests {
    ($($module:ident::$test:ident),* $(,)?) => {
        [$((concat!(stringify!($module), "::", stringify!($test)), $module::$test as fn())),*]
    };
}

fn main() -> ExitCode {
    let tests = tests![
        counter::allocations_and_reallocations_on_any_thread_are_counted,
        autosave::it_allocates_only_what_its_worker_needs_for_the_file,
        autosave::a_request_while_it_is_busy_allocates_nothing,
        bundles::joining_and_removing_bundles_from_the_first_frame,
        bundles::a_builder_that_has_met_each_type_once,
        by_name::getting_and_setting_a_small_value_from_the_first_call,
        by_name::a_budget_covers_run_time_components_with_rollbacks,
        by_name::the_names_of_run_time_types_are_freed_with_their_schema,
        tagged::hashing_from_the_first_call_and_saving_into_a_used_buffer,
        containers::an_arena_within_its_capacity,
        containers::a_pool_under_every_policy,
        containers::an_entity_pool_under_every_policy,
        containers::a_shared_pool,
        containers::pools_after_shrinking,
        containers::copying_an_arena_or_a_pool_over_its_clone,
        containers::disabling_and_enabling,
        containers::the_errors_of_normal_play,
        deltas::from_any_frame_of_a_ring_once_the_buffers_have_room,
        deltas::for_sets_run_time_types_and_transient_values,
        deltas::their_buffers_are_in_the_report_and_a_shrink_frees_them,
        frames::a_reserved_world_from_its_first_frame_and_after_a_load,
        frames::rolling_back_eight_frames_every_frame,
        frames::a_budget_from_a_play_test_covers_the_same_play,
        frames::a_budget_covers_rollbacks_with_every_feature,
        frames::a_budget_still_holds_after_loading_the_start_of_a_level,
        frames::a_load_sizes_the_hierarchy_and_lifetimes_that_it_brings,
        gameplay::reserved_by_hand_from_the_first_frame,
        gameplay::a_budget_covers_them,
        gameplay::effects_that_are_all_cancelled_in_each_frame,
        gameplay::a_pool_has_room_for_whole_prefabs,
        gameplay::deltas_carry_them_once_the_buffers_have_room,
        history::a_ring_that_is_reserved_for_the_worst_case,
        history::a_ring_with_a_budget_drops_frames_instead,
        history::values_that_reuse_their_buffers_whatever_their_lengths,
        history::a_budget_has_room_for_a_large_resource,
        history::edges_that_are_reserved_after_others_have_come_and_gone,
        memory::one_link_and_one_lifetime_cost_little_among_many_entities,
        memory::tracking_follows_the_tables_that_have_the_type,
        memory::a_tracked_type_takes_no_new_room_after_a_load_in_mid_tick,
        memory::commands_take_their_room_once_on_any_number_of_threads,
        memory::compacting_frees_the_empty_tables_of_a_world_and_its_checkpoints,
        memory::compacting_a_reserved_world_allocates_nothing,
        memory::the_tables_of_earlier_loads_do_not_pile_up,
        memory::a_ring_gives_a_spike_back_and_a_restore_does_not_bring_it_again,
        memory::a_pool_keeps_its_room_from_other_entities,
        memory::a_budget_covers_a_resource_that_first_comes_in_mid_game,
        memory::a_resource_keeps_its_room_through_a_load,
        memory::a_budget_that_a_system_applies_reaches_the_queues_that_are_in_use,
        memory::the_report_adds_up_to_the_heap_of_the_world,
        memory::whatever_grows_is_named_in_the_report,
        schedules::closures_fill_the_room_that_was_reserved_by_hand,
        schedules::closures_fill_the_room_of_a_budget_that_does_not_declare_them,
        schedules::the_first_use_of_a_closure_costs_the_same_for_one_as_for_many,
        schedules::the_report_covers_the_buffers_of_closures,
        schedules::phases_from_their_first_run,
        schedules::one_schedule_on_worlds_of_different_sizes_with_threads_or_without,
        scratch::lifetimes_from_set_up_or_a_load_end_without_allocating,
        scratch::commands_evict_from_a_pool_that_is_over_its_limit_without_allocating,
        sets::reserved_sets_and_kept_events_from_the_first_frame_with_rollbacks,
        sets::a_budget_covers_sets_and_kept_events,
        sets::a_few_values_and_edges_cost_little_among_many_entities,
        sets::the_report_counts_the_memory_of_sets_and_a_shrink_frees_it,
        soak::memory_stays_flat_through_churn_rollbacks_and_saves,
        tracking::a_budget_covers_rollbacks_digests_watchers_and_observers,
        tracking::stamps_take_little_memory_and_are_in_the_report,
    ];
    let filters: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let (mut passed, mut failed) = (0, 0);
    for (name, test) in tests {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            let ok = std::panic::catch_unwind(test).is_ok();
            println!("test {name} ... {}", if ok { "ok" } else { "FAILED" });
            *(if ok { &mut passed } else { &mut failed }) += 1;
        }
    }
    println!("{passed} passed, {failed} failed");
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
