#!/usr/bin/env bash
# Times a clean release build of an empty crate that depends on each library, with default features.
# Downloads are not timed. Name libraries to build only those: build-time.sh slotworld hecs
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ $# -gt 0 ] || set -- slotworld slotworld-without-serde hecs bevy_ecs

requirement() {
    case $1 in
        slotworld) echo "slotworld = { path = '$root' }" ;;
        slotworld-without-serde) echo "slotworld = { path = '$root', default-features = false, features = ['parallel'] }" ;;
        hecs) echo 'hecs = "=0.11.2"' ;;
        bevy_ecs) echo 'bevy_ecs = "=0.20.1"' ;;
        *) echo "error: there is no library $1; choose from slotworld, slotworld-without-serde, hecs and bevy_ecs" >&2 && return 2 ;;
    esac
}

for library in "$@"; do
    wanted=$(requirement "$library")
    crate=$scratch/$library
    mkdir -p "$crate/src"
    touch "$crate/src/lib.rs"
    printf '[package]\nname = "user"\nedition = "2024"\n[workspace]\n[dependencies]\n%s\n' "$wanted" >"$crate/Cargo.toml"
    cargo fetch --quiet --manifest-path "$crate/Cargo.toml"

    TIMEFORMAT=%1R
    seconds=$({ time RUSTC_WRAPPER='' cargo build --quiet --release --offline \
        --manifest-path "$crate/Cargo.toml" --target-dir "$crate/target" 2>&3; } 3>&2 2>&1)
    printf '%-24s %6s s\n' "$library" "$seconds"
done
