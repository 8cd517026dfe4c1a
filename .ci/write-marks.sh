#!/usr/bin/env bash
# Checks that the model tests notice the loss of any one write mark. See "Write stamps" in docs/architecture.md.
#
# It builds one copy of the library, in which the mark whose number is in SKIPPED_MARK does nothing. The tests must
# pass with no mark skipped, and fail with each. Set PROPTEST_RNG_SEED to try other games than the usual ones.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
scratch=$PWD/target/write-marks

# The model tests that track writes. A mark is tried on them in this order, so the quick and keen ones come first.
tests=(
    marks::each_way_of_writing_a_paged_list_reaches_its_clone
    marks::a_list_that_follows_another_source_forgets_the_stamps_of_the_first
    marks::a_copy_that_panics_is_made_good_by_the_next
    marks::each_way_of_writing_a_run_time_type_is_undone_by_a_restore
    each_way_of_writing_reaches_captures_restores_digests_ticks_and_watchers
    each_small_edit_marks_its_pages
    tracking_writes_changes_no_result
    a_ring_agrees_with_whole_copies
    run_time_components_equal_rust_types
    a_delta_turns_any_state_into_any_other
    a_changed_delta_is_refused_or_gives_a_sound_world
    a_checked_step_equals_an_unchecked_one
)

# A mark is a call of a method that has one of these names, be it in the stamps' own code or in a caller's.
call='(\.|::)mark(_rows|_all|_mut)?\('
# A `Marker` has a method `mark` too, which notes that an entity is in a set and has nothing to do with stamps.
other_call='marker(\([^()]*\))?\.mark\(|\.mark\(entity\)'
# The call with its receiver, which must be on the same line and hold no space.
whole_call="^(.*[ |])([A-Za-z_][^ |]*$call.*)$"

fail() {
    echo "$*" >&2
    exit 1
}

# guard_marks FILE: prints the file with a condition before each mark, and adds their places to `marks`.
guard_marks() {
    local line number=0 is_for_tests=0 in_tests=0
    while IFS= read -r line; do
        number=$((number + 1))
        if ((in_tests)); then
            [[ $line != '}' ]] || in_tests=0
        elif ((is_for_tests)) && [[ $line == mod\ *\{ ]]; then
            in_tests=1
        elif [[ $line =~ $call && ! $line =~ $other_call && ! $line =~ ^\ *// ]]; then
            [[ $line =~ $call.*$call || ! $line =~ $whole_call ]] &&
                fail "$1:$number: put this mark on a line of its own, together with its receiver"
            marks+=("$1:$number")
            # This is still an expression of type `()`, and it can be written without finding the call's end.
            line="${BASH_REMATCH[1]}_ = crate::is_skipped(${#marks[@]}) || () == ${BASH_REMATCH[2]}"
        fi
        [[ $line =~ ^#\[cfg\((all\()?test[,\)] ]] && is_for_tests=1 || is_for_tests=0
        printf '%s\n' "$line"
    done < "$1"
}

# first_failure MARK: prints the first test that fails without that mark, if any does. No mark has the number 0.
first_failure() {
    local test status
    for test in "${tests[@]}"; do
        status=0
        SKIPPED_MARK=$1 PROPTEST_MAX_SHRINK_ITERS=0 RUST_BACKTRACE=0 \
            timeout 900 "$model" --exact "$test" > "$scratch/logs/$1" 2>&1 || status=$?
        case $status in
            0) grep --quiet ' 1 passed' "$scratch/logs/$1" || fail "there is no model test named $test" ;;
            101) echo "$test" && return ;;
            # A test that hangs or is killed has not shown anything.
            *) fail "$test ended with status $status: see $scratch/logs/$1" ;;
        esac
    done
}

# The copy has a target folder of its own, so that no other build can pick up the changed library.
rm -rf "$scratch/tree" "$scratch/logs"
mkdir -p "$scratch/tree" "$scratch/logs"
cp -R Cargo.lock src "$scratch/tree"
library_alone > "$scratch/tree/Cargo.toml"
ln -s "$PWD"/{README.md,benches,docs,examples,tests} "$scratch/tree"

marks=()
mapfile -t files < <(grep -rlE --include='*.rs' "$call" src | LC_ALL=C sort)
for file in "${files[@]}"; do
    guard_marks "$file" > "$scratch/tree/$file"
done
cat >> "$scratch/tree/src/lib.rs" << 'RUST'

fn is_skipped(mark: usize) -> bool {
    static SKIPPED: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    mark == *SKIPPED.get_or_init(|| std::env::var("SKIPPED_MARK").unwrap().parse().unwrap())
}
RUST

cd "$scratch/tree"
model=$(cargo test --quiet --no-run --test model --target-dir "$scratch/target" \
    --message-format json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
# The compiler lists the files that it has read. The others hold only unit tests, so their marks are not the library's.
compiled=$(cat "$scratch"/target/debug/deps/slotworld-*.d)

failed=$(first_failure 0)
[ -z "$failed" ] || fail "$failed fails with every mark in place: see $scratch/logs/0"

total=0 caught=0
for at in "${!marks[@]}"; do
    [[ $compiled == *" ${marks[at]%:*}"* ]] || continue
    total=$((total + 1))
    failed=$(first_failure $((at + 1)))
    if [ "$failed" ]; then
        caught=$((caught + 1))
        printf '%-44s caught by %s\n' "${marks[at]}" "$failed"
    else
        printf '%-44s MISSED\n' "${marks[at]}"
    fi
done
((total > 0)) || fail "found no write marks: the pattern in this script no longer fits the library"
echo "the model tests catch $caught of $total write marks"
((caught == total))
