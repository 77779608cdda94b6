#!/usr/bin/env bash
# Compares the working tree's API with that of each release, and its Rust with its C. `./dev api` runs this.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
crates=(framewright{,-jobs,-shaders,-vulkan})
# rustdoc's format depends on the toolchain, so what one has written is no use to another.
work=$CARGO_TARGET_DIR/api/$(rustc --version | cut -d' ' -f2)
cd "$root"

# Fills the folder $2 with the rustdoc JSON, the C header and the shader includes of the tree $1.
collect() {
    rm -rf "$2" "$2.partial" "$CARGO_TARGET_DIR"/doc/framewright*.json
    mkdir -p "$2.partial"
    RUSTDOC=$here/rustdoc-json.sh RUSTDOCFLAGS='--cap-lints allow' \
        cargo doc -q --locked --no-deps --lib --manifest-path "$1/Cargo.toml" "${crates[@]/#/--package=}"
    mv "$CARGO_TARGET_DIR"/doc/framewright*.json "$2.partial"
    cp "$1"/capi/include/*.h "$1"/shaders/include/* "$2.partial"
    mv "$2.partial" "$2"
}

releases=()
while read -r version commit; do
    [[ $version != \#* && -n $version ]] || continue
    release=$work/$commit/$version
    releases+=("$release")
    [[ ! -d $release ]] || continue
    if ! git cat-file -e "$commit^{commit}"; then
        echo "api: release $version is not in this checkout's history; try git fetch --unshallow" >&2
        exit 3
    fi
    rm -rf "$work/source" && mkdir -p "$work/source"
    git archive "$commit" | tar -xm -C "$work/source"
    # The release shares the working tree's built dependencies. Cargo caches a workspace's own crates
    # for each wrapper, so one that does nothing keeps them apart from the working tree's.
    RUSTC_WORKSPACE_WRAPPER=$(command -v env) collect "$work/source" "$release"
    rm -rf "$work/source"
done <"$here/../releases.txt"

collect "$root" "$work/current"
cp capi/twins.txt "$work/current"
cargo run -q --locked -p framewright-guard --features api -- "$work/current" "${releases[@]}"
