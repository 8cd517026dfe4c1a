cmake_minimum_required(VERSION 3.21)
project(meteors LANGUAGES C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)

find_package(slotworld REQUIRED)

add_executable(meteors-c meteors.c game.c)
target_link_libraries(meteors-c PRIVATE slotworld::slotworld)

add_executable(meteors-cpp meteors.cpp)
target_link_libraries(meteors-cpp PRIVATE slotworld::shared)

find_package(SDL2 QUIET)
if(SDL2_FOUND)
    add_executable(meteors-window window.c game.c)
    target_link_libraries(meteors-window PRIVATE slotworld::slotworld SDL2::SDL2)
else()
    message(STATUS "SDL2 was not found, so meteors-window is left out")
endif()
