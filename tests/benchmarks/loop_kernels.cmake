# Times loop kernels, alone and for loop_folding.py.
add_executable(loop-benchmark EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/loop_kernels.cpp)
target_link_libraries(loop-benchmark PRIVATE pleat::pleat pleat-build-options)
set_target_properties(loop-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
