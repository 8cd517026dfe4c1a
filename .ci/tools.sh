# shellcheck shell=bash
# Finds or installs the toolchains that the checks need: through rustup where it can, else conda-forge.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/slotworld-ci

# conda NAME PACKAGE...: prints the bin folder of an environment that has the packages.
conda() {
    local prefix=$tools/$1
    if [ ! -e "$prefix/complete" ]; then
        command -v micromamba > /dev/null || { echo "install rustup or micromamba to get: ${*:2}" >&2; return 1; }
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${@:2}" >&2 || return 1
        touch "$prefix/complete"
    fi
    echo "$prefix/bin"
}

# from_rustup TARGET: installs the target's standard library, unless it is there.
from_rustup() {
    [ -d "$(rustc --print target-libdir --target "$1")" ] || in_turn rustup timeout 120 rustup target add "$1"
}

# with_target TARGET COMMAND...: runs the command with a Rust that can build for the target.
with_target() {
    local bin
    if from_rustup "$1"; then
        "${@:2}"
    elif [ "$1" = wasm32-unknown-unknown ]; then
        bin=$(conda wasm rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0)
        PATH=$bin:$PATH "${@:2}"
    else
        bin=$(conda source rust=1.95.0 rust-src=1.95.0)
        PATH=$bin:$PATH RUSTC_BOOTSTRAP=1 "${@:2}" -Zbuild-std=core,alloc
    fi
}

# with_rust VERSION COMMAND...: runs the command with that release of Rust.
with_rust() {
    local bin
    if command -v micromamba > /dev/null; then
        bin=$(conda "rust-$1" "rust=$1")
        PATH=$bin:$PATH "${@:2}"
    else
        rustup run --install "$1" "${@:2}"
    fi
}

need_node() {
    local bin
    command -v node > /dev/null || { bin=$(conda node nodejs) && PATH=$PATH:$bin; }
}

# in_turn LOCK COMMAND...: runs the command once no other step holds the lock, on systems that have flock.
in_turn() {
    mkdir -p "$tools"
    (
        if command -v flock > /dev/null; then flock 9; fi
        "${@:2}"
    ) 9> "$tools/$1.lock"
}

# from_debian PROGRAM PACKAGE ADVICE [APT_FLAG...]: installs the package, unless the program is there. ADVICE is for
# other systems. A package with no program is known by the absolute path of one of its files.
from_debian() {
    in_turn apt install_from_debian "$@"
}

install_from_debian() {
    local as_root=()
    command -v "$1" > /dev/null && return
    [[ $1 == /* && -e $1 ]] && return
    command -v apt-get > /dev/null || { echo "install $1, $3" >&2; return 1; }
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update --quiet >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes "${@:4}" "$2" >&2
}

# conda-forge has no luacheck, so it comes from Debian's package.
need_luacheck() {
    from_debian luacheck lua-check "for example with: luarocks install luacheck"
}

need_chromium() {
    [ -n "${CHROMIUM:-}" ] || from_debian chromium chromium "or set CHROMIUM to its path" --no-install-recommends
}

# Neither Debian 12 nor conda-forge has it. It only starts other programs, so it need not be optimised.
need_cargo_fuzz() {
    PATH=$PATH:$tools/cargo/bin
    command -v cargo-fuzz > /dev/null ||
        in_turn cargo-fuzz cargo install --quiet --locked --debug --root "$tools/cargo" cargo-fuzz
}

# library_alone: prints the root's manifest without the workspace's other members.
library_alone() {
    sed -E '/^members =/d; /^\[profile\.dev\.package\./,/^$/d' Cargo.toml
}

# install_c_library PREFIX TARGET_DIR [CMAKE_FLAG...]: builds the C library as a user would, and installs it.
install_c_library() {
    cmake -S bindings/c -B "$1.build" -DSLOTWORLD_TARGET_DIR="$2" -DCMAKE_INSTALL_LIBDIR=lib "${@:3}" > /dev/null
    cmake --build "$1.build" >&2
    cmake --install "$1.build" --prefix "$1" > /dev/null
}
