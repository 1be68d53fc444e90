cmake_minimum_required(VERSION 3.20)
project(neighbour LANGUAGES C)
find_package(inflight REQUIRED)

add_executable(neighbour neighbour.c)
target_link_libraries(neighbour PRIVATE inflight::shared)

add_executable(neighbour_static neighbour.c)
target_link_libraries(neighbour_static PRIVATE inflight::static)

add_executable(launches launches.c)
target_link_libraries(launches PRIVATE inflight::shared)
