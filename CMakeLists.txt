cmake_minimum_required(VERSION 3.21)
project(pleat VERSION 0.1.0 DESCRIPTION "Rewriting of tensor programs" LANGUAGES CXX)

option(PLEAT_BUILD_EXAMPLES "Build pleat-opt and the other examples" ${PROJECT_IS_TOP_LEVEL})
option(PLEAT_BUILD_TESTS "Build the tests, which need the examples" OFF)
option(PLEAT_NATIVE "Tune the examples and tests for this machine's CPU" OFF)
option(PLEAT_STATIC "Link pleat-opt statically, which shortens its start" OFF)
option(PLEAT_WARNINGS_AS_ERRORS "Fail on a compiler warning in the examples and tests" OFF)

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(Eigen3 REQUIRED NO_MODULE)
# Only pleat/onnx.hpp needs protozero.
find_path(PLEAT_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)

add_library(pleat INTERFACE)
add_library(pleat::pleat ALIAS pleat)
target_compile_features(pleat INTERFACE cxx_std_20)
target_include_directories(pleat INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(pleat INTERFACE Boost::headers Eigen3::Eigen)
if(PLEAT_PROTOZERO_INCLUDE_DIR)
  target_include_directories(pleat SYSTEM INTERFACE ${PLEAT_PROTOZERO_INCLUDE_DIR})
endif()

if(NOT PLEAT_BUILD_EXAMPLES AND NOT PLEAT_BUILD_TESTS)
  return()
endif()

if(NOT PLEAT_PROTOZERO_INCLUDE_DIR)
  message(FATAL_ERROR "pleat-opt needs protozero's headers, which were not found")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# -O3 takes longer to compile and runs no faster.
add_library(pleat-build-options INTERFACE)
target_compile_options(pleat-build-options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -ffp-contract=off
  $<$<CONFIG:Release>:-O2>
  $<$<BOOL:${PLEAT_NATIVE}>:-march=native>
  $<$<BOOL:${PLEAT_WARNINGS_AS_ERRORS}>:-Werror>)

add_subdirectory(examples)
if(PLEAT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
