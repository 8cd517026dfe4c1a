# Builds slotworld's C libraries with Cargo, and installs them with their headers. It also works with add_subdirectory.
cmake_minimum_required(VERSION 3.21)
file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(slotworld VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(SLOTWORLD_INSPECTOR "Include the inspector, which shows a running game in the browser" OFF)
option(SLOTWORLD_DEBUG "Build the library itself unoptimised, which is too slow to play with" OFF)
set(SLOTWORLD_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "The folder in which Cargo builds")
set(SLOTWORLD_RUST_TARGET "" CACHE STRING "Rust's name for the platform, if it is not this machine's")

find_program(SLOTWORLD_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin")
if(NOT SLOTWORLD_CARGO)
    message(FATAL_ERROR "slotworld is built with Rust 1.89 or later, and `cargo` was not found. Install it with rustup.")
elseif(CMAKE_CROSSCOMPILING AND NOT SLOTWORLD_RUST_TARGET)
    message(FATAL_ERROR "To cross-compile slotworld, set SLOTWORLD_RUST_TARGET to Rust's name for the platform.")
endif()

include(cmake/slotworld-targets.cmake)

set(flags --locked --lib --crate-type staticlib,cdylib --target-dir "${SLOTWORLD_TARGET_DIR}")
set(built "${SLOTWORLD_TARGET_DIR}")
if(SLOTWORLD_RUST_TARGET)
    list(APPEND flags --target "${SLOTWORLD_RUST_TARGET}")
    string(APPEND built "/${SLOTWORLD_RUST_TARGET}")
endif()
if(SLOTWORLD_DEBUG)
    string(APPEND built /debug)
else()
    list(APPEND flags --release)
    string(APPEND built /release)
endif()
if(SLOTWORLD_INSPECTOR)
    list(APPEND flags --features inspector)
endif()
# A program then finds the shared library by its name, wherever it has been shipped.
if(APPLE)
    list(APPEND flags -- "-Clink-arg=-Wl,-install_name,@rpath/${SLOTWORLD_SHARED_FILE}")
elseif(UNIX)
    list(APPEND flags -- "-Clink-arg=-Wl,-soname,${SLOTWORLD_SHARED_FILE}")
endif()

set(archives ${SLOTWORLD_STATIC_FILE} ${SLOTWORLD_IMPORT_FILE})
list(TRANSFORM archives PREPEND "${built}/")
add_custom_target(slotworld_cargo ALL
    COMMAND "${SLOTWORLD_CARGO}" rustc ${flags}
    BYPRODUCTS ${archives} "${built}/${SLOTWORLD_SHARED_FILE}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)

slotworld_add_targets("${PROJECT_SOURCE_DIR}/include" "${built}" "${built}" GLOBAL)
add_dependencies(slotworld::slotworld slotworld_cargo)
add_dependencies(slotworld::shared slotworld_cargo)

if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/slotworld")
set(SHARED_DIR "${CMAKE_INSTALL_LIBDIR}")
if(WIN32)
    set(SHARED_DIR "${CMAKE_INSTALL_BINDIR}")
endif()
configure_package_config_file(cmake/slotworld-config.cmake.in slotworld-config.cmake
    INSTALL_DESTINATION "${package}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR SHARED_DIR)
write_basic_package_version_file(slotworld-config-version.cmake COMPATIBILITY SameMajorVersion)

# The paths are relative, so that `cmake --install --prefix` and a later move both work.
file(RELATIVE_PATH TO_INCLUDE "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM SLOTWORLD_SYSTEM_LIBRARIES PREPEND -l OUTPUT_VARIABLE PRIVATE_LIBRARIES)
list(JOIN PRIVATE_LIBRARIES " " PRIVATE_LIBRARIES)
configure_file(cmake/slotworld.pc.in slotworld.pc @ONLY)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES ${archives} TYPE LIB)
install(PROGRAMS "${built}/${SLOTWORLD_SHARED_FILE}" DESTINATION "${SHARED_DIR}")
install(FILES cmake/slotworld-targets.cmake "${PROJECT_BINARY_DIR}/slotworld-config.cmake"
    "${PROJECT_BINARY_DIR}/slotworld-config-version.cmake" DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/slotworld.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES ../../LICENSE-APACHE ../../LICENSE-MIT TYPE DOC)
