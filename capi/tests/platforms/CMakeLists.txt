# Checks what the package makes of toolchains that are not installed, by setting the variables that they would.
cmake_minimum_required(VERSION 3.21)
project(platforms NONE)

# The last arguments are settings, as NAME=VALUE.
function(expect target static system_library)
    foreach(setting ${ARGN})
        string(REPLACE = ";" setting "${setting}")
        set(${setting})
    endforeach()
    include(../../cmake/RustTarget.cmake)
    include(../../cmake/FramewrightTargets.cmake)
    list(GET Framewright_SYSTEM_LIBRARIES 0 first)
    if(NOT "${rust_target} ${Framewright_STATIC} ${first}" STREQUAL "${target} /${static} ${system_library}")
        message(SEND_ERROR "${ARGN}: ${rust_target} ${Framewright_STATIC} ${Framewright_SYSTEM_LIBRARIES}")
    endif()
endfunction()

set(windows WIN32=1 CMAKE_SYSTEM_NAME=Windows CMAKE_SYSTEM_PROCESSOR=AMD64)
expect(x86_64-pc-windows-msvc framewright_c.lib advapi32 ${windows} MSVC=1 CMAKE_C_COMPILER_ARCHITECTURE_ID=x64)
expect(aarch64-pc-windows-msvc framewright_c.lib advapi32 ${windows} MSVC=1 CMAKE_C_COMPILER_ARCHITECTURE_ID=ARM64)
expect(x86_64-pc-windows-msvc framewright_c.lib advapi32 ${windows} CMAKE_C_SIMULATE_ID=MSVC)
expect(x86_64-pc-windows-gnu libframewright_c.a advapi32 ${windows} MINGW=1 CMAKE_C_COMPILER_ID=GNU)
expect(i686-pc-windows-msvc framewright_c.lib advapi32 ${windows} FRAMEWRIGHT_RUST_TARGET=i686-pc-windows-msvc)
expect(aarch64-apple-darwin libframewright_c.a m APPLE=1 CMAKE_SYSTEM_NAME=Darwin CMAKE_OSX_ARCHITECTURES=arm64)
expect(aarch64-linux-android libframewright_c.a dl
    ANDROID=1 CMAKE_CROSSCOMPILING=1 CMAKE_SYSTEM_NAME=Android CMAKE_SYSTEM_PROCESSOR=aarch64)
