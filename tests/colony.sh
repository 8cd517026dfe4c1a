#!/usr/bin/env bash
# Checks the colony example from outside: determinism, allocations, liveliness, autosaves and bad flags.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --profile checks --example colony
colony=${CARGO_TARGET_DIR:-target}/checks/examples/colony
tmp=$(mktemp -d)
running=
trap '[[ -z $running ]] || kill "$running"; rm -rf "$tmp"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# The value of a key in the last report.
value() {
    sed -n "s/^$1: //p" "$tmp/out" | grep . || fail "the report has no $1"
}

# Plays a game, which must print nothing but its report into a pipe, and may allocate only to save.
play() {
    echo "colony $*"
    "$colony" "$@" >"$tmp/out" 2>"$tmp/err" || fail "$(cat "$tmp/err")"
    [[ ! -s $tmp/err ]] || fail "it wrote to standard error, which is not a terminal"
    ! grep -vE '^[a-z0-9_]+: [0-9a-f.]+$' "$tmp/out" || fail "that line is not 'key: value'"
    [[ " $* " == *" --save "* || $(value allocations) == 0 ]] || fail "$(value allocations) allocations"
    [[ $(value checksum) == "$(value digest)" ]] || fail "the checksum is not the digest"
}

state() {
    value digest
}

ends_at() {
    [[ $(state) == "$1" ]] || fail "digest $(state), expected $1"
}

# refuses WORDS FLAGS...: it must exit with 1 and a one-line error that has those words.
refuses() {
    local words=$1 status=0
    shift
    "$colony" "$@" >"$tmp/out" 2>"$tmp/err" || status=$?
    cat "$tmp/err"
    [[ $status == 1 ]] || fail "colony $* exited with $status"
    [[ ! -s $tmp/out && $(wc -l <"$tmp/err") -eq 1 ]] || fail "colony $* did not give a one-line error"
    grep -qF -- "$words" "$tmp/err" || fail "the error does not say '$words'"
}

play
cat "$tmp/out"
# This is what release 0.1.1 gave.
ends_at 199901887651cba7
(($(value frames) == 600 && $(value entities) > 190000)) || fail "wrong defaults"
for key in frame_median_ms frame_p99_ms frame_worst_ms; do
    value $key >/dev/null
done

play --tiles 20000 --frames 320 --threads 1
straight=$(state)
for flags in "--threads 8" "--rollback 1 --threads 2" "--rollback 7 --threads 1" "--rollback 7 --threads 8"; do
    # shellcheck disable=SC2086 # Each item is several flags.
    play --tiles 20000 --frames 320 $flags
    ends_at "$straight"
done

# The last autosave holds the last frame, and the game goes on from one as if it had never stopped.
play --tiles 20000 --frames 320 --rollback 3 --save "$tmp/end.sav"
ends_at "$straight"
play --frames 0 --load "$tmp/end.sav"
ends_at "$straight"
for first in 0 150; do
    play --tiles 20000 --frames $first --save "$tmp/early.sav"
    [[ $(state) != "$straight" ]] || fail "$first frames end like 320"
    play --frames $((320 - first)) --rollback 4 --load "$tmp/early.sav"
    ends_at "$straight"
done

# A game that is killed leaves an autosave from the middle of play, which is just as sound.
"$colony" --tiles 20000 --frames 10000000 --rollback 2 --threads 1 --save "$tmp/killed.sav" >/dev/null &
running=$!
for _ in {1..300}; do
    sleep 0.2
    "$colony" --frames 0 --load "$tmp/killed.sav" 2>/dev/null | grep '^tick: [1-9]' && break
done
kill "$running"
wait "$running" || true
running=
play --frames 0 --load "$tmp/killed.sav"
tick=$(value tick) saved=$(state)
((tick > 0 && tick % 300 == 0)) || fail "the autosave is of tick $tick"
play --tiles 20000 --frames "$tick"
ends_at "$saved"

for tiles in 0 1 1001 300000; do
    play --tiles $tiles --frames 30 --threads 1
    straight=$(state)
    for rollback in 7 1000; do
        play --tiles $tiles --frames 30 --rollback $rollback --threads 2
        ends_at "$straight"
    done
done
play --frames 0 --rollback 7

# Ten seconds of two million entities are rewound and replayed, with a ring of at most twice the world's memory.
play --tiles 2000000
straight=$(state)
play --tiles 2000000 --rewind 600
ends_at "$straight"
(($(value rewound) == 600)) || fail "it went back only $(value rewound) frames"
(($(value ring_bytes) <= 2 * $(value world_bytes))) || fail "the ring takes $(value ring_bytes) bytes"
play --tiles 1001 --frames 50 --rollback 3 --rewind 1000
(($(value rewound) == 50)) || fail "a short game went back $(value rewound) frames"

# Late in a long game, everything still happens, and the world has neither emptied nor swollen.
deeds=(planted felled built smashed hits deaths)
declare -A before
play --tiles 20000 --frames 9700 --save "$tmp/late.sav"
for deed in "${deeds[@]}"; do
    before[$deed]=$(value "$deed")
done
play --frames 300 --rollback 2 --load "$tmp/late.sav"
late=$(state)
for deed in "${deeds[@]}"; do
    (($(value "$deed") > before[$deed] + 100)) || fail "'$deed' has all but stopped"
done
for key in trees walls logs arrows carried burning tired; do
    (($(value $key) > 0)) || fail "there are no $key"
done
(($(value units) == 2000 && $(value entities) > 10000 && $(value entities) < 30000)) || fail "out of balance"
play --tiles 20000 --frames 10000
ends_at "$late"

help=$("$colony" --help)
for flag in --frames --tiles --rollback --rewind --threads --save --load --help; do
    [[ $help == *$flag* ]] || fail "--help leaves out $flag"
done

refuses "unexpected argument '--fast'" --fast
for flag in --frames --tiles --rollback --rewind --threads; do
    refuses "a value is required" $flag
    for number in many -1 4000000000 99999999999999999999; do
        refuses $flag $flag $number
    done
done
refuses "a value is required" --save
refuses --threads --threads 0
refuses "fit in memory" --tiles 300000 --rollback 600
refuses "20000 tiles" --tiles 5 --load "$tmp/end.sav"
refuses "cannot save" --tiles 0 --save "$tmp/no/such/folder.sav"
refuses "cannot save" --tiles 0 --save "$tmp"
head -c 5000 "$tmp/end.sav" >"$tmp/cut.sav"
for name in missing cut; do
    refuses "$name.sav" --load "$tmp/$name.sav"
done

echo "colony: all checks passed"
