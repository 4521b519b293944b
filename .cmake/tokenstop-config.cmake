cmake_policy(VERSION 3.21)
include("${CMAKE_CURRENT_LIST_DIR}/tokenstop-targets.cmake")

get_target_property(_tokenstop_include_dir tokenstop::tokenstop INTERFACE_INCLUDE_DIRECTORIES)
set_property(GLOBAL PROPERTY tokenstop_include_dir "${_tokenstop_include_dir}")
include("${CMAKE_CURRENT_LIST_DIR}/tokenstop-parts.cmake")

foreach(_tokenstop_part IN LISTS tokenstop_FIND_COMPONENTS)
  _tokenstop_provide(${_tokenstop_part} QUIET)
  if(TARGET tokenstop::${_tokenstop_part})
    set(tokenstop_${_tokenstop_part}_FOUND TRUE)
  elseif(tokenstop_FIND_REQUIRED_${_tokenstop_part})
    set(tokenstop_FOUND FALSE)
    string(CONCAT tokenstop_NOT_FOUND_MESSAGE
           "The component ${_tokenstop_part} is unknown, or its dependency was not found: format "
           "and testing need fmt, json, checkpoint, message and c need nlohmann_json, regex needs "
           "PCRE2, and catch2 needs fmt and Catch2.")
  endif()
endforeach()
