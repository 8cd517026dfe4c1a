#!/usr/bin/env bash
# Installs slotworld outside the checkout, builds Meteors there in Rust, C and C++, and compares the three. The last
# line that it prints is their digest. It needs Rust, CMake, and compilers for C and C++.
#
# With SLOTWORLD_DEBUG=ON the library is not optimised, and builds much sooner.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh

frames=600
languages=(rust c cpp)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
target=${CARGO_TARGET_DIR:-$PWD/target}

from_debian cmake cmake "which builds programs in C and C++"
install_c_library "$scratch/prefix" "$target" -DSLOTWORLD_DEBUG="${SLOTWORLD_DEBUG:-OFF}"
cargo package --quiet --no-verify --allow-dirty --package slotworld --target-dir "$scratch/packed"
tar -xzf "$scratch"/packed/package/slotworld-*.crate -C "$scratch"
cp -r bindings/meteors "$scratch/meteors"
cp Cargo.lock "$scratch/meteors"
cd "$scratch"

sed -i.old "s|\"../..\"|\"$(echo "$scratch"/slotworld-*)\"|" meteors/Cargo.toml
cargo build --quiet --manifest-path meteors/Cargo.toml --target-dir "$target"
cmake -S meteors -B build -DCMAKE_PREFIX_PATH="$scratch/prefix" -DCMAKE_BUILD_TYPE=Release > /dev/null
cmake --build build --parallel > /dev/null
cp "$target/debug/meteors" build/meteors-rust

# same FILE WHAT: fails unless standard input is what the file holds.
same() {
    diff "$1" - > difference || { head -n 5 difference && echo "FAILED: $2"; exit 1; } >&2
}

for language in "${languages[@]}"; do
    "build/meteors-$language" play $frames "$language.sav" "$language.deltas" > "$language.digests"
    same rust.digests "$language has other digests than rust" < "$language.digests"
    same rust.sav "$language has another save than rust" < "$language.sav"
done
[ "$(cut -d ' ' -f 2 rust.digests | sort -u | wc -l)" -eq $frames ] ||
    { echo "FAILED: the game stood still" >&2; exit 1; }
echo "Rust, C and C++ give the same digest in each of $frames frames, and the same save."

tail -n $((frames / 2)) rust.digests > resumed.digests
for reader in "${languages[@]}"; do
    for writer in "${languages[@]}"; do
        "build/meteors-$reader" resume $frames "$writer.sav" |
            same resumed.digests "$reader misread the save of $writer"
        "build/meteors-$reader" follow "$writer.deltas" | same rust.digests "$reader misread the deltas of $writer"
    done
done
echo "Each plays on from the saves of all three, and follows all three by deltas."
tail -n 1 rust.digests | cut -d ' ' -f 2
