#!/usr/bin/env bash
# Runs the README's example in a new crate outside the checkout: once against the unpacked package,
# and once against this repository's last commit as a git dependency. It then follows the tutorial with that package.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --quiet --no-verify --allow-dirty --target-dir "$scratch/packed"
tar -xzf "$scratch"/packed/package/slotworld-*.crate -C "$scratch"
unpacked=$(echo "$scratch"/slotworld-*)
if [ "$(cat "$scratch"/packed/package/slotworld-*.crate | wc -c)" -gt $((800 * 1024)) ]; then
    echo "the package is a download of more than 800 KB" >&2
    exit 1
fi
if [ "$(find "$unpacked" -mindepth 1 -maxdepth 1 -type d ! -name src ! -name docs)" ]; then
    echo "the package holds a folder other than src and docs" >&2
    exit 1
fi

for source in "path = \"$unpacked\"" "git = \"file://$checkout\", rev = \"$(git rev-parse HEAD)\""; do
    rm -rf "$scratch/game"
    cargo new --quiet --vcs none "$scratch/game"
    printf 'slotworld = { %s }\nserde = { version = "1", features = ["derive"] }\n' "$source" >> "$scratch/game/Cargo.toml"
    awk '/^```$/ && inside { exit } inside; /^```rust$/ { inside = 1 }' README.md > "$scratch/game/src/main.rs"
    (cd "$scratch/game" && cargo run --quiet --target-dir "$scratch/target")
    echo "the README's example runs with ${source%% *}"
done

CARGO_TARGET_DIR=$scratch/target bash tests/tutorial.sh "$unpacked"
