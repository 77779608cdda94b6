# Defines the two targets, given Framewright_INCLUDE_DIR, Framewright_LIBRARY_DIR, Framewright_DLL_DIR and
# Framewright_MSVC_ABI.

set(Framewright_STATIC "${Framewright_LIBRARY_DIR}/libframewright_c.a")
# The system libraries are those that Rust's standard library needs.
if(WIN32)
    set(Framewright_SYSTEM_LIBRARIES advapi32 bcrypt dbghelp ntdll userenv ws2_32)
    set(Framewright_SHARED "${Framewright_DLL_DIR}/framewright_c.dll")
    if(Framewright_MSVC_ABI)
        set(Framewright_STATIC "${Framewright_LIBRARY_DIR}/framewright_c.lib")
        set(Framewright_IMPORT "${Framewright_LIBRARY_DIR}/framewright_c.dll.lib")
    else()
        set(Framewright_IMPORT "${Framewright_LIBRARY_DIR}/libframewright_c.dll.a")
    endif()
elseif(APPLE)
    set(Framewright_SYSTEM_LIBRARIES m)
    set(Framewright_SHARED "${Framewright_LIBRARY_DIR}/libframewright_c.dylib")
else()
    if(ANDROID)
        set(Framewright_SYSTEM_LIBRARIES dl log m)
    else()
        set(Framewright_SYSTEM_LIBRARIES pthread dl m)
    endif()
    set(Framewright_SHARED "${Framewright_LIBRARY_DIR}/libframewright_c.so")
endif()

if(NOT TARGET Framewright::static)
    add_library(Framewright::static STATIC IMPORTED GLOBAL)
    set_target_properties(Framewright::static PROPERTIES
        IMPORTED_LOCATION "${Framewright_STATIC}"
        INTERFACE_INCLUDE_DIRECTORIES "${Framewright_INCLUDE_DIR}"
        INTERFACE_LINK_LIBRARIES "${Framewright_SYSTEM_LIBRARIES}")

    add_library(Framewright::shared SHARED IMPORTED GLOBAL)
    set_target_properties(Framewright::shared PROPERTIES
        IMPORTED_LOCATION "${Framewright_SHARED}"
        IMPORTED_IMPLIB "${Framewright_IMPORT}"
        INTERFACE_INCLUDE_DIRECTORIES "${Framewright_INCLUDE_DIR}")
endif()
