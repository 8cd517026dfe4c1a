# shellcheck shell=bash
# Declares and runs the steps of .ci/run and of .ci/release.
#
# A lane runs its steps in order, and lanes run side by side. All but `main` have the lowest priority, so they take only
# the time that it leaves. Cargo locks a build folder, so they need folders of their own.

# Nothing here is debugged or built twice, so debug information and incremental builds would only cost time.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false

script=.ci/$(basename "$0")
names=() lanes=() purposes=()

# step LANE NAME PURPOSE: declares the step that the function step_NAME carries out, with `_` for each `-`.
step() {
    lanes+=("$1") names+=("$2") purposes+=("$3")
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

list_steps() {
    local at
    for at in "${!names[@]}"; do
        printf '  %-12s %s\n' "${names[at]}" "${purposes[at]}"
    done
}

# timed NAME: runs one step in a shell of its own, so that what it exports does not reach the next.
timed() {
    local TIMEFORMAT="== $1 took %0R s, and %0U + %0S s of CPU"
    printf '\n== %s\n' "$1"
    time ("step_${1//-/_}")
}

# run_lane LANE: goes on after a failure, so that one run finds them all. Each step is a new process, since the shell
# ignores `set -e` in a function whose status is tested.
run_lane() {
    local at name
    for at in "${!names[@]}"; do
        [[ ${lanes[at]} == "$1" ]] || continue
        name=${names[at]}
        if [[ $1 == main ]]; then
            bash "$script" "$name" 2>&1 | tee "$logs/$name" || continue
        else
            nice -n 19 bash "$script" "$name" > "$logs/$name" 2>&1 || continue
        fi
        touch "$logs/$name.passed"
    done
}

run_all() {
    local lock lane at name failed=()
    logs=$(mktemp -d)
    trap 'rm -rf "$logs"' EXIT
    # Cargo downloads under a lock, which a lane of low priority would hold for long.
    for lock in $(git ls-files '*Cargo.lock'); do
        cargo fetch --quiet --locked --manifest-path "${lock%.lock}.toml"
    done
    # Two lanes need it, and must not install it at once.
    need_node

    for lane in $(printf '%s\n' "${lanes[@]}" | sort -u | grep -vx main); do
        # A script's background jobs would otherwise outlive Ctrl+C.
        (trap - INT QUIT && run_lane "$lane") &
    done
    run_lane main
    wait

    for at in "${!names[@]}"; do
        [[ ${lanes[at]} == main ]] || cat "$logs/${names[at]}"
    done
    printf '\n== summary\n'
    for name in "${names[@]}"; do
        if [[ -e $logs/$name.passed ]]; then
            tail -n 1 "$logs/$name"
        else
            echo "== $name FAILED"
            failed+=("$name")
        fi
    done
    ((${#failed[@]} == 0)) || fail "run these again with: bash $script ${failed[*]}"
    echo "== all checks passed in $SECONDS s"
}

# run_steps [NAME...]
run_steps() {
    local name
    for name in "$@"; do
        if ! printf '%s\n' "${names[@]}" | grep -xF -- "$name" > /dev/null; then
            { echo "there is no step '$name'; choose from:" && list_steps; } >&2
            exit 2
        fi
    done
    (($#)) || run_all
    for name in "$@"; do
        timed "$name"
    done
}
