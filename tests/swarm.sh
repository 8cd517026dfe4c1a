#!/usr/bin/env bash
# Checks the swarm example from outside: determinism, allocations, resuming, bad flags and bad files.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --profile checks --example swarm
swarm=${CARGO_TARGET_DIR:-target}/checks/examples/swarm
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# The value of a key in the last report.
value() {
    sed -n "s/^$1: //p" "$tmp/out" | grep . || fail "the report has no $1"
}

# Plays a game, which must not allocate, and must print nothing but its report into a pipe.
play() {
    echo "swarm $*"
    "$swarm" "$@" >"$tmp/out" 2>"$tmp/err" || fail "$(cat "$tmp/err")"
    [[ ! -s $tmp/err ]] || fail "it wrote to standard error, which is not a terminal"
    ! grep -vE '^[a-z0-9_]+: [0-9a-f.]+$' "$tmp/out" || fail "that line is not 'key: value'"
    [[ $(value allocations) == 0 ]] || fail "$(value allocations) allocations"
    [[ $(value checksum) == "$(value digest)" ]] || fail "the checksum is not the digest"
}

ends_at() {
    [[ $(value checksum) == "$1" ]] || fail "checksum $(value checksum), expected $1"
}

# refuses WORDS FLAGS...: it must exit with 1 and a one-line error that has those words.
refuses() {
    local words=$1 status=0
    shift
    "$swarm" "$@" >"$tmp/out" 2>"$tmp/err" || status=$?
    cat "$tmp/err"
    [[ $status == 1 ]] || fail "swarm $* exited with $status"
    [[ ! -s $tmp/out && $(wc -l <"$tmp/err") -eq 1 ]] || fail "swarm $* did not give a one-line error"
    grep -qF -- "$words" "$tmp/err" || fail "the error does not say '$words'"
}

play --threads 1
cat "$tmp/out"
straight=$(value checksum)
# This is what release 0.1.1 gave.
ends_at 0a81b5914882db1a
(($(value frames) == 600 && $(value bullets) >= 95000 && $(value bullets) <= 100000)) || fail "wrong defaults"
(($(value bullet_hits) > 0 && $(value missile_hits) > 0 && $(value kills) > 0)) || fail "nothing was hit"
for key in frame_median_ms frame_p99_ms frame_worst_ms; do
    value $key >/dev/null
done

for threads in 2 8; do
    play --threads $threads
    ends_at "$straight"
done

play --frames 300 --threads 2 --save "$tmp/half.sav"
half=$(value checksum)
[[ $half != "$straight" ]] || fail "300 frames have the checksum of 600"
play --frames 0 --load "$tmp/half.sav"
ends_at "$half"
for threads in 1 2 8; do
    play --frames 300 --threads $threads --load "$tmp/half.sav"
    ends_at "$straight"
done

for bullets in 0 1 1000 250000; do
    play --bullets $bullets --frames 150 --threads 1
    straight=$(value checksum)
    for first in 0 7; do
        play --bullets $bullets --frames $first --save "$tmp/early.sav"
        play --frames $((150 - first)) --threads 8 --load "$tmp/early.sav"
        ends_at "$straight"
    done
done
play --bullets 5000 --frames 10000 --threads 2

help=$("$swarm" --help)
for flag in --frames --bullets --threads --save --load --help; do
    [[ $help == *$flag* ]] || fail "--help leaves out $flag"
done

refuses "unexpected argument '--fast'" --fast
refuses "a value is required" --frames
refuses --frames --frames many
refuses --frames --frames -1
refuses --threads --threads 0
refuses --bullets --bullets 99999999999999999999
refuses "100000 bullets" --bullets 5 --load "$tmp/half.sav"
refuses "cannot save" --frames 1 --save "$tmp/no/such/folder.sav"

: >"$tmp/empty.sav"
echo "not a save" >"$tmp/text.sav"
head -c 5000 "$tmp/half.sav" >"$tmp/cut.sav"
{ cat "$tmp/half.sav" && echo more; } >"$tmp/long.sav"
cp "$tmp/half.sav" "$tmp/damaged.sav"
printf damage | dd of="$tmp/damaged.sav" bs=1 seek=5000 conv=notrunc 2>/dev/null
mkdir "$tmp/folder.sav"
for name in missing empty text cut long damaged folder; do
    refuses "$name.sav" --load "$tmp/$name.sav"
done

echo "swarm: all checks passed"
