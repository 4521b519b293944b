# What the examples and the tests share. A project that uses tokenstop never reads this file.

include(FetchContent)

if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The installed package if there is one, else the pinned release.
macro(tokenstop_need package repository tag)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository}.git
                         GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

tokenstop_need(fmt fmtlib/fmt 12.2.0)
tokenstop_need(nlohmann_json nlohmann/json v3.12.0)
tokenstop_need(CLI11 CLIUtils/CLI11 v2.5.0)

# A part's target is imported, and would make include/ a system folder, in which nothing warns.
set_property(GLOBAL PROPERTY tokenstop_include_dir "")
_tokenstop_provide(regex QUIET)
if(NOT TARGET tokenstop::regex)
  set(PCRE2_SUPPORT_JIT ON CACHE BOOL "")
  set(PCRE2_BUILD_TESTS OFF CACHE BOOL "")
  set(PCRE2_BUILD_PCRE2GREP OFF CACHE BOOL "")
  tokenstop_need(PCRE2 PCRE2Project/pcre2 pcre2-10.44)
endif()

option(TOKENSTOP_WERROR "Treat warnings as errors" OFF)
add_library(tokenstop_development INTERFACE)
target_link_libraries(tokenstop_development INTERFACE tokenstop::tokenstop fmt::fmt)
if(MSVC)
  target_compile_options(tokenstop_development INTERFACE /W4 /utf-8 /bigobj /permissive-)
else()
  target_compile_options(tokenstop_development INTERFACE -Wall -Wextra -Wpedantic -Wconversion
                         -Wsign-conversion -Wshadow $<$<BOOL:${TOKENSTOP_WERROR}>:-Werror>)
endif()
