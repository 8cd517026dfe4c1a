#!/usr/bin/env bash
# Checks the spectate example from outside: digests, a bad network, new saves, deaths and bad flags.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --profile checks --example colony --example spectate
colony=${CARGO_TARGET_DIR:-target}/checks/examples/colony
spectate=${CARGO_TARGET_DIR:-target}/checks/examples/spectate
tmp=$(mktemp -d)
server='' client=''
trap 'kill $server $client 2>/dev/null || true; rm -rf "$tmp"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# The value of a key in the last report.
value() {
    sed -n "s/^$1: //p" "$tmp/out" | grep . || fail "the report has no $1"
}

# The digest of the colony, played by itself with these flags.
alone() {
    "$colony" "$@" | sed -n 's/^digest: //p' | grep . || fail "colony $* gave no digest"
}

# watch DIGEST FLAGS...: both sides must end at that digest, and print nothing but the report.
watch() {
    local digest=$1 side
    shift
    echo "spectate $*"
    "$spectate" "$@" >"$tmp/out" 2>"$tmp/err" || fail "$(cat "$tmp/err")"
    [[ ! -s $tmp/err ]] || fail "it wrote to standard error, which is not a terminal"
    ! grep -vE '^[a-z_]+: [0-9a-f]+$' "$tmp/out" || fail "that line is not 'key: value'"
    for side in server client; do
        [[ $(value ${side}_digest) == "$digest" ]] || fail "the $side did not end at $digest"
    done
}

# holds CONDITION: arithmetic on the keys of the last report must be true. An unknown key is an error.
holds() {
    (
        while IFS=': ' read -r key number; do
            declare "$key=$number"
        done <"$tmp/out"
        (($1))
    ) || fail "'$1' does not hold for: $(xargs <"$tmp/out")"
}

# refuses WORDS FLAGS...: it must exit with 1 and a one-line error that has those words.
refuses() {
    local words=$1 status=0
    shift
    "$spectate" "$@" >"$tmp/out" 2>"$tmp/err" || status=$?
    cat "$tmp/err"
    [[ $status == 1 ]] || fail "spectate $* exited with $status"
    [[ ! -s $tmp/out && $(wc -l <"$tmp/err") -eq 1 ]] || fail "spectate $* did not give a one-line error"
    grep -qF -- "$words" "$tmp/err" || fail "the error does not say '$words'"
}

# Repeats a command until it succeeds, for up to a minute.
soon() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.1
    done
    fail "'$*' never came true"
}

# A process that has ended stays listed until its parent collects it.
has_ended() {
    ! ps -o stat= -p "$1" | grep -qv Z
}

has_client() {
    client=$(pgrep -P "$server")
}

start_endless_game() {
    "$spectate" --tiles 1000 --frames 10000000 --join 0 --threads 1 >"$tmp/out" 2>"$tmp/err" &
    server=$!
    soon has_client
    sleep 0.5
}

watch "$(alone)"
cat "$tmp/out"
holds 'frames == 600 && joined_at == 150 && packets_lost > 0 && packets_reordered > 0'
holds 'deltas_applied > 100 && bases_restored > 0'
holds 'bytes_per_frame > 0 && bytes_per_frame * 20 < joining_save_bytes'

small=(--tiles 20000 --frames 200)
digest=$(alone "${small[@]}")

# Loss and reordering each keep deltas from the client. Acknowledgements are late even without them.
watch "$digest" "${small[@]}" --loss 0 --reorder 0
holds 'packets_lost == 0 && deltas_applied > 140 && bases_restored > 130 && new_saves == 0'
watch "$digest" "${small[@]}" --loss 5 --reorder 0
holds 'packets_lost * 100 > packets_sent * 3 && packets_lost * 100 < packets_sent * 7'
holds 'deltas_applied > 10 && deltas_applied < 100'
watch "$digest" "${small[@]}" --loss 0 --reorder 5
holds 'packets_lost == 0 && packets_reordered * 100 > packets_sent * 3 && deltas_applied < 140'

# Under heavy loss no delta arrives whole, so the client lives on new saves. With a ring that is longer
# than the game there are none, and only the repeats of the last delta can bring it to the end.
watch "$digest" "${small[@]}" --loss 60 --reorder 50
holds 'packets_lost * 2 > packets_sent && new_saves > 0'
for loss in 60 90; do
    watch "$digest" "${small[@]}" --loss $loss --join 170
    holds 'new_saves == 0 && deltas_applied > 0 && deltas_sent > 30'
done

# In a short ring, saves and deltas alternate, and deltas from before a save still arrive after it.
losses=()
for seed in 1 2 3; do
    watch "$digest" "${small[@]}" --ring 7 --loss 4 --reorder 10 --seed $seed --threads $seed
    holds 'new_saves > 0 && deltas_applied > 0 && bases_restored > 0'
    losses+=("$(value packets_lost)")
done
[[ ${losses[*]} != "${losses[0]} ${losses[0]} ${losses[0]}" ]] || fail "--seed changes nothing"
watch "$digest" "${small[@]}" --ring 1 --join 190
holds 'new_saves == 10 && deltas_sent == 0'

watch "$digest" "${small[@]}" --join 0
holds 'joined_at == 0 && deltas_applied > 0'
watch "$digest" "${small[@]}" --join 200
holds 'packets_sent == 0 && bytes_per_frame == 0'
watch "$(alone --tiles 0 --frames 0)" --tiles 0 --frames 0

echo "killing the client"
start_endless_game
kill -KILL "$client"
client=
soon has_ended "$server"
status=0
wait "$server" || status=$?
server=
[[ $status == 1 ]] || fail "the server exited with $status"
grep -F "the client has gone" "$tmp/err" || fail "the server did not say why it ended"

echo "killing the server"
start_endless_game
kill -KILL "$server"
wait "$server" 2>/dev/null || true
server=
soon has_ended "$client"
client=
grep -F "the server" "$tmp/err" || fail "the client did not say why it ended"

numeric=(--frames --tiles --join --loss --reorder --seed --ring --threads --server)
help=$("$spectate" --help)
for flag in "${numeric[@]}" --help; do
    [[ $help == *$flag* ]] || fail "--help leaves out $flag"
done

refuses "unexpected argument '--fast'" --fast
for flag in "${numeric[@]}"; do
    refuses "a value is required" "$flag"
    for number in many -1 5000000000; do
        refuses "$flag" "$flag" $number
    done
done
refuses --loss --loss 100
refuses --reorder --reorder 101
refuses --ring --ring 0
refuses "at most 10," --frames 10 --join 11
refuses "fit in memory" --tiles 2000000 --ring 100
refuses "not flags of this example" --save "$tmp/game.sav"
refuses "not flags of this example" --load "$tmp/game.sav"

echo "spectate: all checks passed"
