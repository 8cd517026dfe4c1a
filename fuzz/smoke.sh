#!/bin/sh
# Runs fuzz targets for SECONDS each, from the committed corpus and under a memory cap.
# The targets of the users' template are called template/play and template/load.
# New inputs go to a temporary folder. A failing input stays in the crate's artifacts/.
# The targets that play scripts run twice as fast with FUZZ_FLAGS=--no-trace-compares, which takes a build of its own.
# FUZZ_SANITIZER=address is for c_calls, the one target with unsafe code. On stable Rust it needs RUSTC_BOOTSTRAP=1.
# Needs `cargo install cargo-fuzz`, and works on stable Rust.
set -eu

case ${1:-} in
'' | 0* | *[!0-9]*)
    echo "usage: fuzz/smoke.sh SECONDS [TARGET...]" >&2
    exit 2
    ;;
esac
seconds=$1
shift

cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
targets=${*:-$(cargo fuzz list; cargo fuzz list --fuzz-dir fuzz/template | sed 's|^|template/|')}

# A sanitizer keeps freed memory for a while, and has its own tables.
megabytes=${FUZZ_SANITIZER:+2048}

for target in $targets; do
    crate=$(dirname "fuzz/$target") name=$(basename "$target")
    mkdir -p "$scratch/$target" "$crate/corpus/$name"
    # libFuzzer writes only to the first folder. Its entropic choice of inputs would take longer than running them.
    if cargo fuzz run -s "${FUZZ_SANITIZER:-none}" ${FUZZ_FLAGS:+"$FUZZ_FLAGS"} --fuzz-dir "$crate" "$name" "$scratch/$target" "$crate/corpus/$name" -- \
        -max_total_time="$seconds" -entropic=0 -rss_limit_mb="${megabytes:-512}" -timeout=20 -max_len=4096 >"$scratch/log" 2>&1; then
        echo "$target: $(grep DONE "$scratch/log")"
    else
        tail -n 80 "$scratch/log" >&2
        echo "$target: FAILED" >&2
        exit 1
    fi
done
