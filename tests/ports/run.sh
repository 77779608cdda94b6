#!/usr/bin/env bash
# Runs the tests as programs of other platforms. `./dev ports` installs the tools, and runs this with
# the names of the ports.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} CARGO_PROFILE_DEV_DEBUG=false
work=$CARGO_TARGET_DIR/ports
mkdir -p "$work"
cd "$root"

step() { echo "ports: $*" >&2; }

# Prints the state hash of each shipped effect, with $1 workers. The other arguments go to Cargo.
state_hashes() {
    cargo run -q --locked -p framewright --example state_hashes "${@:2}" -- "$1" runtime/effects/*.ron | tr -d '\r'
}

has_the_same_hashes() {
    step "$1 gives this machine's state hashes"
    state_hashes "$2" --target "$1" | diff "$work/hashes.txt" -
}

# Runs the tests for the Rust target $1. The other arguments are the command that runs its programs.
run_tests() {
    local target=$1 setting=CARGO_TARGET_${1//-/_} folder=$work/$1
    local toolchain=$root/capi/tests/toolchains/$target.cmake
    export "${setting^^}_RUNNER=${*:2}"
    # CMake gives Cargo the whole path, and Cargo would build everything again for another spelling.
    export "${setting^^}_LINKER=$(command -v "$(sed -n 's/^set(CMAKE_C_COMPILER \(.*\))$/\1/p' "$toolchain")")"
    has_the_same_hashes "$target" 2

    step "the C and C++ tests on $target"
    cmake -S capi -B "$folder/library" --log-level=WARNING --toolchain "$toolchain" --install-prefix "$folder/installed" \
        -DFRAMEWRIGHT_VULKAN=OFF -DFRAMEWRIGHT_PROFILE=dev -DFRAMEWRIGHT_TARGET_DIR="$CARGO_TARGET_DIR"
    cmake --build "$folder/library" --target install >/dev/null
    cmake -S capi/tests -B "$folder/tests" --log-level=WARNING --toolchain "$toolchain" -DCMAKE_PREFIX_PATH="$folder/installed"
    cmake --build "$folder/tests" >/dev/null
    local suffix=
    [[ $target != *-windows-* ]] || suffix=.exe
    (cd "$folder/tests" && "${@:2}" "./c_tests$suffix" >/dev/null && "${@:2}" "./wrapper$suffix")

    step "the tests of the jobs and of the runtime on $target"
    cargo test -q --locked --target "$target" -p framewright-jobs -p framewright --lib --test scheduling
}

port_windows() (
    # With Wine's debugger, a program can exit with success after one of its threads has crashed.
    export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe,winedbg.exe=d'
    # This ends the server of our own prefix, and no other.
    trap 'wineserver -k || true' EXIT
    wine wineboot --init >/dev/null 2>&1
    local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [[ -e $library ]] || x86_64-w64-mingw32-gcc-posix -shared -o "$library" tests/ports/bcryptprimitives.c -ladvapi32
    run_tests x86_64-pc-windows-gnu wine
)

port_arm() (run_tests aarch64-unknown-linux-gnu qemu-aarch64 -L /usr/aarch64-linux-gnu)

# It has no threads, and its panics cannot be caught, so it plays effects and runs no tests. Without SIMD
# instructions the runtime takes far too long to build.
port_wasm() (
    export CARGO_TARGET_WASM32_WASIP1_RUNNER="node --no-warnings tests/ports/wasi.mjs"
    # Without optimisation, a frame needs more than the default stack of 1 MiB.
    export CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS="-Ctarget-feature=+simd128 -Clink-arg=-zstack-size=8388608"
    has_the_same_hashes wasm32-wasip1 0
)

port_check() {
    local target
    for target in x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-linux-android; do
        step "the C interface type-checks for $target"
        cargo check -q --locked --target "$target" -p framewright-capi
    done
}

if [[ $* != check ]]; then
    state_hashes 0 >"$work/hashes.txt"
    cat "$work/hashes.txt"
fi
for port; do "port_$port"; done
step "all passed: $*"
