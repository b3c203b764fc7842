# The timing loop that kernels.py drives.
add_executable(kernel-benchmark EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/kernels.cpp)
target_link_libraries(kernel-benchmark PRIVATE pleat-operators)
set_target_properties(kernel-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
