#!/usr/bin/env bash
# Uses the crates beside the library from outside the checkout, each from a package and from the last commit's git URL.
#
# The other routes are in .ci/run: consumer.sh has the library, inspector.sh installs the command from git, and
# bindings/check.sh builds on an installed copy of the C library.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
from_debian cmake cmake "which builds programs in C and C++"

checkout=$PWD commit=$(git rev-parse HEAD) scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$scratch/target

# unpack FOLDER NAME: packages the crate in that folder, and unpacks it as NAME in the scratch folder. It has no lock
# file, since that would need the library to be in a registry.
unpack() {
    cargo package --quiet --no-verify --allow-dirty --exclude-lockfile --manifest-path "$1/Cargo.toml" -p "$2"
    mkdir "$scratch/$2"
    tar -xzf "$CARGO_TARGET_DIR/package/$2"-[0-9]*.crate --strip-components 1 -C "$scratch/$2"
}

# example PAGE LANGUAGE: prints the first such block of a page of the manual, with its hidden lines.
example() {
    awk -v fence="\`\`\`$2" '/^```$/ && inside { exit } inside { sub(/^# /, ""); print } $0 == fence { inside = 1 }' \
        "$checkout/docs/$1.md"
}

unpack . slotworld
unpack inspector slotworld-inspector
unpack bindings/bevy slotworld-bevy
patch=(--config "patch.crates-io.slotworld.path = '$scratch/slotworld'")
cd "$scratch"

cargo install --quiet --debug --root installed --path slotworld-inspector "${patch[@]}"
installed/bin/slotworld info "$checkout/tests/golden/v1-world.sav" > /dev/null
echo "the inspector's command installs from its package"

cargo new --quiet --vcs none game
{ echo '#![allow(dead_code)] fn main() {' && example bevy rust && echo '}'; } > game/src/main.rs
{ grep '^bevy_' "$checkout/bindings/bevy/Cargo.toml" && echo 'serde = { version = "1", features = ["derive"] }'; } |
    cat game/Cargo.toml - > manifest
# Each crate's source is given with NAME in place of its name.
for source in "git = 'file://$checkout', rev = '$commit'" "path = '$scratch/NAME'"; do
    cp manifest game/Cargo.toml
    for crate in slotworld slotworld-bevy; do
        echo "$crate = { ${source/NAME/$crate} }" >> game/Cargo.toml
    done
    cargo run --quiet --manifest-path game/Cargo.toml "${patch[@]}"
    echo "the Bevy page's example runs with ${source%% *}"
done

mkdir host
git clone --quiet "file://$checkout" host/slotworld
example c cmake > host/CMakeLists.txt
example c cpp > host/game.cpp
cmake -S host -B host/build -DSLOTWORLD_DEBUG=ON -DSLOTWORLD_TARGET_DIR="$CARGO_TARGET_DIR" > /dev/null
cmake --build host/build > /dev/null
host/build/game
echo "the C++ page's example runs from a clone"
