#!/usr/bin/env bash
# Meets the last commit as a user would, from outside the checkout. `./dev package` runs this.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Everything is built several times over, so it shares one folder and is not optimised. The folder is
# new each time, since Cargo takes a packaged version never to change.
export CARGO_TARGET_DIR=$work/target CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false
export CARGO_INCREMENTAL=0
crates=(framewright{,-jobs,-shaders,-vulkan,-capi,-viewer})
git clone -q "$root" "$work/source"
url=file://$work/source

step() { echo "package: $*" >&2; }

# Runs the tutorial's program in a new project, whose dependencies on us come on standard input.
first_frame() (
    cargo new -q --vcs none "$work/$1"
    cd "$work/$1"
    cat >>Cargo.toml
    cargo add -q image --no-default-features --features png
    # The later blocks go where the first has its mark. The check after them looks at the cube.
    awk '/^```/ { inside = /^```rust/; blocks += inside; next }
        inside && blocks == 1 && (end || /Each step adds/) { end = end $0 "\n"; next }
        inside
        END { print "let [red, green, _] = image::open(\"still.png\")?.to_rgb8()[(140, 155)].0;"
              print "assert!(red > 150 && green < 100);\n" end }' "$work/source/docs/tutorial.md" >src/main.rs
    cargo run -q | grep -F 'moving.png: the last packet had 68 bytes'
    test -s sparks.png
)

step "each crate packages, with its README and licences"
cd "$work/source"
cargo package -q --locked "${crates[@]/#/--package=}"
version=$(cargo pkgid framewright | sed 's/.*[@#]//')
for crate in "${crates[@]}"; do
    tar -xf "$CARGO_TARGET_DIR/package/$crate-$version.crate" -C "$work"
    test -s "$work/$crate-$version/README.md"
    for licence in LICENSE-*; do cmp "$licence" "$work/$crate-$version/$licence"; done
done

step "a new project draws a frame with the packaged crates"
{
    printf '%s = "%s"\n' framewright "$version" framewright-vulkan "$version"
    echo '[patch.crates-io]'
    for crate in "${crates[@]::4}"; do echo "$crate.path = '$work/$crate-$version'"; done
} | first_frame by-package

step "a new project draws a frame by git URL"
printf '%s.git = "%s"\n' framewright "$url" framewright-vulkan "$url" | first_frame by-git

# Installs the viewer with these arguments, and runs it in an empty folder.
viewer_plays() (
    mkdir "$work/$1" && cd "$work/$1"
    cargo install -q --debug --root "$work/$1-installed" "${@:2}"
    PATH=$work/$1-installed/bin:$PATH
    framewright run --frames 2 --scale 0.1 --size 320x180
    test -s frame.png
    framewright gallery
    diff -r gallery "$work/source/runtime/effects"
    framewright run gallery/explosion.ron --hdr --floor --frames 5 --size 160x90 --png explosion.png
    test -s explosion.png
)

step "the viewer, installed from its package, plays the demo and the gallery"
patches=()
for crate in "${crates[@]::4}"; do patches+=(--config "patch.crates-io.$crate.path='$work/$crate-$version'"); done
viewer_plays viewer-by-package "${patches[@]}" --path "$work/framewright-viewer-$version"

step "so does the viewer that is installed by git URL"
viewer_plays viewer-by-git --locked --git "$url" framewright-viewer

mkdir "$work/server" && cd "$work/server"
step "CMake builds the C interface for a server, as a subdirectory, and its tests pass"
cat >CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.21)
project(server C)
add_subdirectory("$work/source/capi" framewright)
file(GLOB sources "$work/source/capi/tests/c/*.c")
add_executable(server \${sources})
target_link_libraries(server PRIVATE Framewright::shared)
CMAKE
cmake -B build --log-level=WARNING -DFRAMEWRIGHT_VULKAN=OFF -DFRAMEWRIGHT_PROFILE=dev \
    -DFRAMEWRIGHT_TARGET_DIR="$CARGO_TARGET_DIR"
cmake --build build
build/server

step "the same library, built with a folder of effects, runs them through kernels"
mkdir effects && cp "$work/source/runtime/effects/smoke.ron" effects
cat >kernels.c <<'C'
#include <framewright.h>
int main(void) {
    const FwSchedulerDesc threads = fw_default_scheduler_desc();
    const FwWorldDesc settings = fw_default_world_desc();
    FwScheduler *scheduler;
    FwWorld *world;
    FwEffectId effect;
    bool uses_kernels = false;
    return fw_scheduler_create(&threads, &scheduler) || fw_world_create(scheduler, &settings, &world) ||
           fw_effect_load(world, "effects/smoke.ron", &effect) ||
           fw_effect_uses_kernels(world, effect, &uses_kernels) || !uses_kernels;
}
C
printf '%s\n' 'add_executable(kernels kernels.c)' 'target_link_libraries(kernels PRIVATE Framewright::shared)' >>CMakeLists.txt
cmake -B build --log-level=WARNING -DFRAMEWRIGHT_KERNELS="$PWD/effects"
cmake --build build --target kernels
build/kernels

"$work/source/tests/archive.sh" "$work/source" "$root/target/package"
step "all passed"
