# The targets slotworld::slotworld, which is static, and slotworld::shared. A build and an installed copy both use this.

# The names are those that Cargo gives.
set(SLOTWORLD_STATIC_FILE "${CMAKE_STATIC_LIBRARY_PREFIX}slotworld_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
if(WIN32)
    set(SLOTWORLD_SHARED_FILE slotworld_c.dll)
    set(SLOTWORLD_IMPORT_FILE "${CMAKE_STATIC_LIBRARY_PREFIX}slotworld_c.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
    set(SLOTWORLD_SYSTEM_LIBRARIES advapi32 bcrypt ntdll userenv ws2_32)
else()
    set(SLOTWORLD_SHARED_FILE "libslotworld_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
    set(SLOTWORLD_IMPORT_FILE "")
    set(SLOTWORLD_SYSTEM_LIBRARIES ${CMAKE_DL_LIBS} m)
    if(NOT ANDROID)
        list(APPEND SLOTWORLD_SYSTEM_LIBRARIES pthread)
    endif()
endif()

# What follows the three folders is passed on to add_library.
function(slotworld_add_targets headers archives shared)
    add_library(slotworld::slotworld STATIC IMPORTED ${ARGN})
    set_target_properties(slotworld::slotworld PROPERTIES
        IMPORTED_LOCATION "${archives}/${SLOTWORLD_STATIC_FILE}"
        INTERFACE_LINK_LIBRARIES "${SLOTWORLD_SYSTEM_LIBRARIES}")

    add_library(slotworld::shared SHARED IMPORTED ${ARGN})
    set_target_properties(slotworld::shared PROPERTIES
        IMPORTED_LOCATION "${shared}/${SLOTWORLD_SHARED_FILE}"
        IMPORTED_SONAME "${SLOTWORLD_SHARED_FILE}")
    if(WIN32)
        set_target_properties(slotworld::shared PROPERTIES IMPORTED_IMPLIB "${archives}/${SLOTWORLD_IMPORT_FILE}")
    endif()

    # A fused multiply-add rounds once where other platforms round twice, which would desync the game.
    if(MSVC)
        set(exact_floats /fp:precise)
    else()
        set(exact_floats -ffp-contract=off)
    endif()
    set_target_properties(slotworld::slotworld slotworld::shared PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${headers}"
        INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX>:${exact_floats}>")
endfunction()
