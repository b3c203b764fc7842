find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

include(benchmarks/passes.cmake)

# It comes after pleat-build-options on the command line.
add_library(pleat-unoptimized INTERFACE)
target_compile_options(pleat-unoptimized INTERFACE -O0)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE pleat-operators doctest::doctest Threads::Threads)
# The kernels come optimized from pleat-operators; the tests themselves compile faster without.
target_link_libraries(unit-tests PRIVATE pleat-unoptimized)
# Most of a test file's compile time goes to the headers.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  set_target_properties(unit-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
endif()
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND unit-tests)

include(docs.cmake)
