cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

find_package(pleat ${WANTED} REQUIRED)

add_executable(simplify simplify.cpp)
target_link_libraries(simplify PRIVATE pleat::pleat)
