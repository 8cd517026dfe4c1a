#!/usr/bin/env bash
# Plays the swarm and the colony on other platforms. Checksums, digests and saves must be the native ones.
# Usage: games.sh [wasm32 | aarch64 | powerpc | windows]...
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/platforms/targets.sh

choose "$@"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
build --target "${triples[native]}" --example swarm --example colony

# play PLATFORM GAME SAVE FLAGS...: saves under that name, and prints the checksum and the digest.
play() {
    local platform=$1 game=$2 threads=3 report key
    # WASI has no threads, and the native game is the plain one that the others are measured by.
    [[ $platform != wasm32 && $platform != native ]] || threads=1
    report=$(run_on "$platform" "$game" --threads $threads --save "$scratch/$3.sav" "${@:4}") ||
        fail "$game did not finish on $platform"
    for key in checksum digest; do
        grep -xE "$key: [0-9a-f]{16}" <<< "$report" || fail "$game printed no $key on $platform"
    done | paste -sd ' '
}

# agrees PLATFORM GAME STAGE EXPECTED FLAGS...: it must end as the native game did at that stage.
agrees() {
    local state
    state=$(play "$1" "$2" "$1-$2-$3" "${@:5}")
    echo "$state  $2, $3, $1"
    [[ $state == "$4" ]] || fail "$2 ends otherwise on $1 than natively"
    cmp "$scratch/native-$2-$3.sav" "$scratch/$1-$2-$3.sav" || fail "$2 writes another save on $1 than natively"
}

# compare GAME FRAMES MORE_FRAMES FLAGS...: each platform plays from the start, and then from the native save.
compare() {
    local game=$1 frames=$2 more=$3 flags=("${@:4}") started resumed platform
    started=$(play native "$game" "native-$game-started" --frames "$frames" "${flags[@]}")
    echo "$started  $game, started, native"
    # This game never stops, so a load that loses the same thing on every platform is found too.
    resumed=$(play native "$game" "native-$game-resumed" --frames $((frames + more)) "${flags[@]}")
    echo "$resumed  $game, played on, native"
    [[ $started != "$resumed" ]] || fail "$game stands still"
    for platform in "${platforms[@]}"; do
        agrees "$platform" "$game" started "$started" --frames "$frames" "${flags[@]}"
        agrees "$platform" "$game" resumed "$resumed" --frames "$more" "${flags[@]}" \
            --load "$scratch/native-$game-started.sav"
    done
}

compare swarm 300 60 --bullets 5000
compare colony 200 30 --tiles 5000 --rollback 2

echo "games: all checks passed"
