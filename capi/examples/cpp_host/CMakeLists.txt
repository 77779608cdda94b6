cmake_minimum_required(VERSION 3.21)
project(cpp_host LANGUAGES CXX)

find_package(Framewright 0.1 REQUIRED)
find_package(Vulkan REQUIRED)

add_executable(cpp_host main.cpp engine.cpp)
target_compile_features(cpp_host PRIVATE cxx_std_17)
target_link_libraries(cpp_host PRIVATE Framewright::static Vulkan::Vulkan)
