add_subdirectory(opt)

add_executable(loop-kernels-example loop_kernels.cpp)
target_link_libraries(loop-kernels-example PRIVATE pleat-operators)
