# shellcheck shell=bash disable=SC2154
# Runs the steps that .ci/run declares in `names`, `lanes` and `purposes`.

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
            bash .ci/run "$name" 2>&1 | tee "$logs/$name" || continue
        else
            nice -n 19 bash .ci/run "$name" > "$logs/$name" 2>&1 || continue
        fi
        touch "$logs/$name.passed"
    done
}

run_all() {
    local lane at name failed=()
    logs=$(mktemp -d)
    trap 'rm -rf "$logs"' EXIT
    # Cargo downloads under a lock, which a lane of low priority would hold for long.
    for package in . "${apart[@]}"; do
        cargo fetch --quiet --locked --manifest-path "$package/Cargo.toml"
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
    ((${#failed[@]} == 0)) || fail "run these again with: bash .ci/run ${failed[*]}"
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
