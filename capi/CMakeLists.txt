# Builds the C interface with Cargo. Install it and use find_package(Framewright), or take it in with
# add_subdirectory. Either way, link to Framewright::static or Framewright::shared.
cmake_minimum_required(VERSION 3.21)
project(Framewright VERSION 0.1.1 LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(FRAMEWRIGHT_VULKAN "Build the Vulkan backend, which a server does without" ON)
set(FRAMEWRIGHT_KERNELS "" CACHE PATH "A folder of effect files to build kernels for")
set(FRAMEWRIGHT_PROFILE release CACHE STRING "The Cargo profile")
set(FRAMEWRIGHT_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
set(FRAMEWRIGHT_RUST_TARGET "" CACHE STRING "The target triple for Cargo, in place of the one that the toolchain implies")
set(FRAMEWRIGHT_PREBUILT "" CACHE PATH "A folder with both libraries, to use in place of running Cargo")

set(Framewright_INCLUDE_DIR "${PROJECT_SOURCE_DIR}/include")
set(Framewright_SHADER_DIR "${PROJECT_SOURCE_DIR}/../shaders/include" CACHE INTERNAL "")
include(cmake/RustTarget.cmake)
if(FRAMEWRIGHT_PREBUILT AND FRAMEWRIGHT_KERNELS)
    message(FATAL_ERROR "FRAMEWRIGHT_KERNELS cannot add kernels to the libraries of FRAMEWRIGHT_PREBUILT")
elseif(FRAMEWRIGHT_PREBUILT)
    set(Framewright_LIBRARY_DIR "${FRAMEWRIGHT_PREBUILT}")
else()
    string(REGEX REPLACE "^dev$" debug folder "${FRAMEWRIGHT_PROFILE}")
    cmake_path(APPEND FRAMEWRIGHT_TARGET_DIR ${rust_target} "${folder}" OUTPUT_VARIABLE Framewright_LIBRARY_DIR)
endif()
set(Framewright_DLL_DIR "${Framewright_LIBRARY_DIR}")
include(cmake/FramewrightTargets.cmake)

if(NOT FRAMEWRIGHT_PREBUILT)
    find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
    if(NOT FRAMEWRIGHT_VULKAN)
        set(features --no-default-features)
    endif()
    if(FRAMEWRIGHT_KERNELS)
        list(APPEND features --features kernels)
    endif()
    # Cargo knows what is out of date, so this always runs.
    add_custom_target(framewright_cargo ALL
        COMMAND "${CMAKE_COMMAND}" -E env "FRAMEWRIGHT_KERNELS=${FRAMEWRIGHT_KERNELS}" ${rust_environment}
            "${CARGO}" build --profile ${FRAMEWRIGHT_PROFILE} --target-dir "${FRAMEWRIGHT_TARGET_DIR}" ${features}
            ${rust_arguments}
        WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
        BYPRODUCTS "${Framewright_STATIC}" "${Framewright_SHARED}" ${Framewright_IMPORT}
        USES_TERMINAL VERBATIM)
    add_dependencies(Framewright::static framewright_cargo)
    add_dependencies(Framewright::shared framewright_cargo)
endif()

# What is installed finds the rest by relative paths, so the folder can be moved.
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Framewright")
set(shader_dir "${CMAKE_INSTALL_DATADIR}/framewright/shaders")
configure_package_config_file(cmake/FramewrightConfig.cmake.in FramewrightConfig.cmake
    INSTALL_DESTINATION "${package_dir}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR shader_dir)
write_basic_package_version_file(FramewrightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM Framewright_SYSTEM_LIBRARIES PREPEND -l OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)
configure_file(cmake/framewright.pc.in framewright.pc @ONLY)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES "${Framewright_STATIC}" ${Framewright_IMPORT} TYPE LIB)
install(PROGRAMS "${Framewright_SHARED}" DESTINATION "$<IF:$<BOOL:${WIN32}>,${CMAKE_INSTALL_BINDIR},${CMAKE_INSTALL_LIBDIR}>")
install(DIRECTORY "${Framewright_SHADER_DIR}/" DESTINATION "${shader_dir}" OPTIONAL)
install(FILES "${PROJECT_BINARY_DIR}/framewright.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES cmake/FramewrightTargets.cmake
    "${PROJECT_BINARY_DIR}/FramewrightConfig.cmake" "${PROJECT_BINARY_DIR}/FramewrightConfigVersion.cmake"
    DESTINATION "${package_dir}")
# In a checkout this folder's licences are links, which Git on Windows writes as files with a path in them.
find_path(Framewright_LICENSE_DIR LICENSE-MIT PATHS "${PROJECT_SOURCE_DIR}/.." "${PROJECT_SOURCE_DIR}"
    NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
install(FILES README.md "${Framewright_LICENSE_DIR}/LICENSE-APACHE" "${Framewright_LICENSE_DIR}/LICENSE-MIT" TYPE DOC)

# `cpack` in the build folder makes an archive of what is installed. A host's own packing is left alone.
if(PROJECT_IS_TOP_LEVEL)
    if(rust_target)
        set(platform "${rust_target}")
    else()
        string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}-${CMAKE_SYSTEM_NAME}" platform)
    endif()
    set(CPACK_PACKAGE_FILE_NAME "framewright-${PROJECT_VERSION}-${platform}")
    if(WIN32)
        set(CPACK_GENERATOR ZIP)
    else()
        set(CPACK_GENERATOR TGZ)
    endif()
    include(CPack)
endif()
