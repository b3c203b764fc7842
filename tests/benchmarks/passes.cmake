# The program that passes.py and analyses.py drive.
add_executable(pass-benchmark EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/passes.cpp)
target_link_libraries(pass-benchmark PRIVATE pleat-operators)
set_target_properties(pass-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The program that speed.py drives.
add_executable(entry-point-benchmark EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/entry_points.cpp)
target_link_libraries(entry-point-benchmark PRIVATE pleat-operators)
set_target_properties(entry-point-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
