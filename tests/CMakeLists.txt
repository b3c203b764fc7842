find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

include(benchmarks/host.cmake)
include(benchmarks/loop_kernels.cmake)
include(benchmarks/passes.cmake)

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

# The interpreter as a command, for tests/oracle.
add_executable(interpret oracle/interpret.cpp)
target_link_libraries(interpret PRIVATE pleat-files pleat-operators)
set_target_properties(interpret PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(benchmarks/kernels.cmake)
include(docs.cmake)
add_test(NAME readme-picture COMMAND ${PROJECT_SOURCE_DIR}/examples/picture/draw $<TARGET_FILE:pleat-opt> --check)
