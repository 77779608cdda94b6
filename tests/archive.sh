#!/usr/bin/env bash
# Makes the C interface's binary archive from the tree $1 into the folder $2, and uses it as a machine
# without Rust would. It then does the same for Windows, through a cross toolchain. `package.sh` runs this.
set -euo pipefail

source=$1 out=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

step() { echo "package: $*" >&2; }

# Builds the C interface with these CMake settings, and packs it into the folder $1.
pack() {
    cmake -S "$source/capi" -B "$1-build" --log-level=WARNING \
        -DFRAMEWRIGHT_TARGET_DIR="${CARGO_TARGET_DIR:-$work/target}" "${@:2}"
    cmake --build "$1-build"
    cpack --config "$1-build/CPackConfig.cmake" -B "$1" >/dev/null
    # Nothing may lead back to where it was built.
    rm -r "$1-build" "$1/_CPack_Packages"
    mkdir "$1 unpacked" && (cd "$1 unpacked" && cmake -E tar xf ../"$1"/framewright-*)
    if grep -rlF -e "$source" -e "$work" --include='*.cmake' --include='*.pc' "$1 unpacked"; then return 1; fi
}

# Rust's tools are not on this path.
mkdir tools
for tool in /usr/bin/*; do
    [[ $tool =~ /(cargo|rust) ]] || echo "$tool"
done | xargs -d '\n' ln -s -t tools
without_rust() { env -i HOME="$work" PATH="$work/tools" "$@"; }

# Builds the project in the folder $2 of capi against the archive $1.
build_against() {
    local prefix=("$work/$1 unpacked"/*)
    without_rust cmake -S "$source/capi/$2" -B "$1-${2##*/}" --log-level=WARNING -DCMAKE_PREFIX_PATH="${prefix[0]}" "${@:3}"
    without_rust cmake --build "$1-${2##*/}" >/dev/null
}

step "the binary archive serves a machine without Rust"
pack native -DFRAMEWRIGHT_PROFILE="${FRAMEWRIGHT_PROFILE:-release}"
for file in share/doc/Framewright/LICENSE-MIT share/framewright/shaders/framewright.hlsl; do
    test -s "native unpacked"/*/"$file"
done
build_against native tests
without_rust native-tests/c_tests >/dev/null
without_rust native-tests/wrapper
build_against native examples/cpp_host
native-cpp_host/cpp_host frame.ppm
test -s frame.ppm
mkdir -p "$out" && cp native/framewright-* "$out"

step "CMake passes a cross toolchain on to Cargo, and programs for Windows link"
toolchain=(--toolchain "$source/capi/tests/toolchains/x86_64-pc-windows-gnu.cmake")
pack windows "${toolchain[@]}" -DFRAMEWRIGHT_PROFILE=dev -DFRAMEWRIGHT_VULKAN=OFF
build_against windows tests "${toolchain[@]}"
x86_64-w64-mingw32-objdump -p windows-tests/wrapper.exe | grep -F 'DLL Name: framewright_c.dll' >/dev/null

step "the headers compile in any order with Vulkan's and Windows's"
mkdir vulkan-only && ln -s /usr/include/vulkan /usr/include/vk_video vulkan-only
compiles() {
    { printf '#include <%s>\n' "${@:2}" && echo 'FwStatus (*destroy)(FwGpu *) = fw_gpu_destroy;'; } |
        "x86_64-w64-mingw32-g++-posix" -x "$1" -fsyntax-only -Wall -Wextra -Werror -I vulkan-only -I "$source/capi/include" -
}
for language in c:h c++:hpp; do
    ours=framewright_vulkan.${language#*:} vulkan=vulkan/vulkan.h
    for order in "$ours $vulkan windows.h" "$ours windows.h $vulkan" "windows.h $ours $vulkan" \
        "$vulkan $ours windows.h" "$vulkan windows.h ${ours/_vulkan/}" "windows.h $vulkan ${ours/_vulkan/}"; do
        read -ra headers <<<"$order"
        compiles "${language%:*}" "${headers[@]}"
    done
done
step "the archive is $out/$(basename native/framewright-*)"
