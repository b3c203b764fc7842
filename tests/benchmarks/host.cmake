# Times the host adapters.
add_executable(host-benchmark EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/host.cpp)
target_link_libraries(host-benchmark PRIVATE pleat::pleat pleat-build-options)
set_target_properties(host-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
