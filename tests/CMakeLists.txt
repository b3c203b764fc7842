find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE pleat-operators doctest::doctest Threads::Threads)
# The kernels come optimized from pleat-operators; the tests themselves compile faster without.
set_source_files_properties(${unit_sources} PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME unit COMMAND unit-tests)

# The interpreter as a command, for tests/oracle.
add_executable(interpret oracle/interpret.cpp)
target_link_libraries(interpret PRIVATE pleat-files pleat-operators)
set_target_properties(interpret PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(benchmarks/kernels.cmake)
