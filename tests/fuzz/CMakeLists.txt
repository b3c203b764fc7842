# A project of its own, since everything in it is instrumented. tests/fuzz/run builds it.
cmake_minimum_required(VERSION 3.21)
project(pleat-fuzz LANGUAGES CXX)
add_subdirectory(../.. pleat)

add_compile_options(-march=native -ffp-contract=off -w -D_GLIBCXX_ASSERTIONS
  -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all
  -fsanitize-address-outline-instrumentation -fsanitize-coverage=inline-8bit-counters,pc-table)

file(GLOB operators ../../examples/opt/*_operators.cpp)
set(own targets.cpp onnx_format.cpp text_format.cpp pipeline.cpp)
set_source_files_properties(${operators} PROPERTIES COMPILE_OPTIONS
  -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/uncounted.txt)
# Optimizing the operators too would take far longer to compile than it saves.
set_source_files_properties(${own} PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(libfuzzer.cpp PROPERTIES COMPILE_OPTIONS
  "-O1;-fno-sanitize=all;-fno-sanitize-coverage=inline-8bit-counters,pc-table")
# The linker keeps the first copy of an inline function.
add_executable(fuzz-onnx ${own} ${operators} libfuzzer.cpp)
target_include_directories(fuzz-onnx PRIVATE ../../examples/opt)
target_link_libraries(fuzz-onnx PRIVATE pleat::pleat)
target_link_options(fuzz-onnx PRIVATE -fsanitize=fuzzer,address,undefined)
add_custom_command(TARGET fuzz-onnx POST_BUILD COMMAND ln -f fuzz-onnx fuzz-text COMMAND ln -f fuzz-onnx fuzz-npy)
