# shellcheck shell=bash
# Builds for other platforms, and runs their programs on an x86-64 Linux. Source it from the repository's root.
source .ci/tools.sh

# These builds have a profile of their own, so in the usual folder they would crowd the usual ones.
CARGO_TARGET_DIR=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}")/platforms
# Each program runs only briefly, so optimising it would take longer than it saves.
export CARGO_TARGET_DIR CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
package=$CARGO_TARGET_DIR/package

declare -A triples=(
    [native]=x86_64-unknown-linux-gnu
    [wasm32]=wasm32-wasip1
    [aarch64]=aarch64-unknown-linux-gnu
    [powerpc]=powerpc-unknown-linux-gnu
    [windows]=x86_64-pc-windows-gnu
)
declare -A emulators=([aarch64]=qemu-aarch64 [powerpc]=qemu-ppc)

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# choose [PLATFORM...]: sets `platforms` to those, or to all, and installs what they need.
choose() {
    local platform
    platforms=("$@")
    (($#)) || platforms=(wasm32 aarch64 powerpc windows)
    for platform in "${platforms[@]}"; do
        [[ -v triples[$platform] ]] || fail "there is no platform '$platform'; choose from: ${!triples[*]}"
        from_rustup "${triples[$platform]}" || fail "install Rust's standard library for ${triples[$platform]}"
        case $platform in
            wasm32) need_node ;;
            aarch64) need_qemu aarch64 arm64 ;;
            powerpc) need_qemu powerpc powerpc ;;
            windows) need_wine ;;
        esac
    done
    make_package
}

# need_qemu PLATFORM DEBIAN_ARCHITECTURE
need_qemu() {
    from_debian "${emulators[$1]}" qemu-user "which is QEMU's user mode"
    from_debian "$1-linux-gnu-gcc" "gcc-$1-linux-gnu" "which is a cross compiler"
    from_debian "/usr/$1-linux-gnu/lib/libc.so" "libc6-dev-$2-cross" "which is the C library for $1"
    export "CARGO_TARGET_${1^^}_UNKNOWN_LINUX_GNU_LINKER=$1-linux-gnu-gcc"
    # Before GLib 2.76, QEMU can fork while another thread holds the slice allocator's lock, and the child then hangs.
    export G_SLICE=always-malloc
}

need_wine() {
    local folder
    from_debian wine wine "for 64-bit programs"
    from_debian x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64 "which comes with MinGW-w64"
    # Without the overrides, Wine offers to download Mono and Gecko, and adds to the desktop's menus.
    export WINEPREFIX=$tools/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
    mkdir -p "$WINEPREFIX"
    for folder in "$CARGO_TARGET_DIR/${triples[windows]}"/debug/{deps,examples}; do
        mkdir -p "$folder"
        x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -shared -o "$folder/bcryptprimitives.dll" \
            .ci/platforms/random.c -ladvapi32
    done
}

# The library's own package, less three dependencies that nothing here uses. They take long to build, and
# criterion would need a C compiler for WASI. The other versions stay as the lock file has them.
make_package() {
    mkdir -p "$package"
    ln -sfn "$PWD"/{src,tests,examples,benches,docs,README.md} "$package"
    library_alone | sed -E '/^(criterion|ggrs|loom) =/d' > "$package/Cargo.toml"
    cp Cargo.lock "$package"
}

# build FLAGS...: builds for all chosen platforms in one command, which keeps every core busy.
build() {
    local platform targets=()
    for platform in "${platforms[@]}"; do
        targets+=(--target "${triples[$platform]}")
    done
    built=$(cargo build --manifest-path "$package/Cargo.toml" --message-format json-render-diagnostics \
        "${targets[@]}" "$@" | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
}

# run_on PLATFORM NAME ARGUMENTS...: runs an example or a test of the last build. It does not go through
# Cargo, which would pick other features for one platform than for several, and so build everything again.
run_on() {
    local program runner=()
    program=$(grep -E "/${triples[$1]}/debug/[a-z]+/$2[^/]*$" <<< "$built") || fail "$2 was not built for $1"
    case $1 in
        wasm32) runner=(node --no-warnings .ci/platforms/wasi.mjs) ;;
        aarch64 | powerpc)
            runner=(env "QEMU_LD_PREFIX=/usr/$1-linux-gnu" "SLOTWORLD_EMULATOR=${emulators[$1]}" "${emulators[$1]}")
            ;;
        windows) runner=(wine) ;;
    esac
    # A program that hangs must fail the check, and not hold it up for ever.
    timeout --foreground 1800 "${runner[@]}" "$program" "${@:3}"
}
