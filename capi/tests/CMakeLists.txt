# The C and C++ tests that need no GPU, as a host's project. `./dev package` builds it against each archive.
cmake_minimum_required(VERSION 3.21)
project(framewright_tests LANGUAGES C CXX)

find_package(Framewright 0.1 REQUIRED)
find_package(Threads REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)

file(GLOB sources c/*.c)
add_executable(c_tests ${sources})
target_link_libraries(c_tests PRIVATE Framewright::static Threads::Threads)

file(READ ../../docs/cpp.md manual)
string(REGEX MATCH "// coordinates.hpp.*" recipe "${manual}")
string(REGEX REPLACE "\n```.*" "\n" recipe "${recipe}")
file(WRITE "${PROJECT_BINARY_DIR}/coordinates.hpp" "${recipe}")
add_executable(wrapper wrapper.cpp)
target_include_directories(wrapper PRIVATE "${PROJECT_BINARY_DIR}")
target_link_libraries(wrapper PRIVATE Framewright::shared Threads::Threads)

if(WIN32)
    target_link_options(c_tests PRIVATE -static)
    target_link_options(wrapper PRIVATE -static)
    add_custom_command(TARGET wrapper POST_BUILD
        COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_RUNTIME_DLLS:wrapper> $<TARGET_FILE_DIR:wrapper> COMMAND_EXPAND_LISTS)
endif()
