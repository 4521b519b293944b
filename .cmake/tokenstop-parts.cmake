# The optional parts: tokenstop::format, ::json, ::checkpoint, ::message, ::c, ::regex, ::testing and
# ::catch2. A part's target is made, and its dependency looked for, only if some target links it or find_package
# names it as a component.

# Sets `library` to PCRE2's target, if it can be found. Few systems have its CMake package.
function(_tokenstop_find_pcre2 required)
  foreach(target PCRE2::8BIT pcre2-8 tokenstop_pcre2)
    if(TARGET ${target})
      set(library ${target} PARENT_SCOPE)
      return()
    endif()
  endforeach()
  list(REMOVE_ITEM required QUIET)
  find_path(TOKENSTOP_PCRE2_INCLUDE_DIR pcre2.h ${required})
  find_library(TOKENSTOP_PCRE2_LIBRARY NAMES pcre2-8 pcre2-8-static ${required})
  if(TOKENSTOP_PCRE2_INCLUDE_DIR AND TOKENSTOP_PCRE2_LIBRARY)
    add_library(tokenstop_pcre2 UNKNOWN IMPORTED GLOBAL)
    set_target_properties(
      tokenstop_pcre2 PROPERTIES IMPORTED_LOCATION "${TOKENSTOP_PCRE2_LIBRARY}"
                                 INTERFACE_INCLUDE_DIRECTORIES "${TOKENSTOP_PCRE2_INCLUDE_DIR}")
    if(TOKENSTOP_PCRE2_LIBRARY MATCHES "-static")
      target_compile_definitions(tokenstop_pcre2 INTERFACE PCRE2_STATIC)
    endif()
    set(library tokenstop_pcre2 PARENT_SCOPE)
  endif()
endfunction()

# The one part that is compiled. BUILD_SHARED_LIBS makes it a shared library.
function(_tokenstop_add_c_library libraries)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT "CXX" IN_LIST languages)
    message(FATAL_ERROR "tokenstop::c is written in C++, so add CXX to the project's LANGUAGES")
  endif()
  get_target_property(include_dir tokenstop::tokenstop INTERFACE_INCLUDE_DIRECTORIES)
  string(REGEX REPLACE "^\\$<BUILD_INTERFACE:([^>]*)>.*" "\\1" include_dir "${include_dir}")
  add_library(tokenstop_c ${include_dir}/tokenstop/c/tokenstop.cpp)
  add_library(tokenstop::c ALIAS tokenstop_c)
  target_include_directories(tokenstop_c PUBLIC ${include_dir})
  target_compile_features(tokenstop_c PRIVATE cxx_std_17)
  target_link_libraries(tokenstop_c PRIVATE ${libraries})
  target_compile_options(tokenstop_c PRIVATE $<$<CXX_COMPILER_ID:MSVC>:/bigobj>)
  set_target_properties(tokenstop_c PROPERTIES POSITION_INDEPENDENT_CODE ON WINDOWS_EXPORT_ALL_SYMBOLS ON)
endfunction()

# Makes tokenstop::<part>, unless its dependency cannot be found. `required` is REQUIRED or QUIET.
function(_tokenstop_provide part required)
  if(TARGET tokenstop::${part})
    return()
  elseif(part STREQUAL "format" OR part STREQUAL "testing")
    set(packages fmt)
  elseif(part MATCHES "^(json|checkpoint|message|c)$")
    set(packages nlohmann_json)
  elseif(part STREQUAL "regex")
    set(packages PCRE2)
  elseif(part STREQUAL "catch2")
    set(packages fmt Catch2)
  else()
    return()
  endif()

  set(libraries)
  foreach(package IN LISTS packages)
    set(library ${package}::${package})
    if(package STREQUAL "PCRE2")
      _tokenstop_find_pcre2(${required})
    elseif(NOT TARGET ${library})
      find_package(${package} ${required})
    endif()
    if(NOT TARGET ${library})
      return()
    endif()
    list(APPEND libraries ${library})
  endforeach()

  get_property(include_dir GLOBAL PROPERTY tokenstop_include_dir)
  if(part STREQUAL "c")
    _tokenstop_add_c_library("${libraries}")
    return()
  endif()
  add_library(tokenstop::${part} INTERFACE IMPORTED GLOBAL)
  set_target_properties(
    tokenstop::${part}
    PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
               INTERFACE_COMPILE_FEATURES cxx_std_17
               INTERFACE_LINK_LIBRARIES "${libraries}")
endfunction()

function(_tokenstop_provide_linked_parts directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(own TARGET ${target} PROPERTY LINK_LIBRARIES)
    get_property(passed_on TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    string(REGEX MATCHALL "tokenstop::[a-z0-9]+" parts "${own};${passed_on}")
    list(TRANSFORM parts REPLACE "tokenstop::" "")
    foreach(part IN LISTS parts)
      _tokenstop_provide(${part} REQUIRED)
    endforeach()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _tokenstop_provide_linked_parts("${child}")
  endforeach()
endfunction()

# What is linked is known only once the whole project has been read.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _tokenstop_provide_linked_parts
               "${CMAKE_SOURCE_DIR}")
