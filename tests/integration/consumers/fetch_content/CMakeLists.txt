cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(pleat GIT_REPOSITORY ${URL} GIT_TAG release)
FetchContent_MakeAvailable(pleat)

add_executable(simplify simplify.cpp)
target_link_libraries(simplify PRIVATE pleat::pleat)
