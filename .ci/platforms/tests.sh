#!/usr/bin/env bash
# Runs the tests of saves, which open every golden file, and the frozen game on other platforms.
# Usage: tests.sh [wasm32 | aarch64 | powerpc | windows]...
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/platforms/targets.sh

# A failed test ends the whole program on WASI, so these cannot even be tried there.
not_on_wasm32=(
    # It has no threads.
    autosave::
    deltas::a_chain_of_a_million_comes_and_goes_on_a_small_stack
    files::a_checkpoint_saves_on_another_thread_while_the_game_goes_on
    files::savers_in_one_folder_do_not_disturb_each_other
    text_formats::a_value_comes_back_from_every_depth_that_a_load_allows
    # A panic does not unwind.
    deltas::a_panic_anywhere_in_a_users_code_leaves_the_old_state_or_the_new
    lifecycle::a_reader_of_a_type_that_does_not_report_is_refused
    prefabs::a_panic_in_a_clone_leaves_no_part_of_the_prefab
    run_time_world::a_system_that_fails_or_panics_gives_back_what_it_has_borrowed
    # It cannot start a process.
    files::a_kill_at_any_moment_leaves_a_whole_save
    # It can neither set a file's permissions nor lock a file.
    files::a_read_only_save_is_refused_and_stands
    files::a_save_removes_abandoned_temporary_files_and_no_others
)

# These are the reason for this check, so it fails if a platform runs no test of one of them.
required=(golden:: format_2:: sets:: digest:: delta_format:: adopt:: tagged_format:: text_formats::the_golden files::)

choose "$@"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
build --test snapshot --test frozen --test released

# passes PLATFORM PROGRAM FLAGS...: runs the tests, and leaves their report in the scratch folder.
passes() {
    printf '\n-- %s on %s\n' "$2" "$1"
    run_on "$1" "$2" --format pretty --color never "${@:3}" | tee "$scratch/report" ||
        fail "$2 fails on $1"
    grep -q '^test result: ok\. [1-9]' "$scratch/report" || fail "no test of $2 ran on $1"
}

# ran FILTER...: each must match a test in the last report.
ran() {
    local filter
    for filter in "$@"; do
        grep -q "^test $filter" "$scratch/report" || fail "no test that ran matches $filter"
    done
}

for platform in "${platforms[@]}"; do
    case $platform in
        wasm32)
            names=$(run_on wasm32 snapshot --list)
            for filter in "${not_on_wasm32[@]}"; do
                grep -q "^$filter" <<< "$names" || fail "there is no $filter to skip"
            done
            # With one thread every test is alone, so those that count allocations need no process of their own.
            SLOTWORLD_ALONE=1 passes wasm32 snapshot --nocapture "${not_on_wasm32[@]/#/--skip=}"
            ;;
        # Its words and byte order are the native ones, so the other tests would not repay their emulation.
        aarch64) passes aarch64 snapshot "${required[@]}" autosave:: ;;
        *) passes "$platform" snapshot ;;
    esac
    [[ $platform == wasm32 ]] || ran autosave::
    ran "${required[@]}"
    passes "$platform" frozen
    passes "$platform" released
done

echo "tests: all checks passed"
