cmake_minimum_required(VERSION 3.21)
project(filter C)

add_library(filter STATIC filter.c)
add_executable(main main.c)
target_link_libraries(main filter)
