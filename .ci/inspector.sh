#!/usr/bin/env bash
# The inspector's tests, its page in Chromium, and installing its command from this repository's last commit.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
cd inspector

# This also builds the command and the game that the browser tests run.
cargo test --locked

need_node
npm ci --no-audit --no-fund --ignore-scripts
npm run --silent lint
need_chromium
npm test --silent

# A debug build in the same target folder reuses the dependencies that the tests have built. Cargo would also take the
# library of an earlier commit for this one's, so that goes first.
grep -lsF "git/checkouts" "$CARGO_TARGET_DIR"/debug/deps/slotworld*.d | sed 's/.*-\([0-9a-f]*\)\.d$/\1/' |
    while read -r hash; do rm -rf "$CARGO_TARGET_DIR"/debug/.fingerprint/slotworld*-"$hash"; done || true
cargo install --quiet --locked --debug --target-dir "$CARGO_TARGET_DIR" --root "$scratch" \
    --git "file://$checkout" --rev "$(git rev-parse HEAD)" slotworld-inspector
save=$checkout/tests/golden/v1-world.sav
"$scratch/bin/slotworld" json "$save" > "$scratch/world.json"
"$scratch/bin/slotworld" pack "$scratch/world.json" --like "$save" -o "$scratch/world.sav"
# The packed save has a later format than the golden one, so their bytes differ.
"$scratch/bin/slotworld" diff "$save" "$scratch/world.sav"
"$scratch/bin/slotworld" json "$scratch/world.sav" | cmp - "$scratch/world.json"
echo "the installed command works"
