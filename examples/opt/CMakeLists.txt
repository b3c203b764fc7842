find_package(CLI11 REQUIRED)

# The tests link this too, so that the operator set is compiled once.
add_library(pleat-operators STATIC network_operators.cpp elementwise_operators.cpp composite_operators.cpp data_operators.cpp
  kernel_operators.cpp)
target_include_directories(pleat-operators PUBLIC .)
target_link_libraries(pleat-operators PUBLIC pleat::pleat pleat-build-options)

add_library(pleat-files STATIC files.cpp)
target_link_libraries(pleat-files PUBLIC pleat::pleat pleat-build-options)

add_executable(pleat-opt check.cpp passes.cpp specialize.cpp main.cpp)
target_link_libraries(pleat-opt PRIVATE pleat-files pleat-operators CLI11::CLI11)
set_target_properties(pleat-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(PLEAT_STATIC)
  target_link_options(pleat-opt PRIVATE -static)
endif()
if(PLEAT_INSTALL)
  install(TARGETS pleat-opt)
endif()
