cmake_minimum_required(VERSION 3.21)
project(pleat VERSION 0.1.0 DESCRIPTION "Rewriting of tensor programs" LANGUAGES CXX)

option(PLEAT_BUILD_EXAMPLES "Build pleat-opt and the other examples" ${PROJECT_IS_TOP_LEVEL})
option(PLEAT_BUILD_TESTS "Build the tests, which need the examples" OFF)
option(PLEAT_BUILD_ONNX_HOST "Build the example that needs ONNX's C++ library" ${PLEAT_BUILD_TESTS})
option(PLEAT_INSTALL "Install the headers, the package files and pleat-opt" ${PROJECT_IS_TOP_LEVEL})
option(PLEAT_NATIVE "Tune the examples and tests for this machine's CPU" OFF)
option(PLEAT_STATIC "Link pleat-opt statically, which shortens its start" OFF)
option(PLEAT_WARNINGS_AS_ERRORS "Fail on a compiler warning in the examples and tests" OFF)

# A parent project may bring its own.
if(NOT TARGET Boost::headers)
  find_package(Boost 1.81 REQUIRED CONFIG)
endif()
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()
# Only pleat/onnx.hpp needs protozero.
find_path(PLEAT_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)

add_library(pleat INTERFACE)
add_library(pleat::pleat ALIAS pleat)
target_compile_features(pleat INTERFACE cxx_std_20)
target_include_directories(pleat INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(pleat INTERFACE Boost::headers Eigen3::Eigen)
if(PLEAT_PROTOZERO_INCLUDE_DIR)
  target_include_directories(pleat SYSTEM INTERFACE $<BUILD_INTERFACE:${PLEAT_PROTOZERO_INCLUDE_DIR}>)
endif()

if(PLEAT_INSTALL)
  include(GNUInstallDirs)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/pleat)
  install(DIRECTORY include/pleat TYPE INCLUDE)
  install(FILES LICENSE README.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  install(TARGETS pleat EXPORT pleat INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT pleat NAMESPACE pleat:: FILE pleat-targets.cmake DESTINATION ${package_dir})

  # Before 1.0, a minor release may change the interface.
  write_basic_package_version_file(pleat-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  file(CONFIGURE OUTPUT pleat-config.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Boost 1.81 CONFIG)
find_dependency(Eigen3 NO_MODULE)
include("${CMAKE_CURRENT_LIST_DIR}/pleat-targets.cmake")
find_path(PLEAT_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
if(PLEAT_PROTOZERO_INCLUDE_DIR)
  set_property(TARGET pleat::pleat APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${PLEAT_PROTOZERO_INCLUDE_DIR}")
endif()
]])
  install(FILES ${PROJECT_BINARY_DIR}/pleat-config.cmake ${PROJECT_BINARY_DIR}/pleat-config-version.cmake
    DESTINATION ${package_dir})

  # The path is relative, so that an unpacked archive works wherever it lies.
  file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(CONFIGURE OUTPUT pleat.pc @ONLY CONTENT [[
includedir=${pcfiledir}/@headers_from_pc@

Name: pleat
Description: @PROJECT_DESCRIPTION@, in C++20
Version: @PROJECT_VERSION@
Requires: eigen3 >= 3.4
Cflags: -I${includedir}
]])
  install(FILES ${PROJECT_BINARY_DIR}/pleat.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

  if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_STRIP_FILES ON)
    include(CPack)
  endif()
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

# It comes after pleat-build-options on the command line.
add_library(pleat-unoptimized INTERFACE)
target_compile_options(pleat-unoptimized INTERFACE -O0)

if(PLEAT_BUILD_TESTS)
  enable_testing()
endif()
add_subdirectory(examples)
if(PLEAT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
