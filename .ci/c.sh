#!/usr/bin/env bash
# Checks the code in C and C++: its format, clang-tidy, its tests under sanitizers, and the manual's programs.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh

for tool in cmake pkg-config clang-format clang-tidy; do
    from_debian $tool $tool "which the checks of the C binding need" --no-install-recommends
done
from_debian sdl2-config libsdl2-dev "which comes with SDL2" --no-install-recommends

checkout=$PWD target=${CARGO_TARGET_DIR:-$PWD/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
warnings=(-Wall -Wextra -Wpedantic -Wconversion -Werror)
c=(-std=c99 "${warnings[@]}") cpp=(-std=c++17 "${warnings[@]}")
read -ra sdl <<< "$(sdl2-config --cflags | sed 's/-I/-isystem /g')"

git ls-files -z 'bindings/*.c' 'bindings/*.cpp' 'bindings/*.hpp' bindings/meteors/game.h |
    xargs -0 clang-format --dry-run --Werror
clang-tidy --quiet bindings/meteors/*.c bindings/c/tests/*.c -- "${c[@]}" -Ibindings/c/include "${sdl[@]}"
clang-tidy --quiet bindings/meteors/*.cpp bindings/c/tests/*.cpp -- "${cpp[@]}" -Ibindings/c/include
c++ "${cpp[@]}" -Wshadow -fno-exceptions -fno-rtti -fsyntax-only -x c++ bindings/c/include/slotworld.hpp
for struct in IS_AN_AGGREGATE HAS_A_CONSTRUCTOR; do
    if c++ "${cpp[@]}" -DFORGETS_A_FIELD -D$struct -fsyntax-only -Ibindings/c/include bindings/c/tests/classes.cpp \
        2> "$scratch/refusal" ||
        ! grep -q Forgetful "$scratch/refusal"; then
        echo "FAILED: a declaration that leaves out a field was not refused, with $struct" >&2
        exit 1
    fi
done

# example LANGUAGE NUMBER: prints that block of the manual.
example() {
    awk -v fence="\`\`\`$1" -v wanted="$2" '/^```$/ { inside = 0 } inside; $0 == fence { inside = ++seen == wanted }' \
        "$checkout/docs/c.md"
}

mkdir "$scratch/game"
ln -s "$checkout" "$scratch/game/slotworld"
example cmake 1 > "$scratch/game/CMakeLists.txt"
example cpp 1 > "$scratch/game/game.cpp"
cmake -S "$scratch/game" -B "$scratch/game/build" -DSLOTWORLD_DEBUG=ON -DSLOTWORLD_TARGET_DIR="$target" > /dev/null
cmake --build "$scratch/game/build" > /dev/null
"$scratch/game/build/game"

sanitized=(-g "-fsanitize=address,undefined" -fno-sanitize-recover=all)
cc "${c[@]}" "${sanitized[@]}" -Ibindings/c/include bindings/c/tests/calls.c \
    "$target/debug/libslotworld_c.a" -lm -o "$scratch/calls"
"$scratch/calls"

# The rest takes the shared library, with the inspector, through pkg-config.
install_c_library "$scratch/prefix" "$target" -DSLOTWORLD_DEBUG=ON -DSLOTWORLD_INSPECTOR=ON
read -ra installed <<< "$(PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig pkg-config --cflags --libs slotworld)"
export LD_LIBRARY_PATH=$scratch/prefix/lib
cd "$scratch"
example c 1 > manual.c
example cpp 2 > migration.cpp
example cpp 3 > systems.cpp
for program in "$checkout/bindings/c/tests/calls.c" manual.c; do
    cc "${c[@]}" "${sanitized[@]}" -DHAS_INSPECTOR "$program" "${installed[@]}" -o program
    ./program
done
for program in "$checkout/bindings/c/tests/classes.cpp" migration.cpp systems.cpp; do
    c++ "${cpp[@]}" "${sanitized[@]}" "$program" "${installed[@]}" -o program
    ./program
done
echo "the manual's programs run"
