cmake_minimum_required(VERSION 3.21)
project(gl_host LANGUAGES CXX)

find_package(Framewright 0.1 REQUIRED)
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)

add_executable(gl_host main.cpp renderer.cpp)
target_compile_features(gl_host PRIVATE cxx_std_17)
target_link_libraries(gl_host PRIVATE Framewright::shared OpenGL::OpenGL OpenGL::EGL)
